//! Reading Claude Code's transcripts.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Claude;
use crate::host::json::Object;
use crate::host::transcript::parser::{
    Parser, Sink, TranscriptFiles, Transcripts, diff_lines, opens_with_any,
};
use crate::host::transcript::pending::PendingCalls;
use crate::host::transcript::{Item, ItemKind, TranscriptInfo};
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

const TOKEN_COUNTS: [&str; 4] = [
    "input_tokens",
    "output_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
];

impl Transcripts for Claude {
    const FILES: TranscriptFiles = TranscriptFiles {
        dirs: &["projects"],
        endings: &[".jsonl", ".jsonl.zst"],
    };

    type Parser = ClaudeParser;
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::host) struct ClaudeParser {
    pending: PendingCalls,
    /// The latest message of the model. It spans several lines, each with its tokens so far.
    message_id: String,
    message_tokens: u64,
    /// When this session was first given input. A fork copies older lines with their times.
    opened: Option<Timestamp>,
}

impl Parser for ClaudeParser {
    fn new(path: &Path, info: &mut TranscriptInfo) -> Self {
        info.parent = parent_of_subagent(path);
        info.is_subagent = info.session.id.starts_with("agent-");
        Self::default()
    }

    fn read_line(&mut self, line: &str, sink: &mut Sink<'_>) -> bool {
        let Some(line) = Object::parse(line) else {
            return false;
        };

        if sink.info.cwd.is_empty() {
            sink.info.cwd = line.text("cwd");
        }

        // A line that names its origin is a fork's copy, which is counted in the original.
        match line.object("forkedFrom").string("sessionId") {
            Some(origin) => sink.info.parent = Some(origin),
            None => self.read_own_line(&line, sink),
        }
        true
    }

    fn flush(&mut self, sink: &mut Sink<'_>) {
        self.pending.flush(sink);
    }
}

impl ClaudeParser {
    fn read_own_line(&mut self, line: &Object<'_>, sink: &mut Sink<'_>) {
        let at = line.time("timestamp");
        let is_copied = at.is_some() && at < self.opened;

        match line.word("type") {
            "queue-operation" if sink.info.started.is_none() => self.opened = self.opened.or(at),
            "ai-title" => read_title(line, "aiTitle", sink),
            "custom-title" => read_title(line, "customTitle", sink),
            _ if is_copied => {}
            "system" if line.word("subtype") == "compact_boundary" => {
                sink.set_time(at);
                sink.push(Item::new(ItemKind::Compaction, ""));
            }
            "assistant" => {
                sink.set_time(at);
                self.read_assistant(&line.object("message"), sink);
            }
            "user" => {
                sink.set_time(at);
                if !line.is_true("isMeta") && !line.is_true("isCompactSummary") {
                    self.read_user(&line.object("message"), sink);
                }
            }
            _ => {}
        }
    }

    fn read_assistant(&mut self, message: &Object<'_>, sink: &mut Sink<'_>) {
        self.count_tokens(message, sink);

        for block in message.objects("content") {
            match block.word("type") {
                "text" => sink.push(Item::new(ItemKind::Reply, &block.text("text"))),
                "thinking" => sink.push(Item::new(ItemKind::Reasoning, &block.text("thinking"))),
                "tool_use" => {
                    let items = vec![call(&block)];
                    self.pending.hold(block.word("id"), items, sink);
                }
                _ => {}
            }
        }
    }

    fn count_tokens(&mut self, message: &Object<'_>, sink: &mut Sink<'_>) {
        let usage = message.object("usage");
        let counts = TOKEN_COUNTS.iter().filter_map(|key| usage.get(key));
        let Some(tokens) = counts.reduce(u64::saturating_add) else {
            return;
        };

        let id = message.word("id");
        if id != self.message_id {
            self.message_id = id.to_owned();
            self.message_tokens = 0;
        }
        sink.add_tokens(tokens.saturating_sub(self.message_tokens));
        self.message_tokens = self.message_tokens.max(tokens);
    }

    /// A message with the user's role holds tools' results as well as what the person typed.
    fn read_user(&mut self, message: &Object<'_>, sink: &mut Sink<'_>) {
        let mut texts = Vec::new();
        if let Some(text) = message.string("content") {
            texts.push(text);
        }
        for block in message.objects("content") {
            if block.word("type") == "tool_result" {
                self.read_result(&block, sink);
            }
            if let Some(text) = block.string("text") {
                texts.push(text);
            }
        }

        texts.retain(|text| !opens_with_any(text, &INJECTED));
        if !texts.is_empty() {
            self.flush(sink);
            sink.push(Item::new(ItemKind::Prompt, &texts.join("\n")));
        }
    }

    fn read_result(&mut self, result: &Object<'_>, sink: &mut Sink<'_>) {
        let Some(items) = self.pending.take(result.word("tool_use_id")) else {
            return;
        };

        let output = result.text("content");
        let outcome = if result.is_true("is_error") {
            Outcome::Failed
        } else if output.starts_with("Command running in background") {
            Outcome::Unknown
        } else {
            Outcome::Passed
        };

        for mut item in items {
            // An edit's output is its diff, and our own server only repeats what is stored already.
            let is_ours = item.text.starts_with("mcp__hookledger__");
            if item.kind != ItemKind::Change && !is_ours {
                item.output.clone_from(&output);
            }
            sink.push(item.with_outcome(outcome));
        }
    }
}

/// A subagent's file is `SESSION/subagents/agent-ID.jsonl`.
fn parent_of_subagent(path: &Path) -> Option<String> {
    let subagents = path.ancestors().find(|dir| dir.ends_with("subagents"))?;
    let session = subagents.parent()?.file_name()?;
    Some(session.to_string_lossy().into_owned())
}

fn read_title(line: &Object<'_>, key: &str, sink: &mut Sink<'_>) {
    if let Some(title) = line.string(key) {
        sink.set_title(&title);
    }
}

fn call(block: &Object<'_>) -> Item {
    let name = block.word("name");
    let input = block.object("input");
    let change = |path_key: &str, diff: String| {
        Item::new(ItemKind::Change, &input.text(path_key)).with_output(diff)
    };

    match name {
        "Bash" => Item::new(ItemKind::Command, &input.text("command")),
        "Edit" => change("file_path", diff_of_edit(&input)),
        "MultiEdit" => {
            let diff = input.objects("edits").iter().map(diff_of_edit).collect();
            change("file_path", diff)
        }
        "Write" => change("file_path", diff_lines('+', &input.text("content"))),
        "NotebookEdit" => change("notebook_path", diff_lines('+', &input.text("new_source"))),
        "Task" | "Agent" => Item::new(ItemKind::Subagent, &input.text("prompt")),
        _ => Item::new(ItemKind::Tool, &input.describe_call(name)),
    }
}

fn diff_of_edit(edit: &Object<'_>) -> String {
    diff_lines('-', &edit.text("old_string")) + &diff_lines('+', &edit.text("new_string"))
}
