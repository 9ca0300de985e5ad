//! The entry in a host's settings that registers our MCP server.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};
use toml_edit::Array;

use crate::util::json_file::{self, JsonFile};
use crate::util::toml_file;

pub const SERVER_NAME: &str = "hookledger";

pub struct McpEntry {
    /// This is never a file that the team shares, because the entry names a path on this machine.
    pub file: PathBuf,
    /// The keys of the table or object that holds the servers.
    pub parents: Vec<String>,
    pub format: McpFormat,
    /// Whether installs at other sites can use this same entry, so that only the last removes it.
    pub may_serve_other_installs: bool,
}

pub enum McpFormat {
    Toml,
    Json {
        /// What the host wants in the entry besides `command` and `args`.
        extra_fields: Vec<(&'static str, Value)>,
    },
}

impl McpEntry {
    fn parent_keys(&self) -> Vec<&str> {
        self.parents.iter().map(String::as_str).collect()
    }

    fn keys(&self) -> Vec<&str> {
        let mut keys = self.parent_keys();
        keys.push(SERVER_NAME);
        keys
    }

    /// A text that does not parse has no entry, since the host cannot read one there either.
    fn is_in(&self, text: &str) -> bool {
        let keys = self.keys();
        match self.format {
            McpFormat::Toml => {
                toml_file::parse(text).is_ok_and(|file| toml_file::get(&file, &keys).is_some())
            }
            McpFormat::Json { .. } => {
                JsonFile::parse(text).is_ok_and(|file| has_value_at(&file.value(), &keys))
            }
        }
    }

    /// `text` with an entry that starts `program` with `args`.
    pub fn add(&self, text: &str, program: &str, args: &[String]) -> Result<String> {
        let keys = self.keys();
        match &self.format {
            McpFormat::Toml => toml_file::edit(text, |file| {
                toml_file::set(file, &keys, "command", program)?;
                toml_file::set(file, &keys, "args", Array::from_iter(args))
            }),
            McpFormat::Json { extra_fields } => {
                let file = JsonFile::parse(text)?;
                let entry = file.object_at(&keys)?;
                for (key, value) in extra_fields {
                    json_file::set(&entry, key, value);
                }
                json_file::set(&entry, "command", &json!(program));
                json_file::set(&entry, "args", &json!(args));
                Ok(file.text())
            }
        }
    }

    pub fn remove(&self, text: &str) -> Result<String> {
        if !self.is_in(text) {
            return Ok(text.to_owned());
        }

        match self.format {
            McpFormat::Toml => toml_file::edit(text, |file| {
                toml_file::remove(file, &self.keys());
                Ok(())
            }),
            McpFormat::Json { .. } => {
                let file = JsonFile::parse(text)?;
                json_file::remove(&file.object_at(&self.parent_keys())?, SERVER_NAME);
                Ok(file.text())
            }
        }
    }
}

fn has_value_at(value: &Value, keys: &[&str]) -> bool {
    match keys.split_first() {
        Some((key, rest)) => value
            .get(key)
            .is_some_and(|inner| has_value_at(inner, rest)),
        None => true,
    }
}
