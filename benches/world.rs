//! A generated repository in a scratch home, and a session that works in it through the hook programs.

use std::cell::Cell;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::measure::time;

pub const READ_ONLY: &str =
    "rg -n 'fn handle' src | head -n 40 && sed -n '1,120p' src/m0/d0/file1.rs";

pub fn program(name: &str) -> PathBuf {
    std::env::current_exe()
        .unwrap()
        .ancestors()
        .nth(2)
        .unwrap()
        .join(name)
}

/// Whose programs work in a world.
#[derive(Clone, Copy)]
pub enum Build {
    Current,
    /// The last release, which `scripts/bench` builds into `target/released`.
    Released,
}

impl Build {
    /// Has the kernel read the programs from disk anew, as after a reboot. One that was just
    /// linked or copied can lie in larger pages, and then starts a fifth faster.
    pub fn evict_from_page_cache(self) {
        #[cfg(target_os = "linux")]
        for entry in fs::read_dir(self.program("")).unwrap() {
            let file = fs::File::open(entry.unwrap().path()).unwrap();
            file.sync_all().unwrap();
            rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
        }
    }

    fn program(self, name: &str) -> PathBuf {
        match self {
            Self::Current => program(name),
            Self::Released => Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("target/released/bin")
                .join(name),
        }
    }
}

#[expect(
    clippy::disallowed_methods,
    reason = "the benchmark is not part of the product"
)]
fn search_path() -> OsString {
    std::env::var_os("PATH").unwrap()
}

pub fn peer(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("target/peers/node_modules/.bin")
        .join(name)
}

pub fn source_file(number: usize) -> String {
    format!(
        "src/m{}/d{}/file{number}.rs",
        number / 400,
        number / 16 % 25
    )
}

pub struct World {
    scratch: tempfile::TempDir,
    pub root: PathBuf,
    pub build: Build,
    counter: Cell<u64>,
}

impl World {
    /// A packed repository of `files` source files of about 2 kB, sixteen to a directory.
    pub fn new(files: usize) -> Self {
        Self::built_by(Build::Current, files)
    }

    pub fn built_by(build: Build, files: usize) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let world = Self {
            root: scratch.path().join("project"),
            scratch,
            build,
            counter: Cell::new(0),
        };
        for number in 0..files {
            world.write(
                &source_file(number),
                &(0..60)
                    .map(|line| format!("pub fn handle_{number}_{line}() -> u32 {{ {line} }}\n"))
                    .collect::<String>(),
            );
        }
        world.write(".gitignore", "/target\n*.log\n.env\n");
        world.write(
            "../.gitconfig",
            "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n",
        );
        world.sh("git init -q -b main && git add -A && git commit -qm 'Add the code' && git gc -q && sleep 1 && git status -s && sync");
        world
    }

    pub fn home(&self) -> &Path {
        self.scratch.path()
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
        fs::write(self.root.join(path), text).unwrap();
    }

    pub fn append(&self, path: impl AsRef<Path>, text: &str) {
        fs::OpenOptions::new()
            .append(true)
            .create(true)
            .open(self.root.join(path))
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    /// The program is found here, so that no search of `PATH` is timed.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let found = std::env::split_paths(&search_path())
            .map(|dir| dir.join(&program))
            .find(|path| path.is_file());
        let mut command = Command::new(
            found.unwrap_or_else(|| panic!("{} is missing", program.as_ref().display())),
        );
        command
            .env_clear()
            .env("HOME", self.home())
            .env("PATH", search_path())
            .current_dir(&self.root);
        command
    }

    pub fn sh(&self, script: &str) -> String {
        time(self.command("sh").args(["-c", script]), "").1
    }

    pub fn git_status(&self) -> f64 {
        time(self.command("git").args(["status", "--porcelain"]), "").0
    }

    pub fn cli(&self, args: &[&str]) -> f64 {
        time(
            self.command(self.build.program("hookledger")).args(args),
            "",
        )
        .0
    }

    pub fn ledger_dir(&self) -> PathBuf {
        fs::read_dir(self.home().join(".hookledger/projects"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
    }

    pub fn unique(&self) -> u64 {
        self.counter.replace(self.counter.get() + 1)
    }

    pub fn session(&self) -> Session<'_> {
        let id = format!("01a2d5be-63a4-78b1-9a72-{:012x}", self.unique());
        let transcript = self
            .home()
            .join(format!(".codex/sessions/2027/01/02/rollout-{id}.jsonl"));
        self.write(transcript.to_str().unwrap(), "");
        Session {
            world: self,
            id,
            transcript,
        }
    }

    /// Eight live sessions, with `files` uncommitted files between them.
    pub fn make_busy(&self, files: usize) {
        for peer in 0..8 {
            let session = self.session();
            session.start();
            session
                .prompt("Add retries with backoff to the HTTP client, and cover them with tests");
            session.shell("./scripts/codegen", || {
                (100..100 + files)
                    .skip(peer)
                    .step_by(8)
                    .for_each(|number| self.append(source_file(number), "// new\n"))
            });
        }
    }
}

