//! What `undo` and `redo` print.

use serde::Serialize;
use serde_json::{Value, json};

use crate::changes::{Overview, Turn};
use crate::cli::turns;
use crate::cooperate::actor_of_shell;
use crate::ledger::views::Ending;
use crate::session::{ActorNames, Roster};
use crate::undo::{
    Leftover, NamedConflict, PlannedFile, RestoreAction, Restored, TakeBack, size_of_change,
};
use crate::util::lines::OnConflict;
use crate::util::path::{RepoPath, friendly_from};
use crate::util::table::{BOLD, DIM, GREEN, RED, Table, YELLOW, paint};
use crate::util::text::count;

const SHOWN_ROWS: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Planned,
    /// For a conflict.
    Refused,
    Done {
        can_be_reversed: bool,
    },
}

#[derive(Serialize)]
struct FileRow {
    path: String,
    action: &'static str,
    /// For a file that gets another name.
    from: Option<String>,
    change: String,
    kept: Vec<String>,
}

pub struct UndoReport<'a> {
    overview: &'a Overview<'a>,
    names: ActorNames<'a>,
    plan: &'a TakeBack,
    pub progress: Progress,
    files: Vec<FileRow>,
    failures: Vec<Leftover>,
}

impl<'a> UndoReport<'a> {
    /// It must be made before the files change, since it measures them.
    pub fn new(overview: &'a Overview<'a>, plan: &'a TakeBack) -> Self {
        Self {
            overview,
            names: ActorNames::new(&overview.state, overview.now),
            plan,
            progress: Progress::Planned,
            files: plan.files.iter().map(|file| row(overview, file)).collect(),
            failures: Vec::new(),
        }
    }

    pub fn add_left_alone(&mut self, paths: &[RepoPath]) {
        self.failures.extend(paths.iter().map(|path| Leftover {
            what: path.to_string(),
            why: "it changed just now, or could not be written".into(),
        }));
    }

    pub fn add_backed_up(&mut self, restored: &Restored) {
        for file in &restored.files {
            let path = friendly_from(
                self.overview.project.root(),
                &file.path.under(file.worktree.root()),
            );
            if file.action == RestoreAction::Failed {
                self.failures.push(Leftover {
                    what: path,
                    why: file.notes.join("; "),
                });
            } else {
                self.files.push(FileRow {
                    path,
                    action: "restored",
                    from: None,
                    change: file.change.clone(),
                    kept: Vec::new(),
                });
            }
        }
    }

    fn leftovers(&self) -> Vec<&Leftover> {
        self.plan.leftovers.iter().chain(&self.failures).collect()
    }

    /// The other sessions among the turns' that are working just now.
    fn in_mid_turn(&self) -> Vec<String> {
        let state = &self.overview.state;
        let roster: Roster = state.view(&());
        let runner = actor_of_shell(state).session;
        let is_working = |turn: &&Turn| {
            let id = &turn.id.session;
            *id != runner
                && self.names.session(id).ending == Ending::MidTurn
                && roster
                    .get(id)
                    .is_some_and(|entry| entry.is_live(self.overview.now))
        };

        let mut working: Vec<String> = self
            .plan
            .turns
            .iter()
            .filter(is_working)
            .map(|turn| self.names.name(&turn.actor))
            .collect();
        working.sort();
        working.dedup();
        working
    }

    pub fn as_json(&self) -> Value {
        let turns: Vec<Value> = self
            .plan
            .turns
            .iter()
            .map(|turn| turns::as_json(turn, &self.names))
            .collect();
        json!({
            "done": matches!(self.progress, Progress::Done { .. }),
            "turns": turns,
            "files": self.files,
            "conflicts": self.plan.conflicts,
            "left": self.leftovers(),
            "working": self.in_mid_turn(),
        })
    }

    pub fn text(&self, on_conflict: Option<OnConflict>) -> String {
        let subcommand = if self.plan.is_redo() { "redo" } else { "undo" };
        let mut text = String::new();
        for turn in &self.plan.passed_over {
            let turn = turns::describe(turn, &self.names);
            text += &format!("Passed over {turn}, whose changes are no longer in the files.\n");
        }
        text += &self.heading();
        if self.progress == Progress::Refused {
            text += &conflicts_table(&self.plan.conflicts).to_string();
            text += &format!(
                "Nothing was changed. To go on all the same, add one of these to `hookledger {subcommand}`:\n  \
                 --conflicts keep     leave those lines as they are now\n  \
                 --conflicts revert   replace them too\n  \
                 --conflicts mark     write both, between conflict markers\n"
            );
            return text;
        }

        text += &self.files_table(on_conflict).to_string();
        text += &self.conflicts_passed(on_conflict);
        let heading = if self.plan.is_redo() {
            "Not done again:"
        } else {
            "Not taken back:"
        };
        text += &leftovers_text(heading, self.leftovers());
        for name in self.in_mid_turn() {
            text += &paint(
                YELLOW,
                format!("{name} is in the middle of a turn, and may write more."),
            );
            text += "\n";
        }
        text + &self.way_back()
    }

