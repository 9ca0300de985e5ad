//! Installing: which files change, and what the person must be told.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::exclude;
use super::launcher::{self, SAMPLE_PROGRAM};
use super::plan::SetupPlan;
use crate::host;
use crate::host::setup::{
    Activation, Condition, HookEntry, HostProgram, Level, Setup, Site, SwitchedOff, manifest,
};
use crate::ledger::{Home, Host};
use crate::util::path::{friendly, resolve};
use crate::util::{disk, env, platform};

const OWNER_BITS: u32 = 0o700;

pub struct Installer {
    pub site: Site,
    /// Where the command is run.
    dir: PathBuf,
    home: Home,
    setup: &'static dyn Setup,
    host_program: HostProgram,
    /// Where our own programs are.
    program_dir: PathBuf,
}

#[derive(Clone, Copy)]
pub struct InstallOptions {
    pub with_mcp: bool,
    /// Whether the user agreed to switch hooks on, though they had switched them off themselves.
    pub overrule_switch: bool,
}

impl Installer {
    /// An installer for a command that is run in `dir`.
    pub fn new(home: &Home, host: Host, level: Level, dir: &Path) -> Result<Self> {
        let setup = host::setup_of(host)?;
        Ok(Self {
            site: setup.site(level, dir)?,
            dir: dir.to_owned(),
            home: home.clone(),
            setup,
            host_program: host::program_of(host)?,
            program_dir: launcher::program_dir()?,
        })
    }

    /// Whether teammates get the hooks file too.
    fn is_shared(&self) -> bool {
        self.site.level == Level::Tracked || self.site.is_committed(&self.site.hooks_file)
    }

    /// The manifest's hooks, each with the whole command that starts its program.
    fn hooks(&self) -> Result<Vec<HookEntry>> {
        let is_shared = self.is_shared();
        let mut hooks = manifest::parse(self.setup.manifest())?;

        for hook in &mut hooks {
            let program = self.program_dir.join(&hook.command);
            ensure!(
                platform::is_executable(&program),
                "{} is missing; install all of hookledger's programs together",
                friendly(&program)
            );

            hook.command = if is_shared {
                launcher::shared_command(&hook.command, self.site.host)
            } else {
                launcher::private_command(&program, self.site.host, &self.home)?
            };
        }
        Ok(hooks)
    }

    /// Each distinct command that the hooks run.
    pub fn commands(&self) -> Result<Vec<String>> {
        let hooks = self.hooks()?;
        let mut commands: Vec<String> = hooks.into_iter().map(|hook| hook.command).collect();
        commands.dedup();
        Ok(commands)
    }

    /// How the user has switched hooks off, if they have.
    pub fn switched_off(&self) -> Option<SwitchedOff> {
        let activation = self.setup.activation()?;
        activation.switched_off(&self.site, &self.host_program)
    }

    pub fn plan(&self, options: InstallOptions) -> Result<SetupPlan> {
        let mut plan = SetupPlan::new(&self.home);

        let hooks = self.hooks()?;
        let hooks_file = &mut plan.file(&self.site.hooks_file)?.draft;
        hooks_file.edit(|text| self.setup.add_hooks(text, &hooks))?;

        if let Some(activation) = self.setup.activation() {
            self.plan_switch(&mut plan, activation, options)?;
        }
        if options.with_mcp {
            self.plan_mcp(&mut plan)?;
        }
        self.plan_exclude(&mut plan, options)?;

        self.add_notes(&mut plan)?;
        Ok(plan)
    }

    fn plan_switch(
        &self,
        plan: &mut SetupPlan,
        activation: &dyn Activation,
        options: InstallOptions,
    ) -> Result<()> {
        let config = plan.file(&activation.config_file(&self.site))?;

        if let Some(SwitchedOff { setting, remedy }) = self.switched_off()
            && !options.overrule_switch
        {
            plan.notes.push(format!(
                "The hooks will not run: you have {setting}. \
                 Set `{remedy}` there to switch them on."
            ));
            return Ok(());
        }

        if let Some(flag) = activation.switch_on(&mut config.draft, &self.host_program)? {
            config.receipt.feature = Some(flag);
        }
        Ok(())
    }

    fn plan_mcp(&self, plan: &mut SetupPlan) -> Result<()> {
        let program = launcher::utf8(&self.program_dir.join("hookledger"))?;
        let args = launcher::mcp_args(&self.home)?;

        let entry = self.setup.mcp_entry(&self.site);
        let file = &mut plan.file(&entry.file)?.draft;
        file.edit(|text| entry.add(text, &program, &args))
    }

