//! A worktree at one moment: every uncommitted file, with who changed it.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::Path;

use super::attribution::{Attribution, ObservedChange, RunningCall, RunningCalls, SHORT_CALL};
use super::evidence::Evidence;
use super::files::Files;
use super::finished_call::FinishedCall;
use super::survey::Survey;
use super::{authors, differences, directories, git_records};
use crate::ledger::schema::{Edit, Removal};
use crate::ledger::{Actor, Body, CallId, Record, State, Transaction, View};
use crate::project::Project;
use crate::session::Roster;
use crate::util::disk::creation_of;
use crate::util::path::{RepoPath, is_gits_own};
use crate::util::time::Timestamp;
use crate::worktree::{FileState, Scan, disposable, forget_scans};

pub struct Snapshot<'a> {
    pub project: &'a Project,
    /// Up to date with the disk, as far as it was looked at.
    pub files: Files,
    /// Each file that was looked at: the named ones, and after a full scan all uncommitted ones.
    pub on_disk: BTreeMap<RepoPath, FileState>,
    pub scan: Scan,
    /// What had changed since the ledger last looked.
    pub edits: Vec<FoundEdit>,
}

pub struct FoundEdit {
    pub edit: Edit,
    /// The call that is known to have made it.
    pub call: Option<CallId>,
}

impl<'a> Snapshot<'a> {
    /// Works out who made each change that `survey` shows, and pushes the records that say so.
    /// `finished` is the call that has just ended, if one has.
    pub fn take(
        mut survey: Survey<'a>,
        mut finished: Option<&FinishedCall>,
        transaction: &mut Transaction<'_>,
        now: Timestamp,
    ) -> Self {
        // Where no hook saw the call begin, its opening is made up from its end.
        if let Some(call) = finished
            && survey
                .files
                .open_call(&call.call.worktree, &call.actor, &call.id)
                .is_none()
        {
            if transaction.has_history() {
                survey.files.open_calls.push(call.as_open_call());
            } else {
                // What was uncommitted before the call is in the journal that cannot be read. The
                // call would get all of that too, and restoring it would then revert everyone.
                finished = None;
            }
        }
        let (edits, records) = find_changes(&survey, finished, transaction, now);

        let Survey {
            project,
            mut files,
            on_disk,
            scan,
            ..
        } = survey;
        for record in records {
            age_replaced_version(project, &record);
            files.apply(&(), &record);
            transaction.push(record);
        }
        Self {
            project,
            files,
            on_disk,
            scan,
            edits,
        }
    }

    /// Whether `file` came into being in an ignored directory that `actor`'s owner made. A file
    /// that is older than such a directory was moved there, and is still whose it was.
    pub fn is_in_own_directory(&self, actor: &Actor, file: &Path) -> bool {
        let worktree = &self.project.worktree;
        let made = RepoPath::within(&worktree.root, file)
            .and_then(|path| self.files.directory_made_by(actor, &worktree.id, &path));
        let Some(dir) = made else {
            return false;
        };
        // A local clone shares its objects with the original, by hard links.
        if is_gits_own(file) {
            return true;
        }
        match (creation_of(file), creation_of(&dir.under(&worktree.root))) {
            (Some(file_made), Some(dir_made)) => file_made >= dir_made,
            // The file is gone already, or the file system keeps no such times.
            _ => true,
        }
    }

    /// Whether `path` is a part of a Python environment, or was until that was deleted just now.
    pub fn is_part_of_environment(&self, path: &Path) -> bool {
        let Some(mark) = disposable::mark_of_environment(path) else {
            return false;
        };
        let mut edited = self.edits.iter().map(|found| &found.edit.path);
        mark.exists() || edited.any(|path| path.under(self.project.root()) == mark)
    }

    /// The edits that `call` made or may have made, each with whether that is certain.
    pub fn edits_of<'s>(&'s self, call: &'s CallId) -> impl Iterator<Item = (&'s Edit, bool)> {
        self.edits.iter().filter_map(move |found| {
            let is_certain = found.call.as_ref() == Some(call);
            let is_possible = found
                .edit
                .uncertain
                .iter()
                .any(|possible| possible.call == *call);
            (is_certain || is_possible).then_some((&found.edit, is_certain))
        })
    }
}

