//! Files that are clean, but whose bytes are not git's blob.

use super::{bytes_in_versions, run_unseen, uncommitted};
use crate::support::{Repo, assert_has};

const NOTEBOOK: &str = "code\noutput: 42\n";

/// With a filter that strips outputs, as nbstripout does.
fn with_notebook() -> Repo {
    let repo = Repo::with([("a", "a\n")]);
    repo.write("nb/n.ipynb", NOTEBOOK);
    repo.sh(
        "git config filter.strip.clean 'sed /^output/d'; git config filter.strip.smudge cat
        echo '*.ipynb filter=strip' > nb/.gitattributes; git add -A; git commit -qm notebook",
    );
    repo
}

/// Each of these loses the bytes of `$FILE`, which lies in a directory of its own.
const LOSSES: [&str; 5] = [
    "rm $FILE",
    "echo other > $FILE",
    "rm -r $(dirname $FILE)",
    "git rm -rq $(dirname $FILE)",
    "git rm -rq $(dirname $FILE) && git commit -qm gone",
];

/// Whether a call names the loss or hides it in a script, `restore` gives the bytes back.
fn assert_comes_back(make_repo: impl Fn() -> Repo, file: &str) {
    for loss in LOSSES.map(|loss| loss.replace("$FILE", file)) {
        for is_seen in [true, false] {
            let repo = make_repo();
            let bytes = std::fs::read(repo.path(file)).unwrap();
            let agent = repo.session("tidy up");
            assert_eq!(uncommitted(&repo), [].into());

            let call = if is_seen {
                agent.insist(&loss).id
            } else {
                run_unseen(&repo, &agent, &loss)
            };
            repo.restore_before(&call);
            assert_eq!(std::fs::read(repo.path(file)).unwrap(), bytes, "{loss}");
            assert_eq!(repo.hook_errors(), "");
        }
    }
}

#[test]
fn a_clean_notebook_comes_back_with_its_outputs() {
    assert_comes_back(with_notebook, "nb/n.ipynb");
}

#[test]
fn a_clean_file_comes_back_with_the_line_ends_that_it_had() {
    for (attribute, text) in [
        ("eol=crlf", "a\r\n"),
        ("eol=crlf", "a\n"),
        ("text", "a\r\nb\n"),
    ] {
        let attributes = format!("*.txt {attribute}\n");
        let make_repo = || Repo::with([("d/.gitattributes", &attributes), ("d/f.txt", text)]);
        assert_comes_back(make_repo, "d/f.txt");
    }
}

#[test]
#[ignore = "needs git-crypt"]
fn a_file_under_git_crypt_comes_back_as_plain_text() {
    let make_repo = || {
        let repo = Repo::with([("a", "a\n")]);
        repo.sh(
            "git-crypt init; mkdir vault; echo 'key filter=git-crypt' > vault/.gitattributes
            echo plain > vault/key; git add -A; git commit -qm key",
        );
        repo
    };
    assert_comes_back(make_repo, "vault/key");
}

fn with_lfs() -> Repo {
    let repo = Repo::with([("a", "a\n")]);
    repo.sh(
        "git lfs install --skip-repo; mkdir art; echo '*.psd filter=lfs' > art/.gitattributes
        head -c 300000 /dev/urandom > art/x.psd; git add -A; git commit -qm art",
    );
    repo
}

#[test]
#[ignore = "needs git-lfs"]
fn a_file_in_lfs_comes_back_from_its_store_and_is_copied_only_if_that_lacks_it() {
    assert_comes_back(with_lfs, "art/x.psd");

    let repo = with_lfs();
    let agent = repo.session("draw");
    let call = run_unseen(&repo, &agent, "rm art/x.psd");
    assert_eq!(bytes_in_versions(&repo), 0);

    repo.sh("rm -r .git/lfs/objects");
    let said = repo.cli(&format!("restore --before {call}")).failed();
    assert_has(said, &["were not kept", "filter `lfs`"]);
    assert!(!repo.path("art/x.psd").exists());

    let without_objects = || {
        let repo = with_lfs();
        repo.sh("sleep 0.02; git status; rm -r .git/lfs/objects");
        repo
    };
    assert_comes_back(without_objects, "art/x.psd");
}

