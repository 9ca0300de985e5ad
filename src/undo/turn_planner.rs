//! Chooses the turns that a request means, and works out the `TakeBack` for them.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::backed_up::CallsFiles;
use super::leftovers;
use super::revert::{RevertedFile, Step, revert};
use super::take_back::{Request, TakeBack};
use super::turns::{Standing, widening};
use crate::changes::{Change, Overview, Timeline, Turn, UndoRecord};
use crate::ledger::schema::Undo;
use crate::ledger::{Actor, CallId};
use crate::session::ActorNames;
use crate::util::time::Timestamp;
use crate::worktree::Worth;
use crate::worktree::backup::Backup;

impl TakeBack {
    /// `None` if no turn is left to take back.
    pub fn undo(overview: &Overview<'_>, request: &Request) -> Result<Option<Self>> {
        let backups = overview.project.backups.all();
        for prompts in widening() {
            let timeline = Timeline::recent(overview.project, &overview.state, prompts)?;
            let planner = Planner::new(overview, request, &timeline, &backups);
            match planner.choose_turns()? {
                Some(choice) if choice.turns.is_empty() => return Ok(None),
                Some(choice) => return planner.plan_undo(&choice).map(Some),
                None => {}
            }
        }
        bail!("the journal is too long to search")
    }

    /// `None` if no `undo` is left to reverse.
    pub fn redo(overview: &Overview<'_>, request: &Request) -> Result<Option<Self>> {
        let backups = overview.project.backups.all();
        for prompts in widening() {
            let timeline = Timeline::recent(overview.project, &overview.state, prompts)?;
            let planner = Planner::new(overview, request, &timeline, &backups);
            match planner.latest_undo() {
                Some(undo) => return planner.plan_redo(undo).map(Some),
                None if timeline.is_whole => break,
                None => {}
            }
        }
        Ok(None)
    }
}

/// Positions among the timeline's turns, the latest first.
struct Choice {
    turns: Vec<usize>,
    passed_over: Vec<usize>,
}

struct Planner<'a> {
    overview: &'a Overview<'a>,
    request: &'a Request,
    standing: Standing<'a>,
    backups: &'a [Backup],
}

impl<'a> Planner<'a> {
    fn new(
        overview: &'a Overview<'a>,
        request: &'a Request,
        timeline: &'a Timeline,
        backups: &'a [Backup],
    ) -> Self {
        Self {
            overview,
            request,
            standing: Standing::of(timeline, &overview.project.worktree.id),
            backups,
        }
    }

    fn latest_undo(&self) -> Option<&UndoRecord> {
        self.standing.latest_undo(self.request.owner.as_ref())
    }

    /// `None` if the timeline does not go back far enough.
    fn choose_turns(&self) -> Result<Option<Choice>> {
        let timeline = self.standing.timeline;
        let counts = |change: &Change| {
            let was_listed = || {
                timeline
                    .turn_of(change)
                    .is_some_and(|turn| self.standing.was_undone(turn))
            };
            self.request.takes(change) || (self.request.covers(change) && !was_listed())
        };
        let last_backup = |turn: &Turn| self.backups_of(turn).map(|backup| backup.summary.at).max();
        let mut pending =
            self.standing
                .pending_turns(self.request.owner.as_ref(), counts, last_backup);

        // A turn whose changes have all gone by other means is passed over.
        let mut passed_over = 0;
        for turn in &pending {
            let is_cut_off = timeline.turns[*turn].id.began == Timestamp(0) && !timeline.is_whole;
            if is_cut_off || self.has_effect(*turn, counts)? {
                break;
            }
            passed_over += 1;
        }
        let passed_over = pending.drain(..passed_over).collect();
        let chosen = self.standing.choose(pending, self.request.count);
        Ok(chosen.map(|turns| Choice { turns, passed_over }))
    }

    fn has_effect(&self, turn: usize, counts: impl Fn(&Change) -> bool) -> Result<bool> {
        let files = self.revert(|change| {
            change.turn == Some(turn) && counts(change) && self.standing.is_pending(change)
        });
        // What cannot be taken back is listed once, and must not block the way to earlier turns.
        let was_listed = self
            .standing
            .was_undone(&self.standing.timeline.turns[turn]);
        let matters = |file: &RevertedFile<'_>| {
            if file.is_left_out() {
                !was_listed
            } else {
                file.changes_anything() || (!file.conflicts.is_empty() && !was_listed)
            }
        };
        if files.iter().any(matters) {
            return Ok(true);
        }

