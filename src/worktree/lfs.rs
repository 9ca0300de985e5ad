//! Git LFS, whose own store holds the bytes of its clean files, so that they need no versions.

use std::fs;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::{ObjectId, Repository, VersionId};

pub(super) const FILTER: &str = "lfs";
const MAX_POINTER_BYTES: u64 = 1_024;

/// What LFS commits in the place of a file.
pub(super) struct Pointer {
    /// The SHA-256 of the file, as a version's id is too.
    pub id: VersionId,
    pub size: u64,
}

impl Pointer {
    fn parse(blob: &[u8]) -> Option<Self> {
        let field = |key: &str| {
            let mut lines = blob.lines();
            let value = lines.find_map(|line| line.strip_prefix(key.as_bytes()))?;
            value.to_str().ok()
        };

        field("version https://")?;
        Some(Self {
            id: VersionId::parse(field("oid sha256:")?)?,
            size: field("size ")?.parse().ok()?,
        })
    }
}

impl Repository {
    /// `None` if the blob is anything but a pointer.
    pub(super) fn lfs_pointer(&self, blob: ObjectId) -> Option<Pointer> {
        if self.blob_size(blob)? >= MAX_POINTER_BYTES {
            return None;
        }
        Pointer::parse(&self.blob(blob).ok()?)
    }

    pub(super) fn has_lfs_object(&self, pointer: &Pointer) -> bool {
        let object = self.lfs_object_path(pointer).metadata();
        object.is_ok_and(|object| object.is_file() && object.len() == pointer.size)
    }

    /// `None` if the object is missing or damaged.
    pub(super) fn lfs_object(&self, pointer: &Pointer) -> Option<Vec<u8>> {
        if !self.has_lfs_object(pointer) {
            return None;
        }
        let bytes = fs::read(self.lfs_object_path(pointer)).ok()?;
        (VersionId::of(&bytes) == pointer.id).then_some(bytes)
    }

    fn lfs_object_path(&self, pointer: &Pointer) -> PathBuf {
        let storage = self.config_value("lfs.storage");
        let storage = self.dirs.common.join(storage.as_deref().unwrap_or("lfs"));
        let id = pointer.id.to_string();
        storage.join(format!("objects/{}/{}/{id}", &id[..2], &id[2..4]))
    }
}
