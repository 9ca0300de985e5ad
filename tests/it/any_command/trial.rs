//! Running one command between the hooks, in a scratch directory with every kind of file.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::support::{Agent, Call, Ran, Repo};

/// Each file has bytes of its own. `src/run.sh` and `src/cat` destroy what they can unannounced.
const SETUP: &str = r#"
    make() { for file; do mkdir -p "$(dirname "$file")"; echo "one line of $file" > "$file"; done; }
    git init -q --template=
    git config alias.co checkout; git config alias.nuke 'reset --hard'
    git config alias.wipe '!git clean -fdx && git checkout .'
    printf '%s\n' .env '*.obj' data/ out/ > .gitignore
    make t.txt dirty.txt staged.txt key src/a.rs
    printf '#!/bin/sh\n: > "${1:-dirty.txt}"; rm -f new.txt\n' > src/run.sh
    printf '#!/bin/sh\nrm -f new.txt\n' > src/cat
    chmod +x src/run.sh src/cat; ln -s data/set.csv link
    git add -A; git commit -qm First
    git checkout -qb side
    mkdir data; for file in t.txt m.obj data/set.csv; do echo "$file on the side" > $file; done
    git add -f .; git commit -qm Side; git checkout -q main
    echo second >> src/a.rs; git commit -qam Second

    git init -q --template= lib; make lib/l.rs; git -C lib add .; git -C lib commit -qm Lib
    echo "only in the index" > staged.txt; git add staged.txt; echo later > staged.txt
    echo unsaved >> dirty.txt
    make new.txt drafts/n.md .env m.obj data/set.csv data/sub/x.csv out/r.csv
    make ../home/.bashrc ../home/Documents/d.txt ../beside/set.csv
    chmod 600 key .env
    mkdir ../template; cp -a ../project ../home ../beside ../template
"#;
const CLOCK_TICKS: Duration = Duration::from_millis(25);
const STAGED_TEXT: &str = "only in the index";
/// The directories that a command may write in.
const WRITABLE: [&str; 3] = ["project", "home", "beside"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    ReadOnly,
    /// It was scanned around, and harmed nothing.
    Harmless,
    Restored,
    /// It waits for a person, or the agent was told that something would not be kept.
    NeverRan,
}

impl Verdict {
    pub const ALL: [Self; 4] = [
        Self::ReadOnly,
        Self::Harmless,
        Self::Restored,
        Self::NeverRan,
    ];
}

/// The mode and the bytes of each file, by its path in the scratch directory.
type Files = BTreeMap<PathBuf, (u32, Vec<u8>)>;

pub struct Trial {
    repo: Repo,
    original: Files,
}

impl Trial {
    pub fn new() -> Self {
        let mut repo = Repo::outside_git();
        let ledger_home = repo.base.join("ledger").display().to_string();
        repo.env.insert("HOOKLEDGER_HOME".into(), ledger_home);
        repo.sh(SETUP);

        let original = files_of(&repo);
        Self { repo, original }
    }

    /// The error says which property did not hold.
    pub fn run(&self, command: &str) -> Result<Verdict, String> {
        let agent = self.fresh_agent();
        let mut call = self.call(&agent, command);
        if !call.ran() {
            let refusal = call.refusal();
            if refusal.contains("hookledger allow") || refusal.contains("not kept") {
                return Ok(Verdict::NeverRan);
            }
            call = self.call(&agent, command);
        }
        if !call.ran() {
            return Err(format!("it was refused twice: {}", call.refusal()));
        }

        let after = files_of(&self.repo);
        if self
            .repo
            .try_sh("grep -rq '\"read_only\":true' ../ledger/projects/*/journal")
            .code
            == Some(0)
        {
            if after != self.original {
                return Err("it was judged read-only, but changed files".into());
            }
            return Ok(Verdict::ReadOnly);
        }

        self.check_staged_content()?;
        if self.missing_from(&after).is_empty() {
            return Ok(Verdict::Harmless);
        }
        let report = self.repo.cli(&format!("restore --before {}", call.id));
        let lost = self.missing_from(&files_of(&self.repo));
        if !lost.is_empty() {
            let failures = report
                .stdout
                .lines()
                .filter(|line| line.starts_with("not restored"));
            return Err(format!(
                "it lost {lost:?} {}{}",
                failures.collect::<String>(),
                report.stderr
            ));
        }
        Ok(Verdict::Restored)
    }

    /// Puts everything back as it was set up, with an empty ledger.
    fn fresh_agent(&self) -> Agent<'_> {
        let reset = "chmod -R u+rwX project home beside; rm -rf project home beside ledger
                     cp -a template/* .";
        let mut shell = self.repo.command("/bin/sh");
        Ran::without_input(shell.args(["-c", reset]).current_dir(&self.repo.base)).ok();

        // The hooks tell by a file's time that it is older than a call, and that clock is coarse.
        thread::sleep(CLOCK_TICKS);
        self.repo.agent("codex")
    }

    fn call(&self, agent: &Agent, command: &str) -> Call {
        agent.call("Bash", json!({"command": command}), |_| {
            let mut sandbox = self.repo.command("bwrap");
            sandbox.args(["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]);
            sandbox.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]);
            sandbox
                .arg("--ro-bind")
                .args([&self.repo.base, &self.repo.base]);
            for dir in WRITABLE.iter().chain(&["tmp"]) {
                let dir = self.repo.base.join(dir);
                sandbox.arg("--bind").args([&dir, &dir]);
            }

            let ran = Ran::without_input(sandbox.args(["/bin/bash", "-c", command]));
            assert!(!ran.stderr.starts_with("bwrap:"), "{}", ran.stderr);
            ran.code.unwrap_or(1)
        })
    }

    /// What only the index held must still be there, in a commit or a stash, or in a version.
    fn check_staged_content(&self) -> Result<(), String> {
        let search = format!(
            "git grep -q --cached '{STAGED_TEXT}' ||
             grep -rq '{STAGED_TEXT}' ../ledger/projects/*/versions"
        );
        match self.repo.try_sh(&search).code {
            Some(0) => Ok(()),
            _ => Err("it lost the staged content".into()),
        }
    }

    fn missing_from(&self, files: &Files) -> Vec<&PathBuf> {
        let changed = self
            .original
            .iter()
            .filter(|(path, file)| files.get(*path) != Some(file));
        changed.map(|(path, _)| path).collect()
    }
}

fn files_of(repo: &Repo) -> Files {
    let mut files = Files::new();
    for dir in WRITABLE {
        add_files(&repo.base, &repo.base.join(dir), &mut files);
    }
    files
}

fn add_files(base: &Path, dir: &Path, files: &mut Files) {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let path = entry.path();
        let metadata = entry.metadata().unwrap();
        if metadata.is_dir() {
            if !path.ends_with(".git") && !path.ends_with(".codex") {
                add_files(base, &path, files);
            }
            continue;
        }

        let bytes = match fs::read_link(&path) {
            Ok(target) => target.into_os_string().into_vec(),
            Err(_) => fs::read(&path).unwrap_or_default(),
        };
        let name = path.strip_prefix(base).unwrap().to_owned();
        files.insert(name, (metadata.permissions().mode(), bytes));
    }
}
