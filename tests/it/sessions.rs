//! Which project a session belongs to, what identifies it, and how long it is live.

use std::fs::File;

use serde_json::json;

use crate::support::Repo;

#[test]
fn subdirectories_worktrees_and_subagents_share_one_project() {
    let repo = Repo::with([("src/a", "a")]);
    repo.sh("git worktree add -q ../other");
    let inner = repo.agent("codex").in_dir("src").asked("inner");
    let other = repo.agent("codex").in_dir("../other").asked("other");

    let (worker, _) = inner.spawn("worker");
    worker.edit("b", "b");
    other.edit("src/c", "c");

    for dir in ["src", "../other"] {
        let sessions = &repo.json(&format!("-C {dir} status"))["sessions"];
        assert_eq!(sessions[0]["goal"], "other");
        assert_eq!(sessions[0]["files"], json!(["src/c"]));
        assert_eq!(sessions[1]["goal"], "inner");
        assert_eq!(sessions[1]["files"], json!(["src/b"]));
    }
}

#[test]
fn without_a_session_id_one_is_minted_at_each_start() {
    let repo = Repo::with([("src/a", "a")]);
    let agent = repo.agent("codex");

    for goal in ["first", "second"] {
        agent.send("SessionStart", json!({"session_id": null}));
        let prompt = json!({"session_id": null, "prompt": goal});
        agent.in_dir("src").send("UserPromptSubmit", prompt);
    }

    let sessions = repo.sessions();
    assert_eq!(sessions.len(), 2);
    assert_eq!(sessions[0]["goal"], "second");
    assert_eq!(sessions[1]["goal"], "first");
    assert_ne!(sessions[0]["name"], sessions[1]["name"]);
}

#[test]
fn a_session_is_live_until_it_ends_idles_or_its_host_dies() {
    let repo = Repo::with([]);
    let agent = repo.session("work");
    let is_live = || repo.json("status")["sessions"][0]["live"] == true;
    assert!(is_live());

    agent.end();
    assert!(!is_live());
    agent.start("resume");
    assert!(is_live());

    // Dating every record to 2020 makes the session idle.
    let backdate = r#"sed -i.old 's/"at":"20[0-9][0-9]/"at":"2020/' journal/000001.jsonl"#;
    let ledger = repo.ledger_dir();
    repo.sh(&format!(
        "cd {} && rm -r state-* && {backdate}",
        ledger.display()
    ));
    assert!(!is_live());

    // Codex holds this lock while it runs, so the lock counts for more than the records' times.
    let path = repo
        .home
        .join(format!(".codex/thread-writer-locks/{}.lock", agent.id));
    repo.write(&path, "");
    let lock = File::open(path).unwrap();
    lock.lock().unwrap();
    assert!(is_live());

    lock.unlock().unwrap();
    agent.prompt("more work");
    assert!(!is_live());
}
