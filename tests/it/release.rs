//! What a release promises: stored data opens, the docs are true, and installing is safe.

use serde_json::json;

use crate::support::history::{command, prompt};
use crate::support::{Repo, assert_has, assert_lacks, codex, program};

const SOURCE: &str = env!("CARGO_MANIFEST_DIR");

/// The fenced blocks of one language in the README and the manual.
fn examples(repo: &Repo, language: &str) -> Vec<String> {
    let docs = repo.sh(&format!("cd '{SOURCE}' && cat README.md docs/*.md"));
    let blocks = docs.split("```").skip(1).step_by(2);
    blocks
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .map(str::to_owned)
        .collect()
}

#[test]
fn every_command_and_setting_in_the_docs_is_accepted() {
    let repo = Repo::with([]);
    let scripts = examples(&repo, "sh").concat();
    let commands: Vec<&str> = scripts
        .lines()
        .filter_map(|line| line.split_once("hookledger ")?.1.split(" #").next())
        .collect();
    let settings = examples(&repo, "toml");
    assert!(commands.len() > 15 && settings.len() > 2);
    // A usage error comes before the missing directory is noticed.
    commands.iter().for_each(|args| {
        assert_has(
            repo.cli(&format!("-C absent {args}")).failed(),
            &["is not a directory"],
        )
    });
    for text in &settings {
        repo.user_settings(text);
        assert_eq!(repo.agent("codex").start("startup").notice, "", "{text}");
    }
}

#[test]
fn the_example_hook_reads_the_ledger() {
    let repo = Repo::with([]);
    let agent = repo.session("ship the parser");
    let payload = agent.payload(
        "PreToolUse",
        agent.tool_fields("Bash", json!({"command": "git push"})),
    );
    let example = program("hookledger").with_file_name("examples/goal-reminder");
    assert_has(
        crate::support::Ran::with_input(&mut repo.command(example), payload.as_bytes()).ok(),
        &["ship the parser"],
    );
}

#[test]
fn a_clock_that_moves_back_loses_nothing() {
    let repo = Repo::with([("a", "one\n")]);
    repo.session("earlier work").edit("a", "precious\n");
    let journal = repo.ledger_dir().join("journal/000001.jsonl");
    repo.write(
        &journal,
        repo.read(&journal).replace("\"at\":\"20", "\"at\":\"21"),
    );
    repo.sh(&format!(
        "rm -rf '{}'/state-* && touch -t 206001010000 a",
        repo.ledger_dir().display()
    ));
    let agent = repo.session("later work");
    assert_has(agent.propose("git checkout a").refusal, &["would discard"]);
    let call = agent.insist("git reset --hard");
    repo.cli("gc").ok();
    repo.cli(&format!("restore --before {}", call.id)).ok();
    assert_eq!(repo.read("a"), "precious\n");
}

#[test]
fn twenty_kinds_of_secret_reach_no_store_and_no_output() {
    const BODY: &str = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
    let prefixed =
        "sk-proj- sk-ant-api03- sk_live_ ghp_ github_pat_ glpat- xoxb- AKIA AIza npm_ pypi- hf_ SG. eyJ"
            .split(' ')
            .map(|prefix| format!("{prefix}@"));
    let labelled = [
        "AWS_SECRET_ACCESS_KEY=@",
        "Authorization: Bearer @",
        "postgres://app:@\u{40}db/x",
        "\"password\": \"@\"",
        "https://hooks.slack.com/services/@",
    ];
    let key = [
        "-----BEGIN PRIVATE",
        " KEY-----\n@\n-----END PRIVATE KEY-----",
    ]
    .concat();
    let secrets = prefixed
        .chain(labelled.map(String::from))
        .chain([key])
        .map(|form| form.replacen('@', BODY, 1));
    let repo = Repo::with([]);
    let (agent, whole) = (
        repo.session("set up"),
        ["task-runner", "69f606e30fe8f854f549133313b44cc45b22011a"],
    );
    for (number, secret) in secrets.enumerate() {
        let text = format!("{} {secret} {}", whole[0], whole[1]);
        agent.prompt(&text);
        agent.pretend(&format!("echo '{text}'"), 0);
        assert!(
            repo.command(program("hookledger"))
                .args(["note", "add", "--important", &text])
                .output()
                .unwrap()
                .status
                .success()
        );
        repo.rollout(
            &format!("s{number}"),
            &(prompt(&text)
                + &command(&text, &format!("{text}\n{}\n{text}", "filler ".repeat(900)))),
        );
    }
    let commands = [
        "context",
        "status",
        "log",
        "note list",
        "sessions",
        "search task-runner --deep --limit 999",
        "export --format json",
        "export --format extended",
        "report",
    ];
    let shown = commands.map(|args| repo.cli(args).ok()).concat() + &agent.compact();
    assert_lacks(&shown, &[&BODY[..8], &BODY[28..]]);
    assert_has(&shown, &whole);
    assert_eq!(
        repo.stored_with(&BODY[..8]) + &repo.stored_with(&BODY[28..]),
        ""
    );
}

#[test]
fn the_release_installer_checks_the_sum_and_the_platform() {
    let repo = Repo::with([("hookledger", "new")]);
    repo.stub(
        "uname",
        "case $1 in -s) echo ${SYSTEM:-Linux} ;; *) echo x86_64 ;; esac",
    );
    let name = "hookledger-x86_64-unknown-linux-gnu";
    repo.sh(&format!(
        "tar -czf {name}.tar.gz hookledger && echo '00  {name}.tar.gz' > {name}.sha256"
    ));
    let install = format!("HOOKLEDGER_RELEASE=file://$PWD '{SOURCE}/scripts/install-release.sh'");
    assert_has(repo.try_sh(&install).failed(), &["checksum does not match"]);
    assert_has(
        repo.try_sh(&format!("SYSTEM=Plan9 {install}")).failed(),
        &["no build for"],
    );
    assert_eq!(repo.sh("ls -A ~/.local/bin"), "");
    repo.sh(&format!(
        "(sha256sum {name}.tar.gz || shasum -a 256 {name}.tar.gz) > {name}.sha256 && {install}"
    ));
    assert_eq!(repo.sh("cat ~/.local/bin/hookledger"), "new");
}

#[test]
#[ignore = "drives the real Codex"]
fn two_hundred_solo_calls_add_only_the_briefing_to_the_context() {
    let repo = Repo::with([("a", "one\n")]).with_codex();
    repo.write("mine", "by hand");
    let step = |number: usize| match number % 4 {
        0 => codex::patch(&format!("*** Add File: f{number}\n+text")),
        1 => codex::shell(&format!("echo {number} >> a")),
        2 => codex::shell("git status --short | head -n 3"),
        _ => codex::shell(&format!("rm f{}", number - 3)),
    };
    let run = repo.codex(&["Work alone"], (0..200).map(step).collect());
    // Codex lists our MCP server by this name.
    let input = run.last_input().replace("mcp__hookledger: ", "");
    assert_eq!(
        (
            run.requests.len(),
            input.matches("hookledger briefing").count(),
            input.matches("hookledger: ").count()
        ),
        (201, 1, 0)
    );
}
