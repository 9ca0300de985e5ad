//! PreCompact: the ledger already holds the task, so this only notes that it is owed back.

use anyhow::Result;

use super::{Hook, Program};
use crate::host::Reply;
use crate::ledger::Body;

pub const PROGRAM: Program = Program {
    name: "pre-compact",
    events: &["PreCompact"],
    handle,
};

fn handle(hook: &Hook<'_>, _: &mut Reply) -> Result<()> {
    let mut transaction = hook.project.ledger.begin()?;
    let visit = hook.visit(&hook.project, &mut transaction);
    if !visit.is_repeat() {
        transaction.push(visit.event_record(Body::Compact));
    }
    transaction.commit().and_then(|()| hook.export())
}
