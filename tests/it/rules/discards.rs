//! The rules for commands that discard or overwrite uncommitted work.

use std::thread::sleep;
use std::time::Duration;

use insta::assert_snapshot;
use serde_json::json;

use super::setup::{FILES, assert_refused, peer_and_agent};
use crate::support::{Agent, Repo, assert_has, assert_lacks};

#[test]
fn a_reset_that_would_discard_a_peers_edit_is_refused_once() {
    let repo = Repo::with(FILES);
    let (_, agent) = peer_and_agent(&repo);
    agent.edit("src/db.rs", "mine\n");
    repo.write("README.md", "by hand\n");

    let refused = agent.shell("git reset --hard");
    assert_snapshot!(refused.refusal(), @r#"
    hookledger: `git reset --hard` would discard uncommitted changes that this session did not make:
      README.md     +1 -0   the user
      src/auth.rs   +1 -0   codex/clear-stoat, just now, working on "add token refresh"
    Your own files: src/db.rs. `hookledger undo [PATH…]` takes back only your own last turn, and keeps everyone else's lines.
    This work is the user's or a live session's, so ask the user first. If discarding the others is what the user asked for, run the same command again.
    "#);
    assert_eq!(refused.before.context, refused.refusal());

    let done = agent.shell("git reset --hard");
    assert_lacks(done.advice(), &["restore"]);
    assert_has(
        done.after.unwrap().notice,
        &["README.md", "src/auth.rs", "hookledger restore --before"],
    );
}

fn is_refused(agent: &Agent<'_>, command: &str) -> bool {
    !agent.propose(command).refusal.is_empty()
}

#[test]
fn a_repeat_counts_only_once_read_and_only_while_the_facts_hold() {
    let repo = Repo::with(FILES);
    let (peer, agent) = peer_and_agent(&repo);

    // Within one request the model has not read the refusal.
    assert!(is_refused(&agent, "git reset --hard"));
    assert!(is_refused(&agent, "git reset --hard"));
    agent.end_model_request();

    // Another command, or another actor, is no repeat.
    assert!(is_refused(&agent, "git checkout ."));
    let (worker, _) = agent.spawn("worker");
    assert!(is_refused(&worker, "git reset --hard"));

    // The repeat passes twice, because a sandbox escalation sends the command again.
    assert!(!is_refused(&agent, "git reset --hard"));
    assert!(!is_refused(&agent, "git reset --hard"));

    peer.edit("src/auth.rs", "more work\n");
    assert!(is_refused(&agent, "git reset --hard"));

    // Without a transcript, a refusal counts as read after a second.
    let without_transcript = Agent {
        transcript: None,
        ..repo.session("ephemeral")
    };
    assert!(is_refused(&without_transcript, "git restore ."));
    sleep(Duration::from_millis(1_050));
    assert!(!is_refused(&without_transcript, "git restore ."));
}

#[test]
fn commands_that_leave_others_work_alone_pass_in_silence() {
    let repo = Repo::with(FILES);
    let (peer, agent) = peer_and_agent(&repo);
    peer.edit("notes/new.md", "untracked\n");
    peer.end();

    let commands = [
        "git checkout -- README.md",
        "git restore --staged .",
        "git clean -f",
        "git clean -nfd",
        "git clean -fd -e notes",
        "git checkout -- . ':!src/auth.rs'",
        "rm -f *.rs src/*.o",
        "find . -name '*.pyc' -delete",
        "cd notes && git checkout -- .",
        "git commit -m 'git reset --hard; rm -rf src'",
        "cat <<'EOF' > how.md\ngit reset --hard\nEOF",
        "git add -A && git commit -m wip && git reset --hard",
        "mv src/auth.rs src/login.rs",
    ];
    for command in commands {
        let refusal = agent.propose(command).refusal;
        assert!(!refusal.contains("discard"), "{command}");
    }
}

#[test]
fn overwriting_is_refused_only_for_work_that_was_not_read() {
    let repo = Repo::with(FILES);
    let agent = repo.session("rewrite");
    repo.write("README.md", "by hand\n");
    assert_refused(
        &agent,
        "echo new > README.md",
        &["has not read", "README.md"],
    );

    agent.shell("sed -n 1,200p README.md");
    repo.write("README.md", "by hand, and more\n");
    assert_refused(&agent, "cp src/db.rs README.md", &["has not read"]);

    agent.shell("cat README.md");
    agent.shell("echo new > README.md").assert_silent();
}

#[test]
fn ignored_files_are_guarded_and_build_output_is_not() {
    let repo = Repo::with(FILES);
    for path in [
        "target/debug/x",
        "data/sets/x.csv",
        ".env",
        "main.o",
        "node_modules/x/y.js",
    ] {
        repo.write(path, "x");
    }
    let agent = repo.session("clean up");

    for command in [
        "rm -rf target/debug",
        "rm -rf target node_modules main.o",
        "mkdir data/mine && touch data/mine/x",
        "rm -r data/mine",
        "mkdir src/data; touch src/data/x",
        "rm src/data/x; rm -rf src/data",
    ] {
        agent.shell(command).assert_silent();
    }

    for command in ["rm -rf data", "rm -r data/sets", "git clean -fdx"] {
        assert_refused(&agent, command, &["data/", "ignored by git"]);
    }
    for command in [
        "rm data/sets/*",
        "find . -name '*.csv' -delete",
        "rm */*/*.csv",
    ] {
        assert_refused(&agent, command, &["data/sets/x.csv"]);
    }
    assert_refused(&agent, "rm .env data/sets/x.csv", &["  .env", "x.csv"]);
}

#[test]
fn a_script_that_reformats_others_work_discards_nothing_but_one_that_regenerates_it_does() {
    let repo = Repo::with(FILES);
    repo.write("src/db.rs", "fn connect(url:Url){open(url)}\n");
    repo.write("src/auth.rs", "fn handwritten() {}\n");
    let reformat = r"printf 'fn connect(url: Url) {\n  open(url)\n}\n' > src/db.rs";
    let regenerate = "echo 'fn generated() {}' > src/auth.rs";
    repo.write("format.sh", format!("{reformat}; {regenerate}"));

    let advice = repo.session("format").shell("sh format.sh").advice();

    assert_has(&advice, &["removed uncommitted changes", "src/auth.rs`"]);
    assert_lacks(&advice, &["src/db.rs"]);
}

#[test]
fn another_repository_is_guarded_and_recorded_in_its_own_ledger() {
    let repo = Repo::outside_tmp(FILES);
    repo.sh("git clone -q . ../library && git clone -q . ../tmp/scratch");
    repo.sh("cd ../library; git commit -q --allow-empty -m Unpushed; echo work > README.md");
    // A repository made during a session counts as its own, so these must be older.
    sleep(Duration::from_millis(20));
    let agent = repo.session("tidy up");
    let session_in_library = || repo.json("-C ../library status")["sessions"][0].take();

    assert_refused(&agent, "git -C ../library checkout .", &["README.md"]);
    assert_refused(&agent, "rm -rf ../library", &["library/.git/"]);
    agent.propose("rm -rf ../tmp/scratch").assert_silent();

    agent.edit("../library/new.rs", "new").assert_silent();
    assert_eq!(session_in_library()["files"], json!(["new.rs"]));

    let removal = agent.shell("cd ../library && f=$(basename README.md) && rm $f");
    assert_has(removal.advice(), &["restore -C ", "library --before"]);

    agent.end();
    assert_eq!(session_in_library()["live"], false);
}

#[test]
fn a_clear_that_could_be_either_of_two_sessions_continues_neither() {
    let repo = Repo::with(FILES);
    let (peer, agent) = peer_and_agent(&repo);
    agent.stop();
    peer.stop();

    let cleared = repo.agent("codex");
    cleared.start("clear");

    assert_refused(&cleared, "git checkout .", &["add token refresh"]);
}

#[test]
fn a_glance_at_a_file_is_not_reading_it() {
    let repo = Repo::with(FILES);
    let agent = repo.session("rewrite");
    repo.write("README.md", "one\ntwo\nthree\n");

    for glance in [
        "head -1 README.md",
        "grep -c x README.md",
        "cat README.md | sed -n 1,2p",
    ] {
        agent.shell(glance);
        // Each command differs, so that none passes as a repeat.
        let overwrite = format!("echo {} > README.md", repo.next_number());
        assert_refused(&agent, &overwrite, &["has not read"]);
    }

    agent.shell("sed -n 3,9p README.md");
    agent.propose("echo new > README.md").assert_silent();
}

#[test]
fn what_hides_from_a_scan_is_kept_or_at_least_named() {
    let repo = Repo::with(FILES);
    repo.sh("git init -q nested; mkdir data target");
    repo.sh("echo one > data/forced; git add -f data/forced; echo two > data/forced");
    repo.sh("echo x > model.o; touch target/x");
    let agent = repo.session("clean up");

    assert_refused(&agent, "git clean -ffd", &["nested/.git/"]);

    let reset = agent.insist("git reset --hard");
    repo.restore_before(&reset.id);
    assert_eq!(repo.read("data/forced"), "two\n");

    let removal = agent.insist("rm model.o");
    repo.restore_before(&removal.id);
    assert_eq!(repo.read("model.o"), "x\n");

    repo.write("wipe.sh", "rm -rf data target");
    let advice = agent.shell("sh wipe.sh").advice();
    assert_has(&advice, &["data/ ", "not kept"]);
    assert_lacks(&advice, &["target"]);
}
