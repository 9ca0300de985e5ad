//! `consult` and the bridge.

use serde_json::{Value, json};

use crate::support::codex::{self, Step};
use crate::support::{Ran, Repo, assert_has, program};

/// A Codex that answers with its prompt, unless the prompt asks for trouble.
fn with_stub() -> Repo {
    let repo = Repo::with([("a", "")]);
    repo.stub(
        "codex",
        r#"prompt=$(cat); while [ "$1" != -o ]; do shift; done
        case $prompt in
          hang) setsid sleep 600 & echo $! > ~/pid.new; mv ~/pid.new ~/pid; wait ;;
          login) echo 'ERROR: unexpected status 401' >&2; exit 1 ;;
          fail) echo 'ERROR: no such model' >&2; exit 1 ;;
          meet*) touch ~/"$prompt"; until [ "$(ls ~ | grep -c meet)" = 8 ]; do sleep 0.02; done ;;
        esac
        echo 'warning: harmless' >&2; printf %s "$prompt" > "$2""#,
    );
    repo
}

fn assert_child_ends(repo: &Repo) {
    repo.sh("for _ in $(seq 200); do ps -o stat= -p $(cat ~/pid) | grep -qv Z || exit 0; sleep 0.05; done; exit 1");
}

#[test]
fn errors_name_the_cause_and_no_process_is_left() {
    assert_has(
        Repo::with([("a", "")]).cli("consult hi").failed(),
        &["`codex` is not on PATH"],
    );
    let mut repo = with_stub();
    assert_has(repo.cli("consult login").failed(), &["run `codex login`"]);
    assert_has(repo.cli("consult fail").failed(), &["no such model"]);
    assert_has(
        repo.cli("-C .. consult hi").failed(),
        &["not a git repository"],
    );
    assert_has(
        repo.cli("consult hi --agent nobody").failed(),
        &["there is no agent nobody"],
    );
    repo.env.extend([
        ("CODEX_SKIP_GIT_CHECK".into(), "true".into()),
        ("CODEX_TIMEOUT".into(), "2".into()),
    ]);
    assert_eq!(repo.cli("-C .. consult hi").ok(), "hi");
    assert_has(repo.cli("consult hang").failed(), &["timed out after 2s"]);
    assert_child_ends(&repo);
}

#[test]
fn a_batch_runs_at_once_and_keeps_its_order() {
    let repo = with_stub();
    repo.write(
        "batch.txt",
        "\u{feff}fail\r\n\r\n".to_owned()
            + &(1..=8)
                .map(|number| format!("meet{number}\r\n"))
                .collect::<String>(),
    );
    let ran = repo.cli("consult --batch batch.txt --workers 8 --timeout 30");
    let batch: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(
        json!([ran.code, batch["successful"], batch["results"][0]["status"]]),
        json!([1, 8, "error"])
    );
    (1..=8)
        .for_each(|index| assert_eq!(batch["results"][index]["response"], format!("meet{index}")));
}

#[test]
fn the_bridge_reports_failures_and_cancels() {
    let repo = with_stub();
    let mut bridge = repo.mcp(&["--bridge"]);
    let code = bridge
        .call(
            "consult_codex",
            json!({"query": "See:\n````md\n```\n````\n```rust\nfn f() {}\n```", "format": "code"}),
        )
        .unwrap();
    let blocks =
        json!([{"language": "md", "code": "```"}, {"language": "rust", "code": "fn f() {}"}]);
    assert_eq!(
        serde_json::from_str::<Value>(&code).unwrap()["code_blocks"],
        blocks
    );
    assert_has(
        bridge
            .call(
                "consult_codex",
                json!({"query": "hi", "directory": "absent"}),
            )
            .unwrap_err(),
        &["does not exist"],
    );
    assert_has(
        bridge
            .call(
                "consult_codex_batch",
                json!({"queries": [{"query": "a"}, {"query": "fail"}]}),
            )
            .unwrap(),
        &["\"failed\":1"],
    );
    bridge.send(json!({"id": 99, "method": "tools/call", "params": {"name": "consult_codex", "arguments": {"query": "hang"}}}));
    repo.sh("until [ -f ~/pid ]; do sleep 0.02; done");
    bridge.send(json!({"method": "notifications/cancelled", "params": {"requestId": 99}}));
    assert_child_ends(&repo);
}

#[test]
#[ignore = "drives the real Codex"]
fn real_codex_is_consulted_read_only_and_unrecorded() {
    let repo = Repo::with([
        ("a", "one"),
        ("schema.json", r#"{"type":"object","title":"verdict"}"#),
        (
            ".claude/agents/critic.md",
            "---\nmodel: opus\n---\nBe stern.",
        ),
    ])
    .with_codex();
    let answer = "  Two lines,\n\twith spaces \n\n";
    let model = codex::model(vec![vec![codex::shell("echo two > a"), codex::say(answer)]]);
    repo.use_model(&model);
    let args = "consult review --agent critic --schema schema.json --model gpt-5.5 --search --with-context";
    assert_eq!(
        Ran::with_input(
            repo.command(program("hookledger")).args(args.split(' ')),
            b"a diff"
        )
        .ok(),
        answer
    );
    let request = &model.requests()[0];
    assert_has(
        request.to_string(),
        &[
            "Be stern.",
            "a diff",
            "verdict",
            "\"external_web_access\":true",
        ],
    );
    assert_eq!(
        json!([
            request["model"],
            request["reasoning"]["effort"],
            request.to_string().contains("mcp__hookledger")
        ]),
        json!(["gpt-5.5", "high", false])
    );
    assert_eq!(
        (
            repo.read("a"),
            repo.records("start").len(),
            repo.json_lines("sessions").len()
        ),
        ("one".into(), 0, 0)
    );
}

#[test]
#[ignore = "drives both real hosts"]
fn real_claude_code_consults_real_codex_through_the_bridge() {
    let repo = Repo::with([("a", "")]).with_codex_on_path().with_claude();
    let model = codex::model(vec![vec![Step::Decide(|input| {
        codex::say(&format!("saw the log: {}", input.contains("a long log")))
    })]]);
    repo.use_model(&model);
    let servers =
        json!({"mcpServers": {"codex": {"command": program("hookledger"), "args": ["mcp", "--bridge"]}}})
            .to_string();
    let call = crate::support::claude::tool(
        "mcp__codex__consult_codex_with_stdin",
        json!({"stdin_content": "a long log", "prompt": "why?"}),
    );
    let run = repo.claude(
        "Ask Codex",
        &[
            &format!("--mcp-config={servers}"),
            "--allowedTools=mcp__codex",
        ],
        vec![call],
    );
    assert_has(run.last_input, &["saw the log: true", "execution_time"]);
}

#[test]
fn a_bridge_that_is_told_to_stop_ends_its_codex() {
    let repo = with_stub();
    let mut bridge = repo.mcp(&["--bridge"]);
    bridge.send(json!({"id": 99, "method": "tools/call", "params": {"name": "consult_codex", "arguments": {"query": "hang"}}}));
    repo.sh("until [ -f ~/pid ]; do sleep 0.02; done; kill $(ps -o ppid= -p $(ps -o ppid= -p $(cat ~/pid)))");
    assert_child_ends(&repo);
}
