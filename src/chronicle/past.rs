//! Each project's latest sessions, in a small file, so that a hook need not open the index.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::session::PastSession;
use crate::ledger::Home;
use crate::util::{disk, fingerprint};

const MAX_SESSIONS: usize = 12;
const MAX_FILES: usize = 50;

/// Holds these files and the index.
pub(super) fn chronicle_dir(home: &Home) -> PathBuf {
    home.dir().join("chronicle")
}

fn path(home: &Home, project: &Path) -> PathBuf {
    let key = fingerprint(&project.to_string_lossy());
    chronicle_dir(home).join(format!("past/{key:016x}"))
}

pub(super) fn save(home: &Home, project: &Path, sessions: &[PastSession]) -> Result<()> {
    let mut latest: Vec<PastSession> = sessions
        .iter()
        .filter(|session| !session.info.is_subagent && session.info.prompts > 0)
        .take(MAX_SESSIONS)
        .cloned()
        .collect();
    for session in &mut latest {
        let files = std::mem::take(&mut session.info.files);
        session.info.files = files.into_iter().take(MAX_FILES).collect();
    }

    Ok(disk::save_cache(&path(home, project), &latest)?)
}

/// The latest first.
pub fn load(home: &Home, project: &Path) -> Vec<PastSession> {
    match disk::load_cache(&path(home, project)) {
        Ok(Some(sessions)) => sessions,
        // A briefing does without a damaged file, which the project's next session replaces.
        Ok(None) | Err(_) => Vec::new(),
    }
}
