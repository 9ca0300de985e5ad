//! `errors.jsonl`: the hooks' own failures, which `doctor` shows.

use std::fs;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::home::Home;
use crate::util::disk;
use crate::util::log_file;
use crate::util::time::Timestamp;

const MAX_LOG_BYTES: u64 = 256 << 10;

/// One failure of a hook.
#[derive(Debug, Serialize, Deserialize)]
pub struct HookError {
    pub at: Timestamp,
    pub program: String,
    pub message: String,
}

impl HookError {
    /// As it stands in the log, with its newline.
    pub fn line(&self) -> String {
        // Every field has a JSON form.
        serde_json::to_string(self).unwrap_or_default() + "\n"
    }
}

impl Home {
    pub(crate) fn trace_log(&self) -> PathBuf {
        self.dir().join("trace.log")
    }

    pub fn error_log(&self) -> PathBuf {
        self.dir().join("errors.jsonl")
    }

    pub fn log_error(&self, error: &HookError) -> io::Result<()> {
        log_file::append(&self.error_log(), &error.line(), MAX_LOG_BYTES)
    }

    /// The oldest first. A torn line is left out.
    pub fn errors(&self) -> io::Result<Vec<HookError>> {
        let log = disk::if_present(fs::read(self.error_log()))?.unwrap_or_default();
        let lines = log.split(|byte| *byte == b'\n');
        Ok(lines
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect())
    }
}
