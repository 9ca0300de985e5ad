//! The tool calls in Codex's transcripts, each joined with its result.
//!
//! A call is written as a request and a result, and often once more as an event that tells all of
//! it. Whichever form is complete first is kept.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::patches::{self, changes_of_event, changes_of_patch};
use crate::host::json::Object;
use crate::host::transcript::parser::Sink;
use crate::host::transcript::pending::PendingCalls;
use crate::host::transcript::{Item, ItemKind};
use crate::ledger::Outcome;

const MAX_ANSWERED: usize = 32;
/// A command that is still running is given out once it has printed this much.
const MAX_HELD_OUTPUT_BYTES: usize = 1 << 20;
/// An `Output:` line further down than this is part of what the command printed.
const MAX_HEADER_BYTES: usize = 400;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Calls {
    /// Calls wait under their own id, and commands that still run under their process's.
    pending: PendingCalls,
    /// The latest calls that were given out with their results, so that their events are skipped.
    answered: VecDeque<String>,
    /// The id of a code mode script that has not yet made a call of its own.
    script: Option<String>,
    /// The process that each `write_stdin` call asks about, by the call's id.
    polls: BTreeMap<String, String>,
}

impl Calls {
    pub fn read_call(&mut self, call: &Object<'_>, sink: &mut Sink<'_>) {
        let id = call.word("call_id");
        let name = call.word("name");
        let input = call.text("input");

        // A function's arguments are JSON inside a string, and a shell call's are its `action`.
        let arguments_text = call.string("arguments");
        let arguments = match &arguments_text {
            Some(json) => Object::parse(json).unwrap_or_default(),
            None => call.object("action"),
        };
        let cwd = Path::new(&sink.info.cwd).join(arguments.text("workdir"));

        let items = match (name, command_in(&arguments)) {
            ("apply_patch", _) => changes_of_patch(&(input + &arguments.text("input")), &cwd),
            ("write_stdin", _) => {
                let process = arguments.raw("session_id").unwrap_or_default();
                self.polls.insert(id.to_owned(), process.to_owned());
                return;
            }
            ("exec", None) => {
                self.script = Some(id.to_owned());
                vec![Item::new(ItemKind::Tool, &format!("exec\n{input}"))]
            }
            ("spawn_agent", _) => vec![Item::new(ItemKind::Subagent, &arguments.text("message"))],
            (_, Some(command)) => match patches::in_command(&command) {
                Some(patch) => changes_of_patch(patch, &cwd),
                None => vec![Item::new(ItemKind::Command, &command)],
            },
            (_, None) => {
                let text = format!("{}\n{input}", arguments.describe_call(name));
                vec![Item::new(ItemKind::Tool, text.trim_end())]
            }
        };
        self.pending.hold(id, items, sink);
    }

    pub fn read_result(&mut self, response: &Object<'_>, sink: &mut Sink<'_>) {
        let id = response.word("call_id");
        let polled_process = self.polls.remove(id);
        let Some(items) = self.pending.take(polled_process.as_deref().unwrap_or(id)) else {
            return;
        };

        let result = CallResult::parse(response.text("output"));
        for mut item in items {
            if item.kind == ItemKind::Change {
                sink.push(item.with_outcome(result.outcome_of_patch()));
                continue;
            }

            item.output += &result.output;
            if let Some(process) = &result.running_process
                && item.output.len() < MAX_HELD_OUTPUT_BYTES
            {
                self.pending.hold(process, vec![item], sink);
                return;
            }
            sink.push(item.with_outcome(result.outcome));
        }

        self.answered.push_front(id.to_owned());
        self.answered.truncate(MAX_ANSWERED);
    }

