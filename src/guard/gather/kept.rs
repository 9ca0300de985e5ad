//! Whether a content that a call would destroy can really be restored.
//!
//! A scan's cache does not notice that a version was deleted or damaged. So the version is looked
//! at now, and kept again if need be.

use crate::ledger::schema::{Content, Store, VersionId};
use crate::project::Project;
use crate::util::path::RepoPath;
use crate::worktree::Hint;

/// A larger version is only looked for. Reading gigabytes would take the hook's whole time.
const MAX_VERIFIED_BYTES: u64 = 1 << 20;

/// Where a content is now, beside its version.
#[derive(Clone, Copy)]
pub(super) enum HeldIn {
    File,
    Index,
}

/// As far as the ledger says. An absent file needs no version.
pub(super) fn is_recorded_as_kept(content: Option<Content>) -> bool {
    content.is_none_or(|content| content.store != Store::Nowhere)
}

pub(super) fn ensure_kept(
    project: &Project,
    path: &RepoPath,
    content: Option<Content>,
    place: HeldIn,
) -> bool {
    let (Some(held), Some(version)) = (content, content.and_then(|content| content.version()))
    else {
        return is_recorded_as_kept(content);
    };
    // `hookledger hook --explain` stores nothing, so it cannot tell.
    if !project.ledger.is_writable() || is_intact(project, version, held.size) {
        return true;
    }

    // Whether or not these steps work, the version's state afterwards is the answer.
    let _ = project.versions.remove(version);
    let worktree = &project.worktree;
    match (place, worktree.repository_of(path)) {
        (HeldIn::Index, Some(repository)) => {
            let file = path.under(project.root());
            project.versions.keep_staged(&repository, &file, held);
        }
        _ => {
            worktree.inspect(path, Hint::default(), &project.versions);
        }
    }
    is_intact(project, version, held.size)
}

fn is_intact(project: &Project, version: VersionId, size: u64) -> bool {
    if size > MAX_VERIFIED_BYTES {
        project.versions.has(version)
    } else {
        project.versions.read(version).is_ok()
    }
}
