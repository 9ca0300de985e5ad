//! The part of `doctor` that examines a host. Installed, trusted and fired are three separate facts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::codex_program::{Codex, Version};
use super::diagnosis::Report;
use super::hooks_file::{Found, find_ours};
use super::json_file::JsonFile;
use super::manifest::{handlers, our_program};
use super::mcp_entry::McpEntry;
use super::{Change, Level, Site, codex_config, toml_file};
use crate::host::{self, product_name};
use crate::ledger::Host;
use crate::project::Project;
use crate::session::Roster;
use crate::util::path::{friendly, resolve};
use crate::util::text::list;
use crate::util::time::Timestamp;
use crate::util::{env, platform};

struct Install {
    site: Site,
    handlers: Vec<Found>,
}

impl Install {
    fn command(&self) -> String {
        let level = match self.site.level {
            Level::User => "",
            _ if self
                .handlers
                .iter()
                .any(|found| found.command.starts_with("command -v")) =>
            {
                " --tracked"
            }
            _ => " --project",
        };
        format!(
            "hookledger install-hooks{}{level}",
            host_flag(self.site.host)
        )
    }
}

fn host_flag(host: Host) -> &'static str {
    if host == Host::CLAUDE {
        " --host claude"
    } else {
        ""
    }
}

fn installs(host: Host, dir: &Path) -> Result<Vec<Install>> {
    let mut installs: Vec<Install> = Vec::new();
    for level in [Level::User, Level::Project, Level::Tracked] {
        let site = Site::new(host, level, dir)?;
        let file = JsonFile::parse(Change::read(&site.hooks_file)?.text())
            .with_context(|| friendly(&site.hooks_file))?;
        let handlers = find_ours(&file);
        if !handlers.is_empty()
            && installs
                .iter()
                .all(|other| other.site.hooks_file != site.hooks_file)
        {
            installs.push(Install { site, handlers });
        }
    }
    Ok(installs)
}

pub(super) fn examine_hosts(report: &mut Report, project: &Project) {
    let found = host::HOOKED.map(|host| (host, installs(host, &project.worktree.root)));
    let any_installed = found
        .iter()
        .any(|(_, installs)| installs.as_ref().is_ok_and(|installs| !installs.is_empty()));
    for (host, installs) in found {
        let name = |topic: &str| format!("{host} {topic}");
        let program = env::programs(host.as_str()).next();
        let install_command = format!("run `hookledger install-hooks{}`", host_flag(host));
        let installs = match installs {
            Ok(installs) if installs.is_empty() && (any_installed || host != Host::CODEX) => {
                if program.is_some() {
                    report.note(
                        &name("installed"),
                        format!("no; to include {}, {install_command}", product_name(host)),
                    );
                }
                continue;
            }
            Ok(installs) => installs,
            Err(error) => {
                report.problem(
                    &name("installed"),
                    format!("{error:#}"),
                    "correct the file; the host ignores all hooks in it until then",
                );
                continue;
            }
        };
        let codex = (host == Host::CODEX).then(Codex::find).flatten();
        let version = if host == Host::CODEX {
            codex.as_ref().and_then(|codex| codex.version)
        } else {
            program.as_deref().and_then(Version::of)
        };
        match (
            version,
            version
                .filter(|_| host == Host::CODEX)
                .and_then(Version::shortfall),
        ) {
            (None, _) => report.note(&name("version"), format!("`{host}` is not on PATH")),
            (_, Some(shortfall)) => report.note(&name("version"), shortfall),
            (Some(version), None) => report.ok(&name("version"), version.to_string()),
        }
        if let Err(error) = examine_switch(report, host, version) {
            report.problem(&name("feature"), format!("{error:#}"), "correct the file");
        }
        if installs.is_empty() {
            report.problem(&name("installed"), "no", &install_command);
        }
        for install in &installs {
            examine_install(report, project, install);
            if host == Host::CODEX
                && version.is_none_or(|version| version >= codex_config::RENAMED_IN)
            {
                examine_trust(report, project, codex.as_ref(), install);
            }
        }
        match last_fired(project, host) {
            Some(at) => report.ok(&name("last fired"), at.ago(Timestamp::now())),
            None => report.note(
                &name("last fired"),
                "never; a session that was already running does not pick up new hooks",
            ),
        }
    }
}

fn examine_switch(report: &mut Report, host: Host, version: Option<Version>) -> Result<()> {
    let name = format!("{host} feature");
    let file = Change::read(&host::config_dir(host)?.join(if host == Host::CLAUDE {
        "settings.json"
    } else {
        "config.toml"
    }))?;
    if host == Host::CLAUDE {
        if JsonFile::parse(file.text())?.value()["disableAllHooks"] == true {
            report.problem(
                &name,
                "hooks are off: disableAllHooks is true",
                &format!("remove it from {}", friendly(&file.path)),
            );
        }
        return Ok(());
    }
    let config = toml_file::parse(file.text()).with_context(|| friendly(&file.path))?;
    let key = codex_config::feature_name(version);
    let is_off_by_default = version.is_some_and(|version| version < Version(0, 124, 0))
        && codex_config::feature(&config, key).is_none();
    if codex_config::switched_off_by(&config, version).is_some() || is_off_by_default {
        report.problem(
            &name,
            "hooks are off",
            &format!(
                "set `{key} = true` under [features] in {}",
                friendly(&file.path)
            ),
        );
    } else {
        report.ok(&name, "hooks are on");
    }
    Ok(())
}