    /// What became of the conflicts, where the command went on all the same.
    fn conflicts_passed(&self, on_conflict: Option<OnConflict>) -> String {
        let of_lines = match on_conflict {
            Some(OnConflict::TakeWanted) => "Later lines that go too:",
            Some(OnConflict::Mark) => "Conflicts to resolve:",
            _ => "Later lines that stay as they are:",
        };
        let (lines, names): (Vec<_>, Vec<_>) = self
            .plan
            .conflicts
            .iter()
            .partition(|conflict| conflict.taken_name.is_none());

        let mut text = String::new();
        for (heading, conflicts) in [(of_lines, lines), ("Left as they are:", names)] {
            if !conflicts.is_empty() {
                text += &format!("{heading}\n{}", conflicts_table(conflicts));
            }
        }
        text
    }

    fn heading(&self) -> String {
        let verb = match (self.progress, self.plan.is_redo()) {
            (Progress::Done { .. }, false) if self.files.is_empty() => {
                "Found nothing to take back in"
            }
            (Progress::Done { .. }, true) if self.files.is_empty() => {
                "Found nothing to bring back in"
            }
            (Progress::Done { .. }, false) => "Took back",
            (Progress::Done { .. }, true) => "Brought back",
            (Progress::Planned, false) => "Would take back",
            (Progress::Planned, true) => "Would bring back",
            (Progress::Refused, false) => "Cannot take back",
            (Progress::Refused, true) => "Cannot bring back",
        };
        let described = |turn| turns::describe(turn, &self.names);
        match &self.plan.turns[..] {
            [turn] => format!("{} {}\n", paint(BOLD, verb), described(turn)),
            turns => {
                let rows = turns.iter().map(|turn| vec![described(turn)]);
                format!(
                    "{} {}:\n{}",
                    paint(BOLD, verb),
                    count(turns.len(), "turn"),
                    shortened(rows)
                )
            }
        }
    }

    fn files_table(&self, on_conflict: Option<OnConflict>) -> Table {
        shortened(self.files.iter().map(|file| {
            let colour = if file.action == "removed" {
                YELLOW
            } else {
                GREEN
            };
            let path = match &file.from {
                Some(from) => format!("{from} → {}", file.path),
                None => file.path.clone(),
            };
            let mut kept = file.kept.clone();
            if on_conflict == Some(OnConflict::TakeWanted) {
                let conflicts = self
                    .plan
                    .conflicts
                    .iter()
                    .filter(|conflict| conflict.path.as_str() == file.path);
                let losing: Vec<&String> =
                    conflicts.flat_map(|conflict| &conflict.authors).collect();
                kept.retain(|name| !losing.contains(&name));
            }
            let kept = match &kept[..] {
                [] => String::new(),
                names => format!("kept the lines of {}", names.join(" and ")),
            };
            vec![paint(colour, file.action), path, file.change.clone(), kept]
        }))
    }

    fn way_back(&self) -> String {
        match self.progress {
            Progress::Done { can_be_reversed: false } => {
                "This could not be recorded from here. `hookledger history` has the versions that it replaced.\n".into()
            }
            Progress::Done { .. } if self.files.is_empty() => "To go further back: hookledger undo\n".into(),
            Progress::Done { .. } if self.plan.is_redo() => format!("To take it back again: hookledger undo{}\n", self.session_flag()),
            Progress::Done { .. } => format!("To bring it back: hookledger redo{}\n", self.session_flag()),
            Progress::Planned | Progress::Refused => String::new(),
        }
    }

    /// Inside a session, a bare command would mean that session's work.
    fn session_flag(&self) -> String {
        let runner = actor_of_shell(&self.overview.state).session;
        match self.plan.turns.first() {
            Some(turn) if runner.is_agent() && runner != turn.id.session => {
                format!(" --session {}", self.names.session(&turn.id.session).name)
            }
            _ => String::new(),
        }
    }
}

fn conflicts_table<'a>(conflicts: impl IntoIterator<Item = &'a NamedConflict>) -> Table {
    let rows = conflicts
        .into_iter()
        .map(|conflict| vec![paint(RED, conflict.place()), conflict.cause()]);
    shortened(rows)
}

fn row(overview: &Overview<'_>, file: &PlannedFile) -> FileRow {
    let action = match (&file.current, &file.result) {
        (_, None) => "removed",
        (None, _) => "restored",
        _ if file.path != file.current_path => "renamed",
        _ => "changed",
    };
    FileRow {
        path: if file.result.is_some() {
            &file.path
        } else {
            &file.current_path
        }
        .to_string(),
        action,
        from: (action == "renamed").then(|| file.current_path.to_string()),
        change: match &file.result {
            Some(result) => size_of_change(overview.project, file.current.as_ref(), Some(result)),
            None => String::new(),
        },
        kept: file.kept.clone(),
    }
}

/// Empty if there are no `leftovers`.
pub fn leftovers_text<'a>(
    heading: &str,
    leftovers: impl IntoIterator<Item = &'a Leftover>,
) -> String {
    let rows = leftovers
        .into_iter()
        .map(|left| vec![left.what.clone(), left.why.clone()]);
    let table = shortened(rows);
    if table.is_empty() {
        String::new()
    } else {
        format!("{heading}\n{table}")
    }
}

fn shortened(mut rows: impl Iterator<Item = Vec<String>>) -> Table {
    let mut table = Table::indented();
    for row in rows.by_ref().take(SHOWN_ROWS) {
        table.row(row);
    }
    match rows.count() {
        0 => {}
        more => table.line(paint(
            DIM,
            format!("and {more} more; --json lists them all"),
        )),
    }
    table
}
