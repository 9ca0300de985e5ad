//! Whose a change is, from the calls that were running when it was made.

use std::time::Duration;

use super::{Closing, Observation};
use crate::changes::OpenCall;
use crate::ledger::schema::{Call, CallRef};
use crate::ledger::{Actor, Author, Body, Record, SessionId};
use crate::session::Roster;
use crate::util::time::Timestamp;
use crate::worktree::Content;

/// In a call no longer than this, a person is unlikely to have saved a file.
const SHORT: Duration = Duration::from_secs(3);
/// The file system's clock lags behind ours by up to a tick.
pub(super) const CLOCK_TICK: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub(super) enum Blame {
    Outside,
    Call(CallRef),
    Uncertain(Vec<CallRef>),
}

impl Blame {
    pub fn record(&self, at: Timestamp, body: Body) -> Record {
        match self {
            Self::Call(CallRef { actor, call }) => Record {
                call: Some(call.clone()),
                ..Record::new(at, actor.clone(), body)
            },
            _ => Record::new(at, SessionId::outside().into(), body),
        }
    }

    pub fn suspects(&self) -> Vec<CallRef> {
        if let Self::Uncertain(suspects) = self {
            suspects.clone()
        } else {
            Vec::new()
        }
    }

    pub fn author(&self, changed: Timestamp) -> Author {
        let (actor, uncertain) = match self {
            Self::Outside => (SessionId::outside().into(), false),
            Self::Call(suspect) => (suspect.actor.clone(), false),
            Self::Uncertain(suspects) => (suspects[0].actor.clone(), true),
        };
        Author {
            actor,
            changed,
            uncertain,
        }
    }

    pub fn call(&self) -> Option<&crate::ledger::CallId> {
        if let Self::Call(suspect) = self {
            Some(&suspect.call)
        } else {
            None
        }
    }

    pub fn actor(&self) -> Option<&Actor> {
        if let Self::Call(suspect) = self {
            Some(&suspect.actor)
        } else {
            None
        }
    }
}

/// The calls that may have made a change.
pub(super) struct Suspects {
    /// The closing call first, if there is one, then the latest.
    calls: Vec<OpenCall>,
    has_closing: bool,
    now: Timestamp,
    is_first_scan: bool,
}

fn suspect(open: &OpenCall) -> CallRef {
    CallRef {
        actor: open.actor.clone(),
        call: open.id.clone(),
    }
}

impl Observation<'_> {
    pub(super) fn suspects(&mut self, closing: Option<&Closing<'_>>) -> Suspects {
        let (worktree, now) = (&self.project.worktree.id, self.now);
        let is_closing = |open: &OpenCall| {
            closing.is_some_and(|closing| {
                open.is(closing.actor, closing.id) && open.call.worktree == *worktree
            })
        };
        if let Some(closing) = closing.filter(|_| !self.files.open_calls.iter().any(is_closing)) {
            // Its start was not seen, so it may have run for any length of time.
            let (id, actor, call) = (
                closing.id.clone(),
                closing.actor.clone(),
                closing.call.clone(),
            );
            self.files.open_calls.push(OpenCall {
                id,
                actor,
                began: Timestamp(0),
                call,
                overlapped: false,
                discarded: Vec::new(),
            });
        }
        let roster = std::cell::LazyCell::new(|| self.transaction.view::<Roster>(&()));
        let may_be_running = |open: &&OpenCall| {
            is_closing(open)
                || now.since(open.began) < SHORT
                || roster
                    .get(&open.actor.session)
                    .is_some_and(|presence| presence.is_live(now))
        };
        let here = self
            .files
            .open_calls
            .iter()
            .rev()
            .filter(|open| open.call.worktree == *worktree);
        let mut calls: Vec<OpenCall> = here.filter(may_be_running).cloned().collect();
        calls.sort_by_key(|open| !is_closing(open));
        if let Some((closing, first)) = closing.zip(calls.first_mut()) {
            first.call = closing.call.clone();
        }
        Suspects {
            calls,
            has_closing: closing.is_some(),
            now,
            is_first_scan: self.scan.is_first,
        }
    }
}

impl Suspects {
    fn is_short(&self, open: &OpenCall) -> bool {
        self.now.since(open.began) < SHORT
    }

    /// For the file at the absolute `path`, which now has this `uncommitted` content, if any.
    pub fn of_file(&self, path: &str, uncommitted: Option<Content>, changed: Timestamp) -> Blame {
        // A call that was refused approval has no end, and must not collect later changes.
        let acted = |index: usize, open: &OpenCall| {
            (index == 0 && self.has_closing) || changed.since(open.began) < SHORT
        };
        let is_removal = uncommitted.is_none();
        let named_by = |names: &dyn Fn(&Call) -> bool| {
            self.calls
                .iter()
                .enumerate()
                .find(|(index, open)| acted(*index, open) && names(&open.call))
        };
        let exactly = |call: &Call| {
            call.writes
                .iter()
                .chain(call.removes.iter().filter(|_| is_removal))
                .any(|target| target.root == path)
        };
        // A directory that is written to says nothing about who changed the rest of it.
        let broadly = |call: &Call| {
            call.writes.iter().any(|target| target.selects(path, false))
                || (is_removal && call.removes.iter().any(|target| target.covers(path, false)))
        };
        match named_by(&exactly).or_else(|| named_by(&broadly)) {
            Some((_, open)) => Blame::Call(suspect(open)),
            None => self.unnamed(|open| {
                !self.is_first_scan || (open.began.0 > 0 && open.began.since(changed) < CLOCK_TICK)
            }),
        }
    }

    /// For a commit, which a person is unlikely to make while an agent's own `git commit` runs.
    pub fn of_commit(&self) -> Blame {
        let commits = |(index, open): &(usize, &OpenCall)| {
            open.call.commits
                && open.began.0 > 0
                && ((*index == 0 && self.has_closing) || self.is_short(open))
        };
        self.calls.iter().enumerate().find(commits).map_or_else(
            || self.unnamed(|_| true),
            |(_, open)| Blame::Call(suspect(open)),
        )
    }

    /// For a change of the index or of `HEAD`. Nobody becomes its author, so a likely call will do.
    pub fn of_git_change(&self) -> Blame {
        match self.of_commit() {
            Blame::Uncertain(mut suspects) => Blame::Call(suspects.swap_remove(0)),
            blame => blame,
        }
    }

    fn unnamed(&self, was_running: impl Fn(&OpenCall) -> bool) -> Blame {
        let mut commands: Vec<&OpenCall> = self
            .calls
            .iter()
            .filter(|open| open.call.command.is_some() && was_running(open))
            .collect();
        if commands.iter().any(|open| open.call.open_ended) {
            commands.retain(|open| open.call.open_ended);
        }
        let Some(first) = commands.first() else {
            return Blame::Outside;
        };
        let is_alone = !first.overlapped
            && commands
                .iter()
                .all(|open| open.actor.same_owner(&first.actor));
        if is_alone && self.is_short(first) {
            Blame::Call(suspect(first))
        } else {
            Blame::Uncertain(commands.into_iter().map(suspect).collect())
        }
    }
}
