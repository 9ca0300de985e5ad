//! A generated Codex history, the same on every run. By bytes it is mostly opaque reasoning and
//! tool output, which Codex writes twice.

use std::fs::{self, File};
use std::io::{BufWriter, Write};

use serde_json::{Value, json};

use crate::world::World;

const WORDS: usize = 60_000;
const LETTERS: &[u8] = b"etaoinshrdlucmfwypvbg";
/// Half are spaces, and the rest is the punctuation of code.
const SEPARATORS: [&str; 12] = [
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
];
const CALLS_PER_TURN: usize = 8;
const TOKENS_PER_CALL: usize = 9_000;

/// One line of a transcript.
struct Line {
    kind: &'static str,
    payload: Value,
}

impl Line {
    fn new(kind: &'static str, payload: Value) -> Self {
        Self { kind, payload }
    }

    fn event(payload: Value) -> Self {
        Self::new("event_msg", payload)
    }

    fn item(payload: Value) -> Self {
        Self::new("response_item", payload)
    }

    fn message(role: &str, text: &str) -> Self {
        let content = json!([{"type": "input_text", "text": text}]);
        Self::item(json!({"type": "message", "role": role, "content": content}))
    }
}

fn usage(tokens: usize) -> Value {
    json!({"input_tokens": tokens, "output_tokens": 0, "total_tokens": tokens})
}

pub struct Writer {
    seed: u64,
    /// The most common first.
    words: Vec<String>,
}

impl Writer {
    pub fn new() -> Self {
        let mut writer = Self {
            seed: 1,
            words: Vec::new(),
        };
        for rank in 0..WORDS {
            // A rarer word is longer.
            let length = 2 + (rank + 2).ilog2() / 2;
            let word = (0..length)
                .map(|_| LETTERS[writer.random_below(LETTERS.len())] as char)
                .collect();
            writer.words.push(word);
        }
        writer
    }

    /// A linear congruential generator.
    fn random_below(&mut self, limit: usize) -> usize {
        const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
        const INCREMENT: u64 = 1_442_695_040_888_963_407;

        self.seed = self.seed.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        (self.seed >> 33) as usize % limit
    }

    /// A word's rank, drawn by Zipf's law.
    fn random_rank(&mut self) -> usize {
        const STEPS: usize = 1 << 20;

        let fraction = self.random_below(STEPS) as f64 / STEPS as f64;
        (WORDS as f64).powf(fraction) as usize - 1
    }

    pub fn word(&self, rank: usize) -> &str {
        &self.words[rank]
    }

    /// At least `bytes` of random words.
    pub fn text(&mut self, bytes: usize) -> String {
        let mut text = String::new();
        while text.len() < bytes {
            let rank = self.random_rank();
            let separator = SEPARATORS[self.random_below(SEPARATORS.len())];
            text += self.word(rank);
            text += separator;
        }
        text
    }

    fn call(&mut self, total_tokens: usize) -> [Line; 5] {
        let id = format!("call_{}", self.seed);
        let command = self.text(80);
        let output_bytes = 100 << self.random_below(9);
        let output = self.text(output_bytes);
        let exit_code = if self.random_below(10) == 0 { 1 } else { 0 };
        let reasoning = self.text(150);

        [
            Line::item(json!({
                "type": "reasoning",
                "summary": [{"text": reasoning}],
                "encrypted_content": "gAAAAB0x".repeat(200),
            })),
            Line::item(json!({
                "type": "function_call",
                "name": "exec_command",
                "call_id": id,
                "arguments": json!({"cmd": command}).to_string(),
            })),
            Line::event(json!({
                "type": "exec_command_end",
                "call_id": id,
                "command": ["bash", "-lc", command],
                "aggregated_output": output,
                "exit_code": exit_code,
            })),
            Line::item(json!({
                "type": "function_call_output",
                "call_id": id,
                "output": format!("Process exited with code {exit_code}\nOutput:\n{output}"),
            })),
            Line::event(json!({
                "type": "token_count",
                "info": {
                    "total_token_usage": usage(total_tokens),
                    "last_token_usage": usage(TOKENS_PER_CALL),
                },
            })),
        ]
    }

    fn patch(&mut self) -> Line {
        let path = format!("src/{}.rs", self.word(self.seed as usize % 300));
        let changes = json!({path: {"type": "update", "unified_diff": self.text(1_200)}});
        Line::event(json!({"type": "patch_apply_end", "success": true, "changes": changes}))
    }

    fn turn(&mut self, total_tokens: &mut usize) -> Vec<Line> {
        let prompt = self.text(250);
        let reply = self.text(900);
        let context = json!({"model": "gpt-5.5", "user_instructions": self.text(1_500)});

        let mut lines = vec![
            Line::new("turn_context", context),
            Line::message("user", &prompt),
            Line::event(json!({"type": "user_message", "message": prompt})),
        ];
        for _ in 0..CALLS_PER_TURN {
            *total_tokens += TOKENS_PER_CALL;
            lines.extend(self.call(*total_tokens));
        }
        lines.push(self.patch());
        lines.push(Line::message("assistant", &reply));
        lines
    }

    /// Every second session is in the world's project, and every fourth has three turns.
    fn session(&mut self, world: &World, id: &str, number: usize) -> Vec<Line> {
        let cwd = if number.is_multiple_of(2) {
            world.root.clone()
        } else {
            world.user_home().join(format!("project{}", number % 20))
        };
        let turns = if number.is_multiple_of(4) { 3 } else { 1 };

        let meta = json!({"id": id, "cwd": cwd, "base_instructions": {"text": self.text(14_000)}});
        let mut lines = vec![Line::new("session_meta", meta)];
        let mut total_tokens = 0;
        for _ in 0..turns {
            lines.extend(self.turn(&mut total_tokens));
        }
        lines
    }

    /// Writes one transcript, and gives its size in bytes.
    fn write_session(&mut self, world: &World, number: usize) -> u64 {
        let id = format!("019dbc03-79ee-7ee0-b40b-{number:012}");
        let month = 1 + number / 28 % 12;
        let day = 1 + number % 28;
        let time = format!("2026-{month:02}-{day:02}T10:00:00.000Z");

        let dir = world
            .user_home()
            .join(format!(".codex/sessions/2026/{month:02}/{day:02}"));
        fs::create_dir_all(&dir).unwrap();
        let file = File::create(dir.join(format!("rollout-{id}.jsonl"))).unwrap();

        let mut out = BufWriter::new(file);
        for Line { kind, payload } in self.session(world, &id, number) {
            writeln!(
                out,
                r#"{{"timestamp":"{time}","type":"{kind}","payload":{payload}}}"#
            )
            .unwrap();
        }
        out.into_inner().unwrap().metadata().unwrap().len()
    }

    /// Writes `count` transcripts, and gives their total size in bytes.
    pub fn write_sessions(&mut self, world: &World, count: usize) -> u64 {
        (0..count)
            .map(|number| self.write_session(world, number))
            .sum()
    }
}
