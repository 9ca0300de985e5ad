//! A command line's effects, completed with what only the disk can tell.

use std::path::{Path, PathBuf};

use super::disk_surroundings::{DiskSurroundings, as_text};
use crate::shell::{self, Dirs, Effects, How, Write};
use crate::util::env;
use crate::util::path::{resolve, resolve_parent};
use crate::worktree::Worktree;

/// `cwd` is where the command runs, and `worktree` is where its session began.
pub(super) fn of_command(
    command: &str,
    cwd: &str,
    worktree: &Worktree,
    before_slow_work: &dyn Fn(Effects),
) -> Effects {
    let user_home = env::user_home().map(|dir| as_text(&dir));
    let top = worktree.root.to_string_lossy();
    let dirs = Dirs {
        cwd,
        user_home: user_home.as_deref(),
        top: &top,
    };

    let warn = || before_slow_work(shell::analyze(command, dirs));
    let surroundings = DiskSurroundings::new(worktree, &warn);
    let mut effects = shell::analyze_in(command, dirs, &surroundings);
    effects.writes = resolved(effects.writes);
    effects
}

pub(super) fn resolved(writes: Vec<Write>) -> Vec<Write> {
    writes.into_iter().flat_map(resolve_write).collect()
}

/// Resolves symlinks. A write through one becomes two: one to the link, and one to the file
/// behind it.
fn resolve_write(mut write: Write) -> Vec<Write> {
    if let Some(destination) = &mut write.moves_to {
        *destination = as_text(&resolve(Path::new(destination)));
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
