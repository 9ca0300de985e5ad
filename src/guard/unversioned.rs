//! What a call destroys that has no versions, and so no known authors.

use std::path::{Path, PathBuf};

use crate::changes::{ExposedArea, Place, Threat};
use crate::project::WhyWithheld;
use crate::util::path::friendly_from;
use crate::util::text::{count, size};

/// A directory or a file that no scan keeps.
pub struct Unversioned {
    pub path: PathBuf,
    /// Its path as it is shown.
    pub label: String,
    /// Why it has no versions, and how large it is.
    pub description: String,
    /// The call's backup holds all of it.
    pub is_kept: bool,
}

impl Unversioned {
    /// `root` is that of the session's worktree.
    pub fn new(path: &Path, is_dir: bool, root: &Path, description: String) -> Self {
        let mut label = friendly_from(root, path);
        if is_dir {
            label.push('/');
        }
        Self {
            path: path.to_owned(),
            label,
            description,
            is_kept: false,
        }
    }

    /// `None` if destroying the area needs no question.
    pub fn in_question(area: &ExposedArea, root: &Path) -> Option<Self> {
        let is_dir = area.root.is_dir() && !area.root.is_symlink();
        if !needs_question(area, is_dir) {
            return None;
        }
        Some(Self {
            is_kept: area.is_kept(),
            ..Self::new(&area.root, is_dir, root, describe(area, root))
        })
    }
}

fn needs_question(area: &ExposedArea, is_dir: bool) -> bool {
    if let Place::Withheld(why) = area.place {
        let may_be_secret = why != WhyWithheld::SettingsUnreadable || !area.is_own;
        return may_be_secret && (area.threat.destroys() || area.threat == Threat::Edited);
    }
    if !area.threat.destroys() {
        return false;
    }
    // A name is no evidence, so what cannot be kept is asked about whatever it is called.
    if !area.is_kept() {
        return !area.is_own;
    }

    // A single file is only kept. What a scan has seen is asked about by its authors.
    let is_whole_history = area.root.ends_with(".git");
    area.holds_work
        && match area.place {
            Place::Scanned => false,
            Place::History => is_whole_history,
            _ => is_dir,
        }
}

fn describe(area: &ExposedArea, root: &Path) -> String {
    let place = match area.place {
        Place::Ignored => "ignored by git",
        Place::Untracked | Place::Scanned => "not in git",
        Place::History => "a repository's history",
        Place::OutsideProject => "outside the project",
        Place::Withheld(why) => why.in_words(),
    };
    let files = count(area.file_count, "file");
    let bytes = size(area.bytes);
    match area.example() {
        _ if area.is_cut_short => format!("{place}; more files than a hook can list"),
        Some(file) if file != area.root => {
            format!(
                "{place}; {files}, {bytes}, such as {}",
                friendly_from(root, file)
            )
        }
        _ => format!("{place}; {bytes}"),
    }
}
