//! An agent without a host: it sends the hooks the payloads that a host would, and really does
//! what its calls say.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::ran::Ran;
use super::repo::{Repo, program};
use super::said::{Call, Said};

#[derive(Clone)]
pub struct Agent<'a> {
    pub repo: &'a Repo,
    pub host: &'static str,
    pub id: String,
    pub subagent: Option<String>,
    pub cwd: PathBuf,
    pub transcript: Option<PathBuf>,
}

impl Repo {
    /// An agent that has not sent anything yet.
    pub fn agent(&self, host: &'static str) -> Agent<'_> {
        let id = format!("session-{}", self.next_number());
        let transcript = if host == "codex" {
            let path = self
                .home
                .join(format!(".codex/sessions/2027/01/02/rollout-{id}.jsonl"));
            self.write(&path, "");
            Some(path)
        } else {
            None
        };

        Agent {
            repo: self,
            host,
            id,
            subagent: None,
            cwd: self.root.clone(),
            transcript,
        }
    }

    /// A Codex session that has been asked for `goal`.
    pub fn session(&self, goal: &str) -> Agent<'_> {
        self.agent("codex").asked(goal)
    }
}

pub fn program_for(event: &str) -> PathBuf {
    program(match event {
        "SessionStart" | "SubagentStart" => "hookledger-session-start",
        "UserPromptSubmit" => "hookledger-prompt",
        "PreToolUse" => "hookledger-pre-tool",
        "PostToolUse" | "PostToolUseFailure" => "hookledger-post-tool",
        "PreCompact" => "hookledger-pre-compact",
        _ => "hookledger-stop",
    })
}

