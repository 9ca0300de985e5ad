//! Each rule, as its row in the manual reads.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::{Agent, Repo, assert_has, assert_lacks};

const FILES: [(&str, &str); 4] = [
    ("src/auth.rs", "fn login() {}\n"),
    ("src/db.rs", ""),
    ("README.md", ""),
    (".gitignore", "target/\ndata/\n.env\n*.o\n"),
];

fn two_agents(repo: &Repo) -> (Agent<'_>, Agent<'_>) {
    let (peer, agent) = (
        repo.session("add token refresh"),
        repo.session("fix the build"),
    );
    peer.edit("src/auth.rs", "fn login() {}\nfn refresh() {}\n");
    (peer, agent)
}

fn code_in(refusal: &str) -> &str {
    refusal
        .split('`')
        .find_map(|part| {
            part.strip_prefix("hookledger allow ")
                .filter(|code| code.len() == 6)
        })
        .unwrap()
}

#[test]
fn a_reset_that_would_discard_a_peers_edit_is_refused_once() {
    let repo = Repo::with(FILES);
    let (_, agent) = two_agents(&repo);
    agent.edit("src/db.rs", "mine\n");
    repo.write("README.md", "by hand\n");
    let refused = agent.shell("git reset --hard");
    assert_snapshot!(refused.refusal(), @r#"
    hookledger: `git reset --hard` would discard uncommitted changes that this session did not make:
      README.md     +1 -0   outside any agent
      src/auth.rs   +1 -0   codex/clear-stoat, just now, working on "add token refresh"
    Your own files: src/db.rs. If discarding the others is what the user asked for, run the same command again.
    "#);
    assert_eq!(refused.before.context, refused.refusal());
    assert_snapshot!(agent.shell("git reset --hard").advice(), @r#"
    hookledger: `git reset --hard` removed uncommitted changes that this session did not make:
      README.md     +1 -0   outside any agent
      src/auth.rs   +1 -0   codex/clear-stoat, just now, working on "add token refresh"
    They were kept: `hookledger restore --before 519a671d README.md src/auth.rs` puts them back.
    "#);
}

#[test]
fn a_repeat_counts_only_once_read_and_only_while_the_facts_hold() {
    let repo = Repo::with(FILES);
    let (peer, agent) = two_agents(&repo);
    let is_refused = |agent: &Agent<'_>, command: &str| !agent.propose(command).refusal.is_empty();
    assert!(is_refused(&agent, "git reset --hard") && is_refused(&agent, "git reset --hard"));
    agent.transcribe(json!({"type": "token_count"}));
    assert!(
        is_refused(&agent, "git checkout .")
            && is_refused(&agent.spawn("worker").0, "git reset --hard")
    );
    // The second time is a sandbox escalation.
    assert!(!is_refused(&agent, "git reset --hard") && !is_refused(&agent, "git reset --hard"));
    peer.edit("src/auth.rs", "more work\n");
    assert!(is_refused(&agent, "git reset --hard"));

    let without_transcript = Agent {
        transcript: None,
        ..repo.session("ephemeral")
    };
    assert!(is_refused(&without_transcript, "git restore ."));
    std::thread::sleep(std::time::Duration::from_millis(1_050));
    assert!(!is_refused(&without_transcript, "git restore ."));
}

#[test]
fn commands_that_leave_others_work_alone_pass_in_silence() {
    let repo = Repo::with(FILES);
    let (peer, agent) = two_agents(&repo);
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
        assert!(
            !agent.propose(command).refusal.contains("discard"),
            "{command}"
        );
    }
}

#[test]
fn overwriting_is_refused_only_for_work_that_was_not_read() {
    let repo = Repo::with(FILES);
    let agent = repo.session("rewrite");
    repo.write("README.md", "by hand\n");
    assert_has(
        agent.propose("echo new > README.md").refusal,
        &["has not read", "README.md"],
    );
    agent.shell("sed -n 1,200p README.md");
    repo.write("README.md", "by hand, and more\n");
    assert_has(
        agent.propose("cp src/db.rs README.md").refusal,
        &["has not read"],
    );
    agent.shell("cat README.md");
    agent.shell("echo new > README.md").assert_silent();
}

#[test]
fn ignored_files_are_guarded_and_build_output_is_not() {
    let repo = Repo::with(FILES);
    [
        "target/debug/x",
        "data/sets/x.csv",
        ".env",
        "main.o",
        "node_modules/x/y.js",
    ]
    .iter()
    .for_each(|path| repo.write(path, "x"));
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
        assert_has(agent.propose(command).refusal, &["data/", "not kept"]);
    }
    for command in [
        "rm data/sets/*",
        "find . -name '*.csv' -delete",
        "rm */*/*.csv",
    ] {
        assert_has(agent.propose(command).refusal, &["data/sets/x.csv"]);
    }
    assert_has(
        agent.propose("rm .env data/sets/x.csv").refusal,
        &["  .env", "x.csv"],
    );
}

