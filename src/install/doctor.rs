//! `doctor`: whether the hooks run and the ledger is sound, each problem with its fix.

use std::path::Path;

use super::diagnosis::Diagnoses;
pub use super::diagnosis::{Diagnosis, Severity};
use super::doctor_host;
pub use super::doctor_ledger::mend;
use super::doctor_ledger::{examine_errors, examine_ledger};
use crate::checks::missing_program;
use crate::project::Project;
use crate::settings::TEAM_FILE;
use crate::util::{env, platform};

/// Examines the hosts, the settings and the ledger, and changes none of them. The hosts' settings
/// are those of a session that starts in `dir`.
pub fn examine(project: &Project, dir: &Path) -> Vec<Diagnosis> {
    let mut report = Diagnoses::default();

    doctor_host::examine_hosts(&mut report, project, dir);
    examine_errors(&mut report, project);
    examine_settings(&mut report, project);
    if let Err(error) = examine_ledger(&mut report, project) {
        report.problem(
            "ledger",
            format!("{error:#}"),
            "check that the directory is yours and readable",
        );
    }
    examine_machine(&mut report, project);

    report.0
}

fn examine_machine(report: &mut Diagnoses, project: &Project) {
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
}

fn examine_settings(report: &mut Diagnoses, project: &Project) {
    let settings = project.settings();

    for problem in &settings.problems {
        report.problem("settings", problem, "correct the file");
    }

    for check in &settings.checks {
        if let Some(program) = missing_program(check, &project.worktree) {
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
