use std::io::Write;

use anyhow::Result;

use super::console;
use super::invocation::Invocation;
use super::scope::Scope;
use crate::chronicle::PastSession;
use crate::chronicle::export::{Format, Style, heading};
use crate::host::transcript::ItemKind;
use crate::ledger::Outcome;
use crate::util::text::escape_controls;

/// Show one past session
#[derive(clap::Args)]
pub struct Args {
    /// A name, the start of an id, or a position in `sessions` [default: the latest]
    id: Option<String>,
    #[command(flatten)]
    scope: Scope,
    /// Show only its changes to files
    #[arg(long)]
    diff: bool,
    /// Also show the sessions that it was forked from, and its own forks and subagents
    #[arg(long)]
    lineage: bool,
}

/// Its ancestors, itself and its descendants, the oldest first.
fn lineage(session: PastSession, mut others: Vec<PastSession>) -> Vec<PastSession> {
    others.retain(|other| other.id() != session.id());
    let (mut ancestors, mut line) = (Vec::new(), vec![session]);
    while let Some(index) = others.iter().position(|other| {
        ancestors.last().unwrap_or(&line[0]).info.parent.as_ref() == Some(&other.id().id)
    }) {
        ancestors.push(others.remove(index));
    }
    for other in others.into_iter().rev() {
        if line
            .iter()
            .any(|known| other.info.parent.as_ref() == Some(&known.id().id))
        {
            line.push(other);
        }
    }
    ancestors.into_iter().rev().chain(line).collect()
}

fn write_changes(
    invocation: &Invocation,
    session: &PastSession,
    out: &mut dyn Write,
) -> Result<()> {
    if !invocation.json {
        write!(
            out,
            "{}",
            escape_controls(&heading(&invocation.home, session), "\n\t")
        )?;
    }
    session.read(|item| match item.kind {
        ItemKind::Change if item.outcome == Outcome::Failed => Ok(()),
        ItemKind::Change if invocation.json => writeln!(
            out,
            "{}",
            serde_json::json!({"session": session.id().id, "path": item.text, "diff": item.output})
        ),
        ItemKind::Change => write!(
            out,
            "{}",
            console::for_stdout(console::coloured_diff(&format!(
                "--- {0}\n+++ {0}\n{1}",
                item.text, item.output
            )))
        ),
        _ => Ok(()),
    })
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let sessions = self.scope.query(invocation, |chronicle, project| {
            let session = chronicle.find(project, self.id.as_deref())?;
            let mut sessions = lineage(
                session,
                if self.lineage {
                    chronicle.sessions(None)?
                } else {
                    Vec::new()
                },
            );
            chronicle.name(&mut sessions);
            Ok(sessions)
        })?;
        let style = Style {
            format: if invocation.json {
                Format::Json
            } else {
                Format::Standard
            },
            max_output: None,
        };
        console::paged(|out| {
            sessions.iter().try_for_each(|session| match self.diff {
                true => write_changes(invocation, session, out),
                false => style.write(&invocation.home, session, out),
            })
        })
    }
}
