//! `export.auto`: the transcript is saved at each compaction and turn's end.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::Hook;
use crate::chronicle::export;

/// A longer transcript is left to another process, so that the agent does not wait for it.
const MAX_INLINE_BYTES: u64 = 1 << 20;

impl Hook<'_> {
    pub(super) fn export(&self) -> Result<()> {
        let home = &self.project.home;
        let is_wanted =
            self.user_settings.user.export.auto && home.is_writable() && self.event.agent.is_none();
        let Some(path) = self
            .event
            .transcript
            .as_ref()
            .filter(|path| is_wanted && path.exists())
        else {
            return Ok(());
        };
        if path.metadata()?.len() <= MAX_INLINE_BYTES {
            return export::save_transcript(home, self.event.host, path);
        }
        let mut command = Command::new(std::env::current_exe()?.with_file_name("hookledger"));
        command
            .args(["export", "--host", self.event.host.as_str(), "--home"])
            .arg(home.dir())
            .arg("--transcript")
            .arg(path);
        let started = command
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        started
            .map(drop)
            .context("cannot start `hookledger export`")
    }
}
