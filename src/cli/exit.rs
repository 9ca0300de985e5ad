//! How a command's result becomes the exit status.

use std::process::ExitCode;
use std::{fmt, io};

use anyhow::{Result, ensure};

use super::console;

/// A failure that the command has already explained.
#[derive(Debug)]
struct Reported;

impl fmt::Display for Reported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("failed")
    }
}

impl std::error::Error for Reported {}

/// Ends a command that has printed its outcome. If that was bad, it exits 1 and says no more.
pub(super) fn succeed_if(is_ok: bool) -> Result<()> {
    ensure!(is_ok, Reported);
    Ok(())
}

/// Prints the error, if there is one to print, and gives the exit status.
pub(super) fn finish(result: Result<()>) -> ExitCode {
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };

    // A reader such as `head` closes the pipe once it has all that it wants.
    if is_closed_pipe(&error) {
        return ExitCode::SUCCESS;
    }

    if !error.is::<Reported>() {
        console::complain(&format!("hookledger: {error:#}"));
    }
    ExitCode::FAILURE
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
