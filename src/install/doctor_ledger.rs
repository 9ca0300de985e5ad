//! The part of `doctor` that examines and mends the ledger.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use rustix::fs::access;
use rustix::io::Errno;

use super::diagnosis::Diagnoses;
use crate::changes::Overview;
use crate::ledger::Access;
use crate::ledger::health::Health;
use crate::project::Project;
use crate::util::path::friendly;
use crate::util::text::{count, list, size};
use crate::util::time::Timestamp;
use crate::util::{disk, log_file};
use crate::worktree::{VersionId, forget_scans};

const RECENT: Duration = Duration::from_hours(24);
const FIX: &str = "run `hookledger doctor --fix`";
/// With less room than this, the next version may well not fit.
const LEAST_ROOM_BYTES: u64 = 1 << 20;

/// What is wrong, and what the person can do about it.
struct LedgerProblem {
    name: &'static str,
    detail: String,
    fix: String,
}

impl LedgerProblem {
    fn new(name: &'static str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            name,
            detail: detail.into(),
            fix: fix.into(),
        }
    }
}

pub(super) fn examine_errors(report: &mut Diagnoses, project: &Project) {
    const NAME: &str = "hook errors";
    let log = friendly(&project.home.error_log());
    let mut errors = match project.home.errors() {
        Ok(errors) => errors,
        Err(error) => return report.problem(NAME, format!("cannot read {log}: {error}"), FIX),
    };

    let now = Timestamp::now();
    errors.retain(|error| now.since(error.at) < RECENT);
    let Some(last) = errors.last() else {
        return report.ok(NAME, "none in the last day");
    };
    let detail = format!(
        "{} in the last day; the latest, {} in {}: {}",
        errors.len(),
        last.at.ago(now),
        last.program,
        last.message
    );
    report.problem(
        NAME,
        detail,
        &format!("see {log}; once the cause is gone, {FIX}"),
    );
}

pub(super) fn examine_ledger(report: &mut Diagnoses, project: &Project) -> Result<()> {
    let health = project.ledger.health()?;
    let mut problems = journal_problems(project, &health);
    problems.extend(store_problems(project));

    for problem in &problems {
        report.problem(problem.name, problem.detail.as_str(), &problem.fix);
    }
    if problems.is_empty() {
        let records = count(health.records, "record");
        let place = friendly(project.ledger.dir());
        let versions: u64 = project
            .versions
            .all()
            .iter()
            .map(|version| version.size)
            .sum();
        let backups: u64 = project
            .backups
            .all()
            .iter()
            .map(|backup| backup.summary.bytes)
            .sum();
        let detail = format!(
            "{records} and {} of kept files, {} in all, in {place}",
            size(versions + backups),
            size(health.journal_bytes + versions + backups)
        );
        report.ok("ledger", detail);
    }
    Ok(())
}

fn journal_problems(project: &Project, health: &Health) -> Vec<LedgerProblem> {
    let mut problems = Vec::new();
    if health.damaged_lines > 0 {
        let lines = count(health.damaged_lines, "damaged line");
        problems.push(LedgerProblem::new(
            "journal",
            format!("{lines}: {}", list(&health.first_damaged_lines, 2)),
            FIX,
        ));
    }
    if health.newer_records > 0 {
        let detail = format!(
            "{} from a newer hookledger",
            count(health.newer_records, "record")
        );
        problems.push(LedgerProblem::new("journal", detail, "upgrade hookledger"));
    }
    if health.state_is_wrong {
        problems.push(LedgerProblem::new(
            "state",
            "damaged, or out of step with the journal",
            FIX,
        ));
    } else if let Some(lag) = health.state_lag_bytes {
        let fix = if project.ledger.is_catching_up() {
            "wait for the rebuild that is under way"
        } else {
            FIX
        };
        problems.push(LedgerProblem::new(
            "state",
            format!("{} behind the journal", size(lag)),
            fix,
        ));
    }
    if health.lock_is_stuck {
        let waiting = count(health.spooled_batches, "event");
        let detail = format!("held for over a second; {waiting} waiting in the spool");
        let fix = format!(
            "resume or end the process that holds {}",
            friendly(&project.ledger.journal_lock())
        );
        problems.push(LedgerProblem::new("lock", detail, fix));
    }
    problems
}

