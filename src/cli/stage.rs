//! `hookledger stage`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::console;
use super::invocation::Invocation;
use super::turns::WhoseWork;
use super::undo::leftovers_text;
use crate::changes::Overview;
use crate::session::ActorNames;
use crate::undo::{self, Staged};
use crate::util::table::Table;

/// Stage one session's uncommitted lines in git, and nobody else's
///
/// The files stay as they are. A `git commit` without -a and without paths then commits those lines.
#[derive(clap::Args)]
pub struct StageArgs {
    /// Only these files or directories
    paths: Vec<PathBuf>,
    #[command(flatten)]
    whose: WhoseWork,
    /// Show what would be staged, and stage nothing
    #[arg(long)]
    dry_run: bool,
}

impl StageArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        let overview = Overview::take(&project)?;
        let paths = invocation.repo_paths(&project, &self.paths)?;
        let owner = self
            .whose
            .owner(&overview.state)?
            .or_else(|| undo::latest_author(&overview));
        let owner =
            owner.context("nothing to stage: no agent has uncommitted changes in this worktree")?;

        let staged = undo::stage(&overview, &owner, &paths, self.dry_run)?;
        if invocation.json {
            return console::json(&staged);
        }
        let name = ActorNames::new(&overview.state, overview.now).session_name(&owner.session);
        console::print(self.render(&staged, &name))
    }

    fn render(&self, staged: &Staged, name: &str) -> String {
        let mut table = Table::indented();
        for file in &staged.files {
            let size = match file.lines {
                _ if file.deleted => "deleted".into(),
                Some(lines) => lines.to_string(),
                None => "binary".into(),
            };
            let left_out = match &file.left_out[..] {
                [] => String::new(),
                names => format!("without the lines of {}", names.join(" and ")),
            };
            table.row([file.path.to_string(), size, left_out]);
        }

        let heading = match (staged.files.is_empty(), self.dry_run) {
            (true, _) => format!("There are no more lines of {name} to stage."),
            (false, true) => format!("Would stage the lines of {name}:"),
            (false, false) => format!("Staged the lines of {name}:"),
        };
        let mut text = format!(
            "{heading}\n{table}{}",
            leftovers_text("Not staged:", &staged.left)
        );
        if !staged.files.is_empty() && !self.dry_run {
            text += "To commit what is staged: git commit, without -a and without paths\n";
        }
        text
    }
}
