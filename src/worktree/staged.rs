//! What git's index says: which files it vouches for, and where it differs from `HEAD`.

use gix_index::entry::{Flags, Mode};
use gix_index::{Entry, extension};

use super::inspect::Stat;
use super::repository::TreeEntry;
use super::{Content, ObjectId, Repository};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

impl Repository {
    /// Whether git has seen the file as it is now and found it to be `base`. This is the only
    /// way to know for a file that passes through a filter, short of running the filter.
    pub(super) fn index_vouches(
        &self,
        inner: &RepoPath,
        stat: &Stat,
        base: &Content,
        written: Timestamp,
    ) -> bool {
        let matches = |entry: &Entry| {
            let time = |time: gix_index::entry::stat::Time| {
                Timestamp::from_unix(time.secs.into(), time.nsecs.into())
            };
            entry.id == base.blob.0
                && entry.mode.bits() == base.mode
                && entry.stat.size == stat.size as u32
                && (time(entry.stat.mtime), time(entry.stat.ctime)) == (stat.modified, stat.changed)
        };
        stat.changed < written
            && self
                .index()
                .and_then(|index| index.entry_by_path((*inner.bytes()).into()))
                .is_some_and(matches)
    }

    /// Whether the file at the worktree's `path` is what was staged, though a filter changed its bytes.
    pub fn holds_as_staged(&self, path: &RepoPath, staged: &Content) -> bool {
        let inner = self.inner(path);
        let stats = Stat::of(&inner.under(&self.root))
            .zip(self.index_stat())
            .filter(|_| self.config().has_filters);
        stats.is_some_and(|(stat, index)| self.index_vouches(&inner, &stat, staged, index.modified))
    }

    pub(super) fn index_stat(&self) -> Option<Stat> {
        Stat::of(&self.index_path())
    }

    /// Whether a sparse checkout leaves `inner` out, so that its absence is no change.
    pub(super) fn leaves_out(&self, inner: &RepoPath) -> bool {
        let Some(index) = self.config().is_sparse.then(|| self.index()).flatten() else {
            return false;
        };
        let is_skipped = |path: &[u8]| {
            index
                .entry_by_path(path.into())
                .is_some_and(|entry| entry.flags.contains(Flags::SKIP_WORKTREE))
        };
        is_skipped(&inner.bytes())
            || inner
                .lineage()
                .skip(1)
                .any(|dir| is_skipped(&[&dir.bytes(), &b"/"[..]].concat()))
    }

    /// The worktree's paths whose staged content is not `HEAD`'s, with that content.
    pub(super) fn staged(&self) -> Vec<(RepoPath, Content)> {
        let mut staged = Vec::new();
        if let Some(index) = self.index() {
            self.collect_staged(
                index,
                index.entries(),
                0,
                self.tree_of(self.head_commit()),
                index.tree(),
                &mut staged,
            );
        }
        staged
    }

    /// `entries` are those of one directory, whose path with its slash is `depth` bytes long.
    fn collect_staged(
        &self,
        index: &gix_index::File,
        mut entries: &[Entry],
        depth: usize,
        committed: Option<ObjectId>,
        summary: Option<&extension::Tree>,
        staged: &mut Vec<(RepoPath, Content)>,
    ) {
        if summary.is_some_and(|summary| {
            summary.num_entries.is_some() && Some(ObjectId(summary.id)) == committed
        }) {
            return;
        }
        let tree = self.tree(committed);
        while let Some(entry) = entries.first() {
            let path = entry.path(index);
            let mut taken = 1;
            if let Some(slash) = memchr::memchr(b'/', &path[depth..]) {
                let (name, dir) = (&path[depth..depth + slash], &path[..=depth + slash]);
                taken = entries
                    .partition_point(|entry| entry.path(index).starts_with(dir))
                    .max(1);
                let summary = summary.and_then(|summary| {
                    summary.children.iter().find(|child| *child.name == **name)
                });
                let committed = tree.get(&**name).copied().and_then(TreeEntry::dir);
                self.collect_staged(
                    index,
                    &entries[..taken],
                    dir.len(),
                    committed,
                    summary,
                    staged,
                );
            } else if matches!(
                entry.mode,
                Mode::FILE | Mode::FILE_EXECUTABLE | Mode::SYMLINK
            ) && entry.stage_raw() == 0
                && !entry.flags.contains(Flags::INTENT_TO_ADD)
            {
                let content = Content::in_git(ObjectId(entry.id), entry.mode.bits());
                if tree.get(&*path[depth..]).copied().and_then(TreeEntry::file) != Some(content) {
                    staged.push((self.prefix.child(path), content));
                }
            }
            entries = &entries[taken..];
        }
    }
}
