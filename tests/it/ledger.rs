//! The ledger under concurrency, crashes and damage, and what it may hold.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::support::{Agent, Repo, assert_has, assert_lacks, in_parallel, patch};

fn post_for_new_file(agent: &Agent<'_>, number: usize) -> String {
    agent.repo.write(format!("f{number}"), number.to_string());
    agent.payload(
        "PostToolUse",
        agent.tool_fields(
            "apply_patch",
            patch(&format!("*** Add File: f{number}\n+x")),
        ),
    )
}

fn edited_paths(repo: &Repo) -> Vec<String> {
    repo.records("edit")
        .iter()
        .map(|edit| edit["path"].as_str().unwrap().to_owned())
        .collect()
}

fn assert_sound(repo: &Repo) {
    let report: serde_json::Value =
        serde_json::from_str(&repo.cli("doctor --json").stdout).unwrap();
    assert!(
        report["checks"]
            .as_array()
            .unwrap()
            .iter()
            .any(|check| check["name"] == "ledger" && check["status"] == "ok"),
        "{report:#}"
    );
}

#[test]
fn two_thousand_concurrent_edits_are_all_recorded() {
    for sessions in [1, 40] {
        let repo = Repo::with([]);
        let agents: Vec<Agent<'_>> = (0..sessions).map(|_| repo.session("write files")).collect();
        let numbers: Vec<usize> = (0..2_000).collect();
        in_parallel(&numbers, 32, |number| {
            let agent = &agents[number % sessions];
            agent
                .send_raw("PostToolUse", post_for_new_file(agent, *number))
                .assert_silent();
        });
        let paths = edited_paths(&repo);
        assert_eq!(
            (paths.len(), paths.iter().collect::<BTreeSet<_>>().len()),
            (2_000, 2_000)
        );
        let status = repo.json("status");
        assert_eq!(
            status["sessions"]
                .as_array()
                .unwrap()
                .iter()
                .map(|session| session["files"].as_array().unwrap().len())
                .sum::<usize>(),
            2_000
        );
        assert_sound(&repo);
    }
}

#[test]
fn killing_writers_at_any_point_damages_no_finished_edit() {
    let repo = Repo::with([]);
    let agent = repo.session("write files");
    let (finished, began) = (std::sync::Mutex::new(Vec::new()), std::time::Instant::now());
    agent.send_raw("PostToolUse", post_for_new_file(&agent, 1_000));
    let usual = began.elapsed();
    in_parallel(&(0..1_000).collect::<Vec<usize>>(), 4, |number| {
        let mut child = agent
            .hook("PostToolUse")
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(post_for_new_file(&agent, *number).as_bytes())
            .unwrap();
        std::thread::sleep(usual.mul_f64((number * 7 % 100) as f64 / 25.0));
        if number % 10 != 0 {
            child.kill().unwrap();
        }
        if child.wait().unwrap().success() {
            finished.lock().unwrap().push(format!("f{number}"));
        }
    });
    agent.prompt("still here");
    let (finished, recorded) = (finished.into_inner().unwrap(), edited_paths(&repo));
    assert!(
        (100..1_000).contains(&finished.len()),
        "{} finished",
        finished.len()
    );
    assert!(finished.iter().all(|path| recorded.contains(path)));
    assert_lacks(repo.cli("doctor").stdout, &["out of step"]);
}

#[test]
fn a_held_lock_delays_no_one_for_long_and_loses_nothing() {
    let repo = Repo::with([]);
    let agent = repo.session("write files");
    let lock = std::fs::File::open(repo.ledger_dir().join("lock")).unwrap();
    lock.lock().unwrap();
    let call = agent.edit("a", "one");
    assert_has(&call.before.notice, &["another process is holding"]);
    call.after.unwrap().assert_silent();
    assert_eq!(repo.authors("a"), [agent.id.as_str()]);
    assert_has(
        repo.cli("doctor").failed(),
        &["2 events waiting in the spool"],
    );
    lock.unlock().unwrap();
    agent.edit("b", "two").assert_silent();
    assert_eq!(edited_paths(&repo), ["a", "b"]);
    assert_sound(&repo);
}

