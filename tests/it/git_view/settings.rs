//! Git's settings, from each place that git takes them.

use super::{run_unseen, uncommitted};
use crate::support::{Repo, assert_has, assert_lacks};

#[test]
fn an_excludes_file_holds_wherever_git_learns_of_it() {
    let include_if =
        |condition: &str| format!("git config --global 'includeIf.{condition}.path' '~/more'");
    let from_variables = [
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "core.excludesFile"),
        ("GIT_CONFIG_VALUE_0", "~/ignore"),
    ];
    let cases: [(String, &[(&str, &str)]); 7] = [
        (include_if("gitdir:project/"), &[]),
        (include_if("gitdir/i:PROJECT/"), &[]),
        (include_if("onbranch:ma*"), &[]),
        (include_if("hasconfig:remote.*.url:work:*"), &[]),
        ("true".into(), &[("GIT_CONFIG_GLOBAL", "../home/more")]),
        (
            "true".into(),
            &[
                ("GIT_CONFIG_NOSYSTEM", "0"),
                ("GIT_CONFIG_SYSTEM", "../home/more"),
            ],
        ),
        ("true".into(), &from_variables),
    ];

    for (setup, variables) in cases {
        let mut repo = Repo::with([("a", "a\n")]);
        repo.sh(
            "git remote add origin work:repo; echo creds > ~/ignore; echo one > creds
            printf '\\xef\\xbb\\xbf[core]\\r\\n\\texcludesFile = ~/ignore # mine\\r\\n' > ~/more
            sleep 0.03",
        );
        repo.agent("codex").propose("make");
        assert_eq!(uncommitted(&repo), ["creds".into()].into());

        repo.sh(&setup);
        for (name, value) in variables {
            repo.env.insert(name.to_string(), value.to_string());
        }
        assert_eq!(repo.sh("git status --porcelain"), "");
        assert_eq!(uncommitted(&repo), [].into(), "{setup} {variables:?}");

        repo.session("log in").edit("creds", "second-line\n");
        assert_lacks(repo.cli("history creds --diff").ok(), &["second-line"]);
    }
}

#[test]
fn a_change_to_an_included_file_or_to_attributes_is_noticed() {
    let repo = Repo::with([("d/f.txt", "a\n")]);
    repo.sh("git config include.path ../../more; echo new > ../ignore; touch new; sleep 0.03");
    let agent = repo.session("work");
    run_unseen(&repo, &agent, "true");
    assert_eq!(uncommitted(&repo), ["new".into()].into());

    run_unseen(
        &repo,
        &agent,
        "git config -f ../more core.excludesFile ../ignore",
    );
    assert_eq!(uncommitted(&repo), [].into());

    let check_out_with_crlf = "echo '*.txt eol=crlf' > .git/info/attributes; rm d/f.txt
        git checkout -q .; touch d/f.txt; sleep 0.03";
    run_unseen(&repo, &agent, check_out_with_crlf);
    assert_eq!(uncommitted(&repo), [].into());

    run_unseen(&repo, &agent, "rm .git/info/attributes");
    assert_eq!(uncommitted(&repo), ["d/f.txt".into()].into());
}

#[test]
fn claims_and_path_entries_hold_in_any_spelling_that_git_takes_for_the_same() {
    let repo = Repo::with([("README.md", "a\n"), ("caf\u{e9}/menu", "a\n")]);
    repo.user_settings("[[path]]\nmatch = [\"Migrations/**\"]\nmode = \"deny\"\n");
    let holder = repo.session("write the docs");
    let agent = repo.session("fix typos");
    holder.shell("hookledger claim README.md caf\u{e9}");

    let writes = [
        "echo > readme.md",
        "echo > cafe\u{301}/menu",
        "echo > migrations/1.sql",
    ];
    for write in writes {
        assert_eq!(agent.propose(write).refusal, "", "{write}");
    }

    repo.sh("git config core.ignoreCase true; git config core.precomposeUnicode true");
    for write in writes {
        assert_ne!(agent.propose(write).refusal, "", "{write}");
    }
    assert_has(
        repo.cli("claim readme.MD").failed(),
        &["README.md is claimed"],
    );
    assert_has(repo.cli("release readme.MD").ok(), &["Released README.md"]);
}

#[test]
fn a_file_that_git_hides_for_its_case_is_still_kept() {
    let repo = Repo::with([("README.md", "a\n")]);
    repo.sh("git config core.ignoreCase true; echo mine > readme.md");
    let by_git = repo.sh("git diff --name-only; git ls-files -o");
    assert_eq!(
        uncommitted(&repo),
        by_git.lines().map(str::to_owned).collect()
    );

    let agent = repo.session("tidy up");
    repo.restore_before(&run_unseen(&repo, &agent, "rm readme.md"));
    assert_eq!(repo.read("readme.md"), "mine\n");
}

#[test]
fn with_reftable_a_session_may_amend_its_own_commits_but_not_others() {
    let repo = Repo::outside_git();
    repo.sh("git init -q --ref-format=reftable; touch a; git add a; git commit -qm first");
    let agent = repo.session("work");
    assert_has(
        agent.propose("git update-ref -d refs/heads/main").refusal,
        &["first"],
    );

    agent.edit("a", "one\n");
    agent.shell("git commit -qam mine").assert_silent();
    for text in ["two\n", "three\n"] {
        agent.edit("a", text);
        agent
            .shell("git commit -qa --amend -m mine")
            .assert_silent();
    }
    agent.shell("git reset -q --hard HEAD~1").assert_silent();

    let on_a_side_branch = "git switch -qc side; echo b > b; git add b; git commit -qm side
        git switch -q main";
    run_unseen(&repo, &agent, on_a_side_branch);
    agent.shell("git branch -qD side").assert_silent();

    repo.sh("echo c > c; git add c; git commit -qm theirs");
    assert_has(
        agent.propose("git reset --hard HEAD~1").refusal,
        &["theirs"],
    );
}

#[test]
fn the_files_of_a_directory_that_cannot_be_read_do_not_look_deleted() {
    let repo = Repo::with([("d/tracked", "a\n"), ("d/e/deep", "a\n")]);
    let agent = repo.session("work");
    agent.edit("d/new", "work\n");
    agent.edit("d/e/deep", "work\n");

    // Root reads any directory, unless it gives up the right to.
    let status = "[ $(id -u) = 0 ] && drop='setpriv --bounding-set -dac_override,-dac_read_search'
        $drop hookledger --json status";
    for mode in ["000", "444"] {
        let closed = repo.sh(&format!("chmod {mode} d; {status}; chmod 755 d"));
        assert_has(&closed, &["d/new", "d/e/deep"]);
        assert_lacks(&closed, &["d/tracked", r#""deleted":true"#, "outside"]);
    }
}

#[test]
fn a_typed_name_is_matched_in_the_spelling_of_the_scan() {
    let repo = Repo::with([("Src/Main.rs", "a\n")]);
    // That `.GIT` exists is how a file system that ignores case is recognised.
    repo.sh("ln -s .git .GIT; echo .GIT > .git/info/exclude
        echo work > Src/Main.rs; echo work > Notes");
    let agent = repo.session("tidy up");

    assert_has(
        agent.propose("echo > src/main.RS").refusal,
        &["Src/Main.rs"],
    );
    assert_has(agent.propose("rm notes").refusal, &["Notes"]);
    assert_eq!(
        uncommitted(&repo),
        ["Notes".into(), "Src/Main.rs".into()].into()
    );
}
