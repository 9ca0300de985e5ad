//! How each record changes [`Files`].

use std::time::Duration;

use super::files::{Files, WorktreeFiles};
use super::uncommitted::{DiscardedFile, FormerContent, MadeCommit, OpenCall, Uncommitted};
use crate::ledger::journal::Line;
use crate::ledger::schema::{Call, Edit, Removal, WorktreeId};
use crate::ledger::{Actor, Author, Body, Record, SessionId, View};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::util::{fingerprint, push_bounded};

const MAX_AUTHORS: usize = 8;
const MAX_OPEN_CALLS: usize = 128;
const MAX_COMMITS: usize = 256;
const MAX_DIRECTORIES: usize = 128;
/// A call that nothing closed, as after a crash, is forgotten after this long.
const MAX_CALL_AGE: Duration = Duration::from_hours(6);
/// Beyond about this many former contents, only those that may well come back are remembered.
const USUAL_FORMER_CONTENTS: usize = 128;
const MAX_FORMER_CONTENTS: usize = 20_000;
const STASHED_MEMORY: Duration = Duration::from_hours(14 * 24);
const DISCARDED_MEMORY: Duration = Duration::from_mins(10);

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
        !matches!(line.kind(), "start" | "read" | "told" | "finding" | "plan")
    }

    fn apply(&mut self, (): &(), record: &Record) {
        let actor = &record.actor;
        match &record.body {
            Body::Call(call) => self.open(call, record),
            Body::Command(command) if command.running => {}
            Body::Command(_) | Body::Patch => {
                self.close_calls(|open| record.call.as_ref().is_some_and(|id| open.is(actor, id)));
            }
            // A patch that failed has no post event, so one that is still open at a prompt is over.
            Body::Prompt { .. } => {
                self.close_calls(|open| open.actor == *actor && open.call.command.is_none())
            }
            Body::Stop { .. } | Body::AgentStop => self.close_calls(|open| open.actor == *actor),
            Body::End { .. } => self.close_calls(|open| open.actor.session == actor.session),
            Body::Edit(edit) => self.apply_edit(edit, record),
            Body::Committed { worktree, paths } => {
                for path in paths {
                    if let Some(file) = self.worktree_mut(worktree).uncommitted.remove(path) {
                        self.remember_former(path, file, Some(Removal::Committed), record.at);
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
                self.worktree_mut(worktree)
                    .uncommitted
                    .insert(path.clone(), file);
            }
            Body::Staged {
                worktree,
                path,
                content,
                ..
            } => {
                let staged = &mut self.worktree_mut(worktree).staged_only;
                match content {
                    Some(content) => staged.insert(path.clone(), *content),
                    None => staged.remove(path),
                };
            }
            Body::Head(head) => {
                let heads = &mut self.worktree_mut(&head.worktree).heads;
                heads.insert(head.repository.clone(), head.mark.clone());
            }
            Body::Commit {
                id,
                holds_others_work,
            } => {
                let commit = MadeCommit {
                    id: *id,
                    maker: actor.clone(),
                    holds_others_work: *holds_others_work,
                };
                push_bounded(&mut self.commits, commit, MAX_COMMITS);
            }
            Body::Directory { worktree, path } => {
                let made = &mut self.worktree_mut(worktree).made_directories;
                made.retain(|(earlier, _)| earlier != path);
                push_bounded(made, (path.clone(), actor.clone()), MAX_DIRECTORIES);
            }
            Body::WorktreeGone { worktree } => {
                self.worktrees.remove(worktree);
            }
            _ => {}
        }
    }
}

impl Files {
    fn worktree_mut(&mut self, id: &WorktreeId) -> &mut WorktreeFiles {
        self.worktrees.entry(id.clone()).or_default()
    }

    fn apply_edit(&mut self, edit: &Edit, record: &Record) {
        if self.is_already_known(edit, record) {
            return;
        }
        self.bytes_kept += edit.after.map_or(0, |content| content.size);
        let previous = self
            .worktree_mut(&edit.worktree)
            .uncommitted
            .remove(&edit.path);
        let builds_on_previous = edit.removal.is_none() && edit.inherited.is_empty();

        if !edit.clean {
            let earlier_authors = match &previous {
                Some(previous) if builds_on_previous => &previous.authors[..],
                _ => &[],
            };
            let file = Uncommitted {
                content: edit.after,
                authors: authors_after(edit, &record.actor, earlier_authors),
                ignored: edit.ignored,
                last_call: fingerprint(&record.call),
            };
            self.worktree_mut(&edit.worktree)
                .uncommitted
                .insert(edit.path.clone(), file);
        }

        if let Some(previous) = previous
            && (edit.clean || !builds_on_previous)
        {
            if edit.removal == Some(Removal::Discarded) {
                self.note_discard(edit, record, &previous);
            }
            self.remember_former(&edit.path, previous, edit.removal, record.at);
        }
    }

    /// A hook that could not read the journal took every uncommitted file for a change from
    /// outside. Where the content is what we knew already, its authors stay as they were.
    fn is_already_known(&self, edit: &Edit, record: &Record) -> bool {
        let is_from_outside =
            record.actor.session == SessionId::outside() && edit.uncertain.is_empty();
        let known = self.uncommitted(&edit.worktree, &edit.path);
        is_from_outside && !edit.clean && known.is_some_and(|known| known.content == edit.after)
    }

    /// Lists the lost file on each call that made or may have made the edit, for when it ends.
    fn note_discard(&mut self, edit: &Edit, record: &Record, lost: &Uncommitted) {
        for open in &mut self.open_calls {
            let made_it = record
                .call
                .as_ref()
                .is_some_and(|id| open.is(&record.actor, id));
            let may_have_made_it = edit
                .uncertain
                .iter()
                .any(|call| open.is(&call.actor, &call.call));
            if (made_it || may_have_made_it) && lost.has_others_work(&open.actor) {
                open.discarded.push(DiscardedFile {
                    worktree: edit.worktree.clone(),
                    path: edit.path.clone(),
                    file: lost.clone(),
                });
            }
        }
    }

    fn remember_former(
        &mut self,
        path: &RepoPath,
        file: Uncommitted,
        removal: Option<Removal>,
        at: Timestamp,
    ) {
        self.former_contents.push(FormerContent {
            path: path.clone(),
            content: file.content,
            authors: file.authors,
            removal,
            at,
        });
        // Old ones are dropped in batches, so that folding stays linear.
        if !self
            .former_contents
            .len()
            .is_multiple_of(USUAL_FORMER_CONTENTS)
        {
            return;
        }
        let mut newer_ones = self.former_contents.len();
        self.former_contents.retain(|former| {
            newer_ones -= 1;
            let may_come_back = match former.removal {
                Some(Removal::Stashed) => at.since(former.at) < STASHED_MEMORY,
                Some(Removal::Discarded) => at.since(former.at) < DISCARDED_MEMORY,
                _ => false,
            };
            newer_ones < USUAL_FORMER_CONTENTS / 2
                || (may_come_back && newer_ones < MAX_FORMER_CONTENTS)
        });
    }

    fn open(&mut self, call: &Call, record: &Record) {
        let id = record.call.clone().unwrap_or_default();
        self.open_calls.retain(|open| {
            let is_same = open.is(&record.actor, &id) && open.call.worktree == call.worktree;
            !is_same && record.at.since(open.began) < MAX_CALL_AGE
        });

        // A call is overlapped if the other one may write files that it does not name.
        let mut overlapped = false;
        for open in &mut self.open_calls {
            if open.call.worktree == call.worktree && !open.actor.same_owner(&record.actor) {
                open.overlapped |= call.open_ended;
                overlapped |= open.call.open_ended;
            }
        }
        let open = OpenCall {
            id,
            actor: record.actor.clone(),
            began: record.at,
            call: call.clone(),
            overlapped,
            discarded: Vec::new(),
        };
        push_bounded(&mut self.open_calls, open, MAX_OPEN_CALLS);
    }

    fn close_calls(&mut self, is_over: impl Fn(&OpenCall) -> bool) {
        self.open_calls.retain(|open| !is_over(open));
    }
}

/// A file's authors after `edit`, the latest last.
fn authors_after(edit: &Edit, recorded_by: &Actor, earlier: &[Author]) -> Vec<Author> {
    let mut authors = edit.inherited.clone();
    if authors.is_empty() {
        let author = edit.author(recorded_by);
        let is_same =
            |other: &Author| other.actor == author.actor && other.uncertain == author.uncertain;
        authors.extend(earlier.iter().filter(|other| !is_same(other)).cloned());
        authors.push(author);
    }

    while authors.len() > MAX_AUTHORS {
        // An owner that comes again later goes first. Dropping the only trace of an owner would
        // let its work be discarded in silence.
        let comes_again = |index: &usize| {
            authors[index + 1..]
                .iter()
                .any(|later| later.is_certainly(&authors[*index].actor))
        };
        // Failing that, the second goes, so that whoever began the work is still named.
        let index = (0..MAX_AUTHORS).find(comes_again).unwrap_or(1);
        authors.remove(index);
    }
    authors
}
