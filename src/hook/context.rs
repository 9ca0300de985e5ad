//! What a handler is given: the event, its session, and the project where that began.

use std::path::Path;

use super::reporter::Reporter;
use super::trace::Trace;
use crate::changes::{Locator, Snapshot};
use crate::guard;
use crate::host::{Event, Kind};
use crate::ledger::schema::Source;
use crate::ledger::{Home, SessionId, Transaction};
use crate::project::{Project, moves};
use crate::session::{Participant, record_move};
use crate::settings::Settings;
use crate::util::path::resolve;
use crate::util::time::Timestamp;
use crate::worktree::Worktree;

/// One event, and the project where its session began.
pub struct Hook<'a> {
    /// The event, in the same terms whichever host sent it.
    pub event: &'a Event,
    /// The session that sent it. If the host gives no id, this is one that we minted.
    pub session: SessionId,
    /// The project where the session began, or to which the host has moved this actor since. A call
    /// may well work somewhere else.
    pub project: Project,
    /// This event is the first to find the session in this worktree.
    has_moved: bool,
    /// The user's settings alone; [`Self::settings_for`] adds a project's.
    pub(super) user_settings: Settings,
    pub(super) reporter: &'a Reporter<'a>,
    pub(super) trace: &'a Trace,
}

impl<'a> Hook<'a> {
    /// `None` in a project that the user has switched off, where nothing at all is written.
    pub(super) fn open(
        home: &Home,
        event: &'a Event,
        user_settings: Settings,
        reporter: &'a Reporter<'a>,
        trace: &'a Trace,
    ) -> Option<Self> {
        let cwd = Path::new(&event.cwd);
        let known_session = known_session(home, event);
        // A session that starts or resumes belongs where it does so, wherever it was before.
        let is_starting =
            matches!(event.kind, Kind::SessionStart(source) if source != Source::Compact);
        let known_root = match &known_session {
            // A root that was deleted still holds while the call's own directory is gone too.
            Some(session) if !is_starting => home
                .session_root(session)
                .filter(|root| root.exists() || !cwd.exists()),
            _ => None,
        };
        let moved_to = known_root
            .as_deref()
            .and_then(|root| worktree_moved_to(event, root));
        let is_elsewhere = moved_to.is_some();
        let project = match &known_root {
            Some(root) => Project::new(home, moved_to.unwrap_or_else(|| Worktree::at(root))),
            None if is_starting => Project::discovered(home, Worktree::around(cwd)),
            None => Project::find(home, cwd),
        };
        if is_skipped(&user_settings, &project.worktree, cwd) {
            return None;
        }

        // If these links cannot be written, neither can the ledger, and that is what is reported.
        let session = known_session.unwrap_or_else(|| {
            let minted = SessionId::mint(event.host);
            let _ = home.set_minted_session(&minted, &resolve(cwd));
            minted
        });
        if known_root.is_none() {
            let _ = home.set_session_root(&session, &project.worktree.root);
            moves::remember_place(home, &project.worktree);
        } else if is_elsewhere {
            let _ = record_move(home, &session, event.agent.as_deref(), project.root());
        }

        // A root that is no longer known may have been removed from under the session.
        let has_new_root = is_elsewhere || (known_root.is_none() && !is_starting);

        let hook = Self {
            event,
            session,
            project,
            has_moved: has_new_root && event.agent.is_none(),
            user_settings,
            reporter,
            trace,
        };
        trace.step("session", || {
            format!("{} in {}", hook.session.id, hook.project.root().display())
        });
        hook.report_problems(&hook.user_settings);
        Some(hook)
    }

    pub(super) fn settings_for(&self, project: &Project) -> Settings {
        let settings = self
            .user_settings
            .for_worktree(&project.home, &project.worktree);
        self.report_problems(&settings);
        settings
    }

    pub(super) fn locator(&self) -> Locator<'_> {
        Locator::new(&self.project, &self.user_settings)
    }

    pub(super) fn is_own_worktree(&self, project: &Project) -> bool {
        project.worktree.id == self.project.worktree.id
    }

    /// The event's actor in `project`, from this moment on.
    pub(super) fn join<'p>(
        &'p self,
        project: &'p Project,
        transaction: &mut Transaction<'_>,
    ) -> Participant<'p> {
        let participant = Participant::join(
            transaction,
            &self.session,
            self.event,
            &project.worktree.id,
            Timestamp::now(),
        );
        if self.has_moved && self.is_own_worktree(project) {
            participant.record_worktree(transaction);
        }
        participant
    }

    /// Traces a snapshot, and tells the person what it could not keep.
    pub(super) fn report_snapshot(&self, snapshot: &Snapshot<'_>) {
        self.trace.snapshot(snapshot);
        for notice in guard::unkept_notices(snapshot) {
            self.reporter.tell_once(&notice.topic, &notice.text);
        }
    }

    pub(super) fn report_failure(&self, error: &anyhow::Error) {
        self.trace.step("failure", || format!("{error:#}"));
        self.reporter.fail(error);
    }

    fn report_problems(&self, settings: &Settings) {
        for problem in &settings.problems {
            self.reporter
                .tell_once(problem, &format!("hookledger: {problem}"));
        }
    }
}

/// The worktree that the host now has the actor in, unless that is the one at `known_root`.
fn worktree_moved_to(event: &Event, known_root: &Path) -> Option<Worktree> {
    let base_dir = event.base_dir.as_deref()?;

    // Most sessions stay in the root, or in the subdirectory, where they began.
    let is_in_subdirectory = || base_dir.starts_with(known_root) && !base_dir.join(".git").exists();
    if base_dir == known_root || is_in_subdirectory() {
        return None;
    }
    Worktree::containing(base_dir).filter(|worktree| worktree.root != known_root)
}

/// `None` if a session must be minted, for a host that gives no id.
fn known_session(home: &Home, event: &Event) -> Option<SessionId> {
    match (&event.session, &event.kind) {
        (Some(id), _) => Some(SessionId::new(event.host, id)),
        (None, Kind::SessionStart(Source::Startup | Source::Clear)) => None,
        (None, _) => home.minted_session(event.host, &resolve(Path::new(&event.cwd))),
    }
}

fn is_skipped(settings: &Settings, worktree: &Worktree, cwd: &Path) -> bool {
    // Most users skip nothing, and then no path needs resolving.
    !settings.user.skip_projects.is_empty()
        && (settings.skips_worktree(worktree) || settings.skips(&resolve(cwd)))
}
