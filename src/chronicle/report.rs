//! One self-contained HTML page about a project's sessions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::PastSession;
use super::summary::{self, Story};
use crate::ledger::schema::Verdict;
use crate::ledger::{Body, Home, Record, views};
use crate::util::disk;
use crate::util::path::friendly;
use crate::util::text::one_line;
use crate::util::time::{Timestamp, rough};

const MAX_FILES: usize = 20;
const MAX_EVENTS: usize = 200;

/// Each session with its place on a time axis from which the idle stretches are cut out.
fn timeline(sessions: &[PastSession]) -> Vec<Value> {
    let span = |session: &PastSession| {
        (
            session.info.started.unwrap_or_default(),
            session.last_active(),
        )
    };
    let mut moments: Vec<Timestamp> = sessions
        .iter()
        .flat_map(|session| <[_; 2]>::from(span(session)))
        .collect();
    moments.sort();
    let place = |at: Timestamp| {
        100.0 * moments.partition_point(|moment| *moment < at) as f64
            / (moments.len() - 1).max(1) as f64
    };
    let row = |session: &PastSession| {
        let (start, end) = span(session);
        let meets = |other: &&PastSession| {
            let (other_start, other_end) = span(other);
            other_start < end
                && start < other_end
                && other.id() != session.id()
                && other.place.project == session.place.project
        };
        let overlaps: Vec<String> = sessions
            .iter()
            .filter(meets)
            .take(6)
            .map(PastSession::label)
            .collect();
        json!({
            "label": session.label(), "host": session.id().host, "title": session.info.title, "date": session.date(),
            "length": rough(end.since(start)), "prompts": session.info.prompts, "tokens": session.info.tokens,
            "files": session.files(), "gist": session.gist, "subagent": session.info.is_subagent, "overlaps": overlaps, "project": friendly(&session.place.project),
            "left": format!("{:.2}", place(start)), "width": format!("{:.2}", place(end) - place(start)),
        })
    };
    sessions.iter().map(row).collect()
}

/// The section that a record belongs in, its outcome and its text.
fn event(record: &Record) -> Option<(&'static str, &'static str, &str)> {
    let is_restore = |command: &&str| command.starts_with("hookledger restore");
    match &record.body {
        Body::Check { check, .. } => Some(("checks", check.outcome.as_str(), &check.command)),
        Body::Finding(finding) if matches!(finding.verdict, Verdict::Refused | Verdict::Denied) => {
            Some(("refusals", "refused", &finding.text))
        }
        Body::Command(call) => Some(call.command.as_str())
            .filter(is_restore)
            .map(|command| ("restores", "restored", command)),
        _ => None,
    }
}

fn events(home: &Home, projects: &BTreeSet<&Path>) -> Result<BTreeMap<&'static str, Vec<Value>>> {
    let mut sections =
        BTreeMap::from(["checks", "refusals", "restores"].map(|name| (name, Vec::new())));
    for ledger in projects
        .iter()
        .map(|project| home.ledger(project))
        .filter(|ledger| ledger.exists())
    {
        let state = ledger.read()?;
        state.search_backwards(
            |line| matches!(line.kind(), "check" | "finding") || (line.kind() == "command" && line.may_mention("hookledger restore")),
            |record| {
                if let Some((section, outcome, text)) = event(record)
                    && let Some(rows) = sections.get_mut(section).filter(|rows| rows.len() < MAX_EVENTS)
                {
                    let name = Some(state.view::<views::Session>(&record.actor.session).name).filter(|name| !name.is_empty());
                    let who = name.map_or("a person".into(), |name| format!("{}/{name}", record.actor.session.host));
                    rows.push(json!({"date": record.at.local("%Y-%m-%d %H:%M"), "who": who, "outcome": outcome, "text": one_line(text, 400)}));
                }
                true
            },
        )?;
    }
    Ok(sections)
}

pub fn render(home: &Home, project: Option<&Path>, sessions: &[PastSession]) -> Result<String> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for session in sessions {
        let prefix = if project.is_some() {
            String::new()
        } else {
            friendly(&session.place.project) + "/"
        };
        session
            .files()
            .into_iter()
            .for_each(|file| *counts.entry(prefix.clone() + &file).or_default() += 1);
    }
    let mut files = Vec::from_iter(counts);
    files.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let projects = sessions
        .iter()
        .map(|session| session.place.project.as_path())
        .chain(project)
        .collect();
    let story = project
        .map(|project| disk::load_json::<Story>(&summary::story_path(home, project)))
        .transpose()?;
    let context = json!({
        "title": project.map_or("All projects".into(), friendly),
        "made": Timestamp::now().local("%Y-%m-%d %H:%M"),
        "prompts": sessions.iter().map(|session| u64::from(session.info.prompts)).sum::<u64>(),
        "tokens": sessions.iter().filter_map(|session| session.info.tokens).fold(0, u64::saturating_add),
        "file_count": files.len(),
        "files": files[..files.len().min(MAX_FILES)],
        "sessions": timeline(sessions),
        "events": events(home, &projects)?,
        "story": story.unwrap_or_default().text,
    });
    let mut templates = minijinja::Environment::new();
    templates.add_filter("grouped", crate::util::text::grouped);
    // The name's ending turns escaping on.
    Ok(templates.render_named_str(
        "report.html",
        include_str!("../../templates/report.html"),
        minijinja::value::Serde(context),
    )?)
}
