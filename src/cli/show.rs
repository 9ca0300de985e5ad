//! `hookledger show`.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::invocation::Invocation;
use super::scope::ProjectScope;
use super::{console, show_commit};
use crate::chronicle::PastSession;
use crate::chronicle::export::{Format, Style, heading};
use crate::host::transcript::ItemKind;
use crate::ledger::Outcome;
use crate::undo;
use crate::util::text::escape_controls;

/// Show one past session, or the prompts and checks behind a commit
#[derive(clap::Args)]
pub struct ShowArgs {
    /// A session's name, the start of its id or its position in `sessions`, or a commit
    /// [default: the latest session]
    #[arg(value_name = "SESSION|COMMIT")]
    id: Option<String>,
    #[command(flatten)]
    scope: ProjectScope,
    /// Show only its changes to files
    #[arg(long)]
    diff: bool,
    /// Also show the sessions that it was forked from, and its own forks and subagents
    #[arg(long)]
    lineage: bool,
}

impl ShowArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        if let Some(commit) = self
            .id
            .as_ref()
            .and_then(|id| show_commit::find(&project, id))
        {
            return show_commit::run(invocation, &project, &commit);
        }

        let sessions = self.scope.query(invocation, |chronicle, project_root| {
            let session = chronicle.find(project_root, self.id.as_deref())?;
            let mut sessions = if self.lineage {
                lineage(session, chronicle.sessions(None)?)
            } else {
                vec![session]
            };
            chronicle.name(&mut sessions);
            Ok(sessions)
        })?;

        console::paged(|out| {
            for session in &sessions {
                if self.diff {
                    write_changes(invocation, session, out)?;
                } else {
                    write_session(invocation, session, out)?;
                }
            }
            Ok(())
        })
    }
}

/// The session's ancestors, itself and its descendants, the oldest first. `others` has the latest
/// first.
fn lineage(session: PastSession, mut others: Vec<PastSession>) -> Vec<PastSession> {
    others.retain(|other| other.id() != session.id());

    let mut ancestors = Vec::new();
    while let Some(parent) = take_parent(ancestors.last().unwrap_or(&session), &mut others) {
        ancestors.push(parent);
    }
    ancestors.reverse();

    // A child is younger than its parent, so one pass from the oldest finds every descendant.
    let mut family = vec![session];
    for other in others.into_iter().rev() {
        if family.iter().any(|member| is_child_of(&other, member)) {
            family.push(other);
        }
    }

    ancestors.extend(family);
    ancestors
}

fn take_parent(child: &PastSession, others: &mut Vec<PastSession>) -> Option<PastSession> {
    let index = others.iter().position(|other| is_child_of(child, other))?;
    Some(others.remove(index))
}

fn is_child_of(child: &PastSession, parent: &PastSession) -> bool {
    child.info.parent.as_ref() == Some(&parent.id().id)
}

fn write_session(
    invocation: &Invocation,
    session: &PastSession,
    out: &mut dyn Write,
) -> Result<()> {
    let format = if invocation.json {
        Format::Json
    } else {
        Format::Standard
    };
    let style = Style {
        format,
        max_output: None,
    };
    style.write(&invocation.home, session, out)
}

fn write_changes(
    invocation: &Invocation,
    session: &PastSession,
    out: &mut dyn Write,
) -> Result<()> {
    if !invocation.json {
        let heading = heading(&invocation.home, session);
        write!(out, "{}", escape_controls(&heading, "\n\t"))?;
    }

    let mut write_change = |path: &str, diff: &str| {
        if invocation.json {
            let change = json!({"session": session.id().id, "path": path, "diff": diff});
            writeln!(out, "{change}")
        } else {
            let patch = console::coloured_diff(&format!("--- {path}\n+++ {path}\n{diff}"));
            write!(out, "{}", console::for_stdout(patch))
        }
    };

    let project = invocation.project().open_other(&session.place.worktree);
    if let Some(changes) = undo::diffs_by(&project, session.id()) {
        for (path, diff) in changes {
            write_change(&path.to_string(), &diff)?;
        }
        return Ok(());
    }
    session.read(|item| {
        if item.kind != ItemKind::Change || item.outcome == Outcome::Failed {
            return Ok(());
        }
        write_change(&item.text, &item.output)
    })
}
