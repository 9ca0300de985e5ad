//! From findings to a decision, by each rule's mode and what the actor was told before.
//!
//! Deciding does no I/O, and takes the time as an argument.

mod before_tool;
mod later;

pub use before_tool::{Decision, Ruling, decide};
pub use later::{TurnDecision, decide_after_tool, decide_at_turn_end};

#[cfg(test)]
mod tests;
