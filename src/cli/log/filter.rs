//! Which records `hookledger log` shows.

use super::entry::LogEntry;
use crate::ledger::journal::Line;
use crate::ledger::{Body, Record, SessionId};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

pub(super) struct Filter {
    pub session: Option<SessionId>,
    pub since: Option<Timestamp>,
    pub path: Option<RepoPath>,
    /// JSON has bookkeeping too.
    pub json: bool,
}

impl Filter {
    /// Spares parsing most lines of other sessions.
    pub fn may_want(&self, line: Line<'_>) -> bool {
        self.session
            .as_ref()
            .is_none_or(|session| line.may_mention(&session.id))
    }

    pub fn is_too_old(&self, record: &Record) -> bool {
        self.since.is_some_and(|since| record.at < since)
    }

    pub fn wants(&self, record: &Record) -> bool {
        self.session
            .as_ref()
            .is_none_or(|session| *session == record.actor.session)
            && !self.is_too_old(record)
            && self.path.as_ref().is_none_or(|dir| is_about(record, dir))
            && (self.json || LogEntry::of(record).is_some())
    }
}

fn is_about(record: &Record, dir: &RepoPath) -> bool {
    let has_any = |paths: &[RepoPath]| paths.iter().any(|path| path.is_in(dir));
    match &record.body {
        Body::Edit(edit) => edit.path.is_in(dir),
        Body::Committed { paths, .. } => has_any(paths),
        Body::Undo(undo) => has_any(&undo.paths),
        Body::Lost(loss) => loss.files.iter().any(|file| file.path.is_in(dir)),
        _ => false,
    }
}
