use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use super::console;
use super::exit::succeed_if;
use super::invocation::Invocation;
use super::scope::Scope;
use crate::chronicle::PastSession;
use crate::consult::query::default_timeout;
use crate::consult::summarize::{MAX_ATTEMPTS, Standing, standing, summarize};
use crate::consult::{Request, SetupError};
use crate::settings::{Model, Settings};
use crate::util::platform::{self, Lock};
use crate::util::text::{count, one_line};
use crate::util::time::parse_duration;
use crate::util::{disk, parallel};

/// How Codex is asked to write summaries and stories.
#[derive(clap::Args)]
pub(super) struct Writer {
    /// [default: `summarize.model`, or Codex's own]
    #[arg(long)]
    model: Option<String>,
    /// Seconds for each request [default: $CODEX_TIMEOUT, or 300]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Write again what is already written
    #[arg(long)]
    pub force: bool,
}

impl Writer {
    pub fn request(&self, invocation: &Invocation) -> Result<Request> {
        let usual = Settings::of_user(&invocation.home).user.summarize;
        let timeout = self
            .timeout
            .map_or_else(|| default_timeout(Duration::from_mins(5)), Ok)?;
        Ok(Request {
            model: Model {
                model: self.model.clone().or(usual.model),
                ..usual
            },
            timeout,
            ..Request::default()
        })
    }
}

/// Have Codex write a summary of each finished session
#[derive(clap::Args)]
pub struct Args {
    /// Only this session, even if it is still active
    id: Option<String>,
    #[command(flatten)]
    scope: Scope,
    /// How many sessions to summarise at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=64))]
    workers: u8,
    /// List what would be summarised, and spend nothing
    #[arg(long)]
    dry_run: bool,
    /// Also try sessions that have failed three times
    #[arg(long)]
    retry_failed: bool,
    #[command(flatten)]
    writer: Writer,
}

fn report(
    invocation: &Invocation,
    session: &PastSession,
    status: &str,
    detail: &str,
) -> Result<()> {
    match invocation.json {
        true => {
            console::json(&json!({"session": session.id().id, "status": status, "detail": detail}))
        }
        false => console::say(format!(
            "{}  {}  {status}: {}",
            session.label(),
            session.date(),
            one_line(detail, 300)
        )),
    }
}

impl Args {
    fn is_wanted(&self, standing: Standing) -> bool {
        match standing {
            Standing::Due => true,
            Standing::Done => self.writer.force,
            Standing::Active => self.id.is_some() || self.writer.force,
            Standing::GivenUp => self.retry_failed || self.writer.force,
        }
    }

    /// The sessions to summarise, and a sentence about the rest.
    fn choose(&self, invocation: &Invocation) -> Result<(Vec<PastSession>, String)> {
        let sessions = self.scope.query(invocation, |chronicle, project| {
            let mut sessions = match &self.id {
                Some(id) => vec![chronicle.find(project, Some(id))?],
                None => chronicle
                    .sessions(project)?
                    .into_iter()
                    .filter(|session| !session.info.is_subagent && session.info.prompts > 0)
                    .collect(),
            };
            chronicle.name(&mut sessions);
            Ok(sessions)
        })?;
        let (mut due, mut left) = (Vec::new(), Vec::new());
        for session in sessions
            .into_iter()
            .filter(|session| !session.transcripts.is_empty())
        {
            match standing(&invocation.home, &session)? {
                standing if self.is_wanted(standing) => due.push(session),
                standing => left.push(standing),
            }
        }
        let given_up = format!("failed {MAX_ATTEMPTS} times (see --retry-failed)");
        let reasons = [
            (Standing::Done, "up to date"),
            (Standing::Active, "still active"),
            (Standing::GivenUp, &given_up),
        ];
        let counts = reasons.map(|(standing, reason)| {
            (
                left.iter().filter(|other| **other == standing).count(),
                reason,
            )
        });
        Ok((
            due,
            counts
                .iter()
                .filter(|(number, _)| *number > 0)
                .map(|(number, reason)| format!("; {number} {reason}"))
                .collect(),
        ))
    }

    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let (home, request) = (invocation.writable_home(), self.writer.request(invocation)?);
        let lock = (!self.dry_run)
            .then(|| disk::open_to_append(&home.dir().join("summarize.lock")))
            .transpose()?;
        ensure!(
            lock.as_ref()
                .map_or(Ok(true), |lock| platform::try_lock(lock, Lock::Exclusive))?,
            "another `hookledger summarize` is running"
        );
        let (due, rest) = self.choose(invocation)?;
        let stop = platform::interruption();
        let results = parallel::map(&due, self.workers.into(), |session| match self.dry_run {
            true => report(invocation, session, "due", &session.info.title).map(|()| true),
            false => match summarize(&home, session, &request, self.writer.force, &stop) {
                Ok(title) => report(invocation, session, "summarised", &title).map(|()| true),
                Err(error) if error.is::<SetupError>() => {
                    stop.store(true, Ordering::Relaxed);
                    Err(error)
                }
                Err(error) => {
                    report(invocation, session, "failed", &format!("{error:#}")).map(|()| false)
                }
            },
        });
        // The next refresh takes the summaries into the index and the briefing.
        self.scope.query(invocation, |_, _| Ok(()))?;
        let done = results
            .into_iter()
            .collect::<Result<Vec<bool>>>()?
            .into_iter()
            .filter(|done| *done)
            .count();
        if !invocation.json {
            console::say(format!(
                "{} {}{rest}",
                if self.dry_run {
                    "Would summarise"
                } else {
                    "Summarised"
                },
                count(done, "session")
            ))?;
        }
        succeed_if(done == due.len())
    }
}
