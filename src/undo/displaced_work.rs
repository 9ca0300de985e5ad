//! Whose later work goes when files are put back whole. Each of them is named, and told.

use std::collections::BTreeMap;

use anyhow::Result;

use super::others::without_repeats;
use super::restore_plan::{Wanted, Way};
use crate::changes::{Overview, Reach, Timeline};
use crate::ledger::schema::{Message, same_content};
use crate::ledger::{Author, Body, CallId};
use crate::session::{ActorNames, Roster};
use crate::util::path::RepoPath;
use crate::util::text::list;
use crate::worktree::{Content, Store};

const SHOWN_PATHS: usize = 8;

/// By file, its authors since the wanted content. They may be unknown, as after a pull.
#[derive(Default)]
pub(super) struct LaterWork(BTreeMap<RepoPath, Vec<Author>>);

impl LaterWork {
    pub fn replaced_by(overview: &Overview<'_>, files: &[Wanted]) -> Result<Self> {
        let has_later_work = |file: &&Wanted| {
            let current = current_content(overview, &file.path);
            let is_as_left = file.left.is_some_and(|left| same_content(left, current));
            matches!(file.way, Way::Whole) && current.is_some() && !is_as_left
        };
        let files: Vec<&Wanted> = files.iter().filter(has_later_work).collect();
        let Some(since) = files.iter().map(|file| file.since).min() else {
            return Ok(Self::default());
        };

        let paths: Vec<RepoPath> = files.iter().map(|file| file.path.clone()).collect();
        let timeline = Timeline::of_files(
            overview.project,
            &overview.state,
            &paths,
            Reach::Since(since),
        )?;
        let authors_of = |file: &Wanted| {
            let changes = timeline
                .leading_to(Some(&file.worktree), &file.path)
                .into_iter();
            let later = changes.filter(|change| change.at > file.since && !change.is_restore);
            (
                file.path.clone(),
                later.map(|change| change.author.clone()).collect(),
            )
        };
        Ok(Self(files.into_iter().map(authors_of).collect()))
    }

    pub fn note(&self, overview: &Overview<'_>, path: &RepoPath) -> Option<String> {
        let names = ActorNames::new(&overview.state, overview.now);
        let authors = without_repeats(
            self.0
                .get(path)?
                .iter()
                .map(|author| names.author_name(author)),
        );
        let whose = if authors.is_empty() {
            String::new()
        } else {
            format!(" ({})", authors.join("; "))
        };

        let current = current_content(overview, path)?;
        let kept = match current.store {
            Store::Git => "committed".to_owned(),
            _ => format!("kept as version {}", current.short_id()),
        };
        Some(format!("replaces later work{whose}, which is {kept}"))
    }

    /// One for each live session whose work went from the files at `changed`.
    pub fn messages(
        &self,
        overview: &Overview<'_>,
        changed: &[&RepoPath],
        call: &CallId,
    ) -> Vec<Body> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let roster: Roster = overview.state.view(&());

        let mut messages = Vec::new();
        for entry in roster.recent().filter(|entry| entry.is_live(overview.now)) {
            let has_their_work = |path: &&&RepoPath| {
                let mut authors = self.0.get(path).into_iter().flatten();
                authors.any(|author| author.is_certainly(&entry.actor))
            };
            let paths: Vec<_> = changed.iter().filter(has_their_work).collect();
            if !paths.is_empty() {
                messages.push(Body::Message(Message {
                    to: entry.actor.clone(),
                    text: format!(
                        "the user put back earlier contents of these files, which removed your changes: {}. \
                         If they want those again, `hookledger restore --before {}` brings them back.",
                        list(paths, SHOWN_PATHS),
                        call.short()
                    ),
                    is_report: true,
                }));
            }
        }
        messages
    }
}

fn current_content(overview: &Overview<'_>, path: &RepoPath) -> Option<Content> {
    overview.on_disk.get(path)?.content
}
