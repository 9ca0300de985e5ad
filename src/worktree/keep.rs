//! Reading one file, telling whether it matches `HEAD`, and keeping it if it does not.

use std::fs::OpenOptions;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use bstr::ByteSlice;
use rustix::fs::OFlags;

use super::{Content, ObjectId, Repository, Stat, Store, VersionId, Versions};

/// Larger files are noticed but not kept.
pub const MAX_FILE_BYTES: u64 = 128 << 20;
/// An ignored file this large is a database or a binary, and may change on every call.
pub const MAX_IGNORED_FILE_BYTES: u64 = 16 << 20;

const MAX_LFS_POINTER_BYTES: usize = 1_024;

/// A file on disk, and what git says of its path.
pub(super) struct FoundFile {
    pub stat: Stat,
    /// What `HEAD` holds there.
    pub base: Option<Content>,
    pub ignored: bool,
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

fn blob_id(repository: Option<&Repository>, bytes: &[u8]) -> ObjectId {
    let kind = repository.map_or(gix_hash::Kind::Sha1, Repository::hash_kind);
    ObjectId(
        gix_object::compute_hash(kind, gix_object::Kind::Blob, bytes)
            .unwrap_or_else(|_| kind.null()),
    )
}

/// The id that `git add` would give, where the only conversion is of line ends.
fn stored_blob_id(
    repository: Option<&Repository>,
    bytes: &[u8],
    base: Option<Content>,
) -> ObjectId {
    let raw = blob_id(repository, bytes);
    let converts = base.is_none_or(|base| base.blob != raw)
        && bytes.contains_str("\r\n")
        && !bytes.contains(&0)
        && repository.is_some_and(|repository| repository.config().converts_line_ends);
    if converts {
        blob_id(repository, &bytes.replace("\r\n", "\n"))
    } else {
        raw
    }
}

impl Repository {
    /// Git LFS commits a pointer that names the content's SHA-256, so its filter need not be run.
    fn is_lfs_pointer_to(&self, base: &Content, bytes: &[u8]) -> bool {
        let names_content = |pointer: Vec<u8>| {
            pointer.len() < MAX_LFS_POINTER_BYTES
                && pointer.contains_str(format!("oid sha256:{}", VersionId::of(bytes)))
        };
        self.common_dir().join("lfs").exists() && self.blob(base.blob).is_ok_and(names_content)
    }

    pub(super) fn matches_base(&self, content: &Content, base: &Content) -> bool {
        content.same_bytes(base)
            && (content.is_executable() == base.is_executable() || !self.config().trusts_mode)
    }
}

impl Versions {
    /// The file's content: `base` itself if it is clean, and otherwise a version that is now kept.
    /// `is_filtered_base` is asked last, about a file whose bytes are not the blob's.
    pub(super) fn keep_file(
        &self,
        repository: Option<&Repository>,
        path: &Path,
        file: &FoundFile,
        is_filtered_base: impl FnOnce(&Content) -> bool,
    ) -> Content {
        let FoundFile {
            stat,
            base,
            ignored,
        } = *file;
        let limit = if ignored {
            MAX_IGNORED_FILE_BYTES
        } else {
            MAX_FILE_BYTES
        };
        let bytes = read_file(path, &stat, limit);

        // A file that is too large or cannot be read is not kept. Its id comes from its stamp, so
        // that a change to it is still noticed.
        let blob = match &bytes {
            Ok(bytes) => stored_blob_id(repository, bytes, base),
            Err(_) => blob_id(repository, &stat.stamp.to_le_bytes()),
        };
        let content = Content {
            blob,
            mode: stat.mode,
            size: stat.size,
            store: Store::Nowhere,
        };

        if let Some(repository) = repository
            && let Some(base) = base
        {
            let is_clean = repository.matches_base(&content, &base)
                || matches!(&bytes, Ok(bytes) if repository.is_lfs_pointer_to(&base, bytes))
                || is_filtered_base(&content);
            if is_clean {
                return base;
            }
        }

        match bytes {
            Ok(bytes) => self.keep_content(path, content, &bytes),
            Err(_) => content,
        }
    }

    fn keep_content(&self, file: &Path, content: Content, bytes: &[u8]) -> Content {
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