    /// Takes in an event. One that tells a whole call replaces that call's other form.
    pub fn read_event(&mut self, id: &str, event: &Object<'_>, sink: &mut Sink<'_>) {
        let items = match event.word("type") {
            "CommandExecution" | "exec_command_end" => {
                self.pending.take(event.word("process_id"));
                vec![finished_command(event)]
            }
            "FileChange" | "patch_apply_end" => changes_of_event(event, Path::new(&sink.info.cwd)),
            "McpToolCall" => {
                let has_failed = event.word("status") == "failed";
                vec![mcp_call(event, &event.object("result"), has_failed)]
            }
            "mcp_tool_call_end" => {
                let call = event.object("invocation");
                let result = event.object("result");
                let has_failed = result.raw("Ok").is_none();
                vec![mcp_call(&call, &result.object("Ok"), has_failed)]
            }
            _ => return,
        };

        let is_blank = items.iter().all(|item| item.text.is_empty());
        let is_answered = self.answered.iter().any(|answered| answered == id);
        if is_blank || is_answered {
            return;
        }

        // An event that matches no request comes from a script, and is shown in the script's place.
        if self.pending.take(id).is_none()
            && let Some(script) = self.script.take()
        {
            self.pending.take(&script);
        }
        sink.push_all(items);
    }

    pub fn flush(&mut self, sink: &mut Sink<'_>) {
        self.polls.clear();
        self.pending.flush(sink);
    }
}

/// What the text of a call's result says.
struct CallResult {
    output: String,
    outcome: Outcome,
    /// The id by which a command that has not ended is polled.
    running_process: Option<String>,
}

impl CallResult {
    fn parse(text: String) -> Self {
        if let Some(result) = Self::from_json(&text).or_else(|| Self::from_header(&text)) {
            return result;
        }
        Self {
            output: text,
            outcome: Outcome::Unknown,
            running_process: None,
        }
    }

    fn from_json(text: &str) -> Option<Self> {
        let json = Object::parse(text)?;
        let code = json.object("metadata").get("exit_code")?;
        Some(Self {
            output: json.text("output"),
            outcome: Outcome::of_exit_code(code),
            running_process: None,
        })
    }

    /// Programs print "exit code" too, so only the lines above the output are searched.
    fn from_header(text: &str) -> Option<Self> {
        let (header, output) = text.split_once("\nOutput:")?;
        if header.len() >= MAX_HEADER_BYTES {
            return None;
        }
        let after = |label: &str| header.lines().find_map(|line| line.strip_prefix(label));

        let code = after("Process exited with code ").or_else(|| after("Exit code: "));
        let outcome = match code.and_then(|code| code.parse().ok()) {
            Some(code) => Outcome::of_exit_code(code),
            None if after("Script failed").is_some() => Outcome::Failed,
            None => Outcome::Unknown,
        };

        Some(Self {
            output: output.trim_start_matches('\n').to_owned(),
            outcome,
            running_process: after("Process running with session ID ").map(str::to_owned),
        })
    }

    fn outcome_of_patch(&self) -> Outcome {
        if self.outcome == Outcome::Passed || self.output.contains("Success. Updated") {
            Outcome::Passed
        } else {
            Outcome::Failed
        }
    }
}

/// The command line in a call's arguments, if it is a shell call.
fn command_in(arguments: &Object<'_>) -> Option<String> {
    arguments
        .string("cmd")
        .or_else(|| arguments.string("command"))
        .or_else(|| command_from_argv(arguments))
}

/// A command that is given as a list of words, without the shell that wraps it.
fn command_from_argv(object: &Object<'_>) -> Option<String> {
    let argv: Vec<String> = object.get("command")?;
    if let [_shell, flag, script] = argv.as_slice()
        && matches!(flag.as_str(), "-c" | "-lc" | "-Command")
    {
        return Some(script.clone());
    }
    Some(argv.join(" "))
}

fn finished_command(event: &Object<'_>) -> Item {
    let command = command_from_argv(event).unwrap_or_else(|| event.text("command"));
    let code = event.get("exit_code");

    Item::new(ItemKind::Command, &command)
        .with_output(event.text("aggregated_output"))
        .with_outcome(code.map_or(Outcome::Unknown, Outcome::of_exit_code))
}

fn mcp_call(call: &Object<'_>, result: &Object<'_>, has_failed: bool) -> Item {
    let server = call.word("server");
    let name = format!("{server}.{}", call.word("tool"));
    let text = call.object("arguments").describe_call(&name);

    // Our own server only repeats what is stored already.
    let output = if server == "hookledger" {
        String::new()
    } else {
        result.text("content")
    };
    let outcome = if has_failed || result.is_true("isError") {
        Outcome::Failed
    } else {
        Outcome::Passed
    };

    Item::new(ItemKind::Tool, &text)
        .with_output(output)
        .with_outcome(outcome)
}
