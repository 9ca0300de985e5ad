//! A project's narrative, written from its summaries.

use std::path::Path;

use anyhow::{Result, ensure};

use super::summarize::{MAX_PART_BYTES, Writer};
use crate::chronicle::PastSession;
use crate::chronicle::summary::{self, Story};
use crate::ledger::Home;
use crate::util::redact::redact;
use crate::util::{disk, fingerprint};

const INSTRUCTIONS: &str = include_str!("../../templates/story-prompt.txt");

/// The story of `sessions`, which are listed the latest first. Codex is asked only if the
/// summaries have changed since the last story, or if the writer starts afresh.
pub fn write(writer: &Writer, project_root: &Path, sessions: &[PastSession]) -> Result<String> {
    let parts = summaries_in_parts(&writer.home, sessions);
    ensure!(
        !parts.is_empty(),
        "this project has no summaries; run `hookledger summarize` first"
    );

    let path = summary::story_path(&writer.home, project_root);
    let source = fingerprint(&parts);
    let saved: Story = disk::load_json(&path)?;
    if saved.source == source && !writer.afresh {
        return Ok(saved.text);
    }

    let mut text = String::new();
    for part in &parts {
        text = writer
            .request
            .ask(&prompt(&text, part), &writer.cancelled)?;
    }

    let story = Story {
        text: redact(&text).into(),
        source,
    };
    disk::save_json(&path, &story)?;
    Ok(story.text)
}

/// The summaries as Markdown, the oldest first, in parts that each fit one request.
fn summaries_in_parts(home: &Home, sessions: &[PastSession]) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for session in sessions.iter().rev() {
        let Some(summary) = summary::of(home, session) else {
            continue;
        };
        let entry = format!(
            "## {} ({})\n\n{}\n\n",
            summary.title,
            session.info.started.unwrap_or_default(),
            summary.markdown()
        );

        match parts.last_mut() {
            Some(part) if part.len() + entry.len() <= MAX_PART_BYTES => *part += &entry,
            _ => parts.push(entry),
        }
    }
    parts
}

fn prompt(story_so_far: &str, summaries: &str) -> String {
    let mut prompt = format!("{INSTRUCTIONS}\n");
    if !story_so_far.is_empty() {
        prompt += &format!("<story_so_far>\n{story_so_far}\n</story_so_far>\n\n");
    }
    prompt + &format!("<summaries>\n{summaries}</summaries>")
}
