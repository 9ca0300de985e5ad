//! The lines that describe other sessions, live and earlier.

use super::budget::Budget;
use crate::chronicle::PastSession;
use crate::ledger::SessionId;
use crate::ledger::schema::StepStatus;
use crate::ledger::views::Session;
use crate::session::{ActorNames, Liveness, Roster, RosterEntry, ending};
use crate::util::path::friendly;
use crate::util::text::{list, one_line, quote};
use crate::util::time::Timestamp;
use crate::worktree::WorktreeId;

pub(super) const EARLIER_HEADING: &str = "Earlier sessions:";
const MAX_LIVE: usize = 8;
const MAX_FILES: usize = 5;

/// The sessions in the roster other than the reader's own, the latest first.
#[derive(Default)]
pub(super) struct OtherSessions<'a> {
    pub live: Vec<&'a RosterEntry>,
    /// Only those about which there is something to say.
    pub earlier: Vec<EarlierSession<'a>>,
}

pub(super) struct EarlierSession<'a> {
    entry: &'a RosterEntry,
    liveness: Liveness,
}

impl<'a> OtherSessions<'a> {
    pub fn of(roster: &'a Roster, own: Option<&SessionId>, now: Timestamp) -> Self {
        let mut others = Self::default();
        for entry in roster.recent() {
            if Some(entry.session()) == own {
                continue;
            }

            let liveness = entry.liveness(now);
            if liveness == Liveness::Live {
                others.live.push(entry);
            } else if entry.has_story {
                others.earlier.push(EarlierSession { entry, liveness });
            }
        }
        others
    }
}

pub(super) fn add_live(
    budget: &mut Budget,
    names: &ActorNames<'_>,
    live: &[&RosterEntry],
    here: &WorktreeId,
    rank: u32,
) {
    const HEADING: &str = "Other live sessions:";
    const RANK_STEP: usize = 3;

    let ranks = (rank..).step_by(RANK_STEP);
    for (entry, rank) in live.iter().take(MAX_LIVE).zip(ranks) {
        budget.add(HEADING, rank, &live_line(names, entry, here));
    }

    let total = live.len();
    if total > MAX_LIVE {
        let line = format!("- {total} in all; `hookledger status` lists them");
        budget.add(HEADING, rank + 1, &line);
    }
}

fn live_line(names: &ActorNames<'_>, entry: &RosterEntry, here: &WorktreeId) -> String {
    let session = names.session(entry.session());
    let name = names.session_name(entry.session());
    let state = ending(Liveness::Live, session.ending);
    let last_seen = entry.last_seen.ago(names.now);

    let mut line = format!("- {name} ({state}, {last_seen}");
    if session.worktree != *here {
        line += &format!(", in {}", friendly(session.worktree.root()));
    }
    line += &format!("): {}", work_of(&session).join("; "));

    // A session that has only just begun has nothing to put after the colon.
    line.trim_end_matches([':', ' ']).to_owned()
}

/// The line for a session that is no longer live, or `None` if it did nothing.
pub(super) fn earlier_line(
    names: &ActorNames<'_>,
    earlier: &EarlierSession<'_>,
    indexed: &[PastSession],
    is_latest: bool,
) -> Option<String> {
    let id = earlier.entry.session();
    let session = names.session(id);
    let mut parts = work_of(&session);
    if parts.is_empty() {
        return None;
    }

    let steps = session.plan(None).iter();
    let unfinished = steps.filter(|step| step.status != StepStatus::Completed);
    let unfinished = list(unfinished.map(|step| quote(&step.text, 60)), 3);
    if !unfinished.is_empty() {
        parts.push(format!("unfinished steps: {unfinished}"));
    }

    let past = indexed.iter().find(|past| past.id() == id);
    if let Some(summary) = past.and_then(model_summary) {
        parts.push(summary);
    } else if is_latest && !session.reply.is_empty() && session.handover.is_none() {
        parts.push(format!("last said {}", quote(&session.reply, 140)));
    }

    let name = names.session_name(id);
    let state = ending(earlier.liveness, session.ending);
    let when = earlier.entry.last_seen.ago(names.now);
    Some(format!("- {name} ({state} {when}): {}", parts.join("; ")))
}

/// The line for a session that no hook saw, from its transcript.
pub(super) fn indexed_line(past: &PastSession, now: Timestamp) -> String {
    let mut parts = vec![quote(&past.info.title, 140)];
    if let Some(summary) = model_summary(past) {
        parts.push(summary);
    }

    let files = past.files();
    if !files.is_empty() {
        let files = files.iter().map(|file| one_line(file, 80));
        parts.push(format!("changed {}", list(files, MAX_FILES)));
    }

    let when = past.last_active().ago(now);
    format!("- {} ({when}): {}", past.label(), parts.join("; "))
}

fn model_summary(past: &PastSession) -> Option<String> {
    let gist = past.gist.as_deref()?;
    Some(format!("a model's summary {}", quote(gist, 200)))
}

/// What a session was asked, changed and handed over, as the parts of a line.
fn work_of(session: &Session) -> Vec<String> {
    let mut parts = Vec::new();
    if let Some(goal) = session.goal() {
        parts.push(quote(goal, 140));
    }
    if let Some(request) = session.latest_request() {
        parts.push(format!("latest request {}", quote(request, 90)));
    }

    let files = session.files();
    if !files.is_empty() {
        parts.push(format!("changed {}", list(files, MAX_FILES)));
    }

    if let Some(handover) = &session.handover {
        parts.push(format!("handed over {}", quote(&handover.done, 240)));
        if !handover.next.is_empty() {
            parts.push(format!("next {}", quote(&handover.next, 240)));
        }
    }
    parts
}
