//! What an install did to a file, kept so that an uninstall can undo exactly that.
//!
//! The hosts allow no markers of ours in their files, so this lives in the ledger's directory.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Change;
use crate::ledger::Home;
use crate::util::path::resolve;
use crate::util::{disk, fingerprint};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Receipt {
    /// We made the file.
    pub created: bool,
    /// A hash of the file as we last left it, if nobody else has changed it since the backup.
    installed: Option<u64>,
    /// The feature flag that we switched on, and what it was.
    pub feature: Option<(String, Option<bool>)>,
    /// The hooks files whose installs rely on this one.
    pub serves: BTreeSet<PathBuf>,
}

fn place(home: &Home, file: &Path, extension: &str) -> PathBuf {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let hash = fingerprint(resolve(file).as_os_str().as_bytes());
    home.dir()
        .join(format!("installs/{hash:016x}-{name}.{extension}"))
}

impl Receipt {
    pub fn load(home: &Home, file: &Path) -> Self {
        std::fs::read(place(home, file, "receipt"))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    fn is_untouched(&self, change: &Change) -> bool {
        self.installed == Some(fingerprint(&change.before))
    }

    /// Takes `change` back to the backup, if the file is still just as we left it.
    pub fn rewind(&self, home: &Home, change: &mut Change) {
        if self.is_untouched(change) {
            let backup = disk::read_text(&place(home, &change.path, "backup"))
                .ok()
                .flatten();
            change.after = if self.created {
                None
            } else {
                backup.or(change.after.take())
            };
        }
    }

    /// Notes `change`, with a backup of what the user had.
    pub fn save(&mut self, home: &Home, change: &Change) -> Result<()> {
        let mut write = || -> Result<()> {
            if change.is_needed() {
                let backup = place(home, &change.path, "backup");
                let is_first =
                    !place(home, &change.path, "receipt").exists() || change.before.is_none();
                self.created = if is_first {
                    change.before.is_none()
                } else {
                    self.created
                };
                if let Some(text) = change
                    .before
                    .as_ref()
                    .filter(|_| !self.is_untouched(change))
                {
                    disk::write_private(&backup, text.as_bytes())?;
                }
                self.installed =
                    (is_first || self.is_untouched(change)).then(|| fingerprint(&change.after));
            }
            Ok(disk::write_private(
                &place(home, &change.path, "receipt"),
                &serde_json::to_vec(self)?,
            )?)
        };
        write().with_context(|| format!("cannot write a backup in {}", home.dir().display()))
    }

    pub fn discard(home: &Home, file: &Path) {
        ["receipt", "backup"]
            .into_iter()
            .for_each(|extension| drop(std::fs::remove_file(place(home, file, extension))));
    }
}
