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

#[test]
fn the_team_can_tighten_what_the_user_sets_but_never_loosen_it() {
    let repo = with_the_persons_work();
    let section = format!(
        "rules.discard = 'deny'\n[project.\"{}\"]\nrules.discard = 'advise'\n[project.\"/elsewhere\"]\nprofile = 'strict'",
        repo.root.display()
    );
    let cases = [
        ("", "", "confirm"),
        ("rules.discard = 'off'", "", "off"),
        ("profile = 'observe'", "", "advise"),
        ("profile = 'strict'", "", "deny"),
        (
            "\u{feff}# mine\r\n[rules]\r\n\tdiscard = \"advise\" # quieter\r\n",
            "",
            "advise",
        ),
        (&section, "", "advise"),
        (
            "",
            "profile = 'observe'\nskip_projects = ['/']\nrules.discard = 'off'",
            "confirm",
        ),
        ("", "rules.discard = 'deny'", "deny"),
        (
            "rules.discard = 'off'",
            "rules.discard = 'advise'",
            "advise",
        ),
        ("profile = 'strict'", "profile = 'standard'", "deny"),
    ];
    for (user, team, expected) in cases {
        repo.user_settings(user);
        repo.write(".hookledger.toml", team);
        assert_eq!(mode(&repo), expected, "user: {user}, team: {team}");
    }
}

#[test]
fn a_deleted_team_entry_holds_until_the_deletion_is_committed() {
    let repo = with_the_persons_work();
    repo.sh("echo 'profile = \"strict\"' > .hookledger.toml; git add .hookledger.toml; git commit -qm strict; git rm -q .hookledger.toml");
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
