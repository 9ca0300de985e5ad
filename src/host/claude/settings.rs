//! Finding and reading the settings files of Claude Code, at every level.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::IDENTITY;
use crate::util::disk;
use crate::util::json_file::JsonFile;
use crate::util::path::friendly;
use crate::util::text::without_bom;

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
    pub scope: Scope,
    /// Claude Code then ignores the whole file.
    pub has_comments: bool,
    pub value: Value,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    User,
    /// A project's file that the team commits.
    Shared,
    Local,
    /// An administrator's.
    Managed,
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
    let mut add = |path: PathBuf, base: &Path, scope: Scope| -> Result<()> {
        if let Some(text) = disk::read_text(&path)? {
            let file = JsonFile::parse(&text).with_context(|| friendly(&path))?;
            let strict = serde_json::from_str::<IgnoredAny>(without_bom(&file.text()));
            files.push(SettingsFile {
                path,
                base: base.to_owned(),
                scope,
                has_comments: strict.is_err(),
                value: file.value(),
            });
        }
        Ok(())
    };

    add(config_dir.join(USER_FILE), config_dir, Scope::User)?;
    for dir in dirs {
        add(dir.join(SHARED_FILE), dir, Scope::Shared)?;
    }
    for dir in dirs {
        add(dir.join(LOCAL_FILE), dir, Scope::Local)?;
    }

    add(
        managed_dir.join("managed-settings.json"),
        managed_dir,
        Scope::Managed,
    )?;
    for path in disk::list(&managed_dir.join("managed-settings.d")) {
        if path
            .extension()
            .is_some_and(|extension| extension == "json")
        {
            add(path, managed_dir, Scope::Managed)?;
        }
    }
    // Claude Code keeps the settings that it fetched from the user's organisation here.
    add(
        config_dir.join("remote-settings.json"),
        config_dir,
        Scope::Managed,
    )?;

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
