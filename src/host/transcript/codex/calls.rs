//! Codex's tool calls: commands, patches, scripts and MCP calls, each joined with its result.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::host::transcript::json::Object;
use crate::host::transcript::pending::{Pending, marked};
use crate::host::transcript::{Item, ItemKind, Sink};
use crate::ledger::Outcome;
use crate::util::path::normalize;

const MAX_ANSWERED: usize = 32;
const MAX_HELD_OUTPUT_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Calls {
    pending: Pending,
    /// The latest calls that are told already, for the event that may follow a result.
    answered: VecDeque<String>,
    /// A code mode script that has not yet shown a call of its own.
    script: Option<String>,
    /// The process that each `write_stdin` call asks about.
    polls: BTreeMap<String, String>,
}

fn command_line(argv: &[String]) -> String {
    match argv {
        [_, flag, script] if matches!(flag.as_str(), "-c" | "-lc" | "-Command") => script.clone(),
        _ => argv.join(" "),
    }
}

fn change(cwd: &str, path: &str, diff: String) -> Item {
    let path = normalize(&Path::new(cwd).join(path));
    Item::new(ItemKind::Change, &path.to_string_lossy()).with_result(diff, Outcome::Unknown)
}

fn changes_of_patch(patch: &str, cwd: &str) -> Vec<Item> {
    let mut changes: Vec<Item> = Vec::new();
    for line in patch
        .lines()
        .take_while(|line| line.trim() != "*** End Patch")
    {
        match line
            .strip_prefix("*** ")
            .and_then(|header| header.split_once(": "))
        {
            Some((_, path)) => changes.push(change(cwd, path.trim(), String::new())),
            None => changes
                .last_mut()
                .into_iter()
                .for_each(|change| change.output.extend([line, "\n"])),
        }
    }
    changes
}

fn changes_of_event(event: &Object<'_>, cwd: &str) -> Vec<Item> {
    let changes: BTreeMap<String, Object<'_>> = event.get("changes").unwrap_or_default();
    let items = changes.iter().flat_map(|(path, file)| {
        let whole = || {
            marked(
                if file.word("type") == "delete" {
                    '-'
                } else {
                    '+'
                },
                &file.text("content"),
            )
        };
        let moved = file
            .string("move_path")
            .map(|to| change(cwd, &to, String::new()));
        [change(
            cwd,
            path,
            file.string("unified_diff").unwrap_or_else(whole),
        )]
        .into_iter()
        .chain(moved)
    });
    let is_failed =
        event.raw("success") == "false" || matches!(event.word("status"), "failed" | "declined");
    items
        .map(|item| Item {
            outcome: if is_failed {
                Outcome::Failed
            } else {
                Outcome::Passed
            },
            ..item
        })
        .collect()
}

/// The output, its outcome, and the process if it still runs. Programs print "exit code" too, so only the header counts.
fn parse_result(text: String) -> (String, Outcome, Option<String>) {
    if let Some(json) = Object::parse(&text)
        && let Some(code) = json.object("metadata").get("exit_code")
    {
        return (json.text("output"), Outcome::of_exit_code(code), None);
    }
    let Some((header, output)) = text
        .split_once("\nOutput:")
        .filter(|(header, _)| header.len() < 400)
    else {
        return (text, Outcome::Unknown, None);
    };
    let after = |mark: &str| header.lines().find_map(|line| line.strip_prefix(mark));
    let code = after("Process exited with code ")
        .or_else(|| after("Exit code: "))
        .and_then(|code| code.parse().ok());
    let outcome = code
        .or(after("Script failed").map(|_| 1))
        .map(Outcome::of_exit_code)
        .unwrap_or_default();
    (
        output.trim_start_matches('\n').into(),
        outcome,
        after("Process running with session ID ").map(str::to_owned),
    )
}