        let backups = self.backups_of(&self.standing.timeline.turns[turn]);
        let mut backed_up = self.backed_up(backups)?;
        backed_up.retain(Backup::is_as_call_left_it);
        Ok(backed_up.iter().next().is_some())
    }

    fn revert(&self, is_taken: impl Fn(&Change) -> bool) -> Vec<RevertedFile<'a>> {
        let steps = self.standing.changes().map(|change| Step {
            change,
            is_taken: is_taken(change),
        });
        revert(self.overview, steps, self.request.on_conflict)
    }

    fn backups_of(&self, turn: &Turn) -> impl Iterator<Item = &'a Backup> {
        self.backups.iter().filter(move |backup| {
            let summary = &backup.summary;
            summary.actor.session == turn.id.session
                && turn.calls.iter().any(|(id, _)| *id == summary.call)
                && summary.worth != Worth::Disposable
                && !backup.is_open()
        })
    }

    /// The requested files of `backups` that are not as they were.
    fn backed_up(&self, backups: impl Iterator<Item = &'a Backup>) -> Result<CallsFiles> {
        let root = self.overview.project.root();
        let paths: Vec<_> = self
            .request
            .paths
            .iter()
            .map(|path| path.under(root))
            .collect();
        let mut backups: Vec<Backup> = backups.cloned().collect();
        backups.sort_by_key(|backup| backup.summary.at);

        let mut files = CallsFiles::of(backups, &paths)?;
        files.retain(|backup, file| !backup.is_unchanged(file));
        Ok(files)
    }

    fn plan_undo(&self, choice: &Choice) -> Result<TakeBack> {
        let positions = &choice.turns;
        let timeline = self.standing.timeline;
        let turns: Vec<&Turn> = positions
            .iter()
            .map(|turn| &timeline.turns[*turn])
            .collect();
        let is_chosen = |change: &Change| {
            change.turn.is_some_and(|turn| positions.contains(&turn))
                && self.standing.is_pending(change)
        };

        let files = self.revert(|change| is_chosen(change) && self.request.takes(change));
        let backed_up = self.backed_up(turns.iter().flat_map(|turn| self.backups_of(turn)))?;
        let mut plan = self.plan(&turns, files, backed_up, None);

        let passed_over = choice.passed_over.iter().map(|turn| &timeline.turns[*turn]);
        plan.passed_over = passed_over
            .filter(|turn| self.standing.is_after_last_undo(turn))
            .cloned()
            .collect();

        let is_left = |change: &&Change| {
            is_chosen(change) && self.request.covers(change) && !self.request.takes(change)
        };
        plan.leftovers.extend(leftovers::uncertain(
            self.standing.changes().filter(is_left),
        ));
        if self.request.paths.is_empty() {
            let elsewhere = timeline.changes.iter().filter(|change| {
                change.worktree != self.overview.project.worktree.id && is_chosen(change)
            });
            plan.leftovers
                .extend(leftovers::in_other_worktrees(elsewhere));
            plan.leftovers
                .extend(turns.iter().flat_map(|turn| leftovers::beyond_files(turn)));
        }
        Ok(plan)
    }

    fn plan_redo(&self, undo: &UndoRecord) -> Result<TakeBack> {
        let is_its_call = |actor: &Actor, call: &CallId| {
            actor.session == undo.actor.session && undo.call.as_ref() == Some(call)
        };
        let files = self.revert(|change| {
            let mut calls = change.calls.iter();
            calls.any(|call| is_its_call(&change.author.actor, call))
                && (change.is_restore || undo.undo.paths.contains(&change.path))
        });
        let backups = self
            .backups
            .iter()
            .filter(|backup| is_its_call(&backup.summary.actor, &backup.summary.call));
        let turns = self.standing.turns_of(undo);
        let mut plan = self.plan(&turns, files, self.backed_up(backups)?, undo.call.clone());

        let of_turns = turns.iter().flat_map(|turn| self.backups_of(turn));
        let mut staying = CallsFiles::of(of_turns.cloned().collect(), &[])?;
        let root = self.overview.project.root();
        let versioned: HashSet<PathBuf> = plan
            .files
            .iter()
            .map(|file| file.current_path.under(root))
            .collect();
        staying.retain(|backup, file| {
            !versioned.contains(&file.path())
                && !plan.backed_up.lists(&file.path())
                && backup.is_unchanged(file)
        });
        plan.leftovers
            .extend(leftovers::not_deleted_again(&staying, root));
        Ok(plan)
    }

    fn plan(
        &self,
        turns: &[&Turn],
        files: Vec<RevertedFile<'_>>,
        backed_up: CallsFiles,
        redoes: Option<CallId>,
    ) -> TakeBack {
        let mut plan = TakeBack {
            turns: turns.iter().copied().cloned().collect(),
            passed_over: Vec::new(),
            files: Vec::new(),
            conflicts: Vec::new(),
            leftovers: Vec::new(),
            backed_up,
            record: Undo {
                worktree: self.overview.project.worktree.id.clone(),
                turns: turns.iter().map(|turn| turn.id.clone()).collect(),
                paths: Vec::new(),
                redoes,
            },
        };

        let names = ActorNames::new(&self.overview.state, self.overview.now);
        for file in files {
            plan.add_file(file, self.overview, &names);
        }
        plan.record.paths.sort();
        plan.record.paths.dedup();

        plan.leftovers.extend(leftovers::in_backups(
            &plan.backed_up,
            self.overview.project.root(),
        ));
        plan.backed_up.retain(Backup::is_as_call_left_it);
        plan
    }
}
