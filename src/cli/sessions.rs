use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::console::{self};
use super::host_arg::HostArg;
use super::invocation::Invocation;
use super::scope::Scope;
use crate::chronicle::PastSession;
use crate::util::path::{friendly, resolve};
use crate::util::table::{BOLD, DIM, Table, paint};
use crate::util::text::{count, grouped, one_line};
use crate::util::time::Timestamp;

/// List past sessions of both hosts, the latest first
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scope: Scope,
    /// Only those active since then: 3d, 2026-05-01 or a full time
    #[arg(long, value_name = "WHEN", value_parser = console::parse_moment)]
    since: Option<Timestamp>,
    /// Only this host's
    #[arg(long, value_enum)]
    host: Option<HostArg>,
    /// Only those that changed this file, or one in this directory
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// How many to list [default: 30; all with --json]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Give totals for each project
    #[arg(long)]
    projects: bool,
}

fn tokens(tokens: Option<u64>) -> String {
    tokens
        .map(|tokens| format!("{} tokens", grouped(tokens)))
        .unwrap_or_default()
}

fn show_totals(sessions: &[PastSession], as_json: bool) -> Result<()> {
    let mut projects: BTreeMap<&Path, Vec<&PastSession>> = BTreeMap::new();
    sessions.iter().for_each(|session| {
        projects
            .entry(&session.place.project)
            .or_default()
            .push(session)
    });
    let (mut table, mut lines) = (Table::default(), Vec::new());
    for (project, sessions) in projects {
        let prompts: usize = sessions
            .iter()
            .map(|session| session.info.prompts as usize)
            .sum();
        let total = sessions
            .iter()
            .filter_map(|session| session.info.tokens)
            .reduce(u64::saturating_add);
        table.row([
            one_line(&friendly(project), 80),
            count(sessions.len(), "session"),
            count(prompts, "prompt"),
            tokens(total),
            paint(DIM, sessions[0].date()),
        ]);
        lines.push(json!({"project": project.to_string_lossy(), "sessions": sessions.len(), "prompts": prompts, "tokens": total, "latest": sessions[0].info.started}));
    }
    if as_json {
        console::json_lines(lines)
    } else {
        console::print(table)
    }
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let file = self
            .file
            .as_ref()
            .map(|file| resolve(&invocation.dir.join(file)));
        let root = invocation.project().worktree.root;
        let changed = |session: &PastSession, file: &Path| {
            let wanted = file.strip_prefix(&root).map_or_else(
                |_| session.relative(&file.to_string_lossy()).into(),
                Path::to_owned,
            );
            session
                .files()
                .iter()
                .any(|changed| Path::new(changed).starts_with(&wanted))
        };
        let is_wanted = |session: &PastSession| {
            self.since
                .is_none_or(|since| session.last_active() >= since)
                && self
                    .host
                    .is_none_or(|host| session.id().host == host.into())
                && file.as_ref().is_none_or(|file| changed(session, file))
        };
        Scope {
            all: self.scope.all || self.projects,
        }
        .query(invocation, |chronicle, project| {
            let mut position = 0;
            let numbered = chronicle.sessions(project)?.into_iter().map(|session| {
                position += usize::from(!session.info.is_subagent);
                (
                    if session.info.is_subagent {
                        String::new()
                    } else {
                        position.to_string()
                    },
                    session,
                )
            });
            let (positions, mut sessions): (Vec<_>, Vec<_>) =
                numbered.filter(|(_, session)| is_wanted(session)).unzip();
            if self.projects {
                return show_totals(&sessions, invocation.json);
            }
            sessions.truncate(
                self.limit
                    .unwrap_or(if invocation.json { usize::MAX } else { 30 }),
            );
            chronicle.name(&mut sessions);
            if invocation.json {
                return console::json_lines(sessions.iter().map(PastSession::to_json));
            }
            let mut table = Table::default();
            for (position, session) in positions.iter().zip(&sessions) {
                let info = &session.info;
                let title = format!(
                    "{}{}",
                    if info.is_subagent { "(subagent) " } else { "" },
                    one_line(&info.title, 60)
                );
                let cells = [
                    paint(DIM, position),
                    session.date(),
                    paint(BOLD, session.label()),
                    count(info.prompts as usize, "prompt"),
                    count(info.files.len(), "file"),
                    tokens(info.tokens),
                ];
                table.row(
                    cells
                        .into_iter()
                        .chain(
                            project
                                .is_none()
                                .then(|| one_line(&friendly(&session.place.project), 40)),
                        )
                        .chain([title]),
                );
            }
            match positions.len() - sessions.len() {
                _ if positions.is_empty() && position > 0 => table.line("No session matches."),
                _ if positions.is_empty() => table.line(if project.is_some() {
                    "No sessions in this project. --all covers every project."
                } else {
                    "No sessions."
                }),
                0 => {}
                more => table.line(paint(DIM, format!("{more} more; --limit shows them"))),
            }
            console::print(table)
        })
    }
}
