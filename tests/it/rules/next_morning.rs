//! What an ended session left may be changed or removed by name, and nothing is said.

use crate::support::{Repo, assert_has};

fn left_by_yesterday() -> Repo {
    let repo = Repo::with([
        ("src/a.py", "1\n"),
        ("src/b.py", "1\n"),
        (".gitignore", "dumps/\n"),
    ]);
    let yesterday = repo.session("debug the login");
    yesterday.shell("echo x > done; git add done; git commit -qm WIP");
    yesterday.shell("mkdir scratch dumps; echo x | tee -a src/a.py src/b.py scratch/x dumps/x debug_1.py debug_2.py try.py notes");
    yesterday.end();
    repo
}

#[test]
fn dropping_the_experiments_by_name_and_committing_is_silent() {
    let repo = left_by_yesterday();
    let agent = repo.session("drop the debug experiments and commit");

    agent
        .patch("*** Delete File: try.py", "rm try.py")
        .assert_silent();
    for command in [
        "rm debug_*.py",
        "rm -rf scratch/ dumps",
        "git checkout -- src/a.py",
        "echo clean > notes",
        "sed -i /x/d src/b.py",
        "git add -A && git commit -q --amend -m Done",
    ] {
        agent.shell(command).assert_silent();
    }
    assert_eq!(repo.json("status")["lost"], serde_json::json!([]));
}

#[test]
fn a_blanket_discard_and_the_users_own_lines_still_need_confirming() {
    let repo = left_by_yesterday();
    repo.append("try.py", "mine\n");
    let agent = repo.session("tidy");

    for command in [
        "git reset --hard",
        "git clean -fd",
        "git checkout -- src",
        "rm -rf ./*",
        "rm try.py",
    ] {
        assert_has(agent.propose(command).refusal, &["would"]);
    }
}

#[test]
fn history_that_would_lose_no_content_passes() {
    let repo = Repo::with([("a", "1\n2\n3\n4\n5\n")]);
    repo.sh("git switch -qc topic; sed -i s/1/x/ a; git commit -qam X; echo b > b; git add b; git commit -qm B
             git switch -qc unmerged; echo c > c; git add c; git commit -qm C; git switch -q @{-2}
             sed -i s/5/y/ a; git commit -qam Y; git merge -q --squash topic; git commit -qm Squash
             git clone -q . vendor/copy; git clone -q . changed; git -C changed commit -q --allow-empty -m Own");
    let agent = repo.session("tidy");

    assert_has(agent.propose("git branch -D unmerged").refusal, &["\"C\""]);
    assert_has(agent.propose("rm -rf changed").refusal, &["history"]);
    repo.sh("git branch -qD unmerged");
    for command in [
        "git branch -D topic",
        "git commit -q --amend -m Better",
        "rm -rf vendor/copy",
    ] {
        agent.shell(command).assert_silent();
    }
}
