//! What one write takes in each directory that it reaches.

use std::path::{Path, PathBuf};

use super::area::{Place, Threat};
use super::coverage::Region;
use crate::changes::expand::takes_whole;
use crate::shell::{How, ModeChange, Status, Write};

/// One walk through the directories that a write reaches.
pub(super) struct Walk<'a> {
    pub write: &'a Write,
    pub threat: Threat,
    pub start: &'a Path,
    pub max_files: usize,
}

/// A directory that a walk has reached.
pub(super) struct ReachedDir {
    pub path: PathBuf,
    pub region: Region,
    /// The topmost directory, of this one and those above it, that the write takes as a whole.
    pub taken_whole: Option<PathBuf>,
}

impl Walk<'_> {
    /// A glob that a program edits by does not make it enter the directories that match.
    pub fn takes_whole(&self, dir: &Path) -> bool {
        let is_shallow =
            self.threat == Threat::Edited || self.write.mode_change == Some(ModeChange::Single);
        !is_shallow && takes_whole(self.write, dir)
    }

    /// `None` where the write selects files by a status that none in this place has.
    pub fn threat_in(&self, place: Place) -> Option<Threat> {
        let is_certain = match (self.write.how, place) {
            (How::Clean { ignored: false, .. }, Place::Ignored) => return None,
            (_, Place::Ignored) if self.write.target.status() == Some(Status::Untracked) => {
                return None;
            }
            (How::Clean { directories, .. }, Place::Ignored) => directories,
            (
                How::Clean {
                    directories,
                    untracked,
                    ..
                },
                Place::Untracked,
            ) => directories && untracked,
            _ => true,
        };
        Some(if is_certain {
            self.threat
        } else {
            Threat::PossiblyDeleted
        })
    }

    /// The directory that a person would name for the files of `dir`.
    pub fn area_of<'d>(&'d self, dir: &'d ReachedDir) -> &'d Path {
        let named = dir.taken_whole.as_deref().unwrap_or(self.start);
        if dir.region.root.starts_with(named) {
            &dir.region.root
        } else {
            named
        }
    }
}
