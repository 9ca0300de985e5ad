//! What `diff` and `blame` show of secrets.

use crate::support::{Repo, assert_has, assert_lacks};

const BODY: &str = "c2hvcnQgbGluZQ";

fn key() -> String {
    let label = "RSA PRIVATE KEY";
    format!(
        "-----BEGIN {label}-----\nMIIEowIBAAKCAQEAu1SU1LfVLPHCozMxH2Mo4lgOEePzNm0tRgeLezV6ffAt0gun\n{BODY}\n-----END {label}-----\n"
    )
}

#[test]
fn blame_redacts_a_key_of_several_lines_and_keeps_the_numbers() {
    let repo = Repo::with([("f", "first\n")]);
    repo.session("add it")
        .edit("f", &format!("first\n{}last\n", key()));

    assert_lacks(repo.cli("blame f").ok(), &[BODY]);
    assert_has(repo.cli("blame f:6").ok(), &["last"]);
}

#[test]
fn a_redacted_patch_cannot_be_applied() {
    for name in ["f", "a f"] {
        let repo = Repo::with([(name, &format!("first\n{}", key()))]);
        let agent = repo.session("drop it");
        agent.edit(name, "first\n");

        agent.shell("hookledger diff > ../patch");
        assert_has(repo.read("../patch"), &["(secrets redacted)"]);
        repo.try_sh("git apply -R ../patch").failed();
        assert_eq!(repo.read(name), "first\n");
    }
}
