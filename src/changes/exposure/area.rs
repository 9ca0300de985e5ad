//! Exposed files, grouped as a person would name them.

use std::path::{Path, PathBuf};

use crate::project::WhyWithheld;
use crate::shell::{How, Status, Write};
use crate::worktree::backup::{FileToKeep, MAX_LISTED};
use crate::worktree::{Stat, Worth};

/// What a call does to a file. The order is that of need: a file that several writes reach is
/// kept against the first of these.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Threat {
    Overwritten,
    /// Appended to, or changed in place.
    Edited,
    Deleted,
    /// This includes a move, since the same call may go on to destroy it under its new name.
    PossiblyDeleted,
    ModeChanged,
    /// A program that may write anything is given its path.
    Named,
    /// Such a program is given the path of a directory above it.
    InNamedDirectory,
}

impl Threat {
    /// `None` for a write that can only affect what a scan has seen.
    pub(super) fn of(write: &Write) -> Option<Self> {
        match write.how {
            _ if write.target.status() == Some(Status::Tracked) => None,
            _ if write.mode_change.is_some() => Some(Self::ModeChanged),
            How::Overwrite => Some(Self::Overwritten),
            How::Edit => Some(Self::Edited),
            How::Delete { .. } | How::Clean { .. } => Some(Self::Deleted),
            How::MoveAway => Some(Self::PossiblyDeleted),
            _ => None,
        }
    }

    /// Whether the old content is known to be gone afterwards.
    pub fn destroys(self) -> bool {
        matches!(self, Self::Overwritten | Self::Deleted)
    }
}

/// Why no scan keeps a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// In a directory that git ignores.
    Ignored,
    /// In a directory that git does not ignore, but that a scan sets aside.
    Untracked,
    /// In a `.git` directory.
    History,
    /// Where a scan goes. The file is too large for a version, looks like build output, or needs
    /// more than git has of it.
    Scanned,
    OutsideProject,
    Withheld(WhyWithheld),
}

/// The files in one place that one write reaches.
#[derive(Clone)]
pub struct ExposedArea {
    /// A file, or the directory that the files lie in.
    pub root: PathBuf,
    pub place: Place,
    pub threat: Threat,
    /// What a backup can hold.
    pub to_keep: Vec<FileToKeep>,
    /// What it cannot hold, or not with certainty.
    pub unkept: Vec<PathBuf>,
    /// There are more files than a hook has time to list.
    pub is_cut_short: bool,
    pub file_count: usize,
    pub bytes: u64,
    /// Some file in it is neither temporary, nor the actor's own, nor named like build output.
    pub holds_work: bool,
    /// Each file in it is temporary, or the actor's own.
    pub is_own: bool,
    /// It is on the same file system as the backups.
    pub(super) can_link: bool,
}

impl ExposedArea {
    pub(super) fn new(root: PathBuf, place: Place, threat: Threat, can_link: bool) -> Self {
        Self {
            root,
            place,
            threat,
            to_keep: Vec::new(),
            unkept: Vec::new(),
            is_cut_short: false,
            file_count: 0,
            bytes: 0,
            holds_work: false,
            is_own: true,
            can_link,
        }
    }

    /// One of its files. It is one that cannot be kept, if there is any such.
    pub fn example(&self) -> Option<&Path> {
        let kept = self.to_keep.iter().filter(|file| !file.stat.is_dir());
        let mut files = self.unkept.iter().chain(kept.map(|file| &file.path));
        files.next().map(PathBuf::as_path)
    }

    pub fn is_kept(&self) -> bool {
        self.unkept.is_empty() && !self.is_cut_short
    }
}

#[derive(Default)]
pub struct Exposure {
    pub areas: Vec<ExposedArea>,
}

impl Exposure {
    pub fn files_to_keep(&self) -> impl Iterator<Item = &FileToKeep> {
        self.areas.iter().flat_map(|area| &area.to_keep)
    }

    /// Some of what cannot be kept. A backup lists it, so that a restore can say what is missing.
    pub fn unkept_to_list(&self) -> Vec<FileToKeep> {
        let mut listed = Vec::new();
        for area in self
            .areas
            .iter()
            .filter(|area| area.threat < Threat::ModeChanged)
        {
            let is_linked = |path: &&PathBuf| area.to_keep.iter().any(|file| file.path == **path);
            let files = area
                .unkept
                .iter()
                .take(MAX_LISTED)
                .filter(|path| !is_linked(path));
            let unlisted_rest = (area.is_cut_short && area.threat.destroys()).then_some(&area.root);

            for path in files.chain(unlisted_rest) {
                listed.extend(Stat::of(path).map(|stat| FileToKeep::listed(path, stat)));
            }
        }
        listed
    }

    /// That of the area that would be missed most.
    pub fn worth(&self) -> Worth {
        let worth_of = |area: &ExposedArea| match area.threat {
            _ if !area.holds_work => Worth::Disposable,
            Threat::Deleted | Threat::PossiblyDeleted => Worth::Discarded,
            _ => Worth::Superseded,
        };
        self.areas
            .iter()
            .map(worth_of)
            .max()
            .unwrap_or(Worth::Disposable)
    }

    /// Takes note that the backup could not hold these files after all.
    pub fn mark_unkept(&mut self, has_failed: impl Fn(&Path) -> bool) {
        for area in &mut self.areas {
            let failed = area.to_keep.extract_if(.., |file| has_failed(&file.path));
            let files = failed.filter(|file| !file.stat.is_dir());
            area.unkept.extend(files.map(|file| file.path));
        }
    }
}
