//! Which of Claude Code's files decides whether hooks run, and whether our MCP server does.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::settings::{self, Scope, SettingsFile};
use crate::host::setup::{Condition, McpState, SERVER_NAME};
use crate::util::disk;
use crate::util::json_file::JsonFile;
use crate::util::path::{friendly, resolve};
use crate::worktree::Worktree;

/// Either of these, set under `env`, starts a mode that runs no hooks.
const HOOKLESS_MODES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

/// The files that Claude Code reads for a session that starts in `dir`, the strongest last.
pub(super) fn files_for(dir: &Path) -> Result<Vec<SettingsFile>> {
    let worktree = Worktree::around(dir);
    let dir = resolve(dir);
    let mut dirs = vec![worktree.project_root, worktree.root, dir.clone()];
    dirs.dedup();

    // Of the directories above its own, and of the main checkout, it reads only the local file.
    let mut files = settings::read_all(&dirs)?;
    files.retain(|file| file.scope != Scope::Shared || file.base == dir);
    Ok(files)
}

/// `hooks_files` are those that have our hooks.
pub(super) fn hooks_condition(files: &[SettingsFile], hooks_files: &[&Path]) -> Condition {
    let (loaded, skipped): (Vec<&SettingsFile>, Vec<&SettingsFile>) =
        files.iter().partition(|file| !file.has_comments);

    if let Some(problem) = switched_off(&loaded) {
        return problem;
    }

    let has_our_hooks = |file: &SettingsFile| hooks_files.contains(&file.path.as_path());
    if hooks_files.is_empty() || loaded.into_iter().any(has_our_hooks) {
        return Condition::Ok("hooks are on".into());
    }
    match skipped.into_iter().find(|file| has_our_hooks(file)) {
        Some(file) => Condition::Problem {
            detail: format!(
                "hooks are off: Claude Code ignores {}, because it has comments",
                friendly(&file.path)
            ),
            fix: "remove the comments".into(),
        },
        None => Condition::Note(format!(
            "hooks are on, but a session that starts in this directory does not read {}",
            friendly(hooks_files[0])
        )),
    }
}

fn switched_off(files: &[&SettingsFile]) -> Option<Condition> {
    for file in files.iter().filter(|file| file.scope == Scope::Managed) {
        if file.value["allowManagedHooksOnly"] == true {
            return Some(problem(file, "allowManagedHooksOnly is true"));
        }
        let plugin_only = file.list("/strictPluginOnlyCustomization");
        if plugin_only
            .iter()
            .any(|item| *item == true || item == "hooks")
        {
            return Some(problem(file, "strictPluginOnlyCustomization covers hooks"));
        }
    }

    // A repository's shared file can switch hooks off, but not on again.
    let deciding = files.iter().rfind(|file| {
        let value = &file.value["disableAllHooks"];
        *value == true || (*value == false && file.scope != Scope::Shared)
    });
    if let Some(file) = deciding
        && file.value["disableAllHooks"] == true
    {
        return Some(problem(file, "disableAllHooks is true"));
    }

    for file in files {
        let is_set = |name: &&str| {
            let value = &file.value["env"][name];
            *value == "1" || *value == "true" || *value == 1 || *value == true
        };
        if matches!(file.scope, Scope::User | Scope::Managed)
            && let Some(name) = HOOKLESS_MODES.into_iter().find(is_set)
        {
            return Some(problem(file, &format!("{name} is set under env")));
        }
    }
    None
}

fn problem(file: &SettingsFile, setting: &str) -> Condition {
    let path = friendly(&file.path);
    let fix = match file.scope {
        Scope::Managed => format!("ask your administrator to change {path}"),
        _ => format!("remove it from {path}"),
    };
    Condition::Problem {
        detail: format!("hooks are off: {setting} in {path}"),
        fix,
    }
}

/// `state_file` is `.claude.json`, which has the user's servers and each project's own.
pub(super) fn mcp_state(files: &[SettingsFile], state_file: &Path, dir: &Path) -> Result<McpState> {
    let worktree = Worktree::around(dir);
    let state = read_json(state_file)?;
    let project = &state["projects"][&*worktree.project_root.to_string_lossy()];
    let shared_file = worktree.root.join(".mcp.json");

    let has_server = |holder: &Value| holder["mcpServers"].get(SERVER_NAME).is_some();
    let registered_in = if has_server(project) || has_server(&state) {
        state_file.to_owned()
    } else if has_server(&read_json(&shared_file)?) {
        shared_file
    } else {
        return Ok(McpState::Missing);
    };

    let disabled = project["disabledMcpServers"].as_array();
    if disabled.is_some_and(|names| names.iter().any(|name| name == SERVER_NAME)) {
        let path = friendly(state_file);
        return Ok(McpState::Disabled(format!("disabledMcpServers in {path}")));
    }
    for file in files {
        let denied = file.list("/deniedMcpServers");
        if denied
            .iter()
            .any(|entry| entry["serverName"] == SERVER_NAME)
        {
            let path = friendly(&file.path);
            return Ok(McpState::Disabled(format!("deniedMcpServers in {path}")));
        }
    }
    Ok(McpState::Registered(registered_in))
}

fn read_json(path: &Path) -> Result<Value> {
    let text = disk::read_text(path)?.unwrap_or_default();
    let file = JsonFile::parse(&text).with_context(|| friendly(path))?;
    Ok(file.value())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What `doctor` finds wrong with these files, which are named from one scratch directory.
    fn problem_with(files: &[(&str, &str)]) -> Option<String> {
        let scratch = tempfile::tempdir().unwrap();
        let dir = scratch.path();
        for (name, text) in files {
            disk::write_private(&dir.join(name), text.as_bytes()).unwrap();
        }

        let files = settings::read_from(&dir.join("user"), &dir.join("managed"), &[dir.into()]);
        match hooks_condition(&files.unwrap(), &[]) {
            Condition::Problem { detail, .. } => Some(detail),
            _ => None,
        }
    }

    #[test]
    fn only_an_administrator_can_keep_hooks_to_managed_ones() {
        let only_managed = r#"{"allowManagedHooksOnly": true}"#;
        let only_plugins = r#"{"strictPluginOnlyCustomization": ["hooks"]}"#;

        for text in [only_managed, only_plugins] {
            for name in [
                "managed/managed-settings.json",
                "managed/managed-settings.d/1.json",
            ] {
                assert!(problem_with(&[(name, text)]).unwrap().ends_with(name));
            }
            assert_eq!(problem_with(&[("user/settings.json", text)]), None);
        }
    }

    #[test]
    fn an_administrator_can_switch_hooks_on_against_the_user() {
        let off = ("user/settings.json", r#"{"disableAllHooks": true}"#);
        let on = (
            "managed/managed-settings.json",
            r#"{"disableAllHooks": false}"#,
        );

        assert!(problem_with(&[off]).is_some());
        assert_eq!(problem_with(&[off, on]), None);
    }
}
