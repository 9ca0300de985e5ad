//! What a hook looks up in Codex's transcript, because the payload leaves it out.
//!
//! An ephemeral session has no transcript, so one that cannot be read answers `None` as well.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use memchr::memmem;
use serde::Deserialize;

use crate::host::setup::HostVersion;
use crate::host::transcript::tail::{TailSearch, lines_with, search_tail};
use crate::ledger::CallId;
use crate::util::disk;

/// Codex writes a line of this type as each model request ends. The quotes keep the text of a
/// message from matching, since there they are escaped.
const REQUEST_END: &[u8] = b"\"token_count\"";

/// A command that the agent polled may have ended this many requests before its post event.
const MAX_REQUESTS_BACK: usize = 16;
const MAX_SEARCHED_BYTES: u64 = 16 << 20;
const MAX_FIRST_LINE_BYTES: u64 = 4 << 20;

#[derive(Deserialize)]
struct TranscriptLine<T> {
    payload: T,
}

/// An `item_completed` event, the `CommandExecution` in it, or an older `exec_command_end`.
#[derive(Deserialize)]
struct Execution {
    item: Option<Box<Execution>>,
    id: Option<String>,
    call_id: Option<String>,
    exit_code: Option<i64>,
}

#[derive(Deserialize)]
struct SessionMeta {
    forked_from_id: Option<String>,
    cli_version: Option<String>,
}

pub(super) fn exit_code(transcript: &Path, call: &CallId, search_far: bool) -> Option<i64> {
    let requests_back = if search_far { MAX_REQUESTS_BACK } else { 1 };

    search_tail(transcript, |tail| {
        for line in lines_with(tail, call.0.as_bytes()) {
            if let Some(code) = exit_code_in(line, call) {
                return TailSearch::Found(code);
            }
        }

        if memmem::find_iter(tail, REQUEST_END).count() >= requests_back {
            TailSearch::GiveUp
        } else {
            TailSearch::LookFurtherBack
        }
    })
}

fn exit_code_in(line: &[u8], call: &CallId) -> Option<i64> {
    let line: TranscriptLine<Execution> = serde_json::from_slice(line).ok()?;
    let execution = line.payload.item.as_deref().unwrap_or(&line.payload);

    let id = execution.id.as_ref().or(execution.call_id.as_ref())?;
    if *id != call.0 {
        return None;
    }
    execution.exit_code
}

/// Whether a model request has ended since the transcript was `length` bytes long.
pub(super) fn has_request_after(transcript: &Path, length: u64) -> Option<bool> {
    let (file, size) = disk::open_regular(transcript).ok()?;

    // A file that has shrunk was replaced, so the earlier length means nothing.
    if size < length {
        return None;
    }

    let start = length.max(size.saturating_sub(MAX_SEARCHED_BYTES));
    let added = disk::read_range(&file, start, size).ok()?;
    Some(memmem::find(&added, REQUEST_END).is_some())
}

pub(super) fn forked_from(transcript: &Path) -> Option<String> {
    session_meta(transcript)?.forked_from_id
}

/// The version of the Codex that began the session.
pub(super) fn version(transcript: &Path) -> Option<HostVersion> {
    HostVersion::parse(&session_meta(transcript)?.cli_version?)
}

fn session_meta(transcript: &Path) -> Option<SessionMeta> {
    let (file, _) = disk::open_regular(transcript).ok()?;
    let mut first_line = Vec::new();
    BufReader::new(file.take(MAX_FIRST_LINE_BYTES))
        .read_until(b'\n', &mut first_line)
        .ok()?;

    let line: TranscriptLine<SessionMeta> = serde_json::from_slice(&first_line).ok()?;
    Some(line.payload)
}
