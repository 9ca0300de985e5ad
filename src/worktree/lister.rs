//! What the listing of each directory in one scan of a repository needs.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use rustix::fd::OwnedFd;

use super::clean_copies::CleanCopies;
use super::limits::Limits;
use super::{Repository, Stat, Versions};
use crate::util::path::RepoPath;

pub(super) struct Lister<'a> {
    pub repository: &'a Repository,
    pub root: &'a OwnedFd,
    pub versions: &'a Versions,
    pub copies: &'a CleanCopies,
    pub limits: &'a Limits<'a>,
    /// The repository's paths whose staged content is not `HEAD`'s.
    pub staged: &'a BTreeSet<RepoPath>,
    /// Git has written its index since the last scan.
    pub has_new_index: bool,
    pub git_dir_mode: OnceCell<Option<u32>>,
}

impl Lister<'_> {
    /// Whether these permissions are what a checkout gives. Under a rare umask, or on a mount that
    /// opens everything, git's own directory shows what that is.
    pub fn would_be_checked_out_with(&self, file: &Stat) -> bool {
        const READ_AND_WRITE_BITS: u32 = 0o666;

        let of_git_dir =
            || Some(Stat::of(self.repository.common_dir())?.mode & READ_AND_WRITE_BITS);
        file.has_usual_permissions()
            || *self.git_dir_mode.get_or_init(of_git_dir) == Some(file.mode & READ_AND_WRITE_BITS)
    }
}
