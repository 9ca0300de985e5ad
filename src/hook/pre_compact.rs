//! Before a compaction: the ledger already holds the task, so this only notes that it is owed back.

use anyhow::Result;

use super::background;
use super::context::Hook;
use super::program::Program;
use crate::host::Reply;
use crate::ledger::Body;

/// `hookledger-pre-compact`.
#[doc(hidden)]
pub const PRE_COMPACT: Program = Program {
    name: "pre-compact",
    events: &["PreCompact"],
    handle,
};

fn handle(hook: &Hook<'_>, _: &mut Reply) -> Result<()> {
    let project = &hook.project;
    hook.update(project, |transaction| {
        let participant = hook.join(project, transaction);
        if !participant.is_duplicate_event() {
            transaction.push(participant.event_record(Body::Compact));
        }
    });
    background::export_if_wanted(&project.home, hook.event, &hook.user_settings)
}
