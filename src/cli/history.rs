//! `hookledger history`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::console;
use super::invocation::Invocation;
use crate::changes::Overview;
use crate::ledger::schema::Removal;
use crate::project::Project;
use crate::session::ActorNames;
use crate::undo::{Version, newest_versions};
use crate::util::path::RepoPath;
use crate::util::table::{BOLD, DIM, Table, YELLOW, paint};

const SHOWN_BY_DEFAULT: usize = 30;
const COLUMNS: [&str; 7] = ["VERSION", "WHEN", "PATH", "CHANGE", "AUTHOR", "CALL", ""];

/// List the versions of files, the newest first
#[derive(clap::Args)]
pub struct HistoryArgs {
    /// A file or a directory [default: the whole worktree]
    path: Option<PathBuf>,
    /// Show each change
    #[arg(long)]
    diff: bool,
    /// Only the newest N [default: 30, or all with --json]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

impl HistoryArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        let path = match &self.path {
            Some(path) => project.typed_path(&invocation.dir, path)?,
            None => RepoPath::default(),
        };
        let limit = invocation.listing_limit(self.limit, SHOWN_BY_DEFAULT);

        // One more than the limit tells whether there are older ones.
        let overview = Overview::take(&project)?;
        let wanted = limit.saturating_add(1);
        let mut versions = newest_versions(&overview.state, &project.worktree.id, &path, wanted)?;
        let has_older = versions.len() > limit;
        versions.truncate(limit);

        let names = ActorNames::new(&overview.state, overview.now);
        if invocation.json {
            let as_json = |version| self.as_json(&project, &names, version);
            return console::json_lines(versions.iter().map(as_json));
        }
        if versions.is_empty() && !has_older {
            return console::say(format!("No change to {path} is recorded."));
        }

        let mut table = Table::default();
        table.row(COLUMNS.map(|title| paint(BOLD, title)));
        for version in &versions {
            table.row(row(&project, &names, version));
            if self.diff {
                table.line(shown_diff(&project, version));
            }
        }
        if has_older {
            table.line(paint(DIM, "There are older ones; --limit shows more."));
        }
        console::print(table)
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
    if version.removal == Some(Removal::Discarded)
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
