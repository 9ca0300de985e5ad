//! Work that takes too long for a hook, and is left to a process that the agent does not wait for.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::chronicle::export;
use crate::host::Event;
use crate::ledger::Home;
use crate::project::Project;
use crate::settings::Settings;

/// The option with which a hook program runs a rebuild in place of answering an event.
pub(super) const REBUILD_OPTION: &str = "--rebuild";
/// A transcript up to this size is exported by the hook itself.
const MAX_INLINE_EXPORT_BYTES: u64 = 1 << 20;

/// Brings the project's saved views up to date, unless some process is doing so already.
pub(super) fn rebuild(project: &Project) -> Result<()> {
    let ledger = &project.ledger;
    if !ledger.is_writable() || ledger.is_catching_up() {
        return Ok(());
    }
    let start = || {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg("--home")
            .arg(project.home.dir())
            .arg(REBUILD_OPTION)
            .arg(ledger.dir());
        detach(command)
    };
    start().context("cannot start the rebuild of the ledger's state")
}

/// `export.auto`: saves the main agent's transcript as it is now.
pub(super) fn export_if_wanted(home: &Home, event: &Event, settings: &Settings) -> Result<()> {
    if !settings.user.export.auto || !home.is_writable() || event.agent.is_some() {
        return Ok(());
    }
    let Some(transcript) = event.transcript.as_ref().filter(|path| path.exists()) else {
        return Ok(());
    };
    if transcript.metadata()?.len() <= MAX_INLINE_EXPORT_BYTES {
        return export::save_transcript(home, event.host, transcript);
    }

    let mut command = Command::new(std::env::current_exe()?.with_file_name("hookledger"));
    command.args(["export", "--host", event.host.as_str()]);
    command
        .arg("--home")
        .arg(home.dir())
        .arg("--transcript")
        .arg(transcript);
    detach(command).context("cannot start `hookledger export`")
}

/// The host waits for the hook's pipes to close, and may kill its process group.
fn detach(mut command: Command) -> io::Result<()> {
    command
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command.spawn().map(drop)
}
