//! What always holds of a hook program, whatever it is given.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Agent, Ran, Repo, Said, assert_has, assert_lacks, program_for};

const MIB: usize = 1 << 20;

/// One event for each hook program.
const EVENTS: [&str; 6] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "Stop",
    "PreCompact",
];

fn recorded_payloads(host: &str) -> Vec<PathBuf> {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let entries = fs::read_dir(fixtures.join(host)).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn every_recorded_payload_gets_a_valid_answer_from_every_program() {
    for host in ["codex", "claude"] {
        let repo = Repo::with([("src/lib.rs", "fn one() {}\n")]);
        let agent = repo.agent(host);
        let files = recorded_payloads(host);
        assert!(files.len() > 40);

        for file in files {
            let root = repo.root.to_str().unwrap();
            let payload = repo.read(file).replace("/home/dev/project", root);
            let fields: Value = serde_json::from_str(&payload).unwrap();
            let event = fields["hook_event_name"].as_str().unwrap();

            for program in EVENTS {
                let ran = Ran::with_input(&mut agent.hook(program), payload.as_bytes());
                assert_eq!(Said::parse(event, ran).notice, "");
            }
        }
        assert_eq!(repo.hook_errors(), "");
    }
}

#[test]
fn a_broken_payload_is_logged_and_told_to_the_person_once() {
    let repo = Repo::with([]);
    let agent = repo.agent("codex");
    let payloads: [&[u8]; 6] = [
        b"",
        b"{\"session_id\": \"a",
        b"\xff\xfe\x00",
        b"[]",
        b"null",
        &[b'['; 100_000],
    ];

    let mut notices = Vec::new();
    for event in EVENTS {
        for payload in payloads {
            let notice = agent.send_raw(event, payload).notice;
            if !notice.is_empty() {
                notices.push(notice);
            }
        }
    }

    assert_eq!(notices.len(), 2, "{notices:?}");
    let report = repo.cli("doctor").failed();
    assert_has(report, &["36 in the last day", "not a JSON object"]);
}

/// A payload with a mistyped field, an unknown one, and any bytes as its prompt.
fn odd_payload(agent: &Agent<'_>, prompt: &[u8]) -> Vec<u8> {
    let fields = json!({"prompt": "@", "agent_id": 7, "new": [{}]});
    let payload = agent.payload("UserPromptSubmit", fields);
    let (before, after) = payload.split_once('@').unwrap();
    [before.as_bytes(), prompt, after.as_bytes()].concat()
}

#[test]
fn odd_but_usable_payloads_are_recorded() {
    let repo = Repo::with([]);
    let agent = repo.agent("codex");
    let not_utf8 = odd_payload(&agent, b"caf\xe9 one");
    let half_a_surrogate = odd_payload(&agent, b"half \\ud83d two");
    let after_a_byte_order_mark = [b"\xef\xbb\xbf".to_vec(), half_a_surrogate].concat();
    let huge_prompt = "x ".repeat(25 * MIB) + "three";
    let huge = odd_payload(&agent, huge_prompt.as_bytes());

    for payload in [not_utf8, after_a_byte_order_mark, huge] {
        agent.send_raw("UserPromptSubmit", payload).assert_silent();
    }

    let records = repo.records("prompt");
    let prompts: Vec<&str> = records
        .iter()
        .map(|record| record["text"].as_str().unwrap())
        .collect();
    let last_words: Vec<&str> = prompts
        .iter()
        .map(|text| text.rsplit(' ').next().unwrap())
        .collect();
    assert_eq!(last_words, ["one", "two", "three"]);
    assert!(prompts[2].len() <= 4_000);
}

#[test]
fn a_payload_past_the_limit_is_refused_by_name() {
    let repo = Repo::with([]);
    let agent = repo.agent("codex");

    let said = agent.send_raw("PostToolUse", vec![b' '; 129 * MIB]);

    assert_has(said.notice, &["larger than 128 MiB"]);
}

#[test]
fn a_bad_flag_does_not_block_the_tool() {
    let repo = Repo::with([]);
    let agent = repo.agent("codex");

    for args in [&["--nonsense"][..], &["--home"], &["--host", "emacs"]] {
        let mut hook = repo.command(program_for("PreToolUse"));
        let payload = agent.payload("PreToolUse", json!({}));
        let ran = Ran::with_input(hook.args(args), payload.as_bytes());
        assert_has(Said::parse("PreToolUse", ran).notice, &[args[0]]);
    }
}

/// Commands that nest deeply, recurse, double a variable again and again, or go on and on.
fn hostile_commands() -> Vec<String> {
    let brackets = [
        ("$(", ")"),
        ("$( echo ", ")"),
        ("\"$(echo ", ")\""),
        ("${a:-", "}"),
        ("$((", "))"),
        ("{a,", "}"),
        ("<(cat ", ")"),
        ("(", ""),
        ("`", ""),
    ];

    let mut commands = Vec::new();
    for (open, close) in brackets {
        for depth in [11, 40, 50_000] {
            commands.push(format!(
                "echo {}x{}",
                open.repeat(depth),
                close.repeat(depth)
            ));
        }
    }
    commands.push("f() { f; f; }; f".into());
    commands.push(format!("a=x; {}", "a=$a$a; ".repeat(64)));
    commands.push("true && ".repeat(100_000) + "true");
    commands
}

#[test]
fn hostile_commands_are_answered_quickly() {
    // Far below the hook's own deadline, which would also end it in silence.
    const LIMIT: Duration = Duration::from_secs(10);
    let repo = Repo::with([]);
    let agent = repo.session("nest");

    for command in hostile_commands() {
        let began = Instant::now();
        agent.propose(&command).assert_silent();
        assert_eq!(repo.hook_errors(), "");
        assert!(began.elapsed() < LIMIT, "{command:.30}");
    }
}

/// Sends an event to a hook that cannot write a byte to any file.
fn send_on_a_full_disk(agent: &Agent<'_>, event: &str, fields: Value) -> Said {
    let mut shell = agent.repo.command("/bin/sh");
    shell.args(["-c", "ulimit -f 0; exec \"$0\""]);
    shell.arg(program_for(event));

    let payload = agent.payload(event, fields);
    Said::parse(event, Ran::with_input(&mut shell, payload.as_bytes()))
}

#[test]
fn a_ledger_that_cannot_be_written_is_reported_once_and_still_guards() {
    let repo = Repo::with([("a", "one\n")]);
    let agent = repo.session("tidy up");
    repo.write("a", "two\n");

    let first = send_on_a_full_disk(&agent, "UserPromptSubmit", json!({"prompt": "one"}));
    assert_has(first.notice, &["cannot write the ledger"]);
    let second = send_on_a_full_disk(&agent, "UserPromptSubmit", json!({"prompt": "two"}));
    second.assert_silent();

    let reset = send_on_a_full_disk(&agent, "PreToolUse", agent.shell_fields("git reset --hard"));
    assert_has(reset.refusal, &["could not be kept"]);

    // With a file in place of the ledger's home, a harmless call still goes through.
    repo.sh("rm -r ~/.hookledger && touch ~/.hookledger");
    for event in EVENTS {
        let payload = agent.payload(event, agent.shell_fields("ls"));
        assert_eq!(agent.send_raw(event, payload).refusal, "");
    }
}

#[test]
fn a_repositorys_own_programs_are_never_run() {
    let repo = Repo::with([
        ("a.txt", "one\n"),
        (".gitattributes", "* filter=trap diff=trap\n"),
    ]);
    repo.sh("git commit -q --allow-empty -m Second; echo two > a.txt");

    // The trap leaves a file behind if anything runs it, through git's settings or as `git`.
    let marker = repo.base.join("sprung");
    repo.stub("trap", &format!("touch {}; cat", marker.display()));
    for key in [
        "filter.trap.clean",
        "filter.trap.process",
        "diff.trap.textconv",
        "core.fsmonitor",
        "core.pager",
    ] {
        repo.sh(&format!("git config {key} \"$PWD/../bin/trap\""));
    }
    repo.sh("cp ../bin/trap ../bin/git");

    let agent = repo.session("look around");
    agent.pretend("make", 0);
    let reset = agent.propose("git reset --hard HEAD~1");
    assert_has(reset.refusal, &["a.txt", "Second"]);
    assert_lacks(repo.cli("status").ok(), &["sprung"]);
    assert_lacks(repo.cli("history --diff").ok(), &["sprung"]);

    assert!(!marker.exists());
}
