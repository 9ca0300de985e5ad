//! Which of a call's writes would wipe something that no version covers.

use std::path::Path;

use super::Hook;
use crate::guard::Hazard;
use crate::ledger::views::Session;
use crate::shell::{Effects, How, Write};
use crate::util::env;
use crate::util::path::{friendly, is_temporary, resolve};
use crate::util::text::is_listed;
use crate::worktree::Worktree;

const DISK_DEVICES: [&str; 11] = [
    "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper/", "dm-", "md",
];
const SYSTEM_DIRS: &str =
    "/bin /boot /etc /home /lib /opt /sbin /usr /var /Applications /Library /System /Users";

fn is_disk(path: &str) -> bool {
    path.strip_prefix("/dev/")
        .is_some_and(|name| DISK_DEVICES.iter().any(|kind| name.starts_with(kind)))
}

/// Whether `write` removes the directory, or any file in it whatever its name.
fn empties(write: &Write, dir: &Path) -> bool {
    removes(write, dir, true) || removes(write, &dir.join("any name at all"), false)
}

fn removes(write: &Write, path: &Path, is_dir: bool) -> bool {
    let path = path.to_string_lossy();
    if write.how.is_recursive() {
        write.target.covers(&path, is_dir)
    } else {
        !is_dir && write.target.selects(&path, false)
    }
}

fn wiped(hook: &Hook<'_>, write: &Write) -> Option<String> {
    if is_disk(&write.target.root) {
        return Some(format!(
            "the device {}",
            friendly(Path::new(&write.target.root))
        ));
    }
    let worktree = &hook.project.worktree;
    let cleans_home = matches!(
        write.how,
        How::Clean {
            directories: true,
            ..
        }
    ) && write
        .git
        .as_ref()
        .is_some_and(|git| user_home().is_some_and(|home| home.starts_with(&git.dir)));
    if !(matches!(write.how, How::Delete { .. }) && write.target.status().is_none() || cleans_home)
    {
        return None;
    }
    let git_dir = worktree
        .repository()
        .map(|repository| repository.common_dir());
    let ledger = resolve(hook.project.home.dir());
    if empties(write, Path::new("/"))
        || (is_listed(SYSTEM_DIRS, &write.target.root)
            && empties(write, Path::new(&write.target.root)))
    {
        Some(friendly(Path::new(&write.target.root)))
    } else if user_home().is_some_and(|home| empties(write, &home)) {
        Some("the home directory".into())
    } else if git_dir.is_some() && removes(write, &worktree.project_root, true) {
        Some("the whole repository".into())
    } else if git_dir.is_some_and(|dir| {
        ["HEAD", "objects/pack/any", "refs/heads/any"]
            .iter()
            .any(|part| removes(write, &dir.join(part), false))
    }) {
        Some("the repository's history in .git".into())
    } else {
        removes(
            write,
            &resolve(hook.project.ledger.dir()).join("versions/any"),
            false,
        )
        .then(|| format!("hookledger's versions in {}", friendly(&ledger)))
    }
}

fn user_home() -> Option<std::path::PathBuf> {
    env::user_home().map(|home| resolve(&home))
}

/// Whether the call deletes the `.git` of `other`, a project beside the session's own that is no scratch copy.
pub(super) fn deletes_history_of(hook: &Hook<'_>, effects: &Effects, other: &Worktree) -> bool {
    let began = || {
        Some(
            hook.project
                .ledger
                .read()
                .ok()?
                .view::<Session>(&hook.session)
                .started,
        )
    };
    let is_sessions_own = || {
        other
            .root
            .metadata()
            .and_then(|meta| meta.created())
            .is_ok_and(|born| began().is_some_and(|began| began <= born.into()))
    };
    let deletes = |write: &Write| {
        matches!(write.how, How::Delete { .. })
            && removes(write, &other.root.join(".git/HEAD"), false)
    };
    other.project_root != hook.project.worktree.project_root
        && !other.is_linked()
        && effects.writes.iter().any(deletes)
        && !other.root.starts_with(&hook.project.worktree.root)
        && !is_temporary(&other.root)
        && !is_sessions_own()
}

pub(super) fn hazards(hook: &Hook<'_>, effects: &Effects) -> Vec<Hazard> {
    let wipes = effects
        .writes
        .iter()
        .filter_map(|write| wiped(hook, write))
        .map(Hazard::Wipe);
    wipes
        .chain(effects.person_only.clone().map(Hazard::PersonOnly))
        .collect()
}
