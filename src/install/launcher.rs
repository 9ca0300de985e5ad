//! The commands by which a host starts our programs.
//!
//! A host may hash a hook's command for trust, so these must stay the same between releases.

use std::env::current_exe;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::host;
use crate::host::setup::manifest::PATH_LOOKUP;
use crate::ledger::{Home, Host};
use crate::util::env;
use crate::util::text::shell_word;

/// The program whose presence stands for that of all the hook programs.
pub(super) const SAMPLE_PROGRAM: &str = "hookledger-pre-tool";

/// A command for this machine, with the program's full path.
pub(super) fn private_command(program: &Path, host: Host, home: &Home) -> Result<String> {
    let mut command = shell_word(&utf8(program)?) + &host_option(host);
    if let Some(dir) = moved_home(home)? {
        command += &format!(" --home {}", shell_word(&dir));
    }
    Ok(command)
}

/// A command for a file that the team shares. It is silent where the program is not on `PATH`.
pub(super) fn shared_command(program: &str, host: Host) -> String {
    let host = host_option(host);
    format!("{PATH_LOOKUP}{program} >/dev/null && exec {program}{host} || true")
}

pub(super) fn is_shared_command(command: &str) -> bool {
    command.starts_with(PATH_LOOKUP)
}

/// The ledger's directory that a hook's command names, if it names one.
pub(super) fn home_in(command: &str) -> Option<PathBuf> {
    let words = shlex::split(command)?;
    let option = words.iter().position(|word| word == "--home")?;
    words.get(option + 1).map(PathBuf::from)
}

/// ` --host NAME`, or nothing for the default host.
pub(super) fn host_option(host: Host) -> String {
    if host == host::DEFAULT {
        String::new()
    } else {
        format!(" --host {host}")
    }
}

/// The arguments of `hookledger` as an MCP server.
pub(super) fn mcp_args(home: &Home) -> Result<Vec<String>> {
    let mut args = vec!["mcp".to_owned()];
    if let Some(dir) = moved_home(home)? {
        args.extend(["--home".to_owned(), dir]);
    }
    Ok(args)
}

/// A host passes on few of its environment variables, so a moved ledger is named in the command.
fn moved_home(home: &Home) -> Result<Option<String>> {
    if home.is_default() {
        return Ok(None);
    }
    utf8(home.dir()).map(Some)
}

pub(super) fn utf8(path: &Path) -> Result<String> {
    let text = path
        .to_str()
        .with_context(|| format!("{} is not UTF-8, so no host could read it", path.display()))?;
    Ok(text.to_owned())
}

/// The directory of the installed programs.
///
/// A package manager links a versioned directory into `PATH`. The link's directory is then used,
/// because it outlasts an upgrade.
pub(super) fn program_dir() -> Result<PathBuf> {
    let running = current_exe()
        .and_then(|path| path.canonicalize())
        .context("cannot tell where hookledger is installed")?;

    let on_path = env::programs("hookledger").find(|path| {
        let is_running = path.canonicalize().is_ok_and(|real| real == running);
        is_running && path.is_absolute() && path.with_file_name(SAMPLE_PROGRAM).exists()
    });

    let program = on_path.unwrap_or(running);
    let dir = program.parent().context("hookledger has no directory")?;
    Ok(dir.to_owned())
}
