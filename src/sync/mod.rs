//! Codex's skills and agents, made from Claude Code's commands and agents.

mod agent;
mod files;
mod find;
mod front_matter;
mod plan;
mod skill;

pub use find::find_agent;
pub use plan::SyncPlan;
