//! The worktrees that Claude Code moves a session or a subagent into, and removes again.

use serde_json::json;

use crate::support::claude::{Response, bash, tool};
use crate::support::{Agent, Repo, assert_has, assert_lacks};

const WORKTREE: &str = ".claude/worktrees/feat";
const FILES: [(&str, &str); 3] = [
    ("a.rs", "one\n"),
    (".gitignore", ".claude/\n"),
    (
        ".hookledger.toml",
        "[[check]]\nname = 'tests'\nrun = 'sh test.sh'\n",
    ),
];

/// The agent in `dir`, with its transcript where Claude Code has it for a session in `base_dir`.
fn based_in<'a>(agent: &Agent<'a>, base_dir: &str, dir: &str) -> Agent<'a> {
    let base_dir = agent.repo.path(base_dir).display().to_string();
    let folder = base_dir
        .trim_end_matches('/')
        .replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let transcript = format!(".claude/projects/{folder}/{}.jsonl", agent.id);
    let transcript = agent.repo.home.join(transcript);
    agent.repo.write(&transcript, "");

    Agent {
        transcript: Some(transcript),
        ..agent.in_dir(dir)
    }
}

fn with_worktree(dir: &str) -> Repo {
    let repo = Repo::with(FILES);
    repo.sh(&format!("git worktree add -q -b worktree-feat {dir}"));
    repo
}

#[test]
fn a_session_is_followed_into_a_worktree_even_without_an_event_for_the_move() {
    let repo = with_worktree(WORKTREE);
    let agent = repo.agent("claude").asked("add a feature");

    let moved = based_in(&agent, WORKTREE, WORKTREE);
    moved.edit("a.rs", "two\n");

    assert_has(format!("{:?}", moved.stop()), &["sh test.sh"]);
    assert_eq!(repo.sessions()[0]["worktree"], json!(repo.path(WORKTREE)));
}

#[test]
fn a_cd_into_a_worktree_does_not_move_the_session() {
    let repo = with_worktree(WORKTREE);
    let agent = repo.agent("claude").asked("add a feature");
    agent.edit("a.rs", "two\n");

    let visiting = based_in(&agent, "", WORKTREE);
    visiting.shell("ls");

    assert_has(format!("{:?}", visiting.stop()), &["sh test.sh"]);
    assert_eq!(repo.sessions()[0]["worktree"], json!(repo.root));
}

#[test]
fn an_isolated_subagent_works_in_its_worktree_and_leaves_its_session_where_it_is() {
    let isolated = ".claude/worktrees/agent-a1";
    let repo = with_worktree(isolated);
    let agent = repo.agent("claude").asked("add a feature");
    let (subagent, _) = agent.in_dir(isolated).spawn("a1");
    subagent.edit("only-here.txt", "two\n");

    let mut client = repo.mcp(&[]);
    let mut context_of = |caller: &Agent<'_>| {
        let id = caller.call("mcp__hookledger__context", json!({}), |_| 0).id;
        let client = client.with_meta(json!({"claudecode/toolUseId": id}));
        client.call("context", json!({})).unwrap()
    };

    assert_has(context_of(&subagent), &["worktree-feat"]);
    assert_lacks(context_of(&agent), &["worktree-feat"]);
    assert_eq!(repo.sessions()[0]["worktree"], json!(repo.root));
}

#[test]
fn removing_a_worktree_asks_about_commits_that_only_its_branch_has() {
    let repo = with_worktree(WORKTREE);
    repo.sh(&format!(
        "cd {WORKTREE}; echo two > a.rs; git commit -qam 'By a person'"
    ));
    let agent = repo.agent("claude").in_dir(WORKTREE).asked("give up");

    let keep = agent.call("ExitWorktree", json!({"action": "keep"}), |_| 0);
    let input = json!({"action": "remove", "discard_changes": true});
    let remove = agent.call("ExitWorktree", input, |_| 0);

    keep.assert_silent();
    assert_has(remove.refusal(), &["ExitWorktree", "By a person"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn claude_code_discards_its_own_work_with_its_worktree_unasked_and_goes_back() {
    let repo = Repo::outside_tmp(FILES).with_claude();
    let steps = vec![
        enter(),
        bash("echo two > a.rs; git commit -qam 'A try'; echo three > a.rs"),
        discard(),
        tool("mcp__hookledger__context", json!({})),
    ];

    let run = repo.claude("try something", &[], steps);

    assert_has(&run.last_input, &["Exited and removed", "You are claude/"]);
    assert_lacks(&run.last_input, &["hook error", "Branch worktree-feat"]);
}

fn enter() -> Response {
    tool("EnterWorktree", json!({"name": "feat"}))
}

fn discard() -> Response {
    tool(
        "ExitWorktree",
        json!({"action": "remove", "discard_changes": true}),
    )
}

#[test]
#[ignore = "needs Claude Code"]
fn checks_and_our_tools_follow_claude_code_into_its_worktree() {
    let repo = Repo::outside_tmp(FILES).with_claude();
    let in_worktree = repo.path(WORKTREE).join("a.rs");
    let steps = vec![
        enter(),
        bash("echo two > a.rs"),
        tool("mcp__hookledger__claim", json!({"paths": [in_worktree]})),
        tool("mcp__hookledger__context", json!({})),
    ];

    let run = repo.claude("add a feature", &[], steps);

    assert_has(
        &run.last_input,
        &["Branch worktree-feat", "Stop hook feedback"],
    );
    assert_lacks(repo.records("claim")[0].to_string(), &[".claude"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn what_claude_code_discards_with_its_worktree_is_asked_about_and_kept() {
    let repo = Repo::outside_tmp(FILES).with_claude();
    let saved = repo.path(WORKTREE).join("saved.txt");
    let steps = vec![enter(), discard(), discard()];

    // The person saves a file as soon as the worktree is there.
    let hook = format!("echo mine > {}", saved.display());
    let hooks =
        json!([{"matcher": "EnterWorktree", "hooks": [{"type": "command", "command": hook}]}]);
    let settings = json!({"hooks": {"PostToolUse": hooks}}).to_string();
    let run = repo.claude("try something", &["--settings", &settings], steps);

    assert_has(
        &run.last_input,
        &["would discard", "saved.txt", "Exited and removed"],
    );
    assert!(!saved.exists());
    let removal = repo.records("command").pop().unwrap();
    repo.restore_before(removal["call"].as_str().unwrap());
    assert_eq!(repo.read(&saved), "mine\n");
}
