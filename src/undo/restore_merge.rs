//! For a restore: keeping the lines that were written after the call.

use anyhow::Result;

use super::merge_file::{Conflict, FileMerger};
use super::others::without_repeats;
use super::restore_call::RecordedCall;
use super::restore_plan::{Wanted, Way};
use super::revert::{RevertedFile, Step, revert};
use super::revision::{Revision, have_same_bytes};
use crate::changes::{Change, Overview, Reach, Timeline};
use crate::session::ActorNames;
use crate::util::lines::OnConflict;
use crate::util::path::RepoPath;

const HOW_TO_FORCE: &str = "--conflicts chooses a side, and --whole puts back the whole file";

/// Has those of `wanted` merged that lie in the overview's worktree and have changed since the
/// call. Without `on_conflict`, a file with a conflict is not restored.
pub(super) fn keep(
    overview: &Overview<'_>,
    call: &RecordedCall,
    on_conflict: Option<OnConflict>,
    wanted: &mut Vec<Wanted>,
) -> Result<()> {
    let changed_since = wanted
        .iter()
        .filter(|file| has_changed_since(overview, file));
    let paths: Vec<RepoPath> = changed_since.map(|file| file.path.clone()).collect();
    if paths.is_empty() {
        return Ok(());
    }

    let timeline = Timeline::of_files(
        overview.project,
        &overview.state,
        &paths,
        Reach::Since(call.began),
    )?;
    let merger = RestoreMerger {
        overview,
        names: ActorNames::new(&overview.state, overview.now),
        timeline: &timeline,
        call,
        on_conflict,
    };
    for file in merger.revert(|change| merger.is_of_call(change)) {
        merger.put_into(wanted, file);
    }

    // What the call changed by moving `HEAD` has no edits.
    for file in wanted
        .iter_mut()
        .filter(|file| has_changed_since(overview, file))
    {
        file.way = merger
            .merged_directly(file)
            .unwrap_or_else(|error| Way::Impossible(format!("{error:#}")));
    }
    Ok(())
}

fn has_changed_since(overview: &Overview<'_>, file: &Wanted) -> bool {
    let (Way::Whole, Some(left)) = (&file.way, file.left) else {
        return false;
    };
    if file.worktree != overview.project.worktree.id {
        return false;
    }
    let current = Revision::on_disk(overview, &file.path);
    !have_same_bytes(current.as_ref(), Revision::kept(&file.path, left).as_ref())
}

struct RestoreMerger<'a> {
    overview: &'a Overview<'a>,
    names: ActorNames<'a>,
    timeline: &'a Timeline,
    call: &'a RecordedCall,
    on_conflict: Option<OnConflict>,
}

impl<'a> RestoreMerger<'a> {
    fn is_of_call(&self, change: &Change) -> bool {
        change.calls.iter().any(|id| id.is_named(&self.call.name))
            && (change.author.uncertain || change.author.actor.session == self.call.session)
    }

    fn revert(&self, is_taken: impl Fn(&Change) -> bool) -> Vec<RevertedFile<'a>> {
        let here = &self.overview.project.worktree.id;
        let changes = self
            .timeline
            .changes
            .iter()
            .filter(|change| change.worktree == *here);
        let steps = changes.map(|change| Step {
            change,
            is_taken: is_taken(change),
        });
        revert(
            self.overview,
            steps,
            self.on_conflict.unwrap_or(OnConflict::KeepCurrent),
        )
    }

    /// Where a conflict is with nobody else's lines, the later changes go with the call's: its own
    /// session's, those that only removed something, and what git made of the file.
    fn with_later_changes(&self, file: &RevertedFile<'a>) -> Option<RevertedFile<'a>> {
        let session = &self.call.session;
        let is_sessions = |change: &Change| {
            session.is_agent()
                && change.author.actor.session == *session
                && !change.author.uncertain
        };
        let steps = file.steps.iter().map(|step| Step {
            is_taken: step.is_taken || is_sessions(step.change) || step.change.only_removes,
            ..*step
        });
        let mut reverted = revert(self.overview, steps, OnConflict::TakeWanted).pop()?;

        let state = self.overview.on_disk.get(&file.current_path);
        if reverted.steps.iter().all(|step| step.is_taken) && state.is_none_or(|state| state.clean)
        {
            reverted
                .conflicts
                .retain(|conflict| !matches!(conflict, Conflict::WholeFile));
        }
        (reverted.conflicts.is_empty() && reverted.failure.is_none()).then_some(reverted)
    }

    fn put_into(&self, wanted: &mut Vec<Wanted>, mut file: RevertedFile<'a>) {
        let mut notes = Vec::new();
        if !file.conflicts.is_empty()
            && self.on_conflict.is_none()
            && let Some(further) = self.with_later_changes(&file)
        {
            let steps = file.steps.iter().zip(&further.steps);
            let later = steps.filter(|(before, now)| !before.is_taken && now.is_taken);
            let later =
                without_repeats(later.map(|(step, _)| self.names.author_name(&step.change.author)));
            file = further;
            if !later.is_empty() {
                notes.push(format!("also takes back later work ({})", later.join("; ")));
            }
        }

        let conflicts = file.named_conflicts(self.overview, &self.names);
        let causes = without_repeats(
            conflicts
                .iter()
                .map(|conflict| format!("{} was {}", conflict.place(), conflict.cause())),
        );
        if !causes.is_empty() && self.on_conflict.is_none() {
            file.failure = Some(format!("{}; {HOW_TO_FORCE}", causes.join("; ")));
        }
        notes.extend(causes);
        let kept = file.kept_authors(self.overview, &self.names);
        if !kept.is_empty() {
            notes.push(format!("keeps the lines of {}", kept.join("; ")));
        }

        // The file's other names are settled with it.
        let worktree = &self.overview.project.worktree.id;
        let is_its_name = |path: &RepoPath| {
            file.steps
                .iter()
                .any(|step| step.change.path == *path || step.change.old_path == *path)
        };
        wanted.retain(|other| other.worktree != *worktree || !is_its_name(&other.path));

        let mut add = |path: &RepoPath, way| {
            wanted.push(Wanted {
                way,
                ..Wanted::new(worktree, path, None, self.call.began)
            });
        };
        if let Some(why) = file.failure {
            return add(&file.current_path, Way::Impossible(why));
        }
        if file.path != file.current_path {
            // The old name goes first, so the bytes must come from the version.
            file.result = file.result.map(Revision::off_disk);
            add(
                &file.current_path,
                Way::Merged {
                    result: None,
                    notes: Vec::new(),
                },
            );
        }
        add(
            &file.path,
            Way::Merged {
                result: file.result,
                notes,
            },
        );
    }

    fn merged_directly(&self, file: &Wanted) -> Result<Way> {
        let on_conflict = self.on_conflict.unwrap_or(OnConflict::KeepCurrent);
        let mut merger = FileMerger::new(self.overview.project, on_conflict);
        let result = merger.merge(
            Revision::kept(&file.path, file.left.flatten()).as_ref(),
            Revision::on_disk(self.overview, &file.path).as_ref(),
            Revision::kept(&file.path, file.content).as_ref(),
        )?;

        if !merger.conflicts.is_empty() && self.on_conflict.is_none() {
            return Ok(Way::Impossible(format!(
                "the same lines have changed since; {HOW_TO_FORCE}"
            )));
        }
        Ok(Way::Merged {
            result,
            notes: Vec::new(),
        })
    }
}
