//! Refusals give the safe way for their case, and whoever loses work hears of it.

use serde_json::{Value, json};

use crate::support::{Ran, Repo, assert_has, assert_lacks};

#[test]
fn the_person_the_author_and_status_hear_of_a_confirmed_discard_and_its_agent_does_not() {
    let repo = Repo::with([]);
    let (author, agent) = (repo.session("write it"), repo.session("tidy"));
    author.edit("f", "work\n");

    assert_has(agent.shell("rm f").refusal(), &["ask the user"]);
    let call = agent.shell("rm f");

    assert_eq!(call.advice(), "");
    insta::assert_snapshot!(call.notice(), @r#"
    hookledger: `rm f` by codex/hardy-quail removed work that git does not have:
      f   +1 -0   codex/clear-stoat, just now, working on "write it"
    They were kept: `hookledger restore --before 5f7bd6fe f` puts them back.
    "#);
    let told = author.prompt("go on").context;
    assert_has(
        told,
        &[
            "removed your uncommitted changes",
            "hookledger restore",
            "ask first",
        ],
    );
    assert_has(
        repo.cli("status").ok(),
        &["Lost work", "`rm f`", "hookledger restore --before"],
    );

    repo.restore_before(&call.id);
    assert_lacks(repo.cli("status").ok(), &["Lost work"]);
    assert_has(repo.cli("log f").ok(), &["f (restored)"]);
}

#[test]
fn a_loss_that_is_wanted_can_be_dismissed() {
    let repo = Repo::with([]);
    repo.write("f", "mine\n");
    repo.session("tidy").insist("rm f");
    assert_eq!(
        repo.json("status")["lost"][0]["authors"],
        json!(["the user"])
    );

    assert_lacks(repo.cli("status --dismiss").ok(), &["Lost work"]);
}

#[test]
fn a_refusal_counts_each_authors_own_lines_and_names_undo() {
    let repo = Repo::with([("f", "1\n")]);
    let (peer, agent) = (repo.session("write"), repo.session("tidy"));
    agent.edit("f", "a\nb\n");
    peer.edit("f", "a\nb\nc\nd\ne\n");
    repo.append("f", "mine\n");

    insta::assert_snapshot!(agent.shell("git checkout f").refusal(), @r#"
    hookledger: `git checkout f` would discard uncommitted changes that this session did not make:
      f   +1 -0   the user
      f   +3 -0   codex/clear-stoat, just now, working on "write"
    `hookledger undo [PATH…]` takes back only your own last turn, and keeps everyone else's lines.
    This work is the user's or a live session's, so ask the user first. If discarding the others is what the user asked for, run the same command again.
    "#);
}

#[test]
fn an_agent_that_pops_anothers_stash_is_told_which_is_its_own() {
    let repo = Repo::with([("a", "1\n"), ("b", "1\n")]);
    let agent = repo.session("try");
    agent.shell("echo x > a; git stash -q");
    repo.sh("echo y > b; git stash -q");

    assert_has(
        agent.shell("git stash pop").refusal(),
        &["Your own is `stash@{1}`"],
    );
}

#[test]
fn a_script_that_edits_a_live_peers_file_is_told_afterwards_and_once() {
    let repo = Repo::with([("f", "1\n"), ("script", "echo x >> f\n")]);
    repo.session("write").edit("f", "1\npeer\n");
    let agent = repo.session("generate");

    assert_has(
        agent.shell("sh script").advice(),
        &["changed files in which another agent", "f   +1 -0"],
    );
    agent.shell("sh script").assert_silent();
}

#[test]
fn claude_code_asks_a_person_who_is_there_and_the_call_is_then_kept_like_any_other() {
    let repo = Repo::with([(".gitignore", "data/\n")]);
    repo.write("data/set", "mine\n");
    let agent = repo.agent("claude").asked("tidy");
    let decision = |attended: &str, mode: &str, fields: &Value| {
        let mut fields = fields.clone();
        fields["permission_mode"] = mode.into();
        let mut hook = agent.hook("PreToolUse");
        hook.env("CLAUDE_CODE_SESSION_ATTENDED", attended);
        let output =
            Ran::with_input(&mut hook, agent.payload("PreToolUse", fields).as_bytes()).ok();
        serde_json::from_str::<Value>(&output).unwrap()["hookSpecificOutput"]["permissionDecision"]
            .clone()
    };

    assert_eq!(
        decision("0", "default", &agent.shell_fields("rm -r ./data")),
        "deny"
    );
    assert_eq!(
        decision("1", "dontAsk", &agent.shell_fields("rm -r data/")),
        "deny"
    );
    assert_eq!(
        decision(
            "1",
            "default",
            &agent.shell_fields("hookledger forget --project")
        ),
        "deny"
    );

    let fields = agent.shell_fields("rm -r data");
    assert_eq!(decision("1", "default", &fields), "ask");
    repo.sh("rm -r data");
    agent.send("PostToolUse", fields.clone());
    repo.restore_before(fields["tool_use_id"].as_str().unwrap());
    assert_eq!(repo.read("data/set"), "mine\n");
}
