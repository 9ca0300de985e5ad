//! `summarize` and `story`.

use serde_json::json;

use crate::support::history::prompt;
use crate::support::{Repo, assert_has, assert_lacks, codex};

fn summary() -> String {
    let summary = json!({
        "title": "Pool sizing",
        "what_happened": "Sized the pelican pool.",
        "decisions": [{"what": "Keep sixteen connections.", "reason": "Four starved the workers."}],
        "rejected": [],
        "problems": [{"what": "Timeouts under load.", "evidence": "504s", "fix": "A larger pool."}],
        "follow_ups": [],
        "open_questions": [],
    });
    summary.to_string()
}

#[test]
fn nothing_is_paid_for_twice_and_failures_stop() {
    let repo = Repo::with([("a", "")]);
    let answer_file = repo.base.join("answer");
    let script = format!(
        "echo call >> ~/calls; cat > ~/prompt; cat {}",
        answer_file.display()
    );
    repo.stub("codex", &script);
    let calls = || repo.try_sh("cat ~/calls").stdout.lines().count();
    let last_prompt = || repo.sh("cat ~/prompt");

    // An active session is left for later.
    repo.rollout("one", &prompt("size the pool; password=hunter2hunter2"));
    let active = repo.session("still going");
    repo.rollout(&active.id, &prompt("still going"));
    let dry_run = repo.cli("summarize --dry-run").ok();
    assert_has(dry_run, &["Would summarise 1 session; 1 still active"]);

    // After three failures, a session waits for --retry-failed.
    repo.write(&answer_file, "not JSON");
    for _ in 0..3 {
        let output = repo.cli("summarize").stdout;
        assert_has(output, &["failed: Codex's answer is not JSON"]);
    }
    assert_has(repo.cli("summarize").ok(), &["1 failed 3 times"]);
    repo.write(&answer_file, summary());
    repo.cli("summarize --retry-failed").ok();
    assert_lacks(last_prompt(), &["hunter2"]);

    // A summary outlives the index.
    repo.sh("rm -r ~/.hookledger/chronicle");
    repo.cli("summarize").ok();
    assert_eq!(calls(), 4);

    // Of a session that goes on, only the new part is sent.
    repo.extend_rollout("one", &prompt(&"later words ".repeat(3_000)).repeat(8));
    repo.cli("summarize").ok();
    assert_eq!(calls(), 6);
    assert_eq!(repo.records("note").len(), 2);
    assert_has(last_prompt(), &["Sized the pelican pool.", "later words"]);
    assert_lacks(last_prompt(), &["size the pool"]);

    // A summary outlives its transcript, until the session is forgotten.
    std::fs::remove_file(repo.rollout_path("one")).unwrap();
    assert_eq!(repo.found("pelican"), ["one"]);
    repo.cli("forget --yes one").ok();
    assert_eq!(repo.stored_with("pelican"), "");
    assert_eq!(repo.stored_with("starved"), "");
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

    let too_early = repo.cli("story").failed();
    assert_has(too_early, &["run `hookledger summarize` first"]);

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

    let question = "why do we keep sixteen connections for the workers?";
    let recalled = repo.agent("codex").prompt(question).context;
    assert_has(recalled, &["model-written"]);

    for _ in 0..2 {
        assert_eq!(repo.cli("story").ok(), "It began with a pool.\n");
    }
    assert_has(repo.cli("report -o -").ok(), &["It began with a pool."]);
    assert_eq!(model.requests().len(), 2);
}
