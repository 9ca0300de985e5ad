//! A file as it is now, beside what git has of it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::clean_copies::CleanCopy;
use super::{Content, ObjectId, Stat, Store, same_content};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FileState {
    /// `None` if it is absent. A clean file has a version if git could not give its bytes back,
    /// and is stored nowhere if it needs one and has none.
    pub content: Option<Content>,
    /// What `HEAD` holds there.
    pub base: Option<Content>,
    /// What it held when it was last seen clean, where `HEAD` at that time does not tell.
    pub last_clean: Option<Content>,
    /// `git status` would not list it.
    pub clean: bool,
    pub ignored: bool,
    /// Zero for an absent file.
    pub stamp: u64,
    pub changed: Timestamp,
}

impl FileState {
    /// Whether its bytes have changed although it is still clean. Only one look shows this.
    pub fn was_rewritten(&self) -> bool {
        self.clean && self.last_clean.is_some() && !same_content(self.last_clean, self.content)
    }
}

/// A file on disk, and what is known of its path.
pub(super) struct FoundFile {
    /// Its path in its repository.
    pub inner: RepoPath,
    pub on_disk: PathBuf,
    pub stat: Stat,
    /// Its stamp, if that may be relied on.
    pub stamp: u64,
    /// What `HEAD` holds there.
    pub base: Option<Content>,
    pub ignored: bool,
    /// The uncommitted content that it had when it was last looked at.
    pub known: Option<Content>,
    pub last_copy: Option<CleanCopy>,
}

impl FoundFile {
    pub fn state(&self, content: Content, clean: bool) -> FileState {
        FileState {
            content: Some(content),
            base: self.base,
            last_clean: self.last_copy.map(|copy| copy.content),
            clean,
            ignored: self.ignored,
            stamp: self.stat.stamp,
            changed: self.stat.changed,
        }
    }

    pub fn unkept(&self, blob: ObjectId) -> Content {
        Content {
            blob,
            mode: self.stat.mode,
            size: self.stat.size,
            store: Store::Nowhere,
        }
    }
}