    /// Hides from git the files that are for this user alone.
    fn plan_exclude(&self, plan: &mut SetupPlan, options: InstallOptions) -> Result<()> {
        let site = &self.site;
        let Some(exclude_file) = site.exclude_file() else {
            return Ok(());
        };

        let mut hide = Vec::new();
        let mut reveal = Vec::new();
        if let Some(pattern) = site.exclude_pattern(&site.hooks_file) {
            if self.is_shared() {
                reveal.push(pattern);
            } else {
                hide.push(pattern);
            }
        }
        if options.with_mcp
            && let Some(pattern) = site.exclude_pattern(&self.setup.mcp_entry(site).file)
        {
            hide.push(pattern);
        }

        let file = &mut plan.file(&exclude_file)?.draft;
        file.edit(|text| Ok(exclude::update(text, &hide, &reveal)))
    }

    fn add_notes(&self, plan: &mut SetupPlan) -> Result<()> {
        let is_shared = self.is_shared();
        if is_shared && self.site.level == Level::Project {
            plan.notes.push(format!(
                "{} is committed, so it got the commands that work for the whole team.",
                friendly(&self.site.hooks_file)
            ));
        }
        if is_shared && env::programs(SAMPLE_PROGRAM).next().is_none() {
            plan.notes.push(format!(
                "Shared hooks look on PATH, and will stay silent until {} is on it.",
                friendly(&self.program_dir)
            ));
        }

        if let Some(version) = self.host_program.version() {
            match self.setup.examine_version(version) {
                Condition::Ok(_) => {}
                Condition::Note(note) => plan.notes.push(note),
                Condition::Problem { detail, fix } => {
                    plan.notes.push(format!("{detail}. To mend that, {fix}."));
                }
            }
        }

        if let Some(activation) = self.setup.activation() {
            let config = &plan.file(&activation.config_file(&self.site))?.draft;
            let warnings = activation.warnings(config, &self.site, &self.host_program)?;
            plan.notes.extend(warnings);
        }
        Ok(())
    }

    /// The plan that records trust in our hooks, and in no others. It has no changes if they are
    /// trusted already, or if the host asks for no trust.
    pub fn plan_trust(&self) -> Result<SetupPlan> {
        let mut plan = SetupPlan::new(&self.home);

        if let Some(activation) = self.setup.activation()
            && activation.needs_trust(&self.host_program)
        {
            let config = &mut plan.file(&activation.config_file(&self.site))?.draft;
            activation.trust(config, &self.site, &self.host_program, &self.commands()?)?;
        }
        Ok(plan)
    }

    /// What to tell a person whose hooks are installed but not trusted.
    pub fn how_to_trust(&self) -> Option<&'static str> {
        Some(self.setup.activation()?.how_to_trust())
    }

    pub fn apply(&self, plan: &mut SetupPlan) -> Result<()> {
        plan.ensure_writable()?;

        // The receipt goes first, so that no file is changed without its backup.
        for file in &mut plan.files {
            let is_newly_served = file.receipt.serves.insert(resolve(&self.site.hooks_file));
            if is_newly_served || file.draft.is_changed() {
                file.receipt.save(&self.home, &file.draft)?;
            }
            file.draft.save()?;

            if file.receipt.created && self.is_private(&file.draft.path) {
                keep_to_owner(&file.draft.path)?;
            }
        }

        if let Some(note) = self.why_hooks_will_not_run() {
            plan.notes.push(note);
        }
        Ok(())
    }

    /// The hosts come to store tokens in their settings, and create those for their owner alone.
    fn is_private(&self, file: &Path) -> bool {
        let is_for_team = file == self.site.hooks_file && self.is_shared();
        !is_for_team && self.site.exclude_file().as_deref() != Some(file)
    }

    /// A setting at another level can overrule what was just installed.
    fn why_hooks_will_not_run(&self) -> Option<String> {
        // The user's own switch has a note of its own.
        if self.switched_off().is_some() {
            return None;
        }

        let hooks_files = [self.site.hooks_file.as_path()];
        let switch = self
            .setup
            .examine_switch(&self.host_program, &self.dir, &hooks_files);
        match switch {
            Ok(Condition::Problem { detail, fix }) => Some(format!(
                "The hooks will not run here, as {detail}. To switch them on, {fix}."
            )),
            Ok(_) => None,
            Err(error) => Some(format!("The hooks may not run here: {error:#}")),
        }
    }
}

fn keep_to_owner(file: &Path) -> Result<()> {
    let narrow = || {
        let mode = file.metadata()?.permissions().mode();
        fs::set_permissions(file, Permissions::from_mode(mode & OWNER_BITS))
    };
    disk::if_present(narrow()).with_context(|| format!("cannot restrict {}", friendly(file)))?;
    Ok(())
}
