//! What a released version stored opens whole.
//!
//! The fixtures in `format-1` were written by version 0.1.0, and are never regenerated. A later
//! format gets fixtures of its own beside them.

use std::fs;

use serde_json::Value;

use crate::support::history::prompt;
use crate::support::{Repo, assert_has};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");

/// A project whose ledger is the fixture's: a journal with every kind of record, and its views.
fn upgraded_project() -> Repo {
    let repo = Repo::with([]);
    repo.session("make the ledger's directory");
    let ledger = repo.ledger_dir();
    repo.sh(&format!(
        "cd '{}' && rm -r ./* && cp -R '{FIXTURE}/ledger/.' .",
        ledger.display()
    ));
    repo
}

fn doctor_on(repo: &Repo, name: &str) -> Option<Value> {
    let report: Value = serde_json::from_str(&repo.cli("doctor --json").stdout).unwrap();
    let checks = report["checks"].as_array().unwrap();
    checks.iter().find(|check| check["name"] == name).cloned()
}

#[test]
fn the_saved_views_of_the_released_version_are_what_this_one_would_fold() {
    let repo = upgraded_project();
    assert_eq!(doctor_on(&repo, "state"), None);
    assert_eq!(doctor_on(&repo, "ledger").unwrap()["status"], "ok");
    assert_has(
        repo.cli("note list").ok() + &repo.cli("task list").ok(),
        &["Money is whole cents", "Write the docs"],
    );
}

#[test]
fn the_first_hook_after_an_upgrade_rebuilds_nothing() {
    let repo = upgraded_project();
    // A rebuild would lose the note, whose line is now damaged.
    let journal = repo.ledger_dir().join("journal/000001.jsonl");
    let is_note = |line: &&str| line.contains("Money is whole cents");
    let text = repo.read(&journal);
    let note = text.lines().find(is_note).unwrap();
    repo.write(&journal, text.replace(note, &"x".repeat(note.len())));

    let agent = repo.session("go on");
    assert_has(repo.cli("note list").ok(), &["Money is whole cents"]);

    // From then on, a view that goes missing is noticed.
    repo.write(&journal, text.clone() + &repo.read(&journal)[text.len()..]);
    fs::remove_dir_all(repo.ledger_dir().join("state-1/tasks")).unwrap();
    assert_has(repo.cli("task list").ok(), &["Write the docs"]);
    agent.edit("new", "new").assert_silent();
}

#[test]
fn what_format_1_stored_still_opens() {
    let repo = Repo::with([("a.txt", "committed\n")]);
    repo.session("make the ledger's directory");
    let ledger = repo.ledger_dir();
    repo.sh(&format!(
        "cd '{}' && rm -r ./* && cp -R '{FIXTURE}/versions' .",
        ledger.display()
    ));
    repo.sh(&format!(
        "cp -R '{FIXTURE}/summaries' '{FIXTURE}/forgotten.json' ~/.hookledger"
    ));
    let journal = repo.read(format!("{FIXTURE}/journal.jsonl"));
    repo.write(
        ledger.join("journal/000001.jsonl"),
        journal.replace("/project", repo.root.to_str().unwrap()),
    );
    repo.rollout("forgotten", &prompt("pelican"));

    assert_eq!(doctor_on(&repo, "journal"), None);
    assert_has(
        repo.cli("note list").ok() + &repo.cli("task list").ok(),
        &["Money is whole cents", "Write the docs"],
    );
    assert_eq!(repo.found("pelican --all"), ["summarised"]);

    let history = repo.json_lines("history a.txt");
    let version = history
        .iter()
        .find(|version| version["added"] == 2)
        .unwrap();
    let id = version["version"].as_str().unwrap();
    repo.cli(&format!("restore a.txt --version {id}")).ok();
    assert_eq!(repo.read("a.txt"), "first\ndraft\n");
}
