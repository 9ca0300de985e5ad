//! The part of `doctor` that examines the hosts.
//!
//! Hooks can be installed without being trusted, and trusted without ever having fired, so each of
//! the three gets a row of its own.

use std::path::Path;

use anyhow::{Context, Result};

use super::diagnosis::Diagnoses;
use super::installation::Installation;
use super::launcher::host_option;
use crate::host::setup::{Condition, HostProgram, Level, McpState, Setup};
use crate::host::{self, product_name};
use crate::ledger::Host;
use crate::project::Project;
use crate::session::Roster;
use crate::util::file_draft::FileDraft;
use crate::util::path::friendly;
use crate::util::time::Timestamp;

const WITHOUT_MCP: &str = "so sandboxed agents cannot claim, send or take notes";

/// What one host has on this machine.
struct HostState {
    host: Host,
    setup: &'static dyn Setup,
    program: HostProgram,
    installations: Vec<Installation>,
}

pub(super) fn examine_hosts(report: &mut Diagnoses, project: &Project, dir: &Path) {
    let states = host::HOOKED.map(|host| (host, HostState::read(host, &project.worktree.root)));
    let is_installed_anywhere = states
        .iter()
        .any(|(_, state)| state.as_ref().is_ok_and(HostState::is_installed));

    for (host, state) in states {
        let state = match state {
            Ok(state) => state,
            Err(error) => {
                report.problem(
                    &format!("{host} installed"),
                    format!("{error:#}"),
                    "correct the file; the host ignores all hooks in it until then",
                );
                continue;
            }
        };

        // Having no hooks at all is a problem, and is reported under the default host.
        let is_expected = !is_installed_anywhere && host == host::DEFAULT;
        if state.is_installed() || is_expected {
            state.examine(report, project, dir);
        } else if state.program.path().is_some() {
            let advice = state.install_advice();
            let detail = format!("no; to include {}, {advice}", product_name(host));
            report.note(&state.row("installed"), detail);
        }
    }
}

impl HostState {
    fn read(host: Host, dir: &Path) -> Result<Self> {
        let setup = host::setup_of(host)?;

        let mut installations: Vec<Installation> = Vec::new();
        for level in [Level::User, Level::Project, Level::Tracked] {
            let site = setup.site(level, dir)?;
            let file = FileDraft::read(&site.hooks_file)?;
            let hooks = setup
                .installed_hooks(file.text())
                .with_context(|| friendly(&file.path))?;

            // Two levels can use the same file.
            let is_known = installations
                .iter()
                .any(|known| known.site.hooks_file == site.hooks_file);
            if !hooks.is_empty() && !is_known {
                installations.push(Installation { site, hooks });
            }
        }

        Ok(Self {
            host,
            setup,
            program: host::program_of(host)?,
            installations,
        })
    }

    fn is_installed(&self) -> bool {
        !self.installations.is_empty()
    }

    /// The name of this host's row on `topic`.
    fn row(&self, topic: &str) -> String {
        format!("{} {topic}", self.host)
    }

    fn install_advice(&self) -> String {
        format!("run `hookledger install-hooks{}`", host_option(self.host))
    }

    fn examine(&self, report: &mut Diagnoses, project: &Project, dir: &Path) {
        report.add(&self.row("version"), self.version_condition());

        let switch = self.switch_condition(dir);
        let are_hooks_on = !switch.is_problem();
        report.add(&self.row("feature"), switch);

        if !self.is_installed() {
            report.problem(&self.row("installed"), "no", &self.install_advice());
        }
        for installation in &self.installations {
            let condition = installation.condition(project, self.setup);
            report.add(&self.row("installed"), condition);
        }
        if self.is_installed() {
            report.add(&self.row("mcp"), self.mcp_condition(dir));
        }

        // A host that runs no hooks may list none, and then says nothing of trust.
        if are_hooks_on {
            self.examine_trust(report, project);
        }

        match last_fired(project, self.host) {
            Some(at) => report.ok(&self.row("last fired"), at.ago(Timestamp::now())),
            None => report.note(
                &self.row("last fired"),
                "never; a session that was already running does not pick up new hooks",
            ),
        }
    }

    fn version_condition(&self) -> Condition {
        let Some(version) = self.program.version() else {
            return Condition::Note(format!("`{}` is not on PATH", self.host));
        };
        self.setup.examine_version(version)
    }

    fn switch_condition(&self, dir: &Path) -> Condition {
        let hooks_files: Vec<&Path> = self
            .installations
            .iter()
            .map(|installation| installation.site.hooks_file.as_path())
            .collect();

        match self.setup.examine_switch(&self.program, dir, &hooks_files) {
            Ok(condition) => condition,
            Err(error) => Condition::Problem {
                detail: format!("{error:#}"),
                fix: "correct the file".into(),
            },
        }
    }

    fn mcp_condition(&self, dir: &Path) -> Condition {
        match self.setup.examine_mcp(dir) {
            Ok(McpState::Registered(file)) => Condition::Ok(friendly(&file)),
            Ok(McpState::Disabled(setting)) => {
                Condition::Note(format!("switched off by {setting}, {WITHOUT_MCP}"))
            }
            Ok(McpState::Missing) => Condition::Note(format!("not registered, {WITHOUT_MCP}")),
            Err(error) => Condition::Note(format!("unknown: {error:#}")),
        }
    }

    fn examine_trust(&self, report: &mut Diagnoses, project: &Project) {
        let Some(activation) = self.setup.activation() else {
            return;
        };
        if !activation.needs_trust(&self.program) {
            return;
        }

        let examine = |installation: &Installation| {
            let command = installation.install_command();
            activation.examine_trust(&installation.site, &self.program, project.root(), &command)
        };
        let conditions: Vec<Condition> = self.installations.iter().map(examine).collect();

        // One level that runs is enough.
        let is_covered = conditions
            .iter()
            .any(|condition| matches!(condition, Condition::Ok(_)));
        for condition in conditions {
            match condition {
                Condition::Problem { detail, .. } if is_covered => report.note(
                    &self.row("trusted"),
                    format!("{detail}; the hooks of the other level run"),
                ),
                condition => report.add(&self.row("trusted"), condition),
            }
        }
    }
}

/// When a hook last ran for `host`, in any project.
fn last_fired(project: &Project, host: Host) -> Option<Timestamp> {
    let mut latest = None;
    for ledger in project.home.ledgers() {
        // An unreadable ledger is reported by `doctor` in its own project.
        let Ok(state) = ledger.read() else {
            continue;
        };

        let roster = state.view::<Roster>(&());
        if let Some(entry) = roster.recent().find(|entry| entry.session().host == host) {
            latest = latest.max(Some(entry.last_seen));
        }
    }
    latest
}
