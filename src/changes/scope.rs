//! What must be looked at in one worktree around a call.

use std::cell::LazyCell;
use std::path::Path;

use super::intent::Intent;
use super::reach::Locator;
use crate::project::Project;
use crate::shell::{How, Write};
use crate::util::path::RepoPath;
use crate::worktree::Stat;

/// The default is to look at nothing.
#[derive(Default)]
pub struct ScanScope {
    /// Whether to find every uncommitted file of the worktree.
    pub full_scan: bool,
    /// Files to look at whether or not a scan would find them.
    pub named: Vec<RepoPath>,
    /// Edits by a glob, which are followed where a scan lists only tracked files.
    pub broad: Vec<Write>,
}

impl ScanScope {
    pub fn whole_worktree() -> Self {
        Self {
            full_scan: true,
            ..Self::default()
        }
    }

    /// A command may write anything, so it needs a full scan. An editing tool names all its files.
    pub fn of(intent: &Intent, project: &Project, locator: &Locator<'_>) -> Self {
        let worktree = &project.worktree;
        let private_dirs = LazyCell::new(|| project.private_dirs());
        let is_private = |path: &Path| {
            private_dirs
                .iter()
                .any(|dir| dir.starts_with(&worktree.root) && path.starts_with(dir))
        };

        let mut scope = Self {
            full_scan: intent.is_shell(),
            ..Self::default()
        };
        for write in &intent.effects.writes {
            // git changes only what a scan finds, and a new directory holds nothing to keep.
            if write.git.is_some() || write.how == How::Create {
                continue;
            }
            let root = write.path();
            let Some(path) = worktree.relative(root) else {
                continue;
            };
            if locator.root_of(root).as_ref() != Some(&worktree.root) || is_private(root) {
                continue;
            }

            if !write.target.is_literal() {
                // What is deleted or moved may be of any size, so it is left to a backup.
                if matches!(write.how, How::Edit | How::Overwrite) {
                    scope.broad.push(write.clone());
                }
            } else if !Stat::of(root).is_some_and(|stat| stat.is_dir()) {
                // A full scan skips build output, so naming a file there must not bring it back in.
                let is_build_output = scope.full_scan && worktree.is_in_build_dir(&path);
                if !path.is_root() && !is_build_output {
                    scope.named.push(path);
                }
            }
        }
        scope
    }
}
