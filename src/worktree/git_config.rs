//! Git's settings for one repository, from all of git's sources and with their includes.

use std::path::{Path, PathBuf};

use gix_config::file::{Metadata, includes, init};
use gix_config::path::interpolate;
use gix_config::{File, Source};
use gix_filter::eol;
use gix_ignore::glob::pattern::Case;

use super::git_dirs::GitDirs;
use super::git_env;
use crate::util::spelling::Spelling;
use crate::util::{disk, env, fingerprint};

const MAX_SETTINGS_BYTES: u64 = 4 << 20;

pub(super) struct GitConfig {
    settings: File,
    /// The files that were read, and those that would be if they were there.
    pub files: Vec<PathBuf>,
    pub excludes_file: Option<PathBuf>,
    pub attributes_file: Option<PathBuf>,
    /// A changed executable bit counts as a change.
    pub trusts_mode: bool,
    /// Otherwise a symlink is checked out as a plain file that holds its target.
    pub has_symlinks: bool,
    pub spelling: Spelling,
    pub line_ends: eol::Configuration,
    pub is_bare: bool,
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
        let object_format = settings.string("extensions.objectFormat");

        Self {
            files,
            excludes_file: user_file(&settings, "core.excludesFile", "ignore", root),
            trusts_mode: flag("core.fileMode").unwrap_or(true),
            attributes_file: user_file(&settings, "core.attributesFile", "attributes", root),
            has_symlinks: flag("core.symlinks").unwrap_or(true),
            spelling: Spelling {
                ignores_case: flag("core.ignoreCase").unwrap_or(false),
                composes_unicode: flag("core.precomposeUnicode").unwrap_or(false),
            },
            line_ends: line_ends(&settings),
            is_bare: flag("core.bare").unwrap_or(false),
            is_sparse: flag("core.sparseCheckout").unwrap_or(false),
            is_sha256: object_format.is_some_and(|format| format == "sha256"),
            settings,
        }
    }

    /// How the patterns of ignore rules and attributes are matched.
    pub fn case(&self) -> Case {
        if self.spelling.ignores_case {
            Case::Fold
        } else {
            Case::Sensitive
        }
    }

    /// Changes when a setting does that decides whether a tracked file is clean.
    pub fn comparison_key(&self) -> u64 {
        let auto_crlf = self.line_ends.auto_crlf as u8;
        let eol = self.line_ends.eol.map(|eol| eol as u8);
        let filters = self.settings.sections_by_name("filter");
        let filters = filters.into_iter().flatten();
        let filters: Vec<_> = filters.map(|filter| filter.to_bstring()).collect();

        let flags = [self.trusts_mode, self.has_symlinks, self.is_sparse];
        fingerprint(&(flags, self.spelling, auto_crlf, eol, filters))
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

fn line_ends(settings: &File) -> eol::Configuration {
    let is = |key: &str, word: &str| {
        let value = settings.string(key);
        value.is_some_and(|value| value.eq_ignore_ascii_case(word.as_bytes()))
    };

    let auto_crlf = match settings.boolean("core.autocrlf") {
        _ if is("core.autocrlf", "input") => eol::AutoCrlf::Input,
        Ok(Some(true)) => eol::AutoCrlf::Enabled,
        _ => eol::AutoCrlf::Disabled,
    };
    eol::Configuration {
        auto_crlf,
        eol: is("core.eol", "crlf").then_some(eol::Mode::CrLf),
    }
}
