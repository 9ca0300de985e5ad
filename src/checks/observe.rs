//! From a call that has ended to the checks that it ran, and how each ended.

use std::path::Path;

use super::recognise::{moved_to, recognise, split, unwrapped};
use super::run::{self, FILES};
use crate::ledger::Outcome;
use crate::ledger::schema::{CheckKind, CheckRun, Edit};
use crate::settings::{Check, Settings};
use crate::shell::{self, Dirs, Effects, Run};
use crate::util::path::{RepoPath, resolve};
use crate::util::redact::redact_and_shorten;
use crate::util::text::{is_listed, shell_word};
use crate::util::time::Timestamp;
use crate::worktree::Worktree;

const MAX_EXCUSED: usize = 200;
const SOURCE_EXTENSIONS: &str = "rs go py js jsx ts tsx java kt c cc cpp h rb swift";
const LOCK_FILES: &str =
    "Cargo.lock package-lock.json yarn.lock pnpm-lock.yaml uv.lock poetry.lock go.sum";

/// Stands for a declared check's command, so that evidence lapses when the command changes.
pub fn key_of(check: &Check) -> u32 {
    crate::util::fingerprint(check.run.trim()) as u32
}

pub struct FinishedCommand<'a> {
    pub worktree: &'a Worktree,
    pub settings: &'a Settings,
    pub effects: &'a Effects,
    pub outcome: Outcome,
    /// The end of the call's output, where it ran `hookledger`.
    pub output: &'a str,
    pub began: Timestamp,
    /// What changed while it ran, and whether the call is known to have changed it.
    pub edits: Vec<(&'a Edit, bool)>,
    pub uncommitted: &'a [RepoPath],
}

/// What a check itself is likely to have written: a lock file, or a new file such as a report.
pub(super) fn is_product(edit: &Edit) -> bool {
    is_listed(LOCK_FILES, edit.path.name())
        || (edit.before.is_none() && !is_listed(SOURCE_EXTENSIONS, edit.path.extension()))
}

pub(super) fn runs_of(check: &Check, worktree: &Worktree) -> Vec<Run> {
    let root = worktree.root.to_string_lossy();
    shell::analyze(
        &check.run,
        Dirs {
            cwd: &root,
            home: None,
            top: &root,
        },
    )
    .runs
}

pub(super) fn kind_of(check: &Check, worktree: &Worktree) -> Option<CheckKind> {
    runs_of(check, worktree)
        .iter()
        .filter_map(|run| recognise(&run.argv))
        .map(|found| found.kind)
        .min()
}

