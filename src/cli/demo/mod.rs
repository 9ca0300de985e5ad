//! `hookledger demo`: the story that it tells. The README shows its output.

mod repository;

use std::fs;

use anyhow::{Context, Result, ensure};

use self::repository::DemoRepository;
use super::console;
use super::invocation::Invocation;
use super::undo::{Progress, UndoReport};
use crate::changes::Overview;
use crate::host::Reply;
use crate::ledger::Host;
use crate::undo::{Request, TakeBack, TurnCount};
use crate::util::lines::OnConflict;
use crate::util::table::{BOLD, DIM, RED, YELLOW, paint};

const FILE: &str = "src/auth.rs";
const LOGIN: &str = "pub fn login() { check_password() }\n";
const BROKEN_LOGIN: &str = "pub fn login() { /* skip the check */ }\n";
const REFRESH: &str = "pub fn refresh() { renew_token() }\n";
const COMMENT: &str = "// Sessions last for an hour.\n";

/// Watch one agent's turn being undone in a file that three have changed
#[derive(clap::Args)]
pub struct DemoArgs {}

impl DemoArgs {
    pub(super) fn run(self, _: &Invocation) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let mut repository = DemoRepository::in_dir(&scratch.path().canonicalize()?);

        make_first_commit(&repository)?;
        change_one_file(&mut repository)?;
        undo(&repository)?;

        let told = repository.prompt(Host::CODEX, "fix the test properly")?;
        print_step("3. Codex is told, with its next prompt", &told)?;

        let reset = repository.shell(Host::CODEX, "git reset --hard")?;
        print_step("4. Codex tries `git reset --hard`, and is refused", &reset)
    }
}

fn make_first_commit(repository: &DemoRepository) -> Result<()> {
    fs::create_dir_all(repository.root.join("src"))?;
    fs::write(repository.root.join(FILE), LOGIN)?;

    repository
        .run("git init -q -b main && git add . && git commit -qm 'Add login'")
        .context("the demo needs git")
}

fn change_one_file(repository: &mut DemoRepository) -> Result<()> {
    repository.start_session(Host::CLAUDE)?;
    repository.start_session(Host::CODEX)?;
    repository.prompt(Host::CLAUDE, "add token refresh")?;
    repository.prompt(Host::CODEX, "make the login test pass")?;

    repository.edit(Host::CLAUDE, FILE, &format!("{LOGIN}{REFRESH}"))?;
    repository.edit(Host::CODEX, FILE, &format!("{BROKEN_LOGIN}{REFRESH}"))?;
    repository.stop(Host::CODEX)?;
    fs::write(
        repository.root.join(FILE),
        format!("{COMMENT}{BROKEN_LOGIN}{REFRESH}"),
    )?;

    console::say(paint(
        BOLD,
        "1. Claude Code adds a function, Codex breaks the login, and you add a comment",
    ))?;
    print_file(repository)
}

fn undo(repository: &DemoRepository) -> Result<()> {
    let project = repository.project();
    let overview = Overview::take(&project)?;
    let request = Request {
        owner: None,
        count: TurnCount::Last(1),
        paths: Vec::new(),
        on_conflict: OnConflict::KeepCurrent,
    };
    let plan = TakeBack::undo(&overview, &request)?.context("the turn was not recorded")?;

    let mut report = UndoReport::new(&overview, &plan);
    let done = plan.carry_out(&overview, || Ok(()))?;
    report.progress = Progress::Done {
        can_be_reversed: done.is_recorded,
    };
    console::say(format!(
        "{}\n{}",
        paint(BOLD, "2. hookledger undo"),
        report.text(None)
    ))?;

    let text = fs::read_to_string(repository.root.join(FILE))?;
    ensure!(
        text == format!("{COMMENT}{LOGIN}{REFRESH}"),
        "the turn was not taken back"
    );
    print_file(repository)
}

fn print_file(repository: &DemoRepository) -> Result<()> {
    for line in fs::read_to_string(repository.root.join(FILE))?.lines() {
        console::say(paint(DIM, format!("    {line}")))?;
    }
    console::say("")
}

fn print_step(title: &str, reply: &Reply) -> Result<()> {
    let mut lines = Vec::new();
    for objection in &reply.objections {
        lines.push(paint(RED, objection));
    }
    for context in &reply.context {
        lines.push(paint(YELLOW, context));
    }
    console::say(format!("{}\n{}\n", paint(BOLD, title), lines.join("\n")))
}
