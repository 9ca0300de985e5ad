//! Notes: memory without a model. They come back when a prompt or a file calls for them.

mod decision;
mod decision_export;
mod decision_files;
mod operations;
mod rank;
mod recall;
mod reminder;
mod views;

pub use decision_export::export;
pub use operations::{add, remove};
pub use recall::{Recalled, for_briefing, for_prompt, search};
pub use reminder::Reminder;
pub use views::{NoteIndex, NotePage, NotesAt, StoredNote};
