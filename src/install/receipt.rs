//! What an install did to a file, kept so that an uninstall can undo exactly that.
//!
//! The hosts allow no markers of ours in their files, so this lives in the ledger's directory,
//! beside a backup of what the user had.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::host::setup::FeatureFlag;
use crate::ledger::Home;
use crate::util::file_draft::FileDraft;
use crate::util::path::resolve;
use crate::util::{disk, fingerprint};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Receipt {
    /// Whether we made the file.
    pub created: bool,
    /// A hash of the file as we last left it, if nobody else has changed it since the backup.
    installed: Option<u64>,
    /// The feature flag that we switched on.
    pub feature: Option<FeatureFlag>,
    /// The hooks files whose installs rely on this file.
    pub serves: BTreeSet<PathBuf>,
}

fn receipt_path(home: &Home, file: &Path) -> PathBuf {
    stored_path(home, file, "receipt")
}

fn backup_path(home: &Home, file: &Path) -> PathBuf {
    stored_path(home, file, "backup")
}

fn stored_path(home: &Home, file: &Path, extension: &str) -> PathBuf {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let hash = fingerprint(resolve(file).as_os_str().as_bytes());
    home.dir()
        .join(format!("installs/{hash:016x}-{name}.{extension}"))
}

impl Receipt {
    /// A damaged receipt counts as none. It must not block an uninstall, which can still remove our
    /// entries one by one.
    pub fn load(home: &Home, file: &Path) -> Self {
        let Ok(bytes) = fs::read(receipt_path(home, file)) else {
            return Self::default();
        };
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// Whether the file on disk is just as we left it.
    fn is_untouched(&self, draft: &FileDraft) -> bool {
        self.installed == Some(fingerprint(&draft.before))
    }

    /// Takes `draft` back to what the user had, unless the file was changed since we wrote it.
    pub fn restore_backup(&self, home: &Home, draft: &mut FileDraft) {
        if !self.is_untouched(draft) {
            return;
        }

        // Without a readable backup, the draft stays as it is and our entries are removed from it.
        if self.created {
            draft.after = None;
        } else if let Ok(Some(backup)) = disk::read_text(&backup_path(home, &draft.path)) {
            draft.after = Some(backup);
        }
    }

    /// Records `draft`, with a backup of what the user had.
    pub fn save(&mut self, home: &Home, draft: &FileDraft) -> Result<()> {
        self.write(home, draft)
            .with_context(|| format!("cannot write a backup in {}", home.dir().display()))
    }

    fn write(&mut self, home: &Home, draft: &FileDraft) -> Result<()> {
        if draft.is_changed() {
            self.record_change(home, draft)?;
        }
        let bytes = serde_json::to_vec(self)?;
        disk::write_private(&receipt_path(home, &draft.path), &bytes)?;
        Ok(())
    }

    fn record_change(&mut self, home: &Home, draft: &FileDraft) -> Result<()> {
        let is_untouched = self.is_untouched(draft);
        let is_first = draft.before.is_none() || !receipt_path(home, &draft.path).exists();

        if is_first {
            self.created = draft.before.is_none();
        }
        if !is_untouched && let Some(text) = &draft.before {
            disk::write_private(&backup_path(home, &draft.path), text.as_bytes())?;
        }

        // A backup taken after someone else's edit has our entries in it, so it cannot be put back.
        self.installed = if is_first || is_untouched {
            Some(fingerprint(&draft.after))
        } else {
            None
        };
        Ok(())
    }

    /// Removes the receipt and the backup. Either may be missing.
    pub fn discard(home: &Home, file: &Path) {
        let _ = fs::remove_file(receipt_path(home, file));
        let _ = fs::remove_file(backup_path(home, file));
    }
}
