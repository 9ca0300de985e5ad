//! What Codex needs before it runs hooks: their feature flag, and the user's trust in each one.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use toml_edit::DocumentMut;

use super::Codex;
use super::app_server::{HookListing, list_hooks};
use super::config::{self, FEATURE, OLD_FEATURE};
use super::versions::{TRUST_REQUIRED, is_before};
use crate::host::setup::{Activation, Condition, FeatureFlag, HostProgram, Site, SwitchedOff};
use crate::host::wire::hooks_file;
use crate::util::file_draft::FileDraft;
use crate::util::path::friendly;
use crate::util::text::one_line;
use crate::util::toml_file;
use crate::worktree::Worktree;

const MAX_COMPLAINT_BYTES: usize = 400;

impl Activation for Codex {
    fn config_file(&self, site: &Site) -> PathBuf {
        site.config_dir.join(config::FILE_NAME)
    }

    fn switched_off(&self, site: &Site, program: &HostProgram) -> Option<SwitchedOff> {
        // A file that cannot be read or parsed is reported when the install comes to edit it.
        let file = FileDraft::read(&self.config_file(site)).ok()?;
        let document = toml_file::parse(file.text()).ok()?;

        let name = config::switched_off_by(&document, program.version())?;
        let path = friendly(&file.path);
        Some(SwitchedOff {
            setting: format!("`{name} = false` under [features] in {path}"),
            remedy: format!("{} = true", config::feature_name(program.version())),
        })
    }

    fn switch_on(
        &self,
        file: &mut FileDraft,
        program: &HostProgram,
    ) -> Result<Option<FeatureFlag>> {
        let name = config::feature_name(program.version());

        let mut previous = None;
        edit(file, |document| {
            previous = config::feature(document, name);
            config::set_feature(document, name, Some(true))
        })?;

        if previous == Some(true) {
            return Ok(None);
        }
        Ok(Some(FeatureFlag {
            name: name.to_owned(),
            previous,
        }))
    }

    fn warnings(
        &self,
        file: &FileDraft,
        site: &Site,
        program: &HostProgram,
    ) -> Result<Vec<String>> {
        let document = toml_file::parse(file.text())?;
        let mut warnings = Vec::new();

        let uses_new_name = config::feature_name(program.version()) == FEATURE;
        if uses_new_name && config::feature(&document, OLD_FEATURE).is_some() {
            warnings.push(format!(
                "Your config.toml also has the old `{OLD_FEATURE}` key, \
                 which Codex 0.129 and later warn about."
            ));
        }

        if let Some(checkout) = &site.checkout {
            warnings.extend(project_warnings(&document, checkout));
        }
        Ok(warnings)
    }

    fn needs_trust(&self, program: &HostProgram) -> bool {
        !is_before(program.version(), TRUST_REQUIRED)
    }

    fn trust(
        &self,
        file: &mut FileDraft,
        site: &Site,
        program: &HostProgram,
        commands: &[String],
    ) -> Result<()> {
        let dir = match &site.checkout {
            Some(checkout) => &checkout.root,
            None => &site.config_dir,
        };
        let listing = list_hooks(program, dir)?;

        let mut hooks = listing.ours(&site.hooks_file);
        hooks.retain(|hook| commands.iter().any(|command| command == hook.command()));
        if hooks.is_empty() {
            let complaint = match listing.complaint() {
                Some(text) => format!(", and says: {}", one_line(text, MAX_COMPLAINT_BYTES)),
                None => String::new(),
            };
            bail!(
                "Codex does not load {}{complaint}",
                friendly(&site.hooks_file)
            );
        }

        edit(file, |document| {
            for hook in hooks.iter().filter(|hook| !hook.is_trusted()) {
                config::trust_hook(document, &hook.key, &hook.current_hash)?;
            }
            Ok(())
        })
    }

    fn how_to_trust(&self) -> &'static str {
        "Codex skips hooks that are not trusted. \
         The last step is to start `codex` and trust them under /hooks."
    }

    fn examine_trust(
        &self,
        site: &Site,
        program: &HostProgram,
        dir: &Path,
        install_command: &str,
    ) -> Condition {
        match list_hooks(program, dir) {
            Ok(listing) => trust_condition(&listing, &site.hooks_file, install_command),
            Err(error) => Condition::Note(format!("unknown: {error:#}")),
        }
    }

    fn undo(
        &self,
        file: &mut FileDraft,
        site: &Site,
        hooks_text: &str,
        flag: Option<&FeatureFlag>,
    ) -> Result<()> {
        let removed = hooks_file::positions(hooks_text)?;

        edit(file, |document| {
            // A flag that is no longer on was changed by the user since, and stays as they set it.
            if let Some(flag) = flag
                && config::feature(document, &flag.name) == Some(true)
            {
                config::set_feature(document, &flag.name, flag.previous)?;
            }
            config::forget_hooks(document, &site.hooks_file, &removed)
        })
    }
}

fn edit(file: &mut FileDraft, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<()> {
    file.edit(|text| toml_file::edit(text, change))
}

/// The places where Codex will not run the hooks of a project's own file.
fn project_warnings(document: &DocumentMut, checkout: &Worktree) -> Vec<String> {
    let mut warnings = Vec::new();

    if !config::trusts_project(document, &checkout.root) {
        warnings.push(format!(
            "{} is not trusted in Codex, so its hooks will not run. \
             Start `codex` there, trust it, and run this again.",
            friendly(&checkout.root)
        ));
    }

    for root in checkout.siblings() {
        if root != checkout.root && root.exists() && !root.join(".codex").is_dir() {
            warnings.push(format!(
                "The worktree {} has no .codex directory, so it will not run project hooks. \
                 Installing without --project covers every worktree.",
                friendly(&root)
            ));
        }
    }
    warnings
}

fn trust_condition(listing: &HookListing, hooks_file: &Path, install_command: &str) -> Condition {
    let ours = listing.ours(hooks_file);
    if ours.is_empty() {
        let fix = match listing.complaint() {
            Some(complaint) => format!("correct this: {complaint}"),
            None => {
                "trust the project in Codex; a linked worktree also needs a .codex directory".into()
            }
        };
        let detail = format!("Codex does not load {} here", friendly(hooks_file));
        return Condition::Problem { detail, fix };
    }

    let file = friendly(hooks_file);
    let total = ours.len();
    let untrusted = ours.iter().filter(|hook| !hook.is_trusted()).count();
    if untrusted > 0 {
        return Condition::Problem {
            detail: format!(
                "{untrusted} of {total} hooks are not trusted in {file}, \
                 and Codex skips those in silence"
            ),
            fix: format!("run `{install_command} --trust`, or review them under /hooks in Codex"),
        };
    }

    let disabled = ours.iter().filter(|hook| hook.is_disabled()).count();
    if disabled > 0 {
        return Condition::Problem {
            detail: format!("{disabled} of {total} hooks are disabled in {file}"),
            fix: "enable them under /hooks in Codex".into(),
        };
    }
    Condition::Ok(format!("all {total} hooks in {file}"))
}
