//! Installing and uninstalling: which files change, and what the person must be told.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::codex_program::{Codex, Version};
use super::manifest::{Launcher, handlers};
use super::mcp_entry::McpEntry;
use super::receipt::Receipt;
use super::site::program_dir;
use super::{Change, Level, Site, codex_config, exclude, hooks_file, toml_file};
use crate::ledger::{Home, Host};
use crate::util::path::{friendly, resolve};
use crate::util::platform;

#[derive(Default)]
pub struct Plan {
    files: Vec<(Change, Receipt)>,
    pub notes: Vec<String>,
}

impl Plan {
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.files
            .iter()
            .map(|(change, _)| change)
            .filter(|change| change.is_needed())
    }

    fn file(&mut self, home: &Home, path: &Path) -> Result<&mut (Change, Receipt)> {
        let index = self
            .files
            .iter()
            .position(|(change, _)| change.path == path)
            .unwrap_or(self.files.len());
        if index == self.files.len() {
            self.files
                .push((Change::read(path)?, Receipt::load(home, path)));
        }
        Ok(&mut self.files[index])
    }
}

pub struct Installer {
    home: Home,
    pub site: Site,
    codex: Option<Codex>,
}

fn utf8(path: &Path) -> Result<String> {
    path.to_str()
        .map(str::to_owned)
        .with_context(|| format!("{} is not UTF-8, so no host could read it", path.display()))
}

impl Installer {
    pub fn new(home: &Home, site: Site) -> Self {
        Self {
            home: home.clone(),
            site,
            codex: None,
        }
    }

    /// Looks for Codex, whose version decides the name of the feature flag.
    pub fn with_host_version(self) -> Self {
        Self {
            codex: (self.site.host == Host::CODEX).then(Codex::find).flatten(),
            ..self
        }
    }

    fn version(&self) -> Option<Version> {
        self.codex.as_ref()?.version
    }

    fn is_shared(&self) -> bool {
        self.site.level == Level::Tracked || self.site.is_committed(&self.site.hooks_file)
    }

    fn moved_home(&self) -> Result<Option<String>> {
        (!self.home.is_default())
            .then(|| utf8(self.home.dir()))
            .transpose()
    }

    fn launcher(&self) -> Result<Launcher> {
        let dir = (!self.is_shared())
            .then(|| utf8(&program_dir()?))
            .transpose()?;
        Ok(Launcher {
            host: self.site.host,
            dir,
            home: self.moved_home()?,
        })
    }

    /// Each distinct command that the hooks run.
    pub fn commands(&self) -> Result<Vec<String>> {
        let launcher = self.launcher()?;
        let mut commands: Vec<String> = handlers(self.site.host)?
            .iter()
            .map(|handler| launcher.command(&handler.program))
            .collect();
        commands.dedup();
        Ok(commands)
    }

    /// The setting by which the user has switched hooks off, if they have.
    pub fn switched_off_by(&self) -> Option<String> {
        let config = Change::read(&self.site.codex_config())
            .ok()
            .filter(|_| self.site.host == Host::CODEX)?;
        let name =
            codex_config::switched_off_by(&toml_file::parse(config.text()).ok()?, self.version())?;
        Some(format!(
            "`{name} = false` under [features] in {}",
            friendly(&config.path)
        ))
    }

    /// `switch_on` is the user's agreement to undo their own `false`.
    pub fn plan_install(&self, with_mcp: bool, switch_on: bool) -> Result<Plan> {
        let (site, dir, mut plan) = (&self.site, program_dir()?, Plan::default());
        for handler in handlers(site.host)? {
            let program = dir.join(&handler.program);
            ensure!(
                platform::is_executable(&program),
                "{} is missing; install all of hookledger's programs together",
                friendly(&program)
            );
        }
        let launcher = self.launcher()?;
        plan.file(&self.home, &site.hooks_file)?
            .0
            .edit(|text| hooks_file::install(text, &launcher))?;
        if site.host == Host::CODEX {
            self.plan_feature(&mut plan, switch_on)?;
        }
        let mcp = McpEntry::of(site);
        if with_mcp {
            let (program, home) = (utf8(&dir.join("hookledger"))?, self.moved_home()?);
            plan.file(&self.home, &mcp.file)?
                .0
                .edit(|text| mcp.add(text, &program, home.as_deref()))?;
        }
        if let Some(file) = site.exclude_file() {
            let hooks = Vec::from_iter(site.exclude_pattern(&site.hooks_file));
            let (mut add, remove) = if self.is_shared() {
                (Vec::new(), hooks)
            } else {
                (hooks, Vec::new())
            };
            add.extend(site.exclude_pattern(&mcp.file).filter(|_| with_mcp));
            plan.file(&self.home, &file)?
                .0
                .edit(|text| Ok(exclude::update(text, &add, &remove)))?;
        }
        self.add_notes(&mut plan)?;
        Ok(plan)
    }

