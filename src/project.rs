//! A worktree together with its project's ledger and versions.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::host;
use crate::ledger::{Access, Home, Ledger};
use crate::settings::Settings;
use crate::util::area::Area;
use crate::util::env;
use crate::util::path::{RepoPath, friendly, resolve, resolve_parent};
use crate::util::text::size;
use crate::worktree::diff::{self, MAX_DIFF_BYTES};
use crate::worktree::{Content, Store, Versions, Worktree};

pub struct Project {
    pub home: Home,
    pub worktree: Worktree,
    pub ledger: Ledger,
    pub versions: Versions,
}

impl Project {
    pub fn new(home: &Home, worktree: Worktree) -> Self {
        let ledger = home.ledger(&worktree.project_root);
        let versions = Versions::in_project(ledger.dir(), ledger.is_writable());
        Self {
            home: home.clone(),
            worktree,
            ledger,
            versions,
        }
    }

    /// The project of `dir`. Outside git, that is the nearest directory where a session began.
    pub fn find(home: &Home, dir: &Path) -> Self {
        let worktree = Worktree::containing(dir).unwrap_or_else(|| {
            let dir = resolve(dir);
            let user_home = env::user_home()
                .map(|path| resolve(&path))
                .unwrap_or_default();
            let mut candidates = dir
                .ancestors()
                .take_while(|above| !user_home.starts_with(above));
            Worktree::at(
                candidates
                    .find(|above| home.ledger(above).exists())
                    .unwrap_or(&dir),
            )
        });
        Self::new(home, worktree)
    }

    pub fn with_access(&self, access: Access) -> Self {
        Self::new(
            &self.home.with_access(access),
            Worktree::at(&self.worktree.root),
        )
    }

    pub fn settings(&self) -> Settings {
        Settings::of_user(&self.home).for_worktree(&self.home, &self.worktree)
    }

    /// For commands that would write to the ledger.
    pub fn ensure_not_skipped(&self) -> Result<()> {
        if Settings::of_user(&self.home).skips_worktree(&self.worktree) {
            bail!(
                "{} is under skip_projects in {}",
                friendly(&self.worktree.root),
                friendly(&self.home.settings_path())
            );
        }
        Ok(())
    }

    /// The ledger's and the hosts' own directories, which are never scanned or kept.
    pub fn private_dirs(&self) -> Vec<PathBuf> {
        let hosts = host::HOOKED
            .into_iter()
            .filter_map(|host| host::config_dir(host).ok());
        hosts
            .chain([self.home.dir().to_owned()])
            .map(|dir| resolve(&dir))
            .collect()
    }

    /// A path as a person typed it in `dir`.
    pub fn typed_path(&self, dir: &Path, typed: &Path) -> Result<RepoPath> {
        let path = dir.join(typed);
        match self
            .worktree
            .relative(&resolve_parent(&path))
            .or_else(|| self.worktree.relative(&resolve(&path)))
        {
            Some(path) => Ok(path),
            None => bail!(
                "{} is not in the project at {}",
                friendly(typed),
                friendly(&self.worktree.root)
            ),
        }
    }

    /// Files, directories and globs as someone typed them in `dir`. A glob without a slash matches at any depth.
    pub fn areas(&self, dir: &Path, typed: &[String]) -> Result<Vec<Area>> {
        const MAX_AREAS: usize = 200;
        ensure!(
            typed.len() <= MAX_AREAS,
            "that is more than {MAX_AREAS} paths; name a directory or a glob instead"
        );
        let area = |text: &String| {
            ensure!(
                !text.trim().is_empty() && text.len() <= 1_000,
                "a path must have between 1 and 1,000 bytes"
            );
            let on_disk = dir.join(text);
            // `app/[id]/page.tsx` is a path, even before the file exists.
            let is_glob = Area::is_glob(text)
                && !on_disk.exists()
                && (text.contains(['*', '?', '{'])
                    || !on_disk.parent().is_some_and(|parent| {
                        Area::is_glob(&parent.to_string_lossy()) && parent.exists()
                    }));
            let path = self.typed_path(
                dir,
                Path::new(&if is_glob && !text.contains('/') {
                    format!("**/{text}")
                } else {
                    text.clone()
                }),
            )?;
            let is_dir = on_disk.is_dir()
                || text.ends_with('/')
                || (!on_disk.exists() && path.extension().is_empty());
            match is_glob {
                true => Area::glob(path.as_str()),
                false => Ok(if is_dir {
                    Area::directory(&path)
                } else {
                    Area::file(&path)
                }),
            }
        };
        typed.iter().map(area).collect()
    }

    /// Writes a new file in the worktree, never over an old one and never through a symlink.
    pub fn create_file(&self, path: &RepoPath, text: &str) -> Result<()> {
        let (file, dir) = (
            path.under(&self.worktree.root),
            path.parent().under(&self.worktree.root),
        );
        ensure!(
            resolve(&dir).starts_with(&self.worktree.root),
            "{} leads out of the project",
            path.parent()
        );
        let write = || {
            std::fs::create_dir_all(&dir)
                .and_then(|()| std::fs::File::create_new(&file)?.write_all(text.as_bytes()))
        };
        write().map_err(|error| anyhow::anyhow!("cannot create {path}: {error}"))
    }

    /// The bytes to write in order to put `content` back.
    pub fn checked_out(&self, path: &RepoPath, content: &Content) -> Result<Vec<u8>> {
        let repository = self
            .worktree
            .repository_of(path)
            .filter(|_| content.store == Store::Git);
        let filtered = repository.and_then(|repository| repository.filtered_blob(path, content));
        filtered.map_or_else(|| self.worktree.bytes(path, content, &self.versions), Ok)
    }

    /// The bytes of a content that is small enough to compare; an absent file is empty.
    pub fn small_bytes(&self, path: &RepoPath, content: Option<Content>) -> Option<Vec<u8>> {
        let Some(content) = content else {
            return Some(Vec::new());
        };
        // A reader that may not write has no version of what is on disk now.
        let on_disk = || {
            self.worktree
                .current_bytes(path, MAX_DIFF_BYTES)
                .filter(|bytes| content.is_version_of(bytes))
        };
        (content.size <= MAX_DIFF_BYTES).then(|| {
            self.worktree
                .bytes(path, &content, &self.versions)
                .ok()
                .or_else(on_disk)
        })?
    }

    /// "+41 -3", or a size where lines cannot be counted.
    pub fn size_of_change(
        &self,
        path: &RepoPath,
        before: Option<Content>,
        after: Option<Content>,
    ) -> String {
        let counts = || {
            diff::count_lines(
                &self.small_bytes(path, before)?,
                &self.small_bytes(path, after)?,
            )
        };
        match (counts(), after) {
            (_, None) => "deleted".into(),
            (Some(counts), _) => counts.to_string(),
            (None, Some(after)) if after.size > 0 => size(after.size),
            _ => "changed".into(),
        }
    }
}