/// The edits, and the records of all that has changed.
fn find_changes(
    survey: &Survey<'_>,
    finished: Option<&FinishedCall>,
    state: &State,
    now: Timestamp,
) -> (Vec<FoundEdit>, Vec<Record>) {
    let running = running_calls(survey, finished, state, now);
    let differences::Differences {
        mut edits,
        mut status_changes,
    } = differences::find(survey, finished, now);

    let evidence = finished.and_then(|call| Evidence::about(call, survey, now));
    let mut attributions = Vec::new();
    for edit in &mut edits {
        let mut attribution = attribute(edit, &running);
        if let Some(evidence) = &evidence {
            attribution = evidence.settle(edit, attribution);
        }
        let made_it = |call: &FinishedCall| {
            attribution
                .certain_call()
                .is_some_and(|maker| maker.call == call.id)
        };
        edit.restored = finished.is_some_and(|call| call.has_restored(edit) && made_it(call));
        attributions.push(attribution);
    }
    authors::follow_content(&mut edits, &attributions, survey, finished);
    authors::of_restored(&mut edits, survey, state);
    status_changes.extend(authors::after_partial_commit(&edits, survey, state));

    let as_record = |body: Body| match body {
        Body::Committed { .. } => running.attribute_commit().record(now, body),
        _ => Record::outside(now, body),
    };
    let mut records: Vec<Record> = status_changes.into_iter().map(as_record).collect();
    let leaves_stash = finished.is_some_and(|call| call.leaves_stash);
    records.extend(git_records::commits(
        survey,
        &edits,
        &running,
        leaves_stash,
        now,
    ));

    let mut found = Vec::new();
    for (mut edit, attribution) in edits.into_iter().zip(attributions) {
        edit.uncertain = attribution.uncertain_calls();
        records.push(attribution.record(now, Body::Edit(edit.clone())));
        found.push(FoundEdit {
            edit,
            call: attribution.certain_call().map(|call| call.call.clone()),
        });
    }

    records.extend(git_records::staged_only(survey, &running, now));
    if let Some(call) = finished {
        records.extend(directories::made_by(call, survey, now));
    }
    records.extend(directories::vanished_worktrees(survey, &running, now));
    records.extend(git_records::heads(survey, &running, now));
    (found, records)
}

/// The open calls of this worktree, without those that a session left behind when it died.
fn running_calls(
    survey: &Survey<'_>,
    finished: Option<&FinishedCall>,
    state: &State,
    now: Timestamp,
) -> RunningCalls {
    let roster = LazyCell::new(|| state.view::<Roster>(&()));
    let mut calls = Vec::new();
    for open in survey.files.open_calls.iter().rev() {
        if open.call.worktree != survey.project.worktree.id {
            continue;
        }
        let as_finished = finished.filter(|call| open.is(&call.actor, &call.id));
        let is_live = || {
            roster
                .get(&open.actor.session)
                .is_some_and(|entry| entry.is_live(now))
        };
        if as_finished.is_some() || now.since(open.began) < SHORT_CALL || is_live() {
            calls.push(RunningCall::new(open, as_finished.map(|call| &call.call)));
        }
    }
    RunningCalls::new(calls, now, survey.scan.is_first)
}

fn attribute(edit: &Edit, running: &RunningCalls) -> Attribution {
    running.attribute_file(&ObservedChange {
        path: &edit.worktree.absolute(&edit.path),
        is_removal: edit.clean || edit.after.is_none(),
        changed: edit.changed,
    })
}

/// A version begins to age when its content leaves the worktree or the index.
fn age_replaced_version(project: &Project, record: &Record) {
    let (replaced, was_discarded) = match &record.body {
        Body::Edit(edit) => (edit.before, edit.removal == Some(Removal::Discarded)),
        Body::Staged { dropped, .. } => (*dropped, false),
        // The worktree may only be unmounted. If its versions expire before it is back, a scan
        // must not believe its cache that they are kept.
        Body::WorktreeGone { .. } if project.ledger.is_writable() => {
            let _ = forget_scans(project.ledger.dir());
            return;
        }
        _ => return,
    };
    match replaced.and_then(|content| content.version()) {
        Some(version) if was_discarded => project.versions.mark_discarded(version),
        Some(version) => project.versions.touch(version),
        None => {}
    }
}
