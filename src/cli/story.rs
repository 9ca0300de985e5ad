//! `hookledger story`.

use anyhow::Result;
use serde_json::json;

use super::console;
use super::invocation::Invocation;
use super::scope::ProjectScope;
use super::summarize::WriterOptions;
use crate::consult::story;
use crate::util::text::escape_controls;

/// Have Codex tell the project's story from its summaries
#[derive(clap::Args)]
pub struct StoryArgs {
    #[command(flatten)]
    options: WriterOptions,
}

impl StoryArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project_root = invocation.project().worktree.project_root;
        let sessions =
            ProjectScope::CURRENT.query(invocation, |chronicle, root| chronicle.sessions(root))?;

        let request = self.options.request(invocation)?;
        let writer = self.options.writer(invocation.home.clone(), request);
        let text = story::write(&writer, &project_root, &sessions)?;

        if invocation.json {
            console::json(&json!({"story": text}))
        } else {
            console::say(escape_controls(text.trim_end(), "\n\t"))
        }
    }
}
