//! `hookledger report`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use serde_json::json;

use super::console;
use super::invocation::Invocation;
use super::scope::ProjectScope;
use crate::chronicle::{export, report};
use crate::util::disk;
use crate::util::path::friendly;

/// Write an HTML page about the project's sessions
#[derive(clap::Args)]
pub struct ReportArgs {
    #[command(flatten)]
    scope: ProjectScope,
    /// The file to write, or - to print the page
    /// [default: report.html, below ~/.hookledger/exports]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl ReportArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        self.scope.query(invocation, |chronicle, project_root| {
            let mut sessions = chronicle.sessions(project_root)?;
            chronicle.name(&mut sessions);
            let page = report::render(&invocation.home, project_root, &sessions)?;

            let path = match &self.output {
                Some(path) if path == Path::new("-") => {
                    return console::print_bytes(page.as_bytes());
                }
                Some(path) => invocation.dir.join(path),
                None => export::report_path(&invocation.home, project_root),
            };
            write_page(&path, &page)
                .with_context(|| format!("cannot write {}", friendly(&path)))?;

            if invocation.json {
                console::json(&json!({"path": path}))
            } else {
                console::say(format!("Wrote {}", friendly(&path)))
            }
        })
    }
}

fn write_page(path: &Path, page: &str) -> io::Result<()> {
    match path.symlink_metadata() {
        // A device or a link is written through, because replacing it would destroy it.
        Ok(metadata) if !metadata.is_file() => fs::write(path, page),
        _ => disk::write_private(path, page.as_bytes()),
    }
}
