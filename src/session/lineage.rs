//! Which session a fork or a `/clear` continues, where the host does not say.
//!
//! The new session becomes the owner of that one's work. Taking a peer for it would let the
//! peer's work be discarded in silence, so where it could be either of two, it is neither.

use super::roster::{IDLE_LIMIT, Roster};
use crate::ledger::schema::WorktreeId;
use crate::ledger::views::{Ending, Session};
use crate::ledger::{SessionId, State};
use crate::util::time::Timestamp;

/// A recent session of the same host in the same worktree.
#[derive(Clone, Debug, Default)]
struct PossiblePredecessor {
    id: String,
    started: Timestamp,
    last_seen: Timestamp,
    is_live: bool,
    has_ended: bool,
    /// Its host said that it ended by `/clear`.
    was_cleared: bool,
    is_mid_turn: bool,
}

/// The id of the session that `new` continues.
pub(super) fn predecessor(
    state: &State,
    new: &SessionId,
    worktree: &WorktreeId,
    now: Timestamp,
) -> Option<String> {
    let roster: Roster = state.view(&());
    let mut candidates = Vec::new();
    for entry in roster.recent() {
        let id = entry.session();
        if id.host != new.host || id == new || entry.is_continued {
            continue;
        }
        let is_live = entry.is_live(now);
        if !is_live && now.since(entry.last_seen) >= IDLE_LIMIT {
            continue;
        }
        let session: Session = state.view(id);
        if session.worktree == *worktree {
            candidates.push(PossiblePredecessor {
                id: id.id.clone(),
                started: session.started,
                last_seen: entry.last_seen,
                is_live,
                has_ended: entry.ended,
                was_cleared: entry.awaits_successor,
                is_mid_turn: session.ending == Ending::MidTurn,
            });
        }
    }
    choose(candidates)
}

/// `candidates` are the most recently seen first.
fn choose(mut candidates: Vec<PossiblePredecessor>) -> Option<String> {
    if let Some(cleared) = candidates.iter().find(|candidate| candidate.was_cleared) {
        return Some(cleared.id.clone());
    }
    // A person does not clear a session that is working. But a turn that a model error cut short
    // never ends, so sessions in mid-turn still count if there are no others.
    if candidates.iter().any(|candidate| !candidate.is_mid_turn) {
        candidates.retain(|candidate| !candidate.is_mid_turn);
    }

    let (latest, others) = candidates.split_first()?;
    let was_over_before =
        |other: &PossiblePredecessor| !other.is_live && other.last_seen <= latest.started;
    let is_clear_choice = latest.has_ended || others.iter().all(was_over_before);
    is_clear_choice.then(|| latest.id.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_predecessor_is_chosen_only_where_it_cannot_be_a_peer() {
        let waiting = |id: &str| PossiblePredecessor {
            id: id.into(),
            started: Timestamp(10),
            last_seen: Timestamp(20),
            is_live: true,
            ..PossiblePredecessor::default()
        };
        let working = |id| PossiblePredecessor {
            is_mid_turn: true,
            ..waiting(id)
        };
        let cleared = |id| PossiblePredecessor {
            was_cleared: true,
            ..waiting(id)
        };
        let over_at = |id, time| PossiblePredecessor {
            is_live: false,
            last_seen: Timestamp(time),
            ..waiting(id)
        };
        let cases = [
            (vec![], None),
            (vec![waiting("a")], Some("a")),
            (vec![working("a")], Some("a")),
            (vec![waiting("a"), waiting("b")], None),
            (vec![working("a"), working("b")], None),
            (vec![working("a"), waiting("b")], Some("b")),
            (vec![waiting("a"), cleared("b")], Some("b")),
            (vec![waiting("a"), over_at("b", 5)], Some("a")),
            (vec![waiting("a"), over_at("b", 15)], None),
        ];
        for (candidates, expected) in cases {
            assert_eq!(
                choose(candidates.clone()).as_deref(),
                expected,
                "{candidates:?}"
            );
        }
    }
}
