//! Tiny hook programs for Codex and Claude Code that share one ledger per repository.
//!
//! ```text
//! stdin ─ host::decode ─ Event ─ observe (shell, worktree) ─┐
//!                                                           ├─ rules ─ Findings ─ Reply ─ stdout
//!                           ledger: lock, read state ───────┘     └──── ledger: append, unlock
//! ```
//!
//! Imports point one way, down this table.
//!
//! | Module | Job |
//! |---|---|
//! | [`cli`], `mcp` | Two thin faces: the command for people, and the server for agents |
//! | [`hook`] | What happens on each event |
//! | `service`, `sync` | Asking Codex; making its skills and agents from Claude Code's |
//! | `install` | Editing the hosts' files; `doctor` |
//! | `briefing` | What a starting or compacted agent is told |
//! | `chronicle` | Past sessions: the index, search, exports and summaries |
//! | `cooperate`, `notes` | Claims, messages, tasks and handovers; memory without a model |
//! | `checks` | Telling a check when it runs, and whether it still holds |
//! | `status`, `restore`, `upkeep` | Who has what; putting files back; expiry |
//! | `observe` | What changed on disk, and who changed it |
//! | `rules` | Facts in, findings out; no I/O |
//! | [`project`], [`settings`] | A worktree with its ledger; the two settings files |
//! | [`host`] | Each host's wire format |
//! | [`ledger`] | Records, the journal, the lock, and the state folded from records |
//! | [`worktree`] | Finding the repository, scanning it, keeping versions |
//! | [`shell`] | A command line → what it reads, writes and discards; no I/O |
//! | [`base`] | Paths, text, time, redaction and the platform |

mod briefing;
mod changes;
mod checks;
mod chronicle;
pub mod cli;
mod consult;
mod cooperate;
mod guard;
pub mod hook;
pub mod host;
mod install;
pub mod ledger;
mod mcp;
mod notes;
pub mod project;
mod session;
pub mod settings;
pub mod shell;
mod sync;
mod undo;
pub mod util;
mod views;
pub mod worktree;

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
