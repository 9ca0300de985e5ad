//! Follows the shell's grammar, from a whole script down to the words of each simple command.

mod braces;
mod compound;
mod expand;
mod fields;
mod loops;
mod parameter;
mod parse;
mod redirect;
mod script;
mod simple;

pub use script::{analyze, analyze_in};