impl Agent<'_> {
    pub fn asked(self, goal: &str) -> Self {
        self.start("startup");
        self.prompt(goal);
        self
    }

    pub fn in_dir(&self, dir: impl AsRef<Path>) -> Self {
        Self {
            cwd: self.repo.path(dir),
            ..self.clone()
        }
    }

    /// Starts a subagent, and gives it with what it was told.
    pub fn spawn(&self, name: &str) -> (Self, Said) {
        let subagent = Self {
            subagent: Some(name.into()),
            ..self.clone()
        };
        let said = subagent.send("SubagentStart", json!({}));
        (subagent, said)
    }

    /// Codex's id for the thread: the subagent's, or else the session's.
    pub fn thread_id(&self) -> &str {
        self.subagent.as_ref().unwrap_or(&self.id)
    }

    /// The fields that every event has, with `fields` added or put in their place.
    pub fn payload(&self, event: &str, mut fields: Value) -> String {
        let mut payload = json!({
            "hook_event_name": event,
            "session_id": self.id,
            "cwd": self.cwd,
            "transcript_path": self.transcript,
        });
        if event != "SessionStart" {
            payload["turn_id"] = json!(self.repo.next_number());
        }
        if let Some(subagent) = &self.subagent {
            payload["agent_id"] = json!(subagent);
            payload["agent_type"] = json!("default");
        }

        let fields = fields.as_object_mut().unwrap();
        payload.as_object_mut().unwrap().append(fields);
        payload.to_string()
    }

    pub fn hook(&self, event: &str) -> Command {
        let mut command = self.repo.command(program_for(event));
        command.args(["--host", self.host]);
        command
    }

    #[track_caller]
    pub fn send_raw(&self, event: &str, payload: impl AsRef<[u8]>) -> Said {
        let ran = Ran::with_input(&mut self.hook(event), payload.as_ref());
        Said::parse(event, ran)
    }

    #[track_caller]
    pub fn send(&self, event: &str, fields: Value) -> Said {
        let said = self.send_raw(event, self.payload(event, fields));
        assert!(!said.notice.contains(" failed: "), "{}", said.notice);
        said
    }

    pub fn start(&self, source: &str) -> Said {
        self.send("SessionStart", json!({"source": source}))
    }

    pub fn prompt(&self, text: &str) -> Said {
        self.send("UserPromptSubmit", json!({"prompt": text}))
    }

    pub fn stop(&self) -> Said {
        let event = match self.subagent {
            Some(_) => "SubagentStop",
            None => "Stop",
        };
        let fields = json!({"stop_hook_active": false, "last_assistant_message": "All done."});
        self.send(event, fields)
    }

    pub fn end(&self) {
        self.stop();
        self.send("SessionEnd", json!({"reason": "other"}))
            .assert_silent();
    }

    pub fn compact(&self) -> String {
        self.send("PreCompact", json!({"trigger": "auto"}))
            .assert_silent();
        self.start("compact").context
    }

    pub fn plan(&self, steps: &[(&str, &str)]) {
        let fields = json!({
            "tool_name": "update_plan",
            "tool_input": plan_input(steps),
            "tool_use_id": "plan",
        });
        self.send("PostToolUse", fields);
    }

    /// The name that hookledger has given the session.
    pub fn name(&self) -> String {
        let sessions = self.repo.sessions();
        let session = sessions.iter().find(|session| session["id"] == self.id);
        session.unwrap()["name"].as_str().unwrap().to_owned()
    }

    /// Adds an event to the transcript, if there is one.
    pub fn transcribe(&self, payload: Value) {
        if let Some(path) = &self.transcript {
            let line = json!({"type": "event_msg", "payload": payload});
            self.repo.append(path, &format!("{line}\n"));
        }
    }

    /// Marks the end of a model request, after which the model has read what the hooks said.
    pub fn end_model_request(&self) {
        self.transcribe(json!({"type": "token_count"}));
    }

    pub fn tool_fields(&self, tool: &str, input: Value) -> Value {
        let id = format!("call-{}", self.repo.next_number());
        json!({"tool_name": tool, "tool_input": input, "tool_use_id": id})
    }

    pub fn shell_fields(&self, command: &str) -> Value {
        self.tool_fields("Bash", json!({"command": command}))
    }

    /// A call in a model request of its own. `act` takes the call's id and gives its exit code.
    #[track_caller]
    pub fn call(&self, tool: &str, input: Value, act: impl FnOnce(&str) -> i32) -> Call {
        let fields = self.tool_fields(tool, input);
        let id = fields["tool_use_id"].as_str().unwrap().to_owned();

        let before = self.send("PreToolUse", fields.clone());
        let after = if before.refusal.is_empty() {
            let exit_code = act(&id);
            Some(self.finish_call(fields, exit_code))
        } else {
            None
        };

        self.end_model_request();
        Call { id, before, after }
    }

    #[track_caller]
    fn finish_call(&self, mut fields: Value, exit_code: i32) -> Said {
        self.transcribe(json!({
            "type": "item_completed",
            "item": {
                "type": "CommandExecution",
                "id": fields["tool_use_id"],
                "exit_code": exit_code,
            },
        }));

        fields["tool_response"] = json!("");
        if self.host == "claude" && exit_code != 0 {
            self.send("PostToolUseFailure", fields)
        } else {
            self.send("PostToolUse", fields)
        }
    }

    #[track_caller]
    pub fn shell(&self, command: &str) -> Call {
        let input = json!({"command": command});
        self.call("Bash", input, |call_id| self.run_in_bash(command, call_id))
    }

    /// Runs the command with the variables that the host would set, and gives its exit code.
    pub fn run_in_bash(&self, command: &str, call_id: &str) -> i32 {
        let mut bash = self.repo.command("/bin/bash");
        bash.args(["-c", command]).current_dir(&self.cwd);
        if self.host == "claude" {
            bash.env("CLAUDE_CODE_SESSION_ID", &self.id);
        } else {
            bash.env("CODEX_SESSION_ID", &self.id);
            bash.env("CODEX_THREAD_ID", self.thread_id());
            bash.env("CODEX_TOOL_CALL_ID", call_id);
        }

        // A command that a signal ended has no code, and counts as failed.
        Ran::without_input(&mut bash).code.unwrap_or(1)
    }

    /// Runs the command, repeating it if it is refused.
    #[track_caller]
    pub fn insist(&self, command: &str) -> Call {
        let first = self.shell(command);
        if first.ran() {
            return first;
        }

        let second = self.shell(command);
        assert!(second.ran(), "{}", second.before.refusal);
        second
    }

    /// Says that the command ended with `code`, without running it.
    #[track_caller]
    pub fn pretend(&self, command: &str, code: i32) -> Call {
        self.call("Bash", json!({"command": command}), |_| code)
    }

    /// What the hook says before a command that is only ever text.
    #[track_caller]
    pub fn propose(&self, command: &str) -> Said {
        self.send("PreToolUse", self.shell_fields(command))
    }

    /// Changes a file with the host's editing tool.
    #[track_caller]
    pub fn edit(&self, path: &str, text: &str) -> Call {
        let file = self.cwd.join(path);
        let write = |_: &str| {
            self.repo.write(&file, text);
            0
        };

        if self.host == "claude" {
            let tool = if file.exists() { "Edit" } else { "Write" };
            self.call(tool, json!({"file_path": file}), write)
        } else {
            let action = if file.exists() { "Update" } else { "Add" };
            let input = patch(&format!("*** {action} File: {path}\n+x"));
            self.call("apply_patch", input, write)
        }
    }

    /// Sends a patch, and lets `script` do what it says.
    #[track_caller]
    pub fn patch(&self, body: &str, script: &str) -> Call {
        self.call("apply_patch", patch(body), |_| {
            self.repo.try_sh(script).code.unwrap()
        })
    }
}

/// The input of Codex's `apply_patch` tool.
pub fn patch(body: &str) -> Value {
    json!({"command": format!("*** Begin Patch\n{body}\n*** End Patch\n")})
}

/// The input of Codex's `update_plan` tool, from each step's text and status.
pub fn plan_input(steps: &[(&str, &str)]) -> Value {
    let plan: Vec<Value> = steps
        .iter()
        .map(|(step, status)| json!({"step": step, "status": status}))
        .collect();
    json!({"plan": plan})
}
