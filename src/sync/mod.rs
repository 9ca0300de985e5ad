//! Codex's skills and agents, made from Claude Code's commands, skills and agents.

mod agent;
mod convert;
mod files;
mod find;
mod front_matter;
mod losses;
mod plan;
mod skill;

pub use find::find_agent;
pub use plan::SyncPlan;
