//! Making a call's backup before it runs, and settling that afterwards.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::context::Hook;
use crate::changes::Exposure;
use crate::guard::{self, Unversioned};
use crate::ledger::{Actor, CallId};
use crate::undo;
use crate::worktree::backup::{BackupSummary, FileToKeep, Settled};

/// The backup of a call that has yet to run. It is in the project where the session began.
pub(super) struct CallBackup<'a> {
    hook: &'a Hook<'a>,
    call: &'a CallId,
    /// The files that it could not hold, once it has been made.
    failures: OnceCell<HashSet<PathBuf>>,
}

impl<'a> CallBackup<'a> {
    pub fn new(hook: &'a Hook<'a>, call: &'a CallId) -> Self {
        Self {
            hook,
            call,
            failures: OnceCell::new(),
        }
    }

    /// Keeps the exposed files, and says whether that went as `exposure` expects. If not, that is
    /// corrected. A hook's work may be repeated, but the backup is made only once.
    pub fn make(&self, actor: &Actor, exposure: &mut Exposure) -> bool {
        if self.hook.reporter.is_dry_run || exposure.areas.is_empty() {
            return true;
        }
        let failures = self
            .failures
            .get_or_init(|| self.keep_files(actor, exposure));
        exposure.mark_unkept(|path| failures.contains(path));
        failures.is_empty()
    }

    fn keep_files(&self, actor: &Actor, exposure: &Exposure) -> HashSet<PathBuf> {
        let project = &self.hook.project;
        let areas = &exposure.areas;
        let in_question = areas
            .iter()
            .filter(|area| Unversioned::in_question(area, project.root()).is_some());
        let asked_about: Vec<&Path> = in_question.map(|area| &*area.root).collect();

        let summary = BackupSummary::new(actor, self.call, &asked_about, exposure.worth());

        let unkept = exposure.unkept_to_list();
        let files: Vec<&FileToKeep> = exposure.files_to_keep().chain(&unkept).collect();
        if files.is_empty() {
            return HashSet::new();
        }
        let make = || {
            ensure!(
                project.ledger.is_writable(),
                "there is no ledger to keep files in"
            );
            let room = project.versions.room()?;
            project
                .backups
                .make(summary, &files, room, project.home.deadline())
        };
        let failed = make().unwrap_or_else(|error| {
            self.hook
                .report_failure(&error.context("cannot make a backup"));
            files.clone()
        });
        self.hook.trace.step("backup", || {
            format!(
                "{} of {} paths kept",
                files.len() - failed.len(),
                files.len()
            )
        });
        failed.into_iter().map(|file| file.path.clone()).collect()
    }

    /// For a call that was refused after all. Nothing has changed, so settling drops everything.
    pub fn withdraw(&self) {
        if self.failures.get().is_some() {
            self.hook.settle_backup(self.call);
        }
    }
}

impl Hook<'_> {
    pub(super) fn settle_backup(&self, call: &CallId) -> Settled {
        let project = &self.project;
        if !project.ledger.is_writable() {
            return Settled::default();
        }
        let settled = project
            .backups
            .settle_call(&self.session, call)
            .unwrap_or_else(|error| {
                self.report_failure(&error);
                Settled::default()
            });

        if let Some(notice) = guard::large_backup_notice(&settled, call, &self.user_settings) {
            self.reporter.tell_once(&notice.topic, &notice.text);
        }
        if let Err(error) = undo::expire_after_backup(project, settled.bytes, &self.user_settings) {
            self.report_failure(&error);
        }
        settled
    }

    /// For a call that has returned but goes on. Expiry settles its backup some hours later.
    pub(super) fn leave_backup_open(&self, call: &CallId) -> Settled {
        if !self.project.ledger.is_writable() {
            return Settled::default();
        }
        let so_far = self.project.backups.leave_open(&self.session, call);
        so_far.unwrap_or_else(|error| {
            self.report_failure(&error);
            Settled::default()
        })
    }

    /// The end of some calls is never reported, as when the host itself refused them.
    pub(super) fn settle_remaining_backups(&self, is_session_over: bool) {
        for backup in self.project.backups.all_open() {
            let actor = &backup.summary.actor;
            let has_stopped = actor.session == self.session
                && (is_session_over || actor.agent == self.event.agent);
            if has_stopped && !backup.summary.outlives_call {
                self.settle_backup(&backup.summary.call);
            }
        }
    }
}
