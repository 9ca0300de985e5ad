//! The ledger under concurrency, crashes and damage, and how long it keeps versions.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

use crate::support::{Agent, Repo, assert_has, assert_lacks, in_parallel, patch};

/// Writes the file `f{number}`, and gives the `PostToolUse` payload of the patch that added it.
fn add_file(agent: &Agent<'_>, number: usize) -> String {
    agent.repo.write(format!("f{number}"), number.to_string());
    let input = patch(&format!("*** Add File: f{number}\n+x"));
    agent.payload("PostToolUse", agent.tool_fields("apply_patch", input))
}

fn edited_paths(repo: &Repo) -> Vec<String> {
    repo.records("edit")
        .iter()
        .map(|edit| edit["path"].as_str().unwrap().to_owned())
        .collect()
}

#[track_caller]
fn assert_ledger_is_sound(repo: &Repo) {
    let report: Value = serde_json::from_str(&repo.cli("doctor --json").stdout).unwrap();
    let checks = report["checks"].as_array().unwrap();
    let is_sound = checks
        .iter()
        .any(|check| check["name"] == "ledger" && check["status"] == "ok");
    assert!(is_sound, "{report:#}");
}

#[test]
fn two_thousand_concurrent_edits_are_all_recorded() {
    const EDITS: usize = 2_000;

    for sessions in [1, 40] {
        let repo = Repo::with([]);
        let agents: Vec<Agent<'_>> = (0..sessions).map(|_| repo.session("write files")).collect();

        let numbers: Vec<usize> = (0..EDITS).collect();
        in_parallel(&numbers, 32, |&number| {
            let agent = &agents[number % sessions];
            let payload = add_file(agent, number);
            agent.send_raw("PostToolUse", payload).assert_silent();
        });

        let paths = edited_paths(&repo);
        let distinct_paths: BTreeSet<&String> = paths.iter().collect();
        assert_eq!(paths.len(), EDITS);
        assert_eq!(distinct_paths.len(), EDITS);

        let mut files_in_status = 0;
        for session in repo.sessions() {
            files_in_status += session["files"].as_array().unwrap().len();
        }
        assert_eq!(files_in_status, EDITS);
        assert_ledger_is_sound(&repo);
    }
}

#[test]
fn killing_writers_at_any_point_damages_no_finished_edit() {
    const WRITERS: usize = 1_000;
    let repo = Repo::with([]);
    let agent = repo.session("write files");

    let began = Instant::now();
    agent.send_raw("PostToolUse", add_file(&agent, WRITERS));
    let usual_time = began.elapsed();

    // Nine writers in ten are killed, after between zero and four times the usual time.
    let finished = Mutex::new(Vec::new());
    let numbers: Vec<usize> = (0..WRITERS).collect();
    in_parallel(&numbers, 4, |&number| {
        let mut hook = agent.hook("PostToolUse");
        let mut writer = hook.stdin(Stdio::piped()).spawn().unwrap();
        let mut stdin = writer.stdin.take().unwrap();
        stdin
            .write_all(add_file(&agent, number).as_bytes())
            .unwrap();
        drop(stdin);

        let factor = (number * 7 % 100) as f64 / 25.0;
        std::thread::sleep(usual_time.mul_f64(factor));
        if number % 10 != 0 {
            writer.kill().unwrap();
        }
        if writer.wait().unwrap().success() {
            finished.lock().unwrap().push(format!("f{number}"));
        }
    });
    agent.prompt("still here");

    let finished = finished.into_inner().unwrap();
    let count = finished.len();
    assert!((100..WRITERS).contains(&count), "{count} finished");

    let recorded = edited_paths(&repo);
    for path in &finished {
        assert!(recorded.contains(path), "{path} was not recorded");
    }
    assert_lacks(repo.cli("doctor").stdout, &["out of step"]);
}

#[test]
fn a_held_lock_delays_no_one_for_long_and_loses_nothing() {
    let repo = Repo::with([]);
    let agent = repo.session("write files");
    let lock = File::open(repo.ledger_dir().join("lock")).unwrap();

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
    assert_ledger_is_sound(&repo);
}

struct Damage {
    /// Runs in the ledger's directory.
    script: &'static str,
    /// Empty where `doctor` need not mention it.
    doctor_says: &'static str,
}

