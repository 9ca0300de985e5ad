//! The classes into which untracked files are sorted, and what a file weighs.

use serde::{Deserialize, Serialize};

use crate::worktree::keep::size_limit;

/// A directory tree may hold this many bytes of untracked files, or this many small ones.
pub(super) const MAX_TREE_WEIGHT: u64 = 256 << 20;
const MAX_TREE_FILES: u64 = 10_000;
const MIN_FILE_WEIGHT: u64 = MAX_TREE_WEIGHT / MAX_TREE_FILES;

const MAX_SMALL_BYTES: u64 = 64 << 10;
const MAX_MEDIUM_BYTES: u64 = 1 << 20;
const SIZES: usize = 3;

/// Small, medium and large files, and the same again for those that git ignores.
pub(super) const CLASSES: usize = 2 * SIZES;

pub(super) fn class_of(size: u64, ignored: bool) -> usize {
    let by_size = usize::from(size > MAX_SMALL_BYTES) + usize::from(is_large(size));
    if ignored { SIZES + by_size } else { by_size }
}

pub(super) fn is_large(size: u64) -> bool {
    size > MAX_MEDIUM_BYTES
}

/// A file that is too large to be kept costs no more than an empty one.
pub(super) fn weight_of(size: u64, ignored: bool) -> u64 {
    if size > size_limit(ignored) {
        MIN_FILE_WEIGHT
    } else {
        size.max(MIN_FILE_WEIGHT)
    }
}

/// A set of classes, as bits.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Classes(u8);

impl Classes {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << CLASSES) - 1);

    pub fn has(self, class: usize) -> bool {
        self.0 & (1 << class) != 0
    }

    pub fn insert(&mut self, class: usize) {
        self.0 |= 1 << class;
    }

    pub fn extend(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
