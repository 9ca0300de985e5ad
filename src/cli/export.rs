//! `hookledger export`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use super::console;
use super::host_arg::HostArg;
use super::invocation::Invocation;
use super::scope::{ProjectScope, by_project};
use crate::chronicle::PastSession;
use crate::chronicle::export::{self, Format, Style};
use crate::util::path::friendly;
use crate::util::text::count;

/// Save one session, or all of the project's, as documents
#[derive(clap::Args)]
pub struct ExportArgs {
    /// A session, which is printed unless --output is given [default: the whole project]
    id: Option<String>,
    #[command(flatten)]
    scope: ProjectScope,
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
    #[arg(long, value_enum, default_value_t)]
    #[arg(hide = true, requires = "transcript")]
    host: HostArg,
}

impl ExportArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        if let Some(path) = &self.transcript {
            return export::save_transcript(&invocation.home, self.host.into(), path);
        }

        self.scope.query(invocation, |chronicle, project_root| {
            if let Some(id) = &self.id {
                let session = chronicle.find(project_root, Some(id))?;
                return self.export_session(invocation, &session);
            }

            let mut sessions = chronicle.sessions(project_root)?;
            ensure!(!sessions.is_empty(), "there are no sessions to export");
            chronicle.name(&mut sessions);

            for (root, sessions) in by_project(sessions) {
                self.export_project(invocation, &root, &sessions)?;
            }
            Ok(())
        })
    }

    fn style(&self) -> Style {
        Style {
            format: self.format,
            max_output: self.max_output,
        }
    }

    fn export_session(&self, invocation: &Invocation, session: &PastSession) -> Result<()> {
        let home = &invocation.home;
        let mut style = self.style();

        if let Some(output) = &self.output {
            let dir = invocation.dir.join(output);
            let written = style.save(home, session, &dir)?;
            return print_written(invocation, &dir, &[written], 0);
        }

        if invocation.json {
            style.format = Format::Json;
        }
        console::paged(|out| style.write(home, session, out))
    }

    fn export_project(
        &self,
        invocation: &Invocation,
        root: &Path,
        sessions: &[PastSession],
    ) -> Result<()> {
        let default_dir = export::default_dir(&invocation.home, root);
        let dir = match &self.output {
            None => default_dir,
            // With several projects, each gets a directory of its own below the given one.
            Some(output) if self.scope.all => {
                let name = default_dir.file_name().unwrap_or_default();
                invocation.dir.join(output).join(name)
            }
            Some(output) => invocation.dir.join(output),
        };

        let written = export::project(&invocation.home, sessions, self.style(), &dir)?;
        print_written(invocation, &dir, &written, sessions.len() - written.len())
    }
}

fn print_written(
    invocation: &Invocation,
    dir: &Path,
    written: &[PathBuf],
    unchanged: usize,
) -> Result<()> {
    if invocation.json {
        let report = json!({"directory": dir, "written": written, "unchanged": unchanged});
        return console::json(&report);
    }

    let sessions = count(written.len(), "session");
    let dir = friendly(dir);
    console::say(format!("Wrote {sessions} to {dir}; {unchanged} unchanged"))
}
