//! A command is judged on every way that it can go, and a refusal says which way it means.

use super::setup::{FILES, assert_refused, peer_and_agent};
use crate::support::Repo;

#[test]
fn a_cd_that_may_fail_is_named_with_the_safe_spelling() {
    let repo = Repo::with(FILES);
    let (_, agent) = peer_and_agent(&repo);

    let advice = ["src/auth.rs", "if `cd build` fails", "`cd build && …`"];
    assert_refused(&agent, "cd build; rm -rf *", &advice);
    assert_refused(&agent, "cd build\ngit checkout .", &advice);
    assert_refused(&agent, "make && mkdir build; cd build; rm -rf *", &advice);
    let clone = "git clone ../nosuch copy; cd copy; rm -rf .git";
    assert_refused(&agent, clone, &["if `cd copy` fails", "history in .git"]);

    repo.sh("mkdir empty");
    assert_refused(&agent, "rm -r empty; cd empty; rm -rf *", &["`cd empty`"]);
    assert_refused(&agent, "make && cd empty; rm -rf *", &["before `cd empty`"]);
    for safe in [
        "cd empty; rm -rf *",
        "cd build && rm -rf *",
        "cd build || exit 1; rm -rf *",
        "cd build || { echo no; exit 3; }; rm -rf *",
        "set -e; cd build; rm -rf *",
        "mkdir -p a/b; cd a/b; rm -rf *",
        "[ -d build ] || mkdir build; cd build; rm -rf *",
        "if [ -d build ]; then cd build; rm -rf *; fi",
        "cd build; if [ $? -ne 0 ]; then exit; fi; rm -rf *",
        "cd \"$(mktemp -d)\"; rm -rf *",
        "D=/tmp/x-$$; mkdir -p \"$D\"; cd \"$D\"; rm -rf *",
    ] {
        assert_eq!(agent.propose(safe).refusal, "", "{safe}");
    }
}

#[test]
fn a_variable_that_may_be_empty_is_judged_empty_too() {
    let repo = Repo::with(FILES);
    let agent = repo.session("clean up");

    let advice = ["if $STAGE is empty", "wipe /", "${STAGE:?}"];
    for command in [
        "rm -rf \"$STAGE\"/*",
        "STAGE=$(cat where); rm -rf $STAGE/*",
        "read STAGE; rm -rf \"$STAGE/\"",
        "make && STAGE=out; rm -rf \"$STAGE\"/*",
    ] {
        assert_refused(&agent, command, &advice);
    }
    assert_refused(&agent, "D=out; sh -c 'rm -rf \"$D\"/*'", &["$D is empty"]);
    let refusal = agent.propose("rm -rf $STAGE/*").refusal;
    assert_eq!(
        refusal.matches("if $STAGE is empty").count(),
        1,
        "{refusal}"
    );
    assert_refused(&agent, "cd $D && rm -rf *", &["home directory"]);
    let resolved = "D=\"\"; D=$(cd \"$D\" && pwd -P); rm -rf \"$D\"";
    assert_refused(&agent, resolved, &["whole repository"]);
    assert_refused(&agent, "trap 'rm -rf \"$HOME\"' EXIT", &["home directory"]);

    for safe in [
        "rm -rf \"${STAGE:?}\"/*",
        ": \"${STAGE:?}\"; rm -rf \"$STAGE\"/*",
        "set -u; rm -rf \"$STAGE\"/*",
        "rm -rf \"${STAGE:-out}\"/*",
        "[ -n \"$STAGE\" ] && rm -rf \"$STAGE\"/*",
        "if [[ -z $STAGE ]]; then exit 1; fi; rm -rf \"$STAGE\"/*",
        "case $STAGE in '') exit;; esac; rm -rf \"$STAGE\"/*",
        "export HOME=$(mktemp -d); make; rm -rf \"$HOME\"",
        "trap 'rm -rf \"$T\"/*' EXIT; T=$(mktemp -d); make",
        "cat list | while read d; do rm -rf \"$d\"/*; done",
        "rm -rf \"$TMPDIR\"/*",
    ] {
        assert_eq!(agent.propose(safe).refusal, "", "{safe}");
    }
}

#[test]
fn a_discard_is_seen_behind_any_value_that_a_word_can_have() {
    let repo = Repo::with(FILES);
    let (_, agent) = peer_and_agent(&repo);

    for command in [
        "RUN=; [ -n \"$DRY\" ] && RUN=echo; $RUN git checkout .",
        "step(){ shift; \"$@\"; }; step t git reset --hard",
        "c=ls; printf -v c %s rm; $c src/auth.rs",
        "set -- rm src/auth.rs; \"$@\"",
        "f=a; if make; then f=src/auth.rs; else f=b; fi; rm $f",
        "c=ls; while make; do $c src/auth.rs; c=rm; done",
        "c=rm; f(){ local c=ls; }; f; $c src/auth.rs",
        "alias ls='rm -r'\nls src",
        "files=(a src/auth.rs); rm \"${files[@]}\"",
        "f=src/auth.rs.bak; rm \"${f%.bak}\"",
        "command cd src; rm auth.rs",
        "rm src/[[:lower:]]uth.rs",
        "find . -iname 'AUTH.*' -delete",
        "rm -r !(README.md)",
    ] {
        assert_refused(&agent, command, &["src/auth.rs"]);
    }
}

#[test]
fn a_write_in_doubt_is_not_recorded_as_the_calls_own() {
    let repo = Repo::with(FILES);
    let agent = repo.session("build");

    agent.pretend("./configure; cd out; echo x > README.md", 0);

    let calls = repo.records("call");
    let writes = calls[0]["writes"].as_array().unwrap();
    assert_eq!(writes.len(), 1, "{writes:?}");
    assert!(writes[0].to_string().contains("out/README.md"));
}
