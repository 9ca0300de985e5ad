//! A stretch of the journal, read back as turns and the changes that they made.

mod read;
mod renames;

use std::collections::HashMap;

pub use read::Reach;

use crate::ledger::schema::{CheckRun, Content, Edit, ObjectId, Removal, TurnId, Undo, WorktreeId};
use crate::ledger::{Actor, Author, Body, CallId, Record, SessionId};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::same_content;

/// All its lists have the oldest first.
#[derive(Default)]
pub struct Timeline {
    pub turns: Vec<Turn>,
    pub changes: Vec<Change>,
    pub undos: Vec<UndoRecord>,
    /// It begins where the journal does.
    pub is_whole: bool,
}

/// What a session and its subagents did from one prompt to the next.
#[derive(Clone)]
pub struct Turn {
    pub id: TurnId,
    /// The session's main agent.
    pub actor: Actor,
    /// Empty if the prompt lies before the timeline, or was never recorded.
    pub prompt: String,
    pub last_seen: Timestamp,
    /// The calls that may have written, each with its command line if it has one.
    pub calls: Vec<(CallId, Option<String>)>,
    /// The calls that changed files by moving `HEAD`.
    pub head_moves: Vec<CallId>,
    pub commits: Vec<ObjectId>,
    pub checks: Vec<CheckRun>,
}

/// One change to one file. A rename is one change too.
#[derive(Clone)]
pub struct Change {
    pub at: Timestamp,
    pub worktree: WorktreeId,
    pub old_path: RepoPath,
    pub path: RepoPath,
    pub before: Option<Content>,
    pub after: Option<Content>,
    pub author: Author,
    /// The call that made it, or those that may have.
    pub calls: Vec<CallId>,
    /// Its position among the turns, if an agent made it.
    pub turn: Option<usize>,
    pub ignored: bool,
    /// It left nothing new in the file, so taking it back can lose nobody's work.
    pub only_removes: bool,
    /// `undo`, `redo` or `restore` made it.
    pub is_restore: bool,
    /// Its lines were in the file before, as after a restore or `git stash pop`.
    pub brings_back: bool,
}

pub struct UndoRecord {
    pub at: Timestamp,
    pub actor: Actor,
    pub call: Option<CallId>,
    pub undo: Undo,
}

impl Change {
    fn of(record: &Record, edit: &Edit) -> Self {
        let is_restore = edit.restored || record.actor.session == SessionId::person();
        let was_put_away = matches!(edit.removal, Some(Removal::Discarded | Removal::Stashed));
        Self {
            at: record.at,
            worktree: edit.worktree.clone(),
            old_path: edit.path.clone(),
            path: edit.path.clone(),
            before: edit.before,
            after: edit.after,
            author: edit.author(&record.actor),
            calls: edit.calls(record.call.as_ref()),
            turn: None,
            ignored: edit.ignored,
            only_removes: edit.only_removes(),
            is_restore,
            brings_back: is_restore || !edit.inherited.is_empty() || (edit.clean && was_put_away),
        }
    }

    pub fn is_under(&self, dir: &RepoPath) -> bool {
        self.path.is_in(dir) || self.old_path.is_in(dir)
    }
}

impl Timeline {
    /// `records` have the oldest first.
    fn of(records: impl Iterator<Item = Record>, is_whole: bool) -> Self {
        let mut builder = Builder::default();
        for record in records {
            builder.add(record);
        }
        Self {
            is_whole,
            ..builder.timeline
        }
    }

    pub fn turn_of(&self, change: &Change) -> Option<&Turn> {
        Some(&self.turns[change.turn?])
    }

    /// The changes that led to the file now at `path`, under whatever names. Without `worktree`,
    /// those in any worktree.
    pub fn leading_to(&self, worktree: Option<&WorktreeId>, path: &RepoPath) -> Vec<&Change> {
        let mut name = path;
        let mut changes = Vec::new();
        for change in self.changes.iter().rev() {
            if worktree.is_some_and(|worktree| *worktree != change.worktree) {
                continue;
            }
            if change.path == *name {
                changes.push(change);
                name = &change.old_path;
            }
        }
        changes.reverse();
        changes
    }
}

#[derive(Default)]
struct Builder {
    timeline: Timeline,
    /// The position of each session's latest turn.
    current: HashMap<SessionId, usize>,
}

impl Builder {
    fn add(&mut self, record: Record) {
        if let Body::Edit(edit) = &record.body {
            return self.add_edit(&record, edit);
        }
        let Record {
            at,
            actor,
            call,
            body,
            ..
        } = record;
        if let Body::Undo(undo) = body {
            return self.timeline.undos.push(UndoRecord {
                at,
                actor,
                call,
                undo,
            });
        }
        if !actor.session.is_agent() {
            return;
        }

        // A prompt that the host wrote itself, as when a background task ends, goes on with the turn.
        let position = match &body {
            Body::Prompt { text } if !text.is_empty() && actor.agent.is_none() => {
                self.begin_turn(&actor, at, text)
            }
            _ => self.current_turn(&actor),
        };
        let turn = &mut self.timeline.turns[position];
        turn.last_seen = at;
        match (body, call) {
            (Body::Call(opened), Some(id)) => turn.calls.push((id, opened.command)),
            (Body::Head(head), Some(id)) if head.from.is_some() => turn.head_moves.push(id),
            (Body::Commit { id, .. }, _) => turn.commits.push(id),
            (Body::Check { check, .. }, _) => turn.checks.push(check),
            _ => {}
        }
    }

    fn add_edit(&mut self, record: &Record, edit: &Edit) {
        if same_content(edit.before, edit.after) {
            return;
        }
        let mut change = Change::of(record, edit);
        if change.author.actor.session.is_agent() {
            let position = self.current_turn(&change.author.actor);
            self.timeline.turns[position].last_seen = record.at;
            change.turn = Some(position);
        }
        self.timeline.changes.push(change);
    }

    fn current_turn(&mut self, actor: &Actor) -> usize {
        match self.current.get(&actor.session) {
            Some(position) => *position,
            None => self.begin_turn(actor, Timestamp(0), ""),
        }
    }

    fn begin_turn(&mut self, actor: &Actor, began: Timestamp, prompt: &str) -> usize {
        let position = self.timeline.turns.len();
        self.current.insert(actor.session.clone(), position);
        self.timeline.turns.push(Turn {
            id: TurnId {
                session: actor.session.clone(),
                began,
            },
            actor: actor.main_agent(),
            prompt: prompt.to_owned(),
            last_seen: began,
            calls: Vec::new(),
            head_moves: Vec::new(),
            commits: Vec::new(),
            checks: Vec::new(),
        });
        position
    }
}
