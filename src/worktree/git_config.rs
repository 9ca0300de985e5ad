//! Git's settings for one repository, from all of git's sources and with their includes.

use std::path::{Path, PathBuf};

use gix_config::file::{Metadata, includes, init};
use gix_config::path::interpolate;
use gix_config::{File, Source};

use super::git_dirs::GitDirs;
use super::git_env;
use crate::util::{disk, env};

const MAX_SETTINGS_BYTES: u64 = 4 << 20;

pub(super) struct GitConfig {
    settings: File,
    /// The files that were read, and those that would be if they were there.
    pub files: Vec<PathBuf>,
    pub excludes_file: Option<PathBuf>,
    /// A changed executable bit counts as a change.
    pub trusts_mode: bool,
    pub ignores_case: bool,
    pub converts_line_ends: bool,
    pub has_filters: bool,
    pub is_sparse: bool,
    pub is_sha256: bool,
}

impl GitConfig {
    /// `head` is the full name of the reference that `HEAD` leads to. A file that cannot be read
    /// sets nothing, so that a scan still runs.
    pub fn load(root: &Path, dirs: &GitDirs, head: &str) -> Self {
        let mut reader = Reader::default();
        reader.read_sources(dirs);
        reader.follow_includes(dirs, head);
        let Reader { settings, files } = reader;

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
            files,
            excludes_file: user_file(&settings, "core.excludesFile", "ignore", root),
            trusts_mode: flag("core.fileMode").unwrap_or(true),
            ignores_case: flag("core.ignoreCase").unwrap_or(false),
            converts_line_ends: autocrlf || marks_text(&attributes),
            has_filters: attributes.contains("filter="),
            is_sparse: flag("core.sparseCheckout").unwrap_or(false),
            is_sha256: object_format.is_some_and(|format| format == "sha256"),
            settings,
        }
    }

    /// The value that holds. A key with no `=` is true, as it is to git.
    pub fn value(&self, key: &str) -> Option<String> {
        match self.settings.string_implicit(key)? {
            Some(value) => Some(value.to_string()),
            None => Some("true".into()),
        }
    }

    /// All values, the weakest first.
    pub fn values(&self, key: &str) -> Vec<String> {
        let values = self.settings.strings(key).unwrap_or_default();
        values.iter().map(ToString::to_string).collect()
    }
}

/// The settings that have been read so far.
#[derive(Default)]
struct Reader {
    settings: File,
    files: Vec<PathBuf>,
}

impl Reader {
    /// The weakest source is read first.
    fn read_sources(&mut self, dirs: &GitDirs) {
        if let Some(path) = git_env::system_settings_file() {
            self.read_file(Source::System, path);
        }
        for path in git_env::user_settings_files() {
            self.read_file(Source::User, path);
        }
        self.read_file(Source::Local, dirs.common.join("config"));
        if let Ok(Some(true)) = self.settings.boolean("extensions.worktreeConfig") {
            self.read_file(Source::Worktree, dirs.own.join("config.worktree"));
        }

        if let Ok(Some(from_env)) = File::from_env(init::Options::default()) {
            let _ = self.settings.append(from_env);
        }
    }

    fn read_file(&mut self, source: Source, path: PathBuf) {
        let metadata = Metadata::from(source).at(&path);
        if let Some(mut bytes) = read_small_file(&path)
            && let Ok(file) = File::from_bytes_owned(&mut bytes, metadata, Default::default())
        {
            let _ = self.settings.append(file);
        }
        self.files.push(path);
    }

    /// This comes last, since a condition in the user's file may ask for the repository's remotes.
    fn follow_includes(&mut self, dirs: &GitDirs, head: &str) {
        let user_home = env::user_home();
        let conditions = includes::conditional::Context {
            git_dir: Some(&dirs.own),
            branch_name: head.try_into().ok(),
        };
        let options = init::Options {
            includes: includes::Options {
                err_on_max_depth_exceeded: false,
                err_on_missing_config_path: false,
                ..includes::Options::follow(expansion(user_home.as_deref()), conditions)
            },
            ..Default::default()
        };

        let note_file = |path: &Path| self.files.push(path.to_owned());
        let _ = self
            .settings
            .resolve_includes_with_observer(options, note_file);
    }
}

/// How `~` is expanded in a path.
fn expansion(user_home: Option<&Path>) -> interpolate::Context<'_> {
    interpolate::Context {
        home_dir: user_home,
        ..Default::default()
    }
}

/// The file that `key` names, or else `default` in git's directory of the user's settings.
fn user_file(settings: &File, key: &str, default: &str, root: &Path) -> Option<PathBuf> {
    let Some(path) = settings.path(key) else {
        return Some(git_env::user_settings_dir()?.join(default));
    };
    let user_home = env::user_home();
    let path = path.interpolate(expansion(user_home.as_deref())).ok()?;
    Some(root.join(path))
}

/// One of git's files of settings or rules. `None` if it is absent or cannot be read.
pub(super) fn read_small_file(path: &Path) -> Option<Vec<u8>> {
    let (file, size) = disk::open_regular(path).ok()?;
    if size > MAX_SETTINGS_BYTES {
        return None;
    }
    disk::read_range(&file, 0, size).ok()
}

/// Whether any line sets `text` or `eol`, for whatever paths.
fn marks_text(attributes: &str) -> bool {
    let mut words = attributes.split_whitespace();
    words.any(|word| matches!(word.split('=').next(), Some("text" | "eol")))
}
