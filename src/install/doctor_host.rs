//! The part of `doctor` that examines the hosts.
//!
//! Hooks can be installed without being trusted, and trusted without ever having fired, so each of
//! the three gets a row of its own.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::diagnosis::Diagnoses;
use super::launcher::{self, host_option};
use crate::host::setup::{
    Condition, HostProgram, HostVersion, InstalledHook, Level, Setup, Site, manifest, our_program,
};
use crate::host::{self, product_name};
use crate::ledger::Host;
use crate::project::Project;
use crate::session::Roster;
use crate::util::file_draft::FileDraft;
use crate::util::path::{friendly, resolve};
use crate::util::text::list;
use crate::util::time::Timestamp;
use crate::util::{env, platform};

const MAX_LISTED_EVENTS: usize = 10;

/// What one host has on this machine.
struct HostState {
    host: Host,
    setup: &'static dyn Setup,
    program: HostProgram,
    installations: Vec<Installation>,
}

/// A hooks file that has at least one of our hooks.
struct Installation {
    site: Site,
    hooks: Vec<InstalledHook>,
}

pub(super) fn examine_hosts(report: &mut Diagnoses, project: &Project) {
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
            state.examine(report, project);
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

    fn examine(&self, report: &mut Diagnoses, project: &Project) {
        report.add(&self.row("version"), self.version_condition());

        let feature = self.row("feature");
        match self.setup.examine_switch(&self.program) {
            Ok(Some(condition)) => report.add(&feature, condition),
            Ok(None) => {}
            Err(error) => report.problem(&feature, format!("{error:#}"), "correct the file"),
        }

        if !self.is_installed() {
            report.problem(&self.row("installed"), "no", &self.install_advice());
        }
        for installation in &self.installations {
            self.examine_installation(report, project, installation);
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
        match self.setup.missing_features(version) {
            Some(missing) => Condition::Note(missing),
            None => Condition::Ok(version.to_string()),
        }
    }

    fn examine_installation(
        &self,
        report: &mut Diagnoses,
        project: &Project,
        installation: &Installation,
    ) {
        let site = &installation.site;
        let condition = installation.condition(project, self.setup);
        report.add(&self.row("installed"), condition);

        let mcp = self.setup.mcp_entry(site);
        let is_registered = FileDraft::read(&mcp.file).is_ok_and(|file| mcp.is_in(file.text()));
        if !is_registered {
            report.note(
                &self.row("mcp"),
                "not registered, so sandboxed agents cannot claim, send or take notes",
            );
        }

        if let Some(activation) = self.setup.activation()
            && activation.needs_trust(&self.program)
        {
            let dir = &project.worktree.root;
            let command = installation.install_command();
            let condition = activation.examine_trust(site, &self.program, dir, &command);
            report.add(&self.row("trusted"), condition);
        }
    }
}

impl Installation {
    /// The command that would install these hooks again.
    fn install_command(&self) -> String {
        let is_shared = self
            .hooks
            .iter()
            .any(|hook| launcher::is_shared_command(&hook.command));
        let level = match self.site.level {
            Level::User => "",
            _ if is_shared => " --tracked",
            _ => " --project",
        };

        let host = host_option(self.site.host);
        format!("hookledger install-hooks{host}{level}")
    }

    fn condition(&self, project: &Project, setup: &dyn Setup) -> Condition {
        let file = friendly(&self.site.hooks_file);
        let needs_reinstall = |detail| Condition::Problem {
            detail,
            fix: format!("run `{}`", self.install_command()),
        };

        let missing = self.missing_events(setup);
        if !missing.is_empty() {
            let missing = list(missing, MAX_LISTED_EVENTS);
            return needs_reinstall(format!("{file} lacks {missing}"));
        }

        for hook in &self.hooks {
            if let Some(fault) = program_fault(project, &hook.command) {
                return needs_reinstall(format!("{file}: {fault}"));
            }
        }

        if let Some(home) = self.home()
            && home != resolve(project.home.dir())
        {
            let home = friendly(&home);
            return Condition::Problem {
                detail: format!("the hooks write to {home}, which this command does not read"),
                fix: "set HOOKLEDGER_HOME to that directory".into(),
            };
        }
        Condition::Ok(file)
    }

    fn missing_events(&self, setup: &dyn Setup) -> Vec<String> {
        // The manifest is built in, and a test parses it.
        let wanted = manifest::parse(setup.manifest()).unwrap_or_default();
        wanted
            .into_iter()
            .map(|entry| entry.event)
            .filter(|event| !self.hooks.iter().any(|hook| hook.event == *event))
            .collect()
    }

    /// The ledger's directory, if the hooks name one.
    fn home(&self) -> Option<PathBuf> {
        let home = launcher::home_in(&self.hooks.first()?.command)?;
        Some(resolve(&home))
    }
}

/// What is wrong with the program that a hook's command starts.
fn program_fault(project: &Project, command: &str) -> Option<String> {
    let spelled = our_program(command)?;
    let Some(path) = find_program(&spelled) else {
        return Some(format!("{spelled} is not there"));
    };

    // Doctor runs outside the sandbox, so it never starts a program that is in the repository.
    let worktree = &project.worktree;
    if resolve(&path).starts_with(&worktree.root) && worktree.lists_untracked() {
        return None;
    }

    let ours = env!("CARGO_PKG_VERSION");
    let version = match HostVersion::printed_by(Command::new(&path)) {
        Some(version) => version.to_string(),
        None => "unknown".to_owned(),
    };
    if version == ours {
        return None;
    }
    let path = friendly(&path);
    Some(format!("{path} is version {version}, not {ours}"))
}

/// The file that a shell would run for this word.
fn find_program(spelled: &str) -> Option<PathBuf> {
    if !spelled.contains('/') {
        return env::programs(spelled).next();
    }

    let path = PathBuf::from(spelled);
    if !platform::is_executable(&path) {
        return None;
    }
    Some(path)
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
