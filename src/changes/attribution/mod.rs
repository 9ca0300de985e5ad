//! Whose a change is, judged from the calls that were running. This does no I/O.
//!
//! A change is a call's if the call names the path, or if the call is short and overlaps no
//! other. During any other call it is uncertain, since a person may have saved a file meanwhile.

use std::time::Duration;

use super::call_record::from_stored;
use super::uncommitted::OpenCall;
use crate::ledger::schema::{Call, CallRef};
use crate::ledger::{Author, Body, Record, SessionId};
use crate::shell::Target;
use crate::util::time::Timestamp;

/// In a call no longer than this, a person is unlikely to have saved a file.
pub(super) const SHORT_CALL: Duration = Duration::from_secs(3);
/// An editing tool that has not written by now has failed, or waits for a person.
const EDIT_TIME: Duration = Duration::from_millis(500);
/// The file system's clock lags behind ours by up to this much.
pub(super) const CLOCK_TICK: Duration = Duration::from_millis(20);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Attribution {
    /// A person, an editor, or work from before the install.
    Outside,
    Call(CallRef),
    /// One of these calls, or a person. The likeliest is first, and there is at least one.
    Uncertain(Vec<CallRef>),
}

impl Attribution {
    /// Only a change that is certain is recorded under its call's actor.
    pub fn record(&self, at: Timestamp, body: Body) -> Record {
        match self.certain_call() {
            Some(call) => Record {
                call: Some(call.call.clone()),
                ..Record::new(at, call.actor.clone(), body)
            },
            None => Record::outside(at, body),
        }
    }

    pub fn certain_call(&self) -> Option<&CallRef> {
        match self {
            Self::Call(call) => Some(call),
            _ => None,
        }
    }

    pub fn uncertain_calls(&self) -> Vec<CallRef> {
        match self {
            Self::Uncertain(calls) => calls.clone(),
            _ => Vec::new(),
        }
    }

    pub fn author(&self, changed: Timestamp) -> Author {
        let actor = match self {
            Self::Outside => SessionId::outside().into(),
            Self::Call(call) => call.actor.clone(),
            Self::Uncertain(calls) => calls[0].actor.clone(),
        };
        Author {
            actor,
            changed,
            uncertain: matches!(self, Self::Uncertain(_)),
        }
    }
}

/// A call that may have made the changes that a survey found.
#[derive(Debug)]
pub(super) struct RunningCall {
    reference: CallRef,
    began: Timestamp,
    saw_start: bool,
    /// Its end is the reason for the survey.
    has_just_finished: bool,
    overlapped: bool,
    is_command: bool,
    open_ended: bool,
    commits: bool,
    writes: Vec<Target>,
    removes: Vec<Target>,
}

impl RunningCall {
    /// `finished` is the call as its post event describes it, if it has just ended.
    pub fn new(open: &OpenCall, finished: Option<&Call>) -> Self {
        let call = finished.unwrap_or(&open.call);
        Self {
            reference: open.reference(),
            began: open.began,
            saw_start: open.known_start().is_some(),
            has_just_finished: finished.is_some(),
            overlapped: open.overlapped,
            is_command: call.command.is_some(),
            open_ended: call.open_ended,
            commits: call.commits,
            writes: call.writes.iter().map(from_stored).collect(),
            removes: call.removes.iter().map(from_stored).collect(),
        }
    }

    /// A call that the person did not approve never reports an end. So one that is still open is
    /// trusted to have acted only just after it began.
    fn may_have_acted_at(&self, time: Timestamp) -> bool {
        self.has_just_finished || time < self.began.plus(SHORT_CALL)
    }

    fn names_exactly(&self, change: &ObservedChange<'_>) -> bool {
        let is_it = |target: &Target| target.root == change.path;
        self.writes.iter().any(is_it) || (change.is_removal && self.removes.iter().any(is_it))
    }

    /// Removing a directory removes all in it, but writing into one changes only some files.
    fn names_by_pattern(&self, change: &ObservedChange<'_>) -> bool {
        self.writes
            .iter()
            .any(|target| target.selects(change.path, false))
            || (change.is_removal
                && self
                    .removes
                    .iter()
                    .any(|target| target.covers(change.path, false)))
    }
}

