//! Taking a survey that agrees with the ledger, while other hooks are writing to that.

use std::collections::{BTreeMap, BTreeSet};

use super::scope::ScanScope;
use super::survey::{Survey, known_heads};
use crate::ledger::Transaction;
use crate::project::Project;
use crate::util::path::RepoPath;
use crate::worktree::{FileState, Scan};

/// If another hook records a commit during a survey, the survey is worthless and is taken again.
const MAX_ATTEMPTS: usize = 3;

/// Surveys one worktree for one event, as often as that takes.
///
/// Some things are known only by comparing a scan with the one before it, so a second scan would
/// not see them again. They are remembered here, outside the work that may be repeated.
pub struct Surveyor<'a> {
    project: &'a Project,
    was_first_scan: bool,
    new_dirs: BTreeSet<RepoPath>,
    vanished_dirs: BTreeSet<RepoPath>,
    formerly_unentered: BTreeSet<RepoPath>,
    /// The files whose bytes changed although git calls them clean.
    rewritten: BTreeMap<RepoPath, FileState>,
}

impl<'a> Surveyor<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self {
            project,
            was_first_scan: false,
            new_dirs: BTreeSet::new(),
            vanished_dirs: BTreeSet::new(),
            formerly_unentered: BTreeSet::new(),
            rewritten: BTreeMap::new(),
        }
    }

    /// A scan takes time, so this also brings `transaction` up to date with what others recorded
    /// meanwhile. It must come before anything is pushed.
    pub fn survey(&mut self, scope: &ScanScope, transaction: &mut Transaction<'_>) -> Survey<'a> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            let mut survey = Survey::look(self.project, scope, transaction.view(&()));
            self.merge_with_earlier(&mut survey.scan);
            self.merge_rewritten(&mut survey.on_disk);
            if !transaction.refresh() {
                return survey;
            }

            let earlier = std::mem::replace(&mut survey.files, transaction.view(&()));
            let has_head_moved =
                known_heads(&earlier, self.project) != known_heads(&survey.files, self.project);
            if !has_head_moved || attempts == MAX_ATTEMPTS {
                survey.look_again(&earlier);
                return survey;
            }
        }
    }

    fn merge_rewritten(&mut self, on_disk: &mut BTreeMap<RepoPath, FileState>) {
        for (path, earlier) in &self.rewritten {
            on_disk.entry(path.clone()).or_insert(*earlier).last_clean = earlier.last_clean;
        }
        for (path, state) in on_disk {
            if state.was_rewritten() {
                self.rewritten.insert(path.clone(), *state);
            }
        }
    }

    fn merge_with_earlier(&mut self, scan: &mut Scan) {
        self.was_first_scan |= scan.is_first;
        scan.is_first = self.was_first_scan;

        self.vanished_dirs.extend(scan.vanished.drain(..));
        scan.vanished.extend(self.vanished_dirs.iter().cloned());

        self.formerly_unentered
            .extend(scan.formerly_unentered.drain(..));
        scan.formerly_unentered
            .extend(self.formerly_unentered.iter().cloned());

        for dir in &mut scan.unentered {
            if dir.is_new {
                self.new_dirs.insert(dir.path.clone());
            }
            dir.is_new = self.new_dirs.contains(&dir.path);
        }
    }
}
