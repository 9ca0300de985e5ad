//! The uncommitted files of every worktree with their authors, and the calls that are running.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ledger::journal::Line;
use crate::ledger::schema::{Call, Edit, Removal};
use crate::ledger::{Actor, Author, Body, CallId, Record, View};
use crate::util::path::RepoPath;
use crate::util::push_bounded;
use crate::util::text::is_listed;
use crate::util::time::Timestamp;
use crate::worktree::{Content, HeadMark, ObjectId, WorktreeId};

const MAX_AUTHORS: usize = 8;
const MAX_OPEN_CALLS: usize = 128;
const MAX_COMMITS: usize = 256;
const MAX_DIRECTORIES: usize = 128;
/// A call that nothing closed, as after a crash, is forgotten.
const MAX_CALL_AGE: Duration = Duration::from_secs(6 * 60 * 60);
/// Beyond this many, departures are kept only while they are fresh or stashed.
const USUAL_DEPARTURES: usize = 128;
const MAX_DEPARTURES: usize = 20_000;
const FRESH: Duration = Duration::from_secs(10 * 60);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Files {
    pub worktrees: BTreeMap<WorktreeId, WorktreeFiles>,
    pub open_calls: Vec<OpenCall>,
    /// Content that left a worktree, so that its authors return with it. The newest is last.
    pub departures: Vec<FormerContent>,
    /// Commits and stashes that agents made: the id, the maker, and whether it holds others' work.
    pub commits: Vec<(ObjectId, Actor, bool)>,
    /// The size of all versions ever recorded, from which expiry knows when it is due.
    pub bytes_kept: u64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct WorktreeFiles {
    pub uncommitted: BTreeMap<RepoPath, Uncommitted>,
    pub staged_only: BTreeMap<RepoPath, Content>,
    /// By the path of the repository, which is empty for the outermost one.
    pub heads: BTreeMap<RepoPath, HeadMark>,
    pub made_directories: Vec<(RepoPath, Actor)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Uncommitted {
    /// `None` for a deleted file.
    pub content: Option<Content>,
    /// The latest last.
    pub authors: Vec<Author>,
    pub ignored: bool,
    /// A hash of the id of the call that made the latest change.
    pub last_call: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct FormerContent {
    pub path: RepoPath,
    pub content: Option<Content>,
    pub authors: Vec<Author>,
    pub removal: Option<Removal>,
    pub at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenCall {
    pub id: CallId,
    pub actor: Actor,
    pub began: Timestamp,
    pub call: Call,
    /// Another owner's call, which might have written anything, ran at the same time.
    pub overlapped: bool,
    /// Others' work that this call removed, whichever hook noticed it.
    pub discarded: Vec<(WorktreeId, RepoPath, Uncommitted)>,
}

impl OpenCall {
    /// Some hosts number their calls, so the id alone does not tell.
    pub fn is(&self, actor: &Actor, id: &CallId) -> bool {
        self.id == *id && self.actor == *actor
    }
}

impl Uncommitted {
    pub fn latest_change(&self) -> Timestamp {
        self.authors
            .last()
            .map(|author| author.changed)
            .unwrap_or_default()
    }

    /// The authors who are not `actor`'s owner, the latest first.
    pub fn others(&self, actor: &Actor) -> impl Iterator<Item = &Author> {
        self.authors
            .iter()
            .rev()
            .filter(move |author| !author.is(actor))
    }
}

impl Files {
    pub fn uncommitted(&self, worktree: &WorktreeId, path: &RepoPath) -> Option<&Uncommitted> {
        self.worktrees.get(worktree)?.uncommitted.get(path)
    }

    pub fn all_uncommitted(
        &self,
        worktree: &WorktreeId,
    ) -> impl Iterator<Item = (&RepoPath, &Uncommitted)> {
        self.worktrees
            .get(worktree)
            .into_iter()
            .flat_map(|files| &files.uncommitted)
    }

    /// Without the ignored files.
    pub fn uncommitted_paths(&self, worktree: &WorktreeId) -> Vec<RepoPath> {
        self.all_uncommitted(worktree)
            .filter(|(_, file)| !file.ignored)
            .map(|(path, _)| path.clone())
            .collect()
    }

    fn worktree(&mut self, id: &WorktreeId) -> &mut WorktreeFiles {
        self.worktrees.entry(id.clone()).or_default()
    }

    fn depart(
        &mut self,
        path: &RepoPath,
        file: Uncommitted,
        removal: Option<Removal>,
        at: Timestamp,
    ) {
        self.departures.push(FormerContent {
            path: path.clone(),
            content: file.content,
            authors: file.authors,
            removal,
            at,
        });
        // In batches, so that folding stays linear.
        if self.departures.len().is_multiple_of(USUAL_DEPARTURES) {
            let mut newer = self.departures.len();
            self.departures.retain(|departure| {
                newer -= 1;
                let matters = match departure.removal {
                    Some(Removal::Stashed) => {
                        at.since(departure.at) < Duration::from_hours(14 * 24)
                    }
                    Some(Removal::Discarded) => at.since(departure.at) < FRESH,
                    _ => false,
                };
                newer < USUAL_DEPARTURES / 2 || (matters && newer < MAX_DEPARTURES)
            });
        }
    }

    fn edited(&mut self, edit: &Edit, record: &Record) {
        self.bytes_kept += edit.after.map_or(0, |content| content.size);
        let previous = self.worktree(&edit.worktree).uncommitted.remove(&edit.path);
        let continues = edit.removal.is_none() && edit.inherited.is_empty();
        let mut authors = match &previous {
            Some(previous) if continues => previous.authors.clone(),
            _ => edit.inherited.clone(),
        };
        if edit.inherited.is_empty() {
            let author = edit.author(&record.actor);
            authors.retain(|earlier| {
                (&earlier.actor, earlier.uncertain) != (&author.actor, author.uncertain)
            });
            authors.push(author);
        }
        while authors.len() > MAX_AUTHORS {
            // Dropping the only trace of another owner would let their work be discarded in silence.
            let repeated = (0..MAX_AUTHORS).find(|&index| {
                authors[index + 1..]
                    .iter()
                    .any(|later| later.is(&authors[index].actor))
            });
            authors.remove(repeated.unwrap_or(1));
        }
        if let Some(previous) = previous.filter(|_| !continues || edit.clean) {
            if edit.removal == Some(Removal::Discarded) {
                self.blame(edit, record, &previous);
            }
            self.depart(&edit.path, previous, edit.removal, record.at);
        }
        if !edit.clean {
            let last_call = crate::util::fingerprint(&record.call);
            let file = Uncommitted {
                content: edit.after,
                authors,
                ignored: edit.ignored,
                last_call,
            };
            self.worktree(&edit.worktree)
                .uncommitted
                .insert(edit.path.clone(), file);
        }
    }

    fn blame(&mut self, edit: &Edit, record: &Record, lost: &Uncommitted) {
        for open in &mut self.open_calls {
            let is_suspect = edit
                .uncertain
                .iter()
                .any(|suspect| open.is(&suspect.actor, &suspect.call));
            if (is_suspect
                || record
                    .call
                    .as_ref()
                    .is_some_and(|id| open.is(&record.actor, id)))
                && lost.others(&open.actor).next().is_some()
            {
                open.discarded
                    .push((edit.worktree.clone(), edit.path.clone(), lost.clone()));
            }
        }
    }

    fn opened(&mut self, call: &Call, record: &Record) {
        let id = record.call.clone().unwrap_or_default();
        self.open_calls.retain(|open| {
            let is_same = open.is(&record.actor, &id) && open.call.worktree == call.worktree;
            !is_same && record.at.since(open.began) < MAX_CALL_AGE
        });
        let mut overlapped = false;
        for open in &mut self.open_calls {
            if open.call.worktree == call.worktree && !open.actor.same_owner(&record.actor) {
                open.overlapped |= call.open_ended;
                overlapped |= open.call.open_ended;
            }
        }
        let (actor, call) = (record.actor.clone(), call.clone());
        let open = OpenCall {
            id,
            actor,
            began: record.at,
            call,
            overlapped,
            discarded: Vec::new(),
        };
        push_bounded(&mut self.open_calls, open, MAX_OPEN_CALLS);
    }
}

impl View for Files {
    const NAME: &'static str = "files";
    type Key = ();

    fn keys(record: &Record) -> Vec<()> {
        match &record.body {
            Body::Command(command) if command.read_only => Vec::new(),
            Body::Call(_)
            | Body::Command(_)
            | Body::Patch
            | Body::Edit(_)
            | Body::Committed { .. }
            | Body::Uncommitted { .. }
            | Body::Staged { .. }
            | Body::Head { .. }
            | Body::Commit { .. }
            | Body::Directory { .. }
            | Body::WorktreeGone { .. }
            | Body::AgentStop
            | Body::Prompt { .. }
            | Body::Stop { .. }
            | Body::End { .. } => vec![()],
            _ => Vec::new(),
        }
    }

    fn may_concern((): &(), line: Line<'_>) -> bool {
        !is_listed("start read told finding plan", line.kind())
    }

    fn apply(&mut self, (): &(), record: &Record) {
        let actor = &record.actor;
        match &record.body {
            Body::Call(call) => self.opened(call, record),
            Body::Command(command) if command.running => {}
            Body::Command(_) | Body::Patch => {
                self.open_calls
                    .retain(|open| Some(&open.id) != record.call.as_ref() || open.actor != *actor);
            }
            // A patch that failed has no post event. One still open at a prompt is long over.
            Body::Prompt { .. } => self
                .open_calls
                .retain(|open| open.actor != *actor || open.call.command.is_some()),
            Body::Stop { .. } | Body::AgentStop => {
                self.open_calls.retain(|open| open.actor != *actor)
            }
            Body::End { .. } => self
                .open_calls
                .retain(|open| open.actor.session != actor.session),
            Body::Edit(edit) => self.edited(edit, record),
            Body::Committed { worktree, paths } => {
                for path in paths {
                    if let Some(file) = self.worktree(worktree).uncommitted.remove(path) {
                        self.depart(path, file, Some(Removal::Committed), record.at);
                    }
                }
            }
            Body::Uncommitted {
                worktree,
                path,
                content,
                authors,
                ignored,
            } => {
                let file = Uncommitted {
                    content: *content,
                    authors: authors.clone(),
                    ignored: *ignored,
                    last_call: 0,
                };
                self.worktree(worktree)
                    .uncommitted
                    .insert(path.clone(), file);
            }
            Body::Staged {
                worktree,
                path,
                content,
                ..
            } => {
                let staged = &mut self.worktree(worktree).staged_only;
                staged.remove(path);
                staged.extend(content.map(|content| (path.clone(), content)));
            }
            Body::Head(head) => {
                self.worktree(&head.worktree)
                    .heads
                    .insert(head.repository.clone(), head.mark.clone());
            }
            Body::Commit {
                id,
                holds_others_work,
            } => {
                push_bounded(
                    &mut self.commits,
                    (*id, actor.clone(), *holds_others_work),
                    MAX_COMMITS,
                );
            }
            Body::Directory { worktree, path } => {
                let made = &mut self.worktree(worktree).made_directories;
                made.retain(|(earlier, _)| earlier != path);
                push_bounded(made, (path.clone(), actor.clone()), MAX_DIRECTORIES);
            }
            Body::WorktreeGone { worktree } => drop(self.worktrees.remove(worktree)),
            _ => {}
        }
    }
}
