//! `hookledger history`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::console;
use super::invocation::Invocation;
use crate::changes::Overview;
use crate::ledger::schema::Removal;
use crate::project::Project;
use crate::session::{ActorNames, names};
use crate::undo::{BackedUpChange, Version, backed_up_changes, newest_versions};
use crate::util::path::{RepoPath, friendly, friendly_from, resolve};
use crate::util::table::{BOLD, DIM, Table, YELLOW, paint};
use crate::util::text::{count, size};
use crate::util::time::Timestamp;

const SHOWN_BY_DEFAULT: usize = 30;
const COLUMNS: [&str; 7] = ["VERSION", "WHEN", "PATH", "CHANGE", "AUTHOR", "CALL", ""];

/// List the versions of files, the newest first
#[derive(clap::Args)]
pub struct HistoryArgs {
    /// A file or a directory [default: the whole worktree]
    path: Option<PathBuf>,
    /// Only this session's, by name or id
    #[arg(long, value_name = "S")]
    session: Option<String>,
    /// Show each change
    #[arg(long)]
    diff: bool,
    /// Only the newest N [default: 30, or all with --json]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

enum Change {
    Version(Box<Version>),
    BackedUp(BackedUpChange),
}

impl Change {
    fn at(&self) -> Timestamp {
        match self {
            Self::Version(version) => version.at,
            Self::BackedUp(change) => change.at,
        }
    }
}

impl HistoryArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        let limit = invocation.listing_limit(self.limit, SHOWN_BY_DEFAULT);
        let overview = Overview::take(&project)?;

        // One more than the limit tells whether there are older ones.
        let mut changes = self.changes(invocation, &overview, limit.saturating_add(1))?;
        let has_older = changes.len() > limit;
        changes.truncate(limit);

        let names = ActorNames::new(&overview.state, overview.now);
        if invocation.json {
            return console::json_lines(changes.iter().map(|change| match change {
                Change::Version(version) => self.as_json(&project, &names, version),
                Change::BackedUp(change) => backed_up_as_json(&project, &names, change),
            }));
        }
        if changes.is_empty() && !has_older {
            let path = friendly(self.path.as_deref().unwrap_or(Path::new(".")));
            return console::say(format!("No change to {path} is recorded."));
        }

        let mut table = Table::default();
        table.row(COLUMNS.map(|title| paint(BOLD, title)));
        for change in &changes {
            match change {
                Change::BackedUp(change) => table.row(backed_up_row(&project, &names, change)),
                Change::Version(version) => {
                    table.row(row(&project, &names, version));
                    if self.diff {
                        table.line(shown_diff(&project, version));
                    }
                }
            }
        }
        if has_older {
            table.line(paint(DIM, "There are older ones; -n shows more."));
        }
        console::print_paged(table)
    }

    /// The newest first. There may be more than `limit`.
    fn changes(
        &self,
        invocation: &Invocation,
        overview: &Overview<'_>,
        limit: usize,
    ) -> Result<Vec<Change>> {
        let project = overview.project;
        let typed = self.path.as_deref().unwrap_or(project.root());
        let in_project = project.typed_path(&invocation.dir, typed);
        let absolute = match &in_project {
            Ok(path) => path.under(project.root()),
            Err(_) => resolve(&invocation.dir.join(typed)),
        };

        // Without a path, what the project's sessions changed outside it is listed too.
        let whole_project = if self.path.is_none() {
            Some(project)
        } else {
            None
        };
        let owner = match &self.session {
            Some(name) => Some(names::find_actor(&overview.state, name)?),
            None => None,
        };
        let owner = owner.as_ref();
        let mut backed_up = backed_up_changes(&project.home, &absolute, whole_project)?;
        backed_up.retain(|change| owner.is_none_or(|owner| change.actor.same_owner(owner)));
        let versions = match in_project {
            Ok(path) => {
                newest_versions(&overview.state, &project.worktree.id, &path, owner, limit)?
            }
            Err(error) if backed_up.is_empty() => return Err(error),
            Err(_) => Vec::new(),
        };

        let mut changes: Vec<Change> = versions
            .into_iter()
            .map(|version| Change::Version(Box::new(version)))
            .collect();
        for change in backed_up {
            let position = changes.partition_point(|other| other.at() > change.at);
            changes.insert(position, Change::BackedUp(change));
        }
        Ok(changes)
    }

    fn as_json(&self, project: &Project, names: &ActorNames<'_>, version: &Version) -> Value {
        let lines = version.line_counts(project);
        let diff = if self.diff {
            version.redacted_diff(project)
        } else {
            None
        };

        json!({
            "at": version.at,
            "path": version.path,
            "version": version.after.map(|content| content.id()),
            "previous": version.before.map(|content| content.id()),
            "kept": version.is_kept(project),
            "session": version.author.actor.session.id,
            "author": names.author_name(&version.author),
            "uncertain": version.author.uncertain,
            "call": version.calls.first(),
            "added": lines.map(|lines| lines.added),
            "removed": lines.map(|lines| lines.removed),
            "fate": version.removal,
            "staged": version.staged,
            "diff": diff,
        })
    }
}

