//! Reading Codex's transcripts. They carry no format version, so each form is told by its shape.
//!
//! Most things are written twice, as a response item and as an event. Prompts are taken from events
//! and replies from response items. The two forms of a call are joined by its id.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Codex;
use super::calls::Calls;
use crate::host::json::Object;
use crate::host::transcript::parser::{Parser, Sink, TranscriptFiles, Transcripts, opens_with_any};
use crate::host::transcript::{Item, ItemKind, TranscriptInfo};
use crate::util::time::Timestamp;

/// How text with the user's role begins when the host wrote it.
const INJECTED: [&str; 9] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<user_shell_command>",
    "<subagent_notification>",
    "<turn_aborted>",
    "<hook_prompt",
    "<skill>",
    "<recommended_plugins>",
];

const LAST_NANOSECOND: i64 = 999_999_999;

impl Transcripts for Codex {
    const FILES: TranscriptFiles = TranscriptFiles {
        dirs: &["sessions", "archived_sessions"],
        endings: &[".jsonl", ".jsonl.zst"],
    };

    type Parser = CodexParser;
}

/// One line, with the kind and payload that it would have in the newest form.
struct RolloutLine<'a> {
    kind: &'a str,
    timestamp: &'a str,
    ordinal: Option<u64>,
    payload: Object<'a>,
}

impl<'a> RolloutLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        #[derive(Deserialize)]
        struct Written<'a> {
            #[serde(rename = "type", default)]
            kind: &'a str,
            #[serde(default)]
            timestamp: &'a str,
            ordinal: Option<u64>,
            #[serde(borrow)]
            payload: Option<Object<'a>>,
            #[serde(borrow)]
            id: Option<&'a RawValue>,
        }

        let written: Written<'a> = serde_json::from_str(line).ok()?;

        // In the oldest form, the whole line is the payload.
        let is_bare_header = written.kind.is_empty() && written.id.is_some();
        let (kind, payload) = match written.payload {
            Some(payload) => (written.kind, payload),
            None if is_bare_header => ("session_meta", Object::parse(line)?),
            None => ("response_item", Object::parse(line)?),
        };

        Some(Self {
            kind,
            timestamp: written.timestamp,
            ordinal: written.ordinal,
            payload,
        })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::host) struct CodexParser {
    has_read_header: bool,
    /// Whether the lines are those of the parent's history, with which a fork opens.
    is_replaying: bool,
    first_own_ordinal: Option<u64>,
    has_prompt_events: bool,
    /// Text with the user's role. It counts as a prompt unless an event follows to give the prompt.
    possible_prompt: Option<Item>,
    total_tokens: Option<u64>,
    calls: Calls,
}

impl Parser for CodexParser {
    fn new(_path: &Path, _info: &mut TranscriptInfo) -> Self {
        Self::default()
    }

    fn read_line(&mut self, line: &str, sink: &mut Sink<'_>) -> bool {
        let Some(entry) = RolloutLine::parse(line) else {
            return false;
        };

        if entry.kind == "session_meta" {
            self.read_header(&entry.payload, sink.info);
        }

        if self.is_replayed(&entry, sink.info) {
            // The parent's tokens are not counted, but the fork's total goes on from them.
            if entry.payload.word("type") == "token_count" {
                self.advance_tokens(&entry.payload);
            }
            return true;
        }

        sink.set_time(Timestamp::parse(entry.timestamp));
        match entry.kind {
            "response_item" => self.read_response(&entry.payload, sink),
            "event_msg" => self.read_event(&entry.payload, sink),
            "compacted" => sink.push(Item::new(ItemKind::Compaction, "")),
            _ => {}
        }
        true
    }

    fn flush(&mut self, sink: &mut Sink<'_>) {
        self.flush_possible_prompt(sink);
        self.calls.flush(sink);
    }
}

impl CodexParser {
    fn read_header(&mut self, header: &Object<'_>, info: &mut TranscriptInfo) {
        let id = header.word("id");

        if self.has_read_header {
            // Another session's header, before any prompt, begins the copy of a parent's history.
            if id != info.session.id && info.prompts == 0 {
                self.is_replaying = true;
            }
            return;
        }
        self.has_read_header = true;
        self.first_own_ordinal = header.get("subagent_history_start_ordinal");

        if !id.is_empty() {
            info.session.id = id.to_owned();
        }
        info.cwd = header.text("cwd");
        info.started = header.time("timestamp");

        let source = header.object("source");
        let spawn = source.object("subagent").object("thread_spawn");
        info.is_subagent = source.raw("subagent").is_some();
        info.parent = spawn
            .string("parent_thread_id")
            .or_else(|| header.string("forked_from_id"));
    }

    /// Whether the line is a copy from the parent's history.
    fn is_replayed(&mut self, entry: &RolloutLine<'_>, info: &TranscriptInfo) -> bool {
        if let Some(ordinal) = entry.ordinal
            && let Some(first_own) = self.first_own_ordinal
        {
            return ordinal < first_own;
        }

        let may_have_copies = info.parent.is_some() || self.is_replaying;
        if may_have_copies && entry.payload.word("type") == "task_started" {
            self.is_replaying = began_before_session(&entry.payload, info);
        }
        self.is_replaying
    }

