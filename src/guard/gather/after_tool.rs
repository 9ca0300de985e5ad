//! The facts about a call that has run.

use super::ownership::{authors_that_count, others_claims};
use super::touches::names_file;
use crate::changes::{Intent, Snapshot};
use crate::guard::facts::{Aftermath, Touch, is_discard};
use crate::guard::unversioned::Unversioned;
use crate::ledger::schema::Edit;
use crate::ledger::{Actor, Author, CallId, State};
use crate::session::{Participant, Roster};
use crate::settings::{Mode, Rule, Settings};
use crate::shell::{How, Write};
use crate::util::path::RepoPath;
use crate::util::text::count;
use crate::worktree::backup::Settled;
use crate::worktree::disposable;

/// A call as one worktree sees it after its end.
pub struct EndedCall<'a> {
    pub id: &'a CallId,
    pub intent: &'a Intent,
    /// The agent's shell is in this worktree's root.
    pub is_at_root: bool,
    pub settings: &'a Settings,
    /// What its backup holds, now that it has ended.
    pub backed_up: &'a Settled,
    /// This is the worktree where its session began.
    pub is_sessions_own: bool,
}

impl<'a> Aftermath<'a> {
    /// The call must still be open in `snapshot`.
    pub fn gather(
        call: &EndedCall<'a>,
        participant: &'a Participant<'_>,
        snapshot: &Snapshot<'a>,
        state: &State,
    ) -> Self {
        let actor = &participant.actor;

        let unforeseen = unforeseen(call, snapshot);
        let claims = if unforeseen.is_empty() {
            Vec::new()
        } else {
            others_claims(state, participant)
        };
        let may_match =
            !claims.is_empty() || (!unforeseen.is_empty() && !call.settings.paths.is_empty());
        let mut lost_files = lost_files(call, snapshot, actor);
        super::touches::drop_files_of_other_branches(&mut lost_files, snapshot);
        let shared_files = shared_files(&unforeseen, &lost_files, snapshot, actor);
        let mut live = Vec::new();
        if !lost_files.is_empty() || !shared_files.is_empty() {
            let roster: Roster = state.view(&());
            let entries = roster
                .recent()
                .filter(|entry| entry.is_live(participant.now));
            live.extend(entries.map(|entry| entry.actor.clone()));
        }
        forget_work_of_ended_sessions(&mut lost_files, &live, actor);

        let mut lost_unversioned = lost_without_versions(call, snapshot, actor);
        lost_unversioned.retain(|lost| {
            let is_it = |file: &Touch| file.path.under(file.worktree.root()) == lost.path;
            lost.is_kept || !lost_files.iter().any(is_it)
        });

        Self {
            actor,
            call: call.id,
            subject: call.intent.subject(),
            worktree: &snapshot.project.worktree.id,
            is_at_root: call.is_at_root,
            is_loss_deliberate: is_deliberate(call, &lost_files, &lost_unversioned),
            shared_files,
            live,
            lost_files,
            lost_unversioned,
            spelling: snapshot.project.worktree.spelling_if(may_match),
            claims,
            unforeseen,
            path_entries: &call.settings.paths,
        }
    }
}

/// What a session has left behind may be removed by name without comment.
fn forget_work_of_ended_sessions(lost: &mut Vec<Touch>, live: &[Actor], actor: &Actor) {
    let has_left = |author: &Author| {
        author.actor.session.is_agent()
            && !author.uncertain
            && !live.iter().any(|live| live.same_owner(&author.actor))
    };
    for file in lost.iter_mut().filter(|file| file.named && file.is_kept) {
        file.authors.retain(|author| !has_left(author));
    }
    lost.retain(|file| file.others(actor).next().is_some());
}

fn is_deliberate(call: &EndedCall<'_>, files: &[Touch], unversioned: &[Unversioned]) -> bool {
    let was_foreseen = |file: &Touch| {
        let path = file.worktree.absolute(&file.path);
        let destroys = |write: &&Write| is_discard(write.how) || write.how == How::Overwrite;
        let mut writes = call.intent.effects.writes.iter().filter(destroys);
        writes.any(|write| write.doubt.is_none() && write.reaches(&path))
    };
    let was_asked_about = |lost: &Unversioned| {
        call.backed_up
            .asked_about
            .iter()
            .any(|path| lost.path.starts_with(path))
    };

    call.settings.mode(Rule::Discard, None) >= Mode::Confirm
        && files.iter().all(was_foreseen)
        && unversioned.iter().all(was_asked_about)
}

fn shared_files(
    unforeseen: &[RepoPath],
    lost: &[Touch],
    snapshot: &Snapshot<'_>,
    actor: &Actor,
) -> Vec<Touch> {
    let worktree = &snapshot.project.worktree.id;
    let is_other_agent =
        |author: &Author| author.actor.session.is_agent() && author.actor != *actor;

    let mut shared = Vec::new();
    for path in unforeseen {
        if let Some(file) = snapshot.files.uncommitted(worktree, path)
            && file.authors.iter().any(is_other_agent)
            && !file.ignored
            && lost.iter().all(|lost| lost.path != *path)
        {
            shared.push(Touch {
                worktree: worktree.clone(),
                path: path.clone(),
                how: How::Edit,
                content: file.content,
                authors: file.authors.clone(),
                staged_only: false,
                is_kept: true,
                named: false,
            });
        }
    }
    shared
}

