use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::console;
use super::invocation::Invocation;
use super::scope::Scope;
use crate::chronicle::{export, report};
use crate::util::disk;
use crate::util::path::friendly;

/// Write an HTML page about the project's sessions
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scope: Scope,
    /// The file to write, or - to print the page [default: report.html, below ~/.hookledger/exports]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let home = &invocation.home;
        self.scope.query(invocation, |chronicle, project| {
            let mut sessions = chronicle.sessions(project)?;
            chronicle.name(&mut sessions);
            let page = report::render(home, project, &sessions)?;
            let path = match &self.output {
                Some(path) if path == Path::new("-") => {
                    return console::print_bytes(page.as_bytes());
                }
                Some(path) => invocation.dir.join(path),
                None => export::report_path(home, project),
            };
            // A device or a link is written through, not replaced.
            let is_plain = path
                .symlink_metadata()
                .ok()
                .is_none_or(|meta| meta.is_file());
            let written = if is_plain {
                disk::write_private(&path, page.as_bytes())
            } else {
                std::fs::write(&path, page)
            };
            written.with_context(|| format!("cannot write {}", friendly(&path)))?;
            if invocation.json {
                console::json(&serde_json::json!({"path": path}))
            } else {
                console::say(format!("Wrote {}", friendly(&path)))
            }
        })
    }
}
