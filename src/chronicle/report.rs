//! One self-contained HTML page about a project's sessions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::session::PastSession;
use super::summary::{self, Story};
use crate::ledger::journal::Line;
use crate::ledger::schema::Verdict;
use crate::ledger::views::Session;
use crate::ledger::{Body, Home, Record, State};
use crate::session::PERSON;
use crate::util::disk;
use crate::util::path::friendly;
use crate::util::text::{escape_controls, grouped, list, one_line};
use crate::util::time::{Timestamp, rough};

const TEMPLATE: &str = include_str!("../../templates/report.html");
const DATE_FORMAT: &str = "%Y-%m-%d %H:%M";
const RESTORE_COMMANDS: [&str; 3] = ["hookledger restore", "hookledger undo", "hookledger redo"];
const MAX_FILES: usize = 20;
const MAX_OVERLAPS: usize = 6;
const MAX_ROWS_PER_TABLE: usize = 200;

/// The page about `sessions`, which are those of `project` or else of all projects.
pub fn render(home: &Home, project: Option<&Path>, sessions: &[PastSession]) -> Result<String> {
    let mut projects: BTreeSet<&Path> = sessions
        .iter()
        .map(|session| session.place.project.as_path())
        .collect();
    let mut title = "All projects".to_owned();
    let mut story = Story::default();
    if let Some(project) = project {
        projects.insert(project);
        title = friendly(project);
        story = disk::load_json(&summary::story_path(home, project))?;
    }

    let files = most_changed_files(sessions, project);
    let prompts = sessions
        .iter()
        .map(|session| u64::from(session.info.prompts));
    let tokens = sessions.iter().filter_map(|session| session.info.tokens);
    let context = json!({
        "title": title,
        "made": Timestamp::now().local(DATE_FORMAT),
        "prompts": prompts.sum::<u64>(),
        "tokens": tokens.fold(0, u64::saturating_add),
        "file_count": files.len(),
        "files": files[..files.len().min(MAX_FILES)],
        "sessions": timeline(sessions),
        "events": JournalTables::of(home, &projects)?,
        "story": story.text,
    });

    let mut templates = minijinja::Environment::new();
    templates.add_filter("grouped", grouped);
    // The name's ending turns escaping on.
    let page =
        templates.render_named_str("report.html", TEMPLATE, minijinja::value::Serde(context))?;
    Ok(escape_controls(&page, "\n\t").into_owned())
}

/// Each file with the number of sessions that changed it, the highest first.
fn most_changed_files(sessions: &[PastSession], project: Option<&Path>) -> Vec<(String, usize)> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for session in sessions {
        let prefix = match project {
            Some(_) => String::new(),
            None => friendly(&session.place.project) + "/",
        };
        for file in session.files() {
            *counts.entry(format!("{prefix}{file}")).or_default() += 1;
        }
    }

    let mut files = Vec::from_iter(counts);
    files.sort_by_key(|(_, count)| Reverse(*count));
    files
}

/// Each session with its place on a time axis. The starts and ends are spaced evenly on that
/// axis, so that idle stretches take no room.
fn timeline(sessions: &[PastSession]) -> Vec<Value> {
    let mut moments = Vec::new();
    for session in sessions {
        moments.push(start_of(session));
        moments.push(session.last_active());
    }
    moments.sort();

    let percent = |at: Timestamp| {
        let earlier = moments.partition_point(|moment| *moment < at);
        100.0 * earlier as f64 / (moments.len() - 1).max(1) as f64
    };

    let mut rows = Vec::new();
    for session in sessions {
        let start = start_of(session);
        let end = session.last_active();
        let overlaps: Vec<String> = sessions
            .iter()
            .filter(|other| worked_side_by_side(session, other))
            .take(MAX_OVERLAPS)
            .map(PastSession::label)
            .collect();

        rows.push(json!({
            "label": session.label(),
            "host": session.id().host,
            "title": session.info.title,
            "date": session.date(),
            "length": rough(end.since(start)),
            "prompts": session.info.prompts,
            "tokens": session.info.tokens,
            "files": session.files(),
            "gist": session.gist,
            "subagent": session.info.is_subagent,
            "overlaps": overlaps,
            "project": friendly(&session.place.project),
            "left": format!("{:.2}", percent(start)),
            "width": format!("{:.2}", percent(end) - percent(start)),
        }));
    }
    rows
}

fn start_of(session: &PastSession) -> Timestamp {
    session.info.started.unwrap_or_default()
}

fn worked_side_by_side(one: &PastSession, other: &PastSession) -> bool {
    start_of(other) < one.last_active()
        && start_of(one) < other.last_active()
        && other.id() != one.id()
        && other.place.project == one.place.project
}

/// The tables that come from the ledgers, each with its latest row first.
#[derive(Default, Serialize)]
struct JournalTables {
    checks: Vec<Value>,
    refusals: Vec<Value>,
    restores: Vec<Value>,
}

impl JournalTables {
    fn of(home: &Home, projects: &BTreeSet<&Path>) -> Result<Self> {
        let mut tables = Self::default();
        for project in projects {
            let ledger = home.ledger(project);
            if !ledger.exists() {
                continue;
            }

            let state = ledger.read()?;
            state.search_backwards(may_be_a_row, |record| {
                tables.add(&state, record);
                true
            })?;
        }
        Ok(tables)
    }

    fn add(&mut self, state: &State, record: &Record) {
        let add_row = |table: &mut Vec<Value>, outcome: &str, text: &str| {
            if table.len() < MAX_ROWS_PER_TABLE {
                table.push(json!({
                    "date": record.at.local(DATE_FORMAT),
                    "who": actor_name(state, record),
                    "outcome": outcome,
                    "text": one_line(text, 400),
                }));
            }
        };

        match &record.body {
            Body::Check { check, .. } => {
                add_row(&mut self.checks, check.outcome.as_str(), &check.command);
            }
            Body::Finding(finding) => {
                if matches!(finding.verdict, Verdict::Refused | Verdict::Denied) {
                    add_row(&mut self.refusals, "refused", &finding.text);
                }
            }
            Body::Lost(loss) => {
                let paths = list(loss.files.iter().map(|file| &file.path), MAX_FILES);
                let text = format!("{} removed others' work in {paths}", loss.subject);
                add_row(&mut self.refusals, "discarded", &text);
            }
            Body::Command(call)
                if RESTORE_COMMANDS
                    .iter()
                    .any(|start| call.command.starts_with(start)) =>
            {
                add_row(&mut self.restores, "restored", &call.command);
            }
            _ => {}
        }
    }
}

fn may_be_a_row(line: Line<'_>) -> bool {
    match line.kind() {
        "check" | "finding" | "lost" => true,
        "command" => line.may_mention("hookledger "),
        _ => false,
    }
}

fn actor_name(state: &State, record: &Record) -> String {
    let id = &record.actor.session;
    let session: Session = state.view(id);
    if session.is_known() {
        format!("{}/{}", id.host, session.name)
    } else {
        PERSON.to_owned()
    }
}
