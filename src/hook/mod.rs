//! What happens on each event. There is one file per program; the rest is what they share.

mod export;
mod facts;
mod hazards;
mod impact;
mod orphans;
mod places;
pub mod post_tool;
pub mod pre_compact;
pub mod pre_tool;
mod process;
pub mod prompt;
pub mod session_start;
pub mod stop;
mod turn_end;
mod verdict;
mod visit;

use std::path::Path;

use anyhow::Result;
pub use process::main;
pub use visit::Visit;

use crate::host::{Event, Kind, Reply};
use crate::ledger::schema::Source;
use crate::ledger::{Home, SessionId};
use crate::project::Project;
use crate::settings::Settings;
use crate::util::env;
use crate::util::path::resolve;
use crate::worktree::Worktree;

/// A hook program. Each binary names only its own, and so links only what that needs.
pub struct Program {
    /// What follows `hookledger-` in its file name.
    pub name: &'static str,
    /// The host events that it answers. A payload without an event name is taken for the first.
    pub events: &'static [&'static str],
    pub handle: fn(&Hook<'_>, &mut Reply) -> Result<()>,
}

pub const PROGRAMS: [&Program; 6] = [
    &session_start::PROGRAM,
    &prompt::PROGRAM,
    &pre_tool::PROGRAM,
    &post_tool::PROGRAM,
    &stop::PROGRAM,
    &pre_compact::PROGRAM,
];

/// An event, and the project where its session began.
pub struct Hook<'a> {
    pub event: &'a Event,
    pub session: SessionId,
    pub project: Project,
    /// The user's settings alone; [`Self::settings_for`] adds a project's.
    pub user_settings: Settings,
}

impl Program {
    /// Handles one event. What is in `reply` holds even if this fails afterwards.
    pub fn run(&self, home: &Home, event: &Event, reply: &mut Reply) -> Result<()> {
        let is_ours =
            self.events.contains(&event.name.as_str()) && !matches!(event.kind, Kind::Other);
        if !is_ours || env::get(env::HOOKLEDGER_CHILD).is_some() {
            return Ok(());
        }
        Hook::open(home, event)?.map_or(Ok(()), |hook| {
            hook.report_problems(&hook.user_settings, reply);
            (self.handle)(&hook, reply)
        })
    }
}

/// Answers an event with whichever program it belongs to.
pub fn dispatch(home: &Home, event: &Event, reply: &mut Reply) -> Result<()> {
    PROGRAMS
        .iter()
        .try_for_each(|program| program.run(home, event, reply))
}

/// What the call of a tool event would read and write, for `hook --explain`.
pub fn effects(home: &Home, event: &Event) -> Result<Option<crate::shell::Effects>> {
    let (Kind::PreTool(call) | Kind::PostTool(call, _)) = &event.kind else {
        return Ok(None);
    };
    Ok(Hook::open(home, event)?.map(|hook| places::Intent::of(&hook, call).effects))
}

impl<'a> Hook<'a> {
    /// `None` in a project that the user has switched off.
    fn open(home: &Home, event: &'a Event) -> Result<Option<Self>> {
        let user_settings = Settings::of_user(home);
        let cwd = Path::new(&event.cwd);
        let begins = matches!(event.kind, Kind::SessionStart(source) if source != Source::Compact);
        let session = match &event.session {
            Some(id) => Some(SessionId::new(event.host, id)),
            None if matches!(
                event.kind,
                Kind::SessionStart(Source::Startup | Source::Clear)
            ) =>
            {
                None
            }
            None => home.minted_session(event.host, &resolve(cwd)),
        };
        let root = session
            .as_ref()
            .filter(|_| !begins)
            .and_then(|session| home.session_root(session));
        let root = root.filter(|root| root.exists() || !cwd.exists());
        let project = match &root {
            Some(root) => Project::new(home, Worktree::at(root)),
            None if begins => Project::new(home, Worktree::around(cwd)),
            None => Project::find(home, cwd),
        };
        let may_skip = !user_settings.user.skip_projects.is_empty();
        if may_skip
            && (user_settings.skips_worktree(&project.worktree)
                || user_settings.skips(&resolve(cwd)))
        {
            return Ok(None);
        }
        let session = session.map_or_else(|| home.mint_session(event.host, &resolve(cwd)), Ok)?;
        if root.is_none() {
            // If this cannot be written, neither can the ledger, and that is what gets reported.
            let _ = home.set_session_root(&session, &project.worktree.root);
        }
        Ok(Some(Self {
            event,
            session,
            project,
            user_settings,
        }))
    }

    pub fn settings_for(&self, project: &Project, reply: &mut Reply) -> Settings {
        let settings = self
            .user_settings
            .for_worktree(&project.home, &project.worktree);
        self.report_problems(&settings, reply);
        settings
    }

    fn report_problems(&self, settings: &Settings, reply: &mut Reply) {
        for problem in settings
            .problems
            .iter()
            .filter(|_| self.event.kind.takes_notice())
        {
            self.notify_once(
                format!("hookledger: {problem} The last good settings stay in force."),
                reply,
            );
        }
    }

    /// Tells the person, once in this session.
    pub fn notify_once(&self, notice: String, reply: &mut Reply) {
        if !reply.notices.contains(&notice) && self.project.home.is_first(&(&self.session, &notice))
        {
            reply.notices.push(notice);
        }
    }
}
