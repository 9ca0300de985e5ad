//! Every host's transcripts, read into one model. Each adapter brings the parser for its own.

mod files;
mod item;
pub(super) mod parser;
pub(super) mod pending;
mod reader;
pub(super) mod tail;

pub use files::{is_compressed, is_transcript, open, roots};
pub use item::{Item, ItemKind, TranscriptInfo};
pub use reader::{Reader, read_all};
