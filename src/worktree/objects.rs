//! Git's trees and commits, reduced to what is needed of them.

use std::collections::BTreeMap;

use gix_object::TreeRefIter;

use super::{Content, ObjectId};
use crate::util::time::Timestamp;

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

pub(super) fn parse_tree(entries: TreeRefIter<'_>) -> Tree {
    // In a crafted tree, such a name would lead out of its directory.
    let is_safe = |name: &[u8]| !matches!(name, b"." | b"..") && !name.contains(&b'/');

    entries
        .map_while(Result::ok)
        .filter(|entry| is_safe(entry.filename))
        .map(|entry| {
            let id = ObjectId(entry.oid.to_owned());
            let kind = if entry.mode.is_tree() {
                TreeEntry::Dir(id)
            } else if entry.mode.is_commit() {
                TreeEntry::Submodule
            } else {
                TreeEntry::File(Content::in_git(id, entry.mode.value().into()))
            };
            (entry.filename.to_vec(), kind)
        })
        .collect()
}
