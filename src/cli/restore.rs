use std::path::PathBuf;

use anyhow::{Result, bail};

use super::console;
use super::exit::succeed_if;
use super::invocation::Invocation;
use crate::changes::Overview;
use crate::project::Project;
use crate::undo::{self, Action, Restored};
use crate::util::path::{friendly, resolve_parent};
use crate::util::table::{DIM, GREEN, RED, Table, YELLOW, paint};

/// Put files back as they were before a call, or to a version
///
/// `hookledger history PATH` lists the calls and the versions.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true))]
pub struct Args {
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

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let paths: Vec<PathBuf> = self
            .paths
            .iter()
            .map(|path| resolve_parent(&invocation.dir.join(path)))
            .collect();
        let mut project = invocation.project();
        if let Some(elsewhere) = paths
            .first()
            .filter(|path| !path.starts_with(&project.worktree.root))
            .and_then(|path| path.parent())
        {
            project = Some(Project::find(&invocation.home, elsewhere))
                .filter(|other| other.ledger.exists())
                .unwrap_or(project);
        }
        let state = Overview::take(&project)?.state;
        let locate = |path: &PathBuf| {
            Ok((
                project.worktree.id.clone(),
                project.typed_path(&invocation.dir, path)?,
            ))
        };
        let wanted = match (&self.before, &self.version, &paths[..]) {
            (Some(call), ..) => undo::before_call(&state, call, &paths, locate)?,
            (_, Some(version), [path]) => {
                vec![undo::of_version(
                    &state,
                    &project.worktree.id,
                    &locate(path)?.1,
                    version,
                )?]
            }
            _ => bail!("--version takes exactly one file"),
        };
        let restored = undo::restore(&project, wanted, self.dry_run)?;
        if invocation.json {
            console::json(&restored)
        } else {
            console::print(render(&project, &restored, self.dry_run))
        }?;
        succeed_if(
            restored
                .files
                .iter()
                .all(|file| file.action != Action::Failed),
        )
    }
}

pub(super) fn render(project: &Project, restored: &Restored, dry_run: bool) -> Table {
    let mut table = Table::default();
    for file in &restored.files {
        let action = match (file.action, dry_run) {
            (Action::Restored, false) => paint(GREEN, "restored"),
            (Action::Restored, true) => "would restore".into(),
            (Action::Removed, false) => paint(YELLOW, "removed"),
            (Action::Removed, true) => "would remove".into(),
            (Action::Unchanged, _) => paint(DIM, "unchanged"),
            (Action::Failed, _) => paint(RED, "not restored"),
        };
        let path = if file.worktree == project.worktree.id {
            file.path.to_string()
        } else {
            friendly(&file.path.under(file.worktree.root()))
        };
        table.row([action, path, file.change.clone(), file.notes.join("; ")]);
    }
    if restored.files.is_empty() {
        table.line("No change by that call is recorded, so there is nothing to restore.");
    }
    restored
        .undo
        .iter()
        .for_each(|call| table.line(format!("To undo this: hookledger restore --before {call}")));
    table
}
