//! Replacing several files so that all change or none does.
//!
//! The new contents and a plan are first written into a directory in the worktree, which a sandbox
//! allows too. Once the plan is there the change counts as made, and any process can finish it by
//! renames. Until then the directory is only litter.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::place_file::{FileMode, make_way_for, place_file, safe_dir_of};
use crate::ledger::CallId;
use crate::ledger::schema::{Message, Undo};
use crate::util::path::{RepoPath, is_gits_own};
use crate::util::time::Timestamp;
use crate::util::{disk, platform};
use crate::worktree::{Stat, disposable};

const DIR_NAME: &str = ".hookledger-undo";
const PLAN_FILE: &str = "plan.json";

#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    /// Removals come first, since one may be in the way of a directory that another file needs.
    pub files: Vec<PlannedWrite>,
    pub undo: Undo,
    pub recorder: Recorder,
}

/// Who puts it into the ledger.
#[derive(Serialize, Deserialize)]
pub(super) enum Recorder {
    /// The hook after this call of an agent.
    Hook(CallId),
    /// The command itself, as a call of the person's.
    Command {
        call: CallId,
        messages: Vec<Message>,
    },
    Nobody,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PlannedWrite {
    pub path: RepoPath,
    /// The size and time of the file that the plan was made for.
    pub expected: Option<(u64, Timestamp)>,
    pub is_removal: bool,
}

/// Held while a worktree's files are planned for or replaced.
pub struct WorktreeLock(pub File);

impl WorktreeLock {
    pub fn wait_for(root: &Path) -> Result<Self> {
        let dir = File::open(root)?;
        // Some network file systems have no locks. The plan's own checks then have to do.
        let _ = platform::wait_for_lock(&dir);
        Ok(Self(dir))
    }
}

/// Whether an `undo` or a `redo` was killed while it replaced files, or is doing that just now.
pub fn is_interrupted(root: &Path) -> bool {
    root.join(DIR_NAME).join(PLAN_FILE).exists()
}

pub(super) fn size_and_time(path: &Path) -> Option<(u64, Timestamp)> {
    Stat::of(path)
        .filter(Stat::is_file)
        .map(|stat| (stat.size, stat.modified))
}

pub(super) fn hide_from_git_and_scans(dir: &Path) -> std::io::Result<()> {
    fs::write(dir.join(".gitignore"), "*\n")?;
    disposable::mark_as_cache(dir)
}

pub(super) struct Replacement<'a> {
    root: &'a Path,
    dir: PathBuf,
}

impl<'a> Replacement<'a> {
    pub fn in_worktree(root: &'a Path) -> Self {
        Self {
            root,
            dir: root.join(DIR_NAME),
        }
    }

    pub fn begin(&self) -> Result<()> {
        let make = || {
            fs::create_dir(&self.dir)?;
            hide_from_git_and_scans(&self.dir)
        };
        make().context("cannot write in the worktree")
    }

    /// `number` is the file's position in the plan.
    pub fn add_file(&self, number: usize, mode: FileMode, bytes: &[u8]) -> Result<()> {
        place_file(&self.new_file(number), &self.dir, mode, bytes)
    }

    pub fn commit(&self, plan: &Plan) -> Result<()> {
        disk::save_json(&self.dir.join(PLAN_FILE), plan)
    }

    pub fn plan(&self) -> Result<Option<Plan>> {
        if self.dir.is_symlink() {
            return Ok(None);
        }
        let bytes = disk::if_present(fs::read(self.dir.join(PLAN_FILE)))?;
        let plan = bytes
            .map(|bytes| serde_json::from_slice(&bytes))
            .transpose();
        plan.with_context(|| format!("{DIR_NAME} is damaged; remove it"))
    }

    pub fn remove(&self) -> Result<()> {
        disk::if_present(fs::remove_file(self.dir.join(PLAN_FILE)))?;
        disk::if_present(fs::remove_dir_all(&self.dir))?;
        Ok(())
    }

    fn new_file(&self, number: usize) -> PathBuf {
        self.dir.join(number.to_string())
    }

    fn old_file(&self, number: usize) -> PathBuf {
        self.dir.join(format!("{number}.old"))
    }

    fn is_done(&self, number: usize, file: &PlannedWrite) -> bool {
        if file.is_removal {
            Stat::of(&self.old_file(number)).is_some()
        } else {
            Stat::of(&self.new_file(number)).is_none()
        }
    }

    /// Does what is left of `plan`. After an error, no file has changed.
    ///
    /// If a killed process did some already, those may have been edited since, and cannot go back.
    /// A file that has changed or cannot be replaced is then left alone, and is returned.
    pub fn put_in_place(&self, plan: &Plan) -> Result<Vec<RepoPath>> {
        let mut remaining: Vec<(usize, &PlannedWrite)> = plan.files.iter().enumerate().collect();
        remaining.retain(|(number, file)| !self.is_done(*number, file));
        let is_untouched = remaining.len() == plan.files.len();

        let has_changed = |(_, file): &mut (usize, &PlannedWrite)| {
            size_and_time(&file.path.under(self.root)) != file.expected
        };
        let mut left_alone: Vec<RepoPath> = remaining
            .extract_if(.., has_changed)
            .map(|(_, file)| file.path.clone())
            .collect();
        if is_untouched && let Some(path) = left_alone.first() {
            bail!("{path} changed just now, so nothing was done; run the command again");
        }

        for (position, (number, file)) in remaining.iter().enumerate() {
            let Err(error) = self.replace(*number, file) else {
                continue;
            };
            if !is_untouched {
                left_alone.push(file.path.clone());
                continue;
            }
            for (number, file) in remaining[..position].iter().rev() {
                self.put_old_back(*number, file)?;
            }
            return Err(error.context(format!("cannot change {}, so nothing was done", file.path)));
        }

        for (_, file) in remaining.iter().filter(|(_, file)| file.is_removal) {
            self.remove_empty_dirs_above(&file.path);
        }
        Ok(left_alone)
    }

    fn replace(&self, number: usize, file: &PlannedWrite) -> Result<()> {
        let path = file.path.under(self.root);
        let dir = safe_dir_of(&path, self.root)?;
        ensure!(
            !is_gits_own(path.strip_prefix(self.root)?),
            "it is git's own"
        );
        let old = self.old_file(number);
        if file.is_removal {
            return Ok(fs::rename(path, old)?);
        }

        make_way_for(&path, dir)?;
        if file.expected.is_some() && Stat::of(&old).is_none() {
            fs::hard_link(&path, &old).or_else(|_| fs::copy(&path, &old).map(drop))?;
        }
        Ok(fs::rename(self.new_file(number), path)?)
    }

    fn put_old_back(&self, number: usize, file: &PlannedWrite) -> Result<()> {
        let path = file.path.under(self.root);
        if file.expected.is_none() {
            fs::rename(&path, self.new_file(number))?;
            self.remove_empty_dirs_above(&file.path);
            return Ok(());
        }
        Ok(fs::rename(self.old_file(number), path)?)
    }

    /// As git does, and like git it spares the directory that the person is in.
    fn remove_empty_dirs_above(&self, file: &RepoPath) {
        let current_dir = std::env::current_dir().unwrap_or_default();
        for dir in file.under(self.root).ancestors().skip(1) {
            if dir == self.root || dir == current_dir || fs::remove_dir(dir).is_err() {
                break;
            }
        }
    }
}
