//! `hookledger restore`.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::console;
use super::exit::succeed_if;
use super::invocation::Invocation;
use crate::changes::Overview;
use crate::project::Project;
use crate::undo::{self, RestoreAction, Restored};
use crate::util::path::{friendly_from, resolve_parent};
use crate::util::table::{DIM, GREEN, RED, Table, YELLOW, paint};
use crate::util::text::count;

const SHOWN_PLAIN_FILES: usize = 50;

/// Put files back as they were before a call, or to a version
///
/// `hookledger history PATH` lists the calls and the versions.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true))]
pub struct RestoreArgs {
    /// Files or directories [default: those that the call changed]
    paths: Vec<PathBuf>,
    /// The call, by the host's id or the short one that `history` and `log` print
    #[arg(long, value_name = "CALL", group = "source")]
    before: Option<String>,
    /// The version of one file, as `history` prints it
    #[arg(long, value_name = "V", group = "source", requires = "paths")]
    version: Option<String>,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl RestoreArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let absolute = |path| resolve_parent(&invocation.dir.join(path));
        let paths: Vec<PathBuf> = self.paths.iter().map(absolute).collect();
        let project = undo::project_for(invocation.project(), &paths);

        let restored = self.restore(invocation, &project, &paths)?;

        if invocation.json {
            console::json(&restored)?;
        } else {
            console::print(render(&project, &restored, self.dry_run))?;
        }
        let files = &restored.files;
        succeed_if(
            files
                .iter()
                .all(|file| file.action != RestoreAction::Failed),
        )
    }

    fn restore(
        &self,
        invocation: &Invocation,
        project: &Project,
        paths: &[PathBuf],
    ) -> Result<Restored> {
        let state = Overview::take(project)?.state;
        if let Some(call) = &self.before {
            return undo::restore_before(project, &state, call, paths, self.dry_run);
        }

        let (Some(version), [path]) = (&self.version, paths) else {
            bail!("--version takes exactly one file");
        };
        let path = project.typed_path(&invocation.dir, path)?;
        undo::restore_version(project, &state, &path, version, self.dry_run)
    }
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
