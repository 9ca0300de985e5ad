//! Installing into Codex, whose hooks have a file of their own.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::in_force::Configuration;
use super::{Codex, IDENTITY, versions};
use crate::host::setup::{
    Activation, Condition, HookEntry, HostProgram, HostVersion, InstalledHook, Level, McpEntry,
    McpFormat, McpState, Setup, Site,
};
use crate::host::wire::hooks_file::{self, RemovedHooks};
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

    fn examine_switch(
        &self,
        program: &HostProgram,
        dir: &Path,
        _hooks_files: &[&Path],
    ) -> Result<Condition> {
        Ok(Configuration::read(dir)?.hooks_condition(program.version()))
    }

    fn examine_mcp(&self, dir: &Path) -> Result<McpState> {
        Ok(Configuration::read(dir)?.mcp_state())
    }

    fn examine_version(&self, version: HostVersion) -> Condition {
        versions::condition(version)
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
