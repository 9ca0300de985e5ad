//! Finding and reading the settings files of Claude Code, at every level.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::IDENTITY;
use crate::util::disk;
use crate::util::json_file::JsonFile;
use crate::util::path::friendly;

pub(super) const USER_FILE: &str = "settings.json";
pub(super) const SHARED_FILE: &str = ".claude/settings.json";
pub(super) const LOCAL_FILE: &str = ".claude/settings.local.json";

const MANAGED_DIR: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};

pub(super) struct SettingsFile {
    pub path: PathBuf,
    /// The directory that the paths in it are relative to.
    pub base: PathBuf,
    /// An administrator wrote it.
    pub is_managed: bool,
    pub value: Value,
}

/// The files that exist for sessions that start in `dirs`. A later one overrides an earlier one.
pub(super) fn read_all(dirs: &[PathBuf]) -> Result<Vec<SettingsFile>> {
    read_from(&IDENTITY.config_dir()?, Path::new(MANAGED_DIR), dirs)
}

pub(super) fn read_from(
    config_dir: &Path,
    managed_dir: &Path,
    dirs: &[PathBuf],
) -> Result<Vec<SettingsFile>> {
    let mut files = Vec::new();
    let mut add = |path: PathBuf, base: &Path, is_managed: bool| -> Result<()> {
        if let Some(text) = disk::read_text(&path)? {
            let file = JsonFile::parse(&text).with_context(|| friendly(&path))?;
            files.push(SettingsFile {
                path,
                base: base.to_owned(),
                is_managed,
                value: file.value(),
            });
        }
        Ok(())
    };

    add(config_dir.join(USER_FILE), config_dir, false)?;
    for name in [SHARED_FILE, LOCAL_FILE] {
        for dir in dirs {
            add(dir.join(name), dir, false)?;
        }
    }

    add(managed_dir.join("managed-settings.json"), managed_dir, true)?;
    for path in disk::list(&managed_dir.join("managed-settings.d")) {
        if path
            .extension()
            .is_some_and(|extension| extension == "json")
        {
            add(path, managed_dir, true)?;
        }
    }
    // Claude Code keeps the settings that it fetched from the user's organisation here.
    add(config_dir.join("remote-settings.json"), config_dir, true)?;

    Ok(files)
}

impl SettingsFile {
    /// The items of the list at a JSON pointer, such as `/permissions/deny`.
    pub fn list(&self, pointer: &str) -> &[Value] {
        match self.value.pointer(pointer) {
            Some(Value::Array(items)) => items,
            Some(single) => std::slice::from_ref(single),
            None => &[],
        }
    }

    pub fn strings(&self, pointer: &str) -> impl Iterator<Item = &str> {
        self.list(pointer).iter().filter_map(Value::as_str)
    }
}
