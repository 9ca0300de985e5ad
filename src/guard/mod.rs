//! One file per rule: facts in, findings out. No I/O.

pub mod checks;
pub mod claim;
mod discard;
pub mod discarded;
mod facts;
mod finding;
mod history;
mod irreversible;
mod overlap;
pub mod path;
mod stale;
mod sweep;

pub use claim::Held;
pub use facts::{Facts, Hazard, Orphan, Touch, UnkeptDir};
pub use finding::{Entry, Finding};

/// Everything that the rules find in a call that is about to run, the gravest first.
pub fn before_tool(facts: &Facts<'_>) -> Vec<Finding> {
    let rules = [
        irreversible::judge,
        claim::judge,
        discard::judge,
        history::judge,
        sweep::judge,
        overlap::judge,
        stale::judge,
    ];
    rules
        .iter()
        .filter_map(|judge| judge(facts))
        .chain(path::judge(facts))
        .collect()
}
