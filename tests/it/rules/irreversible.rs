//! Commands whose effect cannot be undone wait for a person.

use std::fs::File;

use super::setup::{FILES, assert_refused};
use crate::support::{Repo, assert_has};

/// The code in a refusal's `hookledger allow CODE`.
fn allow_code(refusal: &str) -> &str {
    refusal
        .split('`')
        .filter_map(|part| part.strip_prefix("hookledger allow "))
        .find(|code| code.len() == 6)
        .unwrap()
}

#[test]
fn what_cannot_be_undone_waits_for_a_person() {
    let repo = Repo::with(FILES);
    let agent = repo.session("clean up");

    let assert_refused_twice = |command: &str, reason: &str| {
        assert_refused(&agent, command, &[reason, "hookledger allow"]);
        agent.end_model_request();
        assert_refused(&agent, command, &[reason]);
    };
    assert_refused_twice("rm -rf ~", "home directory");
    assert_refused_twice("rm -rf \"$HOME\"/*", "home directory");
    assert_refused_twice("sudo rm -rf --no-preserve-root /", "wipe /");
    assert_refused_twice("cd / && rm -rf *", "wipe /");
    assert_refused_twice("dd if=/dev/zero of=/dev/sda", "device /dev/sda");
    assert_refused_twice("mkfs.ext4 /dev/nvme0n1p2", "device");
    assert_refused_twice("cd .. && rm -rf project", "whole repository");
    assert_refused_twice("rm -rf .git", ".git");
    assert_refused_twice("rm -rf .[!.]* *", ".git");
    assert_refused_twice("find . -type f -delete", ".git");
    assert_refused_twice("rm -rf ~/.hookledger", "versions");
    assert_refused_twice("git push --force origin main", "origin/main");
    assert_refused_twice("git push origin +HEAD:master", "origin/master");
    assert_refused_twice("git push -f", "origin/main");
    assert_refused_twice("env hookledger -C . allow abc", "for the user");
    assert_refused_twice("hookledger uninstall-hooks", "for the user");

    for harmless in [
        "rm -rf ~/scratch /tmp/x",
        "rm -f .git/index.lock",
        "git push origin main",
        "git push -f origin feature",
        "dd if=/dev/zero of=/dev/null",
        "echo 'rm -rf /'",
    ] {
        agent.propose(harmless).assert_silent();
    }

    // The person allows the command from any directory, and only for the session that asked.
    let refusal = agent.propose("git push -f").refusal;
    let code = allow_code(&refusal);
    repo.cli(&format!("-C ../home allow {code}")).ok();
    agent.propose("git push -f").assert_silent();
    assert_refused(&repo.session("another"), "git push -f", &["origin/main"]);

    let unknown_code = repo.cli("allow 123456").failed();
    assert_has(unknown_code, &["no refusal has the code"]);
}

#[test]
fn work_that_is_too_large_for_a_version_is_named_and_kept_before_a_discard() {
    let repo = Repo::with(FILES);
    let video = File::create(repo.path("video.raw")).unwrap();
    video.set_len(200 << 20).unwrap();
    let agent = repo.agent("codex");

    let notice = agent.start("startup").notice;
    assert_has(notice, &["not kept (larger than 128 MiB): video.raw"]);

    assert_refused(&agent, "git clean -f", &["video.raw   200 MiB"]);
    let call = agent.insist("git clean -f");
    assert_has(call.notice(), &["They were kept"]);
    repo.restore_before(&call.id);
    assert_eq!(repo.path("video.raw").metadata().unwrap().len(), 200 << 20);

    // A link does not outlive a write in place, so this could not be undone.
    let reason = ["could not be kept", "hookledger allow"];
    assert_refused(&agent, "echo > video.raw", &reason);
}
