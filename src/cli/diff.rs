//! `hookledger diff`.

use anyhow::Result;
use serde_json::{Value, json};

use super::console;
use super::invocation::Invocation;
use super::turns::{self, WhichTurns, no_turn_left};
use super::undo::leftovers_text;
use crate::changes::Overview;
use crate::host;
use crate::project::Project;
use crate::session::ActorNames;
use crate::undo::{PatchReader, PlannedFile, TakeBack, count_lines};
use crate::util::lines::OnConflict;
use crate::util::table::{BOLD, Table, paint, without_colour};
use crate::util::text::count;
use crate::worktree::diff::LineCounts;

/// Show what an agent's last turn changed, which is what undo would take back
///
/// Piped, the output is a patch that `git apply -R` accepts, unless secrets had to be redacted.
#[derive(clap::Args)]
pub struct DiffArgs {
    #[command(flatten)]
    which: WhichTurns,
    /// Only count the lines of each file
    #[arg(long)]
    stat: bool,
}

impl DiffArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        let overview = Overview::take(&project)?;
        let names = ActorNames::new(&overview.state, overview.now);
        let request = self
            .which
            .request(invocation, &overview, OnConflict::KeepCurrent)?;

        let Some(plan) = TakeBack::undo(&overview, &request)? else {
            console::complain(&format!("hookledger: {}.", no_turn_left(&request, &names)));
            if invocation.json {
                console::json(&json!({"turns": [], "files": [], "conflicts": [], "left": []}))?;
            }
            return Ok(());
        };
        if invocation.json {
            return console::json(&self.as_json(&project, &plan, &names)?);
        }

        let heading: String = plan
            .turns
            .iter()
            .map(|turn| paint(BOLD, turns::describe(turn, &names)) + "\n")
            .collect();
        let remarks = remarks(&plan);
        if self.stat {
            return console::print_paged(format!("{heading}{}{remarks}", stat(&project, &plan)));
        }
        if console::is_interactive() {
            let patch = patch(&project, &plan, PatchReader::PersonOrModel)?;
            let patch = console::coloured_diff(&String::from_utf8_lossy(&patch));
            return console::print_paged(format!("{heading}{patch}{remarks}"));
        }

        console::complain(without_colour(&(heading + &remarks)).trim_end());
        console::print_bytes(&patch(&project, &plan, reader_of_pipe())?)
    }

    fn as_json(&self, project: &Project, plan: &TakeBack, names: &ActorNames<'_>) -> Result<Value> {
        let mut files = Vec::new();
        for file in &plan.files {
            let lines = lines_of(project, file);
            let patch = if self.stat || file.ignored {
                None
            } else {
                Some(
                    String::from_utf8_lossy(&file.patch(project, PatchReader::PersonOrModel)?)
                        .into_owned(),
                )
            };
            files.push(json!({
                "path": file.current_path,
                "added": lines.map(|lines| lines.added),
                "removed": lines.map(|lines| lines.removed),
                "diff": patch,
            }));
        }

        let turns: Vec<Value> = plan
            .turns
            .iter()
            .map(|turn| turns::as_json(turn, names))
            .collect();
        Ok(
            json!({"turns": turns, "files": files, "conflicts": plan.conflicts, "left": plan.leftovers}),
        )
    }
}

/// What a command prints inside a session reaches its model.
fn reader_of_pipe() -> PatchReader {
    if host::actors_from_env().is_empty() {
        PatchReader::Git
    } else {
        PatchReader::PersonOrModel
    }
}

fn patch(project: &Project, plan: &TakeBack, reader: PatchReader) -> Result<Vec<u8>> {
    let mut patch = Vec::new();
    for file in plan.files.iter().filter(|file| !file.ignored) {
        patch.extend(file.patch(project, reader)?);
    }
    Ok(patch)
}

fn lines_of(project: &Project, file: &PlannedFile) -> Option<LineCounts> {
    count_lines(project, file.result.as_ref(), file.current.as_ref())
}

fn stat(project: &Project, plan: &TakeBack) -> Table {
    let mut table = Table::indented();
    let mut total = LineCounts::default();
    for file in &plan.files {
        let lines = lines_of(project, file);
        total += lines.unwrap_or_default();
        table.row([
            file.current_path.to_string(),
            lines.map_or("binary".into(), |lines| lines.to_string()),
        ]);
    }
    table.row([count(plan.files.len(), "file"), total.to_string()]);
    table
}

/// What the patch does not show.
fn remarks(plan: &TakeBack) -> String {
    let mut text = String::new();
    for conflict in &plan.conflicts {
        text += &format!(
            "Left out, and a conflict for undo: {}, {}\n",
            conflict.place(),
            conflict.cause()
        );
    }
    let unshown = plan.files.iter().filter(|file| file.ignored).count() + plan.backed_up_count();
    if unshown > 0 {
        text += &format!(
            "Not shown: {} that git ignores or does not have.\n",
            count(unshown, "file")
        );
    }
    text + &leftovers_text("Undo would not take back:", &plan.leftovers)
}
