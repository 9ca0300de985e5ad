//! Files and directories that a tool makes again, so that losing them loses no work.

use std::path::Path;

use super::Worktree;
use crate::util::path::RepoPath;
use crate::util::text::is_listed;

/// Nobody writes in these by hand, whether or not git ignores them.
const CACHE_DIRS: &str = "node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox \
    .nox .gradle .parcel-cache .turbo .next .nuxt .svelte-kit .dart_tool .zig-cache .stack-work";

/// A tool leaves one of these in a directory that it made.
const CACHE_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// These are build output when git ignores them.
const BUILD_DIRS: &str = "target build _build .build dist dist-newstyle out obj bin coverage \
    htmlcov .nyc_output .cache cache .venv venv .eggs .hypothesis .angular .vite .output .vercel \
    .docusaurus .expo .terraform .ipynb_checkpoints _site zig-out zig-cache vendor deps Pods \
    DerivedData bower_components storybook-static test-results playwright-report CMakeFiles Debug \
    Release logs";
const BUILD_DIR_PREFIXES: [&str; 3] = ["cmake-build-", "bazel-", "build-"];

const BUILD_FILES: &str = ".coverage .eslintcache a.out";
const BUILD_FILE_EXTENSIONS: &str = "o obj a lib so dylib dll exe d lo la pyc pyo class rlib gcda \
    gcno profraw tsbuildinfo log swp swo pid DS_Store";

/// A directory that a scan does not enter even if git would.
pub fn is_cache_dir(dir: &Path) -> bool {
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    is_listed(CACHE_DIRS, &name) || CACHE_MARKS.iter().any(|mark| dir.join(mark).exists())
}

/// For a directory that git ignores.
pub fn is_build_dir(dir: &Path) -> bool {
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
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
