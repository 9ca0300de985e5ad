//! The real Claude Code, against a scripted model. Each request takes the script's next response.

use std::collections::VecDeque;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use super::model_server::{ModelServer, all_text, host_program};
use super::ran::Ran;
use super::repo::Repo;

const ALLOWED_TOOLS: &str =
    "Bash,Read,Write,Edit,NotebookEdit,Agent,EnterWorktree,ExitWorktree,mcp__hookledger";

#[derive(Clone)]
pub struct ToolUse {
    name: &'static str,
    input: Value,
}

/// The tool calls of one response. A response without any ends the turn.
pub type Response = Vec<ToolUse>;

pub fn tool(name: &'static str, input: Value) -> Response {
    vec![ToolUse { name, input }]
}

pub fn bash(command: &str) -> Response {
    tool("Bash", json!({"command": command}))
}

fn new_id(prefix: &str) -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("{prefix}_{:024}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// The events that open a content block, fill it and close it.
fn block_events(index: usize, block: Value, delta: Value) -> [Value; 3] {
    [
        json!({"type": "content_block_start", "index": index, "content_block": block}),
        json!({"type": "content_block_delta", "index": index, "delta": delta}),
        json!({"type": "content_block_stop", "index": index}),
    ]
}

/// A response as the Messages API streams it.
fn response_events(calls: Response) -> Vec<Value> {
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    let mut events = vec![json!({
        "type": "message_start",
        "message": {
            "id": new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": "scripted",
            "content": [],
            "usage": usage,
        },
    })];

    for (index, ToolUse { name, input }) in calls.iter().enumerate() {
        let block = json!({"type": "tool_use", "id": new_id("toolu"), "name": name, "input": {}});
        let delta = json!({"type": "input_json_delta", "partial_json": input.to_string()});
        events.extend(block_events(index, block, delta));
    }
    if calls.is_empty() {
        let block = json!({"type": "text", "text": ""});
        let delta = json!({"type": "text_delta", "text": "<summary>done</summary>"});
        events.extend(block_events(0, block, delta));
    }

    let reason = if calls.is_empty() {
        "end_turn"
    } else {
        "tool_use"
    };
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events
}

/// A request without tools is housekeeping, such as asking for a title.
fn is_part_of_turn(request: &Value) -> bool {
    request["tools"]
        .as_array()
        .is_some_and(|tools| !tools.is_empty())
}

fn model(script: Vec<Response>) -> ModelServer {
    let mut script = VecDeque::from(script);
    ModelServer::start("/v1/messages", move |request| {
        if is_part_of_turn(request) {
            response_events(script.pop_front().unwrap_or_default())
        } else {
            response_events(Response::new())
        }
    })
}

pub struct ClaudeRun {
    pub session: String,
    /// All that the model was given in its last request.
    pub last_input: String,
}

impl Repo {
    /// Claude Code on `PATH`, with the hooks installed.
    pub fn with_claude(self) -> Self {
        symlink(host_program("claude"), self.base.join("bin/claude")).unwrap();
        self.cli("install-hooks --host claude").ok();
        self
    }

    /// `claude -p`, talking only to `model` and printing an event for each hook.
    fn claude_command(&self, model: &ModelServer, args: &[&str]) -> Command {
        let mut command = self.command(self.base.join("bin/claude"));
        command
            .env("ANTHROPIC_API_KEY", "dummy-key")
            .env("ANTHROPIC_BASE_URL", model.url())
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .env("CLAUDE_CODE_TMPDIR", &self.env["TMPDIR"])
            .env("XDG_RUNTIME_DIR", &self.env["TMPDIR"])
            .args(["-p", "--output-format", "stream-json"])
            .args(["--verbose", "--include-hook-events"])
            .args(["--permission-mode", "acceptEdits"])
            .args(["--allowedTools", ALLOWED_TOOLS])
            .args(args);
        command
    }

    /// Runs one turn, and asserts that no hook failed in it.
    #[track_caller]
    pub fn claude(&self, prompt: &str, args: &[&str], script: Vec<Response>) -> ClaudeRun {
        let model = model(script);
        let mut command = self.claude_command(&model, args);
        let output = Ran::with_input(&mut command, prompt.as_bytes()).ok();
        let events: Vec<Value> = output
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();

        for event in &events {
            if event["subtype"] == "hook_response" {
                assert_eq!(event["outcome"], "success", "{event}");
            }
        }
        assert_eq!(self.hook_errors(), "");

        let session = events.last().unwrap()["session_id"].as_str().unwrap();
        let last_input = match model.requests().into_iter().rfind(is_part_of_turn) {
            Some(request) => all_text(&request["messages"]),
            None => String::new(),
        };
        ClaudeRun {
            session: session.into(),
            last_input,
        }
    }
}
