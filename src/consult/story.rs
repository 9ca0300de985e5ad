//! A project's narrative, written from its summaries.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use anyhow::{Result, ensure};

use super::Request;
use super::summarize::PART_BYTES;
use crate::chronicle::PastSession;
use crate::chronicle::summary::{self, Story};
use crate::ledger::Home;
use crate::util::redact::redact;
use crate::util::{disk, fingerprint};

/// Asks Codex only if the summaries have changed since the last story, or `afresh`.
pub fn write(
    home: &Home,
    project: &Path,
    sessions: &[PastSession],
    request: &Request,
    afresh: bool,
    cancelled: &AtomicBool,
) -> Result<String> {
    let mut parts: Vec<String> = Vec::new();
    for (session, summary) in sessions
        .iter()
        .rev()
        .filter_map(|session| Some((session, summary::of(home, session)?)))
    {
        let entry = format!(
            "## {} ({})\n\n{}\n\n",
            summary.title,
            session.info.started.unwrap_or_default(),
            summary.markdown()
        );
        match parts
            .last_mut()
            .filter(|part| part.len() + entry.len() <= PART_BYTES)
        {
            Some(part) => *part += &entry,
            None => parts.push(entry),
        }
    }
    ensure!(
        !parts.is_empty(),
        "this project has no summaries; run `hookledger summarize` first"
    );
    let (path, source) = (summary::story_path(home, project), fingerprint(&parts));
    let mut story: Story = disk::load_json(&path)?;
    if afresh || story.source != source {
        let text = parts.iter().try_fold(String::new(), |earlier, part| {
            let earlier = if earlier.is_empty() {
                earlier
            } else {
                format!("<story_so_far>\n{earlier}\n</story_so_far>\n\n")
            };
            request.ask(
                &format!(
                    "{}\n{earlier}<summaries>\n{part}</summaries>",
                    include_str!("../../templates/story-prompt.txt")
                ),
                cancelled,
            )
        })?;
        story = Story {
            text: redact(&text).into(),
            source,
        };
        disk::save_json(&path, &story)?;
    }
    Ok(story.text)
}
