//! A command line → what it reads, writes and discards. No I/O.
//!
//! The line is parsed and walked much as a shell would run it, following `cd`, variables and
//! wrappers. [`commands`] says what each program does with its operands. Whatever is not
//! understood "may write", which costs a scan and never a wrong refusal.

mod args;
mod commands;
mod effects;
mod expand;
mod find;
mod git;
mod git_history;
mod numbers;
pub mod patch;
mod programs;
mod scripts;
mod target;
mod walk;
mod word;

pub use effects::{Effects, GitScope, HistoryChange, How, Read, RefChange, Run, Write};
pub use target::{Filter, Glob, Status, Target};

/// The directories that a command can name without spelling them.
#[derive(Clone, Copy)]
pub struct Dirs<'a> {
    pub cwd: &'a str,
    pub home: Option<&'a str>,
    /// What `git rev-parse --show-toplevel` prints.
    pub top: &'a str,
}

/// What `command` would do.
pub fn analyze(command: &str, dirs: Dirs<'_>) -> Effects {
    let mut walker = walk::Walker::new(dirs);
    walker.script(
        command,
        walk::Flow {
            input: &word::Stream::Unknown,
            decides: true,
        },
    );
    Effects {
        leaves_stash: !walker.stashes.is_empty(),
        ..walker.effects
    }
}

#[cfg(test)]
mod tests;