fn store_problems(project: &Project) -> Vec<LedgerProblem> {
    let mut problems = Vec::new();
    let damaged = damaged_versions(project);
    if !damaged.is_empty() {
        let ids = list(damaged.iter().map(|id| format!("{id:.10}")), 3);
        problems.push(LedgerProblem::new(
            "versions",
            format!("{} damaged: {ids}", damaged.len()),
            FIX,
        ));
    }
    let read_only = read_only_paths(project);
    if !read_only.is_empty() {
        let paths = list(read_only.iter().map(|path| friendly(path)), 2);
        let fix = "correct the permissions";
        problems.push(LedgerProblem::new(
            "access",
            format!("cannot write to {paths}"),
            fix,
        ));
    }
    if is_open_to_others(project) {
        let detail = format!("other users can enter {}", friendly(project.home.dir()));
        problems.push(LedgerProblem::new("privacy", detail, FIX));
    }
    if project
        .versions
        .room()
        .is_ok_and(|room| room < LEAST_ROOM_BYTES)
    {
        let fix = "free some space; `hookledger gc` removes old versions";
        problems.push(LedgerProblem::new(
            "disk",
            "nearly full, so no new versions are kept",
            fix,
        ));
    }
    problems
}

/// Those of the places that hooks write to which this user may not.
fn read_only_paths(project: &Project) -> Vec<PathBuf> {
    let ledger_dir = project.ledger.dir();
    let mut paths = vec![
        project.home.dir().to_owned(),
        projects_dir(project),
        ledger_dir.to_owned(),
    ];
    paths.extend(disk::list(ledger_dir));
    paths.extend(disk::list(&ledger_dir.join("journal")).pop());
    // A read-only mount gives another error. That is how a sandbox looks, where no hook runs.
    paths.retain(|path| access(path, rustix::fs::Access::WRITE_OK) == Err(Errno::ACCESS));
    paths
}

fn damaged_versions(project: &Project) -> Vec<VersionId> {
    let ids = project.versions.all().into_iter().map(|version| version.id);
    // One that has expired since it was listed is not damaged.
    ids.filter(|id| project.versions.read(*id).is_err() && project.versions.has(*id))
        .collect()
}

fn projects_dir(project: &Project) -> PathBuf {
    project.home.dir().join("projects")
}

fn is_open_to_others(project: &Project) -> bool {
    projects_dir(project)
        .metadata()
        .is_ok_and(|metadata| metadata.permissions().mode() & 0o077 != 0)
}

/// Mends what can be mended without a decision, and says what it did.
pub fn mend(project: &Project) -> Result<Vec<String>> {
    let project = project.with_access(Access::ReadWrite);
    let mut done = mend_journal(&project)?;

    let damaged = damaged_versions(&project);
    if !damaged.is_empty() {
        done.push(keep_again(&project, &damaged)?);
    }
    if is_open_to_others(&project) {
        fs::set_permissions(projects_dir(&project), Permissions::from_mode(0o700))?;
        done.push("closed the ledger to other users".into());
    }
    if log_file::set_aside(&project.home.error_log())? {
        done.push("set the error log aside".into());
    }
    Ok(done)
}

fn mend_journal(project: &Project) -> Result<Vec<String>> {
    const REBUILT: &str = "rebuilt the state from the journal";
    let ledger = &project.ledger;
    let mut done = Vec::new();

    // This comes before the examination, which is slow too: a rebuild saves its progress, so
    // whatever time it is given counts.
    if ledger.state_lag()?.is_some() {
        ledger.catch_up()?;
        done.push(REBUILT.to_owned());
    }

    let health = ledger.health()?;
    if health.lock_is_stuck {
        return Ok(done);
    }
    if health.spooled_batches > 0 {
        ledger.begin_exclusive()?.commit()?;
        done.push(format!(
            "moved {} from the spool to the journal",
            count(health.spooled_batches, "event")
        ));
    }
    if health.damaged_lines > 0 {
        ledger.set_damaged_lines_aside()?;
        done.push(format!(
            "moved the damaged lines to {}",
            friendly(&ledger.dir().join("damaged.txt"))
        ));
        done.push(REBUILT.to_owned());
    } else if health.state_is_wrong {
        ledger.rebuild()?;
        done.push(REBUILT.to_owned());
    }
    Ok(done)
}

/// Replaces damaged versions with the worktree's files, where those still have the same content.
fn keep_again(project: &Project, damaged: &[VersionId]) -> Result<String> {
    for id in damaged {
        project.versions.remove(*id)?;
    }
    forget_scans(project.ledger.dir())?;
    Overview::take(project)?;

    let kept = damaged
        .iter()
        .filter(|id| project.versions.has(**id))
        .count();
    let lost = damaged.len() - kept;
    Ok(format!(
        "kept {} again from the worktree; {lost} could not be recovered",
        count(kept, "damaged version")
    ))
}
