//! Tells which checks a finished command ran, and how each ended.

use std::path::Path;

use super::declared::{FILES, is_about, key_of, kind_of, runs_of};
use super::detect::effective;
use super::recognise::{moved_to, recognise, split, unwrapped};
use super::run::{choose, outcome_in_summary};
use crate::ledger::Outcome;
use crate::ledger::schema::{CheckRun, Edit};
use crate::settings::{Check, Settings};
use crate::shell::{Effects, Run, Write};
use crate::util::path::{RepoPath, resolve};
use crate::util::redact::redact_and_shorten;
use crate::util::text::{is_listed, shell_word};
use crate::util::time::Timestamp;
use crate::worktree::Worktree;

const MAX_COMMAND_BYTES: usize = 200;
const MAX_EXCUSED: usize = 200;
const SOURCE_EXTENSIONS: &str = "rs go py js jsx ts tsx java kt c cc cpp h rb swift";
const LOCK_FILES: &str =
    "Cargo.lock package-lock.json yarn.lock pnpm-lock.yaml uv.lock poetry.lock go.sum";
/// When a command fails, a check in it is a far likelier cause than one of these.
const UNLIKELY_TO_FAIL: &str = "mkdir touch rm cp mv tee";
/// These change no source file, unless the command names it.
const NO_HIDDEN_EDITS: &str = "git tee hookledger";
/// With one of these, the same program may run another suite.
const SUITE_OPTIONS: &str = "-f --file --makefile -c --config";
/// The options of `hookledger check` that take a value.
const OWN_VALUED_OPTIONS: &str = "--timeout --home -C";

/// A shell call that has ended. Its programs are referred to by their index in `effects.runs`.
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

/// Whether a check itself is likely to have written this: a lock file, or a new report.
pub(super) fn is_product(edit: &Edit) -> bool {
    let is_new = edit.before.is_none();
    is_listed(LOCK_FILES, edit.path.name())
        || (is_new && !is_listed(SOURCE_EXTENSIONS, edit.path.extension()))
}

