//! One git repository's objects and index, opened as they are needed and only ever read.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use gix_object::{FindExt, FindHeader};
use serde::{Deserialize, Serialize};

use super::attributes::Attributes;
use super::git_config::GitConfig;
use super::git_dirs::GitDirs;
use super::ignore::Ignores;
use super::objects::{CommitSummary, Tree, TreeEntry, parse_tree};
use super::{Content, ObjectId, git_env};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// No tree, commit or kept file is larger; a crafted object must not exhaust memory.
const MAX_OBJECT_BYTES: usize = 512 << 20;

/// Where a reference leads.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct ResolvedRef {
    pub commit: Option<ObjectId>,
    /// The full name of the reference that was reached last.
    pub name: String,
}

pub struct Repository {
    pub root: PathBuf,
    /// Where it lies in the worktree; empty for the outermost one.
    pub prefix: RepoPath,
    pub(super) dirs: GitDirs,
    pub(super) head: OnceCell<ResolvedRef>,
    pub(super) has_reftable: OnceCell<bool>,
    config: OnceCell<GitConfig>,
    ignores: OnceCell<Ignores>,
    pub(super) attributes: OnceCell<Attributes>,
    objects: OnceCell<Option<gix_odb::Handle>>,
    index: OnceCell<Option<gix_index::File>>,
    commit_trees: RefCell<HashMap<ObjectId, Option<ObjectId>>>,
    trees: RefCell<HashMap<ObjectId, Tree>>,
}

impl Repository {
    pub(super) fn new(root: PathBuf, prefix: RepoPath, dirs: GitDirs) -> Self {
        Self {
            root,
            prefix,
            dirs,
            head: OnceCell::new(),
            has_reftable: OnceCell::new(),
            config: OnceCell::new(),
            ignores: OnceCell::new(),
            attributes: OnceCell::new(),
            objects: OnceCell::new(),
            index: OnceCell::new(),
            commit_trees: RefCell::default(),
            trees: RefCell::default(),
        }
    }

    /// A path of the worktree as this repository knows it.
    pub(super) fn inner(&self, path: &RepoPath) -> RepoPath {
        path.relative_to(&self.prefix).unwrap_or_default()
    }

    /// The directory that all worktrees of the repository share.
    pub fn common_dir(&self) -> &Path {
        &self.dirs.common
    }

    pub fn exclude_file(&self) -> PathBuf {
        self.dirs.common.join("info/exclude")
    }

    pub(super) fn config(&self) -> &GitConfig {
        self.config
            .get_or_init(|| GitConfig::load(&self.root, &self.dirs, &self.head().name))
    }

    /// What `git config KEY` prints, for a dotted key such as `remote.origin.push`.
    pub fn config_value(&self, key: &str) -> Option<String> {
        self.config().value(key)
    }

    /// What `git config --get-all KEY` prints.
    pub fn config_values(&self, key: &str) -> Vec<String> {
        self.config().values(key)
    }

