//! A project in a scratch home, and the ways to act on it and to ask hookledger about it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use assert_fs::TempDir;
use serde_json::Value;

use super::ran::Ran;

const GIT_CONFIG: &str = r#"[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
[protocol "file"]
allow = always
[maintenance]
auto = false
"#;

fn programs_dir() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_hookledger"))
        .parent()
        .unwrap()
}

/// One of the programs that cargo built for the tests.
pub fn program(name: &str) -> PathBuf {
    programs_dir().join(name)
}

/// Nothing in it is inherited from whoever runs the tests.
pub struct Repo {
    _scratch: TempDir,
    /// The scratch directory, which holds `home`, `project`, `tmp` and `bin`.
    pub base: PathBuf,
    /// The user's home directory.
    pub home: PathBuf,
    /// The project's directory.
    pub root: PathBuf,
    /// The whole environment of every command.
    pub env: BTreeMap<String, String>,
    counter: AtomicU32,
}

impl Repo {
    fn in_scratch(scratch: TempDir) -> Self {
        let base = scratch.path().canonicalize().unwrap();
        let home = base.join("home");
        let root = base.join("project");
        let tmp = base.join("tmp");
        let bin = base.join("bin");
        for dir in [&home, &root, &tmp, &bin] {
            fs::create_dir(dir).unwrap();
        }
        fs::write(home.join(".gitconfig"), GIT_CONFIG).unwrap();

        let search_path = format!(
            "{}:{}:/usr/local/bin:/usr/bin:/bin",
            bin.display(),
            programs_dir().display()
        );
        let env = BTreeMap::from([
            ("HOME".into(), home.display().to_string()),
            ("PATH".into(), search_path),
            ("TMPDIR".into(), tmp.display().to_string()),
            ("GIT_CONFIG_NOSYSTEM".into(), "1".into()),
        ]);

        Self {
            _scratch: scratch,
            base,
            home,
            root,
            env,
            counter: AtomicU32::new(0),
        }
    }

    pub fn outside_git() -> Self {
        Self::in_scratch(TempDir::new().unwrap())
    }

    pub fn with<const N: usize>(files: [(&str, &str); N]) -> Self {
        Self::outside_git().committed(&files)
    }

    /// For tests of a host's sandbox, which may write anywhere in the temporary directory.
    pub fn outside_tmp<const N: usize>(files: [(&str, &str); N]) -> Self {
        Self::in_scratch(TempDir::new_in("/var/tmp").unwrap()).committed(&files)
    }

    fn committed(self, files: &[(&str, &str)]) -> Self {
        for (path, text) in files {
            self.write(path, text);
        }
        self.sh("git init -q && git add -A && git commit -q --allow-empty -m 'First commit'");
        self
    }

    pub fn next_number(&self) -> u32 {
        self.counter.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    /// Writes a file as a person would, between calls.
    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn append(&self, path: impl AsRef<Path>, text: &str) {
        let mut file = File::options().append(true).open(self.path(path)).unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(&path))
            .unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
    }

    pub fn user_settings(&self, text: &str) {
        self.write(self.home.join(".hookledger/config.toml"), text);
    }

    /// A shell script that comes first on `PATH`.
    pub fn stub(&self, name: &str, script: &str) {
        // If this process wrote the file, a fork in another test's thread could hold it open, and
        // running it would fail as busy. So a child writes it.
        let install = format!("cat > ../bin/{name} && chmod +x ../bin/{name}");
        let text = format!("#!/bin/sh\n{script}\n");
        let mut shell = self.command("/bin/sh");
        Ran::with_input(shell.args(["-c", &install]), text.as_bytes()).ok();
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        // Some tests delete the project.
        let dir = if self.root.exists() {
            &self.root
        } else {
            &self.base
        };

        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.env)
            .current_dir(dir)
            .stdin(Stdio::null());
        command
    }

    pub fn try_sh(&self, script: &str) -> Ran {
        Ran::without_input(self.command("/bin/bash").args(["-c", script]))
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.try_sh(script).ok()
    }

    /// `hookledger`, with arguments as a shell would split them.
    pub fn cli(&self, args: &str) -> Ran {
        let args = shlex::split(args).unwrap();
        Ran::without_input(self.command(program("hookledger")).args(args))
    }

    #[track_caller]
    pub fn json(&self, args: &str) -> Value {
        serde_json::from_str(&self.cli(&format!("--json {args}")).ok()).unwrap()
    }

    #[track_caller]
    pub fn json_lines(&self, args: &str) -> Vec<Value> {
        self.cli(&format!("--json {args}"))
            .ok()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    pub fn records(&self, kind: &str) -> Vec<Value> {
        self.json_lines("log")
            .into_iter()
            .filter(|record| record["kind"] == kind)
            .collect()
    }

    /// How many records of one kind a session has.
    pub fn count_records(&self, kind: &str, session: &str) -> usize {
        let records = self.records(kind);
        records
            .iter()
            .filter(|record| record["session"] == session)
            .count()
    }

    /// The sessions that `status` lists.
    pub fn sessions(&self) -> Vec<Value> {
        self.json("status")["sessions"].as_array().unwrap().clone()
    }

    /// The ids of the sessions that wrote an uncommitted file, the latest first. An uncertain one
    /// ends in `?`.
    pub fn authors(&self, path: &str) -> Vec<String> {
        let status = self.json("status");

        let mut ids = Vec::new();
        for file in status["uncommitted"].as_array().unwrap() {
            if file["path"] != path {
                continue;
            }
            for author in file["authors"].as_array().unwrap() {
                let session = author["session"].as_str().unwrap();
                let mark = if author["uncertain"] == true { "?" } else { "" };
                ids.push(format!("{session}{mark}"));
            }
        }
        ids
    }

    /// Restores the files to what they were before a call, and gives the report.
    #[track_caller]
    pub fn restore_before(&self, call_id: &str) -> String {
        self.cli(&format!("restore --before {call_id}")).ok()
    }

    /// The ledger's directory, in a test that has only one project.
    pub fn ledger_dir(&self) -> PathBuf {
        let mut projects = fs::read_dir(self.home.join(".hookledger/projects")).unwrap();
        projects.next().unwrap().unwrap().path()
    }

    /// The hooks' error log. It counts as empty until the first failure creates it.
    pub fn hook_errors(&self) -> String {
        fs::read_to_string(self.home.join(".hookledger/errors.jsonl")).unwrap_or_default()
    }
}