#[test]
#[ignore = "needs git-lfs"]
fn a_touched_file_in_lfs_is_clean_even_if_it_is_too_large_for_a_version() {
    let repo = with_lfs();
    repo.sh("truncate -s 129M art/x.psd; git commit -qam larger; touch -t 202001010000 art/x.psd");
    assert_eq!(uncommitted(&repo), [].into());

    repo.sh("printf 'other bytes' | dd of=art/x.psd conv=notrunc");
    assert_eq!(uncommitted(&repo), ["art/x.psd".into()].into());
}

#[test]
fn outputs_that_git_itself_drops_come_back() {
    for loss in [
        "rm nb/n.ipynb; git checkout -q .",
        "echo b > a; git stash -q; rm nb/n.ipynb; git checkout -q .",
        "git checkout -q HEAD~1",
        "git checkout -q HEAD~1; git checkout -q main",
    ] {
        let repo = with_notebook();
        let agent = repo.session("look around");
        let call = run_unseen(&repo, &agent, loss);
        agent.shell("git checkout -q main");
        assert_eq!(repo.read("nb/n.ipynb"), "code\n");

        repo.restore_before(&call);
        assert_eq!(repo.read("nb/n.ipynb"), NOTEBOOK, "{loss}");
    }
}

#[test]
fn an_editing_tool_keeps_a_filtered_file_too_and_a_commit_or_stash_discards_nothing() {
    let repo = with_notebook();
    let peer = repo.session("analyse");
    let edit = peer.edit("nb/n.ipynb", "more code\noutput: 43\n");
    peer.end();

    let agent = repo.session("commit");
    agent.shell("git stash -q").assert_silent();
    agent.shell("git stash pop -q").assert_silent();
    agent.edit("nb/n.ipynb", "more code\noutput: 444\n");
    agent.shell("git commit -qam more").assert_silent();
    assert_eq!(uncommitted(&repo), [].into());
    assert!(
        repo.records("edit")
            .iter()
            .all(|edit| edit["fate"] != "discarded")
    );

    repo.cli(&format!("restore --whole --before {}", edit.id))
        .ok();
    assert_eq!(repo.read("nb/n.ipynb"), NOTEBOOK);
}

#[test]
fn the_version_of_a_clean_file_is_kept_again_once_it_has_expired() {
    let repo = with_notebook();
    repo.sh("sleep 0.05");
    let agent = repo.session("work");
    run_unseen(&repo, &agent, "true");
    repo.sh("rm ~/.hookledger/projects/*/versions/*");

    let call = run_unseen(&repo, &agent, "rm nb/n.ipynb");
    repo.restore_before(&call);
    assert_eq!(repo.read("nb/n.ipynb"), NOTEBOOK);
}

#[test]
fn a_filtered_file_too_large_for_a_version_is_backed_up_or_else_an_error() {
    let repo = Repo::with([("a", "a\n")]);
    repo.sh(
        "git config filter.head.clean 'head -c 1; cat > /dev/null'; mkdir d
        echo 'big filter=head' > d/.gitattributes; truncate -s 129M d/big
        git add -A; git commit -qm big",
    );
    let agent = repo.session("tidy up");
    assert_eq!(uncommitted(&repo), [].into());
    agent.shell("git reset -q --hard").assert_silent();

    let call = agent.insist("rm -r d");
    repo.restore_before(&call.id);
    assert_eq!(repo.path("d/big").metadata().unwrap().len(), 129 << 20);

    repo.sh("git add -A");
    let call = run_unseen(&repo, &agent, "rm d/big");
    let said = repo.cli(&format!("restore --before {call}")).failed();
    assert_has(said, &["not kept"]);
    assert!(!repo.path("d/big").exists());
}

#[test]
fn no_hook_runs_a_filter_and_a_failing_one_restores_nothing() {
    let repo = Repo::with([("a", "a\n")]);
    repo.sh(
        "git config filter.up.clean 'tr a-z A-Z'; echo 'f filter=up' > .gitattributes
        echo low > f; git add -A; git commit -qm f
        git config filter.up.clean 'touch ../ran; false'
        git config filter.up.smudge 'touch ../ran; false'",
    );
    let agent = repo.session("work");
    let call = run_unseen(&repo, &agent, "rm f");
    assert!(!repo.base.join("ran").exists());

    repo.sh("rm ~/.hookledger/projects/*/versions/*");
    repo.cli(&format!("restore --before {call}")).failed();
    assert!(!repo.path("f").exists());
}

