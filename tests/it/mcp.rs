//! The MCP server as a client sees it.

use serde_json::{Value, json};

use crate::support::{Repo, assert_has};

const LEDGER_TOOLS: [&str; 9] = [
    "status",
    "context",
    "claim",
    "release",
    "send",
    "note",
    "recall",
    "task",
    "log_session",
];

/// The keywords of JSON Schema that the tools may use. Codex accepts only a simple subset.
const SIMPLE_KEYWORDS: [&str; 8] = [
    "type",
    "description",
    "properties",
    "required",
    "items",
    "enum",
    "minimum",
    "minItems",
];

fn listed_tools(repo: &Repo, server_args: &[&str]) -> Vec<Value> {
    let answer = repo.mcp(server_args).request("tools/list", json!({}));
    answer["result"]["tools"].as_array().unwrap().clone()
}

fn assert_simple(schema: &Value) {
    assert!(schema["type"].is_string(), "{schema}");
    for keyword in schema.as_object().unwrap().keys() {
        assert!(SIMPLE_KEYWORDS.contains(&keyword.as_str()), "{schema}");
    }

    if let Some(items) = schema.get("items") {
        assert_simple(items);
    }
    if let Some(properties) = schema["properties"].as_object() {
        for property in properties.values() {
            assert_simple(property);
        }
    }
}

#[test]
fn every_tool_is_named_early_and_annotated_so_that_codex_need_not_ask() {
    let repo = Repo::with([]);
    let mut client = repo.mcp(&[]);

    let instructions = client.greeting["instructions"].as_str().unwrap();
    let first_line = instructions.lines().next().unwrap();
    assert!(first_line.len() <= 250);
    assert_has(first_line, &LEDGER_TOOLS);

    let tools = listed_tools(&repo, &[]);
    let names: Vec<&Value> = tools.iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, LEDGER_TOOLS);
    for tool in &tools {
        let hints = &tool["annotations"];
        assert_eq!(hints["openWorldHint"], false);
        assert!(hints["readOnlyHint"] == true || hints["destructiveHint"] == false);
    }

    client.call("status", json!({})).unwrap();
    assert_eq!(repo.json("status")["sessions"], json!([]));
}

#[test]
fn both_servers_list_their_tools_with_small_and_simple_schemas() {
    let repo = Repo::with([]);
    let ledger_tools = listed_tools(&repo, &[]);
    let bridge_tools = listed_tools(&repo, &["--bridge"]);

    for tool in ledger_tools.iter().chain(&bridge_tools) {
        assert_simple(&tool["inputSchema"]);
    }
    insta::assert_snapshot!("ledger_tools", format!("{:#}", json!(ledger_tools)));
    insta::assert_snapshot!("bridge_tools", format!("{:#}", json!(bridge_tools)));
}

#[test]
fn failures_set_is_error_and_name_their_cause() {
    let repo = Repo::with([]);
    let mut client = repo.session("work").mcp();

    let cases = [
        ("claim", json!({}), "`paths` is required"),
        ("claim", json!({"paths": null}), "`paths` is required"),
        ("claim", json!({"paths": []}), "`paths` is empty"),
        ("claim", json!({"paths": "src"}), "invalid arguments"),
        ("claim", json!({"paths": ["/etc"]}), "not in the project"),
        ("claim", json!({"paths": ["a/[b"]}), "not a valid glob"),
        ("note", json!({"text": " "}), "empty"),
        ("note", json!({"text": "x", "kind": "idea"}), "decision"),
        ("note", json!({"text": "x", "replaces": 4}), "no note 4"),
        ("send", json!({"text": "x"}), "no other session"),
        ("task", json!({"action": "done"}), "`id` is required"),
        ("task", json!({"action": "done", "id": 1}), "no task 1"),
        ("task", json!({"action": "fly"}), "`action` is"),
    ];
    for (tool, arguments, cause) in cases {
        assert_has(client.call(tool, arguments).unwrap_err(), &[cause]);
    }

    let unknown_tool = client.request("tools/call", json!({"name": "nothing"}));
    assert!(unknown_tool["error"].is_object());
}

#[test]
fn nulls_unknown_arguments_and_other_names_for_arguments_are_accepted() {
    let repo = Repo::with([]);
    repo.session("a peer");
    let mut client = repo.mcp(&[]);

    let calls = [
        ("release", json!({"paths": null, "colour": "red"})),
        ("note", json!({"message": "x", "kind": null, "tags": null})),
        ("send", json!({"message": "x", "goal": "say hello"})),
        ("task", json!({"action": "add", "title": "x"})),
        (
            "task",
            json!({"action": "update", "id": 1, "status": "active"}),
        ),
        ("log_session", json!({"done": "x"})),
    ];
    for (tool, arguments) in calls {
        client.call(tool, arguments).unwrap();
    }

    assert_has(repo.cli("log").ok(), &["\"say hello\""]);
}

