use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Ran, Repo, program};

/// Sends the payloads that a host would, and really does what the calls say.
#[derive(Clone)]
pub struct Agent<'a> {
    pub repo: &'a Repo,
    pub host: &'static str,
    pub id: String,
    pub subagent: Option<String>,
    pub cwd: PathBuf,
    pub transcript: Option<PathBuf>,
}

/// A hook's output, checked against what the hosts accept.
#[derive(Debug, Default, PartialEq)]
pub struct Said {
    pub context: String,
    pub refusal: String,
    pub notice: String,
}

#[derive(Debug)]
pub struct Call {
    pub id: String,
    pub before: Said,
    /// `None` if it was refused.
    pub after: Option<Said>,
}

impl Said {
    #[track_caller]
    pub fn parse(event: &str, ran: Ran) -> Self {
        assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
        if ran.stdout.is_empty() {
            return Self::default();
        }
        let output: Value = serde_json::from_str(&ran.stdout).unwrap();
        let (top, specific): (&[&str], &[&str]) = match event {
            "PreToolUse" => (
                &["systemMessage", "hookSpecificOutput"],
                &[
                    "additionalContext",
                    "permissionDecision",
                    "permissionDecisionReason",
                ],
            ),
            "SessionStart" | "SubagentStart" | "UserPromptSubmit" | "PostToolUse"
            | "PostToolUseFailure" => (
                &["systemMessage", "hookSpecificOutput"],
                &["additionalContext"],
            ),
            "Stop" | "SubagentStop" => (&["systemMessage", "decision", "reason"], &[]),
            _ => (&["systemMessage"], &[]),
        };
        assert!(
            output
                .as_object()
                .unwrap()
                .iter()
                .all(|(key, value)| top.contains(&key.as_str()) && !value.is_null()),
            "{event}: {output}"
        );
        if let Some(inner) = output["hookSpecificOutput"].as_object() {
            assert_eq!(inner["hookEventName"], event);
            assert!(
                inner
                    .keys()
                    .all(|key| key == "hookEventName" || specific.contains(&key.as_str())),
                "{event}: {output}"
            );
        }
        let text = |pointer: &str| {
            output
                .pointer(pointer)
                .and_then(Value::as_str)
                .unwrap_or_default()
                .to_owned()
        };
        let refusal = text("/hookSpecificOutput/permissionDecisionReason") + &text("/reason");
        Self {
            context: text("/hookSpecificOutput/additionalContext"),
            refusal,
            notice: text("/systemMessage"),
        }
    }

    #[track_caller]
    pub fn assert_silent(&self) {
        assert_eq!(*self, Self::default());
    }
}

impl Call {
    pub fn ran(&self) -> bool {
        self.after.is_some()
    }

    #[track_caller]
    pub fn refusal(&self) -> &str {
        assert!(!self.ran(), "it was not refused: {self:#?}");
        &self.before.refusal
    }

    /// What the model was told about a call that ran.
    #[track_caller]
    pub fn advice(&self) -> String {
        assert!(self.ran(), "it was refused: {}", self.before.refusal);
        self.before.context.clone() + &self.after.as_ref().unwrap().context
    }

    #[track_caller]
    pub fn assert_silent(&self) {
        self.before.assert_silent();
        self.after.as_ref().unwrap().assert_silent();
    }
}

