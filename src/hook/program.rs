//! What a hook program is, and how it answers one event.

use std::path::Path;

use anyhow::Result;

use super::context::Hook;
use super::reporter::Reporter;
use super::trace::Trace;
use crate::host::{Event, Kind, Reply};
use crate::ledger::Home;
use crate::settings::Settings;
use crate::util::env;

/// A hook program. Each binary names only its own, and so links only what that one needs.
pub struct Program {
    /// What follows `hookledger-` in its messages and its usage text.
    pub name: &'static str,
    /// The events that it answers. A payload without an event name is taken for the first.
    pub events: &'static [&'static str],
    /// Fills in the reply. An error is logged and shown to the person once, and whatever is in
    /// the reply by then is still sent.
    pub handle: fn(&Hook<'_>, &mut Reply) -> Result<()>,
}

impl Program {
    pub(super) fn answers(&self, event: &Event) -> bool {
        // The Codex that `consult` starts is no session of the user's.
        let is_our_child = env::get(env::HOOKLEDGER_CHILD).is_some();
        self.events.contains(&event.name.as_str())
            && !matches!(event.kind, Kind::Other)
            && !is_our_child
    }

    /// Runs the handler. Notices of trouble on the way are left with `reporter`.
    pub(super) fn run(&self, home: &Home, event: &Event, reporter: &Reporter) -> Reply {
        let settings = Settings::of_user(home);
        let trace = Trace::start(home, self.name, &settings);
        trace.step("event", || {
            let call = match &event.kind {
                Kind::PreTool(call) | Kind::PostTool(call, _) => {
                    format!(", call {}", call.id.short())
                }
                _ => String::new(),
            };
            format!("{} from {} in {}{call}", event.name, event.host, event.cwd)
        });
        let Some(hook) = Hook::open(home, event, settings, reporter, &trace) else {
            trace.step("skipped", || "the project is under skip_projects".into());
            return Reply::default();
        };

        hook.project
            .withheld
            .include_settings_of(Path::new(&event.cwd));

        let mut reply = Reply::default();
        if let Err(error) = (self.handle)(&hook, &mut reply) {
            hook.report_failure(&error);
            // A turn is never made to go on by a hook that has failed.
            if matches!(event.kind, Kind::Stop { .. }) {
                reply.objections.clear();
            }
        }
        trace.step("reply", || {
            reply
                .encode(Some(event))
                .unwrap_or_else(|| "nothing to say".into())
        });
        reply
    }
}
