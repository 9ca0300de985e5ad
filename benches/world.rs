//! A generated repository in a scratch home, and the programs that run in it.

use std::cell::Cell;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::measure::{run_timed, time, time_quietly};

const GIT_CONFIG: &str = "\
[user]
name = Bench
email = bench@example.com
[gc]
auto = 0
[maintenance]
auto = false
";
const FILES_PER_DIR: usize = 16;
const DIRS_PER_MODULE: usize = 25;

/// One of this build's programs, which lie a directory above the benchmark's own.
pub fn program(name: &str) -> PathBuf {
    let benchmark = std::env::current_exe().unwrap();
    benchmark.parent().unwrap().with_file_name(name)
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
            let file = File::open(entry.unwrap().path()).unwrap();
            file.sync_all().unwrap();
            rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
        }
    }

    pub fn program(self, name: &str) -> PathBuf {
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

/// Another project's program, which `scripts/bench` installs for comparison.
pub fn peer(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("target/peers/node_modules/.bin")
        .join(name)
}

/// The path of a generated file.
pub fn source_file(number: usize) -> String {
    let module = number / (FILES_PER_DIR * DIRS_PER_MODULE);
    let dir = number / FILES_PER_DIR % DIRS_PER_MODULE;
    format!("src/m{module}/d{dir}/file{number}.rs")
}

fn source_text(number: usize) -> String {
    (0..60)
        .map(|line| format!("pub fn handle_{number}_{line}() -> u32 {{ {line} }}\n"))
        .collect()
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
            world.write(source_file(number), &source_text(number));
        }
        world.write(".gitignore", "/target\n*.log\n.env\n");
        world.write("../.gitconfig", GIT_CONFIG);
        world.sh("git init -q -b main && git add -A && git commit -qm 'Add the code' && git gc -q");

        // Git rereads files that are as new as its index, so the index is refreshed a second later.
        world.sh("sleep 1 && git status -s && sync");
        world
    }

    pub fn user_home(&self) -> &Path {
        self.scratch.path()
    }

    pub fn write(&self, path: impl AsRef<Path>, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn append(&self, path: impl AsRef<Path>, text: &str) {
        let path = self.root.join(path);
        let mut file = File::options()
            .append(true)
            .create(true)
            .open(path)
            .unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    /// The program is found here, so that no search of `PATH` is timed.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let found = std::env::split_paths(&search_path())
            .map(|dir| dir.join(&program))
            .find(|path| path.is_file());
        let Some(path) = found else {
            panic!("{} is missing", program.as_ref().display());
        };

        let mut command = Command::new(path);
        command
            .env_clear()
            .env("HOME", self.user_home())
            .env("PATH", search_path())
            .current_dir(&self.root);
        command
    }

    /// Runs a script, and gives its output.
    pub fn sh(&self, script: &str) -> String {
        run_timed(self.command("sh").args(["-c", script]), "").stdout
    }

    /// Times `git status`.
    pub fn git_status(&self) -> f64 {
        time(self.command("git").args(["status", "--porcelain"]), "")
    }

    /// Times `hookledger`.
    pub fn cli(&self, args: &[&str]) -> f64 {
        let mut hookledger = self.command(self.build.program("hookledger"));
        time(hookledger.args(args), "")
    }

    pub fn cli_quietly(&self, args: &[&str]) -> f64 {
        time_quietly(self.command(self.build.program("hookledger")).args(args))
    }

    pub fn ledger_dir(&self) -> PathBuf {
        let mut projects = fs::read_dir(self.user_home().join(".hookledger/projects")).unwrap();
        projects.next().unwrap().unwrap().path()
    }

    pub fn next_number(&self) -> u64 {
        self.counter.replace(self.counter.get() + 1)
    }
}
