//! `consult` and the bridge.

use serde_json::{Value, json};

use crate::support::codex::{self, Step};
use crate::support::{Ran, Repo, assert_has, assert_lacks, claude, field_of_each, program};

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

/// A request with the id 99, on which the stub starts a child and waits for it.
fn hanging_call() -> Value {
    let params = json!({"name": "consult_codex", "arguments": {"query": "hang"}});
    json!({"id": 99, "method": "tools/call", "params": params})
}

fn wait_for_child(repo: &Repo) {
    repo.sh("until [ -f ~/pid ]; do sleep 0.02; done");
}

fn assert_child_ends(repo: &Repo) {
    repo.sh("for _ in $(seq 200); do
               ps -o stat= -p $(cat ~/pid) | grep -qv Z || exit 0
               sleep 0.05
             done
             exit 1");
}

#[test]
fn errors_name_the_cause_and_no_process_is_left() {
    let not_installed = Repo::with([("a", "")]).cli("consult hi").failed();
    assert_has(not_installed, &["`codex` is not on PATH"]);

    let mut repo = with_stub();
    for (args, cause) in [
        ("consult login", "run `codex login`"),
        ("consult fail", "no such model"),
        ("-C .. consult hi", "not a git repository"),
        ("consult hi --agent nobody", "there is no agent nobody"),
    ] {
        assert_has(repo.cli(args).failed(), &[cause]);
    }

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
    // The stub answers none of the `meet` questions until all eight are running.
    let mut questions = String::from("\u{feff}fail\r\n\r\n");
    for number in 1..=8 {
        questions += &format!("meet{number}\r\n");
    }
    repo.write("batch.txt", questions);

    let ran = repo.cli("consult --batch batch.txt --workers 8 --timeout 30");
    assert_eq!(ran.code, Some(1));

    let batch: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(batch["successful"], 8);
    assert_eq!(batch["results"][0]["status"], "error");
    for index in 1..=8 {
        assert_eq!(batch["results"][index]["response"], format!("meet{index}"));
    }
}

#[test]
fn a_json_batch_is_understood_in_a_fence_and_is_never_sent_line_by_line() {
    let repo = with_stub();
    let list = "[\n  \"one\",\n  {\"query\": \"two\"}\n]";

    for batch in [
        format!("```json\n{list}\n```\n"),
        format!("Here are the questions:\r\n\r\n~~~\r\n{list}\r\n~~~\r\nGood luck!"),
        format!("```json\n{list}"),
        format!("# For Monday\n{list}"),
        format!("{{\n  \"queries\": {list}\n}}"),
        "// Mine\n[\n  // First\n  'one',\n  \"two\",\n]".into(),
        "{\n  \"query\": \"one\"\n}\n{ \"query\": \"two\" }".into(),
        "{\"query\": \"one\",}\n{\"query\": \"two\"}".into(),
        "```\none\ntwo\n```".into(),
        "one\r{ \"query\": \"two\" }\r".into(),
    ] {
        repo.write("batch", &batch);
        let answer = repo.json("consult --batch batch");
        let queries = field_of_each(answer["results"].as_array().unwrap(), "query");
        assert_eq!(queries, ["one", "two"], "{batch}");
    }

    repo.stub("codex", "touch ~/asked");
    for (batch, cause) in [
        (format!("Questions:\n{list}"), "line 2 looks like JSON"),
        (
            format!("```\n{list}\n```\n```\n{list}\n```"),
            "2 code blocks",
        ),
        ("Why does this fail?\n```\nlet a;\n```".into(), "code block"),
        ("[\n  “one”,\n  “two”\n]".into(), "line 2"),
        ("[\n  \"one\",\n  \"two\"".into(), "line"),
        ("[\"one\", {\"question\": \"two\"}]".into(), "entry 2"),
        ("o\0n\0e\0".into(), "UTF-8"),
    ] {
        repo.write("batch", &batch);
        assert_has(repo.cli("consult --batch batch").failed(), &[cause]);
    }
    assert!(!repo.home.join("asked").exists());
}

#[test]
fn a_codex_that_cannot_be_made_read_only_is_not_asked() {
    let repo = Repo::with([("a", "")]);
    repo.stub(
        "codex",
        r#"[ "$1" = --version ] && echo 'codex-cli 0.121.0' && exit
        echo "error: unexpected argument '--ignore-rules' found" >&2; exit 2"#,
    );
    let error = repo.cli("consult hi").failed();
    assert_has(error, &["Codex 0.121.0 is too old", "0.129.0 or later"]);

    // Servers that cannot be read cannot be switched off.
    repo.write(".codex/config.toml", "[mcp_servers.files");
    assert_has(repo.cli("consult hi").failed(), &[".codex/config.toml"]);
}

#[test]
fn a_codex_without_the_switch_for_subagents_is_asked_with_its_features_off() {
    let repo = Repo::with([("a", "")]);
    repo.stub(
        "codex",
        r#"case $* in *agents.enabled*) echo 'expected struct AgentRoleToml' >&2; exit 1; esac
        echo "$*""#,
    );
    let arguments = repo.cli("consult hi").ok();
    assert_has(arguments, &["--ignore-rules", "--disable multi_agent "]);
}

#[test]
fn the_bridge_reports_failures_and_cancels() {
    let repo = with_stub();
    let mut bridge = repo.mcp(&["--bridge"]);

    let query = "See:\n````md\n```\n````\n```rust\nfn f() {}\n```";
    let answer = bridge.call("consult_codex", json!({"query": query, "format": "code"}));
    let answer: Value = serde_json::from_str(&answer.unwrap()).unwrap();
    let blocks = json!([
        {"language": "md", "code": "```"},
        {"language": "rust", "code": "fn f() {}"},
    ]);
    assert_eq!(answer["code_blocks"], blocks);

    let in_absent_dir = json!({"query": "hi", "directory": "absent"});
    let error = bridge.call("consult_codex", in_absent_dir).unwrap_err();
    assert_has(error, &["does not exist"]);

    let one_fails = json!({"queries": [{"query": "a"}, {"query": "fail"}]});
    let batch = bridge.call("consult_codex_batch", one_fails).unwrap();
    assert_has(batch, &["\"failed\":1"]);

    bridge.send(hanging_call());
    wait_for_child(&repo);
    bridge.send(json!({"method": "notifications/cancelled", "params": {"requestId": 99}}));
    assert_child_ends(&repo);
}

#[test]
fn the_bridges_tools_accept_each_others_names_for_arguments() {
    let repo = with_stub();
    let mut bridge = repo.mcp(&["--bridge"]);

    for tool in ["consult_codex", "consult_codex_with_stdin"] {
        for name in ["query", "prompt"] {
            let arguments = json!({name: "why?", "stdin_content": "a log", "timeout": 30});
            assert_has(bridge.call(tool, arguments).unwrap(), &["why?", "a log"]);
        }
    }
}

#[test]
fn a_bridge_that_is_told_to_stop_ends_its_codex() {
    let repo = with_stub();
    let mut bridge = repo.mcp(&["--bridge"]);
    bridge.send(hanging_call());
    wait_for_child(&repo);

    // The child's parent is the stub, and the stub's parent is the bridge.
    repo.sh("kill $(ps -o ppid= -p $(ps -o ppid= -p $(cat ~/pid)))");
    assert_child_ends(&repo);
}

#[test]
#[ignore = "drives the real Codex"]
fn real_codex_is_consulted_read_only_and_unrecorded() {
    let critic = "---\nmodel: opus\n---\nBe stern.";
    let repo = Repo::with([
        ("a", "one"),
        ("schema.json", r#"{"type":"object","title":"verdict"}"#),
        (".claude/agents/critic.md", critic),
    ])
    .with_codex();
    let answer = "  Two lines,\n\twith spaces \n\n";
    let model = codex::model(vec![vec![codex::shell("echo two > a"), codex::say(answer)]]);
    repo.use_model(&model);

    let mut consult = repo.command(program("hookledger"));
    consult
        .args(["consult", "review", "--search", "--with-context"])
        .args(["--agent", "critic"])
        .args(["--schema", "schema.json"])
        .args(["--model", "gpt-5.5"]);
    assert_eq!(Ran::with_input(&mut consult, b"a diff").ok(), answer);

    let request = &model.requests()[0];
    let request_text = request.to_string();
    assert_has(&request_text, &["Be stern.", "a diff", "verdict"]);
    assert_has(&request_text, &["\"external_web_access\":true"]);
    assert_lacks(&request_text, &["mcp__hookledger"]);
    assert_eq!(request["model"], "gpt-5.5");
    assert_eq!(request["reasoning"]["effort"], "high");

    assert_eq!(repo.read("a"), "one");
    assert_eq!(repo.records("start").len(), 0);
    assert_eq!(repo.json_lines("sessions").len(), 0);
}

#[test]
#[ignore = "drives both real hosts"]
fn real_claude_code_consults_real_codex_through_the_bridge() {
    let repo = Repo::with([("a", "")]).with_codex_on_path().with_claude();
    let model = codex::model(vec![vec![Step::Decide(|input| {
        codex::say(&format!("saw the log: {}", input.contains("a long log")))
    })]]);
    repo.use_model(&model);

    let bridge = json!({"command": program("hookledger"), "args": ["mcp", "--bridge"]});
    let config = format!("--mcp-config={}", json!({"mcpServers": {"codex": bridge}}));
    let call = claude::tool(
        "mcp__codex__consult_codex_with_stdin",
        json!({"stdin_content": "a long log", "prompt": "why?"}),
    );

    let flags = [config.as_str(), "--allowedTools=mcp__codex"];
    let run = repo.claude("Ask Codex", &flags, vec![call]);
    assert_has(run.last_input, &["saw the log: true", "execution_time"]);
}
