//! Which sessions are due for a summary, and the lock that lets one run work at a time.

use std::fs::File;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::chronicle::PastSession;
use crate::chronicle::summary::{self, Stored};
use crate::ledger::Home;
use crate::session::Roster;
use crate::util::disk;
use crate::util::platform::{self, Lock};
use crate::util::time::Timestamp;

pub const MAX_ATTEMPTS: u32 = 3;
/// A session that no hook reports on counts as active for this long after its last item.
const QUIET_TIME: Duration = Duration::from_mins(10);

/// The lock is held until the file is dropped.
pub fn lock(home: &Home) -> Result<File> {
    let file = disk::open_to_append(&home.dir().join("summarize.lock"))?;
    ensure!(
        platform::try_lock(&file, Lock::Exclusive)?,
        "another `hookledger summarize` is running"
    );
    Ok(file)
}

/// The sessions to summarise that are otherwise left out.
pub struct AlsoInclude {
    pub up_to_date: bool,
    pub active: bool,
    pub given_up: bool,
}

/// The sessions to summarise, and how many were left out for each reason.
#[derive(Default)]
pub struct SummaryQueue {
    pub due: Vec<PastSession>,
    pub up_to_date: usize,
    pub active: usize,
    pub given_up: usize,
}

impl SummaryQueue {
    pub fn new(home: &Home, sessions: Vec<PastSession>, include: &AlsoInclude) -> Result<Self> {
        let mut queue = Self::default();
        for session in sessions {
            // The host has deleted its transcript, so there is nothing to read.
            if session.transcripts.is_empty() {
                continue;
            }

            match status(home, &session)? {
                SummaryStatus::UpToDate if !include.up_to_date => queue.up_to_date += 1,
                SummaryStatus::Active if !include.active => queue.active += 1,
                SummaryStatus::GivenUp if !include.given_up => queue.given_up += 1,
                _ => queue.due.push(session),
            }
        }
        Ok(queue)
    }
}

/// Subagents, and sessions in which nothing was asked, are summarised only when named.
pub fn is_worth_summarizing(session: &PastSession) -> bool {
    !session.info.is_subagent && session.info.prompts > 0
}

enum SummaryStatus {
    Due,
    UpToDate,
    Active,
    /// It has failed [`MAX_ATTEMPTS`] times.
    GivenUp,
}

fn status(home: &Home, session: &PastSession) -> Result<SummaryStatus> {
    let stored: Stored = disk::load_json(&summary::path(home, session.id()))?;
    let is_unchanged = !has_continued(session, &stored);

    if is_unchanged && stored.is_complete {
        Ok(SummaryStatus::UpToDate)
    } else if is_unchanged && stored.failures >= MAX_ATTEMPTS {
        Ok(SummaryStatus::GivenUp)
    } else if is_active(home, session)? {
        Ok(SummaryStatus::Active)
    } else {
        Ok(SummaryStatus::Due)
    }
}

/// Whether the session has gone on since `stored` was written.
pub(super) fn has_continued(session: &PastSession, stored: &Stored) -> bool {
    session.info.ended != stored.info.ended || session.info.prompts != stored.info.prompts
}

fn is_active(home: &Home, session: &PastSession) -> Result<bool> {
    let roster: Roster = home.ledger(&session.place.project).read()?.view(&());
    let now = Timestamp::now();

    match roster.get(session.id()) {
        Some(entry) => Ok(entry.is_live(now)),
        None => Ok(now.since(session.last_active()) < QUIET_TIME),
    }
}
