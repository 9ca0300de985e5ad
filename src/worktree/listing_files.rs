//! Adding the files of one directory to its listing, and reading only those that must be read.

use std::collections::{HashMap, HashSet};

use super::bulk::{self, BulkDirs};
use super::disposable::is_build_file;
use super::examine::Examiner;
use super::file_state::FoundFile;
use super::keep::MAX_FILE_BYTES;
use super::lister::Lister;
use super::scan_cache::{CleanFile, CopiedFile, Listing, UncommittedFile, WaitingFile, base_key};
use super::staged::Verdict;
use super::stat::NO_STAMP;
use super::tracked_file::TrackedFile;
use super::{Content, FileState, Stat, Store};
use crate::util::path::RepoPath;

/// The last listing of the directory, by name.
#[derive(Default)]
pub(super) struct Earlier<'a> {
    clean: HashMap<&'a [u8], CleanFile<'a>>,
    /// Those of them that have a copy, which says for itself whether it still holds.
    copied: HashSet<&'a [u8]>,
    uncommitted: HashMap<&'a [u8], &'a UncommittedFile>,
    /// Tracked files were compared with `HEAD` under the same attributes and settings as now.
    is_comparable: bool,
}

impl<'a> Earlier<'a> {
    pub fn of(listing: &'a Listing<'_>, attributes: u64) -> Self {
        let clean = listing.clean_files();
        let uncommitted = listing.uncommitted.iter();
        Self {
            clean: clean.map(|file| (file.name.to_bytes(), file)).collect(),
            copied: listing.copied.iter().map(|file| &file.name[..]).collect(),
            uncommitted: uncommitted.map(|file| (&file.name[..], file)).collect(),
            is_comparable: listing.attributes == attributes,
        }
    }

    /// The state of an uncommitted file that has not changed since, against the same `base`.
    fn unchanged(&self, name: &[u8], stat: &Stat, base: Option<Content>) -> Option<FileState> {
        let file = self.uncommitted.get(name)?;
        let is_same = file.stamp == stat.stamp && file.state.base == base && !file.state.clean;
        is_same.then_some(file.state)
    }

    /// What the file held, if it was uncommitted against the same `base`.
    fn uncommitted_content(&self, name: &[u8], base: Content) -> Option<Content> {
        let state = self.uncommitted.get(name)?.state;
        if state.base == Some(base) && !state.clean {
            state.content
        } else {
            None
        }
    }
}

