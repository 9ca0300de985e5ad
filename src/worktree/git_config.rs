//! The few git settings that decide what counts as a change.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix_config::file::{Metadata, includes, init};
use gix_config::{File, Source};

use super::discover::GitDirs;
use crate::util::{disk, env};

pub(super) struct GitConfig {
    pub excludes_file: Option<PathBuf>,
    pub trusts_mode: bool,
    pub ignores_case: bool,
    pub converts_line_ends: bool,
    pub has_filters: bool,
    pub is_sparse: bool,
    pub is_sha256: bool,
}

fn user_config_dir() -> Option<PathBuf> {
    env::path(env::XDG_CONFIG_HOME)
        .or_else(|| Some(env::user_home()?.join(".config")))
        .map(|dir| dir.join("git"))
}

/// The files that hold a repository's settings, the weakest first.
pub(super) fn config_files(dirs: &GitDirs) -> Vec<(PathBuf, Source)> {
    let files = [
        (Some("/etc/gitconfig".into()), Source::System),
        (user_config_dir().map(|dir| dir.join("config")), Source::Git),
        (
            env::user_home().map(|home| home.join(".gitconfig")),
            Source::User,
        ),
        (Some(dirs.common.join("config")), Source::Local),
        (Some(dirs.own.join("config.worktree")), Source::Worktree),
    ];
    files
        .into_iter()
        .filter_map(|(path, source)| Some((path?, source)))
        .collect()
}

impl GitConfig {
    pub fn load(root: &Path, dirs: &GitDirs) -> Self {
        let home = env::user_home();
        let present = config_files(dirs)
            .into_iter()
            .filter(|(path, _)| path.is_file());
        let includes = includes::Options::follow_without_conditional(home.as_deref());
        let options = init::Options {
            includes,
            lossy: true,
            ..Default::default()
        };
        let file = File::from_paths_metadata(
            present.map(|(path, source)| Metadata::from(source).at(path)),
            options,
        );
        let file = file.ok().flatten().unwrap_or_default();
        let flag = |key: &str| file.boolean(key).ok().flatten();
        let excludes_file = file.string("core.excludesFile").map(|value| {
            let path = Path::new(std::ffi::OsStr::from_bytes(&value));
            home.as_ref()
                .zip(path.strip_prefix("~").ok())
                .map_or_else(|| root.join(path), |(home, rest)| home.join(rest))
        });
        let attributes = disk::read_text(&root.join(".gitattributes"))
            .ok()
            .flatten()
            .unwrap_or_default();
        let marks_text = attributes
            .split_whitespace()
            .any(|word| matches!(word.split('=').next(), Some("text" | "eol")));
        Self {
            excludes_file: excludes_file.or_else(|| Some(user_config_dir()?.join("ignore"))),
            trusts_mode: flag("core.fileMode").unwrap_or(true),
            ignores_case: flag("core.ignoreCase").unwrap_or(false),
            converts_line_ends: marks_text
                || flag("core.autocrlf").unwrap_or_else(|| file.string("core.autocrlf").is_some()),
            has_filters: attributes.contains("filter="),
            is_sparse: flag("core.sparseCheckout").unwrap_or(false),
            is_sha256: file
                .string("extensions.objectFormat")
                .is_some_and(|format| format == "sha256"),
        }
    }
}
