//! The command for people. Each subcommand has a file, in which it takes its arguments, calls the
//! library and prints. `commands.rs` lists them.

mod acting;
mod allow;
mod blame;
mod check;
mod claim;
mod commands;
mod completions;
mod console;
mod consult;
mod context;
mod demo;
mod diff;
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
mod keyboard;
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
mod show_commit;
mod stage;
mod status;
mod story;
mod summarize;
mod sync;
mod task;
mod turns;
mod undo;

use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use self::commands::CommandGroup;
use self::invocation::Invocation;
use crate::ledger::{Access, Home};
use crate::util::path::{friendly, resolve};
use crate::views;

/// Keeps coding agents that share a repository from losing work, colliding and forgetting.
#[derive(clap::Parser)]
#[command(name = "hookledger", version, next_help_heading = "Global options")]
struct GlobalOptions {
    /// Act as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    dir: Option<PathBuf>,
    /// Where the ledger is [default: $HOOKLEDGER_HOME, or ~/.hookledger]
    #[arg(long, value_name = "DIR", global = true)]
    home: Option<PathBuf>,
    /// Print JSON: one object, or one a line for listings
    #[arg(long, global = true)]
    json: bool,
}

pub fn main() -> ExitCode {
    let groups = commands::groups();
    let parser = parser(&groups);

    // After `--help` or a usage error, clap ends the process here.
    let matches = parser.clone().get_matches();
    exit::finish(run(&groups, parser, &matches))
}

fn parser(groups: &[CommandGroup]) -> clap::Command {
    let commands = groups.iter().flat_map(|group| &group.commands);
    GlobalOptions::command()
        .subcommands(commands.map(|command| command.definition.clone()))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .help_template(help::template(groups))
}

fn run(groups: &[CommandGroup], parser: clap::Command, matches: &ArgMatches) -> Result<()> {
    let options = GlobalOptions::from_arg_matches(matches)?;
    let invocation = Invocation {
        dir: working_dir(options.dir)?,
        home: read_only_home(options.home)?,
        json: options.json,
        parser,
    };

    for command in groups.iter().flat_map(|group| &group.commands) {
        if let Some(arguments) = matches.subcommand_matches(command.definition.get_name()) {
            return (command.run)(arguments, &invocation);
        }
    }
    unreachable!("clap requires one of the listed subcommands")
}

fn working_dir(given: Option<PathBuf>) -> Result<PathBuf> {
    let dir = given.unwrap_or_else(|| ".".into());
    let dir = path::absolute(dir).context("the current directory is gone")?;
    ensure!(dir.is_dir(), "{} is not a directory", friendly(&dir));
    Ok(resolve(&dir))
}

fn read_only_home(given: Option<PathBuf>) -> Result<Home> {
    match given {
        Some(dir) => Ok(Home::at(
            &path::absolute(dir)?,
            Access::ReadOnly,
            views::ALL,
        )),
        None => Home::from_env(Access::ReadOnly, views::ALL),
    }
}
