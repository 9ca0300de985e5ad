//! A project that is moved or renamed takes its ledger along. A copy or another clone does not.
//!
//! A project is recognised by its git directory, or outside git by its root. A rename keeps that
//! directory's inode and time of birth. A move to another disk keeps the times of the files in it,
//! but so does a copy, so those count only on another disk and once the original is gone.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::ledger::{Access, Home};
use crate::util::time::Timestamp;
use crate::util::{disk, fingerprint};
use crate::worktree::backup::Backups;
use crate::worktree::{Stat, Worktree, forget_scans};

const PLACES_DIR: &str = "places-1";
const MOVES_FILE: &str = "moves.json";

#[derive(Serialize, Deserialize, PartialEq)]
struct KnownPlace {
    root: PathBuf,
    device: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Move {
    pub from: PathBuf,
    pub to: PathBuf,
    pub at: Timestamp,
}

struct Identity {
    device: u64,
    by_inode: u64,
    /// `None` outside git.
    by_times: Option<u64>,
}

impl Identity {
    fn of(worktree: &Worktree) -> Option<Self> {
        let git_dir = worktree
            .repository()
            .map(|repository| repository.common_dir());
        let dir = git_dir.unwrap_or(&worktree.root);
        let metadata = dir.metadata().ok()?;

        // git writes this file once, as it makes the repository.
        let made = git_dir
            .and_then(|dir| Stat::of(&dir.join("description")))
            .map(|stat| stat.modified);
        // An inode's number is given out again, so it says nothing without a time.
        let born = disk::creation_of(dir).or(made)?;
        Some(Self {
            device: metadata.dev(),
            by_inode: fingerprint(&(metadata.ino(), born)),
            by_times: made.map(|made| fingerprint(&made)),
        })
    }
}

fn place_file(home: &Home, key: u64) -> PathBuf {
    home.dir().join(format!("{PLACES_DIR}/{key:016x}"))
}

fn known_place(home: &Home, key: u64) -> Option<KnownPlace> {
    disk::load_cache(&place_file(home, key)).ok()?
}

/// Notes where the project is. If that fails, its ledger only does not follow a move.
pub(crate) fn remember_place(home: &Home, worktree: &Worktree) {
    let (Some(identity), true) = (Identity::of(worktree), home.is_writable()) else {
        return;
    };
    let here = KnownPlace {
        root: worktree.project_root.clone(),
        device: identity.device,
    };
    if known_place(home, identity.by_inode).as_ref() == Some(&here) {
        return;
    }

    give_ledger_to_renamed_project(home, &here.root);

    let _ = disk::save_cache(&place_file(home, identity.by_inode), &here);
    // A copy has the same times, and must not pass for the original.
    if let Some(key) = identity.by_times
        && known_place(home, key).is_none_or(|known| !known.root.exists())
    {
        let _ = disk::save_cache(&place_file(home, key), &here);
    }
}

/// After `mv shop shop-old; git clone … shop`, the ledger at `root` is that of the directory beside it.
fn give_ledger_to_renamed_project(home: &Home, root: &Path) {
    let Some(parent) = root.parent().filter(|_| home.ledger(root).exists()) else {
        return;
    };
    let mut neighbours = disk::list(parent);
    neighbours.retain(|dir| dir != root && !dir.is_symlink() && dir.join(".git").is_dir());
    for dir in neighbours {
        let worktree = Worktree::at(&dir);
        if former_root(home, &worktree).is_some_and(|former| former == root) {
            return follow(home, &worktree);
        }
    }
}

/// Brings the project's ledger here if it has none, and had one under another path.
///
/// Even a command that only reports does this, where it may write. Where it fails, the next one
/// tries again.
pub(super) fn follow(home: &Home, worktree: &Worktree) {
    let root = &worktree.project_root;
    if home.ledger(root).exists() {
        return;
    }
    if let Some(former) = former_root(home, worktree) {
        let home = home.with_access(Access::ReadWrite);
        if move_ledger(&home, &former, root).is_ok() {
            remember_place(&home, worktree);
        }
    }
}

fn former_root(home: &Home, worktree: &Worktree) -> Option<PathBuf> {
    let identity = Identity::of(worktree)?;
    let on_other_disk = || {
        let known = known_place(home, identity.by_times?)?;
        (known.device != identity.device && !known.root.exists()).then_some(known)
    };
    let former = known_place(home, identity.by_inode)
        .or_else(on_other_disk)?
        .root;

    // A bind mount shows one directory under two paths.
    let is_still_there = Identity::of(&Worktree::at(&former))
        .is_some_and(|there| there.by_inode == identity.by_inode);
    (!is_still_there && home.ledger(&former).exists()).then_some(former)
}

/// Each step can be repeated, and the directory is renamed last.
fn move_ledger(home: &Home, from: &Path, to: &Path) -> Result<()> {
    let ledger = home.ledger(from);
    ledger.replace_root(from, to)?;
    for mut backup in Backups::in_project(ledger.dir()).all() {
        backup.replace_root(from, to)?;
    }
    forget_scans(ledger.dir())?;
    std::fs::rename(ledger.dir(), home.ledger(to).dir())?;

    let mut moves = all(home);
    moves.push(Move {
        from: from.into(),
        to: to.into(),
        at: Timestamp::now(),
    });
    disk::save_json(&home.dir().join(MOVES_FILE), &moves)
}

/// The oldest first.
pub fn all(home: &Home) -> Vec<Move> {
    disk::load_json(&home.dir().join(MOVES_FILE)).unwrap_or_default()
}

pub struct FollowedRoot {
    pub first: PathBuf,
    pub last: PathBuf,
}

/// Where the project that held `dir` at `moment` was then and is now, if it has moved since.
pub fn followed(home: &Home, dir: &Path, moment: Timestamp) -> Option<FollowedRoot> {
    let mut followed: Option<FollowedRoot> = None;
    for Move { from, to, .. } in all(home).into_iter().filter(|moved| moved.at >= moment) {
        match &mut followed {
            Some(root) if root.last == from => root.last = to,
            None if dir.starts_with(&from) => {
                followed = Some(FollowedRoot {
                    first: from,
                    last: to,
                })
            }
            _ => {}
        }
    }
    followed
}
