//! Git's attributes for the paths of one repository, read as they are needed.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use gix_attributes::Search;
use gix_attributes::search::{MetadataCollection, Outcome};
use gix_ignore::glob::pattern::Case;

use super::git_config::read_small_file;
use crate::util::path::RepoPath;

pub(super) const ATTRIBUTES_FILE: &str = ".gitattributes";

/// The one macro that git defines itself.
const BUILT_IN: &[u8] = b"[attr]binary -diff -merge -text";

/// Gives the rules of the `.gitattributes` in a directory, if it has one.
pub(super) type ReadRules<'a> = &'a dyn Fn(&RepoPath) -> Option<Vec<u8>>;

pub(super) struct Attributes {
    case: Case,
    names: RefCell<MetadataCollection>,
    /// The system's and the user's rules, which any file in the repository overrides.
    global: Search,
    by_dir: RefCell<HashMap<RepoPath, Search>>,
    /// `info/attributes`, which overrides all others.
    info: Search,
}

impl Attributes {
    /// `global_files` has the weakest first.
    pub fn new(
        global_files: &[PathBuf],
        info_file: &Path,
        case: Case,
        read: ReadRules<'_>,
    ) -> Self {
        let mut names = MetadataCollection::default();

        // A later definition of a macro replaces an earlier one, so the order matters.
        let mut global = Search::default();
        add_rules(&mut global, Some(BUILT_IN.to_vec()), &mut names, true);
        for file in global_files {
            add_rules(&mut global, read_small_file(file), &mut names, true);
        }

        let mut at_root = Search::default();
        let root_rules = read(&RepoPath::default());
        add_rules(&mut at_root, root_rules, &mut names, true);

        let mut info = Search::default();
        let info_rules = read_small_file(info_file);
        add_rules(&mut info, info_rules, &mut names, true);

        Self {
            case,
            names: RefCell::new(names),
            global,
            by_dir: RefCell::new(HashMap::from([(RepoPath::default(), at_root)])),
            info,
        }
    }

    /// Fills in the attributes of the file at `inner` that `outcome` has selected.
    pub fn look_up(&self, inner: &RepoPath, read: ReadRules<'_>, outcome: &mut Outcome) {
        let dirs: Vec<RepoPath> = inner.parent().lineage().collect();
        let mut names = self.names.borrow_mut();
        let mut by_dir = self.by_dir.borrow_mut();
        for dir in &dirs {
            if !by_dir.contains_key(dir) {
                let mut search = Search::default();
                let rules = read(dir);
                add_rules(&mut search, rules, &mut names, false);
                by_dir.insert(dir.clone(), search);
            }
        }

        // The first rule that speaks of an attribute decides, so the strongest are asked first.
        outcome.initialize(&names);
        let case = self.case;
        let mut ask = |search: &Search, path: &RepoPath| {
            if !outcome.is_done() {
                let path = path.bytes();
                search.pattern_matching_relative_path((*path).into(), case, Some(false), outcome);
            }
        };
        ask(&self.info, inner);
        for dir in dirs.iter().rev() {
            ask(&by_dir[dir], &inner.relative_to(dir).unwrap_or_default());
        }
        ask(&self.global, inner);
    }
}

fn add_rules(
    search: &mut Search,
    rules: Option<Vec<u8>>,
    names: &mut MetadataCollection,
    allows_macros: bool,
) {
    if let Some(rules) = rules {
        // This fails only for a list with a base directory, which these do not have.
        let _ = search.add_patterns_buffer(&rules, PathBuf::new(), None, names, allows_macros);
    }
}