impl Calls {
    pub fn begin(&mut self, call: &Object<'_>, sink: &mut Sink<'_>) {
        let (id, name, input) = (call.word("call_id"), call.word("name"), call.text("input"));
        let arguments = call
            .string("arguments")
            .unwrap_or_else(|| call.raw("action").into());
        let arguments = Object::parse(&arguments).unwrap_or_default();
        let command = arguments
            .string("cmd")
            .or_else(|| arguments.string("command"));
        let command = command.or_else(|| {
            arguments
                .get::<Vec<String>>("command")
                .as_deref()
                .map(command_line)
        });
        let cwd = Path::new(&sink.info.cwd)
            .join(arguments.text("workdir"))
            .to_string_lossy()
            .into_owned();
        let items = match (name, command) {
            ("apply_patch", _) => changes_of_patch(&(input + &arguments.text("input")), &cwd),
            ("write_stdin", _) => {
                return drop(
                    self.polls
                        .insert(id.into(), arguments.raw("session_id").into()),
                );
            }
            ("exec", None) => {
                self.script = Some(id.into());
                vec![Item::new(ItemKind::Tool, &format!("exec\n{input}"))]
            }
            ("spawn_agent", _) => vec![Item::new(ItemKind::Subagent, &arguments.text("message"))],
            (_, Some(command)) => match command.split_once("*** Begin Patch") {
                Some((head, patch)) if head.replace('_', "").contains("applypatch") => {
                    changes_of_patch(patch, &cwd)
                }
                _ => vec![Item::new(ItemKind::Command, &command)],
            },
            _ => vec![Item::new(
                ItemKind::Tool,
                (arguments.describe(name) + "\n" + &input).trim_end(),
            )],
        };
        self.pending.hold(id, items, sink);
    }

    pub fn answer(&mut self, result: &Object<'_>, sink: &mut Sink<'_>) {
        let id = result.word("call_id");
        let Some(items) = self
            .pending
            .take(self.polls.remove(id).as_deref().unwrap_or(id))
        else {
            return;
        };
        let (output, outcome, process) = parse_result(result.text("output"));
        for mut item in items {
            if item.kind == ItemKind::Change {
                let is_applied = outcome == Outcome::Passed || output.contains("Success. Updated");
                sink.push(Item {
                    outcome: if is_applied {
                        Outcome::Passed
                    } else {
                        Outcome::Failed
                    },
                    ..item
                });
                continue;
            }
            item.output += &output;
            match process
                .as_ref()
                .filter(|_| item.output.len() < MAX_HELD_OUTPUT_BYTES)
            {
                Some(process) => return self.pending.hold(process, vec![item], sink),
                None => sink.push(Item { outcome, ..item }),
            }
        }
        self.answered.push_front(id.into());
        self.answered.truncate(MAX_ANSWERED);
    }

    /// An event that tells a whole call, and so takes the place of the call's other form.
    pub fn complete(&mut self, id: &str, event: &Object<'_>, sink: &mut Sink<'_>) {
        let mcp = |call: &Object<'_>, result: Object<'_>, is_failed: bool| {
            let name = format!("{}.{}", call.word("server"), call.word("tool"));
            let outcome = if is_failed || result.is("isError") {
                Outcome::Failed
            } else {
                Outcome::Passed
            };
            // What our own server answers is not memory.
            let output = if call.word("server") == "hookledger" {
                String::new()
            } else {
                result.text("content")
            };
            vec![
                Item::new(ItemKind::Tool, &call.object("arguments").describe(&name))
                    .with_result(output, outcome),
            ]
        };
        let items = match event.word("type") {
            "CommandExecution" | "exec_command_end" => {
                self.pending.take(event.word("process_id"));
                let command = event
                    .get::<Vec<String>>("command")
                    .map_or_else(|| event.text("command"), |argv| command_line(&argv));
                let outcome = event
                    .get("exit_code")
                    .map(Outcome::of_exit_code)
                    .unwrap_or_default();
                vec![
                    Item::new(ItemKind::Command, &command)
                        .with_result(event.text("aggregated_output"), outcome),
                ]
            }
            "FileChange" | "patch_apply_end" => changes_of_event(event, &sink.info.cwd),
            "McpToolCall" => mcp(
                event,
                event.object("result"),
                event.word("status") == "failed",
            ),
            "mcp_tool_call_end" => {
                let result = event.object("result");
                mcp(
                    &event.object("invocation"),
                    result.object("Ok"),
                    result.raw("Ok").is_empty(),
                )
            }
            _ => return,
        };
        if items.iter().all(|item| item.text.is_empty())
            || self.answered.iter().any(|answered| answered == id)
        {
            return;
        }
        self.pending
            .take(id)
            .or_else(|| self.pending.take(&self.script.take()?));
        items.into_iter().for_each(|item| sink.push(item));
    }

    pub fn flush(&mut self, sink: &mut Sink<'_>) {
        self.polls.clear();
        self.pending.flush(sink);
    }
}
