//! `git clean`, which takes more than its words suggest where ignore rules are involved.

use std::path::Path;

use super::pathspec::{Pathspecs, exclude};
use super::settings::GitPlace;
use crate::shell::effects::{How, Write};
use crate::shell::options::{Args, Argument};
use crate::shell::surroundings::FileKind;
use crate::shell::target::{Filter, Glob, Target};
use crate::shell::walker::Walker;
use crate::shell::word::Word;
use crate::util::glob::SHELL_WILDCARDS;
use crate::util::path::{below, prefixes};

const IGNORE_FILE: &str = ".gitignore";

/// How many entries are looked at for ignored directories that a wildcard leads into.
const MAX_SEARCHED_ENTRIES: usize = 20_000;

/// What `git clean -dX` does.
pub(super) const CLEAN_IGNORED: How = How::Clean {
    untracked: false,
    ignored: true,
    directories: true,
    repositories: false,
};

impl Walker<'_> {
    pub(super) fn git_clean(&mut self, place: &GitPlace, args: &Args<Word>) {
        let only_ignored = args.has("-X");
        let patterns: Vec<_> = args.values("-e --exclude").map(Word::spelling).collect();
        let takes_rule_back = patterns.iter().any(|pattern| pattern.starts_with('!'));
        let directories = args.has("-d") || !args.operands.is_empty();
        let how = How::Clean {
            untracked: !only_ignored,
            ignored: args.has("-x -X") || takes_rule_back || self.has_changed_ignore_rules(place),
            directories,
            repositories: args.count("-f --force") > 1,
        };
        self.git.checked_out.push("HEAD".to_owned());

        let pathspecs = Pathspecs::new(place, how);
        let mut writes = pathspecs.named_or_here(&args.operands);
        let added_rules: Vec<String> = patterns
            .iter()
            .map(|pattern| format!("*/{}", pattern.trim_matches('/')))
            .collect();

        if !only_ignored {
            exclude(&mut writes, &added_rules);
        } else if directories {
            for write in writes.clone() {
                let dirs = self.ignored_dirs_on_the_way(place, &write.target);
                writes.extend(
                    dirs.into_iter()
                        .map(|dir| pathspecs.write(Target::path(dir))),
                );
            }
        }

        // With `-X`, what `-e` ignores is removed too.
        if only_ignored && !added_rules.is_empty() {
            let filter = Filter {
                any_of: added_rules,
                ..Filter::default()
            };
            let how = How::Clean {
                untracked: true,
                ignored: true,
                directories,
                repositories: false,
            };
            for mut write in Pathspecs::new(place, how).named_or_here(&args.operands) {
                write.target = write.target.filtered(filter.clone());
                writes.push(write);
            }
        }

        // In a work tree that is not the repository's own, git knows next to no file.
        if self.surroundings.repository_top(&place.work_tree).is_none()
            && place.work_tree != place.top
        {
            for write in &mut writes {
                *write = Write::new(
                    write.target.clone(),
                    How::Delete {
                        recursive: directories,
                    },
                );
            }
        }
        self.note_writes(writes);
    }

    /// `git clean -X` removes the whole of any ignored directory in which a pathspec could match.
    fn ignored_dirs_on_the_way(&self, place: &GitPlace, target: &Target) -> Vec<String> {
        let disk = self.surroundings;
        let is_inside =
            |dir: &&str| below(&place.work_tree, dir).is_some_and(|rest| !rest.is_empty());
        let mut above = prefixes(&target.root).filter(is_inside);
        if let Some(outermost) = above.find(|dir| disk.is_ignored_dir(&place.top, dir)) {
            return vec![outermost.to_owned()];
        }

        let Some(Glob::Git(pattern)) = &target.glob else {
            return Vec::new();
        };
        let pattern = pattern.trim_start_matches(":(glob)");
        let plain_start = pattern.split(SHELL_WILDCARDS).next().unwrap_or_default();

        let mut pending = disk.names_in(&target.root);
        pending.retain(|name| name.starts_with(plain_start));
        let mut found = Vec::new();
        for _ in 0..MAX_SEARCHED_ENTRIES {
            let Some(relative) = pending.pop() else {
                break;
            };
            let path = format!("{}/{relative}", target.root);
            if Path::new(&path).ends_with(".git") || disk.kind_of(&path) != Some(FileKind::Dir) {
                continue;
            }
            if disk.is_ignored_dir(&place.top, &path) {
                found.push(path);
            } else {
                let names = disk.names_in(&path);
                pending.extend(names.iter().map(|name| format!("{relative}/{name}")));
            }
        }
        found
    }

    /// Whether an earlier command on the line may have taken an ignore rule away.
    fn has_changed_ignore_rules(&self, place: &GitPlace) -> bool {
        let in_force: Vec<String> = prefixes(&place.dir)
            .filter(|dir| below(&place.work_tree, dir).is_some())
            .map(|dir| format!("{dir}/{IGNORE_FILE}"))
            .collect();
        let exists = |path: &str| self.surroundings.kind_of(path).is_some();

        let changes_one = |write: &Write| {
            let root = &write.target.root;
            let is_named = write.path().ends_with(IGNORE_FILE) || root.ends_with("/info/exclude");
            (is_named && exists(root))
                || in_force
                    .iter()
                    .any(|file| write.reaches(file) && exists(file))
        };
        let removes_one = |write: &Write| {
            changes_one(write) || exists(&format!("{}/{IGNORE_FILE}", write.target.root))
        };
        let mut earlier = self.effects.writes.iter().enumerate();
        let is_edited = earlier.any(|(index, write)| {
            write.git.is_none() && !self.plain_appends.contains(&index) && changes_one(write)
        });

        let is_reverted = self.git.checked_out.iter().any(|revision| {
            let loses = |file: &String| {
                self.surroundings
                    .loses_ignore_rules(&place.top, revision, file)
            };
            in_force.iter().any(loses)
        });
        let sets_rules = |key: &str| key.eq_ignore_ascii_case("core.excludesFile");
        let mut settings = self.git.settings.iter().chain(&place.settings);
        is_edited
            || is_reverted
            || self.git.removed.iter().any(removes_one)
            || settings.any(|setting| sets_rules(&setting.key))
    }
}
