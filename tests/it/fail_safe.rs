//! Whatever is broken, a call that would destroy someone's work is never allowed in silence.
//!
//! Each destructive command here is only text that is shown to a hook, unless it runs in the
//! test's own scratch repository.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{Agent, Ran, Repo, Said, assert_has, assert_lacks, in_parallel, program_for};

const BREAK_JOURNAL: &str = "mv journal/000001.jsonl whole && mkdir journal/000001.jsonl";
const MEND_JOURNAL: &str = "rmdir journal/000001.jsonl && mv whole journal/000001.jsonl";
const BREAK_WRITING: &str = "rm lock && mkdir lock && rm -rf spool && touch spool";

/// A repository in which a peer has uncommitted work, and whose views have been saved.
fn repo_with_peers_work() -> Repo {
    let repo = Repo::with([("auth.rs", "fn login() {}\n")]);
    let peer = repo.session("add token refresh");
    peer.edit("auth.rs", "fn login() {}\nfn refresh() {}\n");
    peer.shell("true > /dev/null; make || true");
    repo.cli("claim docs/").ok();
    force_checkpoint(&peer);
    repo
}

fn force_checkpoint(agent: &Agent<'_>) {
    for number in 0..3 {
        agent.prompt(&format!("{number} {}", "long ".repeat(790)));
    }
}

fn in_ledger(repo: &Repo, script: &str) {
    repo.sh(&format!("cd '{}' && {script}", repo.ledger_dir().display()));
}

/// As `Agent::propose`, but the hook may report a failure of its own.
fn show(agent: &Agent<'_>, command: &str) -> Said {
    let fields = agent.tool_fields("Bash", json!({"command": command}));
    let said = agent.send_raw("PreToolUse", agent.payload("PreToolUse", fields));
    agent.transcribe(json!({"type": "token_count"}));
    said
}

/// Starts the pre-tool hook, and ends its time at once when the trace shows `step`.
fn time_out_after(agent: &Agent<'_>, step: &str, command: &str) -> Said {
    let trace = agent.repo.home.join(".hookledger/trace.log");
    let _ = fs::remove_file(&trace);
    let mut hook = agent.hook("PreToolUse");
    hook.env("HOOKLEDGER_LOG", "debug")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = hook.spawn().unwrap();
    let payload = agent.payload(
        "PreToolUse",
        agent.tool_fields("Bash", json!({"command": command})),
    );
    child
        .stdin
        .take()
        .unwrap()
        .write_all(payload.as_bytes())
        .unwrap();

    wait_until(|| fs::read_to_string(&trace).is_ok_and(|trace| trace.contains(step)));
    std::thread::sleep(Duration::from_millis(500));
    agent.repo.try_sh(&format!("kill -ALRM {}", child.id()));
    Said::parse("PreToolUse", child.wait_with_output().unwrap().into())
}

