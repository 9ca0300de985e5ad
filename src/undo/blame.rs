//! Who wrote each line of a file, when, and for which prompt.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use crate::changes::{Change, Detail, LineAuthors, Overview, Reach, Timeline};
use crate::ledger::CallId;
use crate::ledger::schema::ObjectId;
use crate::session::ActorNames;
use crate::util::lines;
use crate::util::path::RepoPath;
use crate::util::redact::redact;
use crate::util::text::size;
use crate::util::time::Timestamp;
use crate::worktree::diff::{self, MAX_DIFF_BYTES};

#[derive(Serialize)]
pub struct BlamedLine {
    pub line: usize,
    /// Redacted. `None` in an ignored file, which often holds secrets.
    pub text: Option<String>,
    #[serde(flatten)]
    pub origin: Origin,
    /// `None` while it is uncommitted.
    pub commit: Option<ObjectId>,
}

/// All of it is `None` where no recorded change wrote the line.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Origin {
    pub session: Option<String>,
    pub author: Option<String>,
    pub uncertain: bool,
    pub at: Option<Timestamp>,
    pub prompt: Option<String>,
    pub call: Option<CallId>,
}

impl Origin {
    pub(super) fn of(change: &Change, timeline: &Timeline, names: &ActorNames<'_>) -> Self {
        let prompt = timeline.turn_of(change).map(|turn| turn.prompt.clone());
        Self {
            session: Some(change.author.actor.session.id.clone()),
            author: Some(names.author_name(&change.author)),
            uncertain: change.author.uncertain,
            at: Some(change.author.changed),
            prompt: prompt.filter(|prompt| !prompt.is_empty()),
            call: change.calls.first().cloned(),
        }
    }
}

pub fn blame(overview: &Overview<'_>, path: &RepoPath) -> Result<Vec<BlamedLine>> {
    let project = overview.project;
    let worktree = &project.worktree;
    let current = text_of(overview, path)?;
    let commits = worktree
        .repository_of(path)
        .map(|repository| repository.start_blame(path));

    let timeline = Timeline::of_files(
        project,
        &overview.state,
        std::slice::from_ref(path),
        Reach::Ever,
    )?;
    // Lines that were written in another worktree come here by a merge.
    let authors = LineAuthors::trace(
        project,
        timeline.leading_to(None, path),
        &current,
        Detail::Turns,
    );
    let commits: HashMap<usize, ObjectId> = commits.map(|wait| wait()).unwrap_or_default();

    let names = ActorNames::new(&overview.state, overview.now);
    let is_shown = worktree.committed(path).is_some() || !worktree.is_ignored(path, false);
    let mut blamed = Vec::new();
    for ((line, text), change) in (1..)
        .zip(lines::split(&current))
        .zip(authors.of_each_line())
    {
        blamed.push(BlamedLine {
            line,
            text: is_shown
                .then(|| redact(&String::from_utf8_lossy(text.trim_ascii_end())).into_owned()),
            origin: change
                .map(|change| Origin::of(change, &timeline, &names))
                .unwrap_or_default(),
            commit: commits.get(&line).copied(),
        });
    }
    Ok(blamed)
}

fn text_of(overview: &Overview<'_>, path: &RepoPath) -> Result<Vec<u8>> {
    let project = overview.project;
    let stat = project
        .worktree
        .stat(path)
        .with_context(|| format!("{path} is not a file"))?;
    if let Some(why) = project.withheld.why(&path.under(project.root())) {
        bail!("{path} has no versions: {}", why.in_words());
    }

    let hint = format!("`hookledger history {path}` lists its changes");
    ensure!(
        stat.size <= MAX_DIFF_BYTES,
        "{path} is larger than {}; {hint}",
        size(MAX_DIFF_BYTES)
    );
    let bytes = project
        .worktree
        .current_bytes(path, MAX_DIFF_BYTES)
        .with_context(|| format!("cannot read {path}"))?;
    ensure!(
        !diff::is_binary(&bytes) && !stat.is_symlink(),
        "{path} is not text; {hint}"
    );
    Ok(bytes)
}
