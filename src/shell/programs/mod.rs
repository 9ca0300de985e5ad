//! Notes what one program does, given its words.
//!
//! `run` looks the program up in the table of commands, and hands it to the file for its role.

mod builtins;
pub(super) mod copy;
mod find;
mod hookledger;
mod invocation;
mod readers;
mod run;
mod scripts;
mod wrappers;
mod writers;
