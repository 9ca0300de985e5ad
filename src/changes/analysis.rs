//! A command line's effects, completed with what only the disk can tell.

use std::path::{Path, PathBuf};

use crate::shell::{self, Dirs, Effects, How, Target, Write};
use crate::util::env;
use crate::util::path::{resolve, resolve_parent};
use crate::worktree::Worktree;

/// `cwd` is where the command runs, and `worktree` is where its session began.
pub(super) fn of_command(command: &str, cwd: &str, worktree: &Worktree) -> Effects {
    let user_home = env::user_home().map(|dir| as_text(&dir));
    let top = worktree.root.to_string_lossy();
    let dirs = Dirs {
        cwd,
        user_home: user_home.as_deref(),
        top: &top,
    };

    let mut effects = shell::analyze(command, dirs);
    effects.writes = resolved(effects.writes);
    effects
}

pub(super) fn resolved(writes: Vec<Write>) -> Vec<Write> {
    writes.into_iter().flat_map(resolve_write).collect()
}

/// Resolves symlinks, and finds the repository that a git command works in. A write through a
/// symlink becomes two: one to the link, and one to the file behind it.
fn resolve_write(mut write: Write) -> Vec<Write> {
    if let Some(git) = &mut write.git {
        let dir = resolve(Path::new(&git.dir));
        let top = dir.ancestors().find(|dir| dir.join(".git").exists());
        git.dir = as_text(top.unwrap_or(&dir));
        if git.from_top {
            write.target.root =
                Target::resolve(&git.dir, write.target.root.trim_start_matches('/')).root;
            return vec![write];
        }
    }

    let root = PathBuf::from(&write.target.root);
    let write_at = |path: &Path| {
        let mut moved = write.clone();
        moved.target.root = as_text(path);
        moved
    };
    // A glob or a pathspec acts on what lies in its root, so a symlink there is followed.
    let acts_inside_root = !write.target.is_literal() || (write.git.is_some() && root.is_dir());
    if acts_inside_root {
        return vec![write_at(&resolve(&root))];
    }

    let named = resolve_parent(&root);
    if matches!(write.how, How::Edit | How::Overwrite) && named.is_symlink() {
        vec![write_at(&named), write_at(&resolve(&named))]
    } else {
        vec![write_at(&named)]
    }
}

fn as_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
