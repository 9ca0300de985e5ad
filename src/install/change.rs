//! A change to one of the user's files, written so that all else about the file survives.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::util::disk;
use crate::util::path::{friendly, resolve};

/// `None` is an absent file.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Change {
    /// The file as it is, with no change yet.
    pub fn read(path: &Path) -> Result<Self> {
        let before = disk::read_text(path)?;
        Ok(Self {
            path: path.to_owned(),
            after: before.clone(),
            before,
        })
    }

    pub fn text(&self) -> &str {
        self.after.as_deref().unwrap_or_default()
    }

    /// An absent file stays absent if `edit` leaves it empty.
    pub fn edit(&mut self, edit: impl FnOnce(&str) -> Result<String>) -> Result<()> {
        let text = edit(self.text())
            .with_context(|| format!("{} was left alone", friendly(&self.path)))?;
        self.after = Some(text).filter(|text| !text.is_empty() || self.after.is_some());
        Ok(())
    }

    pub fn is_needed(&self) -> bool {
        self.before != self.after
    }

    /// Where the bytes go: a link into a dotfiles repository stays a link, even a dangling one.
    fn real_path(&self) -> PathBuf {
        let follow = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
        resolve(
            &std::iter::successors(Some(self.path.clone()), follow)
                .take(32)
                .last()
                .unwrap_or_default(),
        )
    }

    pub fn ensure_writable(&self) -> Result<()> {
        let real = self.real_path();
        let is_read_only = real
            .metadata()
            .is_ok_and(|meta| meta.permissions().readonly());
        let link = if real == resolve(&self.path) && !self.path.is_symlink() {
            String::new()
        } else {
            format!(" (a link to {})", friendly(&real))
        };
        ensure!(
            !is_read_only,
            "{}{link} is read-only; make it writable, or add what `--dry-run` shows at its source",
            friendly(&self.path)
        );
        Ok(())
    }

    pub fn apply(&self) -> Result<()> {
        let write = || -> Result<()> {
            ensure!(
                disk::read_text(&self.path)? == self.before,
                "another program changed it meanwhile; try again"
            );
            let real = self.real_path();
            let Some(text) = &self.after else {
                return Ok(fs::remove_file(real)?);
            };
            let dir = real.parent().context("it has no directory")?;
            fs::create_dir_all(dir)?;
            let mut file = tempfile::Builder::new()
                .permissions(Permissions::from_mode(0o644))
                .tempfile_in(dir)?;
            if let Ok(old) = real.metadata() {
                // Only root can keep another user's ownership, and only root needs to.
                let _ = std::os::unix::fs::fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
                file.as_file().set_permissions(old.permissions())?;
            }
            file.write_all(text.as_bytes())?;
            file.as_file().sync_all()?;
            Ok(file.persist(real).map(drop)?)
        };
        write().with_context(|| format!("cannot write {}", friendly(&self.path)))
    }
}

pub(super) fn line_end(text: &str) -> &'static str {
    if text.matches("\r\n").count() * 2 > text.matches('\n').count() {
        "\r\n"
    } else {
        "\n"
    }
}