/// What is wrong with the program that a hook's command starts.
fn fault_of(project: &Project, command: &str) -> Option<String> {
    let spelled = our_program(command)?;
    let path = if spelled.contains('/') {
        Some(PathBuf::from(&spelled))
    } else {
        env::programs(&spelled).next()
    };
    let Some(path) = path.filter(|path| platform::is_executable(path)) else {
        return Some(format!("{spelled} is not there"));
    };
    // Doctor runs outside the sandbox, so a program that the repository names is never started.
    let is_foreign =
        resolve(&path).starts_with(&project.worktree.root) && project.worktree.lists_untracked();
    let ours = env!("CARGO_PKG_VERSION");
    let version = (!is_foreign)
        .then(|| Version::of(&path).map_or("unknown".into(), |version| version.to_string()));
    version
        .filter(|version| version != ours)
        .map(|version| format!("{} is version {version}, not {ours}", friendly(&path)))
}

fn examine_install(report: &mut Report, project: &Project, install: &Install) {
    let (site, fix) = (&install.site, format!("run `{}`", install.command()));
    let (name, file) = (
        format!("{} installed", site.host),
        friendly(&site.hooks_file),
    );
    let wanted = handlers(site.host).unwrap_or_default();
    let missing = wanted
        .iter()
        .map(|handler| &handler.event)
        .filter(|event| install.handlers.iter().all(|found| found.event != **event));
    let missing = list(missing, 10);
    let words = shlex::split(&install.handlers[0].command).unwrap_or_default();
    let written_home = words
        .iter()
        .skip_while(|word| *word != "--home")
        .nth(1)
        .map(|dir| resolve(Path::new(dir)));
    if !missing.is_empty() {
        report.problem(&name, format!("{file} lacks {missing}"), &fix);
    } else if let Some(fault) = install
        .handlers
        .iter()
        .find_map(|found| fault_of(project, &found.command))
    {
        report.problem(&name, format!("{file}: {fault}"), &fix);
    } else if let Some(dir) = written_home.filter(|dir| *dir != resolve(project.home.dir())) {
        report.problem(
            &name,
            format!(
                "the hooks write to {}, which this command does not read",
                friendly(&dir)
            ),
            "set HOOKLEDGER_HOME to that directory",
        );
    } else {
        report.ok(&name, file);
    }
    let mcp = McpEntry::of(site);
    if !Change::read(&mcp.file).is_ok_and(|file| mcp.is_in(file.text())) {
        report.note(
            &format!("{} mcp", site.host),
            "not registered, so sandboxed agents cannot claim, send or take notes",
        );
    }
}

fn examine_trust(report: &mut Report, project: &Project, codex: Option<&Codex>, install: &Install) {
    let name = "codex trusted";
    let listing = match codex
        .context("`codex` is not on PATH")
        .and_then(|codex| codex.list_hooks(&project.worktree.root))
    {
        Ok(listing) => listing,
        Err(error) => return report.note(name, format!("unknown: {error:#}")),
    };
    let ours: Vec<_> = listing.ours(&install.site.hooks_file).collect();
    let (untrusted, disabled) = (
        ours.iter().filter(|hook| !hook.is_trusted()).count(),
        ours.iter()
            .filter(|hook| hook.enabled == Some(false))
            .count(),
    );
    if ours.is_empty() {
        let fix = match listing.complaint() {
            Some(warning) => format!("correct this: {warning}"),
            None => {
                "trust the project in Codex; a linked worktree also needs a .codex directory".into()
            }
        };
        report.problem(
            name,
            format!(
                "Codex does not load {} here",
                friendly(&install.site.hooks_file)
            ),
            &fix,
        );
    } else if untrusted > 0 {
        let fix = format!(
            "run `{} --trust`, or review them under /hooks in Codex",
            install.command()
        );
        report.problem(
            name,
            format!(
                "{untrusted} of {} hooks are not trusted, and Codex skips those in silence",
                ours.len()
            ),
            &fix,
        );
    } else if disabled > 0 {
        report.problem(
            name,
            format!("{disabled} of {} hooks are disabled", ours.len()),
            "enable them under /hooks in Codex",
        );
    } else {
        report.ok(name, format!("all {} hooks", ours.len()));
    }
}

fn last_fired(project: &Project, host: Host) -> Option<Timestamp> {
    let rosters = project
        .home
        .ledgers()
        .into_iter()
        .filter_map(|ledger| Some(ledger.read().ok()?.view::<Roster>(&())));
    rosters
        .filter_map(|roster| {
            roster
                .recent()
                .find(|presence| presence.session().host == host)
                .map(|presence| presence.last_seen)
        })
        .max()
}
