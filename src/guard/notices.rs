//! What the person is told about files that could not be kept, or that still take space.

use std::collections::BTreeMap;

use crate::changes::Snapshot;
use crate::ledger::CallId;
use crate::ledger::schema::{Edit, Store};
use crate::settings::Settings;
use crate::util::path::RepoPath;
use crate::util::text::{count, list, size};
use crate::worktree::backup::Settled;
use crate::worktree::{MAX_FILE_BYTES, MAX_IGNORED_FILE_BYTES, UnenteredDir, UnenteredKind};

/// A line for the person, which is shown once in a session for each `topic`.
pub struct Notice {
    pub topic: String,
    pub text: String,
}

impl Notice {
    /// One that is shown again only if its words are different.
    fn of(text: String) -> Self {
        Self {
            topic: text.clone(),
            text,
        }
    }
}

/// What a limit kept from being saved when `snapshot` was taken.
pub fn unkept_notices(snapshot: &Snapshot<'_>) -> Vec<Notice> {
    let mut notices = Vec::new();

    // A large ignored file, such as a database, is named when it appears and not at each change.
    // One in an ignored directory is seen only because a call names it, and so has a backup.
    let has_backup = |edit: &Edit| {
        let mut unentered = snapshot.scan.unentered.iter();
        edit.ignored && unentered.any(|dir| edit.path.is_in(&dir.path))
    };
    let is_unkept = |edit: &&Edit| {
        edit.after
            .is_some_and(|content| content.store == Store::Nowhere)
            && !(edit.ignored && edit.before.is_some())
            && !has_backup(edit)
    };
    let mut by_reason: BTreeMap<String, Vec<&RepoPath>> = BTreeMap::new();
    for edit in snapshot
        .edits
        .iter()
        .map(|found| &found.edit)
        .filter(is_unkept)
    {
        by_reason
            .entry(why_unkept(snapshot, edit))
            .or_default()
            .push(&edit.path);
    }
    for (reason, paths) in by_reason {
        notices.push(Notice::of(format!(
            "hookledger: not kept ({reason}): {}",
            list(paths, 5)
        )));
    }

    let unentered = snapshot.scan.unentered.iter();
    let new_bulk = unentered.filter(|dir| dir.kind == UnenteredKind::Bulk && dir.is_new);
    let new_bulk: Vec<String> = new_bulk.map(|dir| format!("{}/", dir.path)).collect();
    if !new_bulk.is_empty() {
        let text = format!(
            "hookledger: too many or too large untracked files to keep versions of: {}. They are \
             still kept before a command that is known to delete them.",
            list(new_bulk, 5)
        );
        notices.push(Notice::of(text));
    }

    if let Some(example) = snapshot.scan.unread.first() {
        let paths = count(snapshot.scan.unread.len(), "path");
        let text = format!(
            "hookledger: {paths} not kept yet, such as {example}. A scan stops after 5 s, and the \
             next one goes on from there."
        );
        notices.push(Notice {
            topic: "unread".into(),
            text,
        });
    }
    notices
}

/// Whoever deletes this much may be waiting for the space, which a backup's links still hold.
pub fn large_backup_notice(
    settled: &Settled,
    call: &CallId,
    settings: &Settings,
) -> Option<Notice> {
    if settled.bytes <= settings.version_bytes_limit() {
        return None;
    }
    let text = format!(
        "hookledger: the {} that a call removed stay on disk for now, for `hookledger restore \
         --before {}`. `hookledger gc` frees them now.",
        size(settled.bytes),
        call.short()
    );
    Some(Notice::of(text))
}

fn why_unkept(snapshot: &Snapshot<'_>, edit: &Edit) -> String {
    let limit = if edit.ignored {
        MAX_IGNORED_FILE_BYTES
    } else {
        MAX_FILE_BYTES
    };
    let project = snapshot.project;
    let is_bulk =
        |dir: &UnenteredDir| dir.kind == UnenteredKind::Bulk && edit.path.is_in(&dir.path);

    if let Some(why) = project.withheld.why(&edit.path.under(project.root())) {
        why.in_words().into()
    } else if edit.after.is_some_and(|content| content.size > limit) {
        format!("larger than {}", size(limit))
    } else if snapshot.scan.unentered.iter().any(is_bulk) {
        "among too many or too large untracked files".into()
    } else {
        "unreadable, or the disk is nearly full".into()
    }
}