impl FinishedCommand<'_> {
    pub fn checks(&self) -> Vec<CheckRun> {
        let runs = || {
            self.effects
                .runs
                .iter()
                .enumerate()
                .filter_map(|(index, run)| Some((index, run, self.dir_of(run)?)))
        };
        let mut found = Vec::new();
        for (index, run, dir) in runs() {
            if let ["hookledger", "check", arguments @ ..] = &unwrapped(&run.argv)[..] {
                found.extend(self.through_hookledger(index, arguments));
            } else if let Some(recognised) = recognise(&run.argv) {
                let command = run
                    .argv
                    .iter()
                    .map(|word| {
                        if word.contains(' ') {
                            shell_word(word)
                        } else {
                            word.clone()
                        }
                    })
                    .collect::<Vec<_>>()
                    .join(" ");
                found.push(CheckRun {
                    kind: Some(recognised.kind),
                    partial: recognised.partial,
                    dir,
                    ..self.ran(&command, &[index])
                });
            }
        }
        for check in &self.settings.checks {
            let Some(indexes) = self.runs_matching(check) else {
                continue;
            };
            let run = self.ran(&check.run, &indexes);
            match found
                .iter_mut()
                .find(|other| other.command == run.command && other.dir.is_root())
            {
                Some(same) => (same.declared, same.partial) = (Some(key_of(check)), false),
                None => found.push(CheckRun {
                    declared: Some(key_of(check)),
                    kind: kind_of(check, self.worktree),
                    ..run
                }),
            }
        }
        found
    }

    fn dir_of(&self, run: &Run) -> Option<RepoPath> {
        let moved = moved_to(&unwrapped(&run.argv)).unwrap_or_default();
        self.worktree
            .relative(&resolve(&Path::new(run.dir.as_ref()?).join(moved)))
    }

    /// A check that consists of the runs at `indexes`.
    fn ran(&self, command: &str, indexes: &[usize]) -> CheckRun {
        let runs = &self.effects.runs;
        let decides = indexes.iter().all(|index| runs[*index].decides);
        // Of several programs that could have failed, nothing says which did.
        let is_trivial = |run: &Run| is_listed("mkdir touch rm cp mv tee", &run.argv[0]);
        let is_alone = runs
            .iter()
            .enumerate()
            .all(|(index, run)| indexes.contains(&index) || !run.decides || is_trivial(run));
        let outcome = if decides && (self.outcome != Outcome::Failed || is_alone) {
            self.outcome
        } else {
            Outcome::Unknown
        };
        let excused = self.excused(indexes.first().copied().unwrap_or(0));
        CheckRun {
            command: redact_and_shorten(command, 200),
            outcome,
            began: self.began,
            excused,
            ..CheckRun::default()
        }
    }

    /// The changes during the call that came before the check, or are its own products.
    fn excused(&self, index: usize) -> Vec<RepoPath> {
        let (runs, writes) = (&self.effects.runs, &self.effects.writes);
        let may_edit = |run: &Run| {
            recognise(&run.argv).is_none() && !is_listed("git tee hookledger", &run.argv[0])
        };
        let (edits_before, edits_after) = (
            runs[..index].iter().any(may_edit),
            runs[index + 1..].iter().any(may_edit),
        );
        let (earlier, later) = writes.split_at(runs[index].writes_before.min(writes.len()));
        let is_excused = |(edit, is_certain): &&(&Edit, bool)| {
            let path = self.worktree.id.absolute(&edit.path);
            let names = |writes: &[shell::Write]| {
                writes
                    .iter()
                    .any(|write| write.how.touches_files() && write.reaches(&path))
            };
            !names(later)
                && (names(earlier)
                    || (!edits_after && (*is_certain || edits_before || is_product(edit))))
        };
        self.edits
            .iter()
            .filter(is_excused)
            .map(|(edit, _)| edit.path.clone())
            .take(MAX_EXCUSED)
            .collect()
    }

    /// The runs that make up a declared check, if the call has them all.
    fn runs_matching(&self, check: &Check) -> Option<Vec<usize>> {
        // Parsing every declared command after every call would cost more than the scan.
        let is_named = |run: &Run| {
            unwrapped(&run.argv)
                .first()
                .is_some_and(|program| check.run.contains(program.trim_start_matches("./")))
        };
        let wanted = if self.effects.runs.iter().any(is_named) {
            runs_of(check, self.worktree)
        } else {
            Vec::new()
        };
        let position = |wanted: &Run| {
            self.effects.runs.iter().position(|run| {
                self.dir_of(run) == self.dir_of(wanted) && self.is_as_declared(check, wanted, run)
            })
        };
        wanted
            .iter()
            .map(position)
            .collect::<Option<Vec<usize>>>()
            .filter(|indexes| !indexes.is_empty())
    }

    /// The declared words, perhaps with more options, as long as they leave nothing out.
    fn is_as_declared(&self, check: &Check, wanted: &Run, run: &Run) -> bool {
        let words = |run: &Run| {
            unwrapped(&run.argv)
                .into_iter()
                .map(|word| word.trim_start_matches("./").to_owned())
                .collect::<Vec<_>>()
        };
        let (declared, actual) = (words(wanted), words(run));
        let has_all = declared.first() == actual.first()
            && declared
                .iter()
                .all(|word| word == FILES || actual.contains(word));
        if declared.iter().any(|word| word == FILES) {
            let is_given = |path: &&RepoPath| {
                actual
                    .iter()
                    .any(|word| word == "." || path.is_in(&word.trim_end_matches('/').into()))
            };
            return has_all
                && self
                    .uncommitted
                    .iter()
                    .filter(|path| {
                        super::is_about(check, path) && self.worktree.stat(path).is_some()
                    })
                    .all(|path| is_given(&path));
        }
        let is_no_narrower = || match (recognise(&wanted.argv), recognise(&run.argv)) {
            (Some(wanted), Some(run)) => !run.partial && wanted.kind == run.kind,
            _ => false,
        };
        let names_other_suite = actual.iter().any(|word| {
            is_listed("-f --file --makefile -c --config", word) && !declared.contains(word)
        });
        declared == actual || (has_all && !names_other_suite && is_no_narrower())
    }

    /// `hookledger check` exits 0 only if every check that it chose passed. Otherwise its summary says which did.
    fn through_hookledger(&self, index: usize, arguments: &[&str]) -> Vec<CheckRun> {
        let names: Vec<String> = split(arguments, &["--timeout --home -C"])
            .1
            .into_iter()
            .map(str::to_owned)
            .collect();
        let all = super::effective(self.settings, self.worktree);
        let chosen = run::choose(
            &all,
            &names,
            arguments.contains(&"--changed").then_some(self.uncommitted),
        )
        .unwrap_or_default();
        let is_only_run = self.effects.runs.len() == 1;
        let evidence = |check: &&Check| {
            let ran = self.ran(&check.run, &[index]);
            let outcome = match ran.outcome {
                Outcome::Failed if chosen.len() > 1 => {
                    run::outcome_in_summary(if is_only_run { self.output } else { "" }, &check.name)
                }
                outcome => outcome,
            };
            CheckRun {
                outcome,
                declared: Some(key_of(check)),
                kind: kind_of(check, self.worktree),
                ..ran
            }
        };
        chosen.iter().map(evidence).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_check_gets_its_verdict() {
        let (worktree, settings) = (Worktree::at(Path::new("/nowhere")), Settings::default());
        let rows: Vec<(&str, &str)> = include_str!("spellings.txt")
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.split_once("  "))
            .collect();
        assert!(rows.len() >= 80);
        for (expected, command) in rows {
            let effects = &shell::analyze(
                command,
                Dirs {
                    cwd: "/nowhere",
                    home: Some("/home"),
                    top: "/nowhere",
                },
            );
            let (outcome, began) = (Outcome::Passed, Timestamp(0));
            let found = FinishedCommand {
                worktree: &worktree,
                settings: &settings,
                effects,
                outcome,
                output: "",
                began,
                edits: Vec::new(),
                uncommitted: &[],
            }
            .checks();
            let verdict = |run: &CheckRun| {
                format!(
                    "{}{}{}",
                    run.kind.unwrap(),
                    if run.partial { "-part" } else { "" },
                    if run.outcome == outcome { "" } else { "?" }
                )
            };
            assert_eq!(
                found.iter().map(verdict).collect::<Vec<_>>().join("+"),
                expected.trim_matches('-'),
                "{command}"
            );
        }
    }
}
