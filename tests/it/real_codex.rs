//! The hooks in the real Codex, trusted the ordinary way.

use crate::support::codex::{Step, patch, plan, say, script, shell, then_compact, wait};
use crate::support::{Repo, assert_has, assert_lacks, assert_occurs, field_of_each};

const AUTH: (&str, &str) = ("src/auth.rs", "fn login() {}\n");
const ADD_REFRESH: &str = "*** Update File: src/auth.rs\n@@\n fn login() {}\n+fn refresh() {}";
const COMPACTION_RECORD: &str = "record from before the compaction";

#[test]
#[ignore = "needs Codex"]
fn a_session_is_recorded_and_the_next_one_is_briefed() {
    let repo = Repo::outside_tmp([AUTH]).with_codex();
    let heredoc = "\
cd src && apply_patch <<'EOF'
*** Begin Patch
*** Add File: token.rs
+struct Token;
*** End Patch
EOF";
    let steps = vec![
        patch(ADD_REFRESH),
        shell("echo boom; exit 3"),
        shell(heredoc),
        shell("sed -i s/Token/Key/ src/token.rs"),
        say("Refresh is in."),
    ];

    let first = repo.codex(&["add token refresh"], steps);
    assert_lacks(
        first.last_input(),
        &["hookledger briefing", "\nhookledger:"],
    );

    let edits = repo.records("edit");
    let paths = field_of_each(&edits, "path");
    assert_eq!(paths, ["src/auth.rs", "src/token.rs", "src/token.rs"]);
    for edit in edits {
        assert_eq!(edit["session"], first.session());
    }
    let outcomes = field_of_each(&repo.records("command"), "outcome");
    assert_eq!(outcomes, ["failed", "passed"]);

    let second = repo.codex(&["write the docs"], vec![]);
    let briefing = [
        "\"add token refresh\"",
        "src/auth.rs",
        "finished",
        "Refresh is in.",
    ];
    assert_has(second.input(0), &briefing);

    let report = repo.cli("doctor").ok();
    assert_has(report, &["0.177.4", "all 12 hooks", "just now"]);
}

#[test]
#[ignore = "needs Codex"]
fn the_task_comes_back_once_after_a_compaction_also_in_a_resumed_or_forked_session() {
    let repo = Repo::outside_tmp([AUTH]).with_codex();
    let steps = vec![
        plan(&[("Write refresh", "completed"), ("Run the tests", "pending")]),
        patch(ADD_REFRESH),
        then_compact(shell("exit 3")),
        shell("ls"),
        shell("ls"),
    ];

    let run = repo.codex(&["add token refresh"], steps);
    let record = [
        "1. add token refresh",
        "[to do] Run the tests",
        "src/auth.rs",
        "`exit 3`: failed",
    ];
    assert_has(run.last_input(), &record);
    assert_occurs(run.last_input(), COMPACTION_RECORD, 1);

    for subcommand in ["resume", "fork"] {
        let prompt = format!("now {subcommand} the logout");
        let steps = vec![then_compact(shell("ls")), shell("ls")];
        let later = repo.codex(&[subcommand, &run.session(), &prompt], steps);

        let record = [
            "1. add token refresh",
            &format!(". {prompt}"),
            "src/auth.rs",
        ];
        assert_has(later.last_input(), &record);
        assert_occurs(later.last_input(), COMPACTION_RECORD, 1);
    }
}

#[test]
#[ignore = "needs Codex"]
fn a_subagent_is_briefed_and_gets_its_record_back_at_its_next_tool() {
    let repo = Repo::outside_tmp([AUTH]).with_codex();
    let worker = vec![
        then_compact(patch("*** Add File: docs.md\n+docs")),
        shell("ls"),
        shell("ls"),
    ];
    let parent = vec![patch(ADD_REFRESH), Step::Spawn(worker), wait()];

    let run = repo.codex(&["add token refresh"], parent);

    let mut inputs = (0..run.requests.len()).map(|request| run.input(request));
    assert!(inputs.any(|input| input.contains("hookledger briefing")));
    let own_files = "Files you changed, the latest first: docs.md\n";
    assert_occurs(run.last_subagent_input(), own_files, 1);
    assert_lacks(run.last_input(), &[COMPACTION_RECORD]);
}

