//! Reading, indexing, searching, exporting and forgetting past sessions.

use std::time::Duration;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::history::{command, prompt};
use crate::support::{Repo, assert_has, assert_lacks, claude, codex, in_parallel, program};

const NONE: [&str; 0] = [];

/// A line with the facts of `session`, and a line with the kind and outcome of each item.
fn describe(repo: &Repo, session: &Value) -> String {
    let facts = ["id", "title", "prompts", "files", "tokens"].map(|key| session[key].to_string());

    let shown = repo.json(&format!("show {}", session["id"].as_str().unwrap()));
    let mut items = String::new();
    for item in shown["items"].as_array().unwrap() {
        items += &format!(" {}:{}", item["kind"], item["outcome"]);
    }
    let items = items.replace('"', "").replace(":unknown", "");

    format!("{}\n {items}\n", facts.join(" "))
}

#[test]
fn every_generation_reads_into_one_model() {
    let repo = Repo::with_history();
    let sessions = repo.json_lines("sessions");
    let described: String = sessions
        .iter()
        .map(|session| describe(&repo, session))
        .collect();
    assert_snapshot!(described, @r#"
    "claude" "Button label" 1 ["ui/button.tsx"] 200
      prompt reply change:passed command:failed compaction
    "code-1" "<b>Add</b> release notes" 1 ["NOTES.md"] 500
      prompt command:passed change:passed tool:passed reply command
    "fork-1" "Try a smaller pool" 1 [] 70
      prompt reply
    "legacy-1" "Why does parse_config fail? 設定ファイルの読み込み" 1 ["src/pool.rs"] 250
      prompt command:failed change:passed reply compaction
    "bare-1" "Grow the connection pool" 1 ["src/pool.rs"] null
      prompt reasoning change:passed change:failed reply
    "#);
}

#[test]
fn sessions_are_filtered_totalled_and_found() {
    let repo = Repo::with_history();
    let ids = |args: &str| {
        repo.json_lines(&format!("sessions {args}"))
            .iter()
            .map(|session| session["id"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(ids("--host claude"), ["claude"]);
    assert_eq!(ids("--file src/pool.rs"), ["legacy-1", "bare-1"]);
    assert_eq!(ids("--since 2026-07-01 --limit 1"), ["claude"]);
    assert_eq!(repo.json_lines("sessions --projects")[0]["tokens"], 1_020);

    let name = repo.json_lines("sessions")[1]["name"]
        .as_str()
        .unwrap()
        .to_owned();
    for typed in ["2", "code", &name] {
        assert_eq!(
            repo.json(&format!("show {typed}"))["session"]["id"],
            "code-1"
        );
    }
    assert_has(
        repo.cli("show nothing").failed(),
        &["there is no session nothing"],
    );
    assert_has(
        repo.cli("show legacy --diff").ok(),
        &["+++ src/pool.rs", "+let size = 16;"],
    );

    for end in ["legacy", "fork"] {
        assert_has(
            repo.cli(&format!("show {end} --lineage")).ok(),
            &["A borrow outlived", "Eight works"],
        );
    }
    repo.sh("git worktree add -q ../linked");
    assert_eq!(repo.json_lines("-C ../linked/src sessions").len(), 5);
    assert_eq!(repo.json_lines("-C .. sessions").len(), 0);
    assert_eq!(repo.json_lines("-C .. sessions --all").len(), 5);
}

#[test]
fn search_finds_what_was_typed_and_nothing_injected_or_replayed() {
    let repo = Repo::with_history();
    for query in [
        "parse_config",
        "'error[E0502]: cannot borrow `*self`'",
        "ファイル",
        "設定",
        "outliv",
        "'borrow \" loop'",
        "'`*'",
    ] {
        assert_eq!(repo.found(query), ["legacy-1"], "{query}");
    }
    assert_eq!(repo.found("ui/button.tsx"), ["claude"]);

    for query in [
        "zebrafish",
        "'pool OR button'",
        "'NEAR(a b)'",
        "scope:talk",
        "talk",
        "'\"\"\"'",
    ] {
        assert_eq!(repo.found(query), NONE, "{query}");
    }
    assert_has(
        repo.cli("search sixteen --context 9").ok(),
        &[
            "prompt: Grow the connection pool",
            "reply: The pool now holds sixteen.",
        ],
    );

    repo.rollout(
        "long",
        &command("make", &format!("{0}needle{0}", "hay\n".repeat(9_000))),
    );
    assert_eq!(repo.found("needle").len(), 0);
    assert_eq!(repo.found("needle --deep").len(), 1);
}

#[test]
fn a_file_may_grow_tear_be_replaced_be_compressed_or_vanish() {
    let repo = Repo::with([("a", "")]);
    let second = prompt("second");
    repo.rollout("one", &(prompt("first") + &second[..30]));
    let counts = || {
        repo.json_lines("sessions")
            .iter()
            .map(|session| json!([session["prompts"], session["unreadable_lines"]]))
            .collect::<Vec<_>>()
    };
    assert_eq!(counts(), [json!([1, 0])]);

    let rest_of_second = &second[30..];
    let torn = &second[..50];
    let too_long = prompt(&"x".repeat(17 << 20));
    let third = prompt("third");
    repo.extend_rollout("one", &format!("{rest_of_second}{torn}\n{too_long}{third}"));
    assert_eq!(counts(), [json!([3, 2])]);

    repo.rollout("one", &prompt("other"));
    assert_eq!(repo.found("first").len(), 0);
    assert_eq!(repo.found("other").len(), 1);

    let plain = repo.rollout_path("one");
    repo.write(
        plain.with_extension("jsonl.zst"),
        zstd::encode_all(repo.read(&plain).as_bytes(), 1).unwrap(),
    );
    assert_eq!(counts(), [json!([1, 0])]);

    std::fs::remove_file(plain).unwrap();
    repo.sh("mv ~/.codex/sessions ~/.codex/archived_sessions");
    assert_eq!(counts(), [json!([1, 0])]);

    repo.sh("for index in ~/.hookledger/chronicle/*.sqlite; do yes | head -c 50000 > $index; done");
    assert_eq!(repo.found("other"), ["one"]);

    repo.sh("rm -r ~/.codex/archived_sessions");
    assert_eq!(repo.found("other"), NONE);
}

#[test]
fn killed_and_simultaneous_runs_end_in_a_correct_index() {
    let repo = Repo::with([("a", "")]);
    for number in 0..40 {
        let lines = prompt(&format!("word{number} and more")).repeat(500);
        repo.rollout(&format!("s{number}"), &lines);
    }

    for millis in [5, 20, 60, 150] {
        let mut run = repo
            .command(program("hookledger"))
            .args(["sessions", "--limit=0", "--json"])
            .spawn()
            .unwrap();
        std::thread::sleep(Duration::from_millis(millis));
        run.kill().and_then(|()| run.wait()).unwrap();
    }
    in_parallel(&[(); 3], 3, |()| {
        assert_eq!(repo.json_lines("sessions --projects")[0]["prompts"], 20_000)
    });
    assert_eq!(repo.json_lines("search word7 --limit 9999").len(), 500);
}

#[test]
fn exports_are_whole_and_incremental() {
    let repo = Repo::with_history();
    assert_eq!(
        repo.cli("export claude --format compact").ok(),
        "[USER]: Rename the button\n\n[ASSISTANT]: Renaming it.\n\n"
    );

    repo.rollout(
        "long",
        &(prompt("go") + &command("make", &"```hay\u{1b}[2J\n".repeat(9_000))),
    );
    let extended = repo.cli("export long --format extended").ok();
    assert_eq!(extended.matches("hay").count(), 9_000);
    assert!(!extended.contains('\u{1b}'));

    let written = || {
        repo.json("export -o out")["written"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(written(), 6);
    assert_eq!(written(), 0);

    repo.extend_rollout("long", &prompt("more"));
    assert_eq!(written(), 1);
    assert_has(
        repo.read("out/chronicle.md"),
        &["## Grow the connection pool", "## Button label"],
    );

    repo.write("mine/chronicle.md", "my own");
    assert_has(
        repo.cli("export -o mine").failed(),
        &["was not written by an export"],
    );

    let page = repo.cli("report -o -").ok();
    assert_has(&page, &["&lt;b&gt;Add", "Button label", "1,020"]);
    assert_lacks(&page, &["<b>Add"]);
}

#[test]
fn a_first_session_knows_the_past() {
    let repo = Repo::with_history();
    repo.cli("install-hooks --host claude").ok();
    assert_has(
        repo.agent("codex").start("startup").context,
        &["\"Button label\"; changed ui/button.tsx"],
    );
    assert_has(
        repo.mcp(&[])
            .call("recall", json!({"query": "borrow"}))
            .unwrap(),
        &["A borrow outlived the loop."],
    );
}

#[test]
fn what_is_skipped_or_forgotten_leaves_no_trace_and_stays_away() {
    let repo = Repo::with([("a", ""), ("b", "")]);
    let agent = repo.session("the quokka plan");
    let other = repo.session("the walrus plan");
    agent.edit("a", "first quokka draft");
    agent.edit("a", "final");
    other.edit("b", "narwhal");
    repo.rollout(&agent.id, &prompt("the quokka plan"));
    repo.rollout(&other.id, &prompt("the walrus plan"));
    repo.user_settings(&format!("skip_projects = [{:?}]", repo.root));
    assert_eq!(repo.found("plan --all"), NONE);

    repo.user_settings("");
    repo.cli("export").ok();
    assert_eq!(repo.found("plan").len(), 2);

    repo.cli(&format!("forget --yes {}", agent.name())).ok();
    repo.extend_rollout(&agent.id, &prompt("quokka again"));
    assert_eq!(repo.found("plan"), [other.id.as_str()]);
    assert_eq!(repo.stored_with("quokka"), "");

    repo.cli("forget --yes --file b").ok();
    other.shell("touch b");
    assert_eq!(repo.stored_with("narwhal"), "");
    assert_eq!(repo.read("b"), "narwhal");

    repo.cli("forget --yes --project").ok();
    assert_eq!(repo.stored_with("walrus"), "");

    repo.sh("rm -r ~/.hookledger/chronicle");
    assert_eq!(repo.found("plan"), NONE);
}

#[test]
#[ignore = "drives both real hosts"]
fn real_transcripts_are_counted_exported_and_searched_from_the_sandbox() {
    let repo = Repo::with([("a.txt", "one\n")]).with_codex().with_claude();
    repo.user_settings("export.auto = true");
    let steps = vec![
        codex::shell("echo marmot; exit 3"),
        codex::patch("*** Add File: b.txt\n+two"),
        codex::say("Settled on otters."),
    ];
    let run = repo.codex(&["Pick an animal"], steps);
    assert_has(
        repo.sh("cat ~/.hookledger/exports/*/*.md"),
        &["Pick an animal", "Command (failed)", "Settled on otters."],
    );

    let session = &repo.json_lines("sessions")[0];
    assert_eq!(
        json!([
            session["id"],
            session["prompts"],
            session["files"],
            session["tokens"]
        ]),
        json!([run.session(), 1, ["b.txt"], 300])
    );

    let search = format!("{} search otters", program("hookledger").display());
    let inside = repo.codex(
        &["--sandbox", "read-only", "Look back"],
        vec![codex::shell(&search)],
    );
    assert_has(
        inside.last_input(),
        &["reply: Settled on otters.", "it was last updated"],
    );

    let run = repo.claude("Pick a plant", &[], vec![claude::bash("echo fern")]);
    assert_eq!(repo.found("fern"), [run.session]);
    assert_eq!(repo.json_lines("sessions --host claude")[0]["prompts"], 1);
    assert_eq!(repo.found("briefing"), NONE);
}

#[test]
fn forgetting_takes_what_was_named_and_no_more() {
    let repo = Repo::with_history();
    let agent = repo.session("tidy up");
    repo.sh("hookledger task add chore");
    agent.shell("hookledger task done 1");
    repo.cli(&format!("forget --yes {}", agent.name())).ok();
    assert_lacks(repo.cli("task list").ok(), &["chore"]);
    assert_has(
        repo.cli("forget --yes 1").failed(),
        &["there is no session 1"],
    );
    assert_has(
        repo.cli("forget --yes --file typo").failed(),
        &["nothing is stored"],
    );

    repo.cli("forget --yes --file NOTES.md").ok();
    assert_eq!(repo.stored_with("First release"), "");
    assert_eq!(repo.found("notes").len(), 1);

    repo.cli("export").ok();
    repo.sh("rm -r ~/.claude/projects");
    repo.cli("export").ok();
    assert_has(repo.stored_with("Button label"), &["chronicle.md"]);

    repo.cli("forget --yes claude").ok();
    assert_eq!(repo.stored_with("button"), "");
}

#[test]
fn an_old_exact_match_outranks_many_later_scattered_ones() {
    let repo = Repo::with([]);
    repo.rollout(
        "one",
        &(prompt("connection pool") + &prompt("a pool, and a connection").repeat(300)),
    );
    assert_eq!(
        repo.json_lines("search connection pool")[0]["snippet"],
        "connection pool"
    );
}

#[test]
fn a_long_transcript_is_exported_in_the_background() {
    let repo = Repo::with([]);
    repo.user_settings("export.auto = true");
    let mut agent = repo.session("go on");
    repo.rollout(
        &agent.id,
        &(command("make", &"x".repeat(2 << 20)) + &prompt("the last word")),
    );
    agent.transcript = Some(repo.rollout_path(&agent.id));
    agent.stop().assert_silent();

    repo.sh("for _ in $(seq 400); do
            grep -qs 'the last word' ~/.hookledger/exports/*/*.md && exit
            sleep 0.05
        done
        exit 1");
}

#[test]
fn json_holds_any_text_unchanged() {
    let repo = Repo::with([]);
    let text = "a\u{85}b\u{202e}c\u{1b}d";
    repo.rollout("one", &prompt(text));
    assert_eq!(repo.json("show")["items"][0]["text"], text);
}

#[test]
fn forgetting_a_session_keeps_its_uncommitted_work_in_a_linked_worktree() {
    let repo = Repo::with([("a", "")]);
    repo.sh("git worktree add -q ../linked");
    let agent = repo.session("work apart");
    agent
        .in_dir(repo.base.join("linked"))
        .shell("echo narwhal | rev > a");
    repo.cli(&format!("forget --yes {}", agent.name())).ok();
    assert_has(repo.stored_with("lahwran"), &["/versions/"]);
}
