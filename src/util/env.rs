//! Reading the environment, and the names of the variables. A host's own are in its adapter.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::bail;

use super::platform::is_executable;

pub const HOME: &str = "HOME";
pub const PATH: &str = "PATH";
pub const XDG_CONFIG_HOME: &str = "XDG_CONFIG_HOME";
pub const HOOKLEDGER_HOME: &str = "HOOKLEDGER_HOME";
/// `debug` makes each hook write a trace of its steps.
pub const HOOKLEDGER_LOG: &str = "HOOKLEDGER_LOG";

/// Set in the Codex that `consult` and `summarize` start, so that it is not recorded and starts
/// no other.
pub const HOOKLEDGER_CHILD: &str = "HOOKLEDGER_CHILD";
pub const CODEX_TIMEOUT: &str = "CODEX_TIMEOUT";
pub const CODEX_SKIP_GIT_CHECK: &str = "CODEX_SKIP_GIT_CHECK";
pub const PAGER: &str = "PAGER";
pub const LESS: &str = "LESS";

/// The variable's value; an empty one counts as unset.
#[expect(
    clippy::disallowed_methods,
    reason = "the one place that reads the environment"
)]
pub fn get(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

pub fn text(name: &str) -> Option<String> {
    get(name)?.into_string().ok()
}

pub fn path(name: &str) -> Option<PathBuf> {
    std::path::absolute(get(name)?).ok()
}

pub fn user_home() -> Option<PathBuf> {
    path(HOME).or_else(std::env::home_dir)
}

/// The directory that `variable` names, or else `default` in the user's home.
pub fn dir_or_default(variable: &str, default: &str) -> anyhow::Result<PathBuf> {
    if let Some(dir) = path(variable) {
        return Ok(dir);
    }
    match user_home() {
        Some(user_home) => Ok(user_home.join(default)),
        None => bail!("neither {variable} nor HOME is set"),
    }
}

/// Each executable file called `program` on `PATH`, in order.
pub fn programs(program: &str) -> impl Iterator<Item = PathBuf> {
    let dirs: Vec<PathBuf> = std::env::split_paths(&get(PATH).unwrap_or_default()).collect();
    dirs.into_iter()
        .map(move |dir| dir.join(program))
        .filter(|path| is_executable(path))
}
