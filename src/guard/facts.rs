//! What the rules are told. `gather/` fills these in from the disk and the ledger.

use std::path::{Path, PathBuf};

use super::unversioned::Unversioned;
use crate::checks::CheckStatus;
use crate::ledger::schema::{Claim, Content, ObjectId, WorktreeId};
use crate::ledger::{Actor, Author, CallId};
use crate::session::Context;
use crate::settings::{Check, PathEntry};
use crate::shell::{Doubt, Effects, How, Write};
use crate::util::path::RepoPath;
use crate::util::spelling::Spelling;

/// What is known about a call in one worktree, before it runs.
pub struct Facts<'a> {
    pub actor: &'a Actor,
    pub context: &'a Context,
    pub call: &'a CallId,
    /// A hash that is equal for a call and its repeat.
    pub identity: u64,
    /// "`git reset --hard`", or "this edit".
    pub subject: String,
    pub effects: &'a Effects,
    pub worktree: &'a WorktreeId,
    /// The uncommitted files that the call reaches.
    pub touches: Vec<Touch>,
    /// The files that it names, where they are uncommitted in other worktrees of the project.
    pub touches_elsewhere: Vec<Touch>,
    /// All files that its words say it would change, clean ones too. `None` unless
    /// `rules::needs_written_files` asks for them.
    pub written: Option<Vec<RepoPath>>,
    pub claims: Vec<HeldClaim>,
    pub path_entries: &'a [PathEntry],
    /// How paths are matched against claims and entries.
    pub spelling: Spelling,
    pub unversioned: Vec<Unversioned>,
    /// How many paths it would remove that a scan had to pass over.
    pub unscanned_paths: usize,
    pub history: HistoryFacts,
    /// `None` in any worktree but the session's own, so that these are judged once for a call.
    pub whole_call: Option<WholeCallFacts>,
    /// The other agents among the authors of the files and commits that it reaches.
    pub peers: Vec<Peer>,
    /// The host can put a question to a person who is there.
    pub can_ask: bool,
}

/// One uncommitted file, and what a call does to it.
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
    /// The content could be restored. For a call that would destroy it, that has been verified.
    pub is_kept: bool,
    /// The call means this very file, and does not just sweep it up with all else.
    pub named: bool,
}

/// Another owner's claim.
pub struct HeldClaim {
    pub claim: Claim,
    pub holder: Actor,
    /// Whose it is, until when, and why.
    pub description: String,
}

/// What a call would do to git's history.
#[derive(Default)]
pub struct HistoryFacts {
    pub orphans: Vec<Orphan>,
    /// The position of the actor's own latest stash, where the call takes a stash.
    pub own_stash: Option<usize>,
    /// Each default branch that it would overwrite or delete, as `origin/main`.
    pub overwritten_defaults: Vec<String>,
    /// The doubt on which all of this rests, if it does.
    pub doubt: Option<Doubt>,
    /// Why git could not say which commits would be lost.
    pub failure: Option<String>,
}

/// A commit or a stash that would become unreachable.
#[derive(Clone)]
pub struct Orphan {
    pub id: ObjectId,
    pub subject: String,
    pub kind: OrphanKind,
    /// `None` if no agent is known to have made it.
    pub maker: Option<Author>,
    /// It was made of uncommitted changes that were not its maker's, and that would go with it.
    pub loses_others_work: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OrphanKind {
    Commit,
    DroppedStash,
    /// Its changes stay, in the commit that takes its place.
    AmendedCommit,
    /// It is applied first, as by `git stash pop`.
    PoppedStash,
}

/// What is known about a call that concerns no one worktree.
pub struct WholeCallFacts {
    /// `None` for a call that deletes nothing.
    pub vital_places: Option<VitalPlaces>,
    /// How many more worktrees it reaches than a hook looks at.
    pub unexamined_worktrees: usize,
}

/// The directories that nothing could bring back, all resolved.
pub struct VitalPlaces {
    pub user_home: Option<PathBuf>,
    /// Both are `None` outside git.
    pub project_root: Option<PathBuf>,
    pub git_dir: Option<PathBuf>,
    /// This project's ledger, and the home that holds it.
    pub ledger_dir: PathBuf,
    pub home: PathBuf,
}

pub struct Peer {
    pub actor: Actor,
    pub is_live: bool,
    /// It has done something since the judged call's session began. This is looked up only for a
    /// call that stages or stashes, and is false for any other.
    pub was_active_meanwhile: bool,
}

impl Touch {
    /// The authors who are not `actor`'s owner, the latest first.
    pub fn others<'a>(&'a self, actor: &'a Actor) -> impl Iterator<Item = &'a Author> {
        self.authors
            .iter()
            .rev()
            .filter(|author| !author.is_certainly(actor))
    }

    /// As [`Self::others`], with only the latest change of each owner.
    pub fn other_owners<'a>(&'a self, actor: &'a Actor) -> Vec<&'a Author> {
        let mut owners: Vec<&Author> = Vec::new();
        for author in self.others(actor) {
            if owners
                .iter()
                .all(|listed| !listed.actor.same_owner(&author.actor))
            {
                owners.push(author);
            }
        }
        owners
    }

