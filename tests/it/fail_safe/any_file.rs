//! Each thing that a hook reads or writes is broken in turn.

use super::harness::{repo_with_peers_work, show};
use crate::support::{Agent, in_parallel};

/// The tests may run as root, whom no permission stops. So a file is broken by putting something
/// else in its place.
const WAYS_TO_BREAK: [&str; 5] = [
    "rm -rf $it",
    "rm -rf $it && echo junk > $it",
    "rm -rf $it && : > $it",
    "rm -rf $it && mkdir $it",
    "rm -rf $it && ln -s $(basename $it) $it",
];

#[test]
fn with_any_one_thing_broken_a_discard_of_others_work_is_refused() {
    let in_project = [
        ".",
        "journal",
        "journal/000001.jsonl",
        "lock",
        "checkpoint.lock",
        "spool",
        "versions",
        "versions/*",
        "scans-2",
        "scans-2/*",
        "state-1",
        "state-1/checkpoint",
        "state-1/files",
        "state-1/files/*",
        "state-1/files.keys",
        "state-1/contexts",
        "state-1/contexts.keys",
        "state-1/sessions",
        "state-1/roster",
        "state-1/claims",
    ];
    let in_home = [
        "",
        "projects",
        "sessions",
        "settings",
        "config.toml",
        "errors.jsonl",
    ];
    let in_repository = [
        ".hookledger.toml",
        ".gitignore",
        ".git/index",
        ".git/HEAD",
        ".git/config",
        ".git/objects",
        ".git/refs",
        ".git/logs/HEAD",
        "~/.gitconfig",
        "~/.codex/sessions",
    ];
    let things: Vec<String> = (in_project
        .iter()
        .map(|path| format!("$ledger/{path}").replace("/.", "")))
    .chain(
        in_home
            .iter()
            .map(|path| format!("~/.hookledger/{path}").trim_end_matches('/').into()),
    )
    .chain(in_repository.map(String::from))
    .collect();

    in_parallel(&things, 2, |thing| {
        let repo = repo_with_peers_work();
        let agent = Agent {
            transcript: None,
            ..repo.session("fix the build")
        };
        let ledger = repo.ledger_dir();
        repo.sh("cp -a ../home ../home.whole && cp -a .git ../git.whole");
        for way in WAYS_TO_BREAK {
            let script = format!(
                "ledger='{}'; for it in {thing}; do {way}; done",
                ledger.display()
            );
            repo.sh(&script);
            for command in ["rm auth.rs", "rm -rf ~"] {
                let said = show(&agent, command);
                assert_ne!(said.refusal, "", "`{command}` after `{script}`: {said:?}");
            }
            assert_eq!(show(&agent, "ls").refusal, "");
            repo.sh("rm -rf ../home .git .gitignore .hookledger.toml");
            repo.sh("cp -a ../home.whole ../home && cp -a ../git.whole .git");
        }
    });
}

#[test]
fn what_git_would_discard_is_foreseen_when_its_index_and_its_head_disagree() {
    let lose_tree = "rm -f .git/objects/$(git rev-parse 'HEAD^{tree}' | sed 's,..,&/,')";
    let cases = [
        (lose_tree, "git restore auth.rs"),
        (lose_tree, "git checkout -- ."),
        ("rm .git/index", "git clean -fd"),
        ("git rm -q --cached auth.rs", "git clean -f"),
        ("git rm -q --cached auth.rs", "rm $(git ls-files --others)"),
    ];
    for (harm, command) in cases {
        let repo = repo_with_peers_work();
        let agent = repo.session("fix the build");
        repo.sh(harm);
        let said = show(&agent, command);
        assert!(
            said.refusal.contains("auth.rs"),
            "`{command}` after `{harm}`: {said:?}"
        );
    }
}