pub(super) struct ObservedChange<'a> {
    /// Absolute.
    pub path: &'a str,
    /// The file is gone, or matches `HEAD` again.
    pub is_removal: bool,
    /// By the file system's clock.
    pub changed: Timestamp,
}

/// The calls that were running in one worktree.
pub(super) struct RunningCalls {
    /// The one that has just finished first, and then the latest first.
    calls: Vec<RunningCall>,
    now: Timestamp,
    /// No complete scan came before, so a change that was found may be of any age.
    is_first_scan: bool,
}

impl RunningCalls {
    /// `calls` are the latest first.
    pub fn new(mut calls: Vec<RunningCall>, now: Timestamp, is_first_scan: bool) -> Self {
        calls.sort_by_key(|call| !call.has_just_finished);
        Self {
            calls,
            now,
            is_first_scan,
        }
    }

    pub fn attribute_file(&self, change: &ObservedChange<'_>) -> Attribution {
        let active = || {
            self.calls
                .iter()
                .filter(|call| call.may_have_acted_at(change.changed))
                .filter(|call| !self.is_failed_edit(call, change))
        };
        let naming = active()
            .find(|call| call.names_exactly(change))
            .or_else(|| active().find(|call| call.names_by_pattern(change)));
        if let Some(call) = naming {
            return Attribution::Call(call.reference.clone());
        }

        // What a first scan finds may be older than any call, so there the file's time decides.
        let began_before_change =
            |call: &RunningCall| call.saw_start && call.began < change.changed.plus(CLOCK_TICK);
        self.attribute_unnamed(|call| !self.is_first_scan || began_before_change(call))
    }

    /// An editing tool that fails reports no end. It takes only moments and leaves new content, so
    /// a command that has just ended is likelier if it began well after it, or if the file is gone.
    fn is_failed_edit(&self, call: &RunningCall, change: &ObservedChange<'_>) -> bool {
        let is_likelier = |command: &RunningCall| {
            command.has_just_finished
                && command.is_command
                && (command.open_ended || command.names_by_pattern(change))
                && (change.is_removal || command.began > call.began.plus(EDIT_TIME))
        };
        let is_open_edit =
            !call.is_command && !call.has_just_finished && call.reference.actor.session.is_agent();
        is_open_edit
            && !call.removes.iter().any(|target| target.root == change.path)
            && self.calls.iter().any(is_likelier)
    }

    /// A person is unlikely to commit while an agent's own `git commit` runs.
    pub fn attribute_commit(&self) -> Attribution {
        let is_committing = |call: &&RunningCall| {
            call.commits && call.saw_start && call.may_have_acted_at(self.now)
        };
        match self.calls.iter().find(is_committing) {
            Some(call) => Attribution::Call(call.reference.clone()),
            None => self.attribute_unnamed(|_| true),
        }
    }

    /// For a change of the index or of `HEAD`. Nobody becomes its author, so a likely call will do.
    pub fn attribute_git_change(&self) -> Attribution {
        match self.attribute_commit() {
            Attribution::Uncertain(mut calls) => Attribution::Call(calls.swap_remove(0)),
            other => other,
        }
    }

    /// Only a command can change what it does not name.
    fn attribute_unnamed(&self, was_running: impl Fn(&RunningCall) -> bool) -> Attribution {
        let mut commands: Vec<&RunningCall> = self
            .calls
            .iter()
            .filter(|call| call.is_command && was_running(call))
            .collect();
        // A script is likelier than a command whose writes are all known, such as `touch a`.
        if commands.iter().any(|call| call.open_ended) {
            commands.retain(|call| call.open_ended);
        }
        let Some(likeliest) = commands.first() else {
            return Attribution::Outside;
        };

        let actor = &likeliest.reference.actor;
        let is_alone = !likeliest.overlapped
            && commands
                .iter()
                .all(|call| call.reference.actor.same_owner(actor));
        if is_alone && self.now.since(likeliest.began) < SHORT_CALL {
            Attribution::Call(likeliest.reference.clone())
        } else {
            Attribution::Uncertain(commands.iter().map(|call| call.reference.clone()).collect())
        }
    }
}

#[cfg(test)]
mod tests;
