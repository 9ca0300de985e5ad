//! `stage`.

use super::setup::nine_lines;
use crate::support::{Repo, assert_has};

#[test]
fn each_session_commits_its_own_lines_of_one_file() {
    let repo = nine_lines();
    let (agent, peer) = (repo.session("one"), repo.session("two"));
    agent.replace("f", "2\n", "a\n}\n");
    peer.replace("f", "}\n3\n", "}\np\n}\n");
    agent.shell("echo new > g");
    repo.replace("f", "9", "mine");
    let before = repo.all_files();

    assert_has(
        agent.shell("git add f && git commit -m Mine").refusal(),
        &["f   +2 -1", "`hookledger stage`"],
    );
    agent
        .shell("hookledger stage && git commit -qm Mine")
        .assert_silent();
    assert_eq!(
        repo.sh("git show HEAD:f HEAD:g | xargs"),
        "1 a } 3 4 5 6 7 8 9 new\n"
    );
    assert_eq!(repo.authors("f"), ["outside", &peer.id]);

    peer.shell("hookledger stage && git commit -qm Theirs")
        .assert_silent();
    assert_eq!(
        repo.sh("git show HEAD:f | xargs"),
        "1 a } p } 4 5 6 7 8 9\n"
    );
    assert_eq!(repo.all_files(), before);
}

#[test]
fn staging_twice_adds_only_what_is_new_and_leaves_what_others_staged() {
    let repo = nine_lines();
    let (agent, peer) = (repo.session("one"), repo.session("two"));
    agent.replace("f", "1\n", "1\na\n\n");
    peer.replace("f", "2", "p");
    repo.cli(&format!("stage --session {}", peer.id)).ok();
    repo.cli(&format!("stage --session {}", agent.id)).ok();
    agent.replace("f", "a\n", "a\nb\n");

    assert_has(repo.cli("stage").ok(), &["+1 -0", "without the lines of"]);
    assert_eq!(repo.sh("git show :f | head -6"), "1\na\nb\n\np\n3\n");
    assert_has(repo.cli("stage").ok(), &["no more lines"]);
}

#[test]
fn a_rename_a_mode_and_line_ends_are_staged_as_git_would() {
    let repo = Repo::with([
        (".gitattributes", "* text eol=crlf\n"),
        ("f", "1\r\n2\r\n3\r\n4"),
        ("gone", "x"),
    ]);
    let agent = repo.session("rename");
    repo.replace("f", "1", "mine");
    agent.shell(r"mv f g; chmod +x g; printf '\r\n5' >> g; rm gone");

    repo.cli("stage").ok();

    assert_eq!(
        repo.sh("git ls-files; git show :g"),
        ".gitattributes\ng\n1\n2\n3\n4\n5"
    );
    assert_has(repo.sh("git ls-files --stage g"), &["100755"]);
}

#[test]
fn a_peers_deletion_stays_the_peers_when_a_script_replaces_all_added_lines() {
    let repo = nine_lines();
    let (agent, peer) = (repo.session("one"), repo.session("two"));
    peer.replace("f", "8\n", "");
    agent.replace("f", "2\n", "2\na\n");
    repo.write(
        "../script",
        format!("printf '{}' > f", repo.read("f").replace('a', "b")),
    );
    agent.shell("sh ../script");

    agent.shell("hookledger stage");
    assert_eq!(repo.sh("git show :f | xargs"), "1 2 b 3 4 5 6 7 8 9\n");
}

#[test]
fn going_back_to_a_committed_content_is_the_work_of_whoever_does_it() {
    let repo = nine_lines();
    let (agent, peer) = (repo.session("one"), repo.session("two"));
    agent.shell("echo a >> f");
    agent.shell("git commit -qam A");
    agent.shell("echo b >> f");
    agent.shell("git commit -qam B");
    peer.replace("f", "b\n", "");

    assert_eq!(repo.authors("f"), [peer.id.as_str()]);
}
