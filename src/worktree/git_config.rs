//! The few git settings that decide what counts as a change.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix_config::file::{Metadata, includes, init};
use gix_config::{File, Source};

use super::git_dirs::GitDirs;
use crate::util::{disk, env};

pub(super) struct GitConfig {
    pub excludes_file: Option<PathBuf>,
    /// A changed executable bit counts as a change.
    pub trusts_mode: bool,
    pub ignores_case: bool,
    pub converts_line_ends: bool,
    pub has_filters: bool,
    pub is_sparse: bool,
    pub is_sha256: bool,
}

pub(super) struct ConfigFile {
    pub path: PathBuf,
    source: Source,
}

fn user_config_dir() -> Option<PathBuf> {
    let config_dir = match env::path(env::XDG_CONFIG_HOME) {
        Some(dir) => dir,
        None => env::user_home()?.join(".config"),
    };
    Some(config_dir.join("git"))
}

/// The files that hold a repository's settings, the weakest first.
pub(super) fn config_files(dirs: &GitDirs) -> Vec<ConfigFile> {
    let mut files = Vec::new();
    let mut add = |source, path| files.push(ConfigFile { path, source });

    add(Source::System, PathBuf::from("/etc/gitconfig"));
    if let Some(config_dir) = user_config_dir() {
        add(Source::Git, config_dir.join("config"));
    }
    if let Some(user_home) = env::user_home() {
        add(Source::User, user_home.join(".gitconfig"));
    }
    add(Source::Local, dirs.common.join("config"));
    add(Source::Worktree, dirs.own.join("config.worktree"));
    files
}

impl GitConfig {
    /// Settings or attributes that cannot be read give git's defaults, so that a scan still runs.
    pub fn load(root: &Path, dirs: &GitDirs) -> Self {
        let settings = read_settings(dirs).unwrap_or_default();
        let flag = |key: &str| settings.boolean(key).ok().flatten();
        let attributes = match disk::read_text(&root.join(".gitattributes")) {
            Ok(Some(text)) => text,
            Ok(None) | Err(_) => String::new(),
        };

        // `core.autocrlf = input` is not a boolean, and converts too.
        let autocrlf =
            flag("core.autocrlf").unwrap_or_else(|| settings.string("core.autocrlf").is_some());
        let object_format = settings.string("extensions.objectFormat");

        Self {
            excludes_file: excludes_file(&settings, root),
            trusts_mode: flag("core.fileMode").unwrap_or(true),
            ignores_case: flag("core.ignoreCase").unwrap_or(false),
            converts_line_ends: autocrlf || marks_text(&attributes),
            has_filters: attributes.contains("filter="),
            is_sparse: flag("core.sparseCheckout").unwrap_or(false),
            is_sha256: object_format.is_some_and(|format| format == "sha256"),
        }
    }
}

fn read_settings(dirs: &GitDirs) -> Option<File> {
    let user_home = env::user_home();
    let options = init::Options {
        includes: includes::Options::follow_without_conditional(user_home.as_deref()),
        lossy: true,
        ..Default::default()
    };

    let present = config_files(dirs)
        .into_iter()
        .filter(|file| file.path.is_file())
        .map(|file| Metadata::from(file.source).at(file.path));
    File::from_paths_metadata(present, options).ok()?
}

fn excludes_file(settings: &File, root: &Path) -> Option<PathBuf> {
    let Some(value) = settings.string("core.excludesFile") else {
        return Some(user_config_dir()?.join("ignore"));
    };

    let path = Path::new(OsStr::from_bytes(&value));
    if let Ok(rest) = path.strip_prefix("~")
        && let Some(user_home) = env::user_home()
    {
        return Some(user_home.join(rest));
    }
    Some(root.join(path))
}

/// Whether any line sets `text` or `eol`, for whatever paths.
fn marks_text(attributes: &str) -> bool {
    let mut words = attributes.split_whitespace();
    words.any(|word| matches!(word.split('=').next(), Some("text" | "eol")))
}
