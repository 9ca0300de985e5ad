//! `doctor`: whether the hooks run and the ledger is sound, each problem with its fix.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::doctor_host;
use crate::base::path::friendly;
use crate::base::text::{count, list, size};
use crate::base::time::Timestamp;
use crate::base::{disk, env, platform};
use crate::ledger::Access;
use crate::observe::Picture;
use crate::project::Project;
use crate::settings::TEAM_FILE;
use crate::worktree::VersionId;

const RECENT: Duration = Duration::from_hours(24);
const FIX: &str = "run `hookledger doctor --fix`";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Ok,
    Note,
    Problem,
}

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub name: String,
    pub status: Standing,
    pub detail: String,
    pub fix: Option<String>,
}

#[derive(Default)]
pub(super) struct Report(Vec<Diagnosis>);

impl Report {
    fn add(&mut self, name: &str, status: Standing, detail: impl Into<String>, fix: Option<&str>) {
        self.0.push(Diagnosis {
            name: name.into(),
            status,
            detail: detail.into(),
            fix: fix.map(str::to_owned),
        });
    }

    pub fn ok(&mut self, name: &str, detail: impl Into<String>) {
        self.add(name, Standing::Ok, detail, None);
    }

    pub fn note(&mut self, name: &str, detail: impl Into<String>) {
        self.add(name, Standing::Note, detail, None);
    }

    pub fn problem(&mut self, name: &str, detail: impl Into<String>, fix: &str) {
        self.add(name, Standing::Problem, detail, Some(fix));
    }
}

/// Writes nothing of ours.
pub fn examine(project: &Project) -> Vec<Diagnosis> {
    let mut report = Report::default();
    doctor_host::examine_hosts(&mut report, project);
    examine_errors(&mut report, project);
    examine_settings(&mut report, project);
    if let Err(error) = examine_ledger(&mut report, project) {
        report.problem(
            "ledger",
            format!("{error:#}"),
            "check that the directory is yours and readable",
        );
    }
    if project.worktree.repository().is_some() && env::programs("git").next().is_none() {
        report.note(
            "git",
            "not on PATH, so the `history` rule cannot tell which commits a command would orphan",
        );
    }
    if platform::IS_NEEDLESSLY_DYNAMIC {
        report.note(
            "build",
            "dynamically linked, which makes each hook slower; ./install.sh builds static programs",
        );
    }
    report.0
}

fn examine_errors(report: &mut Report, project: &Project) {
    let now = Timestamp::now();
    let recent: Vec<_> = project
        .home
        .errors()
        .into_iter()
        .filter(|error| now.since(error.at) < RECENT)
        .collect();
    let Some(last) = recent.last() else {
        return report.ok("hook errors", "none in the last day");
    };
    let detail = format!(
        "{} in the last day; the latest, {} in {}: {}",
        recent.len(),
        last.at.ago(now),
        last.program,
        last.message
    );
    report.problem(
        "hook errors",
        detail,
        &format!(
            "see {}; once the cause is gone, {FIX}",
            friendly(&project.home.error_log())
        ),
    );
}

fn examine_settings(report: &mut Report, project: &Project) {
    let settings = project.settings();
    for problem in &settings.problems {
        report.problem(
            "settings",
            problem,
            "correct the file; its last good version is in force until then",
        );
    }
    for check in &settings.checks {
        if let Some(program) = crate::checks::missing_program(check, &project.worktree) {
            report.problem(
                "checks",
                format!("{} runs {program}, which is not there", check.name),
                "install it, or correct the check's `run`",
            );
        }
    }
    if !settings.overruled.is_empty() {
        report.note(
            "settings",
            format!(
                "{TEAM_FILE} can only tighten rules, so these have no effect: {}",
                settings.overruled.join(", ")
            ),
        );
    }
    if settings.skips_worktree(&project.worktree) {
        report.note(
            "settings",
            "this project is under skip_projects, so the hooks do nothing here",
        );
    }
}

