//! Taking lines out of the journal, for `forget` and `doctor --fix`, and rebuilding the state.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;
use memchr::memmem;

use super::chunk::{Line, LineCondition, Position};
use super::handle::Ledger;
use super::saved::SavedViews;
use super::schema::{Body, Record};
use crate::util::disk;

/// What `Ledger::rewrite` does with a line.
pub enum Rewrite {
    Keep,
    Drop,
    /// Keeps what happened, as the doing of no agent.
    Disown,
    Replace(Box<Record>),
    /// The line, spelled anew.
    Respell(Vec<u8>),
}

impl Ledger {
    /// Passes each line through `decide`, the oldest first, and rebuilds the state.
    /// Lines from a newer hookledger are kept as they are, unasked.
    pub(crate) fn rewrite(&self, mut decide: impl FnMut(Line<'_>) -> Rewrite) -> Result<()> {
        // This moves the spool into the journal, so that its lines are rewritten too.
        self.begin_exclusive()?.commit()?;

        let checkpoint_lock = self.wait_for_checkpoint_lock()?;
        let journal_lock = self.wait_for_journal_lock()?;
        SavedViews::invalidate(&self.dir)?;
        for segment in self.journal().segments()? {
            self.rewrite_segment(segment, &mut decide)?;
        }
        drop(journal_lock);

        self.save_views(&checkpoint_lock)?;
        Ok(())
    }

    /// For a project that has moved: every worktree and path at or below `from` is now below `to`.
    pub(crate) fn replace_root(&self, from: &Path, to: &Path) -> Result<()> {
        let without_last_quote = |path: &Path| -> Result<String> {
            let mut json = serde_json::to_string(&path.to_string_lossy())?;
            json.pop();
            Ok(json)
        };
        let from = without_last_quote(from)?;
        let to = without_last_quote(to)?;

        let mut spellings = Vec::new();
        for key in ["worktree", "root"] {
            for next in ['"', '/'] {
                spellings.push((
                    format!("\"{key}\":{from}{next}"),
                    format!("\"{key}\":{to}{next}"),
                ));
            }
        }
        self.rewrite(|line| {
            if memmem::find(line.bytes, from.as_bytes()).is_none() {
                return Rewrite::Keep;
            }
            let respelled = spellings
                .iter()
                .fold(line.bytes.to_vec(), |bytes, (old, new)| {
                    bytes.replace(old, new)
                });
            Rewrite::Respell(respelled)
        })
    }

    fn rewrite_segment(
        &self,
        segment: u32,
        decide: &mut impl FnMut(Line<'_>) -> Rewrite,
    ) -> io::Result<()> {
        let journal = self.journal();
        let path = journal.segment_path(segment);
        let mut replacement = BufWriter::new(disk::create_beside(&path)?);
        let mut is_changed = false;
        for chunk in journal.chunks(Position::start_of(segment)) {
            let chunk = chunk?;
            if chunk.end().segment != segment {
                break;
            }
            for line in chunk.lines() {
                let is_newer = line.condition() == LineCondition::Newer;
                let rewrite = if is_newer {
                    Rewrite::Keep
                } else {
                    decide(line)
                };
                is_changed |= !matches!(rewrite, Rewrite::Keep);
                match rewrite {
                    Rewrite::Keep => replacement.write_all(line.bytes)?,
                    Rewrite::Disown => replacement.write_all(&disowned(line)?)?,
                    Rewrite::Replace(record) => serde_json::to_writer(&mut replacement, &record)?,
                    Rewrite::Respell(bytes) => replacement.write_all(&bytes)?,
                    Rewrite::Drop => continue,
                }
                replacement.write_all(b"\n")?;
            }
            // Half a line that a killed writer left may hold what is to be forgotten.
            is_changed |= chunk.complete_end() != chunk.end();
        }

        if is_changed {
            let replacement = replacement
                .into_inner()
                .map_err(io::IntoInnerError::into_error)?;
            replacement.as_file().sync_data()?;
            replacement.persist(path)?;
        }
        Ok(())
    }
}

/// The line with its actor replaced. The body is copied as text, since encoding it again would
/// drop any field that a newer version has added.
fn disowned(line: Line<'_>) -> io::Result<Vec<u8>> {
    let body_start =
        |json: &[u8]| memmem::find(json, b"\"kind\":").ok_or(io::ErrorKind::InvalidData);
    let record = line.record().ok_or(io::ErrorKind::InvalidData)?;

    let mut json = serde_json::to_vec(&Record::outside(record.at, Body::Compact))?;
    json.truncate(body_start(&json)?);
    json.extend_from_slice(&line.bytes[body_start(line.bytes)?..]);
    Ok(json)
}