fn row(project: &Project, names: &ActorNames<'_>, version: &Version) -> [String; COLUMNS.len()] {
    let id = match version.after {
        Some(content) => content.short_id(),
        None => "-".into(),
    };
    let call = match version.calls.first() {
        Some(call) => call.short(),
        None => "-".into(),
    };

    [
        id,
        version.at.ago(names.now),
        version.path.to_string(),
        project.size_of_change(&version.path, version.before, version.after),
        names.author_name(&version.author),
        paint(DIM, call),
        remarks(project, version),
    ]
}

fn remarks(project: &Project, version: &Version) -> String {
    let mut remarks = Vec::new();
    if version.staged {
        remarks.push("in git's index".into());
    }
    if version.restored {
        remarks.push("restored".into());
    } else if version.removal == Some(Removal::Discarded)
        && let Some(discarded) = version.before
    {
        let remark = format!("removed uncommitted version {}", discarded.short_id());
        remarks.push(paint(YELLOW, remark));
    }
    if version.removal == Some(Removal::Stashed) {
        remarks.push("stashed".into());
    }
    if !version.is_kept(project) {
        remarks.push("not kept".into());
    }
    remarks.join("; ")
}

fn shown_diff(project: &Project, version: &Version) -> String {
    match version.redacted_diff(project) {
        Some(diff) => console::coloured_diff(&diff),
        None => paint(DIM, "(ignored, binary, large or no longer kept)\n"),
    }
}

/// It has every field of a version's row, so that a script needs no second case.
fn backed_up_as_json(project: &Project, names: &ActorNames<'_>, change: &BackedUpChange) -> Value {
    let path = match RepoPath::within(project.root(), &change.path) {
        Some(path) => json!(path),
        None => json!(change.path.to_string_lossy()),
    };
    json!({
        "at": change.at,
        "path": path,
        "version": null,
        "previous": null,
        "kept": true,
        "session": change.actor.session.id,
        "author": names.name(&change.actor),
        "uncertain": false,
        "call": change.call,
        "added": null,
        "removed": null,
        "fate": null,
        "staged": false,
        "diff": null,
        "backup": {"files": change.file_count, "bytes": change.bytes},
    })
}

fn backed_up_row(
    project: &Project,
    names: &ActorNames<'_>,
    change: &BackedUpChange,
) -> [String; COLUMNS.len()] {
    let what = if change.is_gone { "deleted" } else { "changed" };
    let held = format!(
        "its backup has {} ({})",
        count(change.file_count, "file"),
        size(change.bytes)
    );
    [
        "-".into(),
        change.at.ago(names.now),
        friendly_from(project.root(), &change.path),
        what.into(),
        names.name(&change.actor),
        paint(DIM, change.call.short()),
        paint(YELLOW, held),
    ]
}
