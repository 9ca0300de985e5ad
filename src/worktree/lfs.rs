//! Git LFS, whose own store holds the bytes of its clean files, so that they need no versions.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use sha2::{Digest, Sha256};

use super::{ObjectId, Repository, VersionId};
use crate::util::disk;

pub(super) const FILTER: &str = "lfs";
const MAX_POINTER_BYTES: u64 = 1_024;

/// Hashing a larger file would take too much of a hook's time.
const MAX_HASHED_BYTES: u64 = 512 << 20;
const BUFFER_BYTES: usize = 1 << 20;

/// What LFS commits in the place of a file.
pub(super) struct Pointer {
    /// The SHA-256 of the file, as a version's id is too.
    pub id: VersionId,
    pub size: u64,
}

impl Pointer {
    fn parse(blob: &[u8]) -> Option<Self> {
        let field = |key: &str| {
            let mut lines = ByteSlice::lines(blob);
            let value = lines.find_map(|line| line.strip_prefix(key.as_bytes()))?;
            value.to_str().ok()
        };

        field("version https://")?;
        Some(Self {
            id: VersionId::parse(field("oid sha256:")?)?,
            size: field("size ")?.parse().ok()?,
        })
    }

    /// Whether it stands for `file`, which is read piece by piece. False if that cannot be told.
    pub fn stands_for(&self, file: &Path) -> bool {
        let Ok((file, size)) = disk::open_regular(file) else {
            return false;
        };
        if size != self.size || size > MAX_HASHED_BYTES {
            return false;
        }

        let mut hash = Sha256::new();
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, file.take(size));
        while let Ok(piece) = reader.fill_buf()
            && !piece.is_empty()
        {
            hash.update(piece);
            let length = piece.len();
            reader.consume(length);
        }
        VersionId(hash.finalize().into()) == self.id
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
