//! The files that an install or an uninstall concerns, as they will be once it is applied.

use std::path::Path;

use anyhow::Result;

use super::receipt::Receipt;
use crate::ledger::Home;
use crate::util::file_draft::FileDraft;

pub struct SetupPlan {
    home: Home,
    /// In the order in which they are written.
    pub(super) files: Vec<PlannedFile>,
    /// What the person must be told.
    pub notes: Vec<String>,
}

pub(super) struct PlannedFile {
    pub draft: FileDraft,
    pub receipt: Receipt,
}

impl SetupPlan {
    pub(super) fn new(home: &Home) -> Self {
        Self {
            home: home.clone(),
            files: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// The files that would differ afterwards.
    pub fn changes(&self) -> impl Iterator<Item = &FileDraft> {
        let drafts = self.files.iter().map(|file| &file.draft);
        drafts.filter(|draft| draft.is_changed())
    }

    pub fn has_changes(&self) -> bool {
        self.changes().next().is_some()
    }

    /// The file at `path` with the edits so far. It joins the plan when it is first asked for.
    pub(super) fn file(&mut self, path: &Path) -> Result<&mut PlannedFile> {
        if let Some(index) = self.files.iter().position(|file| file.draft.path == path) {
            return Ok(&mut self.files[index]);
        }

        let file = PlannedFile {
            draft: FileDraft::read(path)?,
            receipt: Receipt::load(&self.home, path),
        };
        Ok(self.files.push_mut(file))
    }

    pub(super) fn ensure_writable(&self) -> Result<()> {
        for draft in self.changes() {
            draft.ensure_writable()?;
        }
        Ok(())
    }
}