#[test]
fn the_caller_comes_from_the_call_and_never_from_the_latest_session() {
    let repo = Repo::with([]);
    let codex = repo.session("one");
    let claude = repo.agent("claude").asked("two");
    let tool_use = json!({
        "tool_name": "mcp__hookledger__claim",
        "tool_input": {},
        "tool_use_id": "toolu_1",
    });
    claude.send("PreToolUse", tool_use);
    repo.session("the latest");

    let mut client = repo.mcp(&[]);
    let metas = [
        json!({"sessionId": codex.id, "threadId": "sub"}),
        json!({"claudecode/toolUseId": "toolu_1"}),
        json!({"claudecode/toolUseId": "unseen"}),
        json!({}),
    ];
    for (number, meta) in metas.into_iter().enumerate() {
        let arguments = json!({"paths": [number.to_string()]});
        client.with_meta(meta).call("claim", arguments).unwrap();
    }

    let claims = &repo.json("status")["claims"];
    let holder = |index: usize| claims[index]["session"].as_str().unwrap();
    assert_eq!(holder(0), codex.id);
    assert_eq!(holder(1), claude.id);
    assert_eq!(holder(2), holder(3));
    assert!(holder(2).starts_with("minted-"));

    drop(client);
    assert_eq!(repo.json("status")["claims"].as_array().unwrap().len(), 2);
}

#[test]
fn a_host_without_hooks_has_a_session_from_context_to_log_session() {
    let repo = Repo::with([]);
    let mut client = repo.mcp(&[]);

    let briefing = client.call("context", json!({"goal": "write the guide"}));
    assert_has(briefing.unwrap(), &["You are other/"]);

    repo.cli("send 'hello there'").ok();
    let claimed = client.call("claim", json!({"paths": ["docs/"]}));
    assert_has(claimed.unwrap(), &["Claimed docs/", "\"hello there\""]);

    repo.write("docs/guide.md", "guide");
    let handover = json!({"summary": "Wrote it", "next": "Proofread"});
    client.call("log_session", handover).unwrap();

    let expected = "(finished just now): \"write the guide\"; \
        changed docs/guide.md; handed over \"Wrote it\"";
    assert_has(repo.agent("codex").start("startup").context, &[expected]);
    assert_eq!(repo.json("status")["claims"], json!([]));
}

#[test]
fn the_installer_registers_the_server_with_each_host_and_takes_it_out_again() {
    const CLAUDE_STATE: &str = "../home/.claude.json";
    const CODEX_CONFIG: &str = "../home/.codex/config.toml";

    let repo = Repo::with([]);
    let users_files = [
        (
            CLAUDE_STATE,
            "{\r\n\t\"numStartups\": 3,\r\n\t\"mcpServers\": {\"theirs\": {}}\r\n}",
        ),
        (
            "../home/.claude/settings.json",
            "{\"model\": \"opus\", \"hooks\": {\"Stop\": [{\"hooks\": []}]}}\n",
        ),
    ];
    for (file, text) in users_files {
        repo.write(file, text);
    }

    repo.cli("install-hooks --no-mcp").ok();
    assert!(!repo.read(CODEX_CONFIG).contains("mcp_servers"));

    for flags in ["", "--host claude", "--project", "--project --host claude"] {
        let install = format!("install-hooks {flags}");
        repo.cli(&install).ok();
        assert_eq!(repo.json(&install)["changed"], json!([]));
    }
    assert_has(
        repo.read(CODEX_CONFIG) + &repo.read(".codex/config.toml"),
        &["[mcp_servers.hookledger]", "args = [\"mcp\"]"],
    );
    assert_eq!(repo.read(CLAUDE_STATE).matches("\"stdio\"").count(), 2);
    assert_has(
        repo.read(".claude/settings.local.json"),
        &["hookledger-post-tool --host claude", "PostToolUseFailure"],
    );
    assert_eq!(repo.sh("git status --porcelain"), "");

    for flags in ["--host claude", "", "--project", "--project --host claude"] {
        repo.cli(&format!("uninstall-hooks {flags}")).ok();
    }
    for (file, text) in users_files {
        assert_eq!(repo.read(file), text);
    }
    assert_eq!(repo.sh("ls -A . ~/.codex | grep -v : | xargs"), ".git\n");
}
