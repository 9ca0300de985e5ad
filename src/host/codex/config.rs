//! What we read and write in Codex's `config.toml`: the feature flag and trust.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use toml_edit::{DocumentMut, Item};

use super::versions::{FEATURE_RENAMED, is_before};
use crate::host::setup::HostVersion;
use crate::host::wire::hooks_file::HookPosition;
use crate::util::path::{resolve, resolve_parent};
use crate::util::toml_file;

pub(super) const FILE_NAME: &str = "config.toml";
pub(super) const FEATURE: &str = "hooks";
pub(super) const OLD_FEATURE: &str = "codex_hooks";

/// The name of the flag that this version of Codex understands.
pub(super) fn feature_name(version: Option<HostVersion>) -> &'static str {
    if is_before(version, FEATURE_RENAMED) {
        OLD_FEATURE
    } else {
        FEATURE
    }
}

pub(super) fn feature(config: &DocumentMut, name: &str) -> Option<bool> {
    toml_file::get(config, &["features", name])?.as_bool()
}

/// Sets the flag, or removes it if `value` is `None`.
pub(super) fn set_feature(config: &mut DocumentMut, name: &str, value: Option<bool>) -> Result<()> {
    let Some(value) = value else {
        toml_file::remove(config, &["features", name]);
        return Ok(());
    };
    toml_file::set(config, &["features"], name, value)
}

/// The flag by which the user has switched hooks off.
///
/// Either name shows their wish. If both are set, the one that this version understands decides.
pub(super) fn switched_off_by(
    config: &DocumentMut,
    version: Option<HostVersion>,
) -> Option<&'static str> {
    for name in [feature_name(version), FEATURE, OLD_FEATURE] {
        match feature(config, name) {
            Some(true) => return None,
            Some(false) => return Some(name),
            None => {}
        }
    }
    None
}

pub(super) fn trusts_project(config: &DocumentMut, root: &Path) -> bool {
    let Some(projects) = config.get("projects").and_then(Item::as_table_like) else {
        return false;
    };

    projects.iter().any(|(path, project)| {
        let level = project.get("trust_level").and_then(Item::as_str);
        level == Some("trusted") && resolve(Path::new(path)) == root
    })
}

pub(super) fn trust_hook(config: &mut DocumentMut, key: &str, hash: &str) -> Result<()> {
    toml_file::set(config, &["hooks", "state", key], "trusted_hash", hash)
}

/// Drops the trust in hooks that are removed from `hooks_file`, given in the order of that file.
pub(super) fn forget_hooks(
    config: &mut DocumentMut,
    hooks_file: &Path,
    removed: &[HookPosition],
) -> Result<()> {
    // A key holds the file's path as Codex reached it, which may be with or without links.
    let spellings: BTreeSet<String> = [
        hooks_file,
        &resolve_parent(hooks_file),
        &resolve(hooks_file),
    ]
    .iter()
    .map(|path| path.display().to_string())
    .collect();

    for position in removed.iter().rev() {
        for file in &spellings {
            forget_hook(config, file, position)?;
        }
    }
    Ok(())
}

/// Trust is keyed by position, as `FILE:EVENT:GROUP:INDEX`. The later hooks of the group move up,
/// so their trust moves with them.
fn forget_hook(config: &mut DocumentMut, file: &str, position: &HookPosition) -> Result<()> {
    let event = snake_case(&position.event);
    let key = |index: usize| format!("{file}:{event}:{}:{index}", position.group_index);

    toml_file::remove(config, &["hooks", "state", &key(position.index_in_group)]);

    for index in position.index_in_group + 1..position.group_size {
        if let Some(state) = toml_file::remove(config, &["hooks", "state", &key(index)]) {
            toml_file::table(config, &["hooks", "state"])?.insert(&key(index - 1), state);
        }
    }
    Ok(())
}

fn snake_case(event: &str) -> String {
    let mut snake = String::new();
    for letter in event.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
