//! The project's shared list of tasks. Starting one is atomic, and claims its paths.

mod change;
mod wording;

pub use change::{TaskChanges, add, finish, remove, start, update};
pub use wording::{NONE_OPEN, as_json, as_markdown, describe, line, status_text};