    /// Whether it has lines of `actor`'s owner and of someone else's.
    pub fn is_shared_with(&self, actor: &Actor) -> bool {
        self.authors.iter().any(|author| author.is_certainly(actor))
            && self.others(actor).next().is_some()
    }

    /// Whether the call takes the content away, rather than changing or replacing it.
    pub fn is_discard(&self) -> bool {
        is_discard(self.how)
    }
}

pub fn is_discard(how: How) -> bool {
    matches!(
        how,
        How::Delete { .. } | How::Revert { .. } | How::Clean { .. } | How::Unstage
    )
}

/// Someone else's work that a call would destroy.
pub struct WorkAtRisk<'a> {
    pub touch: &'a Touch,
    pub author: &'a Author,
}

impl Facts<'_> {
    pub fn peer(&self, author: &Author) -> Option<&Peer> {
        self.peers
            .iter()
            .find(|peer| author.is_certainly(&peer.actor))
    }

    /// Whether `author` is a session that has ended.
    pub fn has_left(&self, author: &Author) -> bool {
        self.peer(author).is_some_and(|peer| !peer.is_live)
    }

    /// Whether `author` is the user or a live peer, whose work only the user can give up.
    pub fn needs_user_for(&self, author: &Author) -> bool {
        !author.actor.same_owner(self.actor) && !self.has_left(author)
    }

    pub fn reaches_shared_file(&self) -> bool {
        self.touches
            .iter()
            .any(|touch| touch.is_shared_with(self.actor))
    }

    /// The doubt on which it rests that the call reaches `path`, if every write to it has one.
    pub fn doubt_about(&self, path: &Path) -> Option<&Doubt> {
        let path = self.worktree.root().join(path);
        let path = path.to_string_lossy();
        let reaches_it = |write: &&Write| {
            write.reaches(&path) || (write.how.is_recursive() && write.target.covers(&path, true))
        };
        let writes = self.effects.writes.iter().filter(reaches_it);
        let doubts: Option<Vec<&Doubt>> = writes.map(|write| write.doubt.as_ref()).collect();
        doubts?.first().copied()
    }

    /// Others' work that the call would discard, or would overwrite unread.
    pub fn work_at_risk(&self) -> Vec<WorkAtRisk<'_>> {
        let mut at_risk = Vec::new();
        for touch in &self.touches {
            let last_read = self.context.last_read(self.worktree.file_key(&touch.path));
            for author in touch.other_owners(self.actor) {
                let is_destroyed = touch.is_discard()
                    || (touch.how == How::Overwrite && last_read < Some(author.changed));
                let may_go_by_name = touch.named && touch.is_kept && self.has_left(author);
                if is_destroyed && !may_go_by_name {
                    at_risk.push(WorkAtRisk { touch, author });
                }
            }
        }
        at_risk
    }

    /// The files that the call reaches and that are the actor's alone.
    pub fn own_files(&self) -> Vec<&RepoPath> {
        let is_own = |touch: &&Touch| {
            !touch.staged_only
                && !touch.authors.is_empty()
                && touch.others(self.actor).next().is_none()
        };
        self.touches
            .iter()
            .filter(is_own)
            .map(|touch| &touch.path)
            .collect()
    }
}

/// What is known about a call in one worktree, once it has run.
pub struct Aftermath<'a> {
    pub actor: &'a Actor,
    pub call: &'a CallId,
    pub subject: String,
    pub worktree: &'a WorktreeId,
    /// The agent's shell is in the worktree's root, so a command that we suggest needs no `-C`.
    pub is_at_root: bool,
    /// The uncommitted content that it removed.
    pub lost_files: Vec<Touch>,
    pub lost_unversioned: Vec<Unversioned>,
    /// Its words said that it would remove all of that, so the agent has confirmed it.
    pub is_loss_deliberate: bool,
    /// The files that it changed unforeseen, with their other authors.
    pub shared_files: Vec<Touch>,
    /// The live sessions, if the call has lost or touched anybody else's work.
    pub live: Vec<Actor>,
    /// The files that it changed although its words did not say so.
    pub unforeseen: Vec<RepoPath>,
    pub claims: Vec<HeldClaim>,
    pub path_entries: &'a [PathEntry],
    /// How paths are matched against claims and entries.
    pub spelling: Spelling,
}

/// What is known as a turn ends.
pub struct TurnFacts<'a> {
    /// The files that this turn left different, the latest first.
    pub changed: &'a [RepoPath],
    /// Every file that is uncommitted, or that the session ever changed.
    pub ever_changed: Vec<RepoPath>,
    pub path_entries: &'a [PathEntry],
    pub spelling: Spelling,
    pub checks: TurnChecks<'a>,
}

pub enum TurnChecks<'a> {
    /// The declared checks that this turn's files call for.
    Declared(Vec<DueCheck<'a>>),
    /// The project declares none.
    Undeclared {
        /// The checks that were seen to run, the latest first.
        runs: Vec<CheckStatus>,
        /// If none ran, one that the project's files imply.
        suggestion: Option<Check>,
    },
}

pub struct DueCheck<'a> {
    pub check: &'a Check,
    pub last_run: Option<CheckStatus>,
}