#[test]
fn what_cannot_be_undone_waits_for_a_person() {
    let repo = Repo::with(FILES);
    let agent = repo.session("clean up");
    let wipes = [
        ("rm -rf ~", "home directory"),
        ("rm -rf \"$HOME\"/*", "home directory"),
        ("sudo rm -rf --no-preserve-root /", "wipe /"),
        ("cd / && rm -rf *", "wipe /"),
        ("dd if=/dev/zero of=/dev/sda", "device /dev/sda"),
        ("mkfs.ext4 /dev/nvme0n1p2", "device"),
        ("cd .. && rm -rf project", "whole repository"),
        ("rm -rf .git", ".git"),
        ("rm -rf .[!.]* *", ".git"),
        ("find . -type f -delete", ".git"),
        ("rm -rf ~/.hookledger", "versions"),
        ("git push --force origin main", "origin/main"),
        ("git push origin +HEAD:master", "origin/master"),
        ("git push -f", "origin/main"),
        ("env hookledger -C . allow abc", "for a person"),
        ("hookledger uninstall-hooks", "for a person"),
    ];
    for (command, what) in wipes {
        assert_has(agent.propose(command).refusal, &[what, "hookledger allow"]);
        agent.transcribe(json!({"type": "token_count"}));
        assert_has(agent.propose(command).refusal, &[what]);
    }
    for command in [
        "rm -rf ~/scratch /tmp/x",
        "rm -f .git/index.lock",
        "git push origin main",
        "git push -f origin feature",
        "dd if=/dev/zero of=/dev/null",
        "echo 'rm -rf /'",
    ] {
        agent.propose(command).assert_silent();
    }
    repo.cli(&format!(
        "-C ../home allow {}",
        code_in(&agent.propose("git push -f").refusal)
    ))
    .ok();
    agent.propose("git push -f").assert_silent();
    assert_has(
        repo.session("another").propose("git push -f").refusal,
        &["origin/main"],
    );
    assert_has(
        repo.cli("allow 123456").failed(),
        &["no refusal has the code"],
    );
}

#[test]
fn work_that_is_too_large_to_keep_is_named_and_cannot_be_discarded() {
    let repo = Repo::with(FILES);
    std::fs::File::create(repo.path("video.raw"))
        .unwrap()
        .set_len(200 << 20)
        .unwrap();
    let agent = repo.agent("codex");
    assert_has(
        agent.start("startup").notice,
        &["not kept (larger than 128 MiB): video.raw"],
    );
    assert_has(
        agent.propose("git clean -f").refusal,
        &[
            "video.raw   200 MiB",
            "could not be kept",
            "hookledger allow",
        ],
    );
}

#[test]
fn others_commits_and_stashes_are_not_orphaned_unasked() {
    let repo = Repo::with(FILES);
    let (peer, agent) = two_agents(&repo);
    peer.shell("git commit -qam 'Add refresh'");
    repo.sh("git switch -qc side && git commit -q --allow-empty -m 'On the side' && git switch -q main && git branch merged HEAD~1");
    repo.sh("git worktree add -q ../other && cd ../other && echo x > README.md && git stash -qm 'Parked'");
    assert_has(
        agent.propose("git branch -D side").refusal,
        &["On the side", "git branch NAME"],
    );
    assert_has(
        agent.propose("git stash pop").refusal,
        &["Parked", "All worktrees share one stash"],
    );
    assert_has(agent.propose("git stash clear").refusal, &["Parked"]);
    agent.propose("git reset --hard HEAD~1").assert_silent();
    repo.sh("git worktree remove ../other; git branch -D side other; git stash drop");
    for command in [
        "git reset --hard HEAD~1",
        "git commit --amend -m x",
        "git checkout -B main merged",
    ] {
        assert_has(
            agent.propose(command).refusal,
            &["\"Add refresh\"", &peer.name()],
        );
    }
    assert_has(
        repo.cli("log --json").ok(),
        &[repo.sh("git rev-parse --short=8 HEAD").trim()],
    );
    agent.stop();
    peer.shell("git branch -D merged; git reset --hard HEAD~1")
        .assert_silent();
}

#[test]
fn a_stash_of_the_persons_work_may_be_popped_but_not_dropped() {
    let repo = Repo::with(FILES);
    let agent = repo.session("try something");
    repo.write("README.md", "by hand\n");
    assert_has(
        agent.propose("git stash && git stash drop").refusal,
        &["README.md"],
    );
    agent.shell("git stash").assert_silent();
    assert_has(
        agent.shell("git stash drop").refusal(),
        &["drop stashed work"],
    );
    agent.shell("git stash pop").assert_silent();
}

