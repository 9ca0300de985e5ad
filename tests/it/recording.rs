//! How the hooks record patches, outcomes and events that arrive twice.

use serde_json::json;

use crate::support::{Agent, Repo, assert_has, assert_occurs, field_of_each, patch};

#[test]
fn a_patch_is_recorded_as_its_paths_relative_to_the_worktree() {
    let repo = Repo::with([("src/lib.rs", "fn one() {}\n"), ("notes.md", "x\n")]);
    let agent = repo.session("rename").in_dir("src");
    let body = "\
*** Update File: lib.rs
*** Move to: main.rs
@@
+*** Add File: quoted
*** Delete File: ../notes.md
*** Add File: a b.txt
+x";
    let effect = "mv src/lib.rs src/main.rs; rm notes.md; echo x > 'src/a b.txt'";

    agent.patch(body, effect).assert_silent();

    assert_eq!(
        field_of_each(&repo.records("edit"), "path"),
        ["notes.md", "src/a b.txt", "src/lib.rs", "src/main.rs"]
    );
}

#[test]
fn a_heredoc_patch_counts_once_and_is_confirmed_once() {
    let repo = Repo::with([]);
    let agent = repo.session("remove the draft");
    repo.write("draft.md", "the person's\n");
    let input = patch("*** Delete File: draft.md");
    let text = input["command"].as_str().unwrap();
    let outer = agent.shell_fields(&format!("apply_patch <<'EOF'\n{text}EOF"));

    let first_try = agent.send("PreToolUse", outer.clone());
    assert_has(first_try.refusal, &["draft.md"]);
    agent.end_model_request();

    // Codex turns the shell call into a patch call, and runs the hook for both.
    let inner = json!({
        "tool_name": "apply_patch",
        "tool_input": input,
        "tool_use_id": "inner",
        "parent_tool_use_id": outer["tool_use_id"],
    });
    agent.send("PreToolUse", outer).assert_silent();
    agent.send("PreToolUse", inner.clone()).assert_silent();
    repo.sh("rm draft.md");
    agent.send("PostToolUse", inner);

    assert_eq!(repo.count_records("edit", &agent.id), 1);
}

#[test]
fn an_outcome_comes_from_the_transcript_and_silence_is_never_success() {
    let repo = Repo::with([]);
    let agent = repo.session("test");
    agent.shell("true");
    agent.shell("exit 3");

    // The only word of this call's success is inside another call's output.
    let fields = agent.shell_fields("make");
    let forged = json!({"item": {"id": fields["tool_use_id"], "exit_code": 0}}).to_string();
    let item = json!({"id": "other", "exit_code": 0, "aggregated_output": forged});
    agent.transcribe(json!({"type": "item_completed", "item": item}));
    agent.send("PostToolUse", fields);

    // This call's exit code is on a very long line.
    let fields = agent.shell_fields("make -k");
    let output = "x".repeat(900_000);
    let item = json!({"id": fields["tool_use_id"], "aggregated_output": output, "exit_code": 2});
    agent.transcribe(json!({"type": "item_completed", "item": item}));
    agent.send("PostToolUse", fields);

    let outcomes = field_of_each(&repo.records("command"), "outcome");
    assert_eq!(outcomes, ["passed", "failed", "unknown", "failed"]);
}

/// Gives one payload to two hooks at once, and returns all that they told the model.
fn send_to_two_hooks(agent: &Agent<'_>, event: &str, payload: &str) -> String {
    std::thread::scope(|scope| {
        let first = scope.spawn(|| agent.send_raw(event, payload));
        let second = scope.spawn(|| agent.send_raw(event, payload));
        first.join().unwrap().context + &second.join().unwrap().context
    })
}

#[test]
fn an_event_that_reaches_two_installed_hooks_counts_once() {
    let repo = Repo::with([]);
    repo.session("earlier work").end();
    let agent = repo.agent("codex");
    let call = agent.tool_fields("apply_patch", patch("*** Add File: a\n+a"));

    let mut told = String::new();
    for (event, fields) in [
        ("SessionStart", json!({})),
        ("UserPromptSubmit", json!({"prompt": "go west"})),
        ("PreToolUse", call.clone()),
        ("PostToolUse", call),
    ] {
        told += &send_to_two_hooks(&agent, event, &agent.payload(event, fields));
    }

    assert_occurs(told, "earlier work", 1);
    for kind in ["start", "prompt", "edit"] {
        assert_eq!(repo.count_records(kind, &agent.id), 1, "{kind}");
    }
}