#[test]
fn damage_is_survived_named_and_mended() {
    let harms = [
        (
            "printf '{\"v\":1,\"at' >> journal/000001.jsonl",
            "1 damaged line",
        ),
        (
            "printf XXXX | dd of=journal/000001.jsonl bs=1 conv=notrunc seek=$(head -n 9 journal/000001.jsonl | wc -c)",
            "1 damaged line",
        ),
        ("for f in state-*/sessions/*; do echo junk > $f; done", ""),
        ("rm state-*/sessions/*", ""),
        ("rm -r state-* scans-*", ""),
        (
            "for f in versions/*; do printf '!' | dd of=$f conv=notrunc; done",
            "versions",
        ),
    ];
    for (harm, named) in harms {
        let repo = Repo::with([]);
        let agent = repo.session("write files");
        (0..20).for_each(|number| {
            agent
                .edit(&format!("f{number}"), &format!("text {number}"))
                .assert_silent()
        });
        repo.sh(&format!("cd {} && {harm}", repo.ledger_dir().display()));
        agent.edit("last", "last").assert_silent();
        assert_has(repo.cli("doctor").stdout, &[named]);
        repo.cli("doctor --fix");
        assert_sound(&repo);
        assert_eq!(
            repo.json("status")["sessions"][0]["goal"],
            "write files",
            "{harm}"
        );
        let call = agent.insist("rm f19 last");
        repo.cli(&format!("restore --before {}", call.id)).ok();
        assert_eq!(repo.read("f19") + &repo.read("last"), "text 19last");
    }
}

#[test]
fn records_from_a_newer_version_are_skipped_and_kept() {
    let repo = Repo::with([]);
    let agent = repo.session("one");
    let newer = r#"{"v":2,"kind":"edit","something":"else"}"#;
    repo.sh(&format!(
        "printf '%s\\nnot json\\n' '{newer}' >> {}/journal/000001.jsonl",
        repo.ledger_dir().display()
    ));
    agent.edit("a", "a").assert_silent();
    assert_has(
        repo.cli("doctor --fix").failed(),
        &["1 record from a newer hookledger"],
    );
    assert_has(
        repo.read(repo.ledger_dir().join("journal/000001.jsonl")),
        &[newer],
    );
}

#[test]
fn secrets_and_tool_output_are_not_stored_and_all_files_are_private() {
    let repo = Repo::with([]);
    let token = ["ghp_", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].concat();
    let agent = repo.session(&format!(
        "{} deploy the task-runner with {token}",
        "padding ".repeat(330)
    ));
    agent.plan(&[(&format!("use {token}"), "pending")]);
    agent.pretend(
        &format!(
            "API_TOKEN=hunter2hunter2 ./deploy; sed -i s/x/{token}/ conf; touch -- {token}/x/"
        ),
        0,
    );
    agent.send(
        "PostToolUse",
        json!({"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": "tool-output"}),
    );
    agent.send(
        "Stop",
        json!({"last_assistant_message": format!("Used {token}")}),
    );
    let stored = repo.sh("find ~/.hookledger -type f -exec cat {} +");
    assert_lacks(&stored, &["a1B2c3", "hunter2", "tool-output"]);
    assert_has(&stored, &["task-runner", "[redacted]"]);
    assert_eq!(
        repo.sh("find ~/.hookledger ! -type l \\( -perm -g+r -o -perm -o+r -o -perm -o+x \\)"),
        ""
    );
}

