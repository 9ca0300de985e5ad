//! Each project's latest sessions, in a small file, so that a hook need not open the index.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{PastSession, index};
use crate::ledger::Home;
use crate::util::{disk, fingerprint};

const MAX_SESSIONS: usize = 12;
const MAX_FILES: usize = 50;

fn path(home: &Home, project: &Path) -> PathBuf {
    index::dir(home).join(format!(
        "past/{:016x}",
        fingerprint(&project.to_string_lossy())
    ))
}

pub(super) fn save(home: &Home, project: &Path, sessions: &[PastSession]) -> Result<()> {
    let told = sessions
        .iter()
        .filter(|session| !session.info.is_subagent && session.info.prompts > 0);
    let mut latest: Vec<PastSession> = told.take(MAX_SESSIONS).cloned().collect();
    for files in latest.iter_mut().map(|session| &mut session.info.files) {
        *files = std::mem::take(files).into_iter().take(MAX_FILES).collect();
    }
    Ok(disk::save_cache(&path(home, project), &latest)?)
}

/// The latest first.
pub fn load(home: &Home, project: &Path) -> Vec<PastSession> {
    disk::load_cache(&path(home, project))
        .ok()
        .flatten()
        .unwrap_or_default()
}
