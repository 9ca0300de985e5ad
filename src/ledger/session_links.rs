//! Small facts about sessions that a hook needs before it knows its project, or without a ledger.
//!
//! Each is a symlink in `~/.hookledger/sessions`, which holds a short text and costs one system
//! call to read.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::home::Home;
use super::schema::{Host, SessionId};
use crate::util::time::Timestamp;
use crate::util::{disk, fingerprint};

const MARK_LIFETIME: Duration = Duration::from_hours(24);

impl Home {
    pub fn links_dir(&self) -> PathBuf {
        self.dir().join("sessions")
    }

    fn link(&self, key: &impl Serialize) -> PathBuf {
        self.links_dir().join(format!("{:016x}", fingerprint(key)))
    }

    fn set_link(&self, key: &impl Serialize, value: &Path) -> io::Result<()> {
        let link = self.link(key);
        if !self.is_writable() || fs::read_link(&link).is_ok_and(|old| old == value) {
            return Ok(());
        }
        let fresh = link.with_extension(std::process::id().to_string());
        disk::in_private_dir(&fresh, || symlink(value, &fresh))?;
        fs::rename(fresh, link)
    }

    /// The worktree where `session` began. A call's own directory may be anywhere.
    pub fn session_root(&self, session: &SessionId) -> Option<PathBuf> {
        fs::read_link(self.link(session)).ok()
    }

    pub fn set_session_root(&self, session: &SessionId, root: &Path) -> io::Result<()> {
        self.set_link(session, root)
    }

    /// The session that was last minted for `host` in `dir` or a directory above it.
    pub fn minted_session(&self, host: Host, dir: &Path) -> Option<SessionId> {
        let minted_in = |dir: &Path| fs::read_link(self.link(&(host, dir, "minted"))).ok();
        let id = dir.ancestors().find_map(minted_in)?;
        Some(SessionId::new(host, id.to_string_lossy()))
    }

    pub fn set_minted_session(&self, session: &SessionId, dir: &Path) -> io::Result<()> {
        self.set_link(&(session.host, dir, "minted"), Path::new(&session.id))
    }

    /// True the first time in a day that it is asked with this `key`. This keeps a notice from
    /// being repeated at every call, and a lasting fault from being forgotten.
    ///
    /// A home that cannot be written is the very thing that must be said, and only once, so the
    /// mark then goes into the temporary directory.
    pub fn is_first_time(&self, key: &impl Serialize) -> bool {
        let name = format!("hookledger-told-{:016x}", fingerprint(&(self.dir(), key)));
        let marks = [
            self.links_dir().join(&name),
            std::env::temp_dir().join(&name),
        ];
        if marks.iter().any(|mark| is_recent_mark(mark)) {
            return false;
        }
        if !self.is_writable() {
            return true;
        }
        for mark in &marks {
            if !is_recent_mark(mark) {
                let _ = fs::remove_file(mark);
            }
            match disk::in_private_dir(mark, || symlink("told", mark)) {
                Ok(()) => return true,
                // Another hook of this session was quicker.
                Err(_) if is_recent_mark(mark) => return false,
                Err(_) => {}
            }
        }
        // With no place for a mark, saying it again is better than never saying it.
        true
    }
}

fn is_recent_mark(mark: &Path) -> bool {
    let made = mark
        .symlink_metadata()
        .and_then(|metadata| metadata.modified());
    made.is_ok_and(|made| Timestamp::now().since(made.into()) < MARK_LIFETIME)
}
