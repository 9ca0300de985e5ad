//! Telling whether one file is clean, and keeping its bytes if git could not give them back.

use std::path::Path;

use super::clean_copies::{CleanCopies, CleanCopy};
use super::conversion::has_nothing_to_convert;
use super::file_state::FoundFile;
use super::keep::{blob_id, read_file, size_limit};
use super::staged::Verdict;
use super::tracked_file::{Comparison, TrackedFile};
use super::{Content, FileState, ObjectId, Repository, Store, VersionId, Versions};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

pub(super) struct Examiner<'a> {
    /// `None` outside git.
    pub repository: Option<&'a Repository>,
    pub versions: &'a Versions,
    pub copies: &'a CleanCopies,
}

impl Examiner<'_> {
    pub fn absent(&self, inner: &RepoPath, on_disk: &Path, base: Option<Content>) -> FileState {
        let is_missed = match (self.repository, base) {
            (Some(repository), Some(base)) => !repository.overlooks(inner, &base),
            _ => false,
        };

        let last_copy = self.copies.of(on_disk);
        if last_copy.is_some() && !is_missed {
            self.copies.remove(on_disk);
        }
        FileState {
            content: None,
            base: if is_missed { base } else { None },
            last_clean: last_copy.map(|copy| copy.content),
            clean: !is_missed,
            ignored: false,
            stamp: 0,
            changed: Timestamp(0),
        }
    }

    /// Reads the file. Git's index and attributes are opened only if its bytes leave a doubt.
    pub fn by_reading(&self, file: &FoundFile) -> FileState {
        let Some(bytes) = self.read(file) else {
            return match (self.repository, file.base) {
                (Some(repository), Some(base)) => {
                    self.unread(&TrackedFile::new(repository, file, base))
                }
                _ => self.unread_and_uncommitted(file),
            };
        };

        let raw = blob_id(self.repository, &bytes);
        let Some(repository) = self.repository else {
            return self.uncommitted(file, raw, &bytes);
        };
        let Some(base) = file.base else {
            return self.uncommitted(file, untracked_blob(repository, file, raw, &bytes), &bytes);
        };

        let is_plainly_base = file.unkept(raw).same_as(&base);
        if is_plainly_base && file.last_copy.is_none() && file.known.is_none() {
            return file.state(base, true);
        }

        let is_as_known = file.known.is_some_and(|known| known.blob == raw);
        let is_resized =
            || repository.index_verdict(&file.inner, &file.stat, &base) == Verdict::Resized;
        if raw != base.blob && (is_as_known || (has_nothing_to_convert(&bytes) && is_resized())) {
            return self.uncommitted(file, raw, &bytes);
        }
        self.compare(&TrackedFile::new(repository, file, base), raw, &bytes)
    }

    /// As [`Self::by_reading`], where the index and the attributes are at hand.
    pub fn tracked(&self, tracked: &TrackedFile<'_>) -> FileState {
        match self.read(tracked.file) {
            Some(bytes) => self.compare(tracked, blob_id(self.repository, &bytes), &bytes),
            None => self.unread(tracked),
        }
    }

    /// The state of a file that is too large or cannot be read, and so is not kept.
    pub fn unread(&self, tracked: &TrackedFile<'_>) -> FileState {
        let file = tracked.file;
        if tracked.is_surely_in_git() || tracked.matches_lfs_object() {
            self.clean(file, tracked.base, false)
        } else if tracked.is_vouched_for() {
            self.clean(file, file.unkept(tracked.base.blob), false)
        } else {
            self.unread_and_uncommitted(file)
        }
    }

    /// Its id comes from its size and time, so that a change is noticed and a move is none.
    pub fn unread_and_uncommitted(&self, file: &FoundFile) -> FileState {
        let traits = [
            file.stat.size.to_le_bytes(),
            file.stat.modified.0.to_le_bytes(),
        ];
        let blob = blob_id(self.repository, traits.as_flattened());
        file.state(file.unkept(blob), false)
    }

    /// `None` if the file is too large or cannot be read.
    fn read(&self, file: &FoundFile) -> Option<Vec<u8>> {
        read_file(&file.on_disk, &file.stat, size_limit(file.ignored)).ok()
    }

    fn compare(&self, tracked: &TrackedFile<'_>, raw: ObjectId, bytes: &[u8]) -> FileState {
        let TrackedFile { file, base, .. } = *tracked;
        match tracked.compare(bytes, raw) {
            Comparison::Uncommitted(blob) => self.uncommitted(file, blob, bytes),
            Comparison::OnlyOnDisk(blob) => {
                let mut state = self.clean(file, self.keep(file, blob, bytes), true);
                // Git overlooks a change to this file, which was `HEAD`'s as far as is known.
                let is_kept = state.content.is_some_and(|kept| kept.version().is_some());
                if blob != base.blob && is_kept && tracked.can_be_compared() {
                    state.last_clean.get_or_insert(base);
                }
                state
            }
            Comparison::InGit => {
                // The blob's id does not tell these bytes from the ones before, as when a file has
                // just been committed through a filter. A version does.
                let replaces_copy = file
                    .last_copy
                    .is_some_and(|copy| copy.content.blob == base.blob);
                let has_version = || raw != base.blob && self.versions.has(VersionId::of(bytes));
                if replaces_copy || has_version() {
                    self.clean(file, self.keep(file, base.blob, bytes), false)
                } else {
                    self.clean(file, base, false)
                }
            }
        }
    }

    /// The state of a clean file. It is remembered if it `is_only_on_disk`, and has been kept.
    fn clean(&self, file: &FoundFile, mut content: Content, is_only_on_disk: bool) -> FileState {
        let copy = CleanCopy {
            content,
            stamp: file.stamp,
        };
        if is_only_on_disk && content.version().is_some() {
            if file.last_copy != Some(copy) && !self.copies.set(&file.on_disk, &copy) {
                content.store = Store::Nowhere;
            }
        } else if file.last_copy.is_some() {
            self.copies.remove(&file.on_disk);
        }
        file.state(content, true)
    }

    fn uncommitted(&self, file: &FoundFile, blob: ObjectId, bytes: &[u8]) -> FileState {
        file.state(self.keep(file, blob, bytes), false)
    }

    fn keep(&self, file: &FoundFile, blob: ObjectId, bytes: &[u8]) -> Content {
        self.versions
            .keep_content(&file.on_disk, file.unkept(blob), bytes)
    }
}

/// The id that `git add` would give, but for a filter.
fn untracked_blob(
    repository: &Repository,
    file: &FoundFile,
    raw: ObjectId,
    bytes: &[u8],
) -> ObjectId {
    if file.stat.is_symlink() || has_nothing_to_convert(bytes) {
        return raw;
    }
    match repository.conversion(&file.inner).to_blob(bytes) {
        Some(converted) if *converted != *bytes => blob_id(Some(repository), &converted),
        _ => raw,
    }
}
