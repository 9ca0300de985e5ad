//! What always holds of a hook program, whatever it is given.

use std::time::Instant;

use serde_json::{Value, json};

use crate::support::{Ran, Repo, Said, assert_has, assert_lacks, patch, program_for};

const EVENTS: [&str; 6] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "Stop",
    "PreCompact",
];

#[test]
fn every_recorded_payload_gets_a_valid_answer_from_every_program() {
    for host in ["codex", "claude"] {
        let repo = Repo::with([("src/lib.rs", "fn one() {}\n")]);
        let agent = repo.agent(host);
        let files: Vec<_> = std::fs::read_dir(format!(
            "{}/tests/fixtures/{host}",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap()
        .collect();
        assert!(files.len() > 40);
        for file in files {
            let payload = std::fs::read_to_string(file.unwrap().path())
                .unwrap()
                .replace("/home/dev/project", repo.root.to_str().unwrap());
            let event = serde_json::from_str::<Value>(&payload).unwrap()["hook_event_name"]
                .as_str()
                .unwrap()
                .to_owned();
            for program in EVENTS {
                assert_eq!(
                    Said::parse(
                        &event,
                        Ran::with_input(&mut agent.hook(program), payload.as_bytes())
                    )
                    .notice,
                    ""
                );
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
    let notices: Vec<String> = EVENTS
        .iter()
        .flat_map(|event| payloads.map(|payload| agent.send_raw(event, payload).notice))
        .collect();
    assert_eq!(
        notices.iter().filter(|notice| !notice.is_empty()).count(),
        2,
        "{notices:?}"
    );
    assert_has(
        repo.cli("doctor").failed(),
        &["36 in the last day", "not a JSON object"],
    );
}

#[test]
fn odd_but_usable_payloads_are_recorded() {
    let repo = Repo::with([]);
    let agent = repo.agent("codex");
    let with_prompt = |prompt: &[u8]| {
        agent
            .payload(
                "UserPromptSubmit",
                json!({"prompt": "@", "agent_id": 7, "new": [{}]}),
            )
            .replace('@', "\0")
            .bytes()
            .flat_map(|byte| {
                if byte == 0 {
                    prompt.to_vec()
                } else {
                    vec![byte]
                }
            })
            .collect::<Vec<u8>>()
    };
    agent
        .send_raw("UserPromptSubmit", with_prompt(b"caf\xe9 one"))
        .assert_silent();
    agent
        .send_raw(
            "UserPromptSubmit",
            [b"\xef\xbb\xbf", &with_prompt(b"half \\ud83d two")[..]].concat(),
        )
        .assert_silent();
    agent
        .send_raw(
            "UserPromptSubmit",
            with_prompt(&[&b"x ".repeat(25 << 20)[..], b"three"].concat()),
        )
        .assert_silent();
    let prompts: Vec<String> = repo
        .records("prompt")
        .iter()
        .map(|record| record["text"].as_str().unwrap().to_owned())
        .collect();
    assert_eq!(
        prompts
            .iter()
            .map(|text| text.rsplit(' ').next().unwrap())
            .collect::<Vec<_>>(),
        ["one", "two", "three"]
    );
    assert!(prompts[2].len() <= 4_000);
}

#[test]
fn a_payload_past_the_limit_is_refused_by_name() {
    let repo = Repo::with([]);
    assert_has(
        repo.agent("codex")
            .send_raw("PostToolUse", vec![b' '; 129 << 20])
            .notice,
        &["larger than 128 MiB"],
    );
}

#[test]
fn a_bad_flag_does_not_block_the_tool() {
    let repo = Repo::with([]);
    let agent = repo.agent("codex");
    for args in [&["--nonsense"][..], &["--home"], &["--host", "emacs"]] {
        let ran = Ran::with_input(
            repo.command(program_for("PreToolUse")).args(args),
            agent.payload("PreToolUse", json!({})).as_bytes(),
        );
        assert_has(Said::parse("PreToolUse", ran).notice, &[args[0]]);
    }
}

#[test]
fn hostile_commands_are_answered_quickly() {
    let repo = Repo::with([]);
    let agent = repo.session("nest");
    let nested = |open: &str, close: &str, depth: usize| {
        format!("echo {}x{}", open.repeat(depth), close.repeat(depth))
    };
    let shapes = [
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
    let mut commands: Vec<String> = shapes
        .iter()
        .flat_map(|(open, close)| [11, 40, 50_000].map(|depth| nested(open, close, depth)))
        .collect();
    commands.extend([
        "f() { f; f; }; f".into(),
        "a=x; ".to_owned() + &"a=$a$a; ".repeat(64),
        "true && ".repeat(100_000) + "true",
    ]);
    for command in commands {
        let began = Instant::now();
        agent.propose(&command).assert_silent();
        assert_eq!(repo.hook_errors(), "");
        // Far below the hook's own deadline, which would also end it in silence.
        assert!(began.elapsed().as_secs() < 10, "{}", &command[..30]);
    }
}

#[test]
fn a_ledger_that_cannot_be_written_is_reported_once_and_still_guards() {
    let repo = Repo::with([("a", "one\n")]);
    let agent = repo.session("tidy up");
    repo.write("a", "two\n");
    let on_a_full_disk = |event: &str, fields: Value| {
        let mut shell = repo.command("/bin/sh");
        shell
            .args(["-c", "ulimit -f 0; exec \"$0\""])
            .arg(program_for(event));
        Said::parse(
            event,
            Ran::with_input(&mut shell, agent.payload(event, fields).as_bytes()),
        )
    };
    assert_has(
        on_a_full_disk("UserPromptSubmit", json!({"prompt": "one"})).notice,
        &["cannot write the ledger"],
    );
    on_a_full_disk("UserPromptSubmit", json!({"prompt": "two"})).assert_silent();
    assert_has(
        on_a_full_disk(
            "PreToolUse",
            agent.tool_fields("Bash", json!({"command": "git reset --hard"})),
        )
        .refusal,
        &["could not be kept"],
    );

    repo.sh("rm -r ~/.hookledger && touch ~/.hookledger");
    for event in EVENTS {
        assert_eq!(
            agent
                .send_raw(
                    event,
                    agent.payload(event, agent.tool_fields("Bash", json!({"command": "ls"})))
                )
                .refusal,
            ""
        );
    }
}

#[test]
fn a_patch_is_recorded_as_its_paths_relative_to_the_worktree() {
    let repo = Repo::with([("src/lib.rs", "fn one() {}\n"), ("notes.md", "x\n")]);
    let agent = repo.session("rename").in_dir("src");
    let body = "*** Update File: lib.rs\n*** Move to: main.rs\n@@\n+*** Add File: quoted\n*** Delete File: ../notes.md\n*** Add File: a b.txt\n+x";
    agent
        .patch(
            body,
            "mv src/lib.rs src/main.rs; rm notes.md; echo x > 'src/a b.txt'",
        )
        .assert_silent();
    let paths: Vec<Value> = repo
        .records("edit")
        .iter()
        .map(|edit| edit["path"].clone())
        .collect();
    assert_eq!(
        paths,
        ["notes.md", "src/a b.txt", "src/lib.rs", "src/main.rs"]
    );
}

#[test]
fn a_heredoc_patch_counts_once_and_is_confirmed_once() {
    let repo = Repo::with([]);
    let agent = repo.session("remove the draft");
    repo.write("draft.md", "the person's\n");
    let text = patch("*** Delete File: draft.md");
    let outer = agent.tool_fields(
        "Bash",
        json!({"command": format!("apply_patch <<'EOF'\n{}EOF", text["command"].as_str().unwrap())}),
    );
    assert_has(
        agent.send("PreToolUse", outer.clone()).refusal,
        &["draft.md"],
    );
    agent.transcribe(json!({"type": "token_count"}));

    let inner = json!({"tool_name": "apply_patch", "tool_input": text, "tool_use_id": "inner", "parent_tool_use_id": outer["tool_use_id"]});
    agent.send("PreToolUse", outer).assert_silent();
    agent.send("PreToolUse", inner.clone()).assert_silent();
    repo.sh("rm draft.md");
    agent.send("PostToolUse", inner);
    assert_eq!(
        repo.records("edit")
            .iter()
            .filter(|edit| edit["session"] == agent.id)
            .count(),
        1
    );
}

#[test]
fn an_outcome_comes_from_the_transcript_and_silence_is_never_success() {
    let repo = Repo::with([]);
    let agent = repo.session("test");
    agent.shell("true");
    agent.shell("exit 3");
    let fields = agent.tool_fields("Bash", json!({"command": "make"}));
    let forged = json!({"item": {"id": fields["tool_use_id"], "exit_code": 0}}).to_string();
    agent.transcribe(json!({"type": "item_completed", "item": {"id": "other", "exit_code": 0, "aggregated_output": forged}}));
    agent.send("PostToolUse", fields);
    let fields = agent.tool_fields("Bash", json!({"command": "make -k"}));
    agent.transcribe(json!({"type": "item_completed", "item": {"id": fields["tool_use_id"], "aggregated_output": "x".repeat(900_000), "exit_code": 2}}));
    agent.send("PostToolUse", fields);
    let outcomes: Vec<Value> = repo
        .records("command")
        .iter()
        .map(|record| record["outcome"].clone())
        .collect();
    assert_eq!(outcomes, ["passed", "failed", "unknown", "failed"]);
}

#[test]
fn an_event_that_reaches_two_installed_hooks_counts_once() {
    let repo = Repo::with([]);
    repo.session("earlier work").end();
    let agent = repo.agent("codex");
    let call = agent.tool_fields("apply_patch", patch("*** Add File: a\n+a"));
    let mut contexts = String::new();
    for (event, fields) in [
        ("SessionStart", json!({})),
        ("UserPromptSubmit", json!({"prompt": "go west"})),
        ("PreToolUse", call.clone()),
        ("PostToolUse", call),
    ] {
        let payload = agent.payload(event, fields);
        let twins = std::thread::scope(|scope| {
            [(); 2]
                .map(|()| scope.spawn(|| agent.send_raw(event, &payload)))
                .map(|twin| twin.join().unwrap())
        });
        contexts.extend(twins.map(|said| said.context));
    }
    assert_eq!(contexts.matches("earlier work").count(), 1);
    assert_eq!(
        ["start", "prompt", "edit"].map(|kind| repo
            .records(kind)
            .iter()
            .filter(|record| record["session"] == agent.id)
            .count()),
        [1, 1, 1]
    );
}

#[test]
fn a_repositorys_own_programs_are_never_run() {
    let repo = Repo::with([
        ("a.txt", "one\n"),
        (".gitattributes", "* filter=trap diff=trap\n"),
    ]);
    repo.sh("git commit -q --allow-empty -m Second; echo two > a.txt");
    repo.stub(
        "trap",
        &format!("touch {}/sprung; cat", repo.base.display()),
    );
    repo.sh("for key in filter.trap.clean filter.trap.process diff.trap.textconv core.fsmonitor core.pager; do git config $key \"$PWD/../bin/trap\"; done");
    repo.sh("cp ../bin/trap ../bin/git");
    let agent = repo.session("look around");
    agent.pretend("make", 0);
    assert_has(
        agent.propose("git reset --hard HEAD~1").refusal,
        &["a.txt", "Second"],
    );
    assert_lacks(
        repo.cli("status").ok() + &repo.cli("history --diff").ok(),
        &["sprung"],
    );
    assert!(!repo.base.join("sprung").exists());
}
