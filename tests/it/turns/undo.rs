//! `undo`, `redo` and `diff`.

use super::setup::nine_lines;
use crate::support::{Repo, assert_has, assert_lacks};

#[test]
fn a_bare_undo_takes_back_the_last_turn_and_keeps_everyone_elses_lines() {
    let repo = nine_lines();
    let peer = repo.agent("claude").asked("add token refresh");
    let agent = repo.session("make the test pass");
    agent.replace("f", "2", "bad");
    peer.replace("f", "3", "peer");
    agent.shell("echo worse >> f; echo x > new");
    agent.stop();
    repo.replace("f", "1", "mine");
    let before = repo.all_files();

    insta::assert_snapshot!(repo.cli("undo").ok(), @r#"
    Took back "make the test pass" (codex/hardy-quail, just now)
      changed  f    +1 -2  kept the lines of claude/clear-stoat and the user
      removed  new
    To bring it back: hookledger redo
    "#);
    assert_eq!(repo.words("f"), "mine 2 peer 4 5 6 7 8 9");
    assert_eq!(repo.sh("git status --short"), " M f\n");
    assert_eq!(repo.authors("f"), ["outside", &peer.id]);
    let told = agent.prompt("try again").context;
    assert_has(
        told,
        &[
            "the user took back your turn \"make the test pass\"",
            "f, new",
        ],
    );

    assert_has(
        repo.cli("redo").ok(),
        &["Brought back \"make the test pass\""],
    );
    assert_eq!(repo.all_files(), before);
    assert_has(repo.cli("redo").failed(), &["nothing to redo"]);
}

#[test]
fn each_undo_goes_one_turn_further_back_and_each_redo_one_forward() {
    let repo = nine_lines();
    let agent = repo.agent("codex");
    for (old, new) in [("5", "a"), ("a", "b"), ("b", "c")] {
        agent.prompt(&format!("write {new}"));
        agent.replace("f", old, new);
        agent.stop();
        agent.prompt("explain it");
        agent.stop();
    }

    for (command, fifth) in [
        ("undo", "b"),
        ("undo --turns 2", "5"),
        ("redo", "b"),
        ("redo", "c"),
        ("undo --turns all", "5"),
    ] {
        repo.cli(command).ok();
        assert_eq!(
            repo.words("f"),
            format!("1 2 3 4 {fifth} 6 7 8 9"),
            "{command}"
        );
    }
    assert_has(repo.cli("undo").failed(), &["nothing to undo"]);
}

#[test]
fn a_true_conflict_changes_nothing_and_says_whose_the_line_is() {
    for (side, expected) in [
        ("keep", "mine"),
        ("revert", "2"),
        ("mark", "<<<<<<< now mine ======= 2 >>>>>>> before"),
    ] {
        let repo = nine_lines();
        let agent = repo.session("edit");
        agent.replace("f", "2", "agent");
        agent.edit("other", "new\n");
        repo.replace("f", "agent", "mine");
        let before = repo.all_files();

        let refusal = repo.cli("undo").failed();
        assert_has(
            refusal,
            &["f:2", "changed since by the user", "Nothing was changed"],
        );
        assert_eq!(repo.all_files(), before);

        repo.cli(&format!("undo --conflicts {side}")).ok();
        assert_eq!(repo.words("f"), format!("1 {expected} 3 4 5 6 7 8 9"));
        assert!(!repo.path("other").exists());
    }
}

#[test]
fn every_kind_of_change_is_undone_and_the_diff_does_the_same() {
    let repo = Repo::with([
        ("moved", "a\nb\nc\nd\n"),
        ("gone", "x\n"),
        ("run", "x\n"),
        ("crlf", "a\r\nb"),
        ("was file", "x"),
        ("empty", ""),
    ]);
    repo.sh(r"printf '\0\1' > binary; git add -A; git commit -qm More");
    let original = repo.all_files();
    let script = r#"mv moved renamed; echo e >> renamed; rm gone empty; chmod +x run; printf '\r\nc' >> crlf
        printf '\0\2\377' > binary; ln -sf run 'was file'; mkdir -p d/e; echo x > $'d/e/n\xff"'; : > nothing"#;
    repo.session("do everything").shell(script);
    let changed = repo.all_files();

    repo.sh("hookledger diff > ../patch; git apply -R ../patch");
    assert_eq!(repo.all_files(), original);
    repo.sh("git apply ../patch");

    assert_has(repo.cli("undo").ok(), &["renamed → moved"]);
    assert_eq!(repo.all_files(), original);
    repo.cli("redo").ok();
    assert_eq!(repo.all_files(), changed);
}

#[test]
fn others_lines_follow_a_file_through_a_rename_in_either_order() {
    let repo = nine_lines();
    let agent = repo.session("rename it");
    agent.shell("git mv f g");
    repo.replace("g", "1", "mine");
    repo.cli("undo").ok();
    assert_eq!(repo.words("f"), "mine 2 3 4 5 6 7 8 9");

    agent.prompt("edit it");
    agent.replace("f", "9", "agent");
    repo.sh("mv f h");
    repo.cli("undo").ok();
    assert_eq!(repo.words("h"), "mine 2 3 4 5 6 7 8 9");
    assert_eq!(repo.sh("ls"), "h\n");
}

#[test]
fn a_turn_that_committed_and_pushed_comes_back_as_uncommitted_changes() {
    let repo = nine_lines();
    repo.sh("git init -q --bare ../remote; chmod 600 f");
    repo.session("ship it")
        .shell("echo 10 >> f && git commit -qam Ten && git push -q ../remote HEAD:x");
    let head = repo.sh("git rev-parse HEAD");

    let report = repo.cli("undo").ok();

    assert_has(
        report,
        &[
            "Not taken back",
            "left this machine",
            &head[..8],
            "middle of a turn",
        ],
    );
    assert_eq!(repo.sh("git rev-parse HEAD"), head);
    assert_eq!(repo.sh("git status --short; stat -c %a f"), " M f\n600\n");
}

#[test]
fn a_path_takes_back_one_file_and_leaves_the_rest_of_the_turn_for_later() {
    let repo = nine_lines();
    let agent = repo.session("edit");
    agent.shell("echo x >> f; echo y > g");

    assert_has(repo.cli("undo --dry-run").ok(), &["Would take back"]);
    repo.cli("undo g").ok();
    assert_eq!(repo.sh("git status --short"), " M f\n");
    repo.cli("undo").ok();
    assert_eq!(repo.sh("git status --short"), "");
}

#[test]
fn a_turn_includes_its_subagents_and_what_only_a_backup_has() {
    let repo = Repo::with([(".gitignore", "data/\n.env\n")]);
    repo.write("data/set", "precious");
    repo.write(".env", "KEY=old\n");
    let agent = repo.session("tidy");
    agent.spawn("helper").0.edit("helped", "x\n");
    agent.shell("sed -i s/old/new/ .env");
    agent.insist("rm -r data");

    assert_lacks(repo.cli("diff").ok(), &["KEY"]);
    repo.cli("undo").ok();

    assert_eq!(repo.sh("ls; cat data/set .env"), "data\npreciousKEY=old\n");
}

#[test]
fn a_turn_whose_changes_are_gone_already_is_passed_over() {
    let repo = nine_lines();
    let agent = repo.session("first");
    agent.edit("g", "x\n");
    agent.prompt("second");
    agent.replace("f", "1", "x");
    repo.sh("git checkout f");

    assert_has(repo.cli("undo").ok(), &["\"first\""]);
}

#[test]
fn in_a_sandbox_an_agent_takes_back_its_own_turns_and_the_hooks_record_that() {
    let repo = nine_lines();
    let agent = repo.agent("codex");
    for (old, new) in [("5", "a"), ("a", "b"), ("b", "c")] {
        agent.prompt(&format!("write {new}"));
        agent.replace("f", old, new);
    }
    repo.session("be last").replace("f", "4", "peer");
    agent.prompt("undo that");

    for (command, fifth) in [
        ("undo", "b"),
        ("undo", "a"),
        ("undo", "5"),
        ("redo", "a"),
        ("redo", "b"),
    ] {
        agent.sandboxed(command).assert_silent();
        assert_eq!(
            repo.words("f"),
            format!("1 2 3 peer {fifth} 6 7 8 9"),
            "{command}"
        );
    }
    assert_eq!(repo.json_lines("blame f:5")[0]["prompt"], "write b");
}

#[test]
fn an_agent_that_takes_back_a_peers_turn_is_reported_to_the_peer_and_the_person() {
    let repo = nine_lines();
    let peer = repo.session("edit");
    peer.replace("f", "1", "peer");

    let call = repo
        .session("tidy")
        .sandboxed(&format!("undo --session {}", peer.id));

    assert_has(
        call.notice(),
        &["took back the work of", "hookledger redo --session"],
    );
    assert_has(
        peer.prompt("go on").context,
        &["took back your turn \"edit\""],
    );
}

#[test]
fn a_diff_that_a_model_reads_is_redacted() {
    let repo = nine_lines();
    let agent = repo.session("configure");
    agent.edit("f", "password = \"hunter2hunter2\"\n");

    agent.pretend("hookledger diff", 0);
    agent.run_in_bash("hookledger diff > ../seen", "call");

    assert_has(repo.read("../seen"), &["+password = \"[redacted]\""]);
    assert_has(repo.cli("diff").ok(), &["hunter2hunter2"]);
    assert_has(repo.cli("diff --stat").ok(), &["\"configure\"", "+1 -9"]);
}
