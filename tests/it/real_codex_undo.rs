//! `undo` and its kin in the real Codex, from inside its sandbox.

use crate::support::codex::{patch, say, shell};
use crate::support::{Repo, assert_has};

#[test]
#[ignore = "needs Codex"]
fn codex_takes_back_its_own_turn_in_the_sandbox_and_hears_when_the_person_does() {
    let repo = Repo::outside_tmp([("f", "1\n2\n3\n")]).with_codex();
    let first = repo.codex(
        &["change two"],
        vec![patch("*** Update File: f\n@@\n-2\n+two"), say("Done.")],
    );
    let session = first.session();
    repo.append("f", "mine\n");

    let steps = vec![
        shell("hookledger diff"),
        shell("hookledger blame f"),
        shell("hookledger undo"),
    ];
    let second = repo.codex(&["resume", &session, "take that back"], steps);
    assert_has(
        second.last_input(),
        &["+two", "Took back", "kept the lines of the user"],
    );
    assert_eq!(repo.read("f"), "1\n2\n3\nmine\n");

    repo.codex(
        &["resume", &session, "no, keep it"],
        vec![shell("hookledger redo")],
    );
    assert_eq!(repo.read("f"), "1\ntwo\n3\nmine\n");

    repo.cli("undo").ok();
    let last = repo.codex(&["resume", &session, "go on"], vec![]);
    assert_has(
        last.input(0),
        &["the user took back your turn \"change two\""],
    );
}
