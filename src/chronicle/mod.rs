//! Every past session of both hosts: indexed, searched, shown and exported, with no model call.

mod excerpt;
pub mod export;
pub mod forget;
mod index;
pub mod past;
mod refresh;
pub mod report;
pub mod search;
mod session;
mod sources;
pub mod summary;

pub use index::Chronicle;
pub use session::PastSession;
pub use sources::any_transcripts;
