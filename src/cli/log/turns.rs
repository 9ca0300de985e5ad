//! The log as text: each turn's entries stand together, under its prompt.

use std::collections::HashMap;

use super::entry::LogEntry;
use crate::ledger::{Body, Record, SessionId};
use crate::session::ActorNames;
use crate::util::table::{BOLD, DIM, Table, paint};
use crate::util::text::quote;

const SHOWN_PROMPT_BYTES: usize = 160;

// The columns have fixed widths, so that the rows which `--follow` prints later line up too.
const TIME_WIDTH: usize = 11;
const CALL_WIDTH: usize = 8;
const KIND_WIDTH: usize = 9;

/// One turn, or what the user did between two agents' entries.
struct Group<'a> {
    session: &'a SessionId,
    prompt: Option<(&'a Record, &'a str)>,
    records: Vec<&'a Record>,
}

/// The words of a prompt that begins a turn.
pub(super) fn prompt_of(record: &Record) -> Option<&str> {
    match &record.body {
        Body::Prompt { text } if !text.is_empty() && record.actor.agent.is_none() => Some(text),
        _ => None,
    }
}

/// `records` have the oldest first. `above` is the session whose entries were printed last, and is
/// brought up to date.
pub(super) fn render<'a>(
    names: &ActorNames<'_>,
    records: impl Iterator<Item = &'a Record>,
    above: &mut Option<SessionId>,
) -> String {
    let mut text = String::new();
    for group in groups(records) {
        let goes_on = group.prompt.is_none() && above.as_ref() == Some(group.session);
        if !goes_on {
            text += if above.is_some() { "\n" } else { "" };
            text += &heading(names, &group);
        }
        *above = Some(group.session.clone());

        let mut table = Table::indented();
        for record in &group.records {
            if let Some(entry) = LogEntry::of(record) {
                table.row(row(names, record, entry));
            }
        }
        text += &table.to_string();
    }
    text
}

fn groups<'a>(records: impl Iterator<Item = &'a Record>) -> Vec<Group<'a>> {
    let mut groups: Vec<Group<'a>> = Vec::new();
    let mut current: HashMap<&SessionId, usize> = HashMap::new();
    for record in records {
        let session = &record.actor.session;
        let position = if session.is_agent() {
            current.get(session).copied()
        } else {
            groups
                .len()
                .checked_sub(1)
                .filter(|last| !groups[*last].session.is_agent())
        };
        let prompt = prompt_of(record).map(|text| (record, text));

        match position {
            Some(position) if prompt.is_none() => groups[position].records.push(record),
            // What came before a session's first prompt goes with that.
            Some(position)
                if groups[position].prompt.is_none() && is_only_start(&groups[position]) =>
            {
                groups[position].prompt = prompt;
            }
            _ => {
                current.insert(session, groups.len());
                let records = if prompt.is_some() {
                    Vec::new()
                } else {
                    vec![record]
                };
                groups.push(Group {
                    session,
                    prompt,
                    records,
                });
            }
        }
    }
    groups
}

fn is_only_start(group: &Group<'_>) -> bool {
    group
        .records
        .iter()
        .all(|record| matches!(record.body, Body::Start(_)))
}

fn heading(names: &ActorNames<'_>, group: &Group<'_>) -> String {
    let name = paint(BOLD, names.session_name(group.session));
    match group.prompt {
        Some((record, text)) => format!(
            "{name}, {}: {}\n",
            record.at.ago(names.now),
            quote(text, SHOWN_PROMPT_BYTES)
        ),
        None => format!("{name}\n"),
    }
}

fn row(names: &ActorNames<'_>, record: &Record, mut entry: LogEntry) -> [String; 4] {
    if record.actor.agent.is_some() {
        entry.detail += &paint(DIM, format!(" ({})", names.name(&record.actor)));
    }
    let call = record
        .call
        .as_ref()
        .map(|call| call.short())
        .unwrap_or_default();
    [
        paint(DIM, format!("{:TIME_WIDTH$}", record.at.ago(names.now))),
        paint(DIM, format!("{call:CALL_WIDTH$}")),
        format!("{:KIND_WIDTH$}", entry.kind),
        entry.detail,
    ]
}
