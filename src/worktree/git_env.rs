//! Where git looks for its settings and for the repository, as its variables say.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::util::path::resolve;
use crate::util::{env, fingerprint};

pub(super) const DIR: &str = "GIT_DIR";
pub(super) const WORK_TREE: &str = "GIT_WORK_TREE";
const CONFIG_GLOBAL: &str = "GIT_CONFIG_GLOBAL";
const CONFIG_SYSTEM: &str = "GIT_CONFIG_SYSTEM";
const CONFIG_NOSYSTEM: &str = "GIT_CONFIG_NOSYSTEM";
const CONFIG_COUNT: &str = "GIT_CONFIG_COUNT";
const ATTR_NOSYSTEM: &str = "GIT_ATTR_NOSYSTEM";

/// The variables that say where settings are, and how many are given in the environment itself.
const SETTINGS_VARIABLES: [&str; 7] = [
    env::HOME,
    env::XDG_CONFIG_HOME,
    CONFIG_GLOBAL,
    CONFIG_SYSTEM,
    CONFIG_NOSYSTEM,
    CONFIG_COUNT,
    ATTR_NOSYSTEM,
];

/// Each variable that is set and bears on git's settings, with its value.
pub(super) fn settings_variables() -> Vec<(String, OsString)> {
    let mut variables = Vec::new();
    for name in SETTINGS_VARIABLES {
        if let Some(value) = env::get(name) {
            variables.push((name.to_owned(), value));
        }
    }

    let count = env::text(CONFIG_COUNT).and_then(|count| count.parse().ok());
    for number in 0..count.unwrap_or(0_usize) {
        let key_name = format!("GIT_CONFIG_KEY_{number}");
        let Some(key) = env::get(&key_name) else {
            break;
        };
        let value_name = format!("GIT_CONFIG_VALUE_{number}");
        let value = env::get(&value_name).unwrap_or_default();
        variables.push((key_name, key));
        variables.push((value_name, value));
    }
    variables
}

/// Differs between two processes whose environments give git different settings.
pub(super) fn settings_key() -> u64 {
    fingerprint(&settings_variables())
}

pub(super) fn system_settings_file() -> Option<PathBuf> {
    if is_true(CONFIG_NOSYSTEM) {
        return None;
    }
    Some(env::path(CONFIG_SYSTEM).unwrap_or_else(|| system_dir().join("gitconfig")))
}

pub(super) fn system_attributes_file() -> Option<PathBuf> {
    if is_true(ATTR_NOSYSTEM) {
        return None;
    }
    Some(system_dir().join("gitattributes"))
}

/// The repository that the environment gives for the worktree at `root`, which then needs no
/// `.git`. People keep their home directory's files in git this way.
pub(super) fn git_dir_of(root: &Path) -> Option<PathBuf> {
    let git_dir = env::path(DIR)?;
    let work_tree = env::path(WORK_TREE)?;
    (resolve(&work_tree) == root).then(|| resolve(&git_dir))
}

/// The weakest first.
pub(super) fn user_settings_files() -> Vec<PathBuf> {
    if let Some(file) = env::path(CONFIG_GLOBAL) {
        return vec![file];
    }

    let mut files = Vec::new();
    if let Some(dir) = user_settings_dir() {
        files.push(dir.join("config"));
    }
    if let Some(user_home) = env::user_home() {
        files.push(user_home.join(".gitconfig"));
    }
    files
}

pub(super) fn user_settings_dir() -> Option<PathBuf> {
    let config_dir = match env::path(env::XDG_CONFIG_HOME) {
        Some(dir) => dir,
        None => env::user_home()?.join(".config"),
    };
    Some(config_dir.join("git"))
}

/// A git that is installed under a prefix of its own, as by Homebrew, has its `etc` there.
fn system_dir() -> PathBuf {
    let git = env::programs("git").next();
    let prefix = git.as_deref().and_then(|git| git.ancestors().nth(2));
    match prefix {
        Some(prefix) if prefix.join("etc/gitconfig").is_file() => prefix.join("etc"),
        _ => PathBuf::from("/etc"),
    }
}

fn is_true(variable: &str) -> bool {
    let value = env::get(variable).and_then(|value| gix_config::Boolean::try_from(value).ok());
    value.is_some_and(|value| value.0)
}
