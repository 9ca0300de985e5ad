//! Giving each file one path, on a file system where several spellings lead to it.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fd::OwnedFd;

use super::objects::{Tree, TreeEntry};
use super::{Repository, Stat};
use crate::util::path::RepoPath;
use crate::util::spelling::{Spelling, composed};

/// Replaces each of a directory's `names` by the one that git knows its file by: that in `tree`,
/// or else its composed form. A spelling is only taken if the file system accepts it.
pub(super) fn respell(names: &mut BTreeSet<Vec<u8>>, dir: &OwnedFd, tree: &Tree, how: Spelling) {
    if how.is_exact() {
        return;
    }

    let fold = |name: &[u8]| how.fold_path(&RepoPath::from_bytes(name));
    let unlisted = tree.keys().filter(|name| !names.contains(*name));
    let unlisted: HashMap<RepoPath, &Vec<u8>> = unlisted.map(|name| (fold(name), name)).collect();

    let mut changes = Vec::new();
    for name in names.iter().filter(|name| !tree.contains_key(*name)) {
        let spelled = match (unlisted.get(&fold(name)), str::from_utf8(name)) {
            (Some(tracked), _) => tracked.to_vec(),
            (None, Ok(text)) if how.composes_unicode => composed(text).as_bytes().to_vec(),
            _ => continue,
        };
        if !names.contains(&spelled) && Stat::at(dir, &spelled[..]).is_some() {
            changes.push((name.clone(), spelled));
        }
    }

    for (listed, spelled) in changes {
        names.remove(&listed);
        names.insert(spelled);
    }
}

impl Repository {
    /// With `core.ignoreCase`, git lists no file whose path differs from a tracked one only in
    /// case, even where they are two files.
    pub(super) fn hides_by_case(&self, inner: &RepoPath) -> bool {
        if !self.config().spelling.ignores_case {
            return false;
        }
        let Some(root) = self.tree_of(self.head_commit()) else {
            return false;
        };

        let mut entry = TreeEntry::Dir(root);
        for name in inner.bytes().split(|byte| *byte == b'/') {
            let in_any_case = |tree: &Tree| {
                let mut entries = tree.iter();
                let found = entries.find(|(tracked, _)| tracked.eq_ignore_ascii_case(name));
                Some(*found?.1)
            };
            match entry.dir().and_then(|dir| self.with_tree(dir, in_any_case)) {
                Some(found) => entry = found,
                None => return false,
            }
        }
        entry.file().is_some()
            && self
                .file_in(self.head_commit(), &self.prefix.join(inner))
                .is_none()
    }
}

/// What a worktree has learnt of how its files are spelled on disk.
#[derive(Default)]
pub(super) struct NamesOnDisk {
    ignores_case: OnceCell<bool>,
    /// For each directory, its names by their folded form.
    by_dir: RefCell<HashMap<RepoPath, HashMap<RepoPath, RepoPath>>>,
}

impl NamesOnDisk {
    /// A path that someone typed, as a scan would spell it.
    pub fn respelled(&self, repository: &Repository, typed: RepoPath) -> RepoPath {
        // Asking the file system is cheaper than reading git's settings.
        let ignores_case = || repository.root.join(".GIT").exists();
        let path = if *self.ignores_case.get_or_init(ignores_case) {
            self.as_scanned(repository, &typed)
        } else {
            typed
        };

        if path.as_str().is_ascii() {
            return path;
        }
        let composed = RepoPath::from(&*composed(path.as_str()));
        let exists = |path: &RepoPath| Stat::of(&path.under(&repository.root)).is_some();
        if composed != path && exists(&composed) && repository.config().spelling.composes_unicode {
            composed
        } else {
            path
        }
    }

    /// Each name is spelled as in `HEAD`, or else as on disk, or else as it was typed.
    fn as_scanned(&self, repository: &Repository, typed: &RepoPath) -> RepoPath {
        let mut path = RepoPath::default();
        let mut tree = repository.tree_of(repository.head_commit());
        for name in typed.as_str().split('/').map(RepoPath::from) {
            let tracked =
                tree.and_then(|id| repository.with_tree(id, |tree| find_loosely(tree, &name)));
            tree = tracked.as_ref().and_then(|(_, entry)| entry.dir());

            let spelled = match tracked {
                Some((tracked_name, _)) => tracked_name,
                None => self.as_on_disk(&repository.root, &path, name),
            };
            path = path.join(&spelled);
        }
        path
    }

    fn as_on_disk(&self, root: &Path, dir: &RepoPath, name: RepoPath) -> RepoPath {
        let mut by_dir = self.by_dir.borrow_mut();
        let names = by_dir
            .entry(dir.clone())
            .or_insert_with(|| names_by_folded_form(&dir.under(root)));
        let listed = names.get(&Spelling::LOOSE.fold_path(&name));
        listed.cloned().unwrap_or(name)
    }
}

/// The entry that `name` leads to in any spelling, with its own name.
fn find_loosely(tree: &Tree, name: &RepoPath) -> Option<(RepoPath, TreeEntry)> {
    if let Some(entry) = tree.get(&*name.bytes()) {
        return Some((name.clone(), *entry));
    }

    let folded = Spelling::LOOSE.fold_path(name);
    let mut entries = tree
        .iter()
        .map(|(name, entry)| (RepoPath::from_bytes(name), *entry));
    entries.find(|(name, _)| Spelling::LOOSE.fold_path(name) == folded)
}

fn names_by_folded_form(dir: &Path) -> HashMap<RepoPath, RepoPath> {
    let mut names = HashMap::new();
    for entry in dir.read_dir().into_iter().flatten().flatten() {
        let name = RepoPath::from_bytes(entry.file_name().as_bytes());
        names.insert(Spelling::LOOSE.fold_path(&name), name);
    }
    names
}
