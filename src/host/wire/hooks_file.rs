//! Our entries in a hooks file of this shape, where each event has a list of groups:
//!
//! ```json
//! {"hooks": {"Stop": [{"matcher": "…", "hooks": [{"type": "command", "command": "…"}]}]}}
//! ```
//!
//! Ours are appended or changed in place, so that other tools' hooks keep their positions.

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstNode, CstObject};
use serde_json::json;

use crate::host::setup::{HookEntry, InstalledHook, our_program};
use crate::util::json_file::{self, JsonFile};

/// Where one of our hooks stands.
pub(in crate::host) struct HookPosition {
    pub event: String,
    pub group_index: usize,
    pub index_in_group: usize,
    /// How many hooks its group has.
    pub group_size: usize,
}

/// What stays behind when our hooks are removed.
#[derive(Clone, Copy)]
pub(in crate::host) struct RemovedHooks {
    /// Leaves an empty group in place of one that has other groups after it.
    pub keeps_positions: bool,
    /// Leaves `"hooks": {}` when no event remains.
    pub keeps_empty_hooks_key: bool,
}

/// One of our hooks in a parsed file.
struct HookNode {
    position: HookPosition,
    command: String,
    group: CstObject,
    hook: CstObject,
}

/// The elements of the array at `key`, if there is one.
fn elements(object: &CstObject, key: &str) -> Vec<CstNode> {
    match object.array_value(key) {
        Some(array) => array.elements(),
        None => Vec::new(),
    }
}

/// Our hooks in the order of the file. Whatever has another shape belongs to someone else.
fn find_ours(file: &JsonFile) -> Vec<HookNode> {
    let Some(events) = file.object.object_value("hooks") else {
        return Vec::new();
    };

    let mut ours = Vec::new();
    for property in events.properties() {
        let event = property.decoded_name().unwrap_or_default();
        let Some(groups) = property.array_value() else {
            continue;
        };
        for (group_index, group) in groups.elements().iter().enumerate() {
            if let Some(group) = group.as_object() {
                ours.extend(find_in_group(&event, group_index, &group));
            }
        }
    }
    ours
}

fn find_in_group(event: &str, group_index: usize, group: &CstObject) -> Vec<HookNode> {
    let members = elements(group, "hooks");

    let mut ours = Vec::new();
    for (index_in_group, member) in members.iter().enumerate() {
        let value = member.to_serde_value().unwrap_or_default();
        if let Some(hook) = member.as_object()
            && let Some(command) = value["command"].as_str()
            && our_program(command).is_some()
        {
            ours.push(HookNode {
                position: HookPosition {
                    event: event.to_owned(),
                    group_index,
                    index_in_group,
                    group_size: members.len(),
                },
                command: command.to_owned(),
                group: group.clone(),
                hook,
            });
        }
    }
    ours
}

pub(in crate::host) fn installed(text: &str) -> Result<Vec<InstalledHook>> {
    let ours = find_ours(&JsonFile::parse(text)?);
    let installed = ours.into_iter().map(|node| InstalledHook {
        event: node.position.event,
        command: node.command,
    });
    Ok(installed.collect())
}

pub(in crate::host) fn positions(text: &str) -> Result<Vec<HookPosition>> {
    let ours = find_ours(&JsonFile::parse(text)?);
    Ok(ours.into_iter().map(|node| node.position).collect())
}

pub(in crate::host) fn add(text: &str, hooks: &[HookEntry]) -> Result<String> {
    let file = JsonFile::parse(text)?;
    let ours = find_ours(&file);
    let events = file.object_at(&["hooks"])?;

    for wanted in hooks {
        let mut of_event = ours
            .iter()
            .filter(|node| node.position.event == wanted.event);
        match of_event.nth(wanted.index_in_event) {
            Some(node) => update(node, wanted),
            None => append(&events, wanted)?,
        }
    }
    Ok(file.text())
}

fn update(node: &HookNode, wanted: &HookEntry) {
    json_file::set(&node.hook, "command", &json!(wanted.command));
    json_file::set(&node.hook, "timeout", &json!(wanted.timeout_seconds));
    json_file::remove(&node.hook, "args");

    // In a group that has other hooks too, the matcher is also theirs.
    if let Some(matcher) = &wanted.matcher
        && node.position.group_size == 1
    {
        json_file::set(&node.group, "matcher", &json!(matcher));
    }
}

fn append(events: &CstObject, wanted: &HookEntry) -> Result<()> {
    let hook = json!({
        "type": "command",
        "command": wanted.command,
        "timeout": wanted.timeout_seconds,
    });
    let mut group = json!({"hooks": [hook]});
    if let Some(matcher) = &wanted.matcher {
        group["matcher"] = json!(matcher);
    }

    let groups = events
        .array_value_or_create(&wanted.event)
        .with_context(|| format!("\"{}\" is not an array", wanted.event))?;
    groups.append(json_file::to_input(&group));
    Ok(())
}

pub(in crate::host) fn remove(text: &str, removal: RemovedHooks) -> Result<String> {
    let file = JsonFile::parse(text)?;
    let ours = find_ours(&file);
    if ours.is_empty() {
        return Ok(text.to_owned());
    }

    // The last goes first, so that the positions of the others still hold.
    let events = file.object_at(&["hooks"])?;
    for node in ours.into_iter().rev() {
        let group_count = elements(&events, &node.position.event).len();
        let has_later_groups = node.position.group_index + 1 < group_count;

        if elements(&node.group, "hooks").len() > 1 {
            node.hook.remove();
        } else if removal.keeps_positions && has_later_groups {
            let empty_group = json_file::to_input(&json!({"hooks": []}));
            node.group.replace_with(empty_group);
        } else if group_count > 1 {
            node.group.remove();
        } else {
            json_file::remove(&events, &node.position.event);
        }
    }

    if events.properties().is_empty() && !removal.keeps_empty_hooks_key {
        json_file::remove(&file.object, "hooks");
    }
    Ok(file.text())
}
