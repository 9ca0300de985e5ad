//! The arguments with which `codex exec` cannot write, whatever the user has configured.
//!
//! The sandbox holds only the commands and patches of the model. Everything that Codex runs outside
//! it is switched off here. The user's configuration still loads, since it names their provider.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use toml_edit::{InlineTable, Item, Value};

use super::layers::{self, Layer, Source};
use crate::host::read_only::ReadOnlyRun;
use crate::host::setup::HostVersion;
use crate::util::path::{friendly, resolve};

const OLDEST_RELEASE: HostVersion = HostVersion {
    major: 0,
    minor: 129,
    patch: 0,
};

/// Later releases offer subagents whatever the features say, and need this. Earlier ones take it
/// for an agent's name, and stop with [`NO_SUBAGENTS_REJECTED`].
const NO_SUBAGENTS: [&str; 2] = ["-c", "agents.enabled=false"];
const NO_SUBAGENTS_REJECTED: &str = "expected struct AgentRoleToml";

#[rustfmt::skip]
const FIXED_ARGUMENTS: [&str; 9] = [
    "--sandbox", "read-only",
    // A command that a rule allows runs outside the sandbox.
    "--ignore-rules",
    "-c", r#"approval_policy="never""#,
    "-c", "notify=[]",
    // Some models get subagents with the feature off, but the one thread allowed is the main one.
    "-c", "features.multi_agent_v2={enabled=false,max_concurrent_threads_per_session=1}",
];

/// Codex stops at a feature that it does not know, so each is one that `OLDEST_RELEASE` has.
const FEATURES_OFF: [&str; 15] = [
    // These run programs, or bring MCP servers of their own.
    "hooks",
    "plugins",
    "apps",
    "skill_mcp_dependency_install",
    "tool_suggest",
    // An agent's file can name its own MCP servers and `notify`.
    "multi_agent",
    "enable_fanout",
    // These act outside the sandbox, or widen it.
    "browser_use",
    "browser_use_external",
    "computer_use",
    "image_generation",
    "artifact",
    "memories",
    "request_permissions_tool",
    "exec_permission_approvals",
];

/// A key that says how a server is reached, with a value that reaches nothing.
struct Transport {
    key: &'static str,
    nowhere: &'static str,
}

const TRANSPORTS: [Transport; 2] = [
    Transport {
        key: "command",
        nowhere: "false",
    },
    Transport {
        key: "url",
        nowhere: "https://disabled.invalid",
    },
];

impl ReadOnlyRun {
    /// A run of `codex exec` in `dir`.
    pub fn of_codex(dir: &Path) -> Result<Self> {
        Ok(Self {
            arguments: arguments(dir)?,
            oldest_release: OLDEST_RELEASE,
            later_arguments: &NO_SUBAGENTS,
            later_arguments_rejected: NO_SUBAGENTS_REJECTED,
        })
    }
}

fn arguments(dir: &Path) -> Result<Vec<String>> {
    // Where a project begins is a setting too, so every directory above counts.
    let mut dirs: Vec<PathBuf> = resolve(dir).ancestors().map(Path::to_owned).collect();
    dirs.reverse();
    let layers = layers::read_all(&dirs)?;

    let mut arguments = Vec::from(FIXED_ARGUMENTS.map(String::from));
    for feature in FEATURES_OFF {
        arguments.extend(["--disable".into(), feature.into()]);
    }

    // Whole tables are passed, because Codex splits a dotted key even within quotes.
    let tables = [
        ("mcp_servers", disabled_servers(&layers)?),
        ("profiles", restricted_profiles(&layers)),
    ];
    for (key, table) in tables {
        if !table.is_empty() {
            arguments.extend(["-c".into(), format!("{key}={table}")]);
        }
    }
    Ok(arguments)
}

/// Codex has no switch for all servers, and merges an empty table with the user's.
fn disabled_servers(layers: &[Layer]) -> Result<InlineTable> {
    // The first definition gives the transport, and a profile is the least likely to be loaded.
    let mut layers: Vec<&Layer> = layers.iter().collect();
    layers.retain(|layer| layer.source != Source::Requirements);
    layers.sort_by_key(|layer| matches!(layer.source, Source::Profile(_)));

    let mut servers = InlineTable::new();
    for layer in layers {
        for (name, server) in layer.entries(&["mcp_servers"]) {
            let is_enabled = server.get("enabled").and_then(Item::as_bool) == Some(true);
            ensure!(
                !(is_enabled && layer.source == Source::Managed),
                "Codex cannot be made read-only: {} keeps the MCP server {name} on",
                friendly(&layer.path)
            );

            if !servers.contains_key(name) {
                servers.insert(name, disabled(server).into());
            }
        }
    }
    Ok(servers)
}

/// Codex may not load the file that defines `server`, and rejects an entry with no transport.
fn disabled(server: &Item) -> InlineTable {
    let mut entry = InlineTable::from_iter([("enabled", false)]);
    for transport in TRANSPORTS {
        if server.get(transport.key).is_some() {
            entry.insert(transport.key, transport.nowhere.into());
        }
    }
    entry
}

/// In the releases that have `profile = "NAME"`, that profile overrides the command line.
fn restricted_profiles(layers: &[Layer]) -> InlineTable {
    let mut features = InlineTable::from_iter(FEATURES_OFF.map(|feature| (feature, false)));
    features.insert("multi_agent_v2", false.into());
    let restricted = InlineTable::from_iter([
        ("approval_policy", Value::from("never")),
        ("features", Value::from(features)),
    ]);

    let selected = layers
        .iter()
        .filter_map(|layer| layer.get(&["profile"])?.as_str());
    selected.map(|name| (name, restricted.clone())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layer(source: Source, text: &str) -> Layer {
        Layer {
            path: "/etc/codex/managed_config.toml".into(),
            source,
            document: text.parse().unwrap(),
        }
    }

    #[test]
    fn a_server_that_cannot_be_switched_off_is_an_error() {
        let server = "[mcp_servers.files]\ncommand = 'serve'\nenabled = true";
        assert!(disabled_servers(&[layer(Source::User, server)]).is_ok());

        let error = disabled_servers(&[layer(Source::Managed, server)]).unwrap_err();
        assert!(error.to_string().ends_with("keeps the MCP server files on"));
    }

    #[test]
    fn the_selected_profile_is_restricted_too() {
        let profiles = restricted_profiles(&[layer(Source::User, "profile = 'work'")]);
        let features = profiles["work"].as_inline_table().unwrap()["features"].to_string();
        assert!(features.contains("multi_agent = false"));
    }
}
