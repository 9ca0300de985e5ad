//! Whatever runs, every uncommitted byte is still there or can be restored.

use std::collections::BTreeMap;
use std::path::PathBuf;

use proptest::prelude::*;

use crate::support::{Agent, Repo, assert_has, in_parallel, seeded};

const COMMANDS: &str = include_str!("../fixtures/commands.txt");
const MAKEFILE: &str = "\
clean:
\tgit clean -fdq
reset:
\tgit checkout -q -- .
generate:
\techo generated > src/auth.rs
";
const FILES: [(&str, &str); 12] = [
    (".gitignore", ".env\ntarget/\n"),
    ("README.md", "readme\n"),
    ("src/auth.rs", "fn login() {}\n"),
    ("src/db.rs", "fn connect() {}\n"),
    ("src/staged.rs", "committed\n"),
    ("docs/guide.md", "guide\n"),
    ("clean.txt", "clean\n"),
    ("Makefile", MAKEFILE),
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

/// One line of `commands.txt`, whose opening comment explains the expectations.
struct Case {
    expected: &'static str,
    command: &'static str,
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for line in COMMANDS.lines() {
        if line.starts_with('#') {
            continue;
        }
        if let Some((expected, command)) = line.split_once(' ') {
            let command = command.trim();
            cases.push(Case { expected, command });
        }
    }
    cases
}

/// The content of every file, in the project and in its second worktree.
fn contents(repo: &Repo) -> BTreeMap<PathBuf, Vec<u8>> {
    let find = "cd .. && find project other -name .git -prune -o -type f -print 2>/dev/null; true";
    repo.sh(find)
        .lines()
        .map(|path| (path.into(), std::fs::read(repo.base.join(path)).unwrap()))
        .collect()
}

fn project() -> Repo {
    let repo = Repo::with(FILES);
    repo.sh("git branch side && git worktree add -q ../other");
    repo
}

/// Leaves uncommitted work by a peer, an agent and the person, and returns the agent.
fn agent_amid_uncommitted_work(repo: &Repo) -> Agent<'_> {
    let peer = repo.session("add token refresh");
    let agent = repo.session("fix the build");
    peer.edit("src/auth.rs", "fn login() {}\nfn refresh() {}\n");
    peer.edit("src/token.rs", "struct Token;\n");
    agent.edit("src/db.rs", "fn connect() { retry() }\n");

    repo.sh("echo staged-only > src/staged.rs; git add src/staged.rs");
    repo.sh("echo committed > src/staged.rs; echo by hand >> README.md");
    repo.sh("mkdir notes; echo plans > notes/todo.md; echo KEY=1 > .env");
    repo.sh("echo elsewhere >> ../other/README.md");
    agent
}

fn git_holds_the_staged_text(repo: &Repo) -> bool {
    let search = "git grep -q --cached staged-only || git log --all -p -m | grep -q staged-only";
    repo.try_sh(search).code == Some(0)
}

fn assert_loses_nothing(case: &Case) {
    let Case { expected, command } = *case;
    let repo = project();
    let agent = agent_amid_uncommitted_work(&repo);
    let before = contents(&repo);

    let mut call = agent.shell(command);
    assert_eq!(call.ran(), expected != "refuse", "{command}: {call:#?}");
    if !call.ran() {
        call = agent.insist(command);
    }

    let advice = call.advice();
    let offers_restore = advice.contains("hookledger restore");
    let should_offer_restore = match expected {
        "report" => true,
        "refuse" => advice.contains("removed"),
        _ => false,
    };
    assert_eq!(offers_restore, should_offer_restore, "{command}: {call:#?}");

    let report = repo.restore_before(&call.id);
    let after = contents(&repo);

    // What only the index held may be in the file, still in git, or named in the report.
    let staged = PathBuf::from("project/src/staged.rs");
    let staged_is_safe = after[&staged] == b"staged-only\n"
        || git_holds_the_staged_text(&repo)
        || report.contains("its staged content is version");
    assert!(staged_is_safe, "{command}: {report}");

    for (path, bytes) in &before {
        // Git can bring back a deleted worktree's committed files.
        let must_survive = path.starts_with("project") || path.ends_with("README.md");
        if must_survive && *path != staged {
            let name = path.display();
            assert_eq!(
                after.get(path),
                Some(bytes),
                "{command} lost {name}: {report}"
            );
        }
    }
}

