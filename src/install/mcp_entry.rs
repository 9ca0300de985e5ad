//! The entry that tells a host of our MCP server.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::json_file::{self, JsonFile};
use super::{Level, Site, toml_file};
use crate::ledger::Host;
use crate::util::env;

const NAME: &str = "hookledger";

/// A server's entry names a program on this machine, so it never goes into a file that the team shares.
pub(super) struct McpEntry {
    pub file: PathBuf,
    /// The keys of the table or object that holds the servers.
    parents: Vec<String>,
    host: Host,
}

impl McpEntry {
    pub fn of(site: &Site) -> Self {
        let root = site
            .checkout
            .as_ref()
            .map(|checkout| &checkout.project_root);
        if site.host == Host::CLAUDE {
            let dir = env::path(env::CLAUDE_CONFIG_DIR)
                .or_else(env::user_home)
                .unwrap_or_default();
            let project = root
                .into_iter()
                .flat_map(|root| ["projects".into(), root.display().to_string()]);
            return Self {
                file: dir.join(".claude.json"),
                parents: project.chain(["mcpServers".into()]).collect(),
                host: site.host,
            };
        }
        let own = root
            .map(|root| root.join(".codex/config.toml"))
            .filter(|file| site.level == Level::Project && !site.is_committed(file));
        Self {
            file: own.unwrap_or_else(|| site.codex_config()),
            parents: vec!["mcp_servers".into()],
            host: site.host,
        }
    }

    fn keys(&self) -> Vec<&str> {
        self.parents
            .iter()
            .map(String::as_str)
            .chain([NAME])
            .collect()
    }

    pub fn is_in(&self, text: &str) -> bool {
        match self.host {
            Host::CLAUDE => JsonFile::parse(text).is_ok_and(|file| {
                self.keys()
                    .iter()
                    .try_fold(&file.value(), |value, key| value.get(key))
                    .is_some()
            }),
            _ => toml_file::parse(text)
                .is_ok_and(|config| toml_file::get(&config, &self.keys()).is_some()),
        }
    }

    /// A host gives a server few of its variables, so the ledger's place is an argument.
    pub fn add(&self, text: &str, program: &str, home: Option<&str>) -> Result<String> {
        let args: Vec<&str> = ["mcp"]
            .into_iter()
            .chain(home.into_iter().flat_map(|home| ["--home", home]))
            .collect();
        if self.host != Host::CLAUDE {
            return toml_file::edit(text, |config| {
                toml_file::set(config, &self.keys(), "command", program)?;
                toml_file::set(
                    config,
                    &self.keys(),
                    "args",
                    toml_edit::Array::from_iter(args),
                )
            });
        }
        let file = JsonFile::parse(text)?;
        let entry = self
            .keys()
            .iter()
            .try_fold(file.object.clone(), |parent, key| {
                json_file::child(&parent, key)
            })?;
        for (name, value) in [
            ("type", json!("stdio")),
            ("command", json!(program)),
            ("args", json!(args)),
        ] {
            json_file::set(&entry, name, &value);
        }
        Ok(file.text())
    }

    pub fn remove(&self, text: &str) -> Result<String> {
        if !self.is_in(text) {
            return Ok(text.to_owned());
        } else if self.host != Host::CLAUDE {
            return toml_file::edit(text, |config| {
                toml_file::remove(config, &self.keys());
                Ok(())
            });
        }
        let file = JsonFile::parse(text)?;
        let servers = self
            .parents
            .iter()
            .try_fold(file.object.clone(), |parent, key| {
                json_file::child(&parent, key)
            })?;
        json_file::remove(&servers, NAME);
        Ok(file.text())
    }
}
