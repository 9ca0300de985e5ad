//! A [`TakeBack`] as a patch in git's form, from the files as they would be to the files as they are.

use std::io::Write;

use anyhow::Result;
use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::revision::{Revision, bytes_of};
use super::take_back::PlannedFile;
use crate::project::Project;
use crate::util::lines;
use crate::util::path::RepoPath;
use crate::util::redact::redact_keeping_lines;
use crate::worktree::diff;

const BASE85: &[u8] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const BYTES_PER_BINARY_LINE: usize = 52;

#[derive(Clone, Copy, PartialEq)]
pub enum PatchReader {
    /// Every byte is there, so that `git apply -R` can use it.
    Git,
    /// Secrets are redacted, and binary contents are left out.
    PersonOrModel,
}

/// One side of a file's patch.
#[derive(Clone, Copy)]
struct Side<'a> {
    path: &'a RepoPath,
    revision: Option<&'a Revision>,
}

impl PlannedFile {
    pub fn patch(&self, project: &Project, reader: PatchReader) -> Result<Vec<u8>> {
        let old = Side {
            path: &self.path,
            revision: self.result.as_ref(),
        };
        let new = Side {
            path: &self.current_path,
            revision: self.current.as_ref(),
        };

        // git writes a file that became a symlink as one deleted and one made.
        let is_symlink = |side: Side<'_>| side.revision.map(|revision| revision.mode.is_symlink());
        if is_symlink(old)
            .zip(is_symlink(new))
            .is_some_and(|(old, new)| old != new)
        {
            let deleted = patch(
                project,
                old,
                Side {
                    revision: None,
                    ..old
                },
                reader,
            )?;
            let made = patch(
                project,
                Side {
                    revision: None,
                    ..new
                },
                new,
                reader,
            )?;
            return Ok([deleted, made].concat());
        }
        patch(project, old, new, reader)
    }
}

fn patch<'a>(
    project: &Project,
    mut old: Side<'a>,
    mut new: Side<'a>,
    reader: PatchReader,
) -> Result<Vec<u8>> {
    if old.revision.is_none() {
        old.path = new.path;
    } else if new.revision.is_none() {
        new.path = old.path;
    }
    let mut out = header(old, new).into_bytes();

    let old_bytes = bytes_of(project, old.revision)?;
    let new_bytes = bytes_of(project, new.revision)?;
    if old_bytes == new_bytes {
        return Ok(out);
    }

    let name = |prefix: &str, side: Side<'_>| match side.revision {
        Some(_) => quoted(prefix, side.path),
        None => "/dev/null".to_owned(),
    };
    let is_binary = diff::is_binary(&old_bytes) || diff::is_binary(&new_bytes);
    if is_binary && reader == PatchReader::PersonOrModel {
        writeln!(
            out,
            "Binary files {} and {} differ",
            name("a/", old),
            name("b/", new)
        )?;
    } else if is_binary {
        let id = |side: Side<'_>, bytes| {
            project
                .worktree
                .blob_id_in_patch(side.revision.and(Some(bytes)))
        };
        writeln!(
            out,
            "index {}..{}\nGIT binary patch",
            id(old, &old_bytes[..]),
            id(new, &new_bytes[..])
        )?;
        write_literal(&mut out, &new_bytes)?;
        write_literal(&mut out, &old_bytes)?;
    } else {
        let exact = lines::unified(&old_bytes, &new_bytes);
        let hunks = match reader {
            PatchReader::Git => exact.clone(),
            // A hunk may hold only the middle of a private key, so each side is redacted whole.
            PatchReader::PersonOrModel => {
                lines::unified(&redacted(old_bytes), &redacted(new_bytes))
            }
        };
        // With these words in the name git finds no file, and so writes none of our marks.
        let name = |prefix: &str, side: Side<'_>| match side.revision {
            Some(_) if hunks != exact => {
                format!("{prefix}{} (secrets redacted)", quoted("", side.path))
            }
            _ => name(prefix, side),
        };
        writeln!(out, "--- {}\n+++ {}", name("a/", old), name("b/", new))?;
        out.extend(hunks);
    }
    Ok(out)
}

fn redacted(bytes: Vec<u8>) -> Vec<u8> {
    let text = String::from_utf8_lossy(&bytes);
    let redacted = redact_keeping_lines(&text);
    if redacted == text {
        bytes
    } else {
        redacted.into_owned().into_bytes()
    }
}

fn header(old: Side<'_>, new: Side<'_>) -> String {
    let mut header = format!(
        "diff --git {} {}\n",
        quoted("a/", old.path),
        quoted("b/", new.path)
    );
    let mode = |side: Side<'_>| side.revision.map(|revision| revision.mode.in_git());
    match (mode(old), mode(new)) {
        (None, Some(mode)) => header += &format!("new file mode {mode:o}\n"),
        (Some(mode), None) => header += &format!("deleted file mode {mode:o}\n"),
        (Some(old), Some(new)) if old != new => {
            header += &format!("old mode {old:o}\nnew mode {new:o}\n")
        }
        _ => {}
    }
    if old.path != new.path {
        header += &format!(
            "rename from {}\nrename to {}\n",
            quoted("", old.path),
            quoted("", new.path)
        );
    }
    header
}

/// A name with anything unusual in it is written as a C string.
fn quoted(prefix: &str, path: &RepoPath) -> String {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
    let bytes = path.bytes();
    if bytes.iter().copied().all(is_plain) {
        return format!("{prefix}{}", path.as_str());
    }

    let escape = |byte: &u8| match *byte {
        byte if is_plain(byte) || byte == b' ' => char::from(byte).to_string(),
        byte => format!("\\{byte:03o}"),
    };
    format!(
        "\"{prefix}{}\"",
        bytes.iter().map(escape).collect::<String>()
    )
}

/// git's form for a whole binary content: deflated, in base 85, with a length before each line.
fn write_literal(out: &mut Vec<u8>, bytes: &[u8]) -> Result<()> {
    let mut deflater = ZlibEncoder::new(Vec::new(), Compression::fast());
    deflater.write_all(bytes)?;

    writeln!(out, "literal {}", bytes.len())?;
    for line in deflater.finish()?.chunks(BYTES_PER_BINARY_LINE) {
        // The lengths 1 to 52 are the letters `A` to `z`, which follow the ten digits.
        out.push(BASE85[9 + line.len()]);
        for group in line.chunks(4) {
            let mut padded = [0; 4];
            padded[..group.len()].copy_from_slice(group);
            let number = u32::from_be_bytes(padded);
            out.extend(
                (0..5)
                    .rev()
                    .map(|place| BASE85[(number / 85u32.pow(place) % 85) as usize]),
            );
        }
        out.push(b'\n');
    }
    out.push(b'\n');
    Ok(())
}
