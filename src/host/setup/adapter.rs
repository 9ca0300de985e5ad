//! The part of an adapter that installs, uninstalls and diagnoses.
//!
//! An adapter only edits texts and drafts. The installer decides what is written, and keeps the
//! backups.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{HookEntry, HostProgram, HostVersion, Level, McpEntry, Site};
use crate::util::file_draft::FileDraft;

pub trait Setup {
    /// The text of `hooks/NAME.json`.
    fn manifest(&self) -> &'static str;

    /// Where an install at `level` goes, for a command that is run in `dir`.
    fn site(&self, level: Level, dir: &Path) -> Result<Site>;

    /// Our hooks in the text of a hooks file, which is empty if there is no file.
    fn installed_hooks(&self, text: &str) -> Result<Vec<InstalledHook>>;

    /// The text with `hooks` in it. Those of an earlier install are updated in place.
    fn add_hooks(&self, text: &str, hooks: &[HookEntry]) -> Result<String>;

    /// The text without our hooks.
    fn remove_hooks(&self, text: &str) -> Result<String>;

    /// Where our MCP server is registered.
    fn mcp_entry(&self, site: &Site) -> McpEntry;

    /// Whether the settings in force in `dir` let our hooks in `hooks_files` run.
    fn examine_switch(
        &self,
        program: &HostProgram,
        dir: &Path,
        hooks_files: &[&Path],
    ) -> Result<Condition>;

    /// What the settings in force in `dir` make of our MCP server.
    fn examine_mcp(&self, dir: &Path) -> Result<McpState>;

    /// Whether hookledger works with this version of the host, and what it cannot do there.
    fn examine_version(&self, version: HostVersion) -> Condition {
        Condition::Ok(version.to_string())
    }

    /// `None` for a host that runs hooks as soon as they are in its file.
    fn activation(&self) -> Option<&dyn Activation> {
        None
    }
}

/// The steps for a host that runs hooks only once a feature is switched on and they are trusted.
pub trait Activation {
    /// The file that holds both. It is `config` in the other methods.
    fn config_file(&self, site: &Site) -> PathBuf;

    /// How the user has switched hooks off, if they have.
    fn switched_off(&self, site: &Site, program: &HostProgram) -> Option<SwitchedOff>;

    /// Switches hooks on. Returns the flag that this changed, if they were not on already.
    fn switch_on(
        &self,
        config: &mut FileDraft,
        program: &HostProgram,
    ) -> Result<Option<FeatureFlag>>;

    /// Sentences on anything else that will keep the hooks from running.
    fn warnings(
        &self,
        config: &FileDraft,
        site: &Site,
        program: &HostProgram,
    ) -> Result<Vec<String>>;

    fn needs_trust(&self, program: &HostProgram) -> bool;

    /// Records trust in the hooks at `site` that run one of `commands`, and in no others.
    fn trust(
        &self,
        config: &mut FileDraft,
        site: &Site,
        program: &HostProgram,
        commands: &[String],
    ) -> Result<()>;

    /// What to tell a person whose hooks are installed but not trusted.
    fn how_to_trust(&self) -> &'static str;

    /// For `doctor`: whether the hooks at `site` are trusted for a session in `dir`.
    fn examine_trust(
        &self,
        site: &Site,
        program: &HostProgram,
        dir: &Path,
        install_command: &str,
    ) -> Condition;

    /// Puts `flag` back, and drops the trust in our hooks of `hooks_text`, which are being removed.
    fn undo(
        &self,
        config: &mut FileDraft,
        site: &Site,
        hooks_text: &str,
        flag: Option<&FeatureFlag>,
    ) -> Result<()>;
}

/// One of our hooks that is in a host's file.
pub struct InstalledHook {
    pub event: String,
    pub command: String,
}

/// How a user has switched hooks off.
pub struct SwitchedOff {
    /// The setting and where it is, worded to follow "you have".
    pub setting: String,
    /// The line that would switch them on.
    pub remedy: String,
}

/// A flag that an install switched on. A receipt stores it as a pair.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "StoredFlag", into = "StoredFlag")]
pub struct FeatureFlag {
    pub name: String,
    /// `None` if it was not set.
    pub previous: Option<bool>,
}

type StoredFlag = (String, Option<bool>);

impl From<StoredFlag> for FeatureFlag {
    fn from((name, previous): StoredFlag) -> Self {
        Self { name, previous }
    }
}

impl From<FeatureFlag> for StoredFlag {
    fn from(flag: FeatureFlag) -> Self {
        (flag.name, flag.previous)
    }
}

pub enum McpState {
    /// It runs, as this file says.
    Registered(PathBuf),
    /// It is registered, but this setting keeps it from running.
    Disabled(String),
    Missing,
}

/// What `doctor` says about one topic.
pub enum Condition {
    Ok(String),
    Note(String),
    Problem { detail: String, fix: String },
}

impl Condition {
    pub fn is_problem(&self) -> bool {
        matches!(self, Self::Problem { .. })
    }
}
