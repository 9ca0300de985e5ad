//! Facts for the tests of the rules and of deciding, with no disk and no ledger behind them.

use super::facts::{Facts, HistoryFacts, Touch, VitalPlaces, WholeCallFacts};
use crate::ledger::schema::{Content, ObjectId, Store, VersionId, WorktreeId};
use crate::ledger::{Actor, Author, CallId, Host, SessionId};
use crate::session::Context;
use crate::shell::{self, Dirs, Effects, How};
use crate::util::time::Timestamp;

pub const NOW: Timestamp = Timestamp(1_000_000_000);
pub const DELETE: How = How::Delete { recursive: false };

pub fn actor(session: &str) -> Actor {
    SessionId::new(Host::OTHER, session).into()
}

/// An uncommitted file that `author` wrote, and what the call does to it.
pub fn touch(path: &str, how: How, author: &str) -> Touch {
    let content = Content {
        blob: ObjectId::parse(&[b'1'; 40]).unwrap(),
        mode: 0o100_644,
        size: 1,
        store: Store::Version(VersionId::of(b"x")),
    };
    Touch {
        worktree: WorktreeId::of("/home/me/project".as_ref()),
        path: path.into(),
        how,
        content: Some(content),
        authors: vec![Author {
            actor: actor(author),
            changed: Timestamp(100),
            uncertain: false,
        }],
        staged_only: false,
        is_kept: true,
        named: false,
    }
}

/// A call by the session `me`, in `/home/me/project`. Its command is only ever text.
pub struct Example {
    pub actor: Actor,
    pub context: Context,
    pub call: CallId,
    worktree: WorktreeId,
    effects: Effects,
}

impl Example {
    pub fn new(command: &str) -> Self {
        let project = "/home/me/project";
        Self {
            actor: actor("me"),
            context: Context::default(),
            call: CallId("second".into()),
            worktree: WorktreeId::of(project.as_ref()),
            effects: shell::analyze(
                command,
                Dirs {
                    cwd: project,
                    user_home: Some("/home/me"),
                    top: project,
                },
            ),
        }
    }

    pub fn facts(&self, touches: Vec<Touch>) -> Facts<'_> {
        Facts {
            actor: &self.actor,
            context: &self.context,
            call: &self.call,
            identity: 1,
            subject: "the call".into(),
            effects: &self.effects,
            worktree: &self.worktree,
            written: Some(touches.iter().map(|touch| touch.path.clone()).collect()),
            touches,
            touches_elsewhere: Vec::new(),
            claims: Vec::new(),
            path_entries: &[],
            spelling: Default::default(),
            unversioned: Vec::new(),
            unscanned_paths: 0,
            history: HistoryFacts::default(),
            whole_call: Some(WholeCallFacts {
                unexamined_worktrees: 0,
                vital_places: Some(VitalPlaces {
                    user_home: Some("/home/me".into()),
                    project_root: Some("/home/me/project".into()),
                    git_dir: Some("/home/me/project/.git".into()),
                    ledger_dir: "/home/me/.hookledger/projects/p".into(),
                    home: "/home/me/.hookledger".into(),
                }),
            }),
            peers: Vec::new(),
            can_ask: false,
        }
    }
}
