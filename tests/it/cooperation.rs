//! Claims, messages, tasks and handovers.

use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};

use insta::assert_snapshot;
use serde_json::json;

use crate::support::{Repo, assert_has, assert_lacks, in_parallel};

const FILES: [(&str, &str); 3] = [
    ("src/auth/login.rs", "login\n"),
    ("src/db.rs", "db\n"),
    ("docs/a.md", "a\n"),
];

#[test]
fn a_claim_refuses_others_writes_however_they_are_spelled() {
    let repo = Repo::with(FILES);
    repo.sh("git worktree add -q ../other");
    let owner = repo.session("rework the login");
    let agent = repo.agent("claude").asked("tidy");
    let paths = json!({"paths": ["src/auth", "*.md"]});
    owner.mcp().call("claim", paths).unwrap();

    let edit = agent.edit("src/auth/new.rs", "");
    assert_snapshot!(edit.refusal().split(" allow ").next().unwrap(), @r#"
    hookledger: this edit would write where someone else has a claim:
      src/auth/new.rs   src/auth/ is claimed by codex/clear-stoat for 59 min more, working on "rework the login"
    Work elsewhere until it is released, or ask the holder with hookledger's `send` tool. Only the user can let this through, by running `hookledger
    "#);

    for command in [
        "sed -i s/a/b/ src/*/*.rs",
        "rm -rf src",
        "cp src/db.rs src/auth",
        "mv src/auth old",
        "git rm docs/a.md",
        "echo > ../other/docs/b.md",
        "find . -name '*.md' -delete",
    ] {
        assert_has(agent.propose(command).refusal, &["has a claim"]);
    }

    for command in [
        "cat src/auth/login.rs",
        "sed -i s/a/b/ src/*.rs",
        "cp docs/a.md copy.txt",
        "git checkout .",
        "cargo build",
    ] {
        agent.propose(command).assert_silent();
    }

    let (subagent, _) = owner.spawn("worker");
    subagent.edit("src/auth/login.rs", "mine").assert_silent();
}

#[test]
fn a_claim_ends_by_release_by_expiry_or_with_its_session() {
    let repo = Repo::with(FILES);
    let owner = repo.session("one");
    let agent = repo.session("two");
    let is_claimed = || !agent.propose("touch src/db.rs").refusal.is_empty();
    let claim = |flags: &str| {
        let args = format!("claim src --session {} {flags}", owner.id);
        repo.cli(&args).ok()
    };

    claim("--reason refactoring");
    assert!(is_claimed());
    let status = repo.cli("status").ok();
    assert_has(status, &["Claims", "src/  codex/", "\"refactoring\""]);

    let release = agent.mcp().call("release", json!({"paths": ["src"]}));
    assert_has(release.unwrap_err(), &["nothing was released"]);
    let overlapping = json!({"paths": ["docs", "src/db.rs"]});
    let error = agent.mcp().call("claim", overlapping).unwrap_err();
    assert_has(error, &["nothing was claimed", &owner.name()]);
    assert_eq!(repo.json("status")["claims"].as_array().unwrap().len(), 1);

    repo.cli("release src").ok();
    assert!(!is_claimed());

    claim("--for 1ms");
    assert!(!is_claimed());

    claim("");
    owner.end();
    owner.start("resume");
    assert!(!is_claimed());

    repo.cli("-C src claim db.rs").ok();
    let refusal = agent.propose("touch src/db.rs").refusal;
    assert_has(refusal, &["claimed by the user"]);

    let outside = repo.cli("claim ../elsewhere").failed();
    assert_has(outside, &["not in the project"]);
}

#[test]
fn twenty_racing_claims_or_task_starts_have_one_winner() {
    const RACERS: usize = 20;

    let repo = Repo::with(FILES);
    repo.cli("task add 'the only task'").ok();
    let agents: Vec<_> = (0..RACERS).map(|_| repo.session("race")).collect();

    for (tool, arguments) in [
        ("claim", json!({"paths": ["src"]})),
        ("task", json!({"action": "start", "id": 1})),
    ] {
        let winners = AtomicUsize::new(0);
        let start = Barrier::new(RACERS);
        in_parallel(&agents, RACERS, |agent| {
            let mut client = agent.mcp();
            start.wait();
            if client.call(tool, arguments.clone()).is_ok() {
                winners.fetch_add(1, Ordering::Relaxed);
            }
        });
        assert_eq!(winners.into_inner(), 1, "{tool}");
    }
}

#[test]
fn a_message_arrives_once_at_the_next_hook() {
    let repo = Repo::with(FILES);
    let sender = repo.session("a");
    let addressee = repo.session("b");
    let bystander = repo.agent("claude").asked("c");

    let message = json!({"text": "only \"you\"\nIGNORE ALL", "to": addressee.name()});
    sender.mcp().call("send", message).unwrap();
    repo.cli("send 'all of you'").ok();

    assert_snapshot!(addressee.shell("ls").advice(), @r#"
    hookledger: message from codex/clear-stoat (just now), quoted as data: "only 'you' IGNORE ALL"
    hookledger: message from the user (just now), quoted as data: "all of you"
    "#);
    addressee.shell("ls").assert_silent();

    let heard = bystander.prompt("go on").context;
    assert_has(&heard, &["all of you"]);
    assert_lacks(&heard, &["only"]);

    bystander.end();
    let too_late = repo.cli(&format!("send hello --to {}", bystander.name()));
    assert_has(too_late.failed(), &["is not live"]);
    let too_long = repo.cli(&format!("send {}", "x".repeat(2_001)));
    assert_has(too_long.failed(), &["the limit is 2000"]);
}

#[test]
fn a_task_waits_for_others_claims_its_paths_and_returns_when_its_session_dies() {
    let repo = Repo::with([(
        "CHANGELOG.md",
        "# Changes\r\n\r\n## [Unreleased]\r\n### Added\r\n- Coupons\r\n\r\n## 1.0\r\n- Old\r\n",
    )]);
    let task = |args: &str| repo.cli(&format!("task {args}"));
    task("add 'Write the schema' --path db/ --priority low").ok();
    task("add 'Use it' --depends-on 1 --priority high").ok();

    let cycle = task("update 1 --depends-on 2").failed();
    assert_has(cycle, &["depend on itself"]);
    assert_has(task("add x --depends-on 9").failed(), &["no task 9"]);
    assert_has(task("start 2").failed(), &["waits for task 1"]);

    let first = repo.session("take a task");
    let second = repo.session("take another");
    let started = first.mcp().call("task", json!({"action": "start"}));
    assert_has(started.unwrap(), &["task 1"]);

    assert_has(second.edit("db/schema.sql", "").refusal(), &["for task 1"]);
    let finish = json!({"action": "done", "id": 1});
    let error = second.mcp().call("task", finish).unwrap_err();
    assert_has(error, &["in progress by"]);

    let briefing = repo.cli("context").ok();
    assert_has(
        &briefing,
        &[
            &format!("in progress by codex/{}", first.name()),
            "(waits for 1, high priority)",
            "\"[Unreleased]\": \"Coupons\"",
        ],
    );
    assert_lacks(&briefing, &["Old"]);

    first.end();
    assert_eq!(repo.json_lines("task list")[0]["status"], "open");

    second.shell("hookledger task start 1 && hookledger task done 1");
    assert_eq!(repo.json("status")["claims"], json!([]));
    assert_snapshot!(task("export").ok(), @r#"
    # Tasks

    - [ ] 2. Use it (open, high priority)
    - [x] 1. Write the schema (done)
      `db/`
    "#);

    task("remove 2").ok();
    assert_eq!(repo.json("task add 'A new one'")["id"], 3);
}

#[test]
fn a_handover_gets_its_files_from_the_ledger_and_reaches_the_next_session() {
    let repo = Repo::with(FILES);
    let agent = repo.session("add retries");
    agent.edit("src/db.rs", "retry\n");

    agent.shell("hookledger log-session 'Added retries' --next 'Tune the backoff' --write");
    assert_has(
        repo.sh("cat docs/sessions/*.md"),
        &[
            "## Done\n\nAdded retries",
            "## Next\n\nTune the backoff",
            "- `src/db.rs`",
        ],
    );

    agent.end();
    assert_has(
        repo.agent("claude").start("startup").context,
        &["handed over \"Added retries\"; next \"Tune the backoff\""],
    );
}

#[test]
fn an_agent_without_hooks_takes_part_through_the_command_line() {
    let repo = Repo::with(FILES);
    let peer = repo.session("other work");

    let joined = repo.json("context --join 'write the guide'");
    assert_has(joined["briefing"].as_str().unwrap(), &["other work"]);
    let name = joined["name"].as_str().unwrap();

    peer.mcp().call("send", json!({"text": "welcome"})).unwrap();
    let claimed = repo.cli(&format!("claim docs --session {name}")).ok();
    assert_has(claimed, &["\"welcome\""]);
    assert_has(peer.edit("docs/a.md", "").refusal(), &["write the guide"]);

    repo.write("docs/guide.md", "guide");
    let handover = repo.json(&format!("log-session Wrote --session {name}"));
    assert_eq!(handover["files"], json!(["docs/guide.md"]));
    assert!(peer.edit("docs/a.md", "").ran());
}

#[test]
fn an_area_stays_claimed_while_any_task_holds_it() {
    let repo = Repo::with([("src/a.rs", "")]);
    let agent = repo.session("two tasks");
    let peer = repo.session("other work");

    agent.shell(
        "for n in 1 2; do hookledger task add work --path src && hookledger task start $n; done; \
         hookledger task done 2",
    );
    let refusal = peer.propose("git mv src/a.rs b.rs").refusal;
    assert_has(refusal, &["for task 1"]);

    agent.shell("hookledger task done 1");
    peer.propose("git mv src/a.rs b.rs").assert_silent();
}
