//! `hookledger sessions`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use chrono::{Local, NaiveDate, NaiveTime};
use serde_json::json;

use super::console;
use super::host_arg::HostArg;
use super::invocation::Invocation;
use super::scope::{ProjectScope, by_project};
use crate::chronicle::{Chronicle, PastSession};
use crate::ledger::Host;
use crate::util::path::{friendly, resolve};
use crate::util::table::{BOLD, DIM, Table, paint};
use crate::util::text::{count, grouped, one_line};
use crate::util::time::{Timestamp, parse_duration};

const SHOWN_BY_DEFAULT: usize = 30;
const SHOWN_TITLE_BYTES: usize = 60;
const SHOWN_PROJECT_BYTES: usize = 40;
const SHOWN_PROJECT_BYTES_IN_TOTALS: usize = 80;

/// List past sessions of both hosts, the latest first
#[derive(clap::Args)]
pub struct SessionsArgs {
    #[command(flatten)]
    scope: ProjectScope,
    /// Only those active since then: 3d, 2026-05-01 or a full time
    #[arg(long, value_name = "WHEN", value_parser = parse_moment)]
    since: Option<Timestamp>,
    /// Only this host's
    #[arg(long, value_enum)]
    host: Option<HostArg>,
    /// Only those that changed this file, or one in this directory
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// How many to list [default: 30; all with --json]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Give totals for each project
    #[arg(long)]
    projects: bool,
}

/// A session with the number by which `show` finds it. A subagent has none.
struct NumberedSession {
    number: Option<usize>,
    session: PastSession,
}

impl SessionsArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let file = self.file.as_ref();
        let filter = SessionFilter {
            since: self.since,
            host: self.host.map(Host::from),
            file: file.map(|file| resolve(&invocation.dir.join(file))),
            worktree_root: invocation.project().worktree.root,
        };

        if self.projects {
            let mut sessions =
                ProjectScope::ALL.query(invocation, |chronicle, _| chronicle.sessions(None))?;
            sessions.retain(|session| filter.matches(session));
            return print_totals(invocation, sessions);
        }

        self.scope.query(invocation, |chronicle, project_root| {
            let sessions = chronicle.sessions(project_root)?;
            self.print_listing(invocation, chronicle, sessions, &filter)
        })
    }

    fn print_listing(
        &self,
        invocation: &Invocation,
        chronicle: &Chronicle,
        sessions: Vec<PastSession>,
        filter: &SessionFilter,
    ) -> Result<()> {
        // They are numbered first, so that a session has the same number under any filter.
        let mut listed = numbered(sessions);
        let has_sessions = listed.iter().any(|entry| entry.number.is_some());

        // Only the ledger knows the files that a session changed by commands.
        if filter.file.is_some() {
            chronicle.name(listed.iter_mut().map(|entry| &mut entry.session));
        }
        listed.retain(|entry| filter.matches(&entry.session));
        let matching = listed.len();
        listed.truncate(invocation.listing_limit(self.limit, SHOWN_BY_DEFAULT));
        chronicle.name(listed.iter_mut().map(|entry| &mut entry.session));

        if invocation.json {
            return console::json_lines(listed.iter().map(|entry| entry.session.to_json()));
        }
        if matching == 0 {
            return console::say(self.nothing_found(has_sessions));
        }

        let mut table = Table::default();
        for entry in &listed {
            table.row(self.row(entry));
        }
        let more = matching - listed.len();
        if more > 0 {
            table.line(paint(DIM, format!("{more} more; -n shows them")));
        }
        console::print_paged(table)
    }

    fn nothing_found(&self, has_sessions: bool) -> &'static str {
        if has_sessions {
            "No session matches."
        } else if self.scope.all {
            "No sessions."
        } else {
            "No sessions in this project. --all covers every project."
        }
    }

    fn row(&self, entry: &NumberedSession) -> Vec<String> {
        let session = &entry.session;
        let info = &session.info;
        let number = match entry.number {
            Some(number) => paint(DIM, number),
            None => String::new(),
        };

        let mut cells = vec![
            number,
            session.date(),
            paint(BOLD, session.label()),
            count(info.prompts as usize, "prompt"),
            count(info.files.len(), "file"),
            tokens_cell(info.tokens),
        ];
        if self.scope.all {
            let project = friendly(&session.place.project);
            cells.push(one_line(&project, SHOWN_PROJECT_BYTES));
        }

        let mark = if info.is_subagent { "(subagent) " } else { "" };
        let title = one_line(&info.title, SHOWN_TITLE_BYTES);
        cells.push(format!("{mark}{title}"));
        cells
    }
}

