//! An edit to one of the user's text files, which can be shown before it is written.
//!
//! Writing keeps everything else about the file: its links, its owner and its mode.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::disk;
use super::path::{friendly, resolve};
use super::text::without_bom;

const MAX_LINKS: usize = 31;
const NEW_FILE_MODE: u32 = 0o644;

/// A file's text as it is and as it will be. `None` means that there is no file.
#[derive(Clone, Debug)]
pub struct FileDraft {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl FileDraft {
    /// The file as it is, with no edit yet.
    pub fn read(path: &Path) -> Result<Self> {
        let before = disk::read_text(path)?;
        Ok(Self {
            path: path.to_owned(),
            after: before.clone(),
            before,
        })
    }

    /// The text with the edits so far.
    pub fn text(&self) -> &str {
        self.after.as_deref().unwrap_or_default()
    }

    /// The text before any edit.
    pub fn original_text(&self) -> &str {
        self.before.as_deref().unwrap_or_default()
    }

    /// Replaces the text with what `edit` makes of it. An absent file stays so if that is empty.
    pub fn edit(&mut self, edit: impl FnOnce(&str) -> Result<String>) -> Result<()> {
        let text = edit(self.text())
            .with_context(|| format!("{} was left alone", friendly(&self.path)))?;

        if !text.is_empty() || self.after.is_some() {
            self.after = Some(text);
        }
        Ok(())
    }

    pub fn is_changed(&self) -> bool {
        self.before != self.after
    }

    /// Where the bytes go, so that a link into a dotfiles repository stays a link.
    fn real_path(&self) -> PathBuf {
        // Links are followed by hand, because a dangling one cannot be canonicalised.
        let mut path = self.path.clone();
        for _ in 0..MAX_LINKS {
            let Ok(target) = fs::read_link(&path) else {
                break;
            };
            path.pop();
            path.push(target);
        }
        resolve(&path)
    }

    pub fn ensure_writable(&self) -> Result<()> {
        let real = self.real_path();
        let is_read_only = real
            .metadata()
            .is_ok_and(|metadata| metadata.permissions().readonly());
        if !is_read_only {
            return Ok(());
        }

        let mut file = friendly(&self.path);
        if self.path.is_symlink() || real != resolve(&self.path) {
            file += &format!(" (a link to {})", friendly(&real));
        }
        bail!("{file} is read-only; make it writable, or add what `--dry-run` shows at its source");
    }

    /// Writes or removes the file, if the draft differs from it.
    pub fn save(&self) -> Result<()> {
        if !self.is_changed() {
            return Ok(());
        }
        self.write()
            .with_context(|| format!("cannot write {}", friendly(&self.path)))
    }

    fn write(&self) -> Result<()> {
        ensure!(
            disk::read_text(&self.path)? == self.before,
            "another program changed it meanwhile; try again"
        );

        let real = self.real_path();
        match &self.after {
            Some(text) => replace(&real, text),
            None => Ok(fs::remove_file(real)?),
        }
    }
}

/// Puts `text` at `path` in one step, with the old file's owner and mode.
fn replace(path: &Path, text: &str) -> Result<()> {
    let dir = path.parent().context("it has no directory")?;
    fs::create_dir_all(dir)?;
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(NEW_FILE_MODE))
        .tempfile_in(dir)?;

    if let Ok(old) = path.metadata() {
        // This fails for anyone but root if the owner differs, and only root needs it to work.
        let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
        file.as_file().set_permissions(old.permissions())?;
    }

    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// The line ending that most of the lines of `text` have.
pub fn line_ending(text: &str) -> &'static str {
    if text.matches("\r\n").count() * 2 > text.matches('\n').count() {
        "\r\n"
    } else {
        "\n"
    }
}

/// The byte order mark that `text` may begin with, and the rest of it.
pub fn split_bom(text: &str) -> (&str, &str) {
    text.split_at(text.len() - without_bom(text).len())
}
