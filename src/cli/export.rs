use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::console;
use super::invocation::Invocation;
use super::scope::Scope;
use crate::chronicle::PastSession;
use crate::chronicle::export::{self, Format, Style};
use crate::util::path::friendly;
use crate::util::text::count;

/// Save one session, or all of the project's, as documents
#[derive(clap::Args)]
pub struct Args {
    /// A session, which is printed unless --output is given [default: the whole project]
    id: Option<String>,
    #[command(flatten)]
    scope: Scope,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The directory to write to [default: the project's, below ~/.hookledger/exports]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Cut each tool's output to N bytes
    #[arg(long, value_name = "N")]
    max_output: Option<usize>,
    /// For the hooks: save this file without the index
    #[arg(long, hide = true)]
    transcript: Option<PathBuf>,
    #[arg(
        long,
        hide = true,
        value_enum,
        default_value_t,
        requires = "transcript"
    )]
    host: super::host_arg::HostArg,
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let (home, output) = (
            &invocation.home,
            self.output.as_ref().map(|dir| invocation.dir.join(dir)),
        );
        if let Some(path) = &self.transcript {
            return export::save_transcript(home, self.host.into(), path);
        }
        let style = Style {
            format: self.format,
            max_output: self.max_output,
        };
        let report = |dir: &std::path::Path, written: &[PathBuf], total: usize| match invocation
            .json
        {
            true => console::json(
                &json!({"directory": dir, "written": written, "unchanged": total - written.len()}),
            ),
            false => console::say(format!(
                "Wrote {} to {}; {} unchanged",
                count(written.len(), "session"),
                friendly(dir),
                total - written.len()
            )),
        };
        self.scope.query(invocation, |chronicle, project| {
            if self.id.is_some() {
                let session = chronicle.find(project, self.id.as_deref())?;
                let printed = if invocation.json {
                    Style {
                        format: Format::Json,
                        ..style
                    }
                } else {
                    style
                };
                return match &output {
                    Some(dir) => report(dir, &[style.save(home, &session, dir)?], 1),
                    None => console::paged(|out| printed.write(home, &session, out)),
                };
            }
            let (mut sessions, mut projects) = (
                chronicle.sessions(project)?,
                BTreeMap::<_, Vec<PastSession>>::new(),
            );
            anyhow::ensure!(!sessions.is_empty(), "there are no sessions to export");
            chronicle.name(&mut sessions);
            sessions.into_iter().for_each(|session| {
                projects
                    .entry(session.place.project.clone())
                    .or_default()
                    .push(session)
            });
            projects.iter().try_for_each(|(root, sessions)| {
                let usual = export::default_dir(home, root);
                let dir = match &output {
                    Some(dir) if project.is_none() => {
                        dir.join(usual.file_name().unwrap_or_default())
                    }
                    chosen => chosen.clone().unwrap_or(usual),
                };
                report(
                    &dir,
                    &export::project(home, sessions, style, &dir)?,
                    sessions.len(),
                )
            })
        })
    }
}
