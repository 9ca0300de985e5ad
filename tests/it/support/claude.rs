//! The real Claude Code, against a scripted model. Each request takes the next response of the script.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::model_server::{ModelServer, all_text, host_program};
use super::{Ran, Repo};

/// The tool calls of one response.
pub type Response = Vec<(&'static str, Value)>;

pub fn tool(name: &'static str, input: Value) -> Response {
    vec![(name, input)]
}

pub fn bash(command: &str) -> Response {
    tool("Bash", json!({"command": command}))
}

fn stream(calls: Response) -> Vec<Value> {
    static IDS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    let id = |prefix: &str| {
        format!(
            "{prefix}_{:024}",
            IDS.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
        )
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    let mut blocks: Vec<(Value, Value)> = calls
        .iter()
        .map(|(name, input)| {
            (
                json!({"type": "tool_use", "id": id("toolu"), "name": name, "input": {}}),
                json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            )
        })
        .collect();
    blocks.extend(calls.is_empty().then(|| {
        (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "<summary>done</summary>"}),
        )
    }));
    let mut events = vec![
        json!({"type": "message_start", "message": {"id": id("msg"), "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": usage}}),
    ];
    for (index, (block, delta)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": if calls.is_empty() { "end_turn" } else { "tool_use" }}, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events
}

pub struct Run {
    pub session: String,
    /// All that the model was given in its last request.
    pub last_input: String,
}

impl Repo {
    pub fn with_claude(self) -> Self {
        std::os::unix::fs::symlink(host_program("claude"), self.base.join("bin/claude")).unwrap();
        self.cli("install-hooks --host claude").ok();
        self
    }

    #[track_caller]
    pub fn claude(&self, prompt: &str, args: &[&str], script: Vec<Response>) -> Run {
        let mut script = VecDeque::from(script);
        // A request without tools is housekeeping, such as asking for a title.
        let is_turn = |request: &Value| {
            request["tools"]
                .as_array()
                .is_some_and(|tools| !tools.is_empty())
        };
        let model = ModelServer::start("/v1/messages", move |request| {
            stream(
                is_turn(request)
                    .then(|| script.pop_front())
                    .flatten()
                    .unwrap_or_default(),
            )
        });
        let mut command = self.command(self.base.join("bin/claude"));
        command.envs([
            ("ANTHROPIC_API_KEY", "dummy-key"),
            ("ANTHROPIC_BASE_URL", &model.url()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ]);
        command.envs(
            ["CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"].map(|name| (name, &self.env["TMPDIR"])),
        );
        command.args([
            "-p",
            "--output-format",
            "stream-json",
            "--verbose",
            "--include-hook-events",
            "--permission-mode",
            "acceptEdits",
        ]);
        command
            .args([
                "--allowedTools",
                "Bash,Read,Write,Edit,NotebookEdit,Agent,mcp__hookledger",
            ])
            .args(args);
        let events: Vec<Value> = Ran::with_input(&mut command, prompt.as_bytes())
            .ok()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        let failed_hooks: Vec<&Value> = events
            .iter()
            .filter(|event| event["subtype"] == "hook_response" && event["outcome"] != "success")
            .collect();
        assert_eq!((failed_hooks, self.hook_errors()), (vec![], String::new()));
        let last_input = model
            .requests()
            .iter()
            .rfind(|request| is_turn(request))
            .map(|request| all_text(&request["messages"]))
            .unwrap_or_default();
        Run {
            session: events.last().unwrap()["session_id"]
                .as_str()
                .unwrap()
                .into(),
            last_input,
        }
    }
}
