//! Works out what a command line reads, writes and discards, without any I/O.
//!
//! The line is parsed and walked much as a shell would run it, following `cd`, variables and
//! wrappers. Whatever is not understood "may write", which costs a scan and never a wrong refusal.
//!
//! One `Walker` holds the state of the walk, and three folders give it its methods:
//!
//! - `syntax` follows the shell's grammar down to the words of each simple command.
//! - `programs` takes those words and notes what the program does, by its line in `commands`.
//! - `git` does the same for git's subcommands.

mod commands;
mod effects;
mod git;
pub mod options;
pub mod patch;
mod programs;
mod syntax;
mod target;
mod walker;
mod word;

pub use effects::{Effects, HistoryChange, How, Read, RefChange, Run, Write};
pub use syntax::analyze;
pub use target::{Filter, Glob, Status, Target};
pub use walker::Dirs;

#[cfg(test)]
mod tests;
