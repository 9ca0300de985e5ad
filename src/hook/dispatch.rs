//! Answering any event in this process, for `hookledger hook` and the demo.

use anyhow::Result;

use super::program::Program;
use super::reporter::Reporter;
use super::{post_tool, pre_compact, pre_tool, prompt, session_start, stop};
use crate::changes::Intent;
use crate::host::{Event, Kind, Reply};
use crate::ledger::Home;
use crate::project::Project;
use crate::shell::Effects;

const PROGRAMS: [&Program; 6] = [
    &session_start::SESSION_START,
    &prompt::PROMPT,
    &pre_tool::PRE_TOOL,
    &post_tool::POST_TOOL,
    &stop::STOP,
    &pre_compact::PRE_COMPACT,
];

/// Answers an event with whichever program it belongs to.
pub(crate) fn dispatch(home: &Home, event: &Event, reply: &mut Reply) -> Result<()> {
    let Some(program) = PROGRAMS.iter().find(|program| program.answers(event)) else {
        return Ok(());
    };
    let mut reporter = Reporter::new(home, program.name, Some(event));
    reporter.is_dry_run = !home.is_writable();
    *reply = program.run(home, event, &reporter);
    reply.notices.extend(reporter.take_notices());
    Ok(())
}

/// What the call of a tool event would read and write, for `hook --explain`.
pub(crate) fn effects(home: &Home, event: &Event) -> Result<Option<Effects>> {
    let (Kind::PreTool(call) | Kind::PostTool(call, _)) = &event.kind else {
        return Ok(None);
    };
    let project = Project::find(home, event.cwd.as_ref());
    Ok(Some(
        Intent::of(&call.tool, &event.cwd, &project.worktree).effects,
    ))
}