#[test]
fn a_change_that_git_is_told_to_overlook_can_be_restored() {
    for flag in ["--skip-worktree", "--assume-unchanged"] {
        let repo = Repo::with([("conf", "shared\n"), ("other", "other\n")]);
        repo.sh(&format!(
            "git update-index {flag} conf other; echo mine > conf"
        ));
        let agent = repo.session("tidy up");

        let reset = agent.shell("git reset -q --hard");
        reset.assert_silent();
        repo.cli(&format!("restore --before {}", reset.id));
        assert_eq!(repo.read("conf"), "mine\n", "{flag}");

        for loss in ["rm conf other", "echo x > conf; echo x > other"] {
            repo.restore_before(&run_unseen(&repo, &agent, loss));
            assert_eq!(
                repo.read("conf") + &repo.read("other"),
                "mine\nother\n",
                "{flag} {loss}"
            );
        }

        repo.sh(&format!(
            "git update-index {} conf",
            flag.replace("--", "--no-")
        ));
        assert_has(agent.propose("git checkout conf").refusal, &["conf"]);
    }
}

#[test]
fn a_change_of_line_ends_alone_is_work() {
    let repo = Repo::with([
        (".gitattributes", "*.md text\n"),
        ("run.bat", "a\n"),
        ("n.md", "a\n"),
    ]);
    let agent = repo.session("tidy up");
    repo.write("run.bat", "a\r\n");
    repo.write("n.md", "a\r\n");
    assert_has(
        agent.propose("git checkout -- .").refusal,
        &["run.bat", "n.md"],
    );

    repo.restore_before(&agent.insist("git checkout -- .").id);
    assert_eq!(repo.read("run.bat") + &repo.read("n.md"), "a\r\na\r\n");
}

#[test]
fn a_symlink_that_is_checked_out_as_a_file_comes_back_as_one() {
    let repo = Repo::with([("a", "a\n")]);
    repo.sh(
        "ln -s a link; git add -A; git commit -qm link; git config core.symlinks false
        rm link; git checkout -q .",
    );
    let agent = repo.session("tidy up");
    agent.shell("git reset -q --hard").assert_silent();

    repo.restore_before(&run_unseen(&repo, &agent, "rm link"));
    assert!(!repo.path("link").is_symlink());
    assert_eq!(repo.read("link"), "a");
}

#[test]
fn the_version_of_a_clean_file_can_be_forgotten() {
    let repo = with_notebook();
    let agent = repo.session("work");
    run_unseen(&repo, &agent, "true");
    assert_ne!(repo.stored_with("output: 42"), "");

    repo.cli("forget --yes --file nb/n.ipynb").ok();
    run_unseen(&repo, &agent, "true");
    assert_eq!(repo.stored_with("output: 42"), "");
}

#[test]
fn a_filtered_file_that_git_overlooks_is_not_taken_for_edited() {
    let repo = with_notebook();
    repo.sh("git update-index --assume-unchanged nb/n.ipynb");
    let agent = repo.session("work");
    run_unseen(&repo, &agent, "touch nb/n.ipynb");
    assert_eq!(repo.records("edit").len(), 0);

    repo.restore_before(&run_unseen(&repo, &agent, "echo other > nb/n.ipynb"));
    assert_eq!(repo.read("nb/n.ipynb"), NOTEBOOK);
}

#[test]
fn the_line_ends_of_a_file_that_git_overlooks_can_be_restored() {
    let repo = Repo::with([(".gitattributes", "* text\n"), ("conf", "a\n")]);
    repo.sh("git update-index --skip-worktree conf");
    let agent = repo.session("work");

    repo.restore_before(&run_unseen(&repo, &agent, "printf 'a\\r\\n' > conf"));
    assert_eq!(repo.read("conf"), "a\n");
    repo.restore_before(&run_unseen(&repo, &agent, "rm conf"));
    assert_eq!(repo.read("conf"), "a\n");
}
