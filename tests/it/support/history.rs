//! Transcripts in a scratch home.

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::Repo;

pub fn line(kind: &str, payload: Value) -> String {
    format!(
        "{}\n",
        json!({"timestamp": "2026-10-01T10:00:00Z", "type": kind, "payload": payload})
    )
}

pub fn prompt(text: &str) -> String {
    line(
        "event_msg",
        json!({"type": "user_message", "message": text}),
    )
}

pub fn command(command: &str, output: &str) -> String {
    line(
        "event_msg",
        json!({"type": "exec_command_end", "command": ["sh", "-c", command], "aggregated_output": output, "exit_code": 0}),
    )
}

impl Repo {
    /// One session of each generation, from `tests/fixtures/transcripts`.
    pub fn with_history() -> Self {
        let repo = Self::with([("src/pool.rs", "")]);
        for name in ["bare", "legacy", "fork", "code-mode", "claude"] {
            let text = repo.read(format!(
                "{}/tests/fixtures/transcripts/{name}.jsonl",
                env!("CARGO_MANIFEST_DIR")
            ));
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

    pub fn rollout(&self, id: &str, lines: &str) {
        self.write(
            self.rollout_path(id),
            line("session_meta", json!({"id": id, "cwd": self.root})) + lines,
        );
    }

    pub fn extend_rollout(&self, id: &str, text: &str) {
        std::fs::File::options()
            .append(true)
            .open(self.rollout_path(id))
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    /// The sessions that a search finds, in order of id.
    pub fn found(&self, args: &str) -> Vec<String> {
        let ids = self
            .json_lines(&format!("search {args}"))
            .into_iter()
            .map(|hit| hit["session"].as_str().unwrap().to_owned());
        ids.collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// The files below the ledger's home that hold `text`.
    pub fn stored_with(&self, text: &str) -> String {
        self.try_sh(&format!("grep -rlaiF -e '{text}' ~/.hookledger"))
            .stdout
    }
}
