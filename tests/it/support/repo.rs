use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use assert_fs::TempDir;
use serde_json::Value;

pub fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_BIN_EXE_hookledger")).with_file_name(name)
}

/// A project in a home of its own. Nothing is inherited from whoever runs the tests.
pub struct Repo {
    _scratch: TempDir,
    pub base: PathBuf,
    pub home: PathBuf,
    pub root: PathBuf,
    pub env: BTreeMap<String, String>,
    counter: AtomicU32,
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Ran {
    pub fn with_input(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap().into()
        })
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// All that it printed.
    #[track_caller]
    pub fn failed(self) -> String {
        assert_eq!(self.code, Some(1), "{}{}", self.stdout, self.stderr);
        self.stdout + &self.stderr
    }
}

impl Repo {
    fn in_scratch(scratch: TempDir) -> Self {
        let base = scratch.path().canonicalize().unwrap();
        let (home, root) = (base.join("home"), base.join("project"));
        [&home, &root, &base.join("tmp"), &base.join("bin")]
            .iter()
            .for_each(|dir| fs::create_dir(dir).unwrap());
        let path = format!(
            "{}/bin:{}:/usr/local/bin:/usr/bin:/bin",
            base.display(),
            program("").display().to_string().trim_end_matches('/')
        );
        let env = [
            ("HOME", home.display().to_string()),
            ("PATH", path),
            ("TMPDIR", base.join("tmp").display().to_string()),
        ];
        let env = env
            .into_iter()
            .chain([("GIT_CONFIG_NOSYSTEM", "1".into())])
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        let settings = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n";
        fs::write(home.join(".gitconfig"), settings).unwrap();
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
        files.iter().for_each(|(path, text)| self.write(path, text));
        self.sh("git init -q && git add -A && git commit -q --allow-empty -m 'First commit'");
        self
    }

    pub fn next_number(&self) -> u32 {
        self.counter.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    /// As a person would, between calls.
    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(&path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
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
        // Written by a child, or a fork in another test's thread could hold it open and make it busy.
        let install = format!("cat > ../bin/{name} && chmod +x ../bin/{name}");
        Ran::with_input(
            self.command("/bin/sh").args(["-c", &install]),
            format!("#!/bin/sh\n{script}\n").as_bytes(),
        )
        .ok();
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        let dir = if self.root.exists() {
            &self.root
        } else {
            &self.base
        };
        command
            .env_clear()
            .envs(&self.env)
            .current_dir(dir)
            .stdin(Stdio::null());
        command
    }

    pub fn try_sh(&self, script: &str) -> Ran {
        self.command("/bin/bash")
            .args(["-c", script])
            .output()
            .unwrap()
            .into()
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.try_sh(script).ok()
    }

    /// `hookledger`, with arguments as a shell would split them.
    pub fn cli(&self, args: &str) -> Ran {
        self.command(program("hookledger"))
            .args(shlex::split(args).unwrap())
            .output()
            .unwrap()
            .into()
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

    /// The ids of the sessions that wrote an uncommitted file, the latest first, with `?` for an uncertain one.
    pub fn authors(&self, path: &str) -> Vec<String> {
        let status = self.json("status");
        let files = status["uncommitted"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|file| file["path"] == path);
        let authors = files.flat_map(|file| file["authors"].as_array().unwrap());
        authors
            .map(|author| {
                format!(
                    "{}{}",
                    author["session"].as_str().unwrap(),
                    if author["uncertain"] == true { "?" } else { "" }
                )
            })
            .collect()
    }

    pub fn ledger_dir(&self) -> PathBuf {
        fs::read_dir(self.home.join(".hookledger/projects"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
    }

    pub fn hook_errors(&self) -> String {
        fs::read_to_string(self.home.join(".hookledger/errors.jsonl")).unwrap_or_default()
    }
}