impl Repo {
    /// An agent that has not sent anything yet.
    pub fn agent(&self, host: &'static str) -> Agent<'_> {
        let id = format!("session-{}", self.next_number());
        let transcript = (host == "codex").then(|| {
            self.home
                .join(format!(".codex/sessions/2027/01/02/rollout-{id}.jsonl"))
        });
        transcript.iter().for_each(|path| self.write(path, ""));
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

    pub fn in_dir(&self, dir: impl AsRef<std::path::Path>) -> Self {
        Self {
            cwd: self.repo.path(dir),
            ..self.clone()
        }
    }

    pub fn spawn(&self, name: &str) -> (Self, Said) {
        let subagent = Self {
            subagent: Some(name.into()),
            ..self.clone()
        };
        let said = subagent.send("SubagentStart", json!({}));
        (subagent, said)
    }

    pub fn payload(&self, event: &str, mut fields: Value) -> String {
        let mut payload = json!({"hook_event_name": event, "session_id": self.id, "cwd": self.cwd, "transcript_path": self.transcript});
        if event != "SessionStart" {
            payload["turn_id"] = json!(self.repo.next_number());
        }
        if let Some(subagent) = &self.subagent {
            (payload["agent_id"], payload["agent_type"]) = (json!(subagent), json!("default"));
        }
        payload
            .as_object_mut()
            .unwrap()
            .append(fields.as_object_mut().unwrap());
        payload.to_string()
    }

    pub fn hook(&self, event: &str) -> std::process::Command {
        let mut command = self.repo.command(program_for(event));
        command.args(["--host", self.host]);
        command
    }

    #[track_caller]
    pub fn send_raw(&self, event: &str, payload: impl AsRef<[u8]>) -> Said {
        Said::parse(
            event,
            Ran::with_input(&mut self.hook(event), payload.as_ref()),
        )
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
        let event = if self.subagent.is_some() {
            "SubagentStop"
        } else {
            "Stop"
        };
        self.send(
            event,
            json!({"stop_hook_active": false, "last_assistant_message": "All done."}),
        )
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
        let plan: Vec<Value> = steps
            .iter()
            .map(|(step, status)| json!({"step": step, "status": status}))
            .collect();
        self.send(
            "PostToolUse",
            json!({"tool_name": "update_plan", "tool_input": {"plan": plan}, "tool_use_id": "plan"}),
        );
    }

    pub fn name(&self) -> String {
        let status = self.repo.json("status");
        let session = status["sessions"]
            .as_array()
            .unwrap()
            .iter()
            .find(|session| session["id"] == self.id)
            .unwrap();
        session["name"].as_str().unwrap().to_owned()
    }

    pub fn transcribe(&self, payload: Value) {
        if let Some(path) = &self.transcript {
            let line = format!("{}\n", json!({"type": "event_msg", "payload": payload}));
            std::fs::OpenOptions::new()
                .append(true)
                .open(path)
                .unwrap()
                .write_all(line.as_bytes())
                .unwrap();
        }
    }

    pub fn tool_fields(&self, tool: &str, input: Value) -> Value {
        json!({"tool_name": tool, "tool_input": input, "tool_use_id": format!("call-{}", self.repo.next_number())})
    }

    /// A call in a model request of its own. `act` gives a command's exit code.
    #[track_caller]
    pub fn call(&self, tool: &str, input: Value, act: impl FnOnce(&str) -> i32) -> Call {
        let mut fields = self.tool_fields(tool, input);
        let id = fields["tool_use_id"].as_str().unwrap().to_owned();
        let before = self.send("PreToolUse", fields.clone());
        let after = before.refusal.is_empty().then(|| {
            let code = act(&id);
            self.transcribe(json!({"type": "item_completed", "item": {"type": "CommandExecution", "id": id, "exit_code": code}}));
            fields["tool_response"] = json!("");
            self.send(if self.host == "claude" && code != 0 { "PostToolUseFailure" } else { "PostToolUse" }, fields)
        });
        self.transcribe(json!({"type": "token_count"}));
        Call { id, before, after }
    }

    #[track_caller]
    pub fn shell(&self, command: &str) -> Call {
        self.call("Bash", json!({"command": command}), |id| {
            let mut shell = self.repo.command("/bin/bash");
            match self.host {
                "claude" => shell.env("CLAUDE_CODE_SESSION_ID", &self.id),
                _ => shell
                    .env("CODEX_SESSION_ID", &self.id)
                    .env(
                        "CODEX_THREAD_ID",
                        self.subagent.as_ref().unwrap_or(&self.id),
                    )
                    .env("CODEX_TOOL_CALL_ID", id),
            };
            shell
                .args(["-c", command])
                .current_dir(&self.cwd)
                .output()
                .unwrap()
                .status
                .code()
                .unwrap_or(1)
        })
    }

    /// Runs the command, repeating it if it is refused.
    #[track_caller]
    pub fn insist(&self, command: &str) -> Call {
        let call = Some(self.shell(command))
            .filter(Call::ran)
            .unwrap_or_else(|| self.shell(command));
        assert!(call.ran(), "{}", call.before.refusal);
        call
    }

    /// Says that the command ended with `code`, without running it.
    #[track_caller]
    pub fn pretend(&self, command: &str, code: i32) -> Call {
        self.call("Bash", json!({"command": command}), |_| code)
    }

    /// What the hook says before a command that is only ever text.
    #[track_caller]
    pub fn propose(&self, command: &str) -> Said {
        self.send(
            "PreToolUse",
            self.tool_fields("Bash", json!({"command": command})),
        )
    }

    /// Changes a file with the host's editing tool.
    #[track_caller]
    pub fn edit(&self, path: &str, text: &str) -> Call {
        let file = self.cwd.join(path);
        let (tool, input) = match (self.host, file.exists()) {
            ("claude", exists) => (
                if exists { "Edit" } else { "Write" },
                json!({"file_path": file}),
            ),
            (_, exists) => (
                "apply_patch",
                patch(&format!(
                    "*** {} File: {path}\n+x",
                    if exists { "Update" } else { "Add" }
                )),
            ),
        };
        self.call(tool, input, |_| {
            self.repo.write(&file, text);
            0
        })
    }

    /// Sends a patch, and lets `script` do what it says.
    #[track_caller]
    pub fn patch(&self, body: &str, script: &str) -> Call {
        self.call("apply_patch", patch(body), |_| {
            self.repo.try_sh(script).code.unwrap()
        })
    }
}

pub fn patch(body: &str) -> Value {
    json!({"command": format!("*** Begin Patch\n{body}\n*** End Patch\n")})
}
