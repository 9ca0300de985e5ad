//! Works out what a command line reads, writes and discards.
//!
//! The line is parsed and walked much as a shell would run it. Where it can go several ways, each
//! is followed in a `Scope` of its own, up to a limit. A command is read-only only if every way
//! consists of known-safe forms. All else "may write", which costs a scan and never a refusal.
//!
//! Nothing here does I/O. What only the disk can tell is asked of `Surroundings`, when needed.
//!
//! One `Walker` holds the state of the walk, and three folders give it its methods:
//!
//! - `syntax` follows the shell's grammar down to the words of each simple command.
//! - `programs` takes those words and notes what the program does, by its line in `commands`.
//! - `git` does the same for git's subcommands.

mod choices;
mod commands;
mod doubt;
mod effects;
mod git;
mod join;
mod noting;
pub mod options;
pub mod patch;
mod program;
mod programs;
mod scope;
mod surroundings;
mod syntax;
mod target;
mod variables;
mod walker;
mod ways;
mod word;

pub use doubt::Doubt;
pub use effects::{Effects, HistoryChange, How, ModeChange, Read, RefChange, Run, Write};
pub use surroundings::{FileKind, Obstacle, Surroundings};
pub use syntax::{analyze, analyze_in};
pub use target::{Filter, Glob, Status, Target};
pub use walker::Dirs;

#[cfg(test)]
mod tests;
