//! Who wrote each line of a file, when, and for which prompt.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use crate::changes::{Change, Detail, LineAuthors, Overview, Reach, Timeline};
use crate::ledger::CallId;
use crate::ledger::schema::ObjectId;
use crate::project::Project;
use crate::session::ActorNames;
use crate::util::path::RepoPath;
use crate::util::redact::redact_keeping_lines;
use crate::util::text::size;
use crate::util::time::Timestamp;
use crate::worktree::diff::{self, MAX_DIFF_BYTES};

#[derive(Serialize)]
pub struct BlamedLine {
    pub line: usize,
    /// Redacted. `None` in an ignored file, which often holds secrets.
    pub text: Option<String>,
    #[serde(flatten)]
    pub origin: LineSource,
    /// `None` while it is uncommitted.
    pub commit: Option<ObjectId>,
}

/// All of it is `None` where no recorded change wrote the line.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct LineSource {
    pub session: Option<String>,
    pub author: Option<String>,
    pub uncertain: bool,
    pub at: Option<Timestamp>,
    pub prompt: Option<String>,
    pub call: Option<CallId>,
}

impl LineSource {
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

pub fn blame(project: &Project, path: &RepoPath) -> Result<Vec<BlamedLine>> {
    let worktree = &project.worktree;
    let current = text_of(project, path)?;
    let commits = worktree
        .repository_of(path)
        .map(|repository| repository.start_blame(path));

    let (overview, timeline) = history_of(project, path)?;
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
    let text = String::from_utf8_lossy(&current);
    let redacted = redact_keeping_lines(&text);

    let mut blamed = Vec::new();
    for ((line, text), change) in (1..).zip(redacted.lines()).zip(authors.of_each_line()) {
        blamed.push(BlamedLine {
            line,
            text: is_shown.then(|| text.trim_end().to_owned()),
            origin: change
                .map(|change| LineSource::of(change, &timeline, &names))
                .unwrap_or_default(),
            commit: commits.get(&line).copied(),
        });
    }
    Ok(blamed)
}

fn history_of<'a>(project: &'a Project, path: &RepoPath) -> Result<(Overview<'a>, Timeline)> {
    let paths = std::slice::from_ref(path);
    let with_timeline = |overview: Overview<'a>| -> Result<_> {
        let timeline = Timeline::of_files(project, &overview.state, paths, Reach::Ever)?;
        Ok((overview, timeline))
    };

    let (overview, timeline) = with_timeline(Overview::of_files(project, paths)?)?;
    if timeline.changes.iter().any(|change| change.turn.is_some()) {
        return Ok((overview, timeline));
    }
    // The file may have been renamed since the last hook, which only a whole scan shows.
    with_timeline(Overview::take(project)?)
}

fn text_of(project: &Project, path: &RepoPath) -> Result<Vec<u8>> {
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
