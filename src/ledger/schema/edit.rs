//! A change to a file or to `HEAD`, and who made it.

use serde::{Deserialize, Serialize};

use super::{Actor, CallId, Content, HeadMark, ObjectId, WorktreeId};
use crate::util::is_default;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// How many files [`Head::brought`] lists at most.
pub const MAX_BROUGHT: usize = 100;

/// Someone who changed a file since it last matched `HEAD`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Author {
    pub actor: Actor,
    /// When they last changed it, by the file system's clock.
    pub changed: Timestamp,
    /// The change came during a call of `actor`, but a person may have made it.
    pub uncertain: bool,
}

impl Author {
    /// Whether this is `actor`'s owner, beyond doubt.
    pub fn is_certainly(&self, actor: &Actor) -> bool {
        !self.uncertain && self.actor.same_owner(actor)
    }
}

/// Where the content that an edit replaced went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Removal {
    Committed,
    Stashed,
    Moved,
    Discarded,
}

/// One call of one actor. Some hosts number their calls, so the id alone is not unique.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallRef {
    pub actor: Actor,
    pub call: CallId,
}

/// One change to one file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edit {
    pub worktree: WorktreeId,
    pub path: RepoPath,
    /// `None` is an absent file.
    pub before: Option<Content>,
    pub after: Option<Content>,
    pub changed: Timestamp,
    /// The file matches `HEAD` afterwards.
    #[serde(skip_serializing_if = "is_default")]
    pub clean: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub ignored: bool,
    /// Where the uncommitted content that it replaced went. `None` if the edit built on it.
    #[serde(rename = "fate", skip_serializing_if = "is_default")]
    pub removal: Option<Removal>,
    /// The content came back from a stash, a version or another path, and with it these authors.
    #[serde(skip_serializing_if = "is_default")]
    pub inherited: Vec<Author>,
    /// The calls that may have made it, the likeliest first. Empty if its maker is known.
    #[serde(skip_serializing_if = "is_default")]
    pub uncertain: Vec<CallRef>,
    /// `undo`, `redo` or `restore` made it, so its lines are not new.
    #[serde(skip_serializing_if = "is_default")]
    pub restored: bool,
}

/// Where a repository's `HEAD` and stash stood at a scan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Head {
    pub worktree: WorktreeId,
    pub repository: RepoPath,
    pub mark: HeadMark,
    /// The commit before, if the move changed files that have no edit, as a pull or a reset does.
    #[serde(skip_serializing_if = "is_default")]
    pub from: Option<ObjectId>,
    /// The first of those files, each with a key of its content before and after.
    #[serde(skip_serializing_if = "is_default")]
    pub brought: Vec<(RepoPath, u32, u32)>,
}

impl Edit {
    /// Whether it deleted the file or put it back as `HEAD` has it, and so left nothing new.
    pub fn only_removes(&self) -> bool {
        let was_put_away = matches!(self.removal, Some(Removal::Discarded | Removal::Stashed));
        self.after.is_none() || (self.clean && was_put_away)
    }

    /// The call that made it, or those that may have, given the call of its record.
    pub fn calls(&self, recorded: Option<&CallId>) -> Vec<CallId> {
        let suspects = self.uncertain.iter().map(|suspect| &suspect.call);
        recorded.into_iter().chain(suspects).cloned().collect()
    }

    /// Who made it, given the actor of its record.
    pub fn author(&self, recorded: &Actor) -> Author {
        let likeliest = self.uncertain.first().map(|call| &call.actor);
        Author {
            actor: likeliest.unwrap_or(recorded).clone(),
            changed: self.changed,
            uncertain: likeliest.is_some(),
        }
    }
}
