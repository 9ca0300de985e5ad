//! The MCP server as a client sees it.

use serde_json::{Value, json};

use crate::support::{Repo, assert_has};

#[test]
fn every_tool_is_named_early_and_annotated_so_that_codex_need_not_ask() {
    let repo = Repo::with([]);
    let mut client = repo.mcp(&[]);
    let first_line = client.greeting["instructions"]
        .as_str()
        .unwrap()
        .lines()
        .next()
        .unwrap()
        .to_owned();
    assert!(first_line.len() <= 250);
    let tools = client.request("tools/list", json!({}))["result"]["tools"].take();
    let names: Vec<&str> = tools
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].as_str().unwrap())
        .collect();
    assert_eq!(
        names,
        [
            "status",
            "context",
            "claim",
            "release",
            "send",
            "note",
            "recall",
            "task",
            "log_session"
        ]
    );
    assert_has(first_line, &names);
    for hints in tools
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| &tool["annotations"])
    {
        assert!(
            hints["openWorldHint"] == false
                && (hints["readOnlyHint"] == true || hints["destructiveHint"] == false)
        );
    }
    client.call("status", json!({})).unwrap();
    assert_eq!(repo.json("status")["sessions"], json!([]));
}

#[test]
fn failures_set_is_error_and_name_their_cause() {
    let repo = Repo::with([]);
    let mut client = repo.session("work").mcp();
    let cases = [
        ("claim", json!({}), "`paths` is required"),
        ("claim", json!({"paths": "src"}), "invalid arguments"),
        ("claim", json!({"paths": ["/etc"]}), "not in the project"),
        ("claim", json!({"paths": ["a/[b"]}), "not a valid glob"),
        ("note", json!({"text": " "}), "empty"),
        ("note", json!({"text": "x", "kind": "idea"}), "decision"),
        ("note", json!({"text": "x", "replaces": 4}), "no note 4"),
        ("send", json!({"text": "x"}), "no other session"),
        ("task", json!({"action": "done", "id": 1}), "no task 1"),
        ("task", json!({"action": "fly"}), "`action` is"),
    ];
    for (tool, arguments, cause) in cases {
        assert_has(client.call(tool, arguments).unwrap_err(), &[cause]);
    }
    assert!(client.request("tools/call", json!({"name": "nothing"}))["error"].is_object());
}

#[test]
fn the_caller_comes_from_the_call_and_never_from_the_latest_session() {
    let repo = Repo::with([]);
    let (codex, claude) = (repo.session("one"), repo.agent("claude").asked("two"));
    claude.send(
        "PreToolUse",
        json!({"tool_name": "mcp__hookledger__claim", "tool_input": {}, "tool_use_id": "toolu_1"}),
    );
    repo.session("the latest");
    let mut client = repo.mcp(&[]);
    let metas = [
        json!({"sessionId": codex.id, "threadId": "sub"}),
        json!({"claudecode/toolUseId": "toolu_1"}),
        json!({"claudecode/toolUseId": "unseen"}),
        json!({}),
    ];
    for (number, meta) in metas.into_iter().enumerate() {
        client
            .with_meta(meta)
            .call("claim", json!({"paths": [number.to_string()]}))
            .unwrap();
    }
    let holders: Vec<Value> = repo.json("status")["claims"]
        .as_array()
        .unwrap()
        .iter()
        .map(|claim| claim["session"].clone())
        .collect();
    assert_eq!(holders[..2], [json!(codex.id), json!(claude.id)]);
    assert!(holders[2] == holders[3] && holders[2].as_str().unwrap().starts_with("minted-"));
    drop(client);
    assert_eq!(repo.json("status")["claims"].as_array().unwrap().len(), 2);
}

#[test]
fn a_host_without_hooks_has_a_session_from_context_to_log_session() {
    let repo = Repo::with([]);
    let mut client = repo.mcp(&[]);
    assert_has(
        client
            .call("context", json!({"goal": "write the guide"}))
            .unwrap(),
        &["You are other/"],
    );
    repo.cli("send 'hello there'").ok();
    assert_has(
        client.call("claim", json!({"paths": ["docs/"]})).unwrap(),
        &["Claimed docs/", "\"hello there\""],
    );
    repo.write("docs/guide.md", "guide");
    client
        .call(
            "log_session",
            json!({"summary": "Wrote it", "next": "Proofread"}),
        )
        .unwrap();
    assert_has(
        repo.agent("codex").start("startup").context,
        &[
            "(finished just now): \"write the guide\"; changed docs/guide.md; handed over \"Wrote it\"",
        ],
    );
    assert_eq!(repo.json("status")["claims"], json!([]));
}

#[test]
fn the_installer_registers_the_server_with_each_host_and_takes_it_out_again() {
    let repo = Repo::with([]);
    let theirs = [
        (
            "../home/.claude.json",
            "{\r\n\t\"numStartups\": 3,\r\n\t\"mcpServers\": {\"theirs\": {}}\r\n}",
        ),
        (
            "../home/.claude/settings.json",
            "{\"model\": \"opus\", \"hooks\": {\"Stop\": [{\"hooks\": []}]}}\n",
        ),
    ];
    theirs
        .iter()
        .for_each(|(file, text)| repo.write(file, text));
    repo.cli("install-hooks --no-mcp").ok();
    assert!(
        !repo
            .read("../home/.codex/config.toml")
            .contains("mcp_servers")
    );
    for flags in ["", "--host claude", "--project", "--project --host claude"] {
        repo.cli(&format!("install-hooks {flags}")).ok();
        assert_eq!(
            repo.json(&format!("install-hooks {flags}"))["changed"],
            json!([])
        );
    }
    assert_has(
        repo.read("../home/.codex/config.toml") + &repo.read(".codex/config.toml"),
        &["[mcp_servers.hookledger]", "args = [\"mcp\"]"],
    );
    assert_eq!(repo.read(theirs[0].0).matches("\"stdio\"").count(), 2);
    assert_has(
        repo.read(".claude/settings.local.json"),
        &["hookledger-post-tool --host claude", "PostToolUseFailure"],
    );
    assert_eq!(repo.sh("git status --porcelain"), "");
    for flags in ["--host claude", "", "--project", "--project --host claude"] {
        repo.cli(&format!("uninstall-hooks {flags}")).ok();
    }
    theirs
        .iter()
        .for_each(|(file, text)| assert_eq!(repo.read(file), *text));
    assert_eq!(repo.sh("ls -A . ~/.codex | grep -v : | xargs"), ".git\n");
}
