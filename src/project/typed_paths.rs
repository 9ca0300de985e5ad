//! Paths and globs as a person or an agent typed them, as paths and areas of the worktree.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::Project;
use crate::util::area::Area;
use crate::util::path::{RepoPath, friendly, resolve, resolve_parent};

const MAX_AREAS: usize = 200;
const MAX_PATH_BYTES: usize = 1_000;

impl Project {
    /// A path as it was typed in `dir`.
    pub(crate) fn typed_path(&self, dir: &Path, typed: &Path) -> Result<RepoPath> {
        let path = dir.join(typed);
        // A symlink stands for itself, unless it lies outside the project and leads into it.
        let itself = self.worktree.relative(&resolve_parent(&path));
        itself
            .or_else(|| self.worktree.relative(&resolve(&path)))
            .with_context(|| {
                format!(
                    "{} is not in the project at {}",
                    friendly(typed),
                    friendly(&self.worktree.root)
                )
            })
    }

    /// Files, directories and globs as they were typed in `dir`.
    pub(crate) fn areas(&self, dir: &Path, typed: &[String]) -> Result<Vec<Area>> {
        ensure!(
            typed.len() <= MAX_AREAS,
            "that is more than {MAX_AREAS} paths; name a directory or a glob instead"
        );
        typed.iter().map(|text| self.area(dir, text)).collect()
    }

    fn area(&self, dir: &Path, text: &str) -> Result<Area> {
        ensure!(
            !text.trim().is_empty() && text.len() <= MAX_PATH_BYTES,
            "a path must have between 1 and 1,000 bytes"
        );
        let on_disk = dir.join(text);
        if is_glob(text, &on_disk) {
            // As in `.gitignore`, a glob without a slash matches at any depth.
            let pattern = if text.contains('/') {
                text.to_owned()
            } else {
                format!("**/{text}")
            };
            return Area::glob(self.typed_path(dir, Path::new(&pattern))?.as_str());
        }

        let path = self.typed_path(dir, Path::new(text))?;
        let is_future_dir = !on_disk.exists() && path.extension().is_empty();
        if on_disk.is_dir() || text.ends_with('/') || is_future_dir {
            Ok(Area::directory(&path))
        } else {
            Ok(Area::file(&path))
        }
    }
}

fn is_glob(text: &str, on_disk: &Path) -> bool {
    if !Area::is_glob(text) || on_disk.exists() {
        return false;
    }
    // `app/[id]/page.tsx` is a path if `app/[id]` exists, even before the file does.
    let is_in_bracketed_dir = on_disk
        .parent()
        .is_some_and(|parent| Area::is_glob(&parent.to_string_lossy()) && parent.exists());
    text.contains(['*', '?', '{']) || !is_in_bracketed_dir
}
