use anyhow::Result;

use super::console;
use super::invocation::Invocation;
use super::scope::Scope;
use super::summarize::Writer;
use crate::consult::story;
use crate::util::platform;
use crate::util::text::escape_controls;

/// Have Codex tell the project's story from its summaries
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    writer: Writer,
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let sessions =
            Scope::default().query(invocation, |chronicle, project| chronicle.sessions(project))?;
        let (root, request) = (
            invocation.project().worktree.project_root,
            self.writer.request(invocation)?,
        );
        let text = story::write(
            &invocation.home,
            &root,
            &sessions,
            &request,
            self.writer.force,
            &platform::interruption(),
        )?;
        match invocation.json {
            true => console::json(&serde_json::json!({"story": text})),
            false => console::say(escape_controls(text.trim_end(), "\n\t")),
        }
    }
}
