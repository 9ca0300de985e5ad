//! The hook formats that Codex and Claude Code share. An adapter uses as much of them as fits.

mod envelope;
pub(super) mod hooks_file;
mod output;

pub(super) use envelope::Envelope;
pub(super) use output::{encode, encode_bare_refusal};
