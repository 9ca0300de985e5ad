//! Choosing what to look for: which of a call's writes and words may reach beyond the scan.

use super::area::{Exposure, Threat};
use super::call::ExposingCall;
use super::finder::Finder;
use super::named::{NamedPath, paths_named};
use crate::changes::snapshot::Snapshot;
use crate::shell::{Effects, How, Write};
use crate::util::path::RepoPath;
use crate::worktree::Stat;

/// With more files than this, a mode is not unusual in that repository.
const MAX_UNUSUAL_MODES: usize = 200;
/// What looks like a file in these is not stored anywhere.
const KERNEL_DIRS: [&str; 3] = ["/dev", "/proc", "/sys"];

impl Exposure {
    /// What `call` endangers in the snapshot's worktree. For the worktree where the session began,
    /// this includes all that lies in no worktree.
    pub fn find(call: &ExposingCall<'_>, snapshot: &Snapshot<'_>) -> Self {
        let mut writes: Vec<(Threat, &Write)> = Vec::new();
        let mut named = paths_named(call.effects, call.text);
        for write in &call.effects.writes {
            let Some(threat) = threat_of(write, call.effects) else {
                continue;
            };
            if is_plainly_safe(write, snapshot) {
                continue;
            }
            match edited_directory(write, threat) {
                Some(dir) => named.push(dir),
                None => writes.push((threat, write)),
            }
        }
        writes.sort_by_key(|(threat, _)| *threat);

        named.retain(|named| named.path.starts_with(snapshot.project.root()));
        let unusual_modes = unusual_modes_at_risk(call, snapshot);
        if call.effects.changes_unknown_files || call.effects.deletes_unknown_files {
            named.extend(unentered_dirs(snapshot));
        }
        if writes.is_empty()
            && named.is_empty()
            && unusual_modes.is_empty()
            && call.also_replaces.is_empty()
        {
            return Self::default();
        }

        let mut finder = Finder::new(call, snapshot);
        for (threat, write) in writes {
            finder.follow(write, threat);
        }
        for path in &call.also_replaces {
            finder.add_single_file(path, Threat::Deleted);
        }
        for path in unusual_modes {
            finder.add_single_file(
                &path.under(snapshot.project.root()),
                Threat::PossiblyDeleted,
            );
        }
        for named in named {
            if named.stat.is_dir() {
                finder.add_named_directory(&named.path);
            } else {
                finder.add_single_file(&named.path, Threat::Named);
            }
        }
        finder.finish()
    }
}

/// A move counts as a delete if the same call goes on to delete the destination.
fn threat_of(write: &Write, effects: &Effects) -> Option<Threat> {
    let threat = Threat::of(write)?;
    let Some(destination) = &write.moves_to else {
        return Some(threat);
    };

    let deletes_destination = |other: &Write| {
        matches!(other.how, How::Delete { .. } | How::Clean { .. })
            && (other.target.covers(destination, true) || other.path().starts_with(destination))
    };
    let mut later = effects.writes.iter().skip_while(|other| *other != write);
    if later.any(deletes_destination) {
        Some(Threat::Deleted)
    } else {
        Some(threat)
    }
}

/// A directory that is edited, as by a formatter. It is not known which of its files change.
fn edited_directory(write: &Write, threat: Threat) -> Option<NamedPath> {
    if threat > Threat::Edited || !write.target.is_literal() {
        return None;
    }
    Some(NamedPath {
        stat: Stat::of(write.path()).filter(Stat::is_dir)?,
        path: write.path().to_owned(),
    })
}

fn unentered_dirs(snapshot: &Snapshot<'_>) -> impl Iterator<Item = NamedPath> {
    snapshot.scan.unentered.iter().filter_map(|dir| {
        let path = dir.path.under(snapshot.project.root());
        Some(NamedPath {
            stat: Stat::of(&path)?,
            path,
        })
    })
}

/// Many git commands make a file anew, and it then gets git's permissions in place of its own.
fn unusual_modes_at_risk<'a>(
    call: &ExposingCall<'_>,
    snapshot: &'a Snapshot<'_>,
) -> &'a [RepoPath] {
    let files = &snapshot.scan.unusual_modes;
    let runs_git = call.effects.runs.iter().any(|run| {
        run.argv
            .first()
            .is_some_and(|program| program.ends_with("git"))
    });
    if runs_git && files.len() <= MAX_UNUSUAL_MODES {
        files
    } else {
        &[]
    }
}

/// Nearly every write is to one file that has just been kept, or that does not exist yet.
fn is_plainly_safe(write: &Write, snapshot: &Snapshot<'_>) -> bool {
    let path = write.path();
    if KERNEL_DIRS.iter().any(|dir| path.starts_with(dir)) && !path.starts_with("/dev/shm") {
        return true;
    }
    let relative = snapshot.project.worktree.relative(path);
    let state = relative.and_then(|path| snapshot.on_disk.get(&path));
    let content = state.and_then(|state| state.content);
    content.is_some_and(|content| content.version().is_some()) || Stat::of(path).is_none()
}
