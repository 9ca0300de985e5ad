//! Finding an agent by its name, for `consult --agent`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::agent::Agent;
use super::files::{CLAUDE_AGENTS, CODEX_AGENTS, markdown_files, source_of, stem};
use super::front_matter::Document;
use super::losses::Losses;
use crate::host;
use crate::ledger::Host;
use crate::settings::Settings;
use crate::util::disk;
use crate::util::path::friendly;
use crate::util::text::one_line;

const MAX_SHOWN_NAME_BYTES: usize = 60;

/// An agent's file. One that is broken is an error only if it is the one asked for.
struct AgentFile {
    path: PathBuf,
    agent: Result<Agent>,
}

impl AgentFile {
    fn is_called(&self, name: &str) -> bool {
        self.path.file_stem().is_some_and(|stem| stem == name)
            || self.agent.as_ref().is_ok_and(|agent| agent.name == name)
    }
}

/// The agent called `name`: the project's for Codex, then its own for Claude Code, then the user's.
pub fn find_agent(root: &Path, name: &str, settings: &Settings) -> Result<Agent> {
    let mut files = codex_agents(&root.join(CODEX_AGENTS));
    files.extend(claude_agents(&root.join(CLAUDE_AGENTS), settings));
    files.extend(codex_agents(&host::config_dir(Host::CODEX)?.join("agents")));

    let found = files.into_iter().find(|file| file.is_called(name));
    let AgentFile { path, agent } = found.with_context(|| {
        let name = one_line(name, MAX_SHOWN_NAME_BYTES);
        format!("there is no agent {name} in {CODEX_AGENTS} or {CLAUDE_AGENTS}")
    })?;
    agent.with_context(|| format!("cannot use {}", friendly(&path)))
}

fn codex_agents(dir: &Path) -> Vec<AgentFile> {
    let mut files = Vec::new();
    for path in disk::list(dir) {
        // A generated file is passed over for its source, which may be newer. So is an unreadable
        // one, which Codex could not use either.
        if path
            .extension()
            .is_some_and(|extension| extension == "toml")
            && let Ok(Some(text)) = disk::read_text(&path)
            && source_of(&text, &path).is_none()
        {
            let agent = toml_edit::de::from_str(&text).map_err(anyhow::Error::from);
            files.push(AgentFile { path, agent });
        }
    }
    files
}

fn claude_agents(dir: &Path, settings: &Settings) -> Vec<AgentFile> {
    let mut files = Vec::new();
    for path in markdown_files(dir) {
        let agent = Document::read(&path).and_then(|document| {
            Agent::from_claude(
                &stem(dir, &path),
                document,
                settings,
                &mut Losses::default(),
            )
        });
        files.push(AgentFile { path, agent });
    }
    files
}
