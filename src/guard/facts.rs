//! What is known about a call before it runs.

use crate::ledger::{Actor, Author};
use crate::session::Context;
use crate::shell::How;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::{Content, ObjectId, WorktreeId};

pub struct Facts<'a> {
    pub actor: &'a Actor,
    pub context: &'a Context,
    pub worktree: &'a WorktreeId,
    /// "`git reset --hard`", or "this edit".
    pub subject: &'a str,
    /// The uncommitted files that the call reaches.
    pub touches: Vec<Touch>,
    /// The same paths where they are uncommitted in other worktrees.
    pub elsewhere: Vec<Touch>,
    /// All files that it would change, clean ones too. Filled in only if a claim or an entry could apply.
    pub written: Vec<RepoPath>,
    pub claims: Vec<super::Held>,
    pub path_entries: &'a [crate::settings::PathEntry],
    pub unkept_dirs: Vec<UnkeptDir>,
    pub orphans: Vec<Orphan>,
    pub hazards: Vec<Hazard>,
    /// The other owners among the authors: whether each is live, and when it was last seen.
    pub peers: Vec<(Actor, bool, Timestamp)>,
    pub session_began: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Touch {
    pub worktree: WorktreeId,
    pub path: RepoPath,
    pub how: How,
    pub content: Option<Content>,
    /// The latest last.
    pub authors: Vec<Author>,
    /// The content is in git's index, not in the file.
    pub staged_only: bool,
    /// The call spells out this very path.
    pub named: bool,
}

/// A directory that the call would delete, whose content is not kept.
pub struct UnkeptDir {
    pub path: RepoPath,
    pub what: &'static str,
}

/// A commit or a stash that would become unreachable, and that is not the actor's own.
pub struct Orphan {
    pub id: ObjectId,
    pub subject: String,
    pub maker: Option<Author>,
    /// The actor made it, but out of others' uncommitted work.
    pub holds_others_work: bool,
    pub is_stash: bool,
    /// It is applied first, as by `git stash pop`.
    pub is_applied: bool,
}

/// Something that no version could bring back.
#[derive(Clone, PartialEq)]
pub enum Hazard {
    /// What would be wiped, in words.
    Wipe(String),
    ForcePush(String),
    /// How many paths a scan had to pass over.
    Unread(usize),
    PersonOnly(String),
}

impl Touch {
    /// The authors who are not `actor`'s owner, the latest first.
    pub fn others<'a>(&'a self, actor: &'a Actor) -> impl Iterator<Item = &'a Author> {
        self.authors.iter().rev().filter(|author| !author.is(actor))
    }
}

impl Facts<'_> {
    pub fn file_key(&self, path: &RepoPath) -> u32 {
        self.worktree.file_key(path)
    }

    /// `named` is what the call's words tell; the uncommitted files that it reaches are added.
    pub fn add_written(&mut self, named: Vec<RepoPath>) {
        let reached = self
            .touches
            .iter()
            .filter(|touch| touch.how.touches_files() && !touch.staged_only);
        self.written = named
            .into_iter()
            .chain(reached.map(|touch| touch.path.clone()))
            .collect();
        self.written.sort();
        self.written.dedup();
    }

    pub fn peer(&self, author: &Author) -> Option<(bool, Timestamp)> {
        let found = self.peers.iter().find(|(peer, ..)| author.is(peer));
        found.map(|(_, is_live, last_seen)| (*is_live, *last_seen))
    }

    /// The touches that would lose what the file holds, if it is not the actor's own, with whose it is.
    pub fn losses(&self) -> impl Iterator<Item = (&Touch, &Author)> {
        self.touches.iter().filter_map(|touch| {
            let mut others = touch.others(self.actor);
            let author = match touch.how {
                How::Delete { .. } | How::Revert { .. } | How::Clean { .. } | How::Unstage => {
                    others.next()
                }
                How::Overwrite => {
                    let read = self.context.last_read(self.file_key(&touch.path));
                    others.find(|author| read.is_none_or(|read| read < author.changed))
                }
                _ => None,
            };
            Some((touch, author?))
        })
    }

    /// The reached files that are the actor's alone.
    pub fn own_files(&self) -> Vec<&RepoPath> {
        let own = self
            .touches
            .iter()
            .filter(|touch| !touch.staged_only && touch.others(self.actor).next().is_none());
        own.map(|touch| &touch.path).collect()
    }
}
