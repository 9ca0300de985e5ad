//! The settings in force: the user's file, its sections for one project, and the team's file.
//!
//! An agent or a cloned repository can write the team's file, so that file can only tighten.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::file::{Check, LogLevel, Model, PathEntry, SettingsFile, extend_with_new};
use super::rule::{Mode, Profile, Rule};
use super::source;
use crate::ledger::Home;
use crate::util::path::resolve;
use crate::util::{env, glob};
use crate::worktree::Worktree;

const DEFAULT_BRIEFING_BYTES: usize = 2_000;
const DEFAULT_RECOVERY_BYTES: usize = 6_000;
const DEFAULT_VERSION_DAYS: u32 = 14;
const DEFAULT_VERSION_MIB: u32 = 2_048;

/// The settings in force.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The user's file, with the sections for this project applied.
    pub user: SettingsFile,
    profile: Profile,
    modes: BTreeMap<Rule, Mode>,
    /// The declared checks, the user's first.
    pub checks: Vec<Check>,
    /// The `[[path]]` entries, the user's first.
    pub paths: Vec<PathEntry>,
    /// The team's entries win, so that everyone generates the same files.
    pub tiers: BTreeMap<String, Model>,
    /// What is wrong with the files. Each says where the mistake is and what is in force.
    pub problems: Vec<String>,
    /// The keys in the team's file that have no effect, because it may only tighten.
    pub overruled: Vec<String>,
}

impl Settings {
    /// The user's file alone. Rules, checks and paths need [`Self::for_worktree`].
    pub fn of_user(home: &Home) -> Self {
        let user = source::user_file(home);
        Self {
            user: user.file,
            problems: user.problems,
            ..Self::default()
        }
    }

    /// Adds the user's sections for `worktree`. This reads nothing in the repository.
    pub fn with_sections_for(&self, worktree: &Worktree) -> Self {
        let mut user = self.user.clone();
        for (pattern, section) in std::mem::take(&mut user.project) {
            if is_under(&pattern, &worktree.root) || is_under(&pattern, &worktree.project_root) {
                user.apply_section(section);
            }
        }

        Self {
            profile: user.profile.unwrap_or_default(),
            modes: user.rules.clone(),
            checks: user.check.clone(),
            paths: user.path.clone(),
            tiers: user.tiers.clone(),
            user,
            problems: self.problems.clone(),
            overruled: Vec::new(),
        }
    }

    /// Adds the user's sections for `worktree`, and the team's file in it.
    pub fn for_worktree(&self, home: &Home, worktree: &Worktree) -> Self {
        let mut settings = self.with_sections_for(worktree);

        // The committed version counts too, so that deleting an entry takes a commit.
        let team = source::team_file(home, worktree);
        settings.problems.extend(team.problems);
        settings.tighten(team.on_disk);
        settings.tighten(team.committed);
        settings
    }

    fn tighten(&mut self, team: SettingsFile) {
        let mut overruled = team.user_only_keys();

        if let Some(profile) = team.profile {
            if profile < self.profile {
                overruled.push("profile".to_owned());
            } else {
                self.profile = profile;
            }
        }
        for (rule, mode) in team.rules {
            if mode < self.declared_mode(rule) {
                overruled.push(format!("rules.{rule}"));
            } else {
                self.modes.insert(rule, mode);
            }
        }

        extend_with_new(&mut self.overruled, overruled);
        extend_with_new(&mut self.checks, team.check);
        extend_with_new(&mut self.paths, team.path);
        self.tiers.extend(team.tiers);
    }

    /// Whether `skip_projects` turns everything off in `dir`, which must be resolved.
    pub fn skips(&self, dir: &Path) -> bool {
        let patterns = &self.user.skip_projects;
        patterns.iter().any(|pattern| is_under(pattern, dir))
    }

    /// Whether `skip_projects` covers `worktree`, or the project that it is linked to.
    pub fn skips_worktree(&self, worktree: &Worktree) -> bool {
        self.skips(&worktree.root) || (worktree.is_linked() && self.skips(&worktree.project_root))
    }

    /// Whether the user asks for a trace of each hook's steps.
    pub fn traces(&self) -> bool {
        self.user.log == Some(LogLevel::Debug)
    }

    /// The mode of a finding of `rule`. `entry` is the mode that a `[[path]]` entry declares.
    pub fn mode(&self, rule: Rule, entry: Option<Mode>) -> Mode {
        let mode = self.mode_at_stop(rule, entry);
        let is_strict = self.profile == Profile::Strict && rule.comes_before_a_tool();
        if is_strict && mode == Mode::Confirm {
            Mode::Deny
        } else {
            mode
        }
    }

    /// As [`Self::mode`], at the end of a turn. There `strict` leaves `confirm` as it is.
    pub fn mode_at_stop(&self, rule: Rule, entry: Option<Mode>) -> Mode {
        let mut mode = self.declared_mode(rule);
        if let Some(entry) = entry {
            mode = mode.min(entry);
        }
        if self.profile == Profile::Observe {
            mode = mode.min(Mode::Advise);
        }
        mode
    }

    fn declared_mode(&self, rule: Rule) -> Mode {
        match self.modes.get(&rule) {
            Some(mode) => *mode,
            None => rule.default_mode(),
        }
    }

    /// The largest size of a briefing.
    pub fn briefing_bytes(&self) -> usize {
        let bytes = self.user.briefing.max_bytes;
        bytes.unwrap_or(DEFAULT_BRIEFING_BYTES)
    }

    /// The largest size of the record that follows a compaction.
    pub fn recovery_bytes(&self) -> usize {
        let bytes = self.user.briefing.recovery_max_bytes;
        bytes.unwrap_or(DEFAULT_RECOVERY_BYTES)
    }

    /// The age at which a version may expire.
    pub fn version_age_limit(&self) -> Duration {
        let days = self.user.versions.max_days.unwrap_or(DEFAULT_VERSION_DAYS);
        Duration::from_hours(24 * u64::from(days))
    }

    /// The room for the versions of all projects together.
    pub fn version_bytes_limit(&self) -> u64 {
        let mib = self.user.versions.max_mib.unwrap_or(DEFAULT_VERSION_MIB);
        u64::from(mib) << 20
    }
}

/// Whether `dir` is at or below a directory that a settings file spells as `pattern`.
fn is_under(pattern: &str, dir: &Path) -> bool {
    let path = resolve(&expand_tilde(pattern));
    if !path.is_absolute() {
        return false;
    }
    if dir.starts_with(&path) {
        return true;
    }

    let pattern = path.to_string_lossy();
    dir.ancestors()
        .any(|ancestor| glob::matches(&pattern, &ancestor.to_string_lossy()))
}

fn expand_tilde(pattern: &str) -> PathBuf {
    if let Ok(rest) = Path::new(pattern).strip_prefix("~")
        && let Some(user_home) = env::user_home()
    {
        return user_home.join(rest);
    }
    pattern.into()
}