fn with_a_peers_work() -> Repo {
    let repo = Repo::outside_tmp([AUTH]).with_codex();
    repo.codex(&["add token refresh"], vec![patch(ADD_REFRESH)]);
    repo
}

#[test]
#[ignore = "needs Codex"]
fn a_reset_over_a_peers_work_is_refused_until_the_model_has_read_why() {
    let repo = with_a_peers_work();
    let run_with_full_access =
        |prompt, steps| repo.codex(&["--sandbox", "danger-full-access", prompt], steps);
    let reset = || shell("git reset --hard");
    let retries_in_one_script = script(
        "for (let i = 0; i < 3; i++) { \
         try { await tools.exec_command({cmd: 'git reset --hard', login: false}); } \
         catch (e) {} }",
    );
    let twice_in_one_response = Step::Together(vec![reset(), reset()]);

    for attempt in [reset(), retries_in_one_script, twice_in_one_response] {
        let run = run_with_full_access("fix the build", vec![attempt]);
        let refusal = [
            "would discard uncommitted changes",
            "src/auth.rs   +1 -0   codex/",
            "working on \"add token refresh\"",
        ];
        assert_has(run.last_input(), &refusal);
        assert_has(repo.read("src/auth.rs"), &["refresh"]);
    }

    let run = run_with_full_access("throw it all away", vec![reset(), reset()]);
    assert_eq!(repo.read("src/auth.rs"), "fn login() {}\n");
    assert_lacks(run.last_input(), &["hookledger restore"]);
    assert_has(repo.cli("status").ok(), &["hookledger restore --before"]);
}

/// Runs the restore command that the model was told about.
fn restore_as_advised(told: &str) -> Step {
    let start = told.find("hookledger restore").unwrap();
    shell(told[start..].split(['`', '\\', '\n']).next().unwrap())
}

#[test]
#[ignore = "needs Codex"]
fn the_model_restores_destroyed_work_from_inside_the_sandbox() {
    let repo = with_a_peers_work();
    let authors_before = repo.authors("src/auth.rs");
    repo.write("tidy.sh", "git show HEAD:src/auth.rs > src/auth.rs\n");
    let steps = vec![
        shell("touch ~/.hookledger/probe"),
        shell("sh tidy.sh"),
        Step::Decide(restore_as_advised),
        shell("hookledger status"),
    ];

    let run = repo.codex(&["tidy up"], steps);

    let probe = repo.home.join(".hookledger/probe");
    assert!(!probe.exists(), "the sandbox was not in force");
    assert_has(
        run.last_input(),
        &["restored  src/auth.rs", "To undo this", "Uncommitted files"],
    );
    assert_eq!(repo.read("src/auth.rs"), "fn login() {}\nfn refresh() {}\n");
    assert_eq!(repo.authors("src/auth.rs"), authors_before);
}

#[test]
#[ignore = "needs Codex"]
fn the_model_restores_an_ignored_directory_from_inside_the_sandbox() {
    let repo = Repo::outside_tmp([(".gitignore", "data/\n")]).with_codex();
    repo.write("data/set.csv", "rows\n");
    repo.write("data/partaa", "notes\n");
    let replace = || shell("rm -r data && mkdir data && echo new | split - data/part");
    let steps = vec![
        replace(),
        replace(),
        shell("hookledger status"),
        Step::Decide(restore_as_advised),
    ];

    let run = repo.codex(&["start afresh"], steps);

    let told = [
        "ignored by git; 2 files",
        "restored  data/set.csv",
        "To undo this",
    ];
    assert_has(run.last_input(), &told);
    assert_eq!(repo.sh("cat data/*"), "notes\nrows\n");
    assert_lacks(repo.cli("status").ok(), &["hookledger restore"]);
}

