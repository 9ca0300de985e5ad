//! The file that a committed blob stands for.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use anyhow::{Context, Result, ensure};

use super::attributes_files::Fallback;
use super::conversion::Conversion;
use super::{Content, Repository};
use crate::util::path::RepoPath;

impl Repository {
    /// Whether only git knows which blob the file at `path` makes, as where a filter applies.
    pub fn is_filtered(&self, path: &RepoPath) -> bool {
        self.conversion(&self.inner(path)).is_opaque()
    }

    /// A committed file as far as it can be worked out without a filter, for comparing its lines.
    pub(super) fn converted_blob(&self, path: &RepoPath, content: &Content) -> Result<Vec<u8>> {
        let blob = self.blob(content.blob)?;
        if content.is_symlink() {
            return Ok(blob);
        }

        let inner = self.inner(path);
        let converted = self.conversion(&inner).to_disk(&blob).map(Vec::from);
        Ok(converted.unwrap_or(blob))
    }

    /// A committed file as it was on disk, or an error if that cannot be known. This may run the
    /// repository's smudge filter, so it is never for a hook.
    pub fn checked_out(&self, path: &RepoPath, content: &Content) -> Result<Vec<u8>> {
        let blob = self.blob(content.blob)?;
        if content.is_symlink() {
            return Ok(blob);
        }
        if let Some(pointer) = self.lfs_pointer(content.blob)
            && let Some(bytes) = self.lfs_object(&pointer)
        {
            return Ok(bytes);
        }

        // The attributes are read afresh, since they may have just been restored themselves.
        let attributes = self.read_attributes(Fallback::Head);
        let inner = self.inner(path);
        let conversion = Conversion::of(self, &attributes, Fallback::Head, &inner);
        let unfiltered = conversion.to_disk(&blob);
        if !conversion.is_opaque_at_checkout() {
            let bytes = unfiltered.context("git's blob cannot be put into the file's encoding")?;
            return Ok(bytes.into_owned());
        }

        let filter = conversion.filter.as_deref();
        let failure = format!(
            "its bytes were not kept, and git's {} cannot make them from the blob {}",
            filter.map_or("encoding".into(), |name| format!("filter `{name}`")),
            content.blob.short()
        );
        let smudged = self.smudge(&inner, content, filter);
        let smudged = smudged.with_context(|| failure.clone())?;

        // A filter that changes nothing on the way out has left a pointer or ciphertext, or else
        // it drops something on the way in, as one that strips a notebook's outputs does.
        ensure!(
            smudged != blob && unfiltered.as_deref() != Some(&smudged),
            failure
        );
        Ok(smudged)
    }

    fn smudge(&self, inner: &RepoPath, content: &Content, filter: Option<&str>) -> Result<Vec<u8>> {
        let mut args: Vec<OsString> = Vec::new();
        // Git gives the blob in silence when a filter fails, unless the filter is required.
        if let Some(name) = filter {
            args.extend(["-c".into(), format!("filter.{name}.required=true").into()]);
        }

        args.extend(["cat-file".into(), "--filters".into()]);
        args.push(OsString::from_vec([b"--path=", &*inner.bytes()].concat()));
        args.push(content.blob.to_string().into());
        self.git(&args)
    }
}