    fn plan_feature(&self, plan: &mut Plan, switch_on: bool) -> Result<()> {
        let switched_off = self.switched_off_by().filter(|_| !switch_on);
        let name = codex_config::feature_name(self.version());
        let (config, receipt) = plan.file(&self.home, &self.site.codex_config())?;
        config.edit(|text| {
            toml_file::edit(text, |config| {
                let previous = codex_config::feature(config, name);
                if switched_off.is_some() || previous == Some(true) {
                    return Ok(());
                }
                receipt.feature = Some((name.to_owned(), previous));
                codex_config::set_feature(config, name, Some(true))
            })
        })?;
        plan.notes.extend(switched_off.map(|setting| {
            format!(
                "The hooks will not run: you have {setting}. Set `{name} = true` there to switch them on."
            )
        }));
        Ok(())
    }

    fn add_notes(&self, plan: &mut Plan) -> Result<()> {
        let site = &self.site;
        if site.level == Level::Project && self.is_shared() {
            plan.notes.push(format!(
                "{} is committed, so it got the commands that work for the whole team.",
                friendly(&site.hooks_file)
            ));
        }
        if self.is_shared()
            && crate::util::env::programs("hookledger-pre-tool")
                .next()
                .is_none()
        {
            plan.notes.push(format!(
                "Shared hooks look on PATH, and will stay silent until {} is on it.",
                friendly(&program_dir()?)
            ));
        }
        if site.host != Host::CODEX {
            return Ok(());
        }
        plan.notes
            .extend(self.version().and_then(Version::shortfall));
        let config = toml_file::parse(plan.file(&self.home, &site.codex_config())?.0.text())?;
        if codex_config::feature_name(self.version()) == codex_config::FEATURE
            && codex_config::feature(&config, codex_config::OLD_FEATURE).is_some()
        {
            plan.notes.push("Your config.toml also has the old `codex_hooks` key, which Codex 0.129 and later warn about.".into());
        }
        let Some(checkout) = &site.checkout else {
            return Ok(());
        };
        if !codex_config::trusts_project(&config, &checkout.root) {
            plan.notes.push(format!("{} is not trusted in Codex, so its hooks will not run. Start `codex` there, trust it, and run this again.", friendly(&checkout.root)));
        }
        for root in checkout.siblings().iter().filter(|root| {
            **root != checkout.root && root.exists() && !root.join(".codex").is_dir()
        }) {
            plan.notes.push(format!("The worktree {} has no .codex directory, so it will not run project hooks. Installing without --project covers every worktree.", friendly(root)));
        }
        Ok(())
    }

    pub fn apply_install(&self, plan: &mut Plan) -> Result<()> {
        plan.changes().try_for_each(Change::ensure_writable)?;
        for (change, receipt) in &mut plan.files {
            if receipt.serves.insert(resolve(&self.site.hooks_file)) || change.is_needed() {
                receipt.save(&self.home, change)?;
            }
            if change.is_needed() {
                change.apply()?;
            }
        }
        Ok(())
    }

    /// Whether this host runs hooks only once they are trusted.
    pub fn needs_trust(&self) -> bool {
        self.site.host == Host::CODEX
            && self
                .version()
                .is_none_or(|version| version >= codex_config::RENAMED_IN)
    }