#[test]
fn subdirectories_worktrees_and_subagents_share_one_project() {
    let repo = Repo::with([("src/a", "a")]);
    repo.sh("git worktree add -q ../other");
    let (inner, other) = (
        repo.agent("codex").in_dir("src").asked("inner"),
        repo.agent("codex").in_dir("../other").asked("other"),
    );
    inner.spawn("worker").0.edit("b", "b");
    other.edit("src/c", "c");
    for dir in ["src", "../other"] {
        let status = repo.json(&format!("-C {dir} status"));
        let summary = |index: usize| {
            (
                status["sessions"][index]["goal"].clone(),
                status["sessions"][index]["files"].clone(),
            )
        };
        assert_eq!(
            [summary(0), summary(1)],
            [
                (json!("other"), json!(["src/c"])),
                (json!("inner"), json!(["src/b"]))
            ]
        );
    }
}

#[test]
fn without_a_session_id_one_is_minted_at_each_start() {
    let repo = Repo::with([("src/a", "a")]);
    let agent = repo.agent("codex");
    for goal in ["first", "second"] {
        agent.send("SessionStart", json!({"session_id": null}));
        agent.in_dir("src").send(
            "UserPromptSubmit",
            json!({"session_id": null, "prompt": goal}),
        );
    }
    let sessions = repo.json("status")["sessions"].take();
    assert_eq!(
        (&sessions[0]["goal"], &sessions[1]["goal"], &sessions[2]),
        (&json!("second"), &json!("first"), &json!(null))
    );
    assert_ne!(sessions[0]["name"], sessions[1]["name"]);
}

#[test]
fn a_session_is_live_until_it_ends_idles_or_its_host_dies() {
    let repo = Repo::with([]);
    let agent = repo.session("work");
    let is_live = || repo.json("status")["sessions"][0]["live"] == true;
    assert!(is_live());
    agent.end();
    assert!(!is_live());
    agent.start("resume");
    assert!(is_live());
    repo.sh(&format!(
        "cd {} && rm -r state-* && sed -i.old 's/\"at\":\"20[0-9][0-9]/\"at\":\"2020/' journal/000001.jsonl",
        repo.ledger_dir().display()
    ));
    assert!(!is_live());

    let path = repo
        .home
        .join(format!(".codex/thread-writer-locks/{}.lock", agent.id));
    repo.write(&path, "");
    let lock = std::fs::File::open(path).unwrap();
    lock.lock().unwrap();
    assert!(is_live());
    lock.unlock().unwrap();
    agent.prompt("more work");
    assert!(!is_live());
}

#[test]
fn old_versions_expire_unasked_but_not_those_still_uncommitted() {
    let repo = Repo::with([]);
    let agent = repo.session("write");
    ["one", "two", "three"]
        .iter()
        .for_each(|text| agent.edit("a", text).assert_silent());
    repo.sh(&format!(
        "touch -t 202001010000 {}/versions/*",
        repo.ledger_dir().display()
    ));
    agent.stop();
    assert_eq!(
        repo.json_lines("history a")
            .iter()
            .map(|version| version["kept"] == true)
            .collect::<Vec<_>>(),
        [true, false, false]
    );
}

#[test]
fn over_the_size_limit_discarded_versions_go_last() {
    let repo = Repo::with([]);
    let agent = repo.session("write");
    repo.write("precious", "p".repeat(700_000));
    let call = agent.insist("rm precious");
    ["a", "b", "c"]
        .iter()
        .for_each(|letter| agent.edit("big", &letter.repeat(300_000)).assert_silent());
    let a_minute_ago = std::time::SystemTime::now() - Duration::from_secs(60);
    for file in std::fs::read_dir(repo.ledger_dir().join("versions")).unwrap() {
        std::fs::File::open(file.unwrap().path())
            .unwrap()
            .set_modified(a_minute_ago)
            .unwrap();
    }
    repo.user_settings("[versions]\nmax_mib = 1\n");
    assert_eq!(repo.json("gc")["removed_versions"], 1);
    repo.cli(&format!("restore --before {}", call.id)).ok();
    assert_eq!(repo.read("precious").len(), 700_000);
}
