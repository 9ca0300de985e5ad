//! Seeing a repository as git does, and keeping what git could not give back.

mod bulk;
mod differential;
mod filters;
mod layouts;
mod settings;

use std::collections::BTreeSet;

use crate::support::{Agent, Repo};

/// The files that `hookledger status` lists.
pub fn uncommitted(repo: &Repo) -> BTreeSet<String> {
    let status = repo.json("status");
    let files = status["uncommitted"].as_array().unwrap().iter();
    files
        .map(|file| file["path"].as_str().unwrap().to_owned())
        .collect()
}

/// Runs `script` from a file, so that only the scans around the call can know what it does.
/// Gives the call's id.
#[track_caller]
fn run_unseen(repo: &Repo, agent: &Agent<'_>, script: &str) -> String {
    repo.write("../script.sh", script);
    let call = agent.shell(&format!("bash -e {}/script.sh", repo.base.display()));
    assert!(call.ran(), "{}", call.before.refusal);
    call.id
}

fn bytes_in_versions(repo: &Repo) -> u64 {
    let Ok(versions) = repo.ledger_dir().join("versions").read_dir() else {
        return 0;
    };
    versions
        .map(|file| file.unwrap().metadata().unwrap().len())
        .sum()
}
