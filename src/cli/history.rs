use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::console;
use super::invocation::Invocation;
use crate::changes::Overview;
use crate::ledger::schema::Removal;
use crate::project::Project;
use crate::session::ActorNames;
use crate::undo::{Version, versions};
use crate::util::redact::redact;
use crate::util::table::{BOLD, DIM, Table, YELLOW, paint};
use crate::worktree::{Content, Store, diff};

const SHOWN_BY_DEFAULT: usize = 30;

/// List the versions of files, the newest first
#[derive(clap::Args)]
pub struct Args {
    /// A file or a directory [default: the whole worktree]
    path: Option<PathBuf>,
    /// Show each change
    #[arg(long)]
    diff: bool,
    /// Only the newest N [default: 30, or all with --json]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

fn is_kept(project: &Project, content: Content) -> bool {
    content.store == Store::Git || content.version().is_some_and(|id| project.versions.has(id))
}

fn both_sides(project: &Project, version: &Version) -> Option<(Vec<u8>, Vec<u8>)> {
    project
        .small_bytes(&version.path, version.before)
        .zip(project.small_bytes(&version.path, version.after))
}

/// An ignored file is often one of secrets, so its lines are never shown.
fn diff_of(project: &Project, version: &Version) -> Option<String> {
    let (before, after) = both_sides(project, version)
        .filter(|_| !version.ignored && !project.worktree.is_ignored(&version.path, false))?;
    // Each side whole, since a hunk may hold only the middle of a private key.
    let [before, after] =
        [before, after].map(|bytes| redact(&String::from_utf8_lossy(&bytes)).into_owned());
    diff::unified(before.as_bytes(), after.as_bytes())
}

fn remark(project: &Project, version: &Version) -> String {
    let replaced = version
        .before
        .filter(|_| version.removal == Some(Removal::Discarded));
    let remarks = [
        version.staged.then(|| "in git's index".to_owned()),
        replaced.map(|content| {
            paint(
                YELLOW,
                format!("removed uncommitted version {}", content.short_id()),
            )
        }),
        (version.removal == Some(Removal::Stashed)).then(|| "stashed".to_owned()),
        version
            .after
            .filter(|content| !is_kept(project, *content))
            .map(|_| "not kept".to_owned()),
    ];
    remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = &invocation.project();
        let path = self
            .path
            .as_ref()
            .map(|path| project.typed_path(&invocation.dir, path))
            .transpose()?
            .unwrap_or_default();
        let limit = self.limit.unwrap_or(if invocation.json {
            usize::MAX
        } else {
            SHOWN_BY_DEFAULT
        });
        let (overview, mut found) = (Overview::take(project)?, Vec::new());
        versions(&overview.state, &project.worktree.id, &path, |version| {
            found.push(version);
            found.len() <= limit
        })?;
        let (who, shown) = (
            ActorNames::new(&overview.state, overview.now),
            &found[..found.len().min(limit)],
        );
        if invocation.json {
            return console::json_lines(
                shown
                    .iter()
                    .map(|version| self.as_json(project, &who, version)),
            );
        } else if found.is_empty() {
            return console::say(format!("No change to {path} is recorded."));
        }
        let mut table = Table::default();
        table.row(
            ["VERSION", "WHEN", "PATH", "CHANGE", "AUTHOR", "CALL", ""]
                .map(|title| paint(BOLD, title)),
        );
        for version in shown {
            let id = version
                .after
                .map_or("-".into(), |content| content.short_id());
            let call = version
                .calls
                .first()
                .map_or("-".into(), |call| call.short());
            let size = project.size_of_change(&version.path, version.before, version.after);
            table.row([
                id,
                version.at.ago(who.now),
                version.path.to_string(),
                size,
                who.author_name(&version.author),
                paint(DIM, call),
                remark(project, version),
            ]);
            if self.diff {
                let text = diff_of(project, version).map_or(
                    paint(DIM, "(ignored, binary, large or no longer kept)\n"),
                    |text| console::coloured_diff(&text),
                );
                table.line(text);
            }
        }
        if found.len() > limit {
            table.line(paint(DIM, "There are older ones; --limit shows more."));
        }
        console::print(table)
    }

    fn as_json(
        &self,
        project: &Project,
        who: &ActorNames<'_>,
        version: &Version,
    ) -> serde_json::Value {
        let lines = both_sides(project, version)
            .and_then(|(before, after)| diff::count_lines(&before, &after));
        json!({
            "at": version.at,
            "path": version.path,
            "version": version.after.map(|content| content.id()),
            "previous": version.before.map(|content| content.id()),
            "kept": version.after.is_none_or(|content| is_kept(project, content)),
            "session": version.author.actor.session.id,
            "author": who.author_name(&version.author),
            "uncertain": version.author.uncertain,
            "call": version.calls.first(),
            "added": lines.map(|lines| lines.added),
            "removed": lines.map(|lines| lines.removed),
            "fate": version.removal,
            "staged": version.staged,
            "diff": self.diff.then(|| diff_of(project, version)).flatten(),
        })
    }
}
