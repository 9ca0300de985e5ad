//! The part of `doctor` that examines and mends the ledger.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use anyhow::Result;

use super::diagnosis::Report;
use crate::changes::Overview;
use crate::ledger::Access;
use crate::project::Project;
use crate::util::disk;
use crate::util::path::friendly;
use crate::util::text::{count, list, size};
use crate::util::time::Timestamp;
use crate::worktree::VersionId;

const RECENT: Duration = Duration::from_hours(24);
const FIX: &str = "run `hookledger doctor --fix`";

pub(super) fn examine_errors(report: &mut Report, project: &Project) {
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

pub(super) fn examine_ledger(report: &mut Report, project: &Project) -> Result<()> {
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
        Overview::take(&project)?;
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
