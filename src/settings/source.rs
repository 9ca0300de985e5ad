//! Reading the settings files through a cache, which is also their last good version.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::SettingsFile;
use crate::ledger::Home;
use crate::util::path::{RepoPath, friendly, resolve};
use crate::util::{disk, fingerprint};
use crate::worktree::{ObjectId, Worktree};

pub const TEAM_FILE: &str = ".hookledger.toml";

#[derive(Default, Serialize, Deserialize)]
struct Cached {
    /// Of the text that was last read; zero for no file.
    hash: u64,
    last_good: Option<SettingsFile>,
    error: Option<String>,
    head: Option<ObjectId>,
    committed: Option<SettingsFile>,
}

struct Source<'a> {
    home: &'a Home,
    path: PathBuf,
    cached: Cached,
    changed: bool,
}

impl<'a> Source<'a> {
    fn cache_path(home: &Home, path: &Path) -> PathBuf {
        let key = (env!("CARGO_PKG_VERSION"), path.as_os_str().as_bytes());
        home.dir()
            .join(format!("settings/{:016x}", fingerprint(&key)))
    }

    fn open(home: &'a Home, path: PathBuf, text: anyhow::Result<Option<String>>) -> Self {
        let mut cached: Cached = disk::load_cache(&Self::cache_path(home, &path))
            .ok()
            .flatten()
            .unwrap_or_default();
        let text = text.map_err(|error| format!(" {}", error.root_cause()));
        let hash = if text == Ok(None) {
            0
        } else {
            fingerprint(&text)
        };
        let changed = hash != cached.hash;
        if changed {
            match text.and_then(|text| text.map(|text| SettingsFile::parse(&text)).transpose()) {
                Ok(file) => (cached.last_good, cached.error) = (file, None),
                Err(error) => cached.error = Some(error),
            }
            cached.hash = hash;
        }
        Self {
            home,
            path,
            cached,
            changed,
        }
    }

    fn close(self) -> (Cached, Option<String>) {
        if self.changed && self.home.is_writable() {
            // Parsing again next time costs little.
            let _ = disk::save_cache(&Self::cache_path(self.home, &self.path), &self.cached);
        }
        let problem = self
            .cached
            .error
            .as_ref()
            .map(|error| format!("{}:{error}", friendly(&self.path)));
        (self.cached, problem)
    }
}

pub(super) fn user_file(home: &Home) -> (SettingsFile, Option<String>) {
    let path = home.settings_path();
    let text = disk::read_text(&path);
    if matches!(text, Ok(None)) {
        return Default::default();
    }
    let (cached, problem) = Source::open(home, path, text).close();
    (cached.last_good.unwrap_or_default(), problem)
}

/// The team's file as it is on disk and as it is committed, so that deleting an entry takes a commit.
pub(super) fn team_files(home: &Home, worktree: &Worktree) -> (Vec<SettingsFile>, Option<String>) {
    let path = worktree.root.join(TEAM_FILE);
    let leaves_project = path.is_symlink() && !resolve(&path).starts_with(&worktree.root);
    let text = if leaves_project {
        Err(anyhow::anyhow!("it links to outside the project"))
    } else {
        disk::read_text(&path)
    };
    let mut source = Source::open(home, path, text);
    if let Some(repository) = worktree
        .repository()
        .filter(|repository| repository.head_commit() != source.cached.head)
    {
        let blob = worktree
            .committed(&RepoPath::from(TEAM_FILE))
            .and_then(|content| repository.blob(content.blob).ok());
        source.cached.committed =
            blob.and_then(|bytes| SettingsFile::parse(&String::from_utf8_lossy(&bytes)).ok());
        source.cached.head = repository.head_commit();
        source.changed = true;
    }
    let (cached, problem) = source.close();
    (
        cached
            .last_good
            .into_iter()
            .chain(cached.committed)
            .collect(),
        problem,
    )
}
