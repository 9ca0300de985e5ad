//! `hookledger summarize`.

use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::console;
use super::exit::succeed_if;
use super::invocation::Invocation;
use super::scope::ProjectScope;
use crate::chronicle::PastSession;
use crate::consult::summarize::{self, Writer};
use crate::consult::summary_queue::{self, AlsoInclude, MAX_ATTEMPTS, SummaryQueue};
use crate::consult::{CodexRequest, SetupError};
use crate::ledger::Home;
use crate::util::text::{count, one_line};
use crate::util::time::parse_duration;
use crate::util::{parallel, platform};

const SHOWN_DETAIL_BYTES: usize = 300;

/// The options that `summarize` and `story` share.
#[derive(clap::Args)]
pub(super) struct WriterOptions {
    /// [default: `summarize.model`, or Codex's own]
    #[arg(long)]
    model: Option<String>,
    /// Seconds for each request [default: $CODEX_TIMEOUT, or 300]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Write again what is already written
    #[arg(long)]
    force: bool,
}

impl WriterOptions {
    pub fn request(&self, invocation: &Invocation) -> Result<CodexRequest> {
        summarize::request(&invocation.home, self.model.clone(), self.timeout)
    }

    /// From here on, Ctrl-C cancels the writer and no longer ends the process.
    pub fn writer(&self, home: Home, request: CodexRequest) -> Writer {
        Writer {
            home,
            request,
            afresh: self.force,
            cancelled: platform::interruption(),
        }
    }
}

/// Have Codex write a summary of each finished session
#[derive(clap::Args)]
pub struct SummarizeArgs {
    /// Only this session, even if it is still active
    id: Option<String>,
    #[command(flatten)]
    scope: ProjectScope,
    /// How many sessions to summarise at once
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=64))]
    workers: u8,
    /// List what would be summarised, and spend nothing
    #[arg(long)]
    dry_run: bool,
    /// Also try sessions that have failed three times
    #[arg(long)]
    retry_failed: bool,
    #[command(flatten)]
    options: WriterOptions,
}

impl SummarizeArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let request = self.options.request(invocation)?;
        if self.dry_run {
            return self.list_due(invocation);
        }

        let home = invocation.writable_home();
        let _lock = summary_queue::lock(&home)?;
        let queue = self.queue(invocation)?;

        let writer = self.options.writer(home, request);
        let results = parallel::map(&queue.due, self.workers.into(), |session| {
            summarize_and_print(invocation, &writer, session)
        });
        // This takes the new summaries into the index and the briefing, even after an error.
        self.scope.refresh_index(invocation)?;

        let mut summarised = 0;
        for is_summarised in results {
            if is_summarised? {
                summarised += 1;
            }
        }
        print_totals(invocation, "Summarised", summarised, &queue)?;
        succeed_if(summarised == queue.due.len())
    }

    fn list_due(&self, invocation: &Invocation) -> Result<()> {
        let queue = self.queue(invocation)?;
        for session in &queue.due {
            print_session(invocation, session, "due", &session.info.title)?;
        }
        print_totals(invocation, "Would summarise", queue.due.len(), &queue)
    }

    fn queue(&self, invocation: &Invocation) -> Result<SummaryQueue> {
        let sessions = self.scope.query(invocation, |chronicle, project_root| {
            if let Some(id) = &self.id {
                let mut session = chronicle.find(project_root, Some(id))?;
                chronicle.name([&mut session]);
                return Ok(vec![session]);
            }

            let mut sessions = chronicle.sessions(project_root)?;
            sessions.retain(summary_queue::is_worth_summarizing);
            chronicle.name(&mut sessions);
            Ok(sessions)
        })?;

        let force = self.options.force;
        let include = AlsoInclude {
            up_to_date: force,
            active: force || self.id.is_some(),
            given_up: force || self.retry_failed,
        };
        SummaryQueue::new(&invocation.home, sessions, &include)
    }
}

/// Returns whether the session was summarised. An error ends the whole run.
fn summarize_and_print(
    invocation: &Invocation,
    writer: &Writer,
    session: &PastSession,
) -> Result<bool> {
    match summarize::summarize(writer, session) {
        Ok(title) => {
            print_session(invocation, session, "summarised", &title)?;
            Ok(true)
        }
        // Every other session would fail in the same way, so the other workers stop too.
        Err(error) if error.is::<SetupError>() => {
            writer.cancelled.store(true, Ordering::Relaxed);
            Err(error)
        }
        Err(error) => {
            print_session(invocation, session, "failed", &format!("{error:#}"))?;
            Ok(false)
        }
    }
}

fn print_session(
    invocation: &Invocation,
    session: &PastSession,
    status: &str,
    detail: &str,
) -> Result<()> {
    if invocation.json {
        let row = json!({"session": session.id().id, "status": status, "detail": detail});
        return console::json(&row);
    }

    console::say(format!(
        "{}  {}  {status}: {}",
        session.label(),
        session.date(),
        one_line(detail, SHOWN_DETAIL_BYTES)
    ))
}

/// "Summarised 2 sessions; 1 still active". JSON has no such line.
fn print_totals(
    invocation: &Invocation,
    verb: &str,
    sessions: usize,
    queue: &SummaryQueue,
) -> Result<()> {
    if invocation.json {
        return Ok(());
    }

    let mut text = format!("{verb} {}", count(sessions, "session"));
    if queue.up_to_date > 0 {
        text += &format!("; {} up to date", queue.up_to_date);
    }
    if queue.active > 0 {
        text += &format!("; {} still active", queue.active);
    }
    if queue.given_up > 0 {
        let given_up = queue.given_up;
        text += &format!("; {given_up} failed {MAX_ATTEMPTS} times (see --retry-failed)");
    }
    console::say(text)
}
