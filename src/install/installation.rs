//! One hooks file that has our hooks, and whether it is whole and its programs are there.

use std::path::PathBuf;
use std::process::Command;

use super::launcher::{self, host_option};
use crate::host::setup::{
    Condition, HookEntry, HostVersion, InstalledHook, Level, Setup, Site, manifest, our_program,
};
use crate::project::Project;
use crate::util::path::{friendly, resolve};
use crate::util::text::list;
use crate::util::{env, platform};

const MAX_LISTED_EVENTS: usize = 10;

/// A hooks file that has at least one of our hooks.
pub(super) struct Installation {
    pub site: Site,
    pub hooks: Vec<InstalledHook>,
}

impl Installation {
    /// The command that would install these hooks again.
    pub fn install_command(&self) -> String {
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

    pub fn condition(&self, project: &Project, setup: &dyn Setup) -> Condition {
        let file = friendly(&self.site.hooks_file);
        let needs_reinstall = |detail| Condition::Problem {
            detail,
            fix: format!("run `{}`", self.install_command()),
        };

        // The manifest is built in, and a test parses it.
        let mut missing = manifest::parse(setup.manifest()).unwrap_or_default();
        missing.retain(|wanted| !self.has(wanted));

        let essential = missing.iter().filter(|hook| hook.index_in_event == 0);
        let events: Vec<&String> = essential.map(|hook| &hook.event).collect();
        if !events.is_empty() {
            let events = list(events, MAX_LISTED_EVENTS);
            return needs_reinstall(format!("{file} lacks {events}"));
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

        if !missing.is_empty() {
            return Condition::Note(format!(
                "{file} is from an older hookledger. It works, but misses what tools such as other \
                 MCP servers' write; to update it, run `{}`",
                self.install_command()
            ));
        }
        Condition::Ok(file)
    }

    fn has(&self, wanted: &HookEntry) -> bool {
        let of_event = self.hooks.iter().filter(|hook| hook.event == wanted.event);
        of_event.count() > wanted.index_in_event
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
