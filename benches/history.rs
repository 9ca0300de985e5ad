//! A generated Codex history. By bytes it is mostly tool output, written twice as Codex does, and opaque reasoning.

use std::fs::{self, File};
use std::io::{BufWriter, Write};

use serde_json::{Value, json};

use crate::world::World;

const WORDS: usize = 60_000;

pub struct Writer {
    seed: u64,
    words: Vec<String>,
}

impl Writer {
    pub fn new() -> Self {
        let mut writer = Self {
            seed: 1,
            words: Vec::new(),
        };
        for rank in 0..WORDS {
            let letters = (0..2 + (rank + 2).ilog2() / 2)
                .map(|_| b"etaoinshrdlucmfwypvbg"[writer.below(21)] as char)
                .collect();
            writer.words.push(letters);
        }
        writer
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.seed = self
            .seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.seed >> 33) as usize % limit
    }

    pub fn word(&self, rank: usize) -> &str {
        &self.words[rank]
    }

    /// Words by Zipf's law, with some punctuation of code.
    pub fn text(&mut self, bytes: usize) -> String {
        let mut text = String::new();
        while text.len() < bytes {
            let rank =
                (WORDS as f64).powf(self.below(1 << 20) as f64 / f64::from(1 << 20)) as usize - 1;
            let separator = [
                " ",
                " ",
                " ",
                " ",
                " ",
                " ",
                "_",
                ".",
                "(\"",
                "\");\n    ",
                "/",
                ", ",
            ][self.below(12)];
            text.extend([&self.words[rank], separator]);
        }
        text
    }

    fn turn(&mut self, total: &mut usize) -> Vec<(&'static str, Value)> {
        let message = |role: &str, text: &str| {
            (
                "response_item",
                json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}),
            )
        };
        let (prompt, reply) = (self.text(250), self.text(900));
        let mut lines = vec![
            (
                "turn_context",
                json!({"model": "gpt-5.5", "user_instructions": self.text(1_500)}),
            ),
            message("user", &prompt),
            (
                "event_msg",
                json!({"type": "user_message", "message": prompt}),
            ),
        ];
        for _ in 0..8 {
            let (id, command, size) = (
                format!("call_{}", self.seed),
                self.text(80),
                100 << self.below(9),
            );
            let (output, code) = (self.text(size), usize::from(self.below(10) == 0));
            *total += 9_000;
            let usage = |tokens: usize| json!({"input_tokens": tokens, "output_tokens": 0, "total_tokens": tokens});
            lines.extend([
                ("response_item", json!({"type": "reasoning", "summary": [{"text": self.text(150)}], "encrypted_content": "gAAAAB0x".repeat(200)})),
                ("response_item", json!({"type": "function_call", "name": "exec_command", "call_id": id, "arguments": json!({"cmd": command}).to_string()})),
                ("event_msg", json!({"type": "exec_command_end", "call_id": id, "command": ["bash", "-lc", command], "aggregated_output": output, "exit_code": code})),
                ("response_item", json!({"type": "function_call_output", "call_id": id, "output": format!("Process exited with code {code}\nOutput:\n{output}")})),
                ("event_msg", json!({"type": "token_count", "info": {"total_token_usage": usage(*total), "last_token_usage": usage(9_000)}})),
            ]);
        }
        let changes = json!({format!("src/{}.rs", self.words[self.seed as usize % 300]): {"type": "update", "unified_diff": self.text(1_200)}});
        lines.extend([
            (
                "event_msg",
                json!({"type": "patch_apply_end", "success": true, "changes": changes}),
            ),
            message("assistant", &reply),
        ]);
        lines
    }

    /// Sessions of one to three turns, about 200 kB each.
    pub fn write(&mut self, world: &World, sessions: std::ops::Range<usize>) -> u64 {
        let write_one = |number: usize| {
            let (month, day) = (1 + number / 28 % 12, 1 + number % 28);
            let dir = world
                .home()
                .join(format!(".codex/sessions/2026/{month:02}/{day:02}"));
            fs::create_dir_all(&dir).unwrap();
            let (id, mut total) = (format!("019dbc03-79ee-7ee0-b40b-{number:012}"), 0);
            let mut out =
                BufWriter::new(File::create(dir.join(format!("rollout-{id}.jsonl"))).unwrap());
            let cwd = if number.is_multiple_of(2) {
                world.root.clone()
            } else {
                world.home().join(format!("project{}", number % 20))
            };
            let meta = (
                "session_meta",
                json!({"id": id, "cwd": cwd, "base_instructions": {"text": self.text(14_000)}}),
            );
            let turns = 1 + usize::from(number.is_multiple_of(4)) * 2;
            for (kind, payload) in [meta]
                .into_iter()
                .chain((0..turns).flat_map(|_| self.turn(&mut total)))
            {
                writeln!(out, r#"{{"timestamp":"2026-{month:02}-{day:02}T10:00:00.000Z","type":"{kind}","payload":{payload}}}"#).unwrap();
            }
            out.into_inner().unwrap().metadata().unwrap().len()
        };
        sessions.map(write_one).sum()
    }
}
