//! Taking one change out of one file: its existence, its bytes and its mode.

use anyhow::Result;

use super::revision::{Revision, Source, bytes_of, have_same_bytes};
use crate::project::Project;
use crate::util::lines::{self, LineConflict, OnConflict};
use crate::util::path::RepoPath;
use crate::worktree::diff;

pub(super) enum Conflict {
    Lines(LineConflict),
    /// The file is binary, or was deleted or made anew.
    WholeFile,
    /// Another file now has the name that this one would get.
    NameTaken(RepoPath),
}

pub(super) struct FileMerger<'a> {
    project: &'a Project,
    on_conflict: OnConflict,
    pub conflicts: Vec<Conflict>,
}

impl<'a> FileMerger<'a> {
    pub fn new(project: &'a Project, on_conflict: OnConflict) -> Self {
        Self {
            project,
            on_conflict,
            conflicts: Vec::new(),
        }
    }

    /// `current`, changed as `base` would be to become `wanted`. `None` is an absent file.
    pub fn merge(
        &mut self,
        base: Option<&Revision>,
        current: Option<&Revision>,
        wanted: Option<&Revision>,
    ) -> Result<Option<Revision>> {
        let mut merged = if have_same_bytes(base, wanted) || have_same_bytes(current, wanted) {
            current.cloned()
        } else if have_same_bytes(base, current) {
            wanted.cloned()
        } else {
            self.merge_contents(base, current, wanted)?
        };

        if let (Some(merged), Some(base), Some(current), Some(wanted)) =
            (&mut merged, base, current, wanted)
            && merged.mode.is_symlink() == current.mode.is_symlink()
        {
            let is_to_change =
                !base.mode.is_same_as(wanted.mode) && base.mode.is_same_as(current.mode);
            merged.mode = if is_to_change {
                current.mode.changed_to(wanted.mode)
            } else {
                current.mode
            };
        }
        Ok(merged)
    }

    /// All three differ, as far as can be told without reading them.
    fn merge_contents(
        &mut self,
        base: Option<&Revision>,
        current: Option<&Revision>,
        wanted: Option<&Revision>,
    ) -> Result<Option<Revision>> {
        let (Some(base), Some(current)) = (base, current) else {
            return Ok(self.whole_conflict(current, wanted));
        };
        let base_bytes = base.bytes(self.project)?;
        let current_bytes = current.bytes(self.project)?;
        let wanted_bytes = bytes_of(self.project, wanted)?;
        if current_bytes == base_bytes {
            return Ok(wanted.cloned());
        }

        let mut revisions = [base, current].into_iter().chain(wanted);
        let mut texts = [&base_bytes, &current_bytes, &wanted_bytes].into_iter();
        if revisions.any(|revision| revision.mode.is_symlink())
            || texts.any(|text| diff::is_binary(text))
        {
            return Ok(self.whole_conflict(Some(current), wanted));
        }

        let merged = lines::merge(&base_bytes, &current_bytes, &wanted_bytes, self.on_conflict);
        self.conflicts
            .extend(merged.conflicts.into_iter().map(Conflict::Lines));

        // A file that the change made stays only for the sake of others' lines in it.
        if wanted.is_none() && lines::is_blank(&merged.text) {
            return Ok(None);
        }
        if merged.text == current_bytes {
            return Ok(Some(current.clone()));
        }
        Ok(Some(Revision {
            source: Source::Merged(merged.text),
            mode: current.mode,
        }))
    }

    fn whole_conflict(
        &mut self,
        current: Option<&Revision>,
        wanted: Option<&Revision>,
    ) -> Option<Revision> {
        self.conflicts.push(Conflict::WholeFile);
        match self.on_conflict {
            OnConflict::TakeWanted => wanted.cloned(),
            OnConflict::KeepCurrent | OnConflict::Mark => current.cloned(),
        }
    }
}
