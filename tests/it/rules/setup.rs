//! The project and the agents that the rules' tests start from.

use crate::support::{Agent, Repo, assert_has};

pub const FILES: [(&str, &str); 4] = [
    ("src/auth.rs", "fn login() {}\n"),
    ("src/db.rs", ""),
    ("README.md", ""),
    (".gitignore", "target/\ndata/\n.env\n*.o\n"),
];

/// A peer with an uncommitted edit to `src/auth.rs`, and an agent that has done nothing yet.
pub fn peer_and_agent(repo: &Repo) -> (Agent<'_>, Agent<'_>) {
    let peer = repo.session("add token refresh");
    let agent = repo.session("fix the build");
    peer.edit("src/auth.rs", "fn login() {}\nfn refresh() {}\n");
    (peer, agent)
}

/// Asserts that the hook refuses the command, with each of `parts` in its reason.
#[track_caller]
pub fn assert_refused(agent: &Agent<'_>, command: &str, parts: &[&str]) {
    let refusal = agent.propose(command).refusal;
    assert_ne!(refusal, "", "`{command}` was not refused");
    assert_has(refusal, parts);
}
