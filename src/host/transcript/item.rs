//! What a transcript holds, whichever host wrote it. The order of fields and variants is on disk.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::ledger::{Outcome, SessionId};
use crate::util::redact::redact;
use crate::util::time::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Prompt,
    Reply,
    Reasoning,
    Command,
    /// An MCP call, or a call of any other tool.
    Tool,
    /// An edit. The text is the file's path, and the output is the diff.
    Change,
    Compaction,
    Subagent,
    /// What a model wrote about a transcript. No transcript holds one.
    Summary,
}

impl ItemKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Prompt => "prompt",
            Self::Reply => "reply",
            Self::Reasoning => "reasoning",
            Self::Command => "command",
            Self::Tool => "tool",
            Self::Change => "change",
            Self::Compaction => "compaction",
            Self::Subagent => "subagent",
            Self::Summary => "summary",
        }
    }

    /// Whether this is prose by a person or a model.
    pub fn is_talk(self) -> bool {
        matches!(
            self,
            Self::Prompt | Self::Reply | Self::Reasoning | Self::Summary
        )
    }
}

/// One thing that was said or done in a session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub at: Option<Timestamp>,
    pub kind: ItemKind,
    /// This is always redacted.
    pub text: String,
    /// This is redacted only by [`Item::redacted`], because the index keeps just a little of it.
    pub output: String,
    pub outcome: Outcome,
}

impl Item {
    pub fn new(kind: ItemKind, text: &str) -> Self {
        Self {
            at: None,
            kind,
            text: redact(text).into_owned(),
            output: String::new(),
            outcome: Outcome::Unknown,
        }
    }

    pub(in crate::host) fn with_output(self, output: String) -> Self {
        Self { output, ..self }
    }

    pub(in crate::host) fn with_outcome(self, outcome: Outcome) -> Self {
        Self { outcome, ..self }
    }

    /// The item with its output redacted too.
    pub fn redacted(self) -> Self {
        Self {
            output: redact(&self.output).into_owned(),
            ..self
        }
    }
}

/// What a transcript says about its session as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TranscriptInfo {
    pub session: SessionId,
    pub cwd: String,
    /// The session that this one was forked from, or that started it.
    pub parent: Option<String>,
    pub is_subagent: bool,
    pub title: String,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub prompts: u32,
    /// The files that it edited.
    pub files: BTreeSet<String>,
    /// The tokens that it used, without those of a history that it copied.
    pub tokens: Option<u64>,
    pub unreadable_lines: u32,
}
