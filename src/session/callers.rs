//! Who is behind a call of our MCP tools.

use serde::{Deserialize, Serialize};

use crate::host::McpCaller;
use crate::ledger::journal::Line;
use crate::ledger::{Actor, Body, CallId, Ledger, Record, View};
use crate::util::push_bounded;

const MAX_CALLS: usize = 64;

/// The actor that `caller` stands for. `None` if no hook is known to have seen the call.
pub fn mcp_actor(caller: McpCaller, ledger: &Ledger) -> Option<Actor> {
    match caller {
        McpCaller::Actor(actor) => Some(actor),
        McpCaller::Call(call) => {
            // The tool reads the ledger next, and reports it if that fails.
            let Callers(callers) = ledger.read().ok()?.view(&());
            let (_, actor) = callers.into_iter().rfind(|(id, _)| *id == call)?;
            Some(actor)
        }
    }
}

/// Who made the latest calls of our MCP tools, for a host whose calls carry only their id.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Callers(Vec<(CallId, Actor)>);

impl View for Callers {
    const NAME: &'static str = "callers";
    type Key = ();

    fn keys(record: &Record) -> Vec<()> {
        match record.body {
            Body::Caller => vec![()],
            _ => Vec::new(),
        }
    }

    fn may_concern((): &(), line: Line<'_>) -> bool {
        line.kind() == "caller"
    }

    fn apply(&mut self, (): &(), record: &Record) {
        let call = record.call.clone().unwrap_or_default();
        push_bounded(&mut self.0, (call, record.actor.clone()), MAX_CALLS);
    }
}
