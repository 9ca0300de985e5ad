//! Transcripts in a scratch home.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::repo::Repo;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/transcripts");

/// One line of a Codex transcript.
pub fn line(kind: &str, payload: Value) -> String {
    let line = json!({"timestamp": "2026-10-01T10:00:00Z", "type": kind, "payload": payload});
    format!("{line}\n")
}

pub fn prompt(text: &str) -> String {
    let payload = json!({"type": "user_message", "message": text});
    line("event_msg", payload)
}

pub fn command(command: &str, output: &str) -> String {
    let payload = json!({
        "type": "exec_command_end",
        "command": ["sh", "-c", command],
        "aggregated_output": output,
        "exit_code": 0,
    });
    line("event_msg", payload)
}

impl Repo {
    /// One session in each format of transcript, from `tests/fixtures/transcripts`.
    pub fn with_history() -> Self {
        let repo = Self::with([("src/pool.rs", "")]);
        for name in ["bare", "legacy", "fork", "code-mode", "claude"] {
            let text = repo.read(format!("{FIXTURES}/{name}.jsonl"));
            let path = if name == "claude" {
                repo.home.join(".claude/projects/p/claude.jsonl")
            } else {
                repo.rollout_path(name)
            };
            repo.write(path, text.replace("/project", repo.root.to_str().unwrap()));
        }
        repo
    }

    pub fn rollout_path(&self, id: &str) -> PathBuf {
        self.home
            .join(format!(".codex/sessions/2026/10/01/rollout-{id}.jsonl"))
    }

    /// Writes the transcript of a Codex session in this project.
    pub fn rollout(&self, id: &str, lines: &str) {
        let header = line("session_meta", json!({"id": id, "cwd": self.root}));
        self.write(self.rollout_path(id), header + lines);
    }

    pub fn extend_rollout(&self, id: &str, text: &str) {
        self.append(self.rollout_path(id), text);
    }

    /// The sessions that a search finds, in order of id.
    pub fn found(&self, args: &str) -> Vec<String> {
        let mut ids = BTreeSet::new();
        for hit in self.json_lines(&format!("search {args}")) {
            ids.insert(hit["session"].as_str().unwrap().to_owned());
        }
        ids.into_iter().collect()
    }

    /// The files below the ledger's home that hold `text`.
    pub fn stored_with(&self, text: &str) -> String {
        self.try_sh(&format!("grep -rlaiF -e '{text}' ~/.hookledger"))
            .stdout
    }
}