impl FinishedCommand<'_> {
    pub fn checks(&self) -> Vec<CheckRun> {
        let mut found = self.recognised_checks();

        for check in &self.settings.checks {
            let Some(indexes) = self.runs_matching(check) else {
                continue;
            };
            let declared = self.check_run(&check.run, &indexes);

            let same = found
                .iter_mut()
                .find(|other| other.command == declared.command && other.dir.is_root());
            if let Some(same) = same {
                // A declared check is whole as it is declared, even with a filter.
                same.declared = Some(key_of(check));
                same.partial = false;
            } else {
                found.push(self.as_declared(check, declared));
            }
        }
        found
    }

    /// The usual test, lint and build commands, and those run through `hookledger check`.
    fn recognised_checks(&self) -> Vec<CheckRun> {
        let mut found = Vec::new();
        for (index, run) in self.effects.runs.iter().enumerate() {
            let Some(dir) = self.dir_of(run) else {
                continue;
            };

            if let ["hookledger", "check", arguments @ ..] = &unwrapped(&run.argv)[..] {
                found.extend(self.through_hookledger(index, arguments));
            } else if let Some(recognised) = recognise(&run.argv) {
                found.push(CheckRun {
                    kind: Some(recognised.kind),
                    partial: recognised.partial,
                    dir,
                    ..self.check_run(&command_line(run), &[index])
                });
            }
        }
        found
    }

    /// The directory in which `run` works, or `None` if that is unknown or outside the worktree.
    fn dir_of(&self, run: &Run) -> Option<RepoPath> {
        let started_in = Path::new(run.dir.as_ref()?);
        let moved = moved_to(&unwrapped(&run.argv)).unwrap_or_default();
        self.worktree.relative(&resolve(&started_in.join(moved)))
    }

    /// The record of a check that consists of the programs at `indexes`.
    fn check_run(&self, command: &str, indexes: &[usize]) -> CheckRun {
        CheckRun {
            command: redact_and_shorten(command, MAX_COMMAND_BYTES),
            outcome: self.outcome_of(indexes),
            began: self.began,
            excused: self.excused(indexes.first().copied().unwrap_or(0)),
            ..CheckRun::default()
        }
    }

    fn as_declared(&self, check: &Check, run: CheckRun) -> CheckRun {
        CheckRun {
            declared: Some(key_of(check)),
            kind: kind_of(check, self.worktree),
            ..run
        }
    }

    fn outcome_of(&self, indexes: &[usize]) -> Outcome {
        // After `cargo test | tail`, the call's exit status is not the check's.
        let runs = &self.effects.runs;
        if !indexes.iter().all(|index| runs[*index].decides) {
            return Outcome::Unknown;
        }

        // If `./setup && cargo test` fails, nothing says which of the two did.
        let another_could_fail = runs.iter().enumerate().any(|(index, run)| {
            !indexes.contains(&index) && run.decides && !is_listed(UNLIKELY_TO_FAIL, &run.argv[0])
        });
        if self.outcome == Outcome::Failed && another_could_fail {
            return Outcome::Unknown;
        }
        self.outcome
    }

    /// The changes during the call that do not make the check at `index` stale, because they came
    /// before it or are its own products.
    fn excused(&self, index: usize) -> Vec<RepoPath> {
        let Effects { runs, writes, .. } = self.effects;
        let may_edit_before = runs[..index].iter().any(may_edit);
        let may_edit_after = runs[index + 1..].iter().any(may_edit);
        let (writes_before, writes_after) =
            writes.split_at(runs[index].writes_before.min(writes.len()));

        let is_excused = |edit: &Edit, is_certain: bool| {
            let path = self.worktree.id.absolute(&edit.path);
            let reaches_it = |write: &Write| write.how.touches_files() && write.reaches(&path);
            if writes_after.iter().any(reaches_it) {
                return false;
            }
            if writes_before.iter().any(reaches_it) {
                return true;
            }
            !may_edit_after && (is_certain || may_edit_before || is_product(edit))
        };

        self.edits
            .iter()
            .filter(|(edit, is_certain)| is_excused(edit, *is_certain))
            .map(|(edit, _)| edit.path.clone())
            .take(MAX_EXCUSED)
            .collect()
    }

    /// The indexes of the programs that make up a declared check, if the call has them all.
    fn runs_matching(&self, check: &Check) -> Option<Vec<usize>> {
        // Parsing every declared command after every call would cost more than the scan.
        let runs = &self.effects.runs;
        if !runs.iter().any(|run| mentions_program(check, run)) {
            return None;
        }

        let mut indexes = Vec::new();
        for declared in &runs_of(check, self.worktree) {
            let index = runs.iter().position(|run| {
                self.dir_of(run) == self.dir_of(declared) && self.fulfils(check, declared, run)
            })?;
            indexes.push(index);
        }

        if indexes.is_empty() {
            return None;
        }
        Some(indexes)
    }

    /// Whether `run` has the words of `declared`, and no further ones that leave something out.
    fn fulfils(&self, check: &Check, declared: &Run, run: &Run) -> bool {
        let wanted = comparable_words(declared);
        let actual = comparable_words(run);

        let has_word = |word: &&str| *word == FILES || actual.contains(word);
        if wanted.first() != actual.first() || !wanted.iter().all(has_word) {
            return false;
        }
        if wanted.contains(&FILES) {
            return self.names_all_files_of(check, &actual);
        }
        if wanted == actual {
            return true;
        }

        let picks_suite = |word: &&str| is_listed(SUITE_OPTIONS, word) && !wanted.contains(word);
        if actual.iter().any(picks_suite) {
            return false;
        }
        match (recognise(&declared.argv), recognise(&run.argv)) {
            (Some(declared), Some(run)) => !run.partial && declared.kind == run.kind,
            _ => false,
        }
    }

    /// Whether `words` cover every uncommitted file that `check` is about.
    fn names_all_files_of(&self, check: &Check, words: &[&str]) -> bool {
        let covers = |word: &str, path: &RepoPath| {
            word == "." || path.is_in(&word.trim_end_matches('/').into())
        };
        self.uncommitted
            .iter()
            .filter(|path| is_about(check, path) && self.worktree.stat(path).is_some())
            .all(|path| words.iter().any(|word| covers(word, path)))
    }

    /// The checks that `hookledger check ARGUMENTS` ran. It exits with 0 only if all passed, and
    /// otherwise its summary says which did.
    fn through_hookledger(&self, index: usize, arguments: &[&str]) -> Vec<CheckRun> {
        let (_, operands) = split(arguments, &[OWN_VALUED_OPTIONS]);
        let names: Vec<String> = operands.into_iter().map(str::to_owned).collect();
        let changed = arguments.contains(&"--changed").then_some(self.uncommitted);

        let all = effective(self.settings, self.worktree);
        // Given a name that it does not know, the command ran nothing.
        let Ok(chosen) = choose(&all, &names, changed) else {
            return Vec::new();
        };

        // Another program in the same call could have printed something like a summary.
        let is_only_program = self.effects.runs.len() == 1;
        let output = if is_only_program { self.output } else { "" };

        let mut found = Vec::new();
        for check in &chosen {
            let mut run = self.check_run(&check.run, &[index]);
            if run.outcome == Outcome::Failed && chosen.len() > 1 {
                run.outcome = outcome_in_summary(output, &check.name);
            }
            found.push(self.as_declared(check, run));
        }
        found
    }
}

