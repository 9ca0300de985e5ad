//! What an agent gets back after a compaction.

use serde_json::json;

use crate::support::{Repo, assert_has, assert_lacks};

#[test]
fn a_compacted_agent_gets_its_task_back() {
    let repo = Repo::with([]);
    repo.session("write the docs");
    let agent = repo.session("Add token refresh.\nKeep the old API.");
    agent.plan(&[("Write it", "completed"), ("Test it", "in_progress")]);
    agent.edit("src/auth.rs", "fn refresh() {}");
    agent.pretend("./run-it", 1);
    agent.prompt("continue");
    agent.prompt("also handle expiry");
    insta::assert_snapshot!(agent.compact(), @r#"
    hookledger: this session's record from before the compaction.
    The user's requests, in their own words and in order:
    1. Add token refresh.
    Keep the old API.
    2. also handle expiry
    Your plan:
    - [done] Write it
    - [in progress] Test it
    Files you changed, the latest first: src/auth.rs
    Your last commands, in order:
    - `./run-it`: failed
    Other live sessions:
    - codex/clear-stoat (working, just now): "write the docs"
    "#);
    agent.prompt("go on").assert_silent();
    agent.shell("ls").assert_silent();
    assert_has(agent.compact(), &["Add token refresh."]);
}

#[test]
fn the_first_and_the_latest_request_survive_any_amount_of_work() {
    let repo = Repo::with([]);
    let agent = repo.session(&format!("FIRST {} END-OF-FIRST", "word ".repeat(5_000)));
    agent.pretend("./the-tests", 1);
    for number in 0..30 {
        agent.prompt(&format!("request {number} {}", "wörd ".repeat(900)));
        agent.shell(&format!("echo {number}"));
    }
    agent.shell("for i in $(seq 400); do touch file-with-a-long-name-$i; done");
    let recovery = agent.compact();
    assert!(recovery.len() <= 6_000);
    assert_has(
        recovery,
        &[
            "1. FIRST",
            "END-OF-FIRST",
            "31. request 29",
            "`./the-tests`: failed",
            "file-with-a-long-name",
        ],
    );
}

#[test]
fn whichever_hook_comes_first_delivers_it_and_no_other() {
    let repo = Repo::with([]);
    let agent = repo.session("add token refresh");
    agent.send("PreCompact", json!({}));
    assert_has(agent.start("resume").context, &["1. add token refresh"]);
    agent.start("compact").assert_silent();

    agent.send("PreCompact", json!({}));
    assert_has(agent.shell("ls").advice(), &["1. add token refresh"]);
    agent.start("compact").assert_silent();

    agent.prompt("continue");
    assert_has(agent.start("compact").context, &["1. add token refresh"]);
}

#[test]
fn a_subagent_gets_its_own_record_and_its_parent_nothing() {
    let repo = Repo::with([]);
    let parent = repo.session("add token refresh");
    parent.edit("parent.rs", "");
    let (worker, _) = parent.spawn("worker");
    worker.edit("worker.rs", "");
    worker.send("PreCompact", json!({}));
    parent.shell("ls").assert_silent();
    let advice = worker.shell("ls").advice();
    assert_has(&advice, &["add token refresh", "worker.rs"]);
    assert_lacks(&advice, &["parent.rs"]);
    worker.shell("ls").assert_silent();
}

#[test]
fn a_fork_inherits_the_task_and_a_clear_does_not() {
    let repo = Repo::with([]);
    let parent = repo.session("add token refresh");
    parent.edit("a.rs", "");
    parent.stop();
    repo.session("something else").end();
    let fork = repo.agent("codex");
    fork.transcribe(json!({"forked_from_id": parent.id}));
    fork.start("fork");
    assert_has(
        fork.compact(),
        &[
            "1. add token refresh",
            "Files you changed, the latest first: a.rs",
        ],
    );

    let cleared = repo.agent("codex");
    cleared.start("clear");
    cleared.prompt("a new task");
    assert_has(cleared.compact(), &["1. a new task"]);
}
