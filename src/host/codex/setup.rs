//! Installing into Codex, whose hooks have a file of their own.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::versions::{self, HOOKS_ON_BY_DEFAULT, is_before};
use super::{Codex, IDENTITY, config};
use crate::host::setup::{
    Activation, Condition, HookEntry, HostProgram, HostVersion, InstalledHook, Level, McpEntry,
    McpFormat, Setup, Site,
};
use crate::host::wire::hooks_file::{self, RemovedHooks};
use crate::util::file_draft::FileDraft;
use crate::util::path::friendly;
use crate::util::toml_file;
use crate::worktree::Worktree;

impl Setup for Codex {
    fn manifest(&self) -> &'static str {
        include_str!("../../../hooks/codex.json")
    }

    fn site(&self, level: Level, dir: &Path) -> Result<Site> {
        match level {
            Level::User => Site::of_user(IDENTITY, "hooks.json"),
            Level::Project | Level::Tracked => {
                Site::in_checkout(IDENTITY, level, main_checkout(dir), ".codex/hooks.json")
            }
        }
    }

    fn installed_hooks(&self, text: &str) -> Result<Vec<InstalledHook>> {
        hooks_file::installed(text)
    }

    fn add_hooks(&self, text: &str, hooks: &[HookEntry]) -> Result<String> {
        hooks_file::add(text, hooks)
    }

    fn remove_hooks(&self, text: &str) -> Result<String> {
        // Codex keys trust by position, so another tool's hook that moved up would stop running.
        let removal = RemovedHooks {
            keeps_positions: true,
            keeps_empty_hooks_key: true,
        };
        hooks_file::remove(text, removal)
    }

    fn mcp_entry(&self, site: &Site) -> McpEntry {
        McpEntry {
            file: private_project_config(site).unwrap_or_else(|| self.config_file(site)),
            parents: vec!["mcp_servers".to_owned()],
            format: McpFormat::Toml,
            may_serve_other_installs: true,
        }
    }

    fn examine_switch(&self, program: &HostProgram) -> Result<Option<Condition>> {
        let file = FileDraft::read(&IDENTITY.config_dir()?.join(config::FILE_NAME))?;
        let document = toml_file::parse(file.text()).with_context(|| friendly(&file.path))?;

        let version = program.version();
        let name = config::feature_name(version);
        let is_switched_off = config::switched_off_by(&document, version).is_some();
        let is_off_by_default =
            is_before(version, HOOKS_ON_BY_DEFAULT) && config::feature(&document, name).is_none();
        if !is_switched_off && !is_off_by_default {
            return Ok(Some(Condition::Ok("hooks are on".into())));
        }

        let path = friendly(&file.path);
        Ok(Some(Condition::Problem {
            detail: "hooks are off".into(),
            fix: format!("set `{name} = true` under [features] in {path}"),
        }))
    }

    fn missing_features(&self, version: HostVersion) -> Option<String> {
        versions::missing_features(version)
    }

    fn activation(&self) -> Option<&dyn Activation> {
        Some(self)
    }
}

/// Codex reads the main checkout's hooks in every worktree. A bare repository has no such checkout.
fn main_checkout(dir: &Path) -> Worktree {
    let worktree = Worktree::around(dir);
    let main = Worktree::at(&worktree.project_root);
    if main.repository().is_some() {
        main
    } else {
        worktree
    }
}

/// The project's own `config.toml`, if this install is for one user and git does not have the file.
fn private_project_config(site: &Site) -> Option<PathBuf> {
    let checkout = site.checkout.as_ref()?;
    let file = checkout.project_root.join(".codex/config.toml");
    if site.level != Level::Project || site.is_committed(&file) {
        return None;
    }
    Some(file)
}
