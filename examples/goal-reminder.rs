//! A hook of your own: before a `git push`, remind the agent what the session was asked to do.
//!
//! Add the built program to `hooks.json` under `PreToolUse`, with the matcher `Bash`.

use hookledger::hook::{self, Hook, Program};
use hookledger::host::{Kind, Reply, Tool, ToolCall};
use hookledger::ledger::views::Session;

fn remind(hook: &Hook<'_>, reply: &mut Reply) -> anyhow::Result<()> {
    if let Kind::PreTool(ToolCall {
        tool: Tool::Shell(command),
        ..
    }) = &hook.event.kind
        && command.contains("git push")
    {
        let session: Session = hook.project.ledger.read()?.view(&hook.session);
        reply.context.extend(
            session
                .goal()
                .map(|goal| format!("This session's goal was {goal:?}.")),
        );
    }
    Ok(())
}

fn main() {
    hook::main(&Program {
        name: "goal-reminder",
        events: &["PreToolUse"],
        handle: remind,
    });
}
