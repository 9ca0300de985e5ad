//! Uninstalling: taking out what an install put in, and nothing that was added since.
//!
//! A file that is still as we left it goes back to its backup. From any other file, our entries are
//! removed one by one.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::exclude;
use super::plan::{PlannedFile, SetupPlan};
use super::receipt::Receipt;
use crate::host;
use crate::host::setup::{Level, McpEntry, Setup, Site};
use crate::ledger::{Home, Host};
use crate::util::path::resolve;

pub struct Uninstaller {
    pub site: Site,
    home: Home,
    setup: &'static dyn Setup,
}

/// Which installs rely on one file, according to its receipt.
#[derive(Clone, Copy)]
struct Reliance {
    by_this_install: bool,
    by_others: bool,
}

impl Uninstaller {
    /// An uninstaller for a command that is run in `dir`.
    pub fn new(home: &Home, host: Host, level: Level, dir: &Path) -> Result<Self> {
        let setup = host::setup_of(host)?;
        Ok(Self {
            site: setup.site(level, dir)?,
            home: home.clone(),
            setup,
        })
    }

    pub fn plan(&self) -> Result<SetupPlan> {
        let site = &self.site;
        let mcp = self.setup.mcp_entry(site);
        let mut plan = SetupPlan::new(&self.home);

        // This edit comes before any backup is put back, so that a broken file stops everything.
        let hooks_file = &mut plan.file(&site.hooks_file)?.draft;
        hooks_file.edit(|text| self.setup.remove_hooks(text))?;
        let old_hooks = hooks_file.original_text().to_owned();

        if let Some(activation) = self.setup.activation() {
            plan.file(&activation.config_file(site))?;
        }
        plan.file(&mcp.file)?;
        if let Some(exclude_file) = site.exclude_file() {
            plan.file(&exclude_file)?;
        }

        for file in &mut plan.files {
            self.clean(file, &mcp, &old_hooks)?;
        }
        Ok(plan)
    }

    /// Takes this install out of one file, which may have more than one role.
    fn clean(&self, file: &mut PlannedFile, mcp: &McpEntry, old_hooks: &str) -> Result<()> {
        let site = &self.site;
        let PlannedFile { draft, receipt } = file;

        let reliance = self.release(receipt);
        if reliance.by_this_install && !reliance.by_others {
            receipt.restore_backup(&self.home, draft);
        }

        // A backup can hold our entries too, if they were there before the receipt was.
        if draft.path == site.hooks_file {
            draft.edit(|text| self.setup.remove_hooks(text))?;
        }
        if site.exclude_file().as_ref() == Some(&draft.path) {
            let hidden = [&site.hooks_file, &mcp.file];
            let patterns: Vec<String> = hidden
                .iter()
                .filter_map(|file| site.exclude_pattern(file))
                .collect();
            draft.edit(|text| Ok(exclude::update(text, &[], &patterns)))?;
        }
        if draft.path == mcp.file && self.owns_mcp_entry(mcp, reliance, old_hooks)? {
            draft.edit(|text| mcp.remove(text))?;
        }
        if let Some(activation) = self.setup.activation()
            && draft.path == activation.config_file(site)
        {
            let flag_to_restore = if reliance.by_others {
                None
            } else {
                receipt.feature.as_ref()
            };
            activation.undo(draft, site, old_hooks, flag_to_restore)?;
        }

        if receipt.created && is_blank(draft.text()) {
            draft.after = None;
        }
        Ok(())
    }

    /// Strikes this install from `receipt`, with any whose hooks file is gone.
    fn release(&self, receipt: &mut Receipt) -> Reliance {
        let by_this_install = receipt.serves.remove(&resolve(&self.site.hooks_file));
        receipt.serves.retain(|hooks_file| hooks_file.exists());
        Reliance {
            by_this_install,
            by_others: !receipt.serves.is_empty(),
        }
    }

    fn owns_mcp_entry(&self, mcp: &McpEntry, reliance: Reliance, old_hooks: &str) -> Result<bool> {
        if !mcp.may_serve_other_installs {
            return Ok(true);
        }
        if reliance.by_others {
            return Ok(false);
        }

        // An uninstall in a project that never had the hooks must leave the user's entry alone.
        let had_hooks = !self.setup.installed_hooks(old_hooks)?.is_empty();
        Ok(reliance.by_this_install || had_hooks || self.site.level == Level::User)
    }

    pub fn apply(&self, plan: &mut SetupPlan) -> Result<()> {
        plan.ensure_writable()?;

        for file in &mut plan.files {
            file.draft.save()?;
            if file.receipt.serves.is_empty() {
                Receipt::discard(&self.home, &file.draft.path);
            } else {
                file.receipt.save(&self.home, &file.draft)?;
            }
        }

        if self.site.checkout.is_some()
            && plan.has_changes()
            && let Some(dir) = self.site.hooks_file.parent()
        {
            // This succeeds only if nothing else is in the directory.
            let _ = fs::remove_dir(dir);
        }
        Ok(())
    }
}

/// Whether `text` holds at most an empty object, or an object with an empty `"hooks"`.
fn is_blank(text: &str) -> bool {
    text.replace("\"hooks\"", "")
        .chars()
        .all(|character| character.is_whitespace() || "{}:".contains(character))
}