/// Whether `run` could change files that the command does not name, as a script can.
fn may_edit(run: &Run) -> bool {
    recognise(&run.argv).is_none() && !is_listed(NO_HIDDEN_EDITS, &run.argv[0])
}

fn mentions_program(check: &Check, run: &Run) -> bool {
    let words = comparable_words(run);
    let program = words.first();
    program.is_some_and(|program| check.run.contains(program))
}

/// The words of `run` without wrappers such as `uv run`, and without any leading `./`.
fn comparable_words(run: &Run) -> Vec<&str> {
    let words = unwrapped(&run.argv).into_iter();
    words.map(|word| word.trim_start_matches("./")).collect()
}

fn command_line(run: &Run) -> String {
    let mut words = run.argv.clone();
    for word in &mut words {
        if word.contains(' ') {
            *word = shell_word(word);
        }
    }
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::{self, Dirs};

    /// The checks in `command`, as `spellings.txt` writes them: `lint+test-part?`.
    fn verdict(command: &str) -> String {
        let dirs = Dirs {
            cwd: "/nowhere",
            user_home: Some("/home"),
            top: "/nowhere",
        };
        let finished = FinishedCommand {
            worktree: &Worktree::at(Path::new("/nowhere")),
            settings: &Settings::default(),
            effects: &shell::analyze(command, dirs),
            outcome: Outcome::Passed,
            output: "",
            began: Timestamp(0),
            edits: Vec::new(),
            uncommitted: &[],
        };

        let mut verdicts = Vec::new();
        for run in finished.checks() {
            let mut verdict = run.kind.unwrap().to_string();
            if run.partial {
                verdict += "-part";
            }
            if run.outcome != Outcome::Passed {
                verdict += "?";
            }
            verdicts.push(verdict);
        }
        verdicts.join("+")
    }

    #[test]
    fn each_spelling_of_a_check_gets_its_verdict() {
        let rows: Vec<(&str, &str)> = include_str!("spellings.txt")
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.split_once("  "))
            .collect();
        assert!(rows.len() >= 80);

        for (expected, command) in rows {
            assert_eq!(verdict(command), expected.trim_matches('-'), "{command}");
        }
    }
}