pub struct Session<'a> {
    pub world: &'a World,
    pub id: String,
    transcript: PathBuf,
}

impl Session<'_> {
    pub fn payload(&self, event: &str, mut fields: Value) -> String {
        let turn = self.world.unique().to_string();
        let mut payload = json!({"session_id": self.id, "turn_id": turn, "transcript_path": self.transcript, "cwd": self.world.root, "hook_event_name": event, "model": "gpt", "permission_mode": "default"});
        payload
            .as_object_mut()
            .unwrap()
            .append(fields.as_object_mut().unwrap());
        payload.to_string()
    }

    pub fn hook(&self, name: &str) -> Command {
        self.world
            .command(self.world.build.program(&format!("hookledger-{name}")))
    }

    fn send(&self, name: &str, event: &str, fields: Value) -> f64 {
        let (elapsed, output) = time(&mut self.hook(name), &self.payload(event, fields));
        assert!(!output.contains("\"deny\""), "{output}");
        elapsed
    }

    pub fn start(&self) -> f64 {
        self.send(
            "session-start",
            "SessionStart",
            json!({"source": "startup"}),
        )
    }

    pub fn prompt(&self, text: &str) -> f64 {
        self.send("prompt", "UserPromptSubmit", json!({"prompt": text}))
    }

    pub fn stop(&self) -> f64 {
        self.send(
            "stop",
            "Stop",
            json!({"stop_hook_active": false, "last_assistant_message": "Done; the tests pass."}),
        )
    }

    pub fn end(&self) -> f64 {
        self.send("stop", "SessionEnd", json!({"reason": "other"}))
    }

    /// The time before a compaction, and after it.
    pub fn compact(&self) -> (f64, f64) {
        (
            self.send("pre-compact", "PreCompact", json!({"trigger": "auto"})),
            self.send(
                "session-start",
                "SessionStart",
                json!({"source": "compact"}),
            ),
        )
    }

    pub fn tool_fields(&self, tool: &str, command: &str) -> Value {
        let id = format!("exec-a1493083-12e3-405c-9d31-{:012x}", self.world.unique());
        json!({"tool_name": tool, "tool_input": {"command": command}, "tool_use_id": id, "tool_response": "src/lib.rs:1:pub fn handle() {}\n".repeat(60)})
    }

    /// The times of the hooks before and after a call that does what `act` does.
    fn call(&self, tool: &str, command: &str, act: impl FnOnce()) -> (f64, f64) {
        let after = self.tool_fields(tool, command);
        let mut before = after.clone();
        before.as_object_mut().unwrap().remove("tool_response");
        let pre = self.send("pre-tool", "PreToolUse", before);
        act();
        let transcribe = |payload: Value| {
            self.world.append(
                &self.transcript,
                &format!("{}\n", json!({"type": "event_msg", "payload": payload})),
            )
        };
        let item = json!({"type": "CommandExecution", "id": after["tool_use_id"], "aggregated_output": after["tool_response"], "exit_code": 0});
        transcribe(json!({"type": "item_completed", "item": item}));
        let post = self.send("post-tool", "PostToolUse", after);
        transcribe(json!({"type": "token_count"}));
        (pre, post)
    }

    pub fn shell(&self, command: &str, act: impl FnOnce()) -> (f64, f64) {
        self.call("Bash", command, act)
    }

    pub fn patch_text(file: &str) -> String {
        format!("*** Begin Patch\n*** Update File: {file}\n@@\n+// changed\n*** End Patch\n")
    }

    /// A patch that really changes the file, so that each one has a new version to keep.
    pub fn patch(&self, file: &str) -> (f64, f64) {
        self.call("apply_patch", &Self::patch_text(file), || {
            self.world
                .append(file, &format!("// change {}\n", self.world.unique()))
        })
    }
}