fn numbered(sessions: Vec<PastSession>) -> Vec<NumberedSession> {
    let mut numbers = 1..;
    let mut entries = Vec::new();
    for session in sessions {
        let is_subagent = session.info.is_subagent;
        let number = if is_subagent { None } else { numbers.next() };
        entries.push(NumberedSession { number, session });
    }
    entries
}

struct SessionFilter {
    since: Option<Timestamp>,
    host: Option<Host>,
    /// An absolute path.
    file: Option<PathBuf>,
    worktree_root: PathBuf,
}

impl SessionFilter {
    fn matches(&self, session: &PastSession) -> bool {
        if let Some(since) = self.since
            && session.last_active() < since
        {
            return false;
        }
        if let Some(host) = self.host
            && session.id().host != host
        {
            return false;
        }
        match &self.file {
            Some(file) => self.has_changed(session, file),
            None => true,
        }
    }

    fn has_changed(&self, session: &PastSession, file: &Path) -> bool {
        // A session lists its files relative to its own worktree, which may not be this one.
        let relative = match file.strip_prefix(&self.worktree_root) {
            Ok(relative) => relative.to_owned(),
            Err(_) => session.relative(&file.to_string_lossy()).into(),
        };

        let is_below = |changed: &String| Path::new(changed).starts_with(&relative);
        session.files().iter().any(is_below)
    }
}

fn print_totals(invocation: &Invocation, sessions: Vec<PastSession>) -> Result<()> {
    let mut table = Table::default();
    let mut json_rows = Vec::new();

    for (root, sessions) in by_project(sessions) {
        let latest = &sessions[0];
        let prompts: usize = sessions
            .iter()
            .map(|session| session.info.prompts as usize)
            .sum();
        let tokens = sessions
            .iter()
            .filter_map(|session| session.info.tokens)
            .reduce(u64::saturating_add);

        table.row([
            one_line(&friendly(&root), SHOWN_PROJECT_BYTES_IN_TOTALS),
            count(sessions.len(), "session"),
            count(prompts, "prompt"),
            tokens_cell(tokens),
            paint(DIM, latest.date()),
        ]);
        json_rows.push(json!({
            "project": root.to_string_lossy(),
            "sessions": sessions.len(),
            "prompts": prompts,
            "tokens": tokens,
            "latest": latest.info.started,
        }));
    }

    if invocation.json {
        console::json_lines(json_rows)
    } else {
        console::print(table)
    }
}

fn tokens_cell(tokens: Option<u64>) -> String {
    match tokens {
        Some(tokens) => format!("{} tokens", grouped(tokens)),
        None => String::new(),
    }
}

/// A full time, a local date, or a time ago.
pub(super) fn parse_moment(text: &str) -> Result<Timestamp> {
    if let Some(time) = Timestamp::parse(text) {
        return Ok(time);
    }
    if let Some(midnight) = local_midnight(text) {
        return Ok(midnight);
    }
    if let Ok(ago) = parse_duration(text) {
        return Ok(Timestamp::now().minus(ago));
    }
    bail!("give a time ago such as 3d, or a date such as 2026-05-01")
}

fn local_midnight(date: &str) -> Option<Timestamp> {
    let date: NaiveDate = date.parse().ok()?;
    let midnight = date.and_time(NaiveTime::MIN).and_local_timezone(Local);
    Some(Timestamp::from_unix(midnight.earliest()?.timestamp(), 0))
}
