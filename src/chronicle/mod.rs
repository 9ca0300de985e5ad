//! Every past session of both hosts: indexed, searched, shown and exported, with no model call.

mod batch;
mod database;
mod document;
mod excerpt;
pub mod export;
pub mod forget;
mod forgotten;
mod index;
mod lookup;
pub mod past;
mod refresh;
pub mod report;
pub mod search;
mod session;
mod snippet;
mod sources;
pub mod summary;

pub use index::Chronicle;
pub use session::PastSession;
pub use sources::any_transcripts;
