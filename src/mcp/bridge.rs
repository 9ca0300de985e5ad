//! Codex as a tool for other agents. These calls spend money, so they have a server of their own.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::server::{ToolRequest, Tools};
use crate::consult::query::{Consultation, DEFAULT_WORKERS, Format, Question};
use crate::ledger::Home;
use crate::settings::Settings;

pub struct Bridge {
    pub home: Home,
    pub dir: PathBuf,
}

#[derive(Deserialize)]
struct Arguments {
    #[serde(alias = "prompt")]
    query: Option<String>,
    stdin_content: Option<String>,
    queries: Option<Vec<Question>>,
    directory: Option<PathBuf>,
    format: Option<Format>,
    timeout: Option<f64>,
}

impl Tools for Bridge {
    const INSTRUCTIONS: &'static str = "Asks OpenAI Codex for a second opinion on a repository. Codex can read but not write. Each call spends the user's tokens.";
    const DEFINITIONS: &'static str = include_str!("../../templates/bridge-tools.json");

    fn call(&self, request: &ToolRequest) -> Result<String> {
        let args: Arguments = request.parse()?;
        ensure!(
            args.stdin_content.is_some() || request.name != "consult_codex_with_stdin",
            "`stdin_content` is missing"
        );
        let dir = args
            .directory
            .map_or_else(|| self.dir.clone(), |dir| self.dir.join(dir));
        let mut consultation = Consultation::new(dir, &Settings::of_user(&self.home))?;
        (consultation.format, consultation.material) = (
            args.format.unwrap_or(Format::Json),
            args.stdin_content.unwrap_or_default(),
        );
        if request.name != "consult_codex_batch" {
            let question = Question {
                query: args.query.context("the question is missing")?,
                timeout: args.timeout,
            };
            return consultation.one(&question, &request.cancelled);
        }
        let batch = consultation.batch(
            &args.queries.context("`queries` is missing")?,
            DEFAULT_WORKERS,
            &request.cancelled,
        )?;
        ensure!(batch["status"] != "error", "{batch}");
        Ok(batch.to_string())
    }
}
