//! `hookledger restore`.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::console;
use super::exit::succeed_if;
use super::invocation::Invocation;
use super::turns::ConflictSide;
use crate::changes::Overview;
use crate::project::Project;
use crate::undo::{self, RestoreAction, RestoreOptions, Restored};
use crate::util::path::{friendly_from, resolve_parent};
use crate::util::table::{BOLD, DIM, GREEN, RED, Table, YELLOW, paint};
use crate::util::text::{code, count, list};

const SHOWN_PLAIN_FILES: usize = 50;
const POINTS_BY_DEFAULT: usize = 15;

/// Take back one call, or put a file back to a version
///
/// Lines that others wrote later stay. With no arguments, it lists the latest calls that changed
/// files. `hookledger history PATH` lists a file's versions.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source"))]
pub struct RestoreArgs {
    /// Files or directories [default: those that the call changed]
    paths: Vec<PathBuf>,
    /// The call, by the host's id or the short one that `history` and `log` print
    #[arg(long, value_name = "CALL", group = "source")]
    before: Option<String>,
    /// The version of one file, as `history` prints it. The whole file goes back.
    #[arg(long, value_name = "V", group = "source", requires = "paths")]
    version: Option<String>,
    /// Put back whole files, without anyone's later lines
    #[arg(long, requires = "source")]
    whole: bool,
    /// Where someone has changed the same lines since [default: leave that file alone]
    #[arg(
        long,
        value_name = "SIDE",
        requires = "before",
        conflicts_with = "whole"
    )]
    conflicts: Option<ConflictSide>,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// List only the latest N calls [default: 15]
    #[arg(short = 'n', long, value_name = "N", conflicts_with = "source")]
    limit: Option<usize>,
}

impl RestoreArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        if self.before.is_none() && self.version.is_none() {
            if let Some(path) = self.paths.first() {
                let advice = format!(
                    "say how far back, with --before CALL or --version V; `hookledger history {}` lists both\n",
                    path.display()
                );
                clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, advice).exit();
            }
            return list_points(invocation, self.limit.unwrap_or(POINTS_BY_DEFAULT));
        }

        let absolute = |path| resolve_parent(&invocation.dir.join(path));
        let paths: Vec<PathBuf> = self.paths.iter().map(absolute).collect();
        let mut project = undo::project_for(invocation.project(), &paths);
        if !self.dry_run {
            project = project.writable_if_possible();
        }

        let restored = self.restore(invocation, &Overview::take(&project)?, &paths)?;

        if invocation.json {
            console::json(&restored)?;
        } else {
            console::print(render(&project, &restored, self.dry_run))?;
        }
        let mut files = restored.files.iter();
        succeed_if(files.all(|file| file.action != RestoreAction::Failed))
    }

    fn restore(
        &self,
        invocation: &Invocation,
        overview: &Overview<'_>,
        paths: &[PathBuf],
    ) -> Result<Restored> {
        if let Some(call) = &self.before {
            let options = RestoreOptions {
                whole: self.whole,
                on_conflict: self.conflicts.map(Into::into),
                dry_run: self.dry_run,
            };
            return undo::restore_before(overview, call, paths, options);
        }

        let (Some(version), [path]) = (&self.version, paths) else {
            bail!("--version takes exactly one file");
        };
        let path = overview.project.typed_path(&invocation.dir, path)?;
        undo::restore_version(overview, &path, version, self.dry_run)
    }
}

fn list_points(invocation: &Invocation, limit: usize) -> Result<()> {
    let project = invocation.project();
    let overview = Overview::take(&project)?;
    let points = undo::restore_points(&overview, limit)?;
    if invocation.json {
        return console::json_lines(&points);
    }
    if points.is_empty() {
        return console::say("No call has changed a file in this worktree.");
    }

    let mut table = Table::default();
    table.row(["CALL", "WHEN", "WHO", "WHAT", "FILES"].map(|title| paint(BOLD, title)));
    for point in points {
        let what = point
            .command
            .map_or("an edit".into(), |command| code(&command, 40));
        table.row([
            point.call.short(),
            point.at.ago(overview.now),
            point.author,
            what,
            list(&point.files, 3),
        ]);
    }
    table.line("To take one back: hookledger restore --before CALL");
    console::print_paged(table)
}

pub(super) fn render(project: &Project, restored: &Restored, dry_run: bool) -> Table {
    let mut table = Table::default();
    let mut plain_files = 0;
    for file in &restored.files {
        // A dataset has thousands of files, among which a failure or a note would be missed.
        if file.action == RestoreAction::Restored && file.notes.is_empty() {
            plain_files += 1;
            if plain_files > SHOWN_PLAIN_FILES {
                continue;
            }
        }

        let action = action_label(file.action, dry_run);
        let path = friendly_from(project.root(), &file.path.under(file.worktree.root()));
        table.row([action, path, file.change.clone(), file.notes.join("; ")]);
    }

    if plain_files > SHOWN_PLAIN_FILES {
        let more = count(plain_files - SHOWN_PLAIN_FILES, "more file");
        table.row([action_label(RestoreAction::Restored, dry_run), more]);
    }
    if restored.files.is_empty() {
        table.line("No change by that call is recorded, so there is nothing to restore.");
    }
    if let Some(call) = &restored.undo {
        table.line(format!("To undo this: hookledger restore --before {call}"));
    }
    table
}

fn action_label(action: RestoreAction, dry_run: bool) -> String {
    match action {
        RestoreAction::Restored if dry_run => "would restore".into(),
        RestoreAction::Restored => paint(GREEN, "restored"),
        RestoreAction::Removed if dry_run => "would remove".into(),
        RestoreAction::Removed => paint(YELLOW, "removed"),
        RestoreAction::Unchanged => paint(DIM, "unchanged"),
        RestoreAction::Failed => paint(RED, "not restored"),
    }
}
