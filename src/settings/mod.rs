//! The user's settings and the team's, and what they come to for one project.
//!
//! An agent or a cloned repository can write the team's file, so it can only tighten.

mod file;
mod rule;
mod source;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use crate::util::glob::matches_any;
pub use file::{Check, Model, PathEntry, SettingsFile};
pub use rule::{Mode, Profile, Rule};
pub use source::TEAM_FILE;

use crate::ledger::Home;
use crate::util::path::resolve;
use crate::util::{env, glob};
use crate::worktree::Worktree;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The user's file, with the sections for this project applied.
    pub user: SettingsFile,
    profile: Profile,
    modes: BTreeMap<Rule, Mode>,
    pub checks: Vec<Check>,
    pub paths: Vec<PathEntry>,
    /// The team's entries win, so that everyone generates the same files.
    pub tiers: BTreeMap<String, Model>,
    /// What is wrong with the files. The last good version of a broken one is in force.
    pub problems: Vec<String>,
    /// What the team's file asks for in vain.
    pub overruled: Vec<String>,
}

/// Whether `dir` is the directory that a settings file spells as `pattern`, or lies below it.
fn is_under(pattern: &str, dir: &Path) -> bool {
    let in_home = Path::new(pattern)
        .strip_prefix("~")
        .ok()
        .zip(env::user_home());
    let path: PathBuf =
        resolve(&in_home.map_or_else(|| pattern.into(), |(rest, home)| home.join(rest)));
    let pattern = path.to_string_lossy();
    path.is_absolute()
        && (dir.starts_with(&path)
            || dir
                .ancestors()
                .any(|above| glob::matches(&pattern, &above.to_string_lossy())))
}

impl Settings {
    /// The user's settings alone.
    pub fn of_user(home: &Home) -> Self {
        let (user, problem) = source::user_file(home);
        Self {
            user,
            problems: problem.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Whether `skip_projects` turns everything off in `dir`, which must be resolved.
    pub fn skips(&self, dir: &Path) -> bool {
        self.user
            .skip_projects
            .iter()
            .any(|pattern| is_under(pattern, dir))
    }

    pub fn skips_worktree(&self, worktree: &Worktree) -> bool {
        self.skips(&worktree.root) || (worktree.is_linked() && self.skips(&worktree.project_root))
    }

    /// Adds the user's sections for `worktree`, and the team's file in it.
    pub fn for_worktree(&self, home: &Home, worktree: &Worktree) -> Self {
        let mut user = self.user.clone();
        for (pattern, section) in std::mem::take(&mut user.project) {
            if is_under(&pattern, &worktree.root) || is_under(&pattern, &worktree.project_root) {
                user.overlay(section);
            }
        }
        let mut settings = Self {
            profile: user.profile.unwrap_or_default(),
            modes: user.rules.clone(),
            checks: user.check.clone(),
            paths: user.path.clone(),
            tiers: user.tiers.clone(),
            user,
            problems: self.problems.clone(),
            overruled: Vec::new(),
        };
        let (versions, problem) = source::team_files(home, worktree);
        settings.problems.extend(problem);
        versions.into_iter().for_each(|team| settings.tighten(team));
        settings
    }

    fn tighten(&mut self, team: SettingsFile) {
        let mut overruled: Vec<String> = team.personal_keys().map(str::to_owned).collect();
        overruled.extend(
            team.profile
                .filter(|profile| *profile < self.profile)
                .map(|_| "profile".to_owned()),
        );
        self.profile = self.profile.max(team.profile.unwrap_or(self.profile));
        for (rule, mode) in team.rules {
            let current = self.declared_mode(rule);
            overruled.extend((mode < current).then(|| format!("rules.{rule}")));
            self.modes.insert(rule, current.max(mode));
        }
        extend_with_new(&mut self.overruled, overruled);
        extend_with_new(&mut self.checks, team.check);
        extend_with_new(&mut self.paths, team.path);
        self.tiers.extend(team.tiers);
    }

    fn declared_mode(&self, rule: Rule) -> Mode {
        self.modes
            .get(&rule)
            .copied()
            .unwrap_or(rule.default_mode())
    }

    /// The mode of a finding of `rule`. `entry` is the mode that a `[[path]]` entry declares.
    pub fn mode(&self, rule: Rule, entry: Option<Mode>) -> Mode {
        match self.mode_at_stop(rule, entry) {
            Mode::Confirm if self.profile == Profile::Strict && rule.comes_before_a_tool() => {
                Mode::Deny
            }
            mode => mode,
        }
    }

    /// As [`Self::mode`], but for what `strict` does before a tool.
    pub fn mode_at_stop(&self, rule: Rule, entry: Option<Mode>) -> Mode {
        let ceiling = if self.profile == Profile::Observe {
            Mode::Advise
        } else {
            Mode::Deny
        };
        self.declared_mode(rule)
            .min(entry.unwrap_or(Mode::Deny))
            .min(ceiling)
    }

    pub fn briefing_bytes(&self) -> usize {
        self.user.briefing.max_bytes.unwrap_or(2_000)
    }

    pub fn recovery_bytes(&self) -> usize {
        self.user.briefing.recovery_max_bytes.unwrap_or(6_000)
    }

    pub fn version_age_limit(&self) -> Duration {
        Duration::from_hours(24 * u64::from(self.user.versions.max_days.unwrap_or(14)))
    }

    pub fn version_bytes_limit(&self) -> u64 {
        u64::from(self.user.versions.max_mib.unwrap_or(2_048)) << 20
    }
}

fn extend_with_new<T: PartialEq>(items: &mut Vec<T>, more: Vec<T>) {
    for item in more {
        if !items.contains(&item) {
            items.push(item);
        }
    }
}