    /// Takes in a `token_count` event, and returns the tokens used since the one before.
    ///
    /// The total in these events repeats, restarts, and may begin at a parent's total.
    fn advance_tokens(&mut self, event: &Object<'_>) -> Option<u64> {
        let usage = event.object("info");
        let total: u64 = usage.object("total_token_usage").get("total_tokens")?;

        if let Some(before) = self.total_tokens.replace(total)
            && total >= before
        {
            return Some(total - before);
        }
        let last_request = usage.object("last_token_usage").get("total_tokens");
        Some(last_request.unwrap_or(total))
    }

    fn read_response(&mut self, item: &Object<'_>, sink: &mut Sink<'_>) {
        let kind = item.word("type");
        match (kind, item.word("role")) {
            ("message", "user") => return self.read_user_role(item, sink),
            ("message", "developer" | "system") | ("", _) => return,
            _ => {}
        }

        // The model has answered, so no event will follow for the text before.
        self.flush_possible_prompt(sink);

        match kind {
            "message" => sink.push(Item::new(ItemKind::Reply, &item.text("content"))),
            "reasoning" => sink.push(Item::new(ItemKind::Reasoning, &item.text("summary"))),
            "function_call" | "custom_tool_call" | "local_shell_call" => {
                self.calls.read_call(item, sink);
            }
            "function_call_output" | "custom_tool_call_output" => {
                self.calls.read_result(item, sink);
            }
            "web_search_call" => {
                let search = item.object("action").describe_call("web_search");
                sink.push(Item::new(ItemKind::Tool, &search));
            }
            _ => {}
        }
    }

    fn read_user_role(&mut self, item: &Object<'_>, sink: &mut Sink<'_>) {
        if self.has_prompt_events {
            return;
        }

        let (injected, typed): (Vec<String>, Vec<String>) = item
            .texts("content")
            .into_iter()
            .partition(|text| opens_with_any(text, &INJECTED));

        if sink.info.cwd.is_empty()
            && let Some(cwd) = injected.iter().find_map(|text| stated_cwd(text))
        {
            sink.info.cwd = cwd.to_owned();
        }
        if typed.is_empty() {
            return;
        }

        // The oldest form has no times and no events, so there an earlier text was a prompt too.
        let latest = sink.dated(prompt(&typed.join("\n")));
        if let Some(earlier) = self.possible_prompt.replace(latest)
            && earlier.at.is_none()
        {
            sink.push(earlier);
        }
    }

    fn read_event(&mut self, event: &Object<'_>, sink: &mut Sink<'_>) {
        match event.word("type") {
            "user_message" if matches!(event.word("kind"), "" | "plain") => {
                self.read_prompt_event(&event.text("message"), sink);
            }
            "item_completed" => {
                let item = event.object("item");
                if item.word("type") == "UserMessage" {
                    self.read_prompt_event(&item.text("content"), sink);
                } else {
                    self.calls.read_event(item.word("id"), &item, sink);
                }
            }
            "token_count" => {
                if let Some(tokens) = self.advance_tokens(event) {
                    sink.add_tokens(tokens);
                }
            }
            "thread_name_updated" => {
                if let Some(name) = event.string("thread_name") {
                    sink.set_title(&name);
                }
            }
            "task_complete" | "turn_aborted" => self.flush(sink),
            _ => self.calls.read_event(event.word("call_id"), event, sink),
        }
    }

    fn read_prompt_event(&mut self, text: &str, sink: &mut Sink<'_>) {
        self.has_prompt_events = true;
        self.possible_prompt = None;
        sink.push(prompt(text));
    }

    fn flush_possible_prompt(&mut self, sink: &mut Sink<'_>) {
        if let Some(prompt) = self.possible_prompt.take() {
            sink.push(prompt);
        }
    }
}

/// An editor puts its open files and selection ahead of what the person typed.
fn prompt(text: &str) -> Item {
    let typed = match text.split_once("## My request for Codex:") {
        Some((_, request)) => request.trim(),
        None => text,
    };
    Item::new(ItemKind::Prompt, typed)
}

/// The directory in the context that Codex gives the model. The oldest header lacks it.
fn stated_cwd(context: &str) -> Option<&str> {
    let (_, rest) = context
        .split_once("<cwd>")
        .or_else(|| context.split_once("Current working directory: "))?;
    rest.split(['<', '\n']).next()
}

/// Copied lines get new times, but a copied turn keeps its id and its stated start.
fn began_before_session(turn: &Object<'_>, info: &TranscriptInfo) -> bool {
    let turn_began = time_of_id(turn.word("turn_id")).or_else(|| stated_start(turn));
    let session_began = time_of_id(&info.session.id).or(info.started);

    match (turn_began, session_began) {
        (Some(turn_began), Some(session_began)) => turn_began < session_began,
        _ => false,
    }
}

/// The start is in whole seconds. It is rounded up, so that a session's first turn is its own.
fn stated_start(turn: &Object<'_>) -> Option<Timestamp> {
    let seconds = turn.get("started_at")?;
    Some(Timestamp::from_unix(seconds, LAST_NANOSECOND))
}

/// The time in a version 7 UUID, `TTTTTTTT-TTTT-7…`, whose `T`s are milliseconds in hex.
fn time_of_id(id: &str) -> Option<Timestamp> {
    if id.get(14..15)? != "7" {
        return None;
    }

    let digits = id.get(..13)?.replace('-', "");
    let millis = i64::from_str_radix(&digits, 16).ok()?;
    let nanos = millis % 1_000 * 1_000_000;
    Some(Timestamp::from_unix(millis / 1_000, nanos))
}
