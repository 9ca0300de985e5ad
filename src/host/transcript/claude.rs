//! Claude Code's transcripts.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::json::Object;
use super::pending::{Pending, marked};
use super::{Item, ItemKind, Sink, TranscriptInfo};
use crate::ledger::Outcome;
use crate::util::time::Timestamp;

/// How text with the user's role begins when the host wrote it.
const INJECTED: [&str; 8] = [
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<task-notification>",
    "<system-reminder>",
    "<bash-",
    "<ide_",
    "[Request interrupted",
];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Transcript {
    pending: Pending,
    /// One message spans several lines, each with its tokens so far.
    message: (String, u64),
    /// When this session was first given input. A fork copies older lines with their times.
    opened: Option<Timestamp>,
}

fn call(block: &Object<'_>) -> Item {
    let (name, input) = (block.word("name"), block.object("input"));
    let edit = |edit: &Object<'_>| {
        marked('-', &edit.text("old_string")) + &marked('+', &edit.text("new_string"))
    };
    let change = |key: &str, diff: String| {
        Item::new(ItemKind::Change, &input.text(key)).with_result(diff, Outcome::Unknown)
    };
    match name {
        "Bash" => Item::new(ItemKind::Command, &input.text("command")),
        "Edit" => change("file_path", edit(&input)),
        "MultiEdit" => change(
            "file_path",
            input.objects("edits").iter().map(edit).collect(),
        ),
        "Write" => change("file_path", marked('+', &input.text("content"))),
        "NotebookEdit" => change("notebook_path", marked('+', &input.text("new_source"))),
        "Task" | "Agent" => Item::new(ItemKind::Subagent, &input.text("prompt")),
        _ => Item::new(ItemKind::Tool, &input.describe(name)),
    }
}

impl Transcript {
    /// A subagent's file is `SESSION/subagents/agent-ID.jsonl`.
    pub fn new(path: &Path, info: &mut TranscriptInfo) -> Self {
        let session = path
            .ancestors()
            .find(|dir| dir.ends_with("subagents"))
            .and_then(Path::parent);
        info.parent = session
            .and_then(Path::file_name)
            .map(|name| name.to_string_lossy().into_owned());
        info.is_subagent = info.session.id.starts_with("agent-");
        Self::default()
    }

    pub fn read(&mut self, line: &str, sink: &mut Sink<'_>) -> Option<()> {
        let line = Object::parse(line)?;
        let (kind, at) = (line.word("type"), line.time("timestamp"));
        if sink.info.cwd.is_empty() {
            sink.info.cwd = line.text("cwd");
        }
        if let Some(origin) = line.object("forkedFrom").string("sessionId") {
            sink.info.parent = Some(origin);
            return Some(());
        }
        match kind {
            "queue-operation" if sink.info.started.is_none() => self.opened = self.opened.or(at),
            "ai-title" => line
                .string("aiTitle")
                .iter()
                .for_each(|title| sink.set_title(title)),
            "custom-title" => line
                .string("customTitle")
                .iter()
                .for_each(|title| sink.set_title(title)),
            _ if at.is_some() && at < self.opened => {}
            "system" if line.word("subtype") == "compact_boundary" => {
                sink.set_time(at);
                sink.push(Item::new(ItemKind::Compaction, ""));
            }
            "user" | "assistant" => {
                sink.set_time(at);
                let message = line.object("message");
                if kind == "assistant" {
                    self.read_assistant(&message, sink);
                } else if !line.is("isMeta") && !line.is("isCompactSummary") {
                    self.read_user(&message, sink);
                }
            }
            _ => {}
        }
        Some(())
    }

    fn read_assistant(&mut self, message: &Object<'_>, sink: &mut Sink<'_>) {
        let (id, usage) = (message.word("id"), message.object("usage"));
        let keys = [
            "input_tokens",
            "output_tokens",
            "cache_creation_input_tokens",
            "cache_read_input_tokens",
        ];
        if let Some(tokens) = keys
            .iter()
            .filter_map(|key| usage.get(key))
            .reduce(u64::saturating_add)
        {
            let counted = if self.message.0 == id {
                self.message.1
            } else {
                0
            };
            sink.add_tokens(tokens.saturating_sub(counted));
            self.message = (id.into(), tokens.max(counted));
        }
        for block in message.objects("content") {
            match block.word("type") {
                "text" => sink.push(Item::new(ItemKind::Reply, &block.text("text"))),
                "thinking" => sink.push(Item::new(ItemKind::Reasoning, &block.text("thinking"))),
                "tool_use" => self
                    .pending
                    .hold(block.word("id"), vec![call(&block)], sink),
                _ => {}
            }
        }
    }

    fn read_user(&mut self, message: &Object<'_>, sink: &mut Sink<'_>) {
        let blocks = message.objects("content");
        for result in blocks
            .iter()
            .filter(|block| block.word("type") == "tool_result")
        {
            let output = result.text("content");
            let outcome = match result.is("is_error") {
                true => Outcome::Failed,
                false if output.starts_with("Command running in background") => Outcome::Unknown,
                false => Outcome::Passed,
            };
            for item in self
                .pending
                .take(result.word("tool_use_id"))
                .unwrap_or_default()
            {
                let keeps_output =
                    item.kind == ItemKind::Change || item.text.starts_with("mcp__hookledger__");
                sink.push(if keeps_output {
                    Item { outcome, ..item }
                } else {
                    item.with_result(output.clone(), outcome)
                });
            }
        }
        let texts = message
            .string("content")
            .into_iter()
            .chain(blocks.iter().filter_map(|block| block.string("text")));
        let typed: Vec<String> = texts
            .filter(|text| {
                !INJECTED
                    .iter()
                    .any(|mark| text.trim_start().starts_with(mark))
            })
            .collect();
        if !typed.is_empty() {
            self.end_turn(sink);
            sink.push(Item::new(ItemKind::Prompt, &typed.join("\n")));
        }
    }

    pub fn end_turn(&mut self, sink: &mut Sink<'_>) {
        self.pending.flush(sink);
    }
}