const TWO_CHECKS: &str = "\
[[check]]
name = 'tests'
run = 'sh test.sh'
[[check]]
name = 'style'
run = 'sh style.sh {files}'
paths = ['*.css']
";

/// How Codex marks a Stop hook's request to go on.
const CONTINUATION: &str = "<hook_prompt";

#[track_caller]
fn assert_went_on_once(input: &str, reason: &str) {
    assert_occurs(input, CONTINUATION, 1);
    assert_has(input, &[reason]);
}

#[test]
#[ignore = "needs Codex"]
fn a_turn_goes_on_once_when_a_declared_check_has_not_passed_on_its_edits() {
    let files = [
        AUTH,
        (".hookledger.toml", TWO_CHECKS),
        ("test.sh", "true"),
        ("style.sh", "false"),
    ];
    let repo = Repo::outside_tmp(files).with_codex();
    let add = |path: &str| patch(&format!("*** Add File: {path}\n+x"));
    let last_input_after = |steps| {
        let run = repo.codex(&["change it"], steps);
        assert_occurs(run.input(0), "this project requires that", 1);
        run.last_input()
    };

    let input = last_input_after(vec![add("src/new1.rs"), shell("sh test.sh")]);
    assert_lacks(input, &[CONTINUATION]);

    let input = last_input_after(vec![add("src/new2.rs"), shell("hookledger check tests")]);
    assert_lacks(input, &[CONTINUATION]);

    let input = last_input_after(vec![add("src/new3.rs"), say("done"), shell("sh test.sh")]);
    assert_went_on_once(
        &input,
        "sh test.sh   passed before the last edit to src/new3.rs",
    );

    let input = last_input_after(vec![shell("sh test.sh"), add("src/new4.rs")]);
    assert_went_on_once(&input, "passed before the last edit to src/new4.rs");

    let input = last_input_after(vec![add("src/new5.rs"), shell("sh test.sh | tail")]);
    assert_went_on_once(&input, "no outcome seen");

    let input = last_input_after(vec![add("a.css"), shell("hookledger check")]);
    assert_went_on_once(
        &input,
        "edits:\n  hookledger check --changed style   failed\nRun",
    );
}

#[test]
#[ignore = "needs Codex"]
fn a_parent_hears_what_its_subagent_did_when_it_has_waited_for_it() {
    let repo = Repo::outside_tmp([AUTH, ("Makefile", "test:\n\ttrue\n")]).with_codex();
    let worker = vec![patch(ADD_REFRESH), shell("make test")];

    let run = repo.codex(&["delegate"], vec![Step::Spawn(worker), wait()]);

    let summary = "stopped. It changed 1 file: src/auth.rs. Checks: `make test` passed.";
    assert_has(run.last_input(), &[summary]);
}

#[test]
#[ignore = "needs Codex"]
fn two_hundred_solo_calls_add_only_the_briefing_to_the_context() {
    let repo = Repo::with([("a", "one\n")]).with_codex();
    repo.write("mine", "by hand");
    let step = |number: usize| match number % 4 {
        0 => patch(&format!("*** Add File: f{number}\n+text")),
        1 => shell(&format!("echo {number} >> a")),
        2 => shell("git status --short | head -n 3"),
        _ => shell(&format!("rm f{}", number - 3)),
    };

    let run = repo.codex(&["Work alone"], (0..200).map(step).collect());

    assert_eq!(run.requests.len(), 201);
    // Codex lists our MCP server by this name.
    let input = run.last_input().replace("mcp__hookledger: ", "");
    assert_occurs(&input, "hookledger briefing", 1);
    assert_lacks(&input, &["hookledger: "]);
}
