//! Hook programs for coding agents that share one ledger for each repository.
//!
//! The public API is what you need in order to write a hook of your own.
//!
//! | Module | What it gives you |
//! |---|---|
//! | [`hook`] | [`hook::main`], which runs your handler as a hook that always exits 0 |
//! | [`host`] | The event, in the same terms for every host, and the reply |
//! | [`project`] | The worktree where the session began |
//! | [`ledger`] | What is known of each session in it |
//!
//! In the repository, `examples/goal-reminder.rs` is a whole hook, and `docs/architecture.md`
//! describes the layers behind this API.
#![warn(missing_docs)]

// The faces.
#[doc(hidden)]
pub mod cli;
pub mod hook;
mod mcp;
mod views;

// The features.
mod briefing;
mod checks;
mod chronicle;
mod consult;
mod cooperate;
mod guard;
mod install;
mod notes;
mod sync;
mod undo;

// The model.
mod changes;
pub mod project;
mod session;

// The foundations.
pub mod host;
pub mod ledger;
mod settings;
mod shell;
mod util;
mod worktree;

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
