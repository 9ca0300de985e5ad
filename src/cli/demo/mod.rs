//! `hookledger demo`: the story that it tells. The README shows its output.

mod repository;

use std::fs;

use anyhow::{Context, Result, ensure};

use self::repository::DemoRepository;
use super::invocation::Invocation;
use super::{console, restore};
use crate::host::Reply;
use crate::ledger::{CallId, Host};
use crate::undo;
use crate::util::table::{BOLD, DIM, GREEN, RED, YELLOW, paint};

const FILE: &str = "src/auth.rs";
const LOGIN: &str = "pub fn login() {}\n";
const REFRESH: &str = "
pub fn refresh(token: Token) -> Token {
    // TODO: rotate the signing key
    token.renew()
}
";

/// Watch two agents collide and recover, in a temporary repository
#[derive(clap::Args)]
pub struct DemoArgs {}

impl DemoArgs {
    pub(super) fn run(self, _: &Invocation) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let mut repository = DemoRepository::in_dir(&scratch.path().canonicalize()?);

        make_first_commit(&repository)?;
        let destructive_call = collide(&mut repository)?;
        recover(&repository, &destructive_call)
    }
}

fn make_first_commit(repository: &DemoRepository) -> Result<()> {
    fs::create_dir_all(repository.root.join("src"))?;
    fs::write(repository.root.join(FILE), LOGIN)?;
    fs::write(repository.root.join("tidy.sh"), "git checkout -- .\n")?;

    repository
        .run("git init -q -b main && git add . && git commit -qm 'Add login'")
        .context("the demo needs git")
}

/// Returns the call that destroyed both agents' work.
fn collide(repository: &mut DemoRepository) -> Result<CallId> {
    let opening = "Claude Code is editing src/auth.rs. Then Codex starts in the same repository.\n";
    console::say(paint(DIM, opening))?;

    repository.start_session(Host::CLAUDE)?;
    repository.prompt(Host::CLAUDE, "add token refresh")?;
    repository.edit(Host::CLAUDE, FILE, &format!("{LOGIN}{REFRESH}"))?;

    let briefing = repository.start_session(Host::CODEX)?;
    print_step("1. Codex is briefed", &briefing)?;

    repository.prompt(Host::CODEX, "fix the build")?;
    let with_import = format!("use crate::Token;\n{LOGIN}{REFRESH}");
    let edit = repository.edit(Host::CODEX, FILE, &with_import)?;
    print_step("2. Codex edits the same file", &edit.reply)?;

    let reset = repository.shell(Host::CODEX, "git reset --hard")?;
    let title = "3. Codex tries `git reset --hard`, and is refused";
    print_step(title, &reset.reply)?;

    let script = repository.shell(Host::CODEX, "sh tidy.sh")?;
    print_step("4. A script destroys the work all the same", &script.reply)?;
    Ok(script.id)
}

fn recover(repository: &DemoRepository, call: &CallId) -> Result<()> {
    let title = format!("5. hookledger restore --before {}", call.short());
    console::say(paint(BOLD, title))?;

    let project = repository.project();
    let state = project.ledger.read()?;
    let dry_run = false;
    let mut restored = undo::restore_before(&project, &state, &call.0, &[], dry_run)?;

    // The repository is about to be deleted, so there is no point in saying how to undo this.
    restored.undo = None;
    console::print(restore::render(&project, &restored, dry_run))?;

    let text = fs::read_to_string(repository.root.join(FILE))?;
    ensure!(text.ends_with(REFRESH), "the work did not come back");
    console::say(paint(GREEN, "Both agents' work is back."))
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
