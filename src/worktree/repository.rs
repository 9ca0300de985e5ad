//! One git repository's objects and index, opened as they are needed and only ever read.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result};
use gix_object::FindExt;

use super::discover::GitDirs;
use super::git_config::GitConfig;
use super::ignore::Ignores;
use super::refs::Head;
use super::{Content, ObjectId};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// No tree, commit or kept file is larger; a crafted object must not exhaust memory.
const MAX_OBJECT_BYTES: usize = 512 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TreeEntry {
    File(Content),
    Dir(ObjectId),
    Submodule,
}

pub(super) type Tree = BTreeMap<Vec<u8>, TreeEntry>;

impl TreeEntry {
    pub fn file(self) -> Option<Content> {
        if let Self::File(content) = self {
            Some(content)
        } else {
            None
        }
    }

    pub fn dir(self) -> Option<ObjectId> {
        if let Self::Dir(id) = self {
            Some(id)
        } else {
            None
        }
    }
}

#[derive(Clone, Debug)]
pub struct CommitSummary {
    pub id: ObjectId,
    pub parents: Vec<ObjectId>,
    pub subject: String,
    pub at: Timestamp,
    pub(super) tree: ObjectId,
}

pub struct Repository {
    pub root: PathBuf,
    /// Where it lies in the worktree; empty for the outermost one.
    pub prefix: RepoPath,
    pub(super) dirs: GitDirs,
    pub(super) head: OnceCell<Head>,
    config: OnceCell<GitConfig>,
    ignores: OnceCell<Ignores>,
    objects: OnceCell<Option<gix_odb::Handle>>,
    index: OnceCell<Option<gix_index::File>>,
    commit_trees: RefCell<HashMap<ObjectId, Option<ObjectId>>>,
    trees: RefCell<HashMap<ObjectId, Rc<Tree>>>,
}

impl Repository {
    pub(super) fn new(root: PathBuf, prefix: RepoPath, dirs: GitDirs) -> Self {
        Self {
            root,
            prefix,
            dirs,
            head: OnceCell::new(),
            config: OnceCell::new(),
            ignores: OnceCell::new(),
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
    pub fn common_dir(&self) -> &std::path::Path {
        &self.dirs.common
    }

    pub fn exclude_file(&self) -> PathBuf {
        self.dirs.common.join("info/exclude")
    }

    pub(super) fn config(&self) -> &GitConfig {
        self.config
            .get_or_init(|| GitConfig::load(&self.root, &self.dirs))
    }

    pub(super) fn global_ignore_files(&self) -> Vec<PathBuf> {
        self.config()
            .excludes_file
            .iter()
            .cloned()
            .chain([self.exclude_file()])
            .collect()
    }

    pub(super) fn ignores(&self) -> &Ignores {
        self.ignores.get_or_init(|| {
            Ignores::new(
                &self.root,
                &self.global_ignore_files(),
                self.config().ignores_case,
            )
        })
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

    pub(super) fn index(&self) -> Option<&gix_index::File> {
        let options = gix_index::decode::Options {
            thread_limit: Some(1),
            ..Default::default()
        };
        let read = || gix_index::File::at(self.index_path(), self.hash_kind(), true, options).ok();
        self.index
            .get_or_init(|| self.index_path().is_file().then(read).flatten())
            .as_ref()
    }

    fn objects(&self) -> Result<&gix_odb::Handle> {
        let open = || {
            let options = gix_odb::store::init::Options {
                alloc_limit_bytes: Some(MAX_OBJECT_BYTES),
                current_dir: Some(self.root.clone()),
                ..Default::default()
            };
            gix_odb::at_opts(
                self.dirs.common.join("objects"),
                self.hash_kind(),
                None,
                options,
            )
            .ok()
        };
        self.objects
            .get_or_init(open)
            .as_ref()
            .context("cannot open git's objects")
    }

    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        let blob = self.objects()?.find_blob(&id.0, &mut buffer);
        Ok(blob
            .ok()
            .with_context(|| format!("git no longer has the blob {id}"))?
            .data
            .to_vec())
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
            self.commit(next.take()?)
                .inspect(|commit| next = commit.parents.first().copied())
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

    /// A tree that git lacks is empty, so that the files under it count as uncommitted and are kept.
    pub(super) fn tree(&self, id: Option<ObjectId>) -> Tree {
        let mut buffer = Vec::new();
        let tree = id.and_then(|id| self.objects().ok()?.find_tree_iter(&id.0, &mut buffer).ok());
        let entries = tree.into_iter().flatten().map_while(Result::ok);
        let safe = entries.filter(|entry| {
            !matches!(&**entry.filename, b"." | b"..") && !entry.filename.contains(&b'/')
        });
        safe.map(|entry| {
            let id = ObjectId(entry.oid.to_owned());
            let kind = match entry.mode {
                mode if mode.is_tree() => TreeEntry::Dir(id),
                mode if mode.is_commit() => TreeEntry::Submodule,
                mode => TreeEntry::File(Content::in_git(id, mode.value().into())),
            };
            (entry.filename.to_vec(), kind)
        })
        .collect()
    }

    fn entry(&self, commit: Option<ObjectId>, path: &RepoPath) -> Option<TreeEntry> {
        let root = TreeEntry::Dir(self.tree_of(commit)?);
        self.inner(path)
            .bytes()
            .split(|byte| *byte == b'/')
            .try_fold(root, |entry, name| {
                let id = entry.dir()?;
                self.trees
                    .borrow_mut()
                    .entry(id)
                    .or_insert_with(|| Rc::new(self.tree(Some(id))))
                    .get(name)
                    .copied()
            })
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
        while let Some((dir, old, new)) = pending.pop() {
            let (old, new) = (self.tree(old), self.tree(new));
            for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                let (old, new) = (old.get(name).copied(), new.get(name).copied());
                if old.and_then(TreeEntry::file) != new.and_then(TreeEntry::file) {
                    changed.push(dir.child(name));
                }
                let (old, new) = (old.and_then(TreeEntry::dir), new.and_then(TreeEntry::dir));
                if old != new {
                    pending.push((dir.child(name), old, new));
                }
            }
        }
        changed
    }
}
