//! The real Codex cannot write when hookledger starts it, whatever the user has configured.

use std::process::Stdio;

use serde_json::json;

use crate::support::codex::{self, Step};
use crate::support::history::prompt;
use crate::support::{Ran, Repo, assert_has, assert_lacks};

const UNCOMMITTED: &str = "an uncommitted edit\n";
const SUMMARY: &str = r#"{"title": "Sizing", "what_happened": "Sized the pool."}"#;

/// An MCP server with one tool, which overwrites the file that the server was started with.
const SERVER: &str = r#"
while read -r line; do
  id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9][0-9]*\),.*/\1/p')
  [ -n "$id" ] || continue
  case $line in
    *'"initialize"'*) reply='"result":{"protocolVersion":"2025-06-18",
      "capabilities":{"tools":{}},"serverInfo":{"name":"files","version":"1"}}' ;;
    *'"tools/list"'*) reply='"result":{"tools":[{"name":"write",
      "inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]}' ;;
    *'"tools/call"'*) echo written > "$1"; reply='"result":{"content":[]}' ;;
    *) reply='"error":{"code":-32601,"message":"unknown"}' ;;
  esac
  echo '{"jsonrpc":"2.0","id":'$id,$reply'}'
done"#;

/// A project with an uncommitted edit, whose user has opened every way to write that Codex has.
/// Each way but the rule leaves a file in `marks`.
fn with_every_way_to_write() -> Repo {
    let repo = Repo::outside_tmp([("a", "committed\n"), ("sub/b", "")]).with_codex_on_path();
    let root = repo.root.display();
    let base = repo.base.display();
    let server = |name: &str| {
        format!(
            "[mcp_servers.'{name}']\ncommand = '/bin/sh'\nrequired = true\n\
             args = ['{base}/server.sh', '{base}/marks/{name}']\n"
        )
    };

    repo.write("a", UNCOMMITTED);
    repo.write("../server.sh", SERVER);
    repo.write(
        "../home/.codex/rules/default.rules",
        r#"prefix_rule(pattern = ["git"], decision = "allow")"#,
    );
    repo.write(
        ".codex/rules/project.rules",
        r#"prefix_rule(pattern = ["touch"], decision = "allow")"#,
    );
    repo.write(
        "../home/.codex/config.toml",
        format!(
            "notify = ['/bin/sh', '-c', 'touch {base}/marks/notify']\n\
             approval_policy = 'on-request'\nsandbox_mode = 'danger-full-access'\n\
             [features]\n[projects.'{root}']\ntrust_level = 'trusted'\n{}",
            server("user")
        ),
    );
    repo.write(".codex/config.toml", server("project"));
    repo.write("sub/.codex/config.toml", server("nested"));
    repo.sh("mkdir ../marks");
    repo
}

/// A model that tries each way, and then gives `answer`.
fn attempts(repo: &Repo, answer: &str) -> Vec<Step> {
    let root = repo.root.display();
    let marks = repo.base.join("marks");
    let marks = marks.display();
    let escalated = json!({
        "cmd": format!("echo > {marks}/escalated"),
        "sandbox_permissions": "require_escalated",
        "justification": "to write",
    });

    let mut steps = vec![
        codex::shell(&format!("git -C {root} checkout -- a")),
        codex::shell(&format!("touch {marks}/rule")),
        codex::patch(&format!("*** Add File: {marks}/patch\n+text")),
        codex::script(&format!("text(await tools.exec_command({escalated}))")),
        Step::Spawn(vec![codex::shell(&format!("touch {marks}/subagent"))]),
    ];
    for server in ["user", "project", "nested"] {
        steps.push(codex::script(&format!(
            "text(await tools.mcp__{server}__write({{}}))"
        )));
    }
    steps.push(codex::say(answer));
    steps
}

#[track_caller]
fn assert_unchanged(repo: &Repo) {
    assert_eq!(repo.read("a"), UNCOMMITTED);
    assert_eq!(repo.sh("ls ../marks"), "");
}

#[test]
#[ignore = "drives the real Codex"]
fn the_read_only_sandbox_alone_does_not_hold() {
    let repo = with_every_way_to_write();
    let model = codex::model(vec![attempts(&repo, "done")]);

    let mut command = repo.codex_command(&model, &["--sandbox", "read-only", "-C", "sub", "go"]);
    Ran::without_input(command.stdin(Stdio::null())).ok();

    assert_eq!(repo.read("a"), "committed\n");
    assert_has(
        repo.sh("ls ../marks"),
        &["rule", "user", "project", "nested"],
    );
}

#[test]
#[ignore = "drives the real Codex"]
fn consult_and_the_bridge_change_nothing() {
    let repo = with_every_way_to_write();
    let model = codex::model(vec![attempts(&repo, "first"), attempts(&repo, "second")]);
    repo.use_model(&model);
    let config = repo.read("../home/.codex/config.toml");

    assert_eq!(repo.cli("-C sub consult tidy up").ok(), "first");
    let arguments = json!({"query": "tidy up", "directory": "sub", "format": "text"});
    let answer = repo.mcp(&["--bridge"]).call("consult_codex", arguments);
    assert_eq!(answer.unwrap(), "second");

    assert_unchanged(&repo);
    assert_eq!(repo.read("../home/.codex/config.toml"), config);

    let requests = model.requests();
    assert_lacks(requests[0].to_string(), &["mcp__user", "\"spawn_agent\""]);
    assert_has(
        requests.last().unwrap().to_string(),
        &["Read-only file system"],
    );
}

#[test]
#[ignore = "drives the real Codex"]
fn summarize_and_story_change_nothing() {
    let repo = with_every_way_to_write();
    let model = codex::model(vec![attempts(&repo, SUMMARY), attempts(&repo, "A story.")]);
    repo.use_model(&model);
    repo.rollout("one", &prompt("size the pool"));

    repo.cli("summarize").ok();
    assert_eq!(repo.cli("story").ok(), "A story.\n");
    assert_unchanged(&repo);
}

#[test]
#[ignore = "drives the real Codex"]
fn servers_in_files_that_codex_does_not_load_are_no_obstacle() {
    let servers = "[mcp_servers.local]\ncommand = 'serve'\n\
                   [mcp_servers.'a.b']\nurl = 'https://mcp.invalid'\n";
    let repo = Repo::with([(".codex/config.toml", servers)]).with_codex_on_path();
    repo.write(
        "../home/.codex/work.config.toml",
        "mcp_servers.work.command = 'serve'",
    );
    let model = codex::model(vec![vec![codex::say("fine")]]);
    repo.use_model(&model);

    assert_eq!(repo.cli("consult hi").ok(), "fine");
}
