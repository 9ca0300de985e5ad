//! Comparing a file that `HEAD` has with its blob, as `git status` does.

use super::conversion::Conversion;
use super::file_state::FoundFile;
use super::keep::blob_id;
use super::staged::Verdict;
use super::{Content, ObjectId, Repository, VersionId, lfs};

/// A file that `HEAD` has, with what git's settings and index say of it.
pub(super) struct TrackedFile<'a> {
    repository: &'a Repository,
    pub file: &'a FoundFile,
    pub base: Content,
    conversion: Conversion<'a>,
    pub verdict: Verdict,
}

impl<'a> TrackedFile<'a> {
    pub fn new(repository: &'a Repository, file: &'a FoundFile, base: Content) -> Self {
        Self {
            repository,
            file,
            base,
            conversion: repository.conversion(&file.inner),
            verdict: repository.index_verdict(&file.inner, &file.stat, &base),
        }
    }

    /// Whether the index alone shows that it is clean.
    pub fn is_vouched_for(&self) -> bool {
        match self.verdict {
            Verdict::Overlooked => true,
            Verdict::Same => self.has_committed_mode(),
            Verdict::LooksSame => self.conversion.is_opaque() && self.has_committed_mode(),
            Verdict::Resized | Verdict::Unknown => false,
        }
    }

    /// Whether it is clean and git can give it back, as far as that shows without reading it.
    pub fn is_surely_in_git(&self) -> bool {
        let stat = &self.file.stat;
        let is_same_kind = stat.is_symlink() == self.base.is_symlink();
        if !self.is_vouched_for() || self.verdict == Verdict::Overlooked || !is_same_kind {
            return false;
        }
        if stat.is_symlink() || self.conversion.is_none() {
            return true;
        }

        // Converting line ends changes the size, so a file of the blob's size is the blob.
        let has_size_of_blob = || self.repository.blob_size(self.base.blob) == Some(stat.size);
        let is_verbatim = || self.conversion.checks_out_verbatim() && has_size_of_blob();
        self.is_in_lfs_store() || is_verbatim()
    }

    /// Whether it has a filter or the like, and so needs a version even if it is clean.
    pub fn is_opaque(&self) -> bool {
        self.conversion.is_opaque()
    }

    /// Whether bytes that are not `HEAD`'s blob, nor known to make it, are surely a change.
    pub fn can_be_compared(&self) -> bool {
        !self.is_opaque() || self.lfs_pointer().is_some()
    }

    /// Its last copy, if the file has not changed since and is still clean.
    pub fn unchanged_copy(&self) -> Option<Content> {
        let copy = self.file.last_copy?;
        let is_still_clean = self.is_vouched_for()
            || (copy.content.blob == self.base.blob && self.verdict != Verdict::Resized);
        let is_same_commit =
            self.verdict == Verdict::Overlooked || copy.content.blob == self.base.blob;
        (copy.stamp == self.file.stat.stamp && is_still_clean && is_same_commit)
            .then_some(copy.content)
    }

    /// Whether LFS has just these bytes for it. This reads the file, but holds little of it.
    pub fn matches_lfs_object(&self) -> bool {
        let is_same = |pointer: lfs::Pointer| pointer.stands_for(&self.file.on_disk);
        self.has_committed_mode()
            && self.is_in_lfs_store()
            && self.lfs_pointer().is_some_and(is_same)
    }

    fn lfs_pointer(&self) -> Option<lfs::Pointer> {
        if self.conversion.filter.as_deref() != Some(lfs::FILTER) {
            return None;
        }
        self.repository.lfs_pointer(self.base.blob)
    }

    fn is_in_lfs_store(&self) -> bool {
        self.lfs_pointer().is_some_and(|pointer| {
            pointer.size == self.file.stat.size && self.repository.has_lfs_object(&pointer)
        })
    }

    fn has_committed_mode(&self) -> bool {
        let config = self.repository.config();
        let on_disk = self.file.unkept(self.base.blob);
        match (self.base.is_symlink(), on_disk.is_symlink()) {
            (true, false) => !config.has_symlinks,
            (false, true) => false,
            _ => on_disk.is_executable() == self.base.is_executable() || !config.trusts_mode,
        }
    }

    /// Git converts no symlink, even one that is checked out as a plain file.
    fn is_symlink(&self) -> bool {
        self.base.is_symlink() || self.file.stat.is_symlink()
    }

    /// Compares `bytes`, whose blob would be `raw` if nothing were converted, with `HEAD`.
    pub fn compare(&self, bytes: &[u8], raw: ObjectId) -> Comparison {
        let converted = if self.is_symlink() {
            Some(bytes.into())
        } else {
            self.conversion.to_blob(bytes)
        };
        let blob = match &converted {
            Some(converted) if **converted != *bytes => blob_id(Some(self.repository), converted),
            _ => raw,
        };

        let is_base = [blob, raw].contains(&self.base.blob);
        let is_resized = self.verdict == Verdict::Resized && !self.conversion.is_none();
        if is_base && is_resized {
            // Only its line ends have changed, say. With the id of `HEAD`'s blob, that would not
            // be seen as an edit, so it gets an id that no blob has.
            return Comparison::Uncommitted(blob_id(Some(self.repository), raw.0.as_slice()));
        }

        let is_filtered_base = || !is_resized && self.is_known_form_of_base(bytes);
        let is_clean =
            self.is_vouched_for() || (self.has_committed_mode() && (is_base || is_filtered_base()));
        if !is_clean {
            return Comparison::Uncommitted(blob);
        }
        if self.verdict == Verdict::Overlooked && !is_base && !self.is_known_form_of_base(bytes) {
            return Comparison::OnlyOnDisk(blob);
        }

        let stored = if raw == self.base.blob {
            Some(bytes)
        } else if is_base {
            converted.as_deref()
        } else {
            None
        };
        if self.is_in_lfs_store() || stored.is_some_and(|stored| self.comes_back(stored, bytes)) {
            Comparison::InGit
        } else if self.verdict == Verdict::Overlooked && !self.is_opaque() {
            // With the id of `HEAD`'s blob, a change of its line ends would not be seen as one.
            Comparison::OnlyOnDisk(raw)
        } else {
            Comparison::OnlyOnDisk(self.base.blob)
        }
    }

    /// Whether `bytes` are known to be what a filter makes of `HEAD`'s blob.
    fn is_known_form_of_base(&self, bytes: &[u8]) -> bool {
        if !self.is_opaque() {
            return false;
        }

        let id = VersionId::of(bytes);
        let was_clean = self.file.last_copy.is_some_and(|copy| {
            copy.content.blob == self.base.blob && copy.content.version() == Some(id)
        });
        was_clean || self.lfs_pointer().is_some_and(|pointer| pointer.id == id)
    }

    /// Whether a checkout of the blob `stored` gives `bytes`.
    fn comes_back(&self, stored: &[u8], bytes: &[u8]) -> bool {
        if self.is_symlink() {
            return self.base.is_symlink() == self.file.stat.is_symlink();
        }
        // A clone that has fetched no LFS objects may hold very many pointers, and none is work.
        if self.conversion.is_opaque_at_checkout() {
            return self.lfs_pointer().is_some();
        }
        self.conversion.to_disk(stored).as_deref() == Some(bytes)
    }
}

pub(super) enum Comparison {
    /// It is clean, and git can give it back.
    InGit,
    /// It is clean, but git would give other bytes. Each of these has the id of its blob.
    OnlyOnDisk(ObjectId),
    Uncommitted(ObjectId),
}