fn damaged_versions(project: &Project) -> Vec<VersionId> {
    let ids = project.versions.all().into_iter().map(|version| version.id);
    ids.filter(|id| project.versions.read(*id).is_err() && project.versions.has(*id))
        .collect()
}

fn is_open_to_others(project: &Project) -> bool {
    project
        .home
        .dir()
        .join("projects")
        .metadata()
        .is_ok_and(|meta| meta.permissions().mode() & 0o077 != 0)
}

fn examine_ledger(report: &mut Report, project: &Project) -> Result<()> {
    let (health, before) = (project.ledger.health()?, report.0.len());
    if !health.damaged_lines.is_empty() {
        report.problem(
            "journal",
            format!(
                "{}: {}",
                count(health.damaged_lines.len(), "damaged line"),
                list(&health.damaged_lines, 2)
            ),
            FIX,
        );
    }
    if health.newer_records > 0 {
        report.problem(
            "journal",
            format!(
                "{} from a newer hookledger",
                count(health.newer_records, "record")
            ),
            "upgrade hookledger",
        );
    }
    if health.state_is_wrong {
        report.problem("state", "damaged, or out of step with the journal", FIX);
    }
    if health.lock_is_stuck {
        let fix = format!(
            "resume or end the process that holds {}",
            friendly(&project.ledger.dir().join("lock"))
        );
        report.problem(
            "lock",
            format!(
                "held for over a second; {} waiting in the spool",
                count(health.spooled_batches, "event")
            ),
            &fix,
        );
    }
    let damaged = damaged_versions(project);
    if !damaged.is_empty() {
        report.problem(
            "versions",
            format!(
                "{} damaged: {}",
                damaged.len(),
                list(damaged.iter().map(|id| format!("{id:.10}")), 3)
            ),
            FIX,
        );
    }
    if is_open_to_others(project) {
        report.problem(
            "privacy",
            format!("other users can enter {}", friendly(project.home.dir())),
            FIX,
        );
    }
    if project.versions.room().is_ok_and(|room| room < 1 << 20) {
        report.problem(
            "disk",
            "nearly full, so no new versions are kept",
            "free some space; `hookledger gc` removes old versions",
        );
    }
    if report.0.len() == before {
        let (records, bytes) = (count(health.records, "record"), size(health.journal_bytes));
        report.ok(
            "ledger",
            format!("{records} ({bytes}) in {}", friendly(project.ledger.dir())),
        );
    }
    Ok(())
}

/// Mends what can be mended without a decision, and says what it did.
pub fn mend(project: &Project) -> Result<Vec<String>> {
    let (project, mut done) = (project.with_access(Access::ReadWrite), Vec::new());
    let health = project.ledger.health()?;
    if !health.lock_is_stuck
        && (!health.damaged_lines.is_empty() || health.state_is_wrong || health.spooled_batches > 0)
    {
        project.ledger.repair()?;
        done.extend((!health.damaged_lines.is_empty()).then(|| {
            format!(
                "moved the damaged lines to {}",
                friendly(&project.ledger.dir().join("damaged.txt"))
            )
        }));
        done.push("rebuilt the state from the journal".into());
    }
    let damaged = damaged_versions(&project);
    if !damaged.is_empty() {
        damaged
            .iter()
            .try_for_each(|id| project.versions.remove(*id))?;
        crate::worktree::forget_scans(project.ledger.dir())?;
        Picture::take(&project)?;
        let lost = damaged
            .iter()
            .filter(|id| !project.versions.has(**id))
            .count();
        done.push(format!(
            "kept {} again from the worktree; {lost} could not be recovered",
            count(damaged.len() - lost, "damaged version")
        ));
    }
    if is_open_to_others(&project) {
        std::fs::set_permissions(
            project.home.dir().join("projects"),
            std::fs::Permissions::from_mode(0o700),
        )?;
        done.push("closed the ledger to other users".into());
    }
    let log = project.home.error_log();
    done.extend(
        disk::if_present(std::fs::rename(&log, log.with_extension("old.jsonl")))?
            .map(|()| "set the error log aside".into()),
    );
    Ok(done)
}