impl Lister<'_> {
    pub fn add_absent(
        &self,
        listing: &mut Listing<'_>,
        name: &[u8],
        base: Content,
        earlier: &Earlier<'_>,
    ) {
        let inner = listing.path.child(name);
        let on_disk = inner.under(&self.repository.root);
        let mut state = self.examiner().absent(&inner, &on_disk, Some(base));
        if !state.clean {
            listing.push_uncommitted(name, NO_STAMP, state);
            return;
        }

        // Git overlooks that the file is gone. Unless a sparse checkout took it, someone did.
        if !self.repository.config().is_sparse {
            listing.depends_on_index = true;
            if earlier.clean.contains_key(name) {
                state.last_clean.get_or_insert(base);
            }
        }
        if state.was_rewritten() {
            listing.rewritten.push((inner, state));
        }
    }

    pub fn add_tracked(
        &self,
        listing: &mut Listing<'_>,
        name: &[u8],
        stat: Stat,
        base: Content,
        earlier: &Earlier<'_>,
    ) {
        if !self.would_be_checked_out_with(&stat) {
            listing.unusual_modes.push(name.to_vec());
        }
        if earlier.is_comparable
            && !earlier.copied.contains(name)
            && let Some(clean) = earlier.clean.get(name)
            && clean.stamp == stat.stamp
            && clean.base == base_key(&base)
        {
            listing.push_clean(name, stat.settled_stamp(self.limits.began), &base);
            return;
        }

        let mut file = self.found(listing.path.child(name), stat, Some(base), false);
        let mut unchanged = None;
        if earlier.is_comparable {
            unchanged = earlier.unchanged(name, &stat, Some(base));
            file.known = earlier.uncommitted_content(name, base);
        }
        match self.tracked_state(&file, base, unchanged) {
            Some(state) if state.clean => add_clean(listing, name, &file, state),
            Some(state) => add_uncommitted(listing, name, &file, state),
            None => listing.pass_over(file.inner),
        }
    }

    /// Reads the file only if neither the last listing nor git's index knows what it holds.
    /// `None` if there is no time for that.
    fn tracked_state(
        &self,
        file: &FoundFile,
        base: Content,
        unchanged: Option<FileState>,
    ) -> Option<FileState> {
        if unchanged.is_some() && !self.has_new_index {
            return unchanged;
        }
        // A file that is being worked on seldom needs git's attributes, which are slow to load.
        if file.known.is_some() && !self.has_new_index && self.limits.has_time_to_list() {
            return Some(self.examiner().by_reading(file));
        }

        let tracked = TrackedFile::new(self.repository, file, base);
        if unchanged.is_some() && matches!(tracked.verdict, Verdict::Resized | Verdict::Unknown) {
            return unchanged;
        }

        if let Some(copy) = tracked.unchanged_copy()
            && copy.version().is_some_and(|id| self.versions.has(id))
        {
            return Some(file.state(copy, true));
        }
        if file.last_copy.is_none() {
            if tracked.is_surely_in_git() {
                return Some(file.state(base, true));
            }
            let needs_copy = tracked.is_vouched_for() && tracked.is_opaque();
            if needs_copy && !self.limits.admit_copy(file.stat.size) {
                return Some(self.examiner().unread(&tracked));
            }
        }

        self.limits
            .has_time_to_list()
            .then(|| self.examiner().tracked(&tracked))
    }

    /// A new or changed file waits until it is known not to be bulk.
    pub fn add_untracked(
        &self,
        listing: &mut Listing<'_>,
        name: &[u8],
        stat: Stat,
        earlier: &Earlier<'_>,
    ) {
        let inner = listing.path.child(name);
        let ignored = self.repository.ignores().matches(&inner, false)
            || self.repository.hides_by_case(&inner);
        if ignored && is_build_file(&inner) {
            return;
        }

        if let Some(state) = earlier.unchanged(name, &stat, None) {
            listing.push_uncommitted(name, stat.stamp, FileState { ignored, ..state });
            return;
        }

        let file = WaitingFile {
            name: name.to_vec(),
            stat,
            ignored,
            is_followed: earlier.uncommitted.contains_key(name),
        };
        if self.staged.contains(&inner) {
            self.read_untracked(listing, &file);
        } else {
            listing.waiting.push(file);
        }
    }

    /// Reads and keeps the files that have waited, but for those that are set aside.
    pub fn read_waiting(&self, listing: &mut Listing<'_>, bulk: &BulkDirs) {
        for file in bulk::take_files_set_aside(listing, bulk) {
            // The ledger has this file, and must not take it for deleted or committed.
            if file.is_followed {
                let found = self.found_untracked(listing, &file);
                let state = self.examiner().unread_and_uncommitted(&found);
                listing.push_uncommitted(&file.name, found.stamp, state);
            }
        }

        for file in std::mem::take(&mut listing.waiting) {
            self.read_untracked(listing, &file);
        }
    }

    fn read_untracked(&self, listing: &mut Listing<'_>, file: &WaitingFile) {
        if !self.limits.has_time() {
            listing.pass_over(listing.path.child(&file.name));
            return;
        }

        let found = self.found_untracked(listing, file);
        let state = self.examiner().by_reading(&found);
        add_uncommitted(listing, &file.name, &found, state);
    }

    fn found_untracked(&self, listing: &Listing<'_>, file: &WaitingFile) -> FoundFile {
        self.found(
            listing.path.child(&file.name),
            file.stat,
            None,
            file.ignored,
        )
    }

    fn found(
        &self,
        inner: RepoPath,
        stat: Stat,
        base: Option<Content>,
        ignored: bool,
    ) -> FoundFile {
        let on_disk = inner.under(&self.repository.root);
        FoundFile {
            last_copy: self.copies.of(&on_disk),
            inner,
            on_disk,
            stat,
            stamp: stat.settled_stamp(self.limits.began),
            base,
            ignored,
            known: None,
        }
    }

    fn examiner(&self) -> Examiner<'_> {
        Examiner {
            repository: Some(self.repository),
            versions: self.versions,
            copies: self.copies,
        }
    }
}

fn add_clean(listing: &mut Listing<'_>, name: &[u8], file: &FoundFile, state: FileState) {
    if state.was_rewritten() {
        listing.rewritten.push((file.inner.clone(), state));
    }

    let (Some(content), Some(base)) = (state.content, file.base) else {
        return;
    };
    match content.store {
        Store::Git => listing.push_clean(name, file.stamp, &base),
        Store::Version(version) => {
            listing.push_clean(name, file.stamp, &base);
            listing.copied.push(CopiedFile {
                name: name.to_vec(),
                version,
                size: content.size,
            });
            // Git may have been told to overlook it, and may be told otherwise.
            listing.depends_on_index = true;
        }
        Store::Nowhere => {
            let last_clean = None;
            listing.push_uncommitted(
                name,
                file.stamp,
                FileState {
                    last_clean,
                    ..state
                },
            );
        }
    }
}

fn add_uncommitted(listing: &mut Listing<'_>, name: &[u8], file: &FoundFile, state: FileState) {
    // A file that the disk had no room for gets no stamp, so that the next scan tries again.
    let is_unkept = state
        .content
        .is_some_and(|content| content.store == Store::Nowhere);
    let should_retry = is_unkept && file.stat.size <= MAX_FILE_BYTES && !file.ignored;
    listing.push_uncommitted(
        name,
        if should_retry { NO_STAMP } else { file.stamp },
        state,
    );
}
