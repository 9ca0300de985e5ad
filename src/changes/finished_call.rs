//! The call whose end is the reason for a snapshot.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::intent::Intent;
use super::survey::Survey;
use super::uncommitted::OpenCall;
use crate::ledger::schema::{Call, Edit};
use crate::ledger::{Actor, CallId, Outcome};
use crate::session::Participant;
use crate::shell::{Effects, How, Write};
use crate::util::path::{RepoPath, normalize};
use crate::util::time::Timestamp;

pub struct FinishedCall {
    pub actor: Actor,
    pub id: CallId,
    pub call: Call,
    /// The host says that it wrote each file that it names.
    pub wrote_all_named: bool,
    /// The files whose content it built on, and so cannot have discarded unseen.
    pub edited_in_place: HashSet<RepoPath>,
    /// It brought back a stash, which may have been merged on the way.
    pub unstashes: bool,
    /// It made a stash and left it there.
    pub leaves_stash: bool,
    /// It is `hookledger restore`, `undo` or `redo`.
    pub restores: bool,
    /// It is one of those, and keeps later lines.
    pub merges_back: bool,
    /// The files that an `undo` or a `redo` in it says it has replaced.
    pub(super) undone: HashSet<RepoPath>,
    /// What the rest of a command that restores is known to write.
    other_writes: Vec<Write>,
    /// Its whole command line, and the arguments of its programs that may write.
    pub words: CallWords,
}

impl FinishedCall {
    /// `text` is the whole command, or nothing for any other tool.
    pub fn of(
        intent: &Intent,
        id: &CallId,
        text: &str,
        outcome: Outcome,
        participant: &Participant<'_>,
        survey: &Survey<'_>,
    ) -> Self {
        let worktree = &survey.project.worktree;
        let was_read_first = |path: &RepoPath| {
            let last_change = survey.known(path).map(|file| file.latest_change());
            let last_read = participant.context.last_read(worktree.id.file_key(path));
            last_read.is_some() && last_read >= last_change
        };

        let mut edited_in_place = HashSet::new();
        for write in &intent.effects.writes {
            let Some(path) = worktree.relative(write.path()) else {
                continue;
            };
            let is_in_place = match write.how {
                How::Edit => write.target.is_literal(),
                // Writing a file anew just after reading it is how some agents edit.
                How::Overwrite => was_read_first(&path),
                _ => false,
            };
            if is_in_place {
                edited_in_place.insert(path);
            }
        }

        Self {
            actor: participant.actor.clone(),
            id: id.clone(),
            call: intent.call_record(worktree),
            wrote_all_named: !intent.is_shell() && outcome == Outcome::Passed,
            edited_in_place,
            unstashes: intent.effects.unstashes,
            leaves_stash: intent.effects.leaves_stash,
            restores: intent.effects.restores,
            merges_back: intent.effects.restores && !intent.effects.restores_whole,
            undone: HashSet::new(),
            other_writes: if intent.effects.restores {
                intent.effects.writes.clone()
            } else {
                Vec::new()
            },
            words: CallWords::of(&intent.effects, text),
        }
    }

    pub fn with_undone_files<'a>(mut self, paths: impl Iterator<Item = &'a RepoPath>) -> Self {
        self.undone = paths.cloned().collect();
        self.edited_in_place.extend(self.undone.iter().cloned());
        self
    }

    /// Whether its `edit` only took something back. In `hookledger undo && sed -i …`, not all do.
    pub(super) fn has_restored(&self, edit: &Edit) -> bool {
        let is_restored = if self.undone.is_empty() {
            self.restores
        } else {
            self.undone.contains(&edit.path)
        };
        let reaches_it = |write: &Write| write.reaches(&edit.worktree.absolute(&edit.path));
        is_restored && !self.other_writes.iter().any(reaches_it)
    }

    /// A restore that a person ran, outside any agent's call.
    pub fn restore(actor: Actor, id: CallId, call: Call) -> Self {
        Self {
            actor,
            id,
            call,
            wrote_all_named: false,
            edited_in_place: HashSet::new(),
            unstashes: false,
            leaves_stash: false,
            restores: true,
            merges_back: true,
            undone: HashSet::new(),
            other_writes: Vec::new(),
            words: CallWords::default(),
        }
    }

    /// Stands in for the open call where no hook saw this one begin.
    pub(super) fn as_open_call(&self) -> OpenCall {
        OpenCall {
            id: self.id.clone(),
            actor: self.actor.clone(),
            began: Timestamp(0),
            call: self.call.clone(),
            overlapped: false,
            discarded: Vec::new(),
        }
    }
}

#[derive(Default)]
pub struct CallWords {
    pub(super) text: String,
    /// Each word of its programs, as an absolute path.
    pub(super) paths: Vec<PathBuf>,
}

impl CallWords {
    fn of(effects: &Effects, text: &str) -> Self {
        let mut paths = Vec::new();
        for run in &effects.runs {
            let Some(dir) = &run.dir else { continue };
            let values = run.argv.iter().filter_map(|word| word.rsplit('=').next());
            paths.extend(values.map(|value| normalize(&Path::new(dir).join(value))));
        }
        Self {
            text: text.to_owned(),
            paths,
        }
    }
}
