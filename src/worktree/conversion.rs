//! How git turns one file into a blob and back: line ends, `ident`, an encoding and a filter.
//!
//! All but the filter are done here, by gitoxide. A filter is a program that the repository names,
//! so it is only ever noted.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::{BStr, ByteSlice};
use gix_attributes::search::Outcome;
use gix_filter::eol::AutoCrlf;
use gix_filter::pipeline::convert::to_worktree::{self, UnknownEncoding};
use gix_filter::pipeline::{CrlfRoundTripCheck, Options};
use gix_filter::{Pipeline, worktree::encoding};

use super::Repository;
use super::attributes::Attributes;
use super::attributes_files::Fallback;
use crate::util::path::RepoPath;

/// The attributes that bear on a file's bytes.
const SELECTED: [&str; 6] = ["filter", ENCODING, "ident", "text", "crlf", "eol"];
const ENCODING: &str = "working-tree-encoding";

/// Each conversion that a checkout can make changes this.
const SAMPLE_BLOB: &str = "$Id$ \u{e9}\n";

pub(super) struct Conversion<'a> {
    repository: &'a Repository,
    attributes: &'a Attributes,
    fallback: Fallback,
    inner: &'a RepoPath,
    /// The filter that the attributes name, whether or not the settings define it.
    pub filter: Option<String>,
    has_unknown_encoding: bool,
    /// Line ends, `ident` or an encoding may be converted.
    may_convert: bool,
}

impl Repository {
    pub(super) fn conversion<'a>(&'a self, inner: &'a RepoPath) -> Conversion<'a> {
        let fallback = Fallback::Index;
        let attributes = self
            .attributes
            .get_or_init(|| self.read_attributes(fallback));
        Conversion::of(self, attributes, fallback, inner)
    }
}

impl<'a> Conversion<'a> {
    pub fn of(
        repository: &'a Repository,
        attributes: &'a Attributes,
        fallback: Fallback,
        inner: &'a RepoPath,
    ) -> Self {
        let mut conversion = Self {
            repository,
            attributes,
            fallback,
            inner,
            filter: None,
            has_unknown_encoding: false,
            may_convert: repository.config().line_ends.auto_crlf != AutoCrlf::Disabled,
        };

        let mut outcome = Outcome::default();
        outcome.initialize_with_selection(&Default::default(), SELECTED);
        conversion.fill_in(&mut outcome);
        for found in outcome.iter_selected() {
            let state = found.assignment.state;
            match (found.assignment.name.as_str(), state.as_bstr()) {
                ("filter", name) => conversion.filter = name.map(ToString::to_string),
                (ENCODING, Some(name)) if encoding::for_label(name).is_err() => {
                    conversion.has_unknown_encoding = true;
                }
                _ => conversion.may_convert |= !state.is_unspecified() && !state.is_unset(),
            }
        }
        conversion
    }

    /// Whether the file and its blob are always the same bytes.
    pub fn is_none(&self) -> bool {
        !self.may_convert && !self.is_opaque()
    }

    /// Whether a step of it cannot be done here, so that only git knows what a file becomes.
    pub fn is_opaque(&self) -> bool {
        self.filter.is_some() || self.has_unknown_encoding
    }

    /// Whether a checkout takes such a step. Git passes over a filter that is not defined.
    pub fn is_opaque_at_checkout(&self) -> bool {
        let is_defined = |name: &str| {
            let has = |key| {
                self.repository
                    .config_value(&format!("filter.{name}.{key}"))
            };
            ["clean", "smudge", "process"]
                .into_iter()
                .any(|key| has(key).is_some_and(|command| !command.is_empty()))
        };
        self.has_unknown_encoding || self.filter.as_deref().is_some_and(is_defined)
    }

    /// Whether a checkout writes any blob as it is.
    pub fn checks_out_verbatim(&self) -> bool {
        let sample = SAMPLE_BLOB.as_bytes();
        !self.is_opaque_at_checkout() && self.to_disk(sample).is_some_and(|bytes| *bytes == *sample)
    }

    /// The blob that `git add` would make of a file, but for a filter. `None` if git would refuse.
    pub fn to_blob<'b>(&self, bytes: &'b [u8]) -> Option<Cow<'b, [u8]>> {
        if !self.may_convert {
            return Some(bytes.into());
        }

        // With `text=auto`, git leaves a file alone if it is staged with CRLF already.
        let mut read_indexed = |buffer: &mut Vec<u8>| {
            let blob = self.repository.indexed_blob(self.inner);
            let indexed = blob.and_then(|blob| self.repository.blob(blob).ok());
            Ok(indexed.map(|indexed| *buffer = indexed))
        };
        let path = self.inner.bytes();
        let path = Path::new(OsStr::from_bytes(&path));

        let mut pipeline = self.pipeline();
        let converted =
            pipeline.convert_to_git(bytes, path, &mut self.look_up(), &mut read_indexed);
        match converted.ok()?.as_bytes() {
            Some(converted) if converted != bytes => Some(converted.to_vec().into()),
            _ => Some(bytes.into()),
        }
    }

    /// The file that a checkout would make of a blob, but for a filter. `None` if it would fail.
    pub fn to_disk<'b>(&self, blob: &'b [u8]) -> Option<Cow<'b, [u8]>> {
        if !self.may_convert {
            return Some(blob.into());
        }

        let options = to_worktree::Options {
            unknown_encoding: UnknownEncoding::Fail,
            ..Default::default()
        };
        let path = self.inner.bytes();

        let mut pipeline = self.pipeline();
        let converted = pipeline
            .convert_to_worktree(blob, path.as_bstr(), &mut self.look_up(), options)
            .ok()?;
        if converted.is_changed() {
            Some(converted.as_bytes()?.to_vec().into())
        } else {
            Some(blob.into())
        }
    }

    /// It is given no drivers, and so starts no program.
    fn pipeline(&self) -> Pipeline {
        let options = Options {
            drivers: Vec::new(),
            eol_config: self.repository.config().line_ends,
            crlf_roundtrip_check: CrlfRoundTripCheck::Skip,
            encodings_with_roundtrip_check: Vec::new(),
        };
        Pipeline::new(Default::default(), self.repository.hash_kind(), options)
    }

    fn look_up(&self) -> impl FnMut(&BStr, &mut Outcome) {
        |_, outcome| self.fill_in(outcome)
    }

    fn fill_in(&self, outcome: &mut Outcome) {
        let read = |dir: &RepoPath| self.repository.read_attributes_in(dir, self.fallback);
        self.attributes.look_up(self.inner, &read, outcome);
    }
}

/// Whether neither line ends, `ident` nor a usual encoding could make a blob of `bytes` that is
/// any different. This spares reading the attributes for most source files.
pub(super) fn has_nothing_to_convert(bytes: &[u8]) -> bool {
    memchr::memchr2(b'\r', 0, bytes).is_none() && !bytes.contains_str("$Id") && bytes.is_utf8()
}
