//! `hookledger show`.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::console;
use super::invocation::Invocation;
use super::scope::ProjectScope;
use crate::chronicle::PastSession;
use crate::chronicle::export::{Format, Style, heading};
use crate::host::transcript::ItemKind;
use crate::ledger::Outcome;
use crate::util::text::escape_controls;

/// Show one past session
#[derive(clap::Args)]
pub struct ShowArgs {
    /// A name, the start of an id, or a position in `sessions` [default: the latest]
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

    session.read(|item| {
        if item.kind != ItemKind::Change || item.outcome == Outcome::Failed {
            return Ok(());
        }

        let path = &item.text;
        let diff = &item.output;
        if invocation.json {
            let change = json!({"session": session.id().id, "path": path, "diff": diff});
            writeln!(out, "{change}")
        } else {
            let patch = console::coloured_diff(&format!("--- {path}\n+++ {path}\n{diff}"));
            write!(out, "{}", console::for_stdout(patch))
        }
    })
}
