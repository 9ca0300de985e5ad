//! What the listing of each directory in one scan of a repository needs.

use std::collections::BTreeSet;

use rustix::fd::OwnedFd;

use super::clean_copies::CleanCopies;
use super::limits::Limits;
use super::{Repository, Versions};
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
}
