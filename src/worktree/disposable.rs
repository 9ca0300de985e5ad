//! Files and directories that a tool makes again, so that losing them loses no work.
//!
//! There are three degrees of certainty. A name such as `dist` only spares the question before a
//! delete. A name that only one tool uses also keeps a scan out. Evidence that a tool made the
//! directory is all that spares keeping it.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Worktree;
use crate::util::disk;
use crate::util::path::RepoPath;
use crate::util::text::is_listed;

const CACHE_TAG: &str = "CACHEDIR.TAG";
/// The Cache Directory Tagging Specification has the tag begin with this.
const CACHE_TAG_SIGNATURE: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55";

/// Nobody writes in these by hand, whether or not git ignores them.
const CACHE_DIRS: &str = "node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox \
    .nox .gradle .parcel-cache .turbo .next .nuxt .svelte-kit .dart_tool .zig-cache .stack-work";

/// A Python environment can be made in a directory that holds other work, so only these names
/// beside its mark are its own.
const ENVIRONMENT_MARK: &str = "pyvenv.cfg";
const ENVIRONMENT_PARTS: &str =
    "bin lib lib64 include share etc man pyvenv.cfg CACHEDIR.TAG .gitignore .lock";

/// These look like build output when git ignores them.
const BUILD_DIRS: &str = "target build _build .build dist dist-newstyle out obj bin coverage \
    htmlcov .nyc_output .cache cache .venv venv .eggs .hypothesis .angular .vite .output .vercel \
    .docusaurus .expo .terraform .ipynb_checkpoints _site zig-out zig-cache vendor deps Pods \
    DerivedData bower_components storybook-static test-results playwright-report CMakeFiles Debug \
    Release logs Caches";
const BUILD_DIR_PREFIXES: [&str; 3] = ["cmake-build-", "bazel-", "build-"];

const BUILD_FILES: &str = ".coverage .eslintcache a.out";
const BUILD_FILE_EXTENSIONS: &str = "o obj a lib so dylib dll exe d lo la pyc pyo class rlib gcda \
    gcno profraw tsbuildinfo log swp swo pid DS_Store";

/// Tags a directory of our own, so that nothing in it is kept.
pub fn mark_as_cache(dir: &Path) -> std::io::Result<()> {
    std::fs::write(dir.join(CACHE_TAG), CACHE_TAG_SIGNATURE)
}

/// Whether there is evidence that a tool made all of `dir`.
pub fn is_made_by_tool(dir: &Path) -> bool {
    let is_in_environment = || {
        let mut above = dir.ancestors().skip(2).take(2);
        above.any(is_environment)
    };
    match name_of(dir).as_ref() {
        "node_modules" if dir.with_file_name("package.json").is_file() => true,
        // It lies at `lib/python3.N/site-packages`.
        "site-packages" if is_in_environment() => true,
        _ => has_valid_cache_tag(dir) && !is_environment(dir),
    }
}

fn has_valid_cache_tag(dir: &Path) -> bool {
    let Ok((mut tag, _)) = disk::open_regular(&dir.join(CACHE_TAG)) else {
        return false;
    };
    let mut start = [0; CACHE_TAG_SIGNATURE.len()];
    tag.read_exact(&mut start).is_ok() && start == CACHE_TAG_SIGNATURE
}

fn is_environment(dir: &Path) -> bool {
    dir.join(ENVIRONMENT_MARK).exists()
}

/// Whether `path` is one of the files and directories that make up a Python environment.
pub fn is_part_of_environment(path: &Path) -> bool {
    mark_of_environment(path).is_some_and(|mark| mark.exists())
}

/// The file whose presence would make `path` a part of a Python environment.
pub fn mark_of_environment(path: &Path) -> Option<PathBuf> {
    is_listed(ENVIRONMENT_PARTS, &name_of(path)).then(|| path.with_file_name(ENVIRONMENT_MARK))
}

/// A directory that a scan does not enter even if git would.
pub fn is_cache_dir(dir: &Path) -> bool {
    is_listed(CACHE_DIRS, &name_of(dir))
        || is_part_of_environment(dir)
        || (dir.join(CACHE_TAG).exists() && !is_environment(dir))
}

/// For a directory that git ignores, or that lies outside the project.
pub fn is_build_dir(dir: &Path) -> bool {
    let name = name_of(dir);
    is_listed(BUILD_DIRS, &name)
        || name.ends_with(".egg-info")
        || BUILD_DIR_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
        || is_cache_dir(dir)
}

/// For a file that git ignores.
pub fn is_build_file(file: &RepoPath) -> bool {
    is_listed(BUILD_FILE_EXTENSIONS, file.extension()) || is_listed(BUILD_FILES, file.name())
}

fn name_of(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

impl Worktree {
    /// Whether `path` is an untracked file in a cache directory or in ignored build output.
    pub fn is_in_build_dir(&self, path: &RepoPath) -> bool {
        let is_built = path.parent().lineage().skip(1).any(|dir| {
            let on_disk = dir.under(&self.root);
            is_cache_dir(&on_disk) || (is_build_dir(&on_disk) && self.is_ignored(&dir, true))
        });
        is_built && self.committed(path).is_none()
    }
}
