//! What git's index says: which files it vouches for, and where it differs from `HEAD`.

use gix_index::entry::stat::Time;
use gix_index::entry::{Flags, Mode};
use gix_index::{Entry, extension};

use super::objects::TreeEntry;
use super::stat::Stat;
use super::{Content, ObjectId, Repository};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// What the index says of a file on disk, compared with one committed or staged content.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    /// Git has seen the file as it is now, and found it to be that content.
    Same,
    /// The file has the size and the time of modification that it had then. Short of running a
    /// filter, there is no better way to know.
    LooksSame,
    /// Its size has changed since, and so `git status` calls it modified without reading it.
    Resized,
    /// It is marked `skip-worktree` or `assume-unchanged`, so git takes it for that content.
    Overlooked,
    Unknown,
}

impl Repository {
    pub(super) fn index_verdict(
        &self,
        inner: &RepoPath,
        stat: &Stat,
        content: &Content,
    ) -> Verdict {
        let Some(entry) = self.index_entry_for(inner, content) else {
            return Verdict::Unknown;
        };

        // In a sparse checkout, git looks at a file that is there although it was left out.
        let is_skipped = entry.flags.contains(Flags::SKIP_WORKTREE) && !self.config().is_sparse;
        if is_skipped || entry.flags.contains(Flags::ASSUME_VALID) {
            return Verdict::Overlooked;
        }

        if entry.stat.size != stat.size as u32 {
            // Git writes a size of zero where it does not know the size.
            return match entry.stat.size {
                0 => Verdict::Unknown,
                _ => Verdict::Resized,
            };
        }
        if timestamp(entry.stat.mtime) != stat.modified {
            return Verdict::Unknown;
        }

        // A file that changed as the index was written may have changed again unseen.
        let index_written = self.index().map(|index| index.timestamp());
        let is_settled = index_written.is_some_and(|written| {
            stat.changed
                < Timestamp::from_unix(written.unix_seconds(), written.nanoseconds().into())
        });
        if is_settled && timestamp(entry.stat.ctime) == stat.changed {
            Verdict::Same
        } else {
            Verdict::LooksSame
        }
    }

    fn index_entry(&self, inner: &[u8]) -> Option<&Entry> {
        self.index()?.entry_by_path(inner.into())
    }

    /// The entry at `inner`, if it stages exactly `content`.
    fn index_entry_for(&self, inner: &RepoPath, content: &Content) -> Option<&Entry> {
        let entry = self.index_entry(&inner.bytes())?;
        let staged = staged_content(entry)?;
        (staged.blob == content.blob && staged.mode == content.mode).then_some(entry)
    }

    pub(super) fn indexed_blob(&self, inner: &RepoPath) -> Option<ObjectId> {
        Some(ObjectId(self.index_entry(&inner.bytes())?.id))
    }

    /// Whether the worktree's file at `path` is what was staged, but for a filter.
    pub fn holds_as_staged(&self, path: &RepoPath, staged: &Content) -> bool {
        let inner = self.inner(path);
        let Some(stat) = Stat::of(&inner.under(&self.root)) else {
            return false;
        };
        match self.index_verdict(&inner, &stat, staged) {
            Verdict::Same => true,
            Verdict::LooksSame => self.is_filtered(path),
            _ => false,
        }
    }

    /// Whether the index has an entry for `path`, a path of the worktree. `None` if the index
    /// cannot be read.
    pub fn index_lists(&self, path: &RepoPath) -> Option<bool> {
        match self.index() {
            Some(index) => Some(
                index
                    .entry_range((*self.inner(path).bytes()).into())
                    .is_some(),
            ),
            // To git, a missing index is an empty one.
            None if self.index_stat().is_none() => Some(false),
            None => None,
        }
    }

    /// What the index holds for `path`, a path of the worktree.
    pub fn indexed(&self, path: &RepoPath) -> Option<Content> {
        staged_content(self.index_entry(&self.inner(path).bytes())?)
    }

    pub fn has_staged(&self) -> bool {
        !self.staged().is_empty()
    }

    pub(super) fn index_stat(&self) -> Option<Stat> {
        Stat::of(&self.index_path())
    }

