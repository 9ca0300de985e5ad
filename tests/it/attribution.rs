//! Which session a change belongs to.

use serde_json::json;

use crate::support::{Repo, assert_has};

const FILES: [(&str, &str); 3] = [("a", "alpha\n"), ("b", "beta\n"), ("c", "gamma\n")];

#[test]
fn shell_edits_belong_to_their_session_and_looking_owns_nothing() {
    let repo = Repo::with(FILES);
    let writer = repo.session("write");
    let looker = repo.session("look");
    repo.write("generate.sh", "echo made > gen.txt; rm c\n");

    // The person saves a file while `ls` runs.
    looker.call("Bash", json!({"command": "ls"}), |_| {
        repo.try_sh("echo person >> b").code.unwrap()
    });
    writer.shell("sed -i.bak s/alpha/omega/ a && rm a.bak");
    writer.shell("sh generate.sh");

    for path in ["a", "gen.txt", "c"] {
        assert_eq!(repo.authors(path), [writer.id.as_str()], "{path}");
    }
    for path in ["b", "generate.sh"] {
        assert_eq!(repo.authors(path), ["outside"], "{path}");
    }
    assert_eq!(repo.json("status")["sessions"][1]["files"], json!([]));
}

#[test]
fn a_change_of_the_same_size_and_time_is_still_seen() {
    let repo = Repo::with(FILES);
    let agent = repo.session("write");

    for number in 0..20 {
        agent.shell(&format!(
            "cp -p a ../stamp; f=$(basename a); echo {number:05} > $f; touch -r ../stamp $f"
        ));
    }

    assert_eq!(repo.json_lines("history a").len(), 20);
}

#[test]
fn overlapping_calls_keep_what_they_name_and_the_rest_is_uncertain() {
    let repo = Repo::with(FILES);
    let one = repo.session("one");
    let two = repo.session("two");

    one.call("Bash", json!({"command": "echo x >> a; ./build"}), |_| {
        repo.write("a", "by one");
        two.shell("echo x >> b; f=$(basename c); echo y >> $f");
        0
    });

    assert_eq!(repo.authors("a"), [one.id.as_str()]);
    assert_eq!(repo.authors("b"), [two.id.as_str()]);
    assert_eq!(repo.authors("c"), [format!("{}?", two.id)]);
    assert_has(two.shell("git checkout c").refusal(), &["or the user"]);
}

#[test]
fn a_save_during_a_long_call_is_not_the_agents_own() {
    let repo = Repo::with(FILES);
    let agent = repo.session("build");

    let command = "git checkout -- . && echo x >> b && prettier --write . && cp ../x .";
    let what_happens = "echo x >> b; echo saved >> a; sleep 3.1";
    agent.call("Bash", json!({"command": command}), |_| {
        repo.try_sh(what_happens).code.unwrap()
    });

    assert_eq!(repo.authors("a"), [format!("{}?", agent.id)]);
    assert_eq!(repo.authors("b"), [agent.id.as_str()]);
    let reset = agent.shell("git reset --hard");
    assert_has(reset.refusal(), &["  a ", "Your own files: b."]);
}

#[test]
fn authorship_follows_content_through_stashes_moves_and_soft_resets() {
    let repo = Repo::with([("a", "1\n2\n3\n4\n5\n6\n7\n8\n")]);
    let author = repo.session("write");
    let other = repo.session("shuffle");
    author.edit("a", "one\n2\n3\n4\n5\n6\n7\n8\n");
    author.edit("new", "brand new\n");
    author.end();

    let authors_after = |command: &str, path: &str| {
        assert_eq!(other.insist(command).advice(), "", "{command}");
        repo.authors(path).concat()
    };
    assert_eq!(authors_after("git stash -u", "a"), "");
    assert_eq!(authors_after("git stash pop", "a"), author.id);
    assert_eq!(authors_after("mv new moved", "moved"), author.id);

    assert_eq!(authors_after("git add -A && git commit -qm all", "a"), "");
    assert_eq!(authors_after("git reset -q HEAD~1", "moved"), author.id);

    assert_eq!(authors_after("git stash", "a"), "");
    assert_eq!(
        authors_after("echo 9 >> a && git commit -qam nine", "a"),
        ""
    );
    assert_eq!(authors_after("git stash pop", "a"), author.id);
}

#[test]
fn an_edit_committed_in_the_same_call_counts_and_what_git_brings_does_not() {
    let repo = Repo::with(FILES);
    repo.sh("git switch -qc side && echo side > b && git commit -qam side");
    repo.sh("git switch -qc far && echo far > c && git commit -qam far");
    repo.sh("git switch -q main");
    let agent = repo.session("work");

    for command in [
        "git switch -q side",
        "git switch -q main",
        "f=$(basename a); echo mine >> $f && git commit -qam mine",
        "git merge -q --no-edit side",
        "git rebase -q far",
    ] {
        agent.shell(command).assert_silent();
    }

    assert_eq!(repo.json("status")["sessions"][0]["files"], json!(["a"]));
    agent
        .shell("git commit -q --amend -m better")
        .assert_silent();
}

#[test]
fn a_call_without_an_end_closes_with_the_turn() {
    let repo = Repo::with(FILES);
    let agent = repo.session("work");

    agent.propose("./serve");
    repo.write("a", "by the server");
    agent.stop();
    repo.write("b", "by the person");

    assert_eq!(repo.authors("a"), [agent.id.as_str()]);
    assert_eq!(repo.authors("b"), ["outside"]);
}

#[test]
fn authors_stay_while_any_of_their_work_does() {
    let repo = Repo::with(FILES);
    let agent = repo.session("work");
    repo.write("a", "alpha\none two three four\n");
    repo.write("b", "beta\nby hand\n");

    agent.shell("f=$(basename a); printf 'alpha\\none\\n' > $f");
    agent.shell("f=$(basename b); cp $f copy; echo more >> $f");
    assert_eq!(repo.authors("a"), [agent.id.as_str(), "outside"]);
    assert_eq!(repo.authors("b"), [agent.id.as_str(), "outside"]);

    let overwrite = agent.shell("f=$(basename b); echo other > $f");
    assert_has(overwrite.advice(), &["removed uncommitted changes"]);
    assert_eq!(repo.authors("b"), [agent.id.as_str()]);
}
