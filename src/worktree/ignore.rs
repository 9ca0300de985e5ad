//! Git's ignore rules for one repository, read as they are needed.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use gix_ignore::Search;
use gix_ignore::glob::pattern::Case;

use super::git_config::read_small_file;
use crate::util::fingerprint;
use crate::util::path::RepoPath;

pub(super) struct Ignores {
    root: PathBuf,
    case: Case,
    global: Rules,
    by_dir: RefCell<HashMap<RepoPath, Rules>>,
}

struct Rules {
    search: Search,
    hash: u64,
}

impl Rules {
    /// A file that cannot be read ignores nothing, so more is kept and nothing is lost.
    fn read(files: &[PathBuf]) -> Self {
        let mut search = Search::default();
        let mut hash = 0;
        for path in files {
            if let Some(bytes) = read_small_file(path) {
                hash = fingerprint(&(hash, &bytes));
                let _ = search.add_patterns_buffer(&bytes, path, None, Default::default());
            }
        }
        Self { search, hash }
    }

    /// Whether the rules ignore `path`, or `None` if they do not mention it.
    fn verdict(&self, path: &[u8], is_dir: bool, case: Case) -> Option<bool> {
        let found = self
            .search
            .pattern_matching_relative_path(path.into(), Some(is_dir), case)?;
        Some(!found.pattern.is_negative())
    }
}

impl Ignores {
    /// `global_files` apply everywhere, the weakest first.
    pub fn new(root: &Path, global_files: &[PathBuf], case: Case) -> Self {
        Self {
            root: root.to_owned(),
            case,
            global: Rules::read(global_files),
            by_dir: RefCell::default(),
        }
    }

    fn with_rules<T>(&self, dir: &RepoPath, use_rules: impl FnOnce(&Rules) -> T) -> T {
        let mut by_dir = self.by_dir.borrow_mut();
        let rules = by_dir.entry(dir.clone()).or_insert_with(|| {
            // Git does not follow a symlink to a `.gitignore` either.
            let file = dir.under(&self.root).join(".gitignore");
            if file.is_symlink() {
                Rules::read(&[])
            } else {
                Rules::read(&[file])
            }
        });
        use_rules(rules)
    }

    pub fn global_hash(&self) -> u64 {
        self.global.hash
    }

    /// Changes when the `.gitignore` in `dir` does.
    pub fn hash_of(&self, dir: &RepoPath) -> u64 {
        self.with_rules(dir, |rules| rules.hash)
    }

    /// Whether the rules name `path` itself. The nearest file that speaks of it decides.
    pub fn matches(&self, path: &RepoPath, is_dir: bool) -> bool {
        let dirs: Vec<RepoPath> = path.lineage().filter(|dir| dir != path).collect();
        let local = dirs.iter().rev().find_map(|dir| {
            let rest = path.relative_to(dir)?;
            self.with_rules(dir, |rules| rules.verdict(&rest.bytes(), is_dir, self.case))
        });
        local
            .or_else(|| self.global.verdict(&path.bytes(), is_dir, self.case))
            .unwrap_or(false)
    }
}
