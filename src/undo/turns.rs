//! Which turns are left to take back, and which `undo` is left to reverse.

use std::cmp::Reverse;
use std::str::FromStr;

use crate::changes::{Change, Timeline, Turn, UndoRecord};
use crate::ledger::Actor;
use crate::ledger::schema::WorktreeId;
use crate::util::time::Timestamp;

/// A search begins with the journal since so many prompts, and widens by the same factor.
const FIRST_PROMPTS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TurnCount {
    Last(usize),
    /// All of one session's.
    All,
}

impl FromStr for TurnCount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse() {
            Ok(count) if count > 0 => Ok(Self::Last(count)),
            _ if text == "all" => Ok(Self::All),
            _ => Err("give a number from 1, or `all`"),
        }
    }
}

/// How many prompts to read back, at each attempt.
pub(super) fn widening() -> impl Iterator<Item = usize> {
    std::iter::successors(Some(FIRST_PROMPTS), |prompts| {
        prompts.checked_mul(FIRST_PROMPTS)
    })
}

/// One worktree's part of a timeline, without what has been taken back already.
pub(super) struct Standing<'a> {
    pub timeline: &'a Timeline,
    worktree: &'a WorktreeId,
    /// Those that no `redo` has reversed, the oldest first.
    undos: Vec<&'a UndoRecord>,
}

impl<'a> Standing<'a> {
    pub fn of(timeline: &'a Timeline, worktree: &'a WorktreeId) -> Self {
        let mut undos: Vec<&UndoRecord> = Vec::new();
        for record in timeline
            .undos
            .iter()
            .filter(|record| record.undo.worktree == *worktree)
        {
            if record.undo.redoes.is_some() {
                undos.retain(|earlier| earlier.call != record.undo.redoes);
            } else {
                undos.push(record);
            }
        }
        Self {
            timeline,
            worktree,
            undos,
        }
    }

    /// Every change in the worktree, the oldest first.
    pub fn changes(&self) -> impl Iterator<Item = &'a Change> {
        let changes = self.timeline.changes.iter();
        changes.filter(|change| change.worktree == *self.worktree)
    }

    /// Whether a turn made this change, and no `undo` has taken it back.
    pub fn is_pending(&self, change: &Change) -> bool {
        let Some(turn) = self.timeline.turn_of(change) else {
            return false;
        };
        let took_it = |record: &&UndoRecord| {
            record.at > change.at
                && record.undo.turns.contains(&turn.id)
                && record.undo.paths.contains(&change.path)
        };
        !change.is_restore && !self.undos.iter().any(took_it)
    }

    /// Whether an `undo` has dealt with any of this turn.
    pub fn was_undone(&self, turn: &Turn) -> bool {
        self.undos
            .iter()
            .any(|record| record.undo.turns.contains(&turn.id))
    }

    pub fn is_after_last_undo(&self, turn: &Turn) -> bool {
        self.undos
            .last()
            .is_none_or(|record| record.at < turn.last_seen)
            && !self.was_undone(turn)
    }

    /// The positions of the turns that have a pending change which `counts`, or for which
    /// `other_activity` gives a time. The one that was active last comes first.
    pub fn pending_turns(
        &self,
        owner: Option<&Actor>,
        counts: impl Fn(&Change) -> bool,
        other_activity: impl Fn(&Turn) -> Option<Timestamp>,
    ) -> Vec<usize> {
        let turns = &self.timeline.turns;
        let mut latest: Vec<Option<Timestamp>> = turns.iter().map(other_activity).collect();
        for change in self.changes() {
            if let Some(turn) = change.turn
                && counts(change)
                && self.is_pending(change)
            {
                latest[turn] = latest[turn].max(Some(change.at));
            }
        }

        let is_wanted = |turn: &usize| {
            latest[*turn].is_some()
                && owner.is_none_or(|owner| turns[*turn].actor.same_owner(owner))
        };
        let mut pending: Vec<usize> = (0..turns.len()).filter(is_wanted).collect();
        pending.sort_by_key(|turn| Reverse(latest[*turn]));
        pending
    }

    /// The first of `pending`. `None` if the timeline does not go back far enough to tell.
    pub fn choose(&self, mut pending: Vec<usize>, count: TurnCount) -> Option<Vec<usize>> {
        let turns = &self.timeline.turns;
        let has_enough = match count {
            TurnCount::Last(count) => {
                pending.truncate(count);
                pending.len() == count
            }
            TurnCount::All => {
                let latest = pending.first().copied();
                pending.retain(|turn| {
                    latest.is_some_and(|latest| turns[*turn].actor.same_owner(&turns[latest].actor))
                });
                false
            }
        };

        let has_beginnings = pending
            .iter()
            .all(|turn| turns[*turn].id.began != Timestamp(0));
        (self.timeline.is_whole || (has_enough && has_beginnings)).then_some(pending)
    }

    /// The latest first.
    pub fn turns_of(&self, undo: &UndoRecord) -> Vec<&'a Turn> {
        let turns = self.timeline.turns.iter().rev();
        turns
            .filter(|turn| undo.undo.turns.contains(&turn.id))
            .collect()
    }

    /// The latest `undo` that `owner` ran, or that took back a turn of theirs. `None` also if its
    /// turns lie before the timeline.
    pub fn latest_undo(&self, owner: Option<&Actor>) -> Option<&'a UndoRecord> {
        let concerns = |record: &UndoRecord, owner: &Actor| {
            let mut turns = self
                .timeline
                .turns
                .iter()
                .filter(|turn| turn.actor.same_owner(owner));
            record.actor.same_owner(owner)
                || record
                    .undo
                    .turns
                    .iter()
                    .any(|turn| turn.session == owner.session)
                || turns.any(|turn| record.undo.turns.contains(&turn.id))
        };
        let mut undos = self.undos.iter().rev().copied();
        let latest = undos.find(|record| owner.is_none_or(|owner| concerns(record, owner)))?;
        let has_turns = self.turns_of(latest).len() == latest.undo.turns.len();
        (has_turns || self.timeline.is_whole).then_some(latest)
    }
}
