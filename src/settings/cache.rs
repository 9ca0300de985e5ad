//! The cache of one settings file, which spares a hook the parsing and holds the last good version.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::cache_v1;
use super::reading::{FileText, Reading};
use crate::ledger::Home;
use crate::util::{disk, fingerprint};
use crate::worktree::ObjectId;

/// Postcard does not describe its own layout, so each layout has files of its own. Raise this when
/// a type in [`SettingsCache`] changes, and carry the last good version over as `cache_v1` does.
const FORMAT: u32 = 2;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct SettingsCache {
    pub on_disk: Reading,
    /// The commit from which `committed` was read. Both are only for the team's file.
    pub head: Option<ObjectId>,
    pub committed: Reading,
}

impl SettingsCache {
    /// The cache of the settings file at `path`, which holds `text` at present.
    pub fn load(home: &Home, path: &Path, text: &FileText) -> Self {
        // A damaged cache is as good as none: the file is parsed again.
        if let Ok(Some(cache)) = disk::load_cache(&cache_path(home, path)) {
            return cache;
        }

        // Most projects have no team's file, and their hooks should not look in two places.
        if matches!(text, FileText::Absent) {
            return Self::default();
        }
        Self {
            on_disk: Reading::with_last_good(cache_v1::last_good(home, path)),
            ..Self::default()
        }
    }

    /// If this fails, as it does inside a sandbox, the file is only parsed again next time.
    pub fn save(&self, home: &Home, path: &Path) {
        if home.is_writable() && disk::save_cache(&cache_path(home, path), self).is_ok() {
            cache_v1::remove(home, path);
        }
    }
}

fn cache_path(home: &Home, path: &Path) -> PathBuf {
    let key = fingerprint(path.as_os_str().as_bytes());
    home.dir().join(format!("settings/{key:016x}.v{FORMAT}"))
}
