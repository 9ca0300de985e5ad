//! The list of subcommands. The parser, the grouped help and the dispatch all come from it.

use anyhow::Result;
use clap::ArgMatches;

use super::invocation::Invocation;
use super::{
    allow, blame, check, claim, completions, consult, context, demo, diff, doctor, export, forget,
    gc, history, hook, init, install_hooks, log, log_session, mcp, note, report, restore, search,
    send, sessions, show, stage, status, story, summarize, sync, task, undo,
};

/// Every subcommand, in the order and under the headings of `--help`.
pub(super) fn groups() -> Vec<CommandGroup> {
    vec![
        CommandGroup {
            heading: "Set up",
            commands: vec![
                command("install-hooks", install_hooks::InstallArgs::run),
                command("uninstall-hooks", install_hooks::UninstallArgs::run),
                command("doctor", doctor::DoctorArgs::run),
                command("init", init::InitArgs::run),
                command("demo", demo::DemoArgs::run),
                command("completions", completions::CompletionsArgs::run),
            ],
        },
        CommandGroup {
            heading: "See",
            commands: vec![
                command("status", status::StatusArgs::run),
                command("log", log::LogArgs::run),
                command("context", context::ContextArgs::run),
                command("hook", hook::HookArgs::run),
            ],
        },
        CommandGroup {
            heading: "Review and take back",
            commands: vec![
                command("diff", diff::DiffArgs::run),
                command("blame", blame::BlameArgs::run),
                command("stage", stage::StageArgs::run),
                command("undo", undo::UndoArgs::run),
                command("redo", undo::RedoArgs::run),
            ],
        },
        CommandGroup {
            heading: "Protect",
            commands: vec![
                command("history", history::HistoryArgs::run),
                command("restore", restore::RestoreArgs::run),
                command("allow", allow::AllowArgs::run),
                command("check", check::CheckArgs::run),
            ],
        },
        CommandGroup {
            heading: "Cooperate",
            commands: vec![
                command("claim", claim::ClaimArgs::run),
                command("release", claim::ReleaseArgs::run),
                command("send", send::SendArgs::run),
                command("task", task::TaskArgs::run),
                command("note", note::NoteArgs::run),
                command("log-session", log_session::LogSessionArgs::run),
                command("mcp", mcp::McpArgs::run),
            ],
        },
        CommandGroup {
            heading: "Look back",
            commands: vec![
                command("sessions", sessions::SessionsArgs::run),
                command("search", search::SearchArgs::run),
                command("show", show::ShowArgs::run),
                command("export", export::ExportArgs::run),
                command("report", report::ReportArgs::run),
                command("summarize", summarize::SummarizeArgs::run),
                command("story", story::StoryArgs::run),
            ],
        },
        CommandGroup {
            heading: "Use Codex",
            commands: vec![
                command("consult", consult::ConsultArgs::run),
                command("sync", sync::SyncArgs::run),
            ],
        },
        CommandGroup {
            heading: "Clean up",
            commands: vec![
                command("forget", forget::ForgetArgs::run),
                command("gc", gc::GcArgs::run),
            ],
        },
    ]
}

pub(super) struct CommandGroup {
    pub heading: &'static str,
    pub commands: Vec<CommandEntry>,
}

pub(super) struct CommandEntry {
    pub definition: clap::Command,
    pub run: Box<RunCommand>,
}

type RunCommand = dyn Fn(&ArgMatches, &Invocation) -> Result<()>;

/// A subcommand whose flags and help come from `A`, the type that `run` takes.
fn command<A: clap::Args + 'static>(
    name: &'static str,
    run: fn(A, &Invocation) -> Result<()>,
) -> CommandEntry {
    CommandEntry {
        definition: A::augment_args(clap::Command::new(name)),
        run: Box::new(move |matches, invocation| run(A::from_arg_matches(matches)?, invocation)),
    }
}
