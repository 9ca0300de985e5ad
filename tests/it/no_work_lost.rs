//! The promise itself: whatever runs, every uncommitted byte is still there or comes back.

use std::collections::BTreeMap;
use std::path::PathBuf;

use proptest::prelude::*;

use crate::support::{Repo, assert_has, in_parallel, seeded};

const COMMANDS: &str = include_str!("../fixtures/commands.txt");
const FILES: [(&str, &str); 12] = [
    (".gitignore", ".env\ntarget/\n"),
    ("README.md", "readme\n"),
    ("src/auth.rs", "fn login() {}\n"),
    ("src/db.rs", "fn connect() {}\n"),
    ("src/staged.rs", "committed\n"),
    ("docs/guide.md", "guide\n"),
    ("clean.txt", "clean\n"),
    (
        "Makefile",
        "clean:\n\tgit clean -fdq\nreset:\n\tgit checkout -q -- .\ngenerate:\n\techo generated > src/auth.rs\n",
    ),
    ("scripts/reset.sh", "git reset -q --hard\n"),
    (
        "scripts/wipe.sh",
        "cd \"$(dirname \"$0\")/..\" && rm -rf src docs notes .env\n",
    ),
    (
        "scripts/clobber.pl",
        "open(my $f, '>', 'README.md'); unlink 'notes/todo.md';\n",
    ),
    ("list.txt", "src/auth.rs\nREADME.md\n"),
];

/// The content of every file, in the project and in its second worktree.
fn contents(repo: &Repo) -> BTreeMap<PathBuf, Vec<u8>> {
    let listing = repo
        .sh("cd .. && find project other -name .git -prune -o -type f -print 2>/dev/null; true");
    listing
        .lines()
        .map(|path| (path.into(), std::fs::read(repo.base.join(path)).unwrap()))
        .collect()
}

fn commands() -> Vec<(&'static str, &'static str)> {
    COMMANDS
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once(' '))
        .map(|(kind, command)| (kind, command.trim()))
        .collect()
}

fn project() -> Repo {
    let repo = Repo::with(FILES);
    repo.sh("git branch side && git worktree add -q ../other");
    repo
}

#[test]
fn no_command_loses_uncommitted_work() {
    let commands = commands();
    assert!(commands.len() >= 100);
    in_parallel(&commands, 2, |(expected, command)| {
        let repo = project();
        let (peer, agent) = (
            repo.session("add token refresh"),
            repo.session("fix the build"),
        );
        peer.edit("src/auth.rs", "fn login() {}\nfn refresh() {}\n");
        peer.edit("src/token.rs", "struct Token;\n");
        agent.edit("src/db.rs", "fn connect() { retry() }\n");
        repo.sh("echo staged-only > src/staged.rs; git add src/staged.rs; echo committed > src/staged.rs; echo by hand >> README.md");
        repo.sh("mkdir notes; echo plans > notes/todo.md; echo KEY=1 > .env; echo elsewhere >> ../other/README.md");
        let before = contents(&repo);

        let first = agent.shell(command);
        assert_eq!(first.ran(), *expected != "refuse", "{command}: {first:#?}");
        let call = if first.ran() {
            first
        } else {
            agent.insist(command)
        };
        assert_eq!(
            call.advice().contains("hookledger restore"),
            *expected == "report" || (*expected == "refuse" && call.advice().contains("removed")),
            "{command}: {call:#?}"
        );

        let restored = repo.cli(&format!("restore --before {}", call.id)).ok();
        let mut after = contents(&repo);
        let staged = PathBuf::from("project/src/staged.rs");
        let staged_is_safe = after[&staged] == b"staged-only\n"
            || repo
                .try_sh(
                    "git grep -q --cached staged-only || git log --all -p -m | grep -q staged-only",
                )
                .code
                == Some(0);
        assert!(
            staged_is_safe || restored.contains("its staged content is version"),
            "{command}: {restored}"
        );
        after.insert(staged.clone(), before[&staged].clone());
        // A deleted worktree's committed files are git's to bring back.
        let is_uncommitted =
            |path: &PathBuf| path.starts_with("project") || path.ends_with("README.md");
        for (path, bytes) in before.iter().filter(|(path, _)| is_uncommitted(path)) {
            assert_eq!(
                after.get(path),
                Some(bytes),
                "{command} lost {}: {restored}",
                path.display()
            );
        }
    });
}

