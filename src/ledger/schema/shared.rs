//! What agents and people put into the ledger on purpose, and the checks that they ran.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Actor, Outcome};
use crate::util::area::Area;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// An enum whose lowercase names are typed on the command line, stored, and shown.
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident),* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(Serialize, Deserialize, clap::ValueEnum)]
        #[serde(rename_all = "lowercase")]
        pub enum $name { $($(#[$variant_meta])* $variant),* }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(&format!("{self:?}").to_lowercase())
            }
        }
    };
}

named_enum!(
    /// From the most to the least likely to matter in any session.
    NoteKind { Preference, Decision, #[default] Lesson, Pattern, Fix }
);
named_enum!(Priority {
    High,
    #[default]
    Medium,
    Low
});
named_enum!(TaskStatus {
    Active,
    #[default]
    Open,
    Blocked,
    Done
});

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub area: Area,
    pub until: Timestamp,
    pub reason: String,
    pub task: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub to: Actor,
    pub text: String,
    /// Written by hookledger about a subagent, not by the sender.
    #[serde(default)]
    pub is_report: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    pub id: u32,
    pub kind: NoteKind,
    pub text: String,
    pub tags: Vec<String>,
    pub paths: Vec<Area>,
    /// It goes into every briefing, before the others.
    pub important: bool,
    pub replaces: Option<u32>,
    /// A key of the replaced note's text, by which its exported record is retired too.
    pub retires: Option<u32>,
    /// Drawn from a session's summary by a model, not chosen by anyone.
    pub model_written: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub id: u32,
    pub title: String,
    pub details: String,
    pub priority: Priority,
    pub status: TaskStatus,
    pub depends_on: Vec<u32>,
    pub paths: Vec<Area>,
    pub owner: Option<Actor>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Handover {
    pub done: String,
    pub next: String,
    pub files: Vec<RepoPath>,
    pub checks: Vec<String>,
}

named_enum!(CheckKind {
    #[default]
    Test,
    Types,
    Lint,
    Build
});

/// One check that a call was seen to run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckRun {
    pub command: String,
    pub dir: RepoPath,
    /// `None` for a declared check of no known kind.
    pub kind: Option<CheckKind>,
    /// A key of the declared command that it is a run of.
    pub declared: Option<u32>,
    pub outcome: Outcome,
    /// Only a part of the suite ran.
    pub partial: bool,
    pub began: Timestamp,
    /// Files that changed during the call, but before the check or by it.
    pub excused: Vec<RepoPath>,
}