    /// What would record trust for our hooks alone. It changes nothing if they are trusted already.
    pub fn plan_trust(&self) -> Result<Plan> {
        let codex = self.codex.as_ref().context("`codex` is not on PATH")?;
        let listing = codex.list_hooks(
            self.site
                .checkout
                .as_ref()
                .map_or(&self.site.host_home, |checkout| &checkout.root),
        )?;
        // Only the exact commands that the person was shown.
        let commands = self.commands()?;
        let ours: Vec<_> = listing
            .ours(&self.site.hooks_file)
            .filter(|hook| {
                hook.command
                    .as_ref()
                    .is_some_and(|command| commands.contains(command))
            })
            .collect();
        let warnings = listing
            .complaint()
            .map(|complaint| {
                format!(
                    ", and says: {}",
                    crate::util::text::one_line(complaint, 400)
                )
            })
            .unwrap_or_default();
        ensure!(
            !ours.is_empty(),
            "Codex does not load {}{warnings}",
            friendly(&self.site.hooks_file)
        );
        let mut plan = Plan::default();
        let mut untrusted = ours.iter().filter(|hook| !hook.is_trusted());
        let trust = |config: &mut _| {
            untrusted
                .try_for_each(|hook| codex_config::trust(config, &hook.key, &hook.current_hash))
        };
        plan.file(&self.home, &self.site.codex_config())?
            .0
            .edit(|text| toml_file::edit(text, trust))?;
        Ok(plan)
    }

    pub fn plan_uninstall(&self) -> Result<Plan> {
        let (site, mut plan, mcp) = (&self.site, Plan::default(), McpEntry::of(&self.site));
        let mut removed = Vec::new();
        plan.file(&self.home, &site.hooks_file)?.0.edit(|text| {
            let (text, found) = hooks_file::uninstall(text, site.host)?;
            removed = found;
            Ok(text)
        })?;
        let config = (site.host == Host::CODEX).then(|| site.codex_config());
        let others: Vec<PathBuf> = config
            .iter()
            .cloned()
            .chain([mcp.file.clone()])
            .chain(site.exclude_file())
            .collect();
        others
            .iter()
            .try_for_each(|path| plan.file(&self.home, path).map(drop))?;
        let patterns: Vec<String> = [&site.hooks_file, &mcp.file]
            .into_iter()
            .filter_map(|file| site.exclude_pattern(file))
            .collect();
        for (change, receipt) in &mut plan.files {
            let was_served = receipt.serves.remove(&resolve(&site.hooks_file));
            receipt.serves.retain(|file| file.exists());
            let is_last = receipt.serves.is_empty();
            if is_last && was_served {
                receipt.rewind(&self.home, change);
            }
            if change.path == site.hooks_file {
                change.edit(|text| Ok(hooks_file::uninstall(text, site.host)?.0))?;
            } else if Some(&change.path) == site.exclude_file().as_ref() {
                change.edit(|text| Ok(exclude::update(text, &[], &patterns)))?;
            }
            // Another install may share the user's entry, which a project's own never is.
            let owns_entry = (is_last
                && (was_served || !removed.is_empty() || site.level == Level::User))
                || site.host == Host::CLAUDE;
            if change.path == mcp.file && owns_entry {
                change.edit(|text| mcp.remove(text))?;
            }
            if Some(&change.path) == config.as_ref() {
                change.edit(|text| {
                    toml_file::edit(text, |config| {
                        let switched_on = receipt
                            .feature
                            .iter()
                            .find(|(name, _)| {
                                is_last && codex_config::feature(config, name) == Some(true)
                            })
                            .cloned();
                        switched_on.map_or(Ok(()), |(name, previous)| {
                            codex_config::set_feature(config, &name, previous)
                        })?;
                        codex_config::forget_trust(config, &site.hooks_file, &removed)
                    })
                })?;
            }
            if receipt.created && hooks_file::is_bare(change.text()) {
                change.after = None;
            }
        }
        Ok(plan)
    }

    pub fn apply_uninstall(&self, plan: &mut Plan) -> Result<()> {
        plan.changes().try_for_each(Change::ensure_writable)?;
        for (change, receipt) in &mut plan.files {
            if change.is_needed() {
                change.apply()?;
            }
            if receipt.serves.is_empty() {
                Receipt::discard(&self.home, &change.path);
            } else {
                receipt.save(&self.home, change)?;
            }
        }
        if let Some(dir) = self
            .site
            .hooks_file
            .parent()
            .filter(|_| self.site.checkout.is_some() && plan.changes().next().is_some())
        {
            // This succeeds only if nothing else is in it.
            let _ = std::fs::remove_dir(dir);
        }
        Ok(())
    }
}