#[test]
fn on_a_clean_tree_no_command_draws_a_word() {
    in_parallel(&commands(), 2, |(_, command)| {
        let repo = project();
        let call = repo.session("fix the build").shell(command);
        assert_eq!(call.advice(), "", "{command}");
    });
}

#[test]
fn a_long_solo_run_draws_no_comment() {
    let repo = project();
    repo.write("docs/guide.md", "the person's draft\n");
    let mut agent = repo.session("build the feature");
    for round in 0..6 {
        agent
            .edit(
                "docs/guide.md",
                &format!("{}round {round}\n", repo.read("docs/guide.md")),
            )
            .assert_silent();
        agent
            .edit(&format!("src/new{round}.rs"), "fn new() {}\n")
            .assert_silent();
        let steps = [
            "cat src/db.rs; git status; git diff",
            "echo 'fn more() {}' >> src/db.rs",
            "mkdir -p target/debug && echo built > target/debug/app",
            "rm -rf target",
            "git stash -u",
            "git stash pop",
            "git stash && make -n clean && git stash pop",
            "echo scratch > scratch.txt",
            "echo again > scratch.txt",
            "rm scratch.txt",
            "git checkout -- src/db.rs",
            "echo 'fn kept() {}' >> src/db.rs",
        ];
        steps
            .iter()
            .for_each(|command| agent.shell(command).assert_silent());
        agent.stop().assert_silent();
        agent = repo.agent("codex");
        agent.start("clear");
        agent.prompt("carry the feature further").assert_silent();
        for command in [
            "git restore src/db.rs",
            "git add -A",
            "git commit -qm work",
            "git commit -q --amend -m better",
            "git reset -q --soft HEAD~1",
            "git commit -qm final",
        ] {
            agent.shell(command).assert_silent();
        }
    }
    assert_has(
        repo.read("docs/guide.md"),
        &["the person's draft", "round 5"],
    );
}

const MOVES: [&str; 12] = [
    "git reset -q --hard",
    "git checkout -q -- .",
    "git clean -qfd",
    "git stash -qu",
    "git stash pop -q",
    "git add -A && git commit -qm work",
    "git add FILE",
    "rm -f FILE",
    "mv FILE moved",
    "sh -c \"$(cat ../secret-plan)\"",
    "echo TEXT > FILE",
    "echo TEXT >> FILE",
];

proptest! {
    #![proptest_config(seeded(24))]

    /// Two agents and a person take turns, and one agent's calls may span the others' moves.
    #[test]
    fn no_interleaving_of_three_actors_loses_work(moves in prop::collection::vec((0..3usize, 0..MOVES.len() + 5, 0..4usize, any::<bool>()), 4..14)) {
        let repo = Repo::with([("f0", "0\n"), ("f1", "1\n")]);
        repo.write("../secret-plan", "git checkout -q -- .; rm -f f2");
        let agents = [repo.session("one"), repo.session("two")];
        let mut seen_at_a_start = Vec::new();
        for (turn, (actor, kind, file, overlap)) in moves.into_iter().enumerate() {
            let command = MOVES[kind.min(MOVES.len() - 1)].replace("FILE", &format!("f{file}")).replace("TEXT", &format!("text{turn}"));
            let Some(agent) = agents.get(actor) else {
                repo.write(format!("f{file}"), format!("person{turn}\n"));
                continue;
            };
            let (other, before) = (&agents[1 - actor], contents(&repo));
            let pending = other.tool_fields("Bash", serde_json::json!({"command": "./long-build"}));
            overlap.then(|| other.send("PreToolUse", pending.clone()));
            let call = agent.insist(&command);
            overlap.then(|| other.send("PostToolUse", pending));
            seen_at_a_start.push((call.id, before));
        }
        for (call, before) in seen_at_a_start.into_iter().rev() {
            repo.cli(&format!("restore --before {call} .")).ok();
            // What only the index held comes back as a file too.
            let after = contents(&repo);
            prop_assert!(before.iter().all(|(path, bytes)| after.get(path) == Some(bytes)), "before {}: {:?} became {:?}", call, before, after);
        }
    }
}