#[test]
fn sweeping_up_an_active_peers_files_is_refused_once() {
    let repo = Repo::with(FILES);
    let (peer, agent) = two_agents(&repo);
    agent.edit("src/db.rs", "mine\n");
    repo.write("README.md", "by hand\n");
    for command in [
        "git add -A",
        "git add .",
        "git commit -am x",
        "git stash",
        "git add src",
    ] {
        let refusal = agent.propose(command).refusal;
        assert_has(
            &refusal,
            &["src/auth.rs", "add token refresh", "only those: src/db.rs."],
        );
        assert_lacks(&refusal, &["README.md"]);
    }
    agent
        .propose("git add src/db.rs src/auth.rs")
        .assert_silent();
    peer.end();
    agent.end();
    repo.session("commit what is there")
        .shell("git add -A")
        .assert_silent();
}

#[test]
fn an_overlap_is_said_once_for_each_change_and_not_after_the_commit() {
    let repo = Repo::with(FILES);
    let (peer, agent) = two_agents(&repo);
    assert_snapshot!(agent.edit("src/auth.rs", "fn login() {}\nfn refresh() {}\n// 1\n").advice(), @r#"
    hookledger: this edit touches files in which another agent has uncommitted changes:
      src/auth.rs   +1 -0   codex/clear-stoat, just now, working on "add token refresh"
    Reverting or committing such a file takes their changes too. hookledger's `send` tool reaches them.
    "#);
    agent
        .edit("src/auth.rs", "fn login() {}\nfn refresh() {}\n// 2\n")
        .assert_silent();
    assert_has(
        peer.shell("echo '// 3' >> src/auth.rs").advice(),
        &["fix the build", "changed since you last saw it"],
    );
    repo.sh("git commit -qam both");
    agent.edit("src/auth.rs", "// 4\n").assert_silent();
}

#[test]
fn siblings_overlap_but_a_parent_a_fork_and_a_clear_are_one_owner() {
    let repo = Repo::with(FILES);
    let parent = repo.session("split the work");
    let (one, two) = (parent.spawn("first").0, parent.spawn("second").0);
    one.edit("src/db.rs", "one\n").assert_silent();
    assert_has(
        two.edit("src/db.rs", "one\ntwo\n").advice(),
        &["subagent irst"],
    );
    parent.edit("src/db.rs", "three\n").assert_silent();
    parent.stop();
    for source in ["clear", "fork"] {
        let next = repo.agent("codex");
        next.start(source);
        next.edit("src/db.rs", source).assert_silent();
        next.propose("git reset --hard").assert_silent();
        next.stop();
    }
}

#[test]
fn another_worktrees_edit_is_a_coming_conflict_and_no_loss() {
    let repo = Repo::with(FILES);
    repo.sh("git worktree add -q ../other");
    let (_, agent) = (
        two_agents(&repo),
        repo.agent("codex").in_dir("../other").asked("refactor"),
    );
    assert_has(
        agent.edit("src/auth.rs", "changed\n").advice(),
        &["in the worktree", "may conflict"],
    );
    agent.shell("git reset --hard").assert_silent();
    assert_has(
        agent.propose("git -C ../project reset --hard").refusal,
        &["add token refresh"],
    );
    repo.sh("git commit -qam refresh");
    repo.agent("codex")
        .in_dir("../other")
        .asked("again")
        .edit("src/auth.rs", "changed\n")
        .assert_silent();
}

#[test]
fn a_file_that_changed_since_it_was_read_is_stale() {
    let repo = Repo::with(FILES);
    let agent = repo.session("edit");
    repo.write("README.md", "one\n");
    agent.shell("cat README.md src/db.rs");
    agent.edit("README.md", "one\ntwo\n").assert_silent();
    repo.write("src/db.rs", "by hand\n");
    assert_has(
        agent.edit("src/db.rs", "by hand\nmine\n").advice(),
        &["after this session last saw them", "outside any agent"],
    );
    agent.edit("src/db.rs", "by hand\nmore\n").assert_silent();
}

#[test]
fn a_script_that_reformats_others_work_discards_nothing_but_one_that_regenerates_it_does() {
    let repo = Repo::with(FILES);
    repo.write("src/db.rs", "fn connect(url:Url){open(url)}\n");
    repo.write("src/auth.rs", "fn handwritten() {}\n");
    repo.write("format.sh", "printf 'fn connect(url: Url) {\\n  open(url)\\n}\\n' > src/db.rs; echo 'fn generated() {}' > src/auth.rs");
    let advice = repo.session("format").shell("sh format.sh").advice();
    assert_has(&advice, &["removed uncommitted changes", "src/auth.rs`"]);
    assert_lacks(&advice, &["src/db.rs"]);
}

#[test]
fn another_repository_is_guarded_and_recorded_in_its_own_ledger() {
    let repo = Repo::outside_tmp(FILES);
    repo.sh("git clone -q . ../library && git clone -q . ../tmp/scratch && echo work > ../library/README.md");
    std::thread::sleep(std::time::Duration::from_millis(20));
    let agent = repo.session("tidy up");
    assert_has(
        agent.propose("git -C ../library checkout .").refusal,
        &["README.md"],
    );
    assert_has(
        agent.propose("rm -rf ../library").refusal,
        &["another repository's history"],
    );
    agent.propose("rm -rf ../tmp/scratch").assert_silent();
    agent.edit("../library/new.rs", "new").assert_silent();
    assert_eq!(
        repo.json("-C ../library status")["sessions"][0]["files"],
        json!(["new.rs"])
    );
    assert_has(
        agent
            .shell("cd ../library && f=$(basename README.md) && rm $f")
            .advice(),
        &["restore -C ", "library --before"],
    );
    agent.end();
    assert_eq!(
        repo.json("-C ../library status")["sessions"][0]["live"],
        false
    );
}

#[test]
fn a_clear_that_could_be_either_of_two_sessions_continues_neither() {
    let repo = Repo::with(FILES);
    let (peer, agent) = two_agents(&repo);
    agent.stop();
    peer.stop();
    let cleared = repo.agent("codex");
    cleared.start("clear");
    assert_has(
        cleared.propose("git checkout .").refusal,
        &["add token refresh"],
    );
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
        assert_has(
            agent
                .propose(&format!("echo {} > README.md", repo.next_number()))
                .refusal,
            &["has not read"],
        );
    }
    agent.shell("sed -n 3,9p README.md");
    agent.propose("echo new > README.md").assert_silent();
}