    /// Whether git does not look for the file at `inner`, so that its absence is no change.
    pub(super) fn overlooks(&self, inner: &RepoPath, base: &Content) -> bool {
        if let Some(entry) = self.index_entry_for(inner, base) {
            return entry
                .flags
                .intersects(Flags::SKIP_WORKTREE | Flags::ASSUME_VALID);
        }

        // A sparse index has one entry, ending in a slash, for a whole directory that is left out.
        let is_left_out = |dir: RepoPath| {
            let entry = self.index_entry(&[&dir.bytes(), &b"/"[..]].concat());
            entry.is_some_and(|entry| entry.flags.contains(Flags::SKIP_WORKTREE))
        };
        inner.lineage().skip(1).any(is_left_out)
    }

    /// The worktree's paths whose staged content is not `HEAD`'s, with that content.
    pub(super) fn staged(&self) -> Vec<(RepoPath, Content)> {
        let mut staged = Vec::new();
        if let Some(index) = self.index() {
            let root = IndexDir {
                entries: index.entries(),
                path_length: 0,
                committed: self.tree_of(self.head_commit()),
                cached_tree: index.tree(),
            };
            self.collect_staged(index, &root, &mut staged);
        }
        staged
    }

    fn collect_staged(
        &self,
        index: &gix_index::File,
        dir: &IndexDir<'_>,
        staged: &mut Vec<(RepoPath, Content)>,
    ) {
        if dir.is_known_to_match_head() {
            return;
        }

        let tree = self.tree(dir.committed);
        let mut entries = dir.entries;
        while let Some(entry) = entries.first() {
            let path: &[u8] = entry.path(index);
            let rest = &path[dir.path_length..];

            let Some(slash) = memchr::memchr(b'/', rest) else {
                let committed = tree.get(rest).copied().and_then(TreeEntry::file);
                if let Some(content) = staged_content(entry)
                    && committed != Some(content)
                {
                    staged.push((self.prefix.child(path), content));
                }
                entries = &entries[1..];
                continue;
            };

            // The index is sorted, so the entries of a subdirectory stand together.
            let name = &rest[..slash];
            let subdir_path = &path[..=dir.path_length + slash];
            let count = entries.partition_point(|entry| entry.path(index).starts_with(subdir_path));
            let (inside, after) = entries.split_at(count.max(1));

            let subdir = IndexDir {
                entries: inside,
                path_length: subdir_path.len(),
                committed: tree.get(name).copied().and_then(TreeEntry::dir),
                cached_tree: dir.cached_subtree(name),
            };
            self.collect_staged(index, &subdir, staged);
            entries = after;
        }
    }
}

/// One directory of the index.
struct IndexDir<'a> {
    /// All that are at or below it.
    entries: &'a [Entry],
    /// The length of its path, with the final slash.
    path_length: usize,
    /// Its tree in `HEAD`.
    committed: Option<ObjectId>,
    /// The tree that git last worked out for these entries.
    cached_tree: Option<&'a extension::Tree>,
}

impl<'a> IndexDir<'a> {
    /// Git takes the count of entries from a cached tree when it no longer holds.
    fn is_known_to_match_head(&self) -> bool {
        let Some(cached) = self.cached_tree else {
            return false;
        };
        cached.num_entries.is_some() && Some(ObjectId(cached.id)) == self.committed
    }

    fn cached_subtree(&self, name: &[u8]) -> Option<&'a extension::Tree> {
        let mut children = self.cached_tree?.children.iter();
        children.find(|child| *child.name == *name)
    }
}

/// A submodule, a side of a conflict and a `git add -N` stage no content.
fn staged_content(entry: &Entry) -> Option<Content> {
    let is_file = matches!(
        entry.mode,
        Mode::FILE | Mode::FILE_EXECUTABLE | Mode::SYMLINK
    );
    if !is_file || entry.stage_raw() != 0 || entry.flags.contains(Flags::INTENT_TO_ADD) {
        return None;
    }
    Some(Content::in_git(ObjectId(entry.id), entry.mode.bits()))
}

fn timestamp(time: Time) -> Timestamp {
    Timestamp::from_unix(time.secs.into(), time.nsecs.into())
}
