//! The hooks that are installed for a host, and how ours are told from other tools'.
//!
//! A manifest, `hooks/NAME.json`, lists the hooks in the order in which they are installed, under
//! the host's own names for its events. A host may hash a hook's command, matcher and timeout for
//! trust, so changing one of them switches that hook off for everyone who upgrades. More
//! tools are therefore covered by a further hook, after those that the event has.

use std::path::Path;

use anyhow::{Context, Result};
use jsonc_parser::cst::CstObjectProp;
use shlex::Shlex;

use crate::util::json_file::JsonFile;

const PROGRAMS: [&str; 6] = [
    "hookledger-session-start",
    "hookledger-prompt",
    "hookledger-pre-tool",
    "hookledger-post-tool",
    "hookledger-stop",
    "hookledger-pre-compact",
];

/// How a command begins that looks for its program on `PATH`.
pub const PATH_LOOKUP: &str = "command -v ";

/// One hook that a host is to run.
pub struct HookEntry {
    pub event: String,
    /// How many of our hooks for the same event come before it.
    pub index_in_event: usize,
    /// The tools that it is for, in the host's own syntax.
    pub matcher: Option<String>,
    /// In a manifest this is only the program's file name, such as `hookledger-stop`.
    pub command: String,
    pub timeout_seconds: u64,
}

pub fn parse(manifest: &str) -> Result<Vec<HookEntry>> {
    let file = JsonFile::parse(manifest)?;
    let events = file.object_at(&["hooks"])?.properties();

    let mut hooks = Vec::new();
    for event in &events {
        hooks.extend(entries(event).context("the built-in hook manifest is malformed")?);
    }
    Ok(hooks)
}

fn entries(event: &CstObjectProp) -> Option<Vec<HookEntry>> {
    let groups = event.value()?.to_serde_value()?;

    let mut entries = Vec::new();
    for (index_in_event, group) in groups.as_array()?.iter().enumerate() {
        let hook = &group["hooks"][0];
        entries.push(HookEntry {
            event: event.decoded_name()?,
            index_in_event,
            matcher: group["matcher"].as_str().map(str::to_owned),
            command: hook["command"].as_str()?.to_owned(),
            timeout_seconds: hook["timeout"].as_u64()?,
        });
    }
    Some(entries)
}

/// The hookledger program that `command` starts, as it is spelled there.
pub fn our_program(command: &str) -> Option<String> {
    let words = command.strip_prefix(PATH_LOOKUP).unwrap_or(command);
    let first_word = Shlex::new(words).next()?;
    if is_ours(&first_word) {
        return Some(first_word);
    }

    // A host may also take an unquoted path that has spaces in it, with the arguments kept apart.
    if is_ours(command) && Path::new(command).is_file() {
        return Some(command.to_owned());
    }
    None
}

fn is_ours(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    PROGRAMS.contains(&name)
}
