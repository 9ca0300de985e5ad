//! The command for people. Each subcommand has a file, and is a thin face over the library.

mod acting;
mod allow;
mod check;
mod claim;
mod completions;
mod console;
mod consult;
mod context;
mod demo;
mod doctor;
mod exit;
mod export;
mod forget;
mod gc;
mod help;
mod history;
mod hook;
mod host_arg;
mod init;
mod install_hooks;
mod invocation;
mod log;
mod log_session;
mod mcp;
mod note;
mod report;
mod restore;
mod scope;
mod search;
mod send;
mod sessions;
mod show;
mod status;
mod story;
mod summarize;
mod sync;
mod task;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{FromArgMatches, Parser, Subcommand};

use self::invocation::Invocation;
use crate::ledger::{Access, Home};
use crate::util::path::{friendly, resolve};

/// Keeps coding agents that share a repository from losing work, colliding and forgetting.
#[derive(Parser)]
#[command(name = "hookledger", version)]
struct Cli {
    /// Act as if started in DIR
    #[arg(
        short = 'C',
        value_name = "DIR",
        global = true,
        help_heading = "Global options"
    )]
    dir: Option<PathBuf>,
    /// Where the ledger is [default: $HOOKLEDGER_HOME, or ~/.hookledger]
    #[arg(
        long,
        value_name = "DIR",
        global = true,
        help_heading = "Global options"
    )]
    home: Option<PathBuf>,
    /// Print JSON: one object, or one a line for listings
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    InstallHooks(install_hooks::Install),
    UninstallHooks(install_hooks::Uninstall),
    Doctor(doctor::Args),
    Demo(demo::Args),
    Completions(completions::Args),
    Status(status::Args),
    Log(log::Args),
    Context(context::Args),
    Hook(hook::Args),
    History(history::Args),
    Restore(restore::Args),
    Allow(allow::Args),
    Claim(claim::Claim),
    Release(claim::Release),
    Send(send::Args),
    Task(task::Args),
    Note(note::Args),
    LogSession(log_session::Args),
    Mcp(mcp::Args),
    Check(check::Args),
    Init(init::Args),
    Consult(consult::Args),
    Export(export::Args),
    Forget(forget::Args),
    Report(report::Args),
    Search(search::Args),
    Sessions(sessions::Args),
    Show(show::Args),
    Story(story::Args),
    Summarize(summarize::Args),
    Sync(sync::Args),
    Gc(gc::Args),
}

pub fn main() -> ExitCode {
    let cli =
        Cli::from_arg_matches(&help::command().get_matches()).unwrap_or_else(|error| error.exit());
    exit::finish(run(cli))
}

fn run(cli: Cli) -> Result<()> {
    let dir = std::path::absolute(cli.dir.unwrap_or_else(|| ".".into()))
        .context("the current directory is gone")?;
    ensure!(dir.is_dir(), "{} is not a directory", friendly(&dir));
    let home = match cli.home {
        Some(home) => Home::at(
            &std::path::absolute(home)?,
            Access::ReadOnly,
            crate::views::ALL,
        ),
        None => Home::from_env(Access::ReadOnly, crate::views::ALL)?,
    };
    let invocation = &Invocation {
        dir: resolve(&dir),
        home,
        json: cli.json,
    };
    match cli.command {
        Command::InstallHooks(args) => args.run(invocation),
        Command::UninstallHooks(args) => args.run(invocation),
        Command::Doctor(args) => args.run(invocation),
        Command::Demo(args) => args.run(),
        Command::Completions(args) => args.run(),
        Command::Status(args) => args.run(invocation),
        Command::Log(args) => args.run(invocation),
        Command::Context(args) => args.run(invocation),
        Command::Hook(args) => args.run(invocation),
        Command::History(args) => args.run(invocation),
        Command::Restore(args) => args.run(invocation),
        Command::Allow(args) => args.run(invocation),
        Command::Claim(args) => args.run(invocation),
        Command::Release(args) => args.run(invocation),
        Command::Send(args) => args.run(invocation),
        Command::Task(args) => args.run(invocation),
        Command::Note(args) => args.run(invocation),
        Command::LogSession(args) => args.run(invocation),
        Command::Mcp(args) => args.run(invocation),
        Command::Check(args) => args.run(invocation),
        Command::Init(args) => args.run(invocation),
        Command::Consult(args) => args.run(invocation),
        Command::Export(args) => args.run(invocation),
        Command::Forget(args) => args.run(invocation),
        Command::Report(args) => args.run(invocation),
        Command::Search(args) => args.run(invocation),
        Command::Sessions(args) => args.run(invocation),
        Command::Show(args) => args.run(invocation),
        Command::Story(args) => args.run(invocation),
        Command::Summarize(args) => args.run(invocation),
        Command::Sync(args) => args.run(invocation),
        Command::Gc(args) => args.run(invocation),
    }
}
