//! Putting contents into git's index. Only `hookledger stage` does this, and never a hook.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use anyhow::{Context, Result, anyhow};
use gix_object::Write;

use super::{ObjectId, Repository};
use crate::util::path::RepoPath;

const SYMLINK: u32 = 0o120_000;

pub struct StagedFile {
    /// As they would be on disk.
    pub bytes: Vec<u8>,
    /// As git spells it.
    pub mode: u32,
}

impl Repository {
    /// Changes the index in one step. `None` takes a file out of it.
    pub fn stage(&self, files: &[(RepoPath, Option<StagedFile>)]) -> Result<()> {
        let mut entries = Vec::new();
        for (path, file) in files {
            let inner = self.inner(path);
            let entry = match file {
                Some(file) => format!("{:o} {}\t", file.mode, self.write_blob(&inner, file)?),
                None => format!("0 {}\t", self.hash_kind().null()),
            };
            entries.extend([entry.as_bytes(), &inner.bytes(), b"\0"].concat());
        }
        self.git_with_input(&["update-index", "-z", "--index-info"], &entries)
            .map(drop)
    }

    fn write_blob(&self, inner: &RepoPath, file: &StagedFile) -> Result<ObjectId> {
        let conversion = self.conversion(inner);
        let blob = if file.mode == SYMLINK {
            file.bytes.as_slice().into()
        } else if conversion.is_opaque() {
            return self.write_filtered_blob(inner, &file.bytes);
        } else {
            let blob = conversion.to_blob(&file.bytes);
            blob.with_context(|| format!("git cannot convert {inner} from its encoding"))?
        };

        let id = self.objects()?.write_buf(gix_object::Kind::Blob, &blob);
        id.map(ObjectId)
            .map_err(|error| anyhow!("cannot write to git's objects: {error}"))
    }

    fn write_filtered_blob(&self, inner: &RepoPath, bytes: &[u8]) -> Result<ObjectId> {
        let path = OsString::from_vec([b"--path=", &*inner.bytes()].concat());
        let args = ["hash-object".into(), "-w".into(), "--stdin".into(), path];
        let printed = self.git_with_input(&args, bytes)?;
        ObjectId::parse(printed.trim_ascii()).context("git gave no id for the file")
    }
}
