//! Who is behind a call of our MCP tools.

use serde::{Deserialize, Serialize};

use crate::host::McpCaller;
use crate::ledger::journal::Line;
use crate::ledger::{Actor, Body, Ledger, Record, View};

/// The actor that `caller` stands for; `None` if no hook saw the call.
pub fn mcp_actor(caller: McpCaller, ledger: &Ledger) -> Option<Actor> {
    match caller {
        McpCaller::Actor(actor) => Some(actor),
        McpCaller::Call(call) => {
            let Callers(callers) = ledger.read().ok()?.view(&());
            let (_, actor) = callers.into_iter().rfind(|(id, _)| *id == call)?;
            Some(actor)
        }
    }
}

/// Who made the latest calls of our MCP tools, for a host whose calls carry only their id.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Callers(pub Vec<(crate::ledger::CallId, Actor)>);

impl View for Callers {
    const NAME: &'static str = "callers";
    type Key = ();

    fn keys(record: &Record) -> Vec<()> {
        Vec::from_iter(matches!(record.body, Body::Caller).then_some(()))
    }

    fn may_concern((): &(), line: Line<'_>) -> bool {
        line.kind() == "caller"
    }

    fn apply(&mut self, (): &(), record: &Record) {
        crate::util::push_bounded(
            &mut self.0,
            (
                record.call.clone().unwrap_or_default(),
                record.actor.clone(),
            ),
            64,
        );
    }
}