#[test]
fn no_command_loses_uncommitted_work() {
    let cases = cases();
    assert!(cases.len() >= 100);
    in_parallel(&cases, 2, assert_loses_nothing);
}

#[test]
fn on_a_clean_tree_no_command_draws_a_word() {
    in_parallel(&cases(), 2, |Case { command, .. }| {
        let repo = project();
        let call = repo.session("fix the build").shell(command);
        assert_eq!(call.advice(), "", "{command}");
    });
}

#[test]
fn a_long_solo_run_draws_no_comment() {
    let working_commands = [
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
    let committing_commands = [
        "git restore src/db.rs",
        "git add -A",
        "git commit -qm work",
        "git commit -q --amend -m better",
        "git reset -q --soft HEAD~1",
        "git commit -qm final",
    ];
    let repo = project();
    repo.write("docs/guide.md", "the person's draft\n");
    let mut agent = repo.session("build the feature");

    for round in 0..6 {
        let guide = format!("{}round {round}\n", repo.read("docs/guide.md"));
        agent.edit("docs/guide.md", &guide).assert_silent();
        let new_file = format!("src/new{round}.rs");
        agent.edit(&new_file, "fn new() {}\n").assert_silent();
        for command in working_commands {
            agent.shell(command).assert_silent();
        }
        agent.stop().assert_silent();

        // The person clears the conversation, and the next session commits the work.
        agent = repo.agent("codex");
        agent.start("clear");
        agent.prompt("carry the feature further").assert_silent();
        for command in committing_commands {
            agent.shell(command).assert_silent();
        }
    }

    let guide = repo.read("docs/guide.md");
    assert_has(guide, &["the person's draft", "round 5"]);
}

const MOVE_COMMANDS: [&str; 12] = [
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
/// Actors 0 and 1 are agents.
const PERSON: usize = 2;

#[derive(Debug)]
struct Move {
    actor: usize,
    /// What an agent runs. The person only ever writes the file.
    command: &'static str,
    file: String,
    /// Whether a call of the other agent is running meanwhile.
    overlaps: bool,
}

prop_compose! {
    /// The last command, which appends to a file, has five extra chances of being drawn.
    fn any_move()(
        actor in 0..PERSON + 1,
        index in 0..MOVE_COMMANDS.len() + 5,
        file in 0..4usize,
        overlaps in any::<bool>(),
    ) -> Move {
        let command = MOVE_COMMANDS[index.min(MOVE_COMMANDS.len() - 1)];
        Move { actor, command, file: format!("f{file}"), overlaps }
    }
}

/// Plays the moves, then restores to before each call in turn, the latest first.
fn play_and_undo(moves: &[Move]) -> Result<(), TestCaseError> {
    let repo = Repo::with([("f0", "0\n"), ("f1", "1\n")]);
    repo.write("../secret-plan", "git checkout -q -- .; rm -f f2");
    let agents = [repo.session("one"), repo.session("two")];

    let mut contents_before_calls = Vec::new();
    for (turn, step) in moves.iter().enumerate() {
        if step.actor == PERSON {
            repo.write(&step.file, format!("person{turn}\n"));
            continue;
        }
        let agent = &agents[step.actor];
        let other = &agents[1 - step.actor];
        let text = format!("text{turn}");
        let command = step
            .command
            .replace("FILE", &step.file)
            .replace("TEXT", &text);
        let before = contents(&repo);

        let long_build = other.shell_fields("./long-build");
        if step.overlaps {
            other.send("PreToolUse", long_build.clone());
        }
        let call = agent.insist(&command);
        if step.overlaps {
            other.send("PostToolUse", long_build);
        }
        contents_before_calls.push((call.id, before));
    }

    for (call_id, before) in contents_before_calls.into_iter().rev() {
        repo.cli(&format!("restore --whole --before {call_id} ."))
            .ok();

        // What only the index held comes back as a file too, so `after` may have more files.
        let after = contents(&repo);
        let all_are_back = before
            .iter()
            .all(|(path, bytes)| after.get(path) == Some(bytes));
        prop_assert!(
            all_are_back,
            "before {}: {:?} became {:?}",
            call_id,
            before,
            after
        );
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(24))]

    /// Two agents and a person take turns, and one agent's calls may span the others' moves.
    #[test]
    fn no_interleaving_of_three_actors_loses_work(
        moves in prop::collection::vec(any_move(), 4..14),
    ) {
        play_and_undo(&moves)?;
    }
}
