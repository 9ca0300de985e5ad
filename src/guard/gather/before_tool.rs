//! The facts about a call that is about to run.

use std::cell::LazyCell;
use std::path::Path;

use super::ownership::others_claims;
use super::touches;
use super::unreachable::Unreachable;
use crate::changes::{Intent, Locator, Snapshot};
use crate::guard::facts::{Facts, HistoryFacts, Peer, Touch, VitalPlaces, WholeCallFacts};
use crate::guard::rules;
use crate::ledger::views::Session;
use crate::ledger::{Actor, CallId, State};
use crate::project::Project;
use crate::session::{Participant, Roster};
use crate::settings::Settings;
use crate::shell::{How, Write};
use crate::util::env;
use crate::util::path::{RepoPath, resolve};

/// A call as one worktree is about to judge it.
pub struct PendingCall<'a> {
    pub id: &'a CallId,
    pub intent: &'a Intent,
    /// The whole command, or nothing for any other tool.
    pub text: &'a str,
    pub locator: &'a Locator<'a>,
    /// The roots of all the worktrees that judge the call.
    pub worktree_roots: &'a [&'a Path],
    /// The project where the call's session began, which may not be the one that is judged.
    pub session_project: &'a Project,
    /// The settings of the worktree that is judged.
    pub settings: &'a Settings,
    pub unreachable: &'a Unreachable,
    pub unexamined_worktrees: usize,
    /// The host can put a question to a person who is there.
    pub can_ask: bool,
}

impl<'a> Facts<'a> {
    /// What has no versions is added afterwards, by [`Self::take_in`].
    pub fn gather(
        call: &PendingCall<'a>,
        participant: &'a Participant<'_>,
        snapshot: &Snapshot<'a>,
        state: &State,
    ) -> Self {
        let intent = call.intent;
        let actor = &participant.actor;
        let worktree = &snapshot.project.worktree;
        let writes = &intent.effects.writes;

        let touches = touches::here(writes, snapshot, actor);
        let touches_elsewhere = touches::elsewhere(writes, snapshot);
        let claims = others_claims(state, participant);
        let written = rules::needs_written_files(&claims, call.settings)
            .then(|| all_written(intent.files_written(worktree), &touches));

        let is_sessions_own = worktree.id == call.session_project.worktree.id;
        let history = call.unreachable.with_makers(snapshot, actor);

        Self {
            actor,
            context: &participant.context,
            call: call.id,
            identity: intent.identity,
            subject: intent.subject(),
            effects: &intent.effects,
            worktree: &worktree.id,
            peers: peers(
                touches.iter().chain(&touches_elsewhere),
                &history,
                participant,
                state,
            ),
            can_ask: call.can_ask,
            touches,
            touches_elsewhere,
            spelling: worktree.spelling_if(written.is_some()),
            written,
            claims,
            path_entries: &call.settings.paths,
            unversioned: Vec::new(),
            unscanned_paths: unscanned_at_risk(writes, snapshot),
            history,
            whole_call: is_sessions_own.then(|| WholeCallFacts {
                vital_places: vital_places(intent, snapshot.project),
                unexamined_worktrees: call.unexamined_worktrees,
            }),
        }
    }
}

/// The files that the call's words name, and the uncommitted ones that it reaches through git.
fn all_written(mut named: Vec<RepoPath>, touches: &[Touch]) -> Vec<RepoPath> {
    let on_disk = touches
        .iter()
        .filter(|touch| touch.how.touches_files() && !touch.staged_only);
    named.extend(on_disk.map(|touch| touch.path.clone()));
    named.sort();
    named.dedup();
    named
}

fn peers<'t>(
    touches: impl Iterator<Item = &'t Touch>,
    history: &'t HistoryFacts,
    participant: &Participant<'_>,
    state: &State,
) -> Vec<Peer> {
    let mut authors = Vec::from_iter(history.orphans.iter().flat_map(|orphan| &orphan.maker));
    let mut is_sweeping = false;
    for touch in touches {
        is_sweeping |= matches!(touch.how, How::Stage { .. } | How::Stash { .. });
        authors.extend(&touch.authors);
    }

    let mut actors: Vec<&Actor> = Vec::new();
    for actor in authors.into_iter().map(|author| &author.actor) {
        let is_listed = actors.iter().any(|listed| listed.same_owner(actor));
        if actor.session.is_agent() && !actor.same_owner(&participant.actor) && !is_listed {
            actors.push(actor);
        }
    }

    let roster = LazyCell::new(|| state.view::<Roster>(&()));
    // Only `sweep` asks who was active, and the session's own view can be large.
    let session_began = LazyCell::new(|| state.view::<Session>(&participant.actor.session).started);
    let describe = |actor: &Actor| {
        let entry = roster.recent().find(|entry| entry.actor.same_owner(actor));
        Peer {
            actor: actor.clone(),
            is_live: roster.is_owner_live(actor, participant.now),
            was_active_meanwhile: is_sweeping
                && entry.is_some_and(|entry| entry.last_seen >= *session_began),
        }
    };
    actors.into_iter().map(describe).collect()
}

fn vital_places(intent: &Intent, project: &Project) -> Option<VitalPlaces> {
    let mut writes = intent.effects.writes.iter();
    if !writes.any(|write| matches!(write.how, How::Delete { .. } | How::Clean { .. })) {
        return None;
    }
    let repository = project.worktree.repository();
    Some(VitalPlaces {
        user_home: env::user_home().map(|dir| resolve(&dir)),
        project_root: repository.map(|_| project.worktree.project_root.clone()),
        git_dir: repository.map(|repository| repository.common_dir().to_owned()),
        ledger_dir: resolve(project.ledger.dir()),
        home: resolve(project.home.dir()),
    })
}

/// How many of the paths that the scan passed over git would revert. Those that a call deletes go
/// into its backup.
fn unscanned_at_risk(writes: &[Write], snapshot: &Snapshot<'_>) -> usize {
    let worktree = &snapshot.project.worktree;
    let may_be_tracked =
        |path: &RepoPath| worktree.committed(path).is_some() || path.under(&worktree.root).is_dir();
    let is_reverted = |path: &RepoPath| {
        let mut reverts = writes
            .iter()
            .filter(|write| matches!(write.how, How::Revert { .. }));
        reverts.any(|write| touches::reaches(write, snapshot, path)) && may_be_tracked(path)
    };

    // A file that the call names was looked at after all.
    let unread = snapshot.scan.unread.iter();
    unread
        .filter(|path| !snapshot.on_disk.contains_key(path) && is_reverted(path))
        .count()
}