    pub(super) fn global_ignore_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        if let Some(excludes_file) = &self.config().excludes_file {
            files.push(excludes_file.clone());
        }
        files.push(self.exclude_file());
        files
    }

    pub(super) fn ignores(&self) -> &Ignores {
        self.ignores.get_or_init(|| {
            Ignores::new(
                &self.root,
                &self.global_ignore_files(),
                self.config().case(),
            )
        })
    }

    /// Whether its root is no checkout, but only where its worktrees are kept. The settings are
    /// read only if the layout is not the usual one.
    pub(super) fn is_bare(&self) -> bool {
        let is_usual = self.dirs.own.ends_with(".git") && self.index_stat().is_some();
        !is_usual && self.is_set_to_bare()
    }

    /// All worktrees share the setting, and git passes over it in those that it is told of.
    pub(super) fn is_set_to_bare(&self) -> bool {
        !self.dirs.is_linked() && self.config().is_bare && git_env::git_dir_of(&self.root).is_none()
    }

    pub(super) fn hash_kind(&self) -> gix_hash::Kind {
        match self.head_commit() {
            Some(commit) => commit.0.kind(),
            None if self.config().is_sha256 => gix_hash::Kind::Sha256,
            None => gix_hash::Kind::Sha1,
        }
    }

    pub(super) fn index_path(&self) -> PathBuf {
        self.dirs.own.join("index")
    }

    /// `None` if there is no index, or it cannot be read. Then it vouches for no file, and every
    /// file is compared by its content.
    pub(super) fn index(&self) -> Option<&gix_index::File> {
        self.index.get_or_init(|| self.read_index()).as_ref()
    }

    fn read_index(&self) -> Option<gix_index::File> {
        let path = self.index_path();
        if !path.is_file() {
            return None;
        }

        let skip_checksum = true;
        let options = gix_index::decode::Options {
            thread_limit: Some(1),
            ..Default::default()
        };
        gix_index::File::at(path, self.hash_kind(), skip_checksum, options).ok()
    }

    pub(super) fn objects(&self) -> Result<&gix_odb::Handle> {
        let objects = self.objects.get_or_init(|| self.open_objects());
        objects.as_ref().context("cannot open git's objects")
    }

    fn open_objects(&self) -> Option<gix_odb::Handle> {
        let options = gix_odb::store::init::Options {
            alloc_limit_bytes: Some(MAX_OBJECT_BYTES),
            current_dir: Some(self.root.clone()),
            ..Default::default()
        };
        let dir = self.dirs.common.join("objects");
        gix_odb::at_opts(dir, self.hash_kind(), None, options).ok()
    }

    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        let Ok(blob) = self.objects()?.find_blob(&id.0, &mut buffer) else {
            bail!("git no longer has the blob {id}");
        };
        Ok(blob.data.to_vec())
    }

    pub(super) fn blob_size(&self, id: ObjectId) -> Option<u64> {
        Some(self.objects().ok()?.try_header(&id.0).ok()??.size)
    }

    pub fn commit(&self, id: ObjectId) -> Option<CommitSummary> {
        let mut buffer = Vec::new();
        let commit = self.objects().ok()?.find_commit(&id.0, &mut buffer).ok()?;
        Some(CommitSummary {
            id,
            parents: commit.parents().map(ObjectId).collect(),
            subject: commit.message().summary().to_string(),
            at: Timestamp::from_unix(commit.time().map_or(0, |time| time.seconds), 0),
            tree: ObjectId(commit.tree()),
        })
    }

    /// `HEAD` and its first parents.
    pub fn history(&self) -> impl Iterator<Item = CommitSummary> {
        let mut next = self.head_commit();
        std::iter::from_fn(move || {
            let commit = self.commit(next.take()?)?;
            next = commit.parents.first().copied();
            Some(commit)
        })
    }

    pub(super) fn tree_of(&self, commit: Option<ObjectId>) -> Option<ObjectId> {
        let commit = commit?;
        *self
            .commit_trees
            .borrow_mut()
            .entry(commit)
            .or_insert_with(|| Some(self.commit(commit)?.tree))
    }

    /// A tree that git lacks is empty, so that its files count as uncommitted and are kept.
    pub(super) fn tree(&self, id: Option<ObjectId>) -> Tree {
        let mut buffer = Vec::new();
        if let Some(id) = id
            && let Ok(objects) = self.objects()
            && let Ok(entries) = objects.find_tree_iter(&id.0, &mut buffer)
        {
            return parse_tree(entries);
        }
        Tree::new()
    }

    /// As [`Self::tree`], for one that is likely to be asked for again.
    pub(super) fn with_tree<T>(&self, id: ObjectId, look: impl FnOnce(&Tree) -> T) -> T {
        let mut trees = self.trees.borrow_mut();
        look(trees.entry(id).or_insert_with(|| self.tree(Some(id))))
    }

    fn entry(&self, commit: Option<ObjectId>, path: &RepoPath) -> Option<TreeEntry> {
        let mut entry = TreeEntry::Dir(self.tree_of(commit)?);
        for name in self.inner(path).bytes().split(|byte| *byte == b'/') {
            entry = self.with_tree(entry.dir()?, |tree| tree.get(name).copied())?;
        }
        Some(entry)
    }

    /// What `commit` holds at `path`, a path of the worktree.
    pub fn file_in(&self, commit: Option<ObjectId>, path: &RepoPath) -> Option<Content> {
        self.entry(commit, path)?.file()
    }

    /// Whether two commits differ in a file or a directory.
    pub fn differs_at(
        &self,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
        path: &RepoPath,
    ) -> bool {
        self.entry(old, path) != self.entry(new, path)
    }

    pub fn tracks_directory(&self, dir: &RepoPath) -> bool {
        self.entry(self.head_commit(), dir)
            .and_then(TreeEntry::dir)
            .is_some()
    }

    /// The worktree's paths of the files in which two commits differ.
    pub fn changed_between(&self, old: Option<ObjectId>, new: Option<ObjectId>) -> Vec<RepoPath> {
        let mut changed = Vec::new();
        let mut pending = vec![(self.prefix.clone(), self.tree_of(old), self.tree_of(new))];

        while let Some((dir, old_id, new_id)) = pending.pop() {
            let old_tree = self.tree(old_id);
            let new_tree = self.tree(new_id);
            let names: BTreeSet<_> = old_tree.keys().chain(new_tree.keys()).collect();

            for name in names {
                let old_entry = old_tree.get(name).copied();
                let new_entry = new_tree.get(name).copied();
                if old_entry.and_then(TreeEntry::file) != new_entry.and_then(TreeEntry::file) {
                    changed.push(dir.child(name));
                }

                let old_dir = old_entry.and_then(TreeEntry::dir);
                let new_dir = new_entry.and_then(TreeEntry::dir);
                if old_dir != new_dir {
                    pending.push((dir.child(name), old_dir, new_dir));
                }
            }
        }
        changed
    }
}