fn wait_until(condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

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
        "scans-1",
        "scans-1/*",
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
fn with_an_unreadable_journal_every_rule_that_needs_no_ledger_holds() {
    let repo = repo_with_peers_work();
    let agent = repo.session("fix the build");
    agent.edit("own.rs", "fn own() {}\n");
    in_ledger(&repo, BREAK_JOURNAL);

    let first = show(&agent, "rm -rf ~");
    assert_has(first.refusal, &["wipe the home directory"]);
    assert_has(first.notice, &["cannot read the ledger", "000001.jsonl"]);
    let second = show(&agent, "git push --force origin main");
    assert_has(second.refusal, &["the default branch"]);
    assert_eq!(second.notice, "");
    assert_has(
        show(&agent, "git clean -f").refusal,
        &["own.rs", "author unknown"],
    );
    assert_has(repo.cli("doctor").failed(), &["000001.jsonl"]);

    // What happens meanwhile is kept, and reaches the journal once that is back.
    assert_has(agent.shell("rm auth.rs").refusal(), &["auth.rs"]);
    let call = agent.shell("rm auth.rs");
    assert!(call.ran());
    in_ledger(&repo, MEND_JOURNAL);
    agent.prompt("go on");
    assert_eq!(repo.authors("own.rs"), [agent.id.as_str()]);
    repo.cli(&format!("restore --before {}", call.id)).ok();
    assert_has(repo.read("auth.rs"), &["fn refresh"]);
}

#[test]
fn a_call_that_ends_while_the_journal_is_unreadable_is_not_given_everyones_work() {
    let repo = repo_with_peers_work();
    let agent = repo.session("generate");
    let fields = agent.tool_fields("Bash", json!({"command": "make"}));
    agent.send("PreToolUse", fields.clone());
    repo.write("generated.rs", "fn generated() {}\n");

    in_ledger(&repo, BREAK_JOURNAL);
    agent.send_raw("PostToolUse", agent.payload("PostToolUse", fields.clone()));
    in_ledger(&repo, MEND_JOURNAL);
    agent.prompt("go on");

    assert_eq!(repo.authors("auth.rs"), ["session-1"]);
    repo.cli(&format!("restore --before {}", fields["tool_use_id"]));
    assert_has(repo.read("auth.rs"), &["fn refresh"]);
}

#[test]
fn a_person_can_allow_a_call_while_the_journal_is_unreadable() {
    let repo = Repo::with([]);
    let agent = repo.session("publish");
    in_ledger(&repo, BREAK_JOURNAL);
    let refusal = show(&agent, "git push -f origin main").refusal;
    let code = &refusal.split("hookledger allow ").nth(1).unwrap()[..6];

    assert_has(repo.cli("allow 000000").failed(), &["000001.jsonl"]);
    repo.cli(&format!("allow {code}")).ok();
    assert_eq!(show(&agent, "git push -f origin main").refusal, "");
}

#[test]
fn a_refusal_that_cannot_be_recorded_says_that_repeating_is_no_use() {
    let repo = repo_with_peers_work();
    let agent = repo.session("fix the build");
    in_ledger(&repo, BREAK_WRITING);
    assert_has(
        show(&agent, "git reset --hard").refusal,
        &["auth.rs", "could not be recorded"],
    );
}

#[test]
fn the_person_is_told_when_the_journal_has_lost_records() {
    let repo = repo_with_peers_work();
    let agent = repo.session("fix the build");
    in_ledger(&repo, "rm journal/*");
    assert_has(
        show(&agent, "make").notice,
        &["has lost its latest records"],
    );
}

#[test]
fn every_worktree_that_a_call_deletes_is_judged_or_named_as_one_too_many() {
    let repo = Repo::with([]);
    let agent = repo.session("tidy up");
    repo.sh("for n in $(seq 12); do git worktree add -q --detach ../few/$n; done");
    repo.write("../few/12/draft.md", "the person's");
    let all: String = (1..=12).map(|number| format!(" ../few/{number}")).collect();
    assert_has(
        agent.propose(&format!("rm -rf{all}")).refusal,
        &["draft.md"],
    );

    repo.sh("for n in $(seq 66); do git worktree add -q --detach ../many/$n; done");
    assert_has(
        agent.propose("rm -rf ../many").refusal,
        &["2 more worktrees"],
    );
}

#[test]
fn a_confirmed_discard_is_still_refused_if_the_work_cannot_be_kept() {
    let harms = [
        ("rm -r versions && touch versions", "could not be kept"),
        (BREAK_WRITING, "cannot be written"),
    ];
    for (harm, cause) in harms {
        let repo = repo_with_peers_work();
        let agent = repo.session("fix the build");
        // A file that changed within a tick of a scan is read again by the next.
        std::thread::sleep(Duration::from_millis(50));
        assert_has(
            show(&agent, "git reset --hard").refusal,
            &["run the same command again"],
        );
        in_ledger(&repo, harm);
        assert_has(show(&agent, "git reset --hard").refusal, &[cause]);
    }
}

#[test]
fn a_damaged_version_is_kept_again_before_its_file_is_discarded() {
    let repo = repo_with_peers_work();
    let agent = repo.session("fix the build");
    agent.shell("git reset --hard").refusal();
    in_ledger(
        &repo,
        "for f in versions/*; do printf '!' | dd of=$f conv=notrunc; done",
    );
    let call = agent.shell("git reset --hard");
    repo.cli(&format!("restore --before {}", call.id)).ok();
    assert_eq!(repo.read("auth.rs"), "fn login() {}\nfn refresh() {}\n");
}

#[test]
fn forgetting_a_file_leaves_other_files_with_the_same_bytes_protected() {
    let repo = Repo::with([]);
    let agent = repo.session("copy things");
    agent.edit("b", "same");
    agent.edit("c", "same");
    assert_has(
        repo.cli("forget --file b --yes").ok(),
        &["removed 0", "uncommitted in c"],
    );
    let call = agent.insist("rm c");
    repo.cli(&format!("restore --before {}", call.id)).ok();
    assert_eq!(repo.read("c"), "same");

    // The bytes go with the last file that has them, and come back only with a new one.
    assert_has(repo.cli("forget --file c --yes").ok(), &["removed 1"]);
    agent.pretend("make", 0);
    assert_eq!(repo.sh("grep -rlx same ~/.hookledger || true"), "");
    let peer = repo.session("tidy up");
    assert_has(
        peer.shell("rm b").refusal(),
        &["could not be kept", "hookledger allow"],
    );

    agent.edit("d", "same");
    let call = agent.insist("rm d");
    repo.cli(&format!("restore --before {}", call.id)).ok();
    assert_eq!(repo.read("d"), "same");
}

#[test]
fn a_missing_view_is_rebuilt_and_not_read_as_empty() {
    for harm in [
        "rm -r state-1/claims",
        "rm state-1/claims/*",
        "rm -r state-1/claims*",
    ] {
        let repo = repo_with_peers_work();
        let agent = repo.session("write the docs");
        in_ledger(&repo, harm);
        assert_has(
            agent.edit("docs/a.md", "a").refusal(),
            &["claimed by the user"],
        );
        assert_eq!(
            fs::read_dir(repo.ledger_dir().join("state-1/claims"))
                .unwrap()
                .count(),
            1
        );
    }
}

#[test]
fn at_the_deadline_a_known_discard_is_refused_and_anything_else_runs_with_a_notice() {
    let repo = repo_with_peers_work();
    let agent = repo.session("fix the build");
    // Opening a pipe that nobody writes to waits for ever.
    repo.sh("rm .git/refs/heads/main && mkfifo .git/refs/heads/main");

    for command in [
        "git reset --hard",
        "rm auth.rs",
        "git push -f",
        "echo > auth.rs",
        "hookledger allow 1",
    ] {
        let said = time_out_after(&agent, "intent", command);
        assert_has(said.refusal, &[command, "did not finish"]);
        assert_has(said.notice, &["ran out of time"]);
    }
    let said = time_out_after(&agent, "intent", "make");
    assert_eq!(said.refusal, "");
    assert_has(said.notice, &["ran out of time"]);
    assert_eq!(repo.hook_errors().matches("ran out of time").count(), 6);

    repo.user_settings("profile = 'observe'");
    assert_eq!(time_out_after(&agent, "intent", "rm auth.rs").refusal, "");
}

#[test]
fn work_that_is_done_twice_still_reports_a_deleted_ignored_directory() {
    let repo = Repo::with([(".gitignore", "data/\n")]);
    repo.write("data/results.csv", "1,2\n");
    let agent = repo.session("tidy up");
    let fields = agent.tool_fields("Bash", json!({"command": "sh tidy.sh"}));
    agent.send("PreToolUse", fields.clone());
    repo.sh("rm -r data");

    // While the hook waits for the lock, a parallel call of the same actor is told something.
    let lock = fs::File::open(repo.ledger_dir().join("lock")).unwrap();
    lock.lock().unwrap();
    repo.user_settings("log = 'debug'");
    let trace = repo.home.join(".hookledger/trace.log");
    let said = std::thread::scope(|scope| {
        let hook = scope.spawn(|| agent.send("PostToolUse", fields));
        wait_until(|| fs::read_to_string(&trace).is_ok_and(|trace| trace.contains("findings")));
        let told = json!({
            "v": 1, "at": "2027-01-01T00:00:00Z", "host": "codex", "session": agent.id,
            "kind": "told", "keys": [1],
        });
        in_ledger(&repo, &format!("echo '{told}' >> journal/000001.jsonl"));
        drop(lock);
        hook.join().unwrap()
    });
    assert_has(said.context, &["data/", "cannot be restored"]);
}

#[test]
fn a_bad_option_does_not_switch_the_guard_off() {
    let repo = repo_with_peers_work();
    let agent = repo.session("fix the build");
    let records = repo.json_lines("log").len();
    for args in [&["--nonsense"][..], &["--host", "emacs"]] {
        let fields = agent.tool_fields("Bash", json!({"command": "git reset --hard"}));
        let mut hook = repo.command(program_for("PreToolUse"));
        let ran = Ran::with_input(
            hook.args(args),
            agent.payload("PreToolUse", fields).as_bytes(),
        );
        assert_has(Said::parse("PreToolUse", ran).refusal, &["auth.rs"]);
    }
    assert_eq!(repo.json_lines("log").len(), records);
}

#[test]
fn a_failure_of_git_is_logged_and_needs_a_confirmation() {
    let repo = Repo::with([]);
    repo.sh("git commit -q --allow-empty -m Second && git branch old && git branch broken");
    let agent = repo.session("tidy the branches");
    show(&agent, "git branch -D no-such-branch").assert_silent();
    show(&agent, "git stash drop").assert_silent();

    repo.write(".git/refs/heads/broken", "1".repeat(40));
    let said = show(&agent, "git branch -D old");
    assert_has(said.refusal, &["git could not say which", "bad object"]);
    assert_has(repo.cli("doctor").failed(), &["git rev-list", "bad object"]);
    assert_eq!(show(&agent, "git branch -D old").refusal, "");
}

#[test]
fn names_that_this_version_lacks_are_kept_through_every_rewrite() {
    let repo = Repo::with([]);
    let agent = repo.session("one");
    let bodies = [
        r#""kind":"finding","rule":"future","verdict":"refused","key":1,"text":"x""#,
        r#""kind":"finding","rule":"discard","verdict":"future","key":1,"text":"x""#,
        r#""kind":"command","command":"x","outcome":"future""#,
        r#""kind":"note","note":{"id":1,"kind":"future","text":"x"}"#,
        r#""kind":"edit","path":"a","fate":"future""#,
        r#""kind":"future""#,
    ];
    let envelope = r#""v":1,"at":"2027-01-01T00:00:00Z","host":"future","session":"s""#;
    let lines = bodies
        .map(|body| format!("{{{envelope},{body}}}\n"))
        .concat();
    let journal = repo.ledger_dir().join("journal/000001.jsonl");
    repo.write(&journal, repo.read(&journal) + &lines + "not json\n");

    agent.edit("a", "a").assert_silent();
    repo.cli("doctor --fix");
    repo.cli(&format!("forget {} --yes", agent.name())).ok();
    assert_has(repo.read(&journal), &[&lines]);
    assert_eq!(
        repo.read(repo.ledger_dir().join("damaged.txt")),
        "not json\n"
    );
    assert_has(repo.cli("log").ok(), &["future/s"]);
}

#[test]
fn a_long_history_is_rebuilt_in_the_background_while_calls_stay_guarded() {
    let repo = repo_with_peers_work();
    let agent = repo.session("fix the build");
    agent.edit("own.rs", "fn own() {}\n");
    let filler = json!({
        "v": 1, "at": "2027-01-01T00:00:00Z", "host": "codex", "session": "past",
        "kind": "stop", "reply": "x".repeat(1 << 20),
    });
    for segment in 2..7 {
        let path = repo
            .ledger_dir()
            .join(format!("journal/{segment:06}.jsonl"));
        repo.write(path, format!("{filler}\n").repeat(8));
    }
    in_ledger(&repo, "rm -r state-1");

    let during = show(&agent, "git reset --hard");
    assert_has(during.refusal, &["auth.rs", "author unknown"]);
    assert_has(during.notice, &["rebuilding"]);

    wait_until(|| repo.ledger_dir().join("state-1/checkpoint").exists());
    let lock = fs::File::open(repo.ledger_dir().join("checkpoint.lock")).unwrap();
    wait_until(|| lock.try_lock_shared().is_ok());
    drop(lock);
    assert_has(
        show(&agent, "git checkout auth.rs").refusal,
        &["auth.rs", "codex/"],
    );
    show(&agent, "rm own.rs").assert_silent();
    assert_eq!(repo.hook_errors(), "");
}

#[test]
fn the_trace_shows_each_step_and_no_secret() {
    let mut repo = repo_with_peers_work();
    let trace = repo.home.join(".hookledger/trace.log");
    let command = "API_TOKEN=hunter2hunter2 git reset --hard";
    repo.session("quiet").propose(command);
    assert!(!trace.exists());

    repo.env.insert("HOOKLEDGER_LOG".into(), "debug".into());
    repo.agent("codex").propose(command);
    let lines = repo.read(&trace);
    let steps: Vec<&str> = lines
        .lines()
        .map(|line| line.split_whitespace().nth(4).unwrap())
        .collect();
    let expected = [
        "event", "session", "intent", "snapshot", "facts", "findings", "decision", "records",
        "reply",
    ];
    assert_eq!(steps, expected);
    assert_has(
        &lines,
        &[
            "auth.rs (session-1)",
            "discard (mode confirm)",
            "refuse, by [discard]",
        ],
    );
    assert_lacks(&lines, &["hunter2"]);

    repo.env.remove("HOOKLEDGER_LOG");
    repo.user_settings("log = 'debug'");
    repo.agent("codex").propose("ls");
    assert_has(repo.read(&trace), &["`ls` is read-only"]);
}
