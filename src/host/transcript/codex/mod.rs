//! Every generation of Codex's rollouts, told apart by shape.
//!
//! Most things are written twice, as a response item and as an event. Prompts come from events and
//! replies from response items; a call's two forms are joined by its id.

mod calls;

use calls::Calls;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::json::Object;
use super::{Item, ItemKind, Sink};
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

#[derive(Deserialize)]
struct Envelope<'a> {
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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Rollout {
    has_identity: bool,
    /// A fork opens with a copy of its parent's history.
    is_replaying: bool,
    first_own_ordinal: Option<u64>,
    has_prompt_events: bool,
    /// Text with the user's role, which is a prompt only if no event follows to say so.
    possible_prompt: Option<Item>,
    total_tokens: Option<u64>,
    calls: Calls,
}

fn prompt(text: &str) -> Item {
    Item::new(
        ItemKind::Prompt,
        text.split_once("## My request for Codex:")
            .map_or(text, |(_, request)| request.trim()),
    )
}

/// The moment in a version 7 UUID.
fn time_of_id(id: &str) -> Option<Timestamp> {
    let millis = i64::from_str_radix(&id.get(..13)?.replace('-', ""), 16)
        .ok()
        .filter(|_| id.get(14..15) == Some("7"))?;
    Some(Timestamp::from_unix(
        millis / 1_000,
        millis % 1_000 * 1_000_000,
    ))
}

impl Rollout {
    pub fn read(&mut self, line: &str, sink: &mut Sink<'_>) -> Option<()> {
        let envelope: Envelope<'_> = serde_json::from_str(line).ok()?;
        let (kind, payload) = match envelope.payload {
            Some(payload) => (envelope.kind, payload),
            None if envelope.kind.is_empty() && envelope.id.is_some() => {
                ("session_meta", Object::parse(line)?)
            }
            None => ("response_item", Object::parse(line)?),
        };
        if kind == "session_meta" {
            self.read_meta(&payload, sink);
        }
        if self.is_replayed(envelope.ordinal, &payload, sink) {
            if payload.word("type") == "token_count" {
                self.new_tokens(&payload);
            }
            return Some(());
        }
        sink.set_time(Timestamp::parse(envelope.timestamp));
        match kind {
            "response_item" => self.read_response(&payload, sink),
            "event_msg" => self.read_event(&payload, sink),
            "compacted" => sink.push(Item::new(ItemKind::Compaction, "")),
            _ => {}
        }
        Some(())
    }

    fn read_meta(&mut self, meta: &Object<'_>, sink: &mut Sink<'_>) {
        let (info, id) = (&mut *sink.info, meta.word("id"));
        if std::mem::replace(&mut self.has_identity, true) {
            self.is_replaying |= id != info.session.id && info.prompts == 0;
            return;
        }
        let subagent = meta.object("source").get::<&RawValue>("subagent");
        let spawn = meta
            .object("source")
            .object("subagent")
            .object("thread_spawn");
        if !id.is_empty() {
            info.session.id = id.into();
        }
        info.cwd = meta.text("cwd");
        info.started = meta.time("timestamp");
        info.parent = spawn
            .string("parent_thread_id")
            .or_else(|| meta.string("forked_from_id"));
        info.is_subagent = subagent.is_some();
        self.first_own_ordinal = meta.get("subagent_history_start_ordinal");
    }

    /// Replayed lines have new times, but their turns keep the old ids.
    fn is_replayed(&mut self, ordinal: Option<u64>, payload: &Object<'_>, sink: &Sink<'_>) -> bool {
        if let Some((ordinal, first)) = ordinal.zip(self.first_own_ordinal) {
            return ordinal < first;
        }
        if payload.word("type") == "task_started" && sink.info.parent.is_some() | self.is_replaying
        {
            let stated = || {
                Some(Timestamp::from_unix(
                    payload.get("started_at")?,
                    999_999_999,
                ))
            };
            let began = time_of_id(payload.word("turn_id")).or_else(stated);
            let born = time_of_id(&sink.info.session.id).or(sink.info.started);
            self.is_replaying = began.zip(born).is_some_and(|(began, born)| began < born);
        }
        self.is_replaying
    }