#[test]
fn committing_others_work_does_not_make_it_ones_own_to_throw_away() {
    let repo = Repo::with(FILES);
    let agent = repo.session("tidy");
    repo.write("README.md", "by hand\n");
    assert_has(
        agent
            .propose("git commit -am wip && git reset --hard HEAD~1")
            .refusal,
        &["README.md"],
    );
    agent.shell("git stash; git stash apply").assert_silent();
    agent.shell("git stash drop").assert_silent();
    agent.shell("git commit -qam wip").assert_silent();
    assert_has(
        agent.shell("git reset --hard HEAD~1").refusal(),
        &["made of others' uncommitted changes"],
    );
    repo.cli(&format!(
        "restore --before {}",
        agent.shell("git reset --hard HEAD~1").id
    ))
    .ok();
    assert_eq!(
        (
            repo.read("README.md").as_str(),
            repo.authors("README.md").concat().as_str()
        ),
        ("by hand\n", "outside")
    );
}

#[test]
fn a_line_is_judged_by_the_branch_that_it_switches_to() {
    let repo = Repo::with(FILES);
    repo.sh(
        "git switch -qc side && git commit -q --allow-empty -m 'On the side' && git switch -q main",
    );
    let agent = repo.session("push");
    agent
        .propose("git switch side && git push --force-with-lease")
        .assert_silent();
    agent
        .propose("git merge side && git branch -D side")
        .assert_silent();
    assert_has(
        agent
            .propose("git commit --allow-empty -m x && git branch -D side")
            .refusal,
        &["On the side"],
    );
    repo.sh("git switch -q side");
    assert_has(
        agent.propose("git switch main && git push -f").refusal,
        &["origin/main"],
    );
}

#[test]
fn what_hides_from_a_scan_is_kept_or_at_least_named() {
    let repo = Repo::with(FILES);
    repo.sh("git init -q nested; mkdir data target; echo one > data/forced; git add -f data/forced; echo two > data/forced; echo x > model.o; touch target/x");
    let agent = repo.session("clean up");
    assert_has(agent.propose("git clean -ffd").refusal, &["nested/.git/"]);
    for (command, path, text) in [
        ("git reset --hard", "data/forced", "two\n"),
        ("rm model.o", "model.o", "x\n"),
    ] {
        repo.cli(&format!("restore --before {}", agent.insist(command).id))
            .ok();
        assert_eq!(repo.read(path), text);
    }
    repo.write("wipe.sh", "rm -rf data target");
    let advice = agent.shell("sh wipe.sh").advice();
    assert!(
        advice.contains("data/ ") && advice.contains("not kept") && !advice.contains("target"),
        "{advice}"
    );
}
