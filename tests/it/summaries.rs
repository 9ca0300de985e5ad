//! `summarize` and `story`.

use serde_json::json;

use crate::support::history::prompt;
use crate::support::{Repo, assert_has, assert_lacks, codex};

fn summary() -> String {
    json!({
        "title": "Pool sizing", "what_happened": "Sized the pelican pool.", "rejected": [], "follow_ups": [], "open_questions": [],
        "decisions": [{"what": "Keep sixteen connections.", "reason": "Four starved the workers."}],
        "problems": [{"what": "Timeouts under load.", "evidence": "504s", "fix": "A larger pool."}],
    })
    .to_string()
}

#[test]
fn nothing_is_paid_for_twice_and_failures_stop() {
    let repo = Repo::with([("a", "")]);
    repo.write("../answer", "not JSON");
    repo.stub(
        "codex",
        &format!(
            "echo call >> ~/calls; cat > ~/prompt; cat {}",
            repo.base.join("answer").display()
        ),
    );
    let calls = || repo.try_sh("cat ~/calls").stdout.lines().count();
    repo.rollout("one", &prompt("size the pool; password=hunter2hunter2"));
    let active = repo.session("still going");
    repo.rollout(&active.id, &prompt("still going"));
    assert_has(
        repo.cli("summarize --dry-run").ok(),
        &["Would summarise 1 session; 1 still active"],
    );
    (0..3).for_each(|_| {
        assert_has(
            repo.cli("summarize").stdout,
            &["failed: Codex's answer is not JSON"],
        )
    });
    assert_has(repo.cli("summarize").ok(), &["1 failed 3 times"]);
    repo.write(repo.base.join("answer"), summary());
    repo.cli("summarize --retry-failed").ok();
    assert_lacks(repo.sh("cat ~/prompt"), &["hunter2"]);
    repo.sh("rm -r ~/.hookledger/chronicle");
    repo.cli("summarize").ok();
    assert_eq!(calls(), 4);
    repo.extend_rollout("one", &prompt(&"later words ".repeat(3_000)).repeat(8));
    repo.cli("summarize").ok();
    assert_eq!((calls(), repo.records("note").len()), (6, 2));
    assert_has(
        repo.sh("cat ~/prompt"),
        &["Sized the pelican pool.", "later words"],
    );
    assert_lacks(repo.sh("cat ~/prompt"), &["size the pool"]);
    std::fs::remove_file(repo.rollout_path("one")).unwrap();
    assert_eq!(repo.found("pelican"), ["one"]);
    repo.cli("forget --yes one").ok();
    assert_eq!(
        repo.stored_with("pelican") + &repo.stored_with("starved"),
        ""
    );
}

#[test]
#[ignore = "drives the real Codex"]
fn real_codex_writes_summaries_and_a_story() {
    let repo = Repo::with([("a", "")]).with_codex();
    let model = codex::model(vec![
        vec![codex::say(&summary())],
        vec![codex::say("It began with a pool.")],
    ]);
    repo.use_model(&model);
    repo.rollout("one", &prompt("size the pool"));
    assert_has(
        repo.cli("story").failed(),
        &["run `hookledger summarize` first"],
    );
    assert_has(repo.cli("summarize").ok(), &["summarised: Pool sizing"]);
    assert_has(model.requests()[0]["text"].to_string(), &["open_questions"]);
    repo.cli("export -o out").ok();
    for text in [
        repo.cli("context").ok(),
        repo.cli("show").ok(),
        repo.cli("search pelican").ok(),
        repo.read("out/chronicle.md"),
    ] {
        assert_has(text, &["Sized the pelican pool."]);
    }
    assert_has(
        repo.agent("codex")
            .prompt("why do we keep sixteen connections for the workers?")
            .context,
        &["model-written"],
    );
    (0..2).for_each(|_| assert_eq!(repo.cli("story").ok(), "It began with a pool.\n"));
    assert_has(repo.cli("report -o -").ok(), &["It began with a pool."]);
    assert_eq!(model.requests().len(), 2);
}