const DAMAGES: [Damage; 6] = [
    Damage {
        script: "printf '{\"v\":1,\"at' >> journal/000001.jsonl",
        doctor_says: "1 damaged line",
    },
    Damage {
        script: "printf XXXX | dd of=journal/000001.jsonl bs=1 conv=notrunc \
                 seek=$(head -n 9 journal/000001.jsonl | wc -c)",
        doctor_says: "1 damaged line",
    },
    Damage {
        script: "for f in state-*/sessions/*; do echo junk > $f; done",
        doctor_says: "",
    },
    Damage {
        script: "rm state-*/sessions/*",
        doctor_says: "",
    },
    Damage {
        script: "rm -r state-* scans-*",
        doctor_says: "",
    },
    Damage {
        script: "for f in versions/*; do printf '!' | dd of=$f conv=notrunc; done",
        doctor_says: "versions",
    },
];

#[test]
fn damage_is_survived_named_and_mended() {
    for damage in DAMAGES {
        let script = damage.script;
        let repo = Repo::with([]);
        let agent = repo.session("write files");
        for number in 0..20 {
            let text = format!("text {number}");
            agent.edit(&format!("f{number}"), &text).assert_silent();
        }

        repo.sh(&format!("cd {} && {script}", repo.ledger_dir().display()));
        agent.edit("last", "last").assert_silent();
        assert_has(repo.cli("doctor").stdout, &[damage.doctor_says]);

        repo.cli("doctor --fix");
        assert_ledger_is_sound(&repo);
        assert_eq!(repo.sessions()[0]["goal"], "write files", "{script}");

        let removal = agent.insist("rm f19 last");
        repo.restore_before(&removal.id);
        assert_eq!(repo.read("f19"), "text 19");
        assert_eq!(repo.read("last"), "last");
    }
}

#[test]
fn records_from_a_newer_version_are_skipped_and_kept() {
    let repo = Repo::with([]);
    let agent = repo.session("one");
    let journal = repo.ledger_dir().join("journal/000001.jsonl");
    let newer = r#"{"v":2,"kind":"edit","something":"else"}"#;
    repo.append(&journal, &format!("{newer}\nnot json\n"));

    agent.edit("a", "a").assert_silent();

    let report = repo.cli("doctor --fix").failed();
    assert_has(report, &["1 record from a newer hookledger"]);
    assert_has(repo.read(&journal), &[newer]);
}

#[test]
fn a_clock_that_moves_back_loses_nothing() {
    let repo = Repo::with([("a", "one\n")]);
    repo.session("earlier work").edit("a", "precious\n");

    // The records and the file get dates in the future.
    let ledger = repo.ledger_dir();
    let journal = ledger.join("journal/000001.jsonl");
    let postdated = repo.read(&journal).replace("\"at\":\"20", "\"at\":\"21");
    repo.write(&journal, postdated);
    repo.sh(&format!("rm -rf '{}'/state-*", ledger.display()));
    repo.sh("touch -t 206001010000 a");

    let agent = repo.session("later work");
    assert_has(agent.propose("git checkout a").refusal, &["would discard"]);
    let reset = agent.insist("git reset --hard");
    repo.cli("gc").ok();

    repo.restore_before(&reset.id);
    assert_eq!(repo.read("a"), "precious\n");
}

#[test]
fn old_versions_expire_unasked_but_not_those_still_uncommitted() {
    let repo = Repo::with([]);
    let agent = repo.session("write");
    for text in ["one", "two", "three"] {
        agent.edit("a", text).assert_silent();
    }
    let versions = repo.ledger_dir().join("versions");
    repo.sh(&format!("touch -t 202001010000 {}/*", versions.display()));

    agent.stop();

    let history = repo.json_lines("history a");
    let kept: Vec<bool> = history
        .iter()
        .map(|version| version["kept"] == true)
        .collect();
    assert_eq!(kept, [true, false, false]);
}

#[test]
fn over_the_size_limit_discarded_versions_go_last() {
    let repo = Repo::with([]);
    let agent = repo.session("write");
    repo.write("precious", "p".repeat(700_000));
    let removal = agent.insist("rm precious");
    for letter in ["a", "b", "c"] {
        agent.edit("big", &letter.repeat(300_000)).assert_silent();
    }

    let a_minute_ago = SystemTime::now() - Duration::from_secs(60);
    for entry in fs::read_dir(repo.ledger_dir().join("versions")).unwrap() {
        let version = File::open(entry.unwrap().path()).unwrap();
        version.set_modified(a_minute_ago).unwrap();
    }
    repo.user_settings("[versions]\nmax_mib = 1\n");
    assert_eq!(repo.json("gc")["removed_versions"], 1);

    repo.restore_before(&removal.id);
    assert_eq!(repo.read("precious").len(), 700_000);
}
