//! What a scan's listings depend on beside the files themselves: `HEAD`, the index and settings.

use std::os::unix::ffi::OsStrExt;

use serde::{Deserialize, Serialize};

use super::git_config::read_small_file;
use super::reftable::KnownRefs;
use super::stat::{NO_STAMP, Stat};
use super::{Content, ObjectId, Repository, git_env};
use crate::util::fingerprint;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// Stands for a settings file that does not exist, so that its appearance is noticed.
const ABSENT_FILE_STAMP: u64 = 1;

/// This is stored in the scan's cache, so the order of its fields is that cache's format.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct ScanSummary {
    pub head: Option<ObjectId>,
    pub tree: Option<ObjectId>,
    pub reftable: Option<KnownRefs>,
    pub index_stamp: u64,
    /// Git's settings, and its files of ignore rules and attributes outside the worktree.
    settings_files: Vec<RepoPath>,
    /// One stamp for all those files.
    settings_stamp: u64,
    /// A hash of what they say of untracked files, and one of what they say of tracked ones.
    pub rules: u64,
    pub attributes: u64,
    pub is_bare: bool,
    /// That of the version store, when the copies of clean files were last seen to be in it.
    pub versions_stamp: u64,
    pub staged: Vec<(RepoPath, Content)>,
}

impl ScanSummary {
    /// The summary as it is now. Only what the stamps say has changed is read.
    pub fn renewed(&self, repository: &Repository, began: Timestamp) -> Self {
        let mut new = self.clone();
        if repository.has_reftable() {
            new.reftable = Some(repository.reftable_refs(self.reftable.as_ref()));
        } else {
            new.reftable = None;
        }
        new.head = repository.head_commit();
        new.index_stamp = repository.index_stat().map_or(NO_STAMP, |stat| stat.stamp);

        let stamp = settings_stamp(repository, &self.settings_files, began);
        if stamp == NO_STAMP || stamp != self.settings_stamp {
            new.read_settings(repository, began);
        }

        if new.is_bare {
            new.tree = None;
            new.staged.clear();
            return new;
        }
        if new.head != self.head || new.tree.is_none() {
            new.tree = repository.tree_of(new.head);
        }
        if new.head != self.head || new.index_stamp != self.index_stamp {
            new.staged = repository.staged();
        }
        new
    }

    fn read_settings(&mut self, repository: &Repository, began: Timestamp) {
        let config = repository.config();
        let mut attributes_files = repository.global_attributes_files();
        attributes_files.push(repository.info_attributes_file());

        // The paths are absolute. They are held as `RepoPath`s because those can store any bytes.
        let ignore_files = repository.global_ignore_files();
        let all_files = config
            .files
            .iter()
            .chain(&ignore_files)
            .chain(&attributes_files);
        self.settings_files = all_files
            .map(|path| RepoPath::from_bytes(path.as_os_str().as_bytes()))
            .collect();
        self.settings_stamp = settings_stamp(repository, &self.settings_files, began);

        let attributes = attributes_files.iter().map(|file| read_small_file(file));
        let attributes: Vec<_> = attributes.collect();
        self.attributes = fingerprint(&(attributes, config.comparison_key()));
        self.rules = repository.ignores().global_hash();
        self.is_bare = repository.is_set_to_bare();
    }
}

/// Settings also depend on the environment and, through `includeIf`, on the branch.
fn settings_stamp(repository: &Repository, files: &[RepoPath], began: Timestamp) -> u64 {
    let stamp_of = |file: &RepoPath| match rustix::fs::stat(&*file.bytes()).map(Stat::from) {
        // `/dev/null` is often named as a settings file, and its times mean nothing.
        Ok(stat) if stat.is_file() => stat.settled_stamp(began),
        _ => ABSENT_FILE_STAMP,
    };
    let stamps: Vec<u64> = files.iter().map(stamp_of).collect();

    if stamps.is_empty() || stamps.contains(&NO_STAMP) {
        NO_STAMP
    } else {
        fingerprint(&(stamps, git_env::settings_key(), repository.branch()))
    }
}
