//! Where a git command works, and the settings that hold for it.

use gix_pathspec::{Defaults, MagicSignature, SearchMode};

use crate::shell::options::{Args, Argument};
use crate::shell::walker::{GitSetting, Walker};
use crate::shell::word::Word;
use crate::util::path::below;
use crate::util::text::is_listed;

/// No more settings than this are taken from `GIT_CONFIG_KEY_0` and its like.
const MAX_SETTINGS_IN_ENVIRONMENT: usize = 16;

pub(super) struct GitPlace {
    /// The root of the repository whose history and settings count.
    pub top: String,
    /// The root of the files that it works on, which `--work-tree` can put elsewhere.
    pub work_tree: String,
    /// Where relative pathspecs start.
    pub dir: String,
    pub pathspec_defaults: Defaults,
    /// Those given for this command alone.
    pub settings: Vec<GitSetting>,
}

impl GitPlace {
    pub fn at_top(top: &str) -> Self {
        Self {
            top: top.to_owned(),
            work_tree: top.to_owned(),
            dir: top.to_owned(),
            pathspec_defaults: Defaults::default(),
            settings: Vec::new(),
        }
    }
}

impl Walker<'_> {
    /// `None` where the directory is unknown, and so the repository. `global` are git's options.
    pub(super) fn git_place(&mut self, global: &Args<Word>) -> Option<GitPlace> {
        let git_dir = self.option_or_variable(global, "--git-dir", "GIT_DIR");
        let work_tree = self.option_or_variable(global, "--work-tree", "GIT_WORK_TREE");
        let cwd = self.cwd()?.to_owned();

        let top = match &git_dir {
            Some(git_dir) => self.path_of(git_dir)?.trim_end_matches("/.git").to_owned(),
            None => self.top_of(&cwd),
        };
        let work_tree = match &work_tree {
            Some(work_tree) => self.surroundings.resolve(&self.path_of(work_tree)?),
            // Told only where its own files are, git takes the working directory for the rest.
            None if git_dir.is_some() => cwd.clone(),
            None => top.clone(),
        };

        let mut dir = cwd;
        if below(&work_tree, &dir).is_none() {
            dir = self.surroundings.resolve(&dir);
        }
        if below(&work_tree, &dir).is_none() {
            dir.clone_from(&work_tree);
        }
        Some(GitPlace {
            top,
            work_tree,
            dir,
            pathspec_defaults: self.pathspec_defaults(global),
            settings: self.given_settings(global),
        })
    }

    fn top_of(&self, dir: &str) -> String {
        if self.git.made_repository && self.surroundings.kind_of(dir).is_none() {
            return dir.to_owned();
        }
        match self.surroundings.repository_top(dir) {
            Some(top) => top,
            None if below(&self.top, dir).is_some() => self.top.clone(),
            None => dir.to_owned(),
        }
    }

    fn option_or_variable(
        &mut self,
        global: &Args<Word>,
        option: &str,
        name: &str,
    ) -> Option<Word> {
        match global.value(option) {
            Some(value) => Some(value.clone()),
            None => self.assigned_variable(name),
        }
    }

    fn pathspec_defaults(&mut self, global: &Args<Word>) -> Defaults {
        let mut is_on = |kind: &str| {
            let variable =
                self.assigned_variable(&format!("GIT_{}_PATHSPECS", kind.to_uppercase()));
            global.has(&format!("--{kind}-pathspecs"))
                || variable.is_some_and(|value| is_true(&value.spelling()))
        };

        let mut defaults = Defaults {
            literal: is_on("literal"),
            ..Defaults::default()
        };
        defaults
            .signature
            .set(MagicSignature::ICASE, is_on("icase"));
        if is_on("glob") {
            defaults.search_mode = SearchMode::PathAwareGlob;
        } else if is_on("noglob") {
            defaults.search_mode = SearchMode::Literal;
        }
        defaults
    }

    fn given_settings(&mut self, global: &Args<Word>) -> Vec<GitSetting> {
        let mut settings = Vec::new();
        for index in 0..MAX_SETTINGS_IN_ENVIRONMENT {
            let Some(key) = self.assigned_variable(&format!("GIT_CONFIG_KEY_{index}")) else {
                break;
            };
            let value = self.assigned_variable(&format!("GIT_CONFIG_VALUE_{index}"));
            settings.push(GitSetting {
                key: key.spelling().into(),
                value: value.unwrap_or(Word::Unknown).spelling().into(),
            });
        }

        for setting in global.values("-c") {
            let setting = setting.spelling();
            let (key, value) = setting.split_once('=').unwrap_or((&setting, "true"));
            settings.push(GitSetting {
                key: key.to_owned(),
                value: value.to_owned(),
            });
        }
        settings
    }

    /// Walks `git config KEY VALUE`, for the commands after it.
    pub(super) fn git_config(&mut self, args: &Args<Word>) {
        if let [.., key, value] = &args.operands[..] {
            self.git.settings.push(GitSetting {
                key: key.spelling().into(),
                value: value.spelling().into(),
            });
        }
    }

    /// Every value of the setting, the strongest last.
    pub(super) fn git_values(&self, place: &GitPlace, key: &str) -> Vec<String> {
        let mut values = self.surroundings.git_setting(&place.top, key);
        for setting in self.git.settings.iter().chain(&place.settings) {
            if setting.key.eq_ignore_ascii_case(key) {
                values.push(setting.value.clone());
            }
        }
        values
    }

    pub(super) fn git_value(&self, place: &GitPlace, key: &str) -> Option<String> {
        self.git_values(place, key).pop()
    }

    pub(super) fn git_flag(&self, place: &GitPlace, key: &str) -> bool {
        self.git_value(place, key)
            .is_some_and(|value| is_true(&value))
    }

    pub(super) fn current_branch(&self, place: &GitPlace) -> Option<String> {
        let switched_to = self.git.branch.clone();
        switched_to.or_else(|| self.surroundings.branch(&place.top))
    }
}

fn is_true(value: &str) -> bool {
    is_listed("true yes on 1", &value.to_lowercase())
}
