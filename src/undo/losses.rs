//! The work that calls have removed, and that is neither back nor dismissed.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::backed_up::CallsFiles;
use super::others::without_repeats;
use crate::changes::Overview;
use crate::ledger::journal::Line;
use crate::ledger::schema::{Loss, LostFile, same_bytes};
use crate::ledger::{Actor, Author, Body, CallId, Record, View};
use crate::project::Project;
use crate::session::ActorNames;
use crate::util::path::{RepoPath, friendly_from};
use crate::util::push_bounded;
use crate::util::time::Timestamp;
use crate::worktree::Stat;

const MAX_LOSSES: usize = 50;
/// By default, what was kept has expired by then.
const MAX_AGE: Duration = Duration::from_hours(14 * 24);

/// The oldest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Losses(Vec<RecordedLoss>);

#[derive(Debug, Serialize, Deserialize)]
struct RecordedLoss {
    at: Timestamp,
    actor: Actor,
    call: CallId,
    loss: Loss,
}

impl View for Losses {
    const NAME: &'static str = "losses";
    type Key = ();

    fn keys(record: &Record) -> Vec<()> {
        match &record.body {
            Body::Lost(_) | Body::LossesDismissed => vec![()],
            Body::Edit(edit) if edit.restored || !edit.inherited.is_empty() => vec![()],
            _ => Vec::new(),
        }
    }

    fn may_concern((): &(), line: Line<'_>) -> bool {
        matches!(line.kind(), "lost" | "losses_dismissed" | "edit")
    }

    fn apply(&mut self, (): &(), record: &Record) {
        match &record.body {
            Body::Lost(loss) => {
                let recorded = RecordedLoss {
                    at: record.at,
                    actor: record.actor.clone(),
                    call: record.call.clone().unwrap_or_default(),
                    loss: loss.clone(),
                };
                push_bounded(&mut self.0, recorded, MAX_LOSSES);
            }
            Body::Edit(edit) => {
                // An undo of some other turn restores the file too, but not this work in it.
                let has_its_work = |file: &LostFile| {
                    let has_lines = |lost: &Author| {
                        edit.inherited
                            .iter()
                            .any(|author| author.actor == lost.actor)
                    };
                    file.authors.is_empty() || file.authors.iter().any(has_lines)
                };
                let is_back = |file: &LostFile| {
                    file.worktree == edit.worktree
                        && file.path == edit.path
                        && ((edit.restored && has_its_work(file))
                            || same_bytes(file.content, edit.after))
                };
                for recorded in &mut self.0 {
                    recorded.loss.files.retain(|file| !is_back(file));
                }
                self.0.retain(|recorded| !recorded.loss.files.is_empty());
            }
            _ => self.0.clear(),
        }
    }
}

#[derive(Serialize)]
pub struct OpenLoss {
    pub at: Timestamp,
    /// The session whose call it was.
    pub session: String,
    pub name: String,
    pub call: CallId,
    pub subject: String,
    pub files: Vec<String>,
    /// Whose work it was.
    pub authors: Vec<String>,
}

/// Those in the overview's worktree, the latest first.
pub fn open_losses(overview: &Overview<'_>, names: &ActorNames<'_>) -> Vec<OpenLoss> {
    let project = overview.project;
    let on_disk = |path: &RepoPath| path.under(project.root());
    let is_still_lost = |file: &LostFile, recorded: &RecordedLoss| {
        let is_back = if file.authors.is_empty() {
            is_back_from_backup(project, recorded, on_disk(&file.path))
        } else {
            file.content.is_some()
                && same_bytes(file.content, project.worktree.committed(&file.path))
        };
        file.worktree == project.worktree.id && !is_back
    };

    let losses: Losses = overview.state.view(&());
    let is_recent = |recorded: &RecordedLoss| overview.now.since(recorded.at) <= MAX_AGE;
    let mut open = Vec::new();
    for recorded in losses.0.into_iter().rev().filter(is_recent) {
        let files: Vec<&LostFile> = recorded
            .loss
            .files
            .iter()
            .filter(|file| is_still_lost(file, &recorded))
            .collect();
        if files.is_empty() {
            continue;
        }

        let authors = files.iter().flat_map(|file| &file.authors);
        open.push(OpenLoss {
            at: recorded.at,
            name: names.name(&recorded.actor),
            session: recorded.actor.session.id,
            call: recorded.call,
            files: files
                .iter()
                .map(|file| friendly_from(project.root(), &on_disk(&file.path)))
                .collect(),
            authors: without_repeats(authors.map(|author| names.author_name(author))),
            subject: recorded.loss.subject.clone(),
        });
    }
    open
}

/// After `rm -r data && mkdir data` the directory is there, but its files are not.
fn is_back_from_backup(project: &Project, recorded: &RecordedLoss, path: PathBuf) -> bool {
    if !path.is_dir() {
        return path.exists();
    }
    let session = Some(&recorded.actor.session);
    let held =
        CallsFiles::find(&project.home, &recorded.call.0, session, &[path]).unwrap_or_default();
    held.iter()
        .all(|(_, file)| Stat::of(&file.path()).is_some())
}
