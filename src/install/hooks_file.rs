//! Our entries in a host's hooks file.
//!
//! Codex keys trust by position. So ours are appended or changed in place, and one that is removed
//! from before another tool's leaves an empty group behind.

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstArray, CstNode, CstObject};
use serde_json::json;

use super::json_file::{self, JsonFile};
use super::manifest::{Launcher, handlers, our_program};
use crate::ledger::Host;

/// One of our handlers, and where it stands.
pub(super) struct Found {
    pub event: String,
    pub group_index: usize,
    pub index: usize,
    /// How many handlers its group has.
    pub group_size: usize,
    pub command: String,
    group: CstObject,
    handler: CstObject,
}

fn elements(array: Option<CstArray>) -> Vec<CstNode> {
    array.map(|array| array.elements()).unwrap_or_default()
}

pub(super) fn find_ours(file: &JsonFile) -> Vec<Found> {
    let mut found = Vec::new();
    for property in file
        .object
        .object_value("hooks")
        .map(|hooks| hooks.properties())
        .unwrap_or_default()
    {
        for (group_index, group) in elements(property.array_value()).iter().enumerate() {
            let Some(group) = group.as_object() else {
                continue;
            };
            let members = elements(group.array_value("hooks"));
            for (index, member) in members.iter().enumerate() {
                let value = member.to_serde_value().unwrap_or_default();
                let command = value["command"]
                    .as_str()
                    .filter(|command| our_program(command).is_some());
                if let Some((command, handler)) = command.zip(member.as_object()) {
                    let (event, command, group) = (
                        property.decoded_name().unwrap_or_default(),
                        command.to_owned(),
                        group.clone(),
                    );
                    found.push(Found {
                        event,
                        group_index,
                        index,
                        group_size: members.len(),
                        command,
                        group,
                        handler,
                    });
                }
            }
        }
    }
    found
}

pub(super) fn install(text: &str, launcher: &Launcher) -> Result<String> {
    let file = JsonFile::parse(text)?;
    let (present, hooks) = (find_ours(&file), json_file::child(&file.object, "hooks")?);
    for wanted in handlers(launcher.host)? {
        let command = launcher.command(&wanted.program);
        if let Some(found) = present.iter().find(|found| found.event == wanted.event) {
            json_file::set(&found.handler, "command", &json!(command));
            json_file::set(&found.handler, "timeout", &json!(wanted.timeout));
            json_file::remove(&found.handler, "args");
            if let Some(matcher) = wanted.matcher.filter(|_| found.group_size == 1) {
                json_file::set(&found.group, "matcher", &json!(matcher));
            }
            continue;
        }
        let mut group =
            json!({"hooks": [{"type": "command", "command": command, "timeout": wanted.timeout}]});
        if let Some(matcher) = wanted.matcher {
            group["matcher"] = json!(matcher);
        }
        let groups = hooks
            .array_value_or_create(&wanted.event)
            .with_context(|| format!("\"{}\" is not an array", wanted.event))?;
        groups.append(json_file::input(&group));
    }
    Ok(file.text())
}

/// The new text, and the handlers that were removed, the last first.
pub(super) fn uninstall(text: &str, host: Host) -> Result<(String, Vec<Found>)> {
    let file = JsonFile::parse(text)?;
    let mut removed = find_ours(&file);
    removed.reverse();
    let Some(hooks) = file
        .object
        .object_value("hooks")
        .filter(|_| !removed.is_empty())
    else {
        return Ok((text.to_owned(), removed));
    };
    for found in &removed {
        let groups = || elements(hooks.array_value(&found.event)).len();
        if elements(found.group.array_value("hooks")).len() > 1 {
            found.handler.clone().remove();
        } else if host == Host::CODEX && found.group_index + 1 < groups() {
            found
                .group
                .clone()
                .replace_with(json_file::input(&json!({"hooks": []})));
        } else if groups() > 1 {
            found.group.clone().remove();
        } else {
            json_file::remove(&hooks, &found.event);
        }
    }
    if hooks.properties().is_empty() && host == Host::CLAUDE {
        json_file::remove(&file.object, "hooks");
    }
    Ok((file.text(), removed))
}

/// Whether nothing is left that anyone wrote.
pub(super) fn is_bare(text: &str) -> bool {
    text.replace("\"hooks\"", "")
        .chars()
        .all(|c| c.is_whitespace() || "{}:".contains(c))
}
