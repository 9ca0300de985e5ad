//! What a call endangers that has no versions, as far as the rules are concerned.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::before_tool::PendingCall;
use crate::changes::{ExposingCall, Exposure, Place, Snapshot};
use crate::guard::facts::{Facts, Touch};
use crate::guard::rules;
use crate::guard::unversioned::Unversioned;
use crate::ledger::schema::Store;
use crate::ledger::views::Session;
use crate::session::Roster;
use crate::undo;
use crate::util::time::Timestamp;
use crate::worktree::MAX_IGNORED_FILE_BYTES;

impl Facts<'_> {
    pub fn find_exposure(&self, call: &PendingCall<'_>, snapshot: &Snapshot<'_>) -> Exposure {
        // Such a call is refused whatever is there, and a walk of the whole disk would be futile.
        if rules::wipes_vital_place(self) {
            return Exposure::default();
        }

        let project = call.session_project;
        let discards = self
            .touches
            .iter()
            .filter(|touch| touch.is_discard() && has_no_version(touch));
        let mut also_replaces: Vec<PathBuf> = discards.map(path_of).collect();
        also_replaces.extend(undo::replaced_from_backup(project, self.effects));

        let session_start = || {
            let session: Session = project.ledger.read().ok()?.view(&self.actor.session);
            session.is_known().then_some(session.started)
        };
        let ended_makers = || {
            let Ok(state) = snapshot.project.ledger.read() else {
                return Vec::new();
            };
            let roster: Roster = state.view(&());
            let makers = snapshot.files.directory_makers(self.worktree);
            makers
                .filter(|maker| !roster.is_owner_live(maker, Timestamp::now()))
                .cloned()
                .collect()
        };
        let exposing = ExposingCall {
            ended_makers: &ended_makers,
            actor: self.actor,
            effects: self.effects,
            text: call.text,
            also_replaces,
            locator: call.locator,
            worktree_roots: call.worktree_roots,
            session_start: &session_start,
        };
        Exposure::find(&exposing, snapshot)
    }

    /// Sets what must be asked about, and which files without a version a backup will keep.
    /// `root` is that of the session's worktree.
    pub fn take_in(&mut self, exposure: &Exposure, root: &Path) {
        let areas = exposure.areas.iter();
        self.unversioned = areas
            .filter_map(|area| Unversioned::in_question(area, root))
            .collect();

        if !self.touches.iter().any(has_no_version) {
            return;
        }
        let accounted_for = accounted_for(exposure);
        for touch in self
            .touches
            .iter_mut()
            .filter(|touch| has_no_version(touch))
        {
            touch.is_kept = accounted_for.contains(&*path_of(touch));
        }
    }
}

/// The files that a backup holds, and those that are withheld on purpose. Those are asked about,
/// but need no person's `allow`, as work does that should have been kept and could not be.
fn accounted_for(exposure: &Exposure) -> HashSet<&Path> {
    // If a small file has no version then the store has failed, and a backup is in doubt too.
    let large = exposure
        .files_to_keep()
        .filter(|file| file.stat.size > MAX_IGNORED_FILE_BYTES);
    let mut paths: HashSet<&Path> = large.map(|file| &*file.path).collect();
    for area in &exposure.areas {
        for path in &area.unkept {
            if matches!(area.place, Place::Withheld(_)) {
                paths.insert(path);
            } else {
                paths.remove(&**path);
            }
        }
    }
    paths
}

fn has_no_version(touch: &Touch) -> bool {
    !touch.staged_only
        && touch
            .content
            .is_some_and(|content| content.store == Store::Nowhere)
}

fn path_of(touch: &Touch) -> PathBuf {
    touch.path.under(touch.worktree.root())
}
