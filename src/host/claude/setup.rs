//! Installing into Claude Code, whose hooks are part of its settings files.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::settings::{LOCAL_FILE, SHARED_FILE, USER_FILE};
use super::{Claude, IDENTITY, in_force};
use crate::host::setup::{
    Condition, HookEntry, HostProgram, InstalledHook, Level, McpEntry, McpFormat, McpState, Setup,
    Site,
};
use crate::host::wire::hooks_file::{self, RemovedHooks};
use crate::util::env;
use crate::worktree::Worktree;

impl Setup for Claude {
    fn manifest(&self) -> &'static str {
        include_str!("../../../hooks/claude.json")
    }

    fn site(&self, level: Level, dir: &Path) -> Result<Site> {
        let file = match level {
            Level::User => return Site::of_user(IDENTITY, USER_FILE),
            Level::Project => LOCAL_FILE,
            Level::Tracked => SHARED_FILE,
        };
        Site::in_checkout(IDENTITY, level, Worktree::around(dir), file)
    }

    fn installed_hooks(&self, text: &str) -> Result<Vec<InstalledHook>> {
        hooks_file::installed(text)
    }

    fn add_hooks(&self, text: &str, hooks: &[HookEntry]) -> Result<String> {
        hooks_file::add(text, hooks)
    }

    fn remove_hooks(&self, text: &str) -> Result<String> {
        let removal = RemovedHooks {
            keeps_positions: false,
            keeps_empty_hooks_key: false,
        };
        hooks_file::remove(text, removal)
    }

    fn mcp_entry(&self, site: &Site) -> McpEntry {
        let mut parents = Vec::new();
        if let Some(checkout) = &site.checkout {
            parents.push("projects".to_owned());
            parents.push(checkout.project_root.display().to_string());
        }
        parents.push("mcpServers".to_owned());

        McpEntry {
            file: state_file(),
            parents,
            format: McpFormat::Json {
                extra_fields: vec![("type", json!("stdio"))],
            },
            may_serve_other_installs: false,
        }
    }

    fn examine_switch(
        &self,
        _program: &HostProgram,
        dir: &Path,
        hooks_files: &[&Path],
    ) -> Result<Condition> {
        let files = in_force::files_for(dir)?;
        Ok(in_force::hooks_condition(&files, hooks_files))
    }

    fn examine_mcp(&self, dir: &Path) -> Result<McpState> {
        in_force::mcp_state(&in_force::files_for(dir)?, &state_file(), dir)
    }
}

/// This file is beside the default directory, but inside one that has been moved.
fn state_file() -> PathBuf {
    let dir = env::path(IDENTITY.config_dir_variable).or_else(env::user_home);
    dir.unwrap_or_default().join(".claude.json")
}
