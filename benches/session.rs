//! A Codex session that works in a world through the hook programs. Its methods give the hooks'
//! times in milliseconds.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::measure::run_timed;
use crate::world::{World, source_file};

pub const READ_ONLY: &str =
    "rg -n 'fn handle' src | head -n 40 && sed -n '1,120p' src/m0/d0/file1.rs";
const BUSY_SESSIONS: usize = 8;

pub struct Session<'a> {
    pub world: &'a World,
    pub id: String,
    transcript: PathBuf,
}

/// The times of the two hooks around a call or a compaction.
pub struct HookTimes {
    pub before: f64,
    pub after: f64,
}

impl World {
    pub fn session(&self) -> Session<'_> {
        let id = format!("01a2d5be-63a4-78b1-9a72-{:012x}", self.next_number());
        let transcript = self
            .user_home()
            .join(format!(".codex/sessions/2027/01/02/rollout-{id}.jsonl"));
        self.write(&transcript, "");
        Session {
            world: self,
            id,
            transcript,
        }
    }

    /// Eight live sessions, with `files` uncommitted files between them.
    pub fn make_busy(&self, files: usize) {
        // The first files are left to the session that is measured.
        let numbers = 100..100 + files;

        for index in 0..BUSY_SESSIONS {
            let session = self.session();
            session.start();
            session
                .prompt("Add retries with backoff to the HTTP client, and cover them with tests");
            session.shell("./scripts/codegen", || {
                for number in numbers.clone().skip(index).step_by(BUSY_SESSIONS) {
                    self.append(source_file(number), "// new\n");
                }
            });
        }
    }
}

impl Session<'_> {
    pub fn payload(&self, event: &str, mut fields: Value) -> String {
        let mut payload = json!({
            "session_id": self.id,
            "turn_id": self.world.next_number().to_string(),
            "transcript_path": self.transcript,
            "cwd": self.world.root,
            "hook_event_name": event,
            "model": "gpt",
            "permission_mode": "default",
        });

        let fields = fields.as_object_mut().unwrap();
        payload.as_object_mut().unwrap().append(fields);
        payload.to_string()
    }

    pub fn hook(&self, name: &str) -> Command {
        let program = self.world.build.program(&format!("hookledger-{name}"));
        self.world.command(program)
    }

    fn send(&self, hook: &str, event: &str, fields: Value) -> f64 {
        let timed = run_timed(&mut self.hook(hook), &self.payload(event, fields));
        assert!(!timed.stdout.contains("\"deny\""), "{}", timed.stdout);
        timed.milliseconds
    }

    pub fn start(&self) -> f64 {
        self.start_from("startup")
    }

    fn start_from(&self, source: &str) -> f64 {
        self.send("session-start", "SessionStart", json!({"source": source}))
    }

    pub fn prompt(&self, text: &str) -> f64 {
        self.send("prompt", "UserPromptSubmit", json!({"prompt": text}))
    }

    pub fn stop(&self) -> f64 {
        let fields =
            json!({"stop_hook_active": false, "last_assistant_message": "Done; the tests pass."});
        self.send("stop", "Stop", fields)
    }

    pub fn end(&self) -> f64 {
        self.send("stop", "SessionEnd", json!({"reason": "other"}))
    }

    pub fn compact(&self) -> HookTimes {
        let before = self.send("pre-compact", "PreCompact", json!({"trigger": "auto"}));
        let after = self.start_from("compact");
        HookTimes { before, after }
    }

    pub fn tool_fields(&self, tool: &str, command: &str) -> Value {
        let id = format!(
            "exec-a1493083-12e3-405c-9d31-{:012x}",
            self.world.next_number()
        );
        json!({
            "tool_name": tool,
            "tool_input": {"command": command},
            "tool_use_id": id,
            "tool_response": "src/lib.rs:1:pub fn handle() {}\n".repeat(60),
        })
    }

    fn transcribe(&self, payload: Value) {
        let line = json!({"type": "event_msg", "payload": payload});
        self.world.append(&self.transcript, &format!("{line}\n"));
    }

    /// A call that does what `act` does.
    pub fn call(&self, tool: &str, command: &str, act: impl FnOnce()) -> HookTimes {
        let fields = self.tool_fields(tool, command);
        let mut without_response = fields.clone();
        without_response
            .as_object_mut()
            .unwrap()
            .remove("tool_response");
        let before = self.send("pre-tool", "PreToolUse", without_response);

        act();
        let item = json!({
            "type": "CommandExecution",
            "id": fields["tool_use_id"],
            "aggregated_output": fields["tool_response"],
            "exit_code": 0,
        });
        self.transcribe(json!({"type": "item_completed", "item": item}));

        let after = self.send("post-tool", "PostToolUse", fields);
        self.transcribe(json!({"type": "token_count"}));
        HookTimes { before, after }
    }

    pub fn shell(&self, command: &str, act: impl FnOnce()) -> HookTimes {
        self.call("Bash", command, act)
    }

    pub fn patch_text(file: &str) -> String {
        format!("*** Begin Patch\n*** Update File: {file}\n@@\n+// changed\n*** End Patch\n")
    }

    /// A patch that really changes the file, so that each one has a new version to keep.
    pub fn patch(&self, file: &str) -> HookTimes {
        self.call("apply_patch", &Self::patch_text(file), || {
            let line = format!("// change {}\n", self.world.next_number());
            self.world.append(file, &line);
        })
    }
}
