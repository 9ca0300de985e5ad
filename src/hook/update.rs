//! Running a handler's work against a ledger, whatever state that ledger is in.

use anyhow::Error;

use super::background;
use super::context::Hook;
use crate::ledger::{TooFarBehind, Transaction, Trouble, Updated};
use crate::project::Project;
use crate::util::path::friendly;
use crate::util::text::count;

const REBUILDING: &str = "hookledger: rebuilding this project's state in the background. Until \
    that is done, uncommitted work counts as someone else's, and claims and notes are not known.";

impl Hook<'_> {
    /// Runs `work`, perhaps more than once, and stores the records that it pushes.
    ///
    /// The work always runs. If the ledger cannot be read it sees an empty one, in which all
    /// uncommitted work is someone else's. Any trouble is reported here.
    pub(super) fn update<T>(
        &self,
        project: &Project,
        mut work: impl FnMut(&mut Transaction<'_>) -> T,
    ) -> Updated<T> {
        let updated = project.ledger.update(&mut work).unwrap_or_else(|error| {
            self.report_unreadable(project, &error);
            project.ledger.update_without_history(work)
        });
        self.trace.step("records", || match &updated.trouble {
            None => format!("{} stored", count(updated.record_count, "record")),
            Some(trouble) => format!(
                "{}, with trouble: {trouble:?}",
                count(updated.record_count, "record")
            ),
        });

        match &updated.trouble {
            None => {}
            Some(Trouble::NeedsRebuild) => self.start_rebuild(project),
            Some(Trouble::LockIsStuck) => self.report_stuck_lock(project),
            Some(Trouble::StoredWithError(error) | Trouble::NotStored(error)) => {
                self.report_failure(error)
            }
        }
        updated
    }

    /// Whether records that were meant to be stored were not.
    pub(super) fn has_lost_records<T>(&self, project: &Project, updated: &Updated<T>) -> bool {
        let is_stored = updated.is_stored() && project.ledger.is_writable();
        !is_stored && !self.reporter.is_dry_run
    }

    fn report_unreadable(&self, project: &Project, error: &Error) {
        if error.is::<TooFarBehind>() {
            self.trace.step("ledger", || format!("{error:#}"));
            self.start_rebuild(project);
            self.reporter.tell_once("rebuilding", REBUILDING);
        } else {
            self.report_failure(error);
        }
    }

    fn start_rebuild(&self, project: &Project) {
        if let Err(error) = background::rebuild(project) {
            self.report_failure(&error);
        }
    }

    fn report_stuck_lock(&self, project: &Project) {
        let text = format!(
            "hookledger: another process is holding {}. Calls are still guarded, and their \
             records wait until it lets go. `hookledger doctor` says more.",
            friendly(&project.ledger.journal_lock())
        );
        self.reporter.tell_once(&text, &text);
    }
}