    /// The counter repeats, restarts, and may begin at a parent's total.
    fn new_tokens(&mut self, event: &Object<'_>) -> Option<u64> {
        let info = event.object("info");
        let total: u64 = info.object("total_token_usage").get("total_tokens")?;
        match self.total_tokens.replace(total) {
            Some(before) if total >= before => Some(total - before),
            _ => Some(
                info.object("last_token_usage")
                    .get("total_tokens")
                    .unwrap_or(total),
            ),
        }
    }

    fn read_response(&mut self, item: &Object<'_>, sink: &mut Sink<'_>) {
        match (item.word("type"), item.word("role")) {
            ("message", "user") => return self.read_user_role(item, sink),
            ("message", "developer" | "system") | ("", _) => return,
            _ => self
                .possible_prompt
                .take()
                .into_iter()
                .for_each(|prompt| sink.push(prompt)),
        }
        match item.word("type") {
            "message" => sink.push(Item::new(ItemKind::Reply, &item.text("content"))),
            "reasoning" => sink.push(Item::new(ItemKind::Reasoning, &item.text("summary"))),
            "function_call" | "custom_tool_call" | "local_shell_call" => {
                self.calls.begin(item, sink)
            }
            "function_call_output" | "custom_tool_call_output" => self.calls.answer(item, sink),
            "web_search_call" => sink.push(Item::new(
                ItemKind::Tool,
                &item.object("action").describe("web_search"),
            )),
            _ => {}
        }
    }

    fn read_user_role(&mut self, item: &Object<'_>, sink: &mut Sink<'_>) {
        if self.has_prompt_events {
            return;
        }
        let is_injected = |text: &String| {
            INJECTED
                .iter()
                .any(|mark| text.trim_start().starts_with(mark))
        };
        let (injected, typed): (Vec<_>, Vec<_>) =
            item.texts("content").into_iter().partition(is_injected);
        let cwd = |text: &String| {
            let (_, rest) = text
                .split_once("<cwd>")
                .or_else(|| text.split_once("Current working directory: "))?;
            rest.split(['<', '\n']).next().map(str::to_owned)
        };
        if sink.info.cwd.is_empty() {
            sink.info.cwd = injected.iter().find_map(cwd).unwrap_or_default();
        }
        if !typed.is_empty() {
            let earlier = self.possible_prompt.replace(Item {
                at: sink.at,
                ..prompt(&typed.join("\n"))
            });
            // The oldest rollouts have no times, and no events either.
            earlier
                .into_iter()
                .filter(|earlier| earlier.at.is_none())
                .for_each(|earlier| sink.push(earlier));
        }
    }

    fn prompted(&mut self, text: &str, sink: &mut Sink<'_>) {
        (self.has_prompt_events, self.possible_prompt) = (true, None);
        sink.push(prompt(text));
    }

    fn read_event(&mut self, event: &Object<'_>, sink: &mut Sink<'_>) {
        match event.word("type") {
            "user_message" if matches!(event.word("kind"), "" | "plain") => {
                self.prompted(&event.text("message"), sink)
            }
            "item_completed" => match event.object("item") {
                item if item.word("type") == "UserMessage" => {
                    self.prompted(&item.text("content"), sink)
                }
                item => self.calls.complete(item.word("id"), &item, sink),
            },
            "token_count" => self
                .new_tokens(event)
                .into_iter()
                .for_each(|tokens| sink.add_tokens(tokens)),
            "thread_name_updated" => event
                .string("thread_name")
                .iter()
                .for_each(|name| sink.set_title(name)),
            "task_complete" | "turn_aborted" => self.end_turn(sink),
            _ => self.calls.complete(event.word("call_id"), event, sink),
        }
    }

    pub fn end_turn(&mut self, sink: &mut Sink<'_>) {
        self.possible_prompt
            .take()
            .into_iter()
            .for_each(|prompt| sink.push(prompt));
        self.calls.flush(sink);
    }
}
