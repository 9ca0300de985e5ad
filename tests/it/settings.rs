//! The user's settings and the team's, as the hooks apply them.

use crate::support::{Repo, assert_has};

fn with_the_persons_work() -> Repo {
    let repo = Repo::with([("a", "one\n")]);
    repo.write("a", "two\n");
    repo
}

/// How `git checkout a` is answered.
fn mode(repo: &Repo) -> &'static str {
    let said = repo.session("tidy").propose("git checkout a");
    match (said.refusal.as_str(), said.context.is_empty()) {
        ("", true) => "off",
        ("", false) => "advise",
        (refusal, _) if refusal.contains("hookledger allow") => "deny",
        _ => "confirm",
    }
}

struct Case<'a> {
    user: &'a str,
    team: &'a str,
    expected: &'a str,
}

#[test]
fn the_team_can_tighten_what_the_user_sets_but_never_loosen_it() {
    let repo = with_the_persons_work();
    let sections = format!(
        "rules.discard = 'deny'\n\
         [project.\"{}\"]\nrules.discard = 'advise'\n\
         [project.\"/elsewhere\"]\nprofile = 'strict'",
        repo.root.display()
    );
    let cases = [
        Case {
            user: "",
            team: "",
            expected: "confirm",
        },
        Case {
            user: "rules.discard = 'off'",
            team: "",
            expected: "off",
        },
        Case {
            user: "profile = 'observe'",
            team: "",
            expected: "advise",
        },
        Case {
            user: "profile = 'strict'",
            team: "",
            expected: "deny",
        },
        Case {
            user: "\u{feff}# mine\r\n[rules]\r\n\tdiscard = \"advise\" # quieter\r\n",
            team: "",
            expected: "advise",
        },
        Case {
            user: &sections,
            team: "",
            expected: "advise",
        },
        Case {
            user: "",
            team: "profile = 'observe'\nskip_projects = ['/']\nrules.discard = 'off'",
            expected: "confirm",
        },
        Case {
            user: "",
            team: "rules.discard = 'deny'",
            expected: "deny",
        },
        Case {
            user: "rules.discard = 'off'",
            team: "rules.discard = 'advise'",
            expected: "advise",
        },
        Case {
            user: "profile = 'strict'",
            team: "profile = 'standard'",
            expected: "deny",
        },
    ];

    for Case {
        user,
        team,
        expected,
    } in cases
    {
        repo.user_settings(user);
        repo.write(".hookledger.toml", team);
        assert_eq!(mode(&repo), expected, "user: {user}, team: {team}");
    }
}

#[test]
fn a_deleted_team_entry_holds_until_the_deletion_is_committed() {
    let repo = with_the_persons_work();
    repo.write(".hookledger.toml", "profile = \"strict\"\n");
    repo.sh("git add .hookledger.toml; git commit -qm strict; git rm -q .hookledger.toml");
    assert_eq!(mode(&repo), "deny");

    repo.sh("git commit -qm relax");
    assert_eq!(mode(&repo), "confirm");
}

#[test]
fn a_broken_file_is_reported_once_and_the_last_good_one_holds() {
    let repo = with_the_persons_work();
    repo.user_settings("profile = 'strict'");
    let agent = repo.session("tidy");
    repo.user_settings("[rules]\ndiscrad = 'off'");
    assert_has(
        agent.prompt("more").notice,
        &["config.toml:2:1: `discrad` is not valid here; did you mean `discard`?"],
    );
    agent.prompt("and more").assert_silent();
    assert_eq!(mode(&repo), "deny");
    assert_has(repo.cli("doctor").failed(), &["config.toml:2:1"]);
}

#[test]
fn a_skipped_project_leaves_no_trace_even_when_reached_from_another() {
    let repo = with_the_persons_work();
    repo.sh("git worktree add -q ../other; git init -q ../visitor");
    repo.user_settings(&format!("skip_projects = ['{}/pro*']", repo.base.display()));
    assert_eq!(mode(&repo), "off");

    repo.agent("codex")
        .in_dir("../other")
        .asked("work")
        .edit("b", "b")
        .assert_silent();
    assert_eq!(repo.sh("ls ~/.hookledger"), "config.toml\nsettings\n");

    repo.agent("codex")
        .in_dir("../visitor")
        .asked("visit")
        .shell("echo x > ../project/a")
        .assert_silent();
    assert_eq!(repo.sh("ls ~/.hookledger/projects | wc -l").trim(), "1");
}

const DENY_WITH_TYPOS: &str = "colour = 'red'\n\
                               [[path]]\nmatch = ['[', 'a']\nmode = 'deny'\nmesage = 'no'\n";

fn is_write_denied(repo: &Repo) -> bool {
    let said = repo.session("tidy").propose("echo x > a");
    said.refusal.contains("hookledger allow")
}

#[test]
fn a_file_that_was_never_good_keeps_its_valid_entries() {
    let repo = Repo::with([("a", "one\n")]);
    repo.write(".hookledger.toml", DENY_WITH_TYPOS);
    assert!(is_write_denied(&repo));

    let skipped = format!("skip_projects = ['{}']\n\"", repo.root.display());
    repo.user_settings(&skipped);
    assert!(!is_write_denied(&repo));
}

#[test]
fn the_committed_file_keeps_its_valid_entries_and_each_mistake_is_named_once() {
    let repo = Repo::with([("a", "one\n"), (".hookledger.toml", DENY_WITH_TYPOS)]);
    let report = repo.cli("doctor").failed();
    assert_eq!(report.matches("`mesage` is not valid here").count(), 1);

    repo.sh("rm .hookledger.toml; rm -rf ~/.hookledger/settings");
    assert!(is_write_denied(&repo));
    assert_has(
        repo.cli("doctor").failed(),
        &[
            "the committed version of ",
            ".hookledger.toml:5:1: `mesage`",
        ],
    );
}

#[test]
fn a_committed_link_to_the_teams_file_is_no_mistake() {
    let repo = Repo::with([("team.toml", "profile = 'strict'")]);
    repo.sh("ln -s team.toml .hookledger.toml; git add .; git commit -qm link");
    repo.agent("codex").start("startup").assert_silent();
}

#[test]
fn only_the_user_can_turn_the_trace_on() {
    let repo = Repo::with([(".hookledger.toml", "log = 'debug'")]);
    assert_has(repo.cli("doctor").failed(), &["have no effect: log"]);
}

#[test]
fn a_comment_in_another_encoding_voids_nothing() {
    let repo = with_the_persons_work();
    repo.write(
        ".hookledger.toml",
        b"# caf\xe9\n[rules]\ndiscard = 'deny'\n",
    );
    assert_eq!(mode(&repo), "deny");
}
