//! Reads what is new in a transcript or a summary, as batches for the index.

use std::path::Path;
use std::sync::mpsc::SyncSender;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

use super::forgotten::Exclusions;
use super::session::{PastSession, Place};
use super::sources::{self, SourceFile};
use super::{excerpt, summary};
use crate::host::transcript::{self, Item, ItemKind, Reader};
use crate::ledger::{Home, Host};

const BATCH_BYTES: u64 = 2 << 20;
/// The stamp of a file that is read only in part. No file has it, so the next refresh goes on.
const UNFINISHED: i64 = 0;

/// Where the reading of a transcript stopped. The order of the fields is stored.
#[derive(Serialize, Deserialize)]
pub(super) struct Resume {
    pub reader: Reader,
    /// The [`sources::seal`] of what the reader has read.
    seal: Option<u64>,
}

impl Resume {
    /// Whether the file has only grown since, and has not been replaced.
    fn fits(&self, path: &Path) -> bool {
        self.seal.is_some() && self.seal == sources::seal(path, self.reader.offset)
    }
}

/// An item as the index keeps it.
pub(super) struct Row {
    pub kind: ItemKind,
    pub at: Option<i64>,
    pub text: String,
    /// A call without a result yet, which the next batch replaces.
    pub unsettled: bool,
}

impl Row {
    fn settled(item: &Item) -> Self {
        Self {
            kind: item.kind,
            at: item.at.map(|at| at.0),
            text: excerpt::of_item(item),
            unsettled: false,
        }
    }

    fn unsettled(item: &Item) -> Self {
        Self {
            unsettled: true,
            ..Self::settled(item)
        }
    }
}

/// A part of one file. It carries its reader's state, so the index is right after any commit.
pub(super) struct Batch<'a> {
    pub path: &'a str,
    pub stamp: i64,
    /// The file's earlier rows are void.
    pub starts_over: bool,
    /// The session is forgotten or skipped. Only enough is kept to know that it is.
    pub hidden: bool,
    pub session: PastSession,
    /// An encoded [`Resume`].
    pub resume: Vec<u8>,
    pub rows: Vec<Row>,
    /// How much of the file this batch covers.
    pub bytes: u64,
}

pub(super) struct BatchReader<'a> {
    pub home: &'a Home,
    pub exclusions: &'a Exclusions,
    pub sender: SyncSender<Batch<'a>>,
}

impl<'a> BatchReader<'a> {
    pub fn read(&self, source: &'a SourceFile, resume: Option<&Resume>) -> Result<()> {
        match source.host {
            Some(host) => self.read_transcript(host, source, resume),
            None => self.read_summary(source),
        }
    }

    fn read_summary(&self, source: &'a SourceFile) -> Result<()> {
        let (session, item) = summary::for_index(Path::new(&source.path))?;
        self.send(Batch {
            path: &source.path,
            stamp: source.stamp,
            starts_over: true,
            hidden: item.is_none() || self.exclusions.hide(&session),
            session,
            resume: Vec::new(),
            rows: item.iter().map(Row::settled).collect(),
            bytes: source.size,
        })
    }

    fn read_transcript(
        &self,
        host: Host,
        source: &'a SourceFile,
        resume: Option<&Resume>,
    ) -> Result<()> {
        let path = Path::new(&source.path);
        let mut reader = match resume {
            Some(resume) if resume.fits(path) => resume.reader.clone(),
            _ => Reader::new(host, path),
        };
        let mut input = transcript::open(path, reader.offset)?;
        let mut place = Place::default();

        loop {
            let start = reader.offset;
            let mut settled = Vec::new();
            let has_more = reader.read(&mut input, BATCH_BYTES, &mut settled)?;
            let mut unsettled = Vec::new();
            let info = reader.clone().finish(&mut unsettled);

            if place == Place::default() {
                place = Place::of(self.home, &info);
            }
            let session = PastSession::of_transcript(path, info, place.clone());
            self.drop_forgotten_diffs(&session, &mut settled);
            self.drop_forgotten_diffs(&session, &mut unsettled);

            let hidden = self.exclusions.hide(&session);
            let is_last = hidden || !has_more;
            let resume = Resume {
                reader: reader.clone(),
                seal: sources::seal(path, reader.offset),
            };
            let mut rows: Vec<Row> = settled.iter().map(Row::settled).collect();
            rows.extend(unsettled.iter().map(Row::unsettled));
            // The whole items are large, and sending may wait for the writer.
            drop(settled);

            self.send(Batch {
                path: &source.path,
                stamp: if is_last { source.stamp } else { UNFINISHED },
                starts_over: start == 0,
                hidden,
                session,
                resume: postcard::to_stdvec(&resume)?,
                rows,
                bytes: reader.offset - start,
            })?;
            if is_last {
                return Ok(());
            }
        }
    }

    fn drop_forgotten_diffs(&self, session: &PastSession, items: &mut [Item]) {
        let forgotten = &self.exclusions.forgotten;
        for item in items {
            if item.kind == ItemKind::Change && forgotten.covers_file(session, &item.text) {
                item.output.clear();
            }
        }
    }

    fn send(&self, mut batch: Batch<'a>) -> Result<()> {
        if batch.hidden {
            batch.session.info.title.clear();
            batch.session.info.files.clear();
            batch.session.gist = None;
            batch.resume.clear();
            batch.rows.clear();
        }
        // The writer has failed, and reports its own error.
        self.sender.send(batch).map_err(|_| anyhow!("stopped"))
    }
}
