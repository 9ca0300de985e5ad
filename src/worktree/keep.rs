//! Reading one file, and keeping its bytes as a version.

use std::fs::OpenOptions;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::OFlags;

use super::{Content, ObjectId, Repository, Stat, Store, Versions};

/// Larger files are noticed but not kept.
pub const MAX_FILE_BYTES: u64 = 128 << 20;
/// An ignored file this large is a database or a binary, and may change on every call.
pub const MAX_IGNORED_FILE_BYTES: u64 = 16 << 20;

pub(super) fn size_limit(ignored: bool) -> u64 {
    if ignored {
        MAX_IGNORED_FILE_BYTES
    } else {
        MAX_FILE_BYTES
    }
}

/// The bytes of a symlink are its target, as they are to git.
pub(super) fn read_file(path: &Path, stat: &Stat, limit: u64) -> io::Result<Vec<u8>> {
    if stat.is_symlink() {
        return Ok(std::fs::read_link(path)?.into_os_string().into_vec());
    }
    if stat.size > limit {
        return Err(io::ErrorKind::FileTooLarge.into());
    }

    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK;
    let mut bytes = Vec::with_capacity(stat.size as usize + 1);
    OpenOptions::new()
        .read(true)
        .custom_flags(flags.bits() as i32)
        .open(path)?
        .take(limit)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn blob_id(repository: Option<&Repository>, bytes: &[u8]) -> ObjectId {
    let kind = repository.map_or(gix_hash::Kind::Sha1, Repository::hash_kind);
    ObjectId(
        gix_object::compute_hash(kind, gix_object::Kind::Blob, bytes)
            .unwrap_or_else(|_| kind.null()),
    )
}

impl Versions {
    pub(super) fn keep_content(&self, file: &Path, content: Content, bytes: &[u8]) -> Content {
        let store = self
            .keep(file, bytes)
            .map_or(Store::Nowhere, Store::Version);
        Content {
            size: bytes.len() as u64,
            store,
            ..content
        }
    }

    /// Keeps content that only git's index refers to, since `git gc` may drop it once it is
    /// unstaged. Content that cannot be kept is returned as it is, still referring to git.
    pub fn keep_staged(&self, repository: &Repository, file: &Path, staged: Content) -> Content {
        match repository.blob(staged.blob) {
            Ok(bytes) if bytes.len() as u64 <= MAX_FILE_BYTES => {
                self.keep_content(file, staged, &bytes)
            }
            _ => staged,
        }
    }
}