/// What the call had to be confirmed for and has destroyed, and the directories that it removed
/// although nothing foresaw that.
fn lost_without_versions(
    call: &EndedCall<'_>,
    snapshot: &Snapshot<'_>,
    actor: &Actor,
) -> Vec<Unversioned> {
    let root = snapshot.project.root();
    let mut lost = Vec::new();
    if call.is_sessions_own {
        for path in &call.backed_up.asked_about {
            let files = call.backed_up.files_under(path).count();
            if files > 0 {
                let is_dir = !call.backed_up.holds_file(path);
                lost.push(Unversioned {
                    is_kept: true,
                    ..Unversioned::new(path, is_dir, root, count(files, "file"))
                });
            }

            let unkept = call.backed_up.unkept.iter();
            for file in unkept.filter(|file| file.starts_with(path)) {
                lost.push(Unversioned::new(file, false, root, "not in git".into()));
            }
        }
    }

    for dir in &snapshot.scan.vanished {
        let dir = dir.under(root);
        // What the call's words delete has been kept, or is listed above.
        let names_it = |write: &Write| {
            matches!(write.how, How::MoveAway | How::Delete { recursive: true })
                && write.target.covers(&dir.to_string_lossy(), true)
        };
        let is_no_loss = call.backed_up.files_under(&dir).next().is_some()
            || call.intent.effects.writes.iter().any(names_it)
            || disposable::is_build_dir(&dir)
            || snapshot.is_part_of_environment(&dir)
            || snapshot.is_in_own_directory(actor, &dir);
        if !is_no_loss {
            lost.push(Unversioned::new(&dir, true, root, "not in git".into()));
        }
    }
    lost
}

fn lost_files(call: &EndedCall<'_>, snapshot: &Snapshot<'_>, actor: &Actor) -> Vec<Touch> {
    let project = snapshot.project;
    let Some(open) = snapshot
        .files
        .open_call(&project.worktree.id, actor, call.id)
    else {
        return Vec::new();
    };

    // An `undo` says itself whose work it took back.
    let effects = &call.intent.effects;
    if effects.undo_count > 0 && effects.undo_count == effects.runs.len() {
        return Vec::new();
    }

    let mut lost = Vec::new();
    for discarded in &open.discarded {
        // Another worktree reports its own losses, unless the call deleted that worktree.
        if discarded.worktree != project.worktree.id
            && snapshot.files.worktrees.contains_key(&discarded.worktree)
        {
            continue;
        }
        if was_packed(call, &discarded.worktree.absolute(&discarded.path)) {
            continue;
        }
        let content = discarded.file.content;
        // What was lost may be someone's deletion of the file, which needs no version.
        let is_kept = content
            .is_none_or(|content| content.version().is_some_and(|id| project.versions.has(id)))
            || call
                .backed_up
                .holds_file(&discarded.path.under(discarded.worktree.root()));
        lost.push(Touch {
            worktree: discarded.worktree.clone(),
            path: discarded.path.clone(),
            how: How::Delete { recursive: false },
            content,
            authors: authors_that_count(snapshot, actor, &discarded.path, &discarded.file),
            staged_only: false,
            is_kept,
            named: call.intent.effects.writes.iter().any(|write| {
                write.reaches(&discarded.worktree.absolute(&discarded.path))
                    && names_file(write, snapshot, &discarded.path)
            }),
        });
    }
    lost
}

/// What `gzip` replaces is still there in another form.
fn was_packed(call: &EndedCall<'_>, file: &str) -> bool {
    let effects = &call.intent.effects;
    let mut reaching = effects.writes.iter().filter(|write| write.reaches(file));
    let is_packing = |write: &Write| write.how == How::MoveAway && write.moves_to.is_none();
    effects.compresses && reaching.next_back().is_some_and(is_packing)
}

/// The files that the call changed although no rule could see that coming.
fn unforeseen(call: &EndedCall<'_>, snapshot: &Snapshot<'_>) -> Vec<RepoPath> {
    let effects = &call.intent.effects;
    if effects.restores {
        return Vec::new();
    }
    let was_named = |edit: &Edit| {
        let path = edit.worktree.absolute(&edit.path);
        effects
            .writes
            .iter()
            .any(|write| write.git.is_none() && write.reaches(&path))
    };
    // Putting a file back to `HEAD`, or bringing back earlier work, writes nothing new.
    let is_new_content =
        |edit: &Edit| !(edit.clean && edit.removal.is_some()) && edit.inherited.is_empty();

    let edits = snapshot.edits_of(call.id).map(|(edit, _)| edit);
    edits
        .filter(|edit| is_new_content(edit) && !was_named(edit))
        .map(|edit| edit.path.clone())
        .collect()
}
