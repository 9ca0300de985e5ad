//! The user's settings and the team's, and what they come to for one project.
//!
//! | File | Job |
//! |---|---|
//! | `file`, `rule` | The shape of a settings file |
//! | `parse`, `broken_lines`, `bad_entries`, `mistake` | Telling valid entries from mistakes |
//! | `reading` | What is in force while a file has mistakes |
//! | `source`, `cache`, `cache_v1` | Finding the files, and parsing them only when they change |
//! | `effective` | The user's file and the team's together |

mod bad_entries;
mod broken_lines;
mod cache;
mod cache_v1;
mod effective;
mod file;
mod mistake;
mod parse;
mod reading;
mod rule;
mod source;
#[cfg(test)]
mod tests;

pub use effective::Settings;
pub use file::{Check, Model, PathEntry};
pub use rule::{Mode, Rule};
pub use source::TEAM_FILE;
