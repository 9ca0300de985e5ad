//! Notes what one program does, given its words.
//!
//! `run` looks the program up in the table of commands, and hands it to the file for its role.

mod archives;
mod builtins;
mod conditions;
pub(super) mod copy;
mod directory;
mod find;
mod hookledger;
mod invocation;
mod printers;
mod readers;
mod run;
mod scripts;
mod wrappers;
mod writers;
