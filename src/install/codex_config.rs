//! What we read and write in Codex's `config.toml`: the feature flag and trust.

use std::path::Path;

use anyhow::Result;
use toml_edit::DocumentMut;

use super::codex_program::Version;
use super::hooks_file::Found;
use super::toml_file;
use crate::util::path::resolve;

pub(super) const FEATURE: &str = "hooks";
pub(super) const OLD_FEATURE: &str = "codex_hooks";
/// The flag was renamed, and trust became necessary, in this version.
pub(super) const RENAMED_IN: Version = Version(0, 129, 0);
const TRUST: [&str; 2] = ["hooks", "state"];

pub(super) fn feature_name(version: Option<Version>) -> &'static str {
    if version.is_some_and(|version| version < RENAMED_IN) {
        OLD_FEATURE
    } else {
        FEATURE
    }
}

pub(super) fn feature(config: &DocumentMut, name: &str) -> Option<bool> {
    toml_file::get(config, &["features", name])?.as_bool()
}

/// The key by which the user has switched hooks off, under either name.
pub(super) fn switched_off_by(
    config: &DocumentMut,
    version: Option<Version>,
) -> Option<&'static str> {
    let deciding = [feature_name(version), FEATURE, OLD_FEATURE]
        .into_iter()
        .find_map(|name| Some((name, feature(config, name)?)));
    deciding.filter(|(_, is_on)| !is_on).map(|(name, _)| name)
}

pub(super) fn set_feature(config: &mut DocumentMut, name: &str, value: Option<bool>) -> Result<()> {
    match value {
        Some(value) => toml_file::set(config, &["features"], name, value)?,
        None => drop(toml_file::remove(config, &["features", name])),
    }
    Ok(())
}

pub(super) fn trusts_project(config: &DocumentMut, root: &Path) -> bool {
    let projects = toml_file::get(config, &["projects"]).and_then(|item| item.as_table_like());
    let is_trusted = |project: &toml_edit::Item| {
        project.get("trust_level").and_then(|level| level.as_str()) == Some("trusted")
    };
    projects.is_some_and(|projects| {
        projects
            .iter()
            .any(|(path, project)| resolve(Path::new(path)) == root && is_trusted(project))
    })
}

pub(super) fn trust(config: &mut DocumentMut, key: &str, hash: &str) -> Result<()> {
    toml_file::set(config, &[TRUST[0], TRUST[1], key], "trusted_hash", hash)
}

fn snake_case(event: &str) -> String {
    let letters = event.chars().flat_map(|c| {
        c.is_ascii_uppercase()
            .then_some('_')
            .into_iter()
            .chain([c.to_ascii_lowercase()])
    });
    letters.skip(1).collect()
}

/// Drops the trust of handlers that were removed from `file`. Those behind one in its group move up, with theirs.
pub(super) fn forget_trust(config: &mut DocumentMut, file: &Path, removed: &[Found]) -> Result<()> {
    let spellings = [
        file.to_owned(),
        crate::util::path::resolve_parent(file),
        resolve(file),
    ];
    let files: std::collections::BTreeSet<_> = spellings
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    for (found, file) in removed
        .iter()
        .flat_map(|found| files.iter().map(move |file| (found, file)))
    {
        let key = |index: usize| {
            format!(
                "{file}:{}:{}:{index}",
                snake_case(&found.event),
                found.group_index
            )
        };
        toml_file::remove(config, &[TRUST[0], TRUST[1], &key(found.index)]);
        for index in found.index + 1..found.group_size {
            if let Some(state) = toml_file::remove(config, &[TRUST[0], TRUST[1], &key(index)]) {
                toml_file::table(config, &TRUST)?.insert(&key(index - 1), state);
            }
        }
    }
    Ok(())
}
