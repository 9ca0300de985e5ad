//! Finding and reading the files that Codex builds its configuration from.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item};

use super::IDENTITY;
use super::config::FILE_NAME;
use crate::util::path::{friendly, resolve};
use crate::util::{disk, toml_file};

const SYSTEM_DIR: &str = "/etc/codex";
const PROFILE_SUFFIX: &str = ".config.toml";

/// One file of the configuration.
pub(super) struct Layer {
    pub path: PathBuf,
    pub source: Source,
    pub document: DocumentMut,
}

#[derive(Debug, PartialEq)]
pub(super) enum Source {
    System,
    User,
    /// It counts only under `--profile` with this name.
    Profile(String),
    /// It counts only in a project that Codex trusts.
    Project,
    Managed,
    Requirements,
}

/// The files that exist for sessions that start in `dirs`. A later one overrides an earlier one.
pub(super) fn read_all(dirs: &[PathBuf]) -> Result<Vec<Layer>> {
    read_containing("", dirs)
}

/// As [`read_all`], but a file without `word` in it is passed over, which spares parsing it.
pub(super) fn read_containing(word: &str, dirs: &[PathBuf]) -> Result<Vec<Layer>> {
    read_from(&IDENTITY.config_dir()?, Path::new(SYSTEM_DIR), dirs, word)
}

pub(super) fn read_from(
    config_dir: &Path,
    system_dir: &Path,
    dirs: &[PathBuf],
    word: &str,
) -> Result<Vec<Layer>> {
    let mut layers = Vec::new();
    let mut add = |path: PathBuf, source: Source| -> Result<()> {
        if let Some(text) = disk::read_text(&path)?
            && text.contains(word)
        {
            let document = toml_file::parse(&text).with_context(|| friendly(&path))?;
            layers.push(Layer {
                path,
                source,
                document,
            });
        }
        Ok(())
    };

    add(system_dir.join(FILE_NAME), Source::System)?;
    add(config_dir.join(FILE_NAME), Source::User)?;
    for path in disk::list(config_dir) {
        if let Some(name) = profile_name(&path) {
            add(path, Source::Profile(name))?;
        }
    }

    for dir in dirs {
        // In a project at the user's home, this directory is the user's level.
        let project_dir = dir.join(".codex");
        if project_dir.exists() && resolve(&project_dir) != resolve(config_dir) {
            add(project_dir.join(FILE_NAME), Source::Project)?;
        }
    }

    add(system_dir.join("managed_config.toml"), Source::Managed)?;
    add(system_dir.join("requirements.toml"), Source::Requirements)?;
    Ok(layers)
}

fn profile_name(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str()?.strip_suffix(PROFILE_SUFFIX)?;
    Some(name.to_owned())
}

impl Layer {
    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        toml_file::get(&self.document, keys)
    }

    /// The entries of the table at `keys`. There are none if anything else is there.
    pub fn entries(&self, keys: &[&str]) -> Vec<(&str, &Item)> {
        match self.get(keys).and_then(Item::as_table_like) {
            Some(table) => table.iter().collect(),
            None => Vec::new(),
        }
    }
}
