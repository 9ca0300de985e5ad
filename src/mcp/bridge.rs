//! Codex as a tool for other agents. These calls spend money, so they have a server of their own.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::schema::any_variant;
use super::server::Server;
use super::tool::{McpTool, ToolEffect, ToolEntry, ToolRequest};
use crate::consult::batch;
use crate::consult::query::{AnswerFormat, Consultation, Question};
use crate::ledger::Home;
use crate::settings::Settings;

const INSTRUCTIONS: &str = "Asks OpenAI Codex for a second opinion on a repository. \
    Codex can read but not write. Each call spends the user's tokens.";

pub fn serve_bridge(home: Home, dir: PathBuf) -> Result<()> {
    let server = Server {
        instructions: INSTRUCTIONS,
        tools: vec![
            ToolEntry::of::<ConsultTool>(),
            ToolEntry::of::<ConsultWithStdinTool>(),
            ToolEntry::of::<ConsultBatchTool>(),
        ],
        shared: Arc::new(Bridge { home, dir }),
    };
    server.run()
}

struct Bridge {
    home: Home,
    dir: PathBuf,
}

impl Bridge {
    fn consultation(&self, options: CommonOptions, material: String) -> Result<Consultation> {
        let dir = match options.directory {
            Some(directory) => self.dir.join(directory),
            None => self.dir.clone(),
        };

        let mut consultation = Consultation::new(dir, &Settings::of_user(&self.home))?;
        consultation.format = options.format.unwrap_or(AnswerFormat::Json);
        consultation.material = material;
        Ok(consultation)
    }
}

#[derive(Deserialize, JsonSchema)]
struct CommonOptions {
    /// The repository that Codex reads. Default: the server's directory.
    directory: Option<PathBuf>,
    /// text is the answer alone; json adds metadata; code also lists code blocks. Default: json.
    #[serde(default)]
    #[schemars(schema_with = "any_variant::<AnswerFormat>")]
    format: Option<AnswerFormat>,
}

#[derive(Deserialize, JsonSchema)]
struct ConsultTool {
    /// The question.
    #[serde(alias = "prompt")]
    query: String,
    /// Seconds. Default: 90.
    timeout: Option<f64>,
    // Not listed, but a caller that mixes the tools up still gets its text read.
    #[serde(default)]
    #[schemars(skip)]
    stdin_content: String,
    #[serde(flatten)]
    options: CommonOptions,
}

impl McpTool for ConsultTool {
    type Shared = Bridge;

    const NAME: &str = "consult_codex";
    const DESCRIPTION: &str =
        "Ask Codex about a repository. It can read but not write. Spends the user's tokens.";
    const EFFECT: ToolEffect = ToolEffect::CallsService;

    fn run(self, bridge: &Bridge, request: &ToolRequest) -> Result<String> {
        let consultation = bridge.consultation(self.options, self.stdin_content)?;
        let question = Question {
            query: self.query,
            timeout: self.timeout,
        };
        consultation.answer(&question, &request.cancelled)
    }
}

#[derive(Deserialize, JsonSchema)]
struct ConsultWithStdinTool {
    /// The text.
    stdin_content: String,
    /// The question.
    #[serde(alias = "query")]
    prompt: String,
    /// Seconds. Default: 90.
    timeout: Option<f64>,
    #[serde(flatten)]
    options: CommonOptions,
}

impl McpTool for ConsultWithStdinTool {
    type Shared = Bridge;

    const NAME: &str = "consult_codex_with_stdin";
    const DESCRIPTION: &str =
        "Ask Codex about a text, such as a diff or a log. Spends the user's tokens.";
    const EFFECT: ToolEffect = ToolEffect::CallsService;

    fn run(self, bridge: &Bridge, request: &ToolRequest) -> Result<String> {
        let consultation = bridge.consultation(self.options, self.stdin_content)?;
        let question = Question {
            query: self.prompt,
            timeout: self.timeout,
        };
        consultation.answer(&question, &request.cancelled)
    }
}

#[derive(Deserialize, JsonSchema)]
struct ConsultBatchTool {
    queries: Vec<BatchQuestion>,
    // Not listed, as in `ConsultTool`.
    #[serde(default)]
    #[schemars(skip)]
    stdin_content: String,
    #[serde(flatten)]
    options: CommonOptions,
}

#[derive(Deserialize, JsonSchema)]
struct BatchQuestion {
    /// The question.
    query: String,
    /// Seconds. Default: 90.
    timeout: Option<f64>,
}

impl From<BatchQuestion> for Question {
    fn from(BatchQuestion { query, timeout }: BatchQuestion) -> Self {
        Self { query, timeout }
    }
}

impl McpTool for ConsultBatchTool {
    type Shared = Bridge;

    const NAME: &str = "consult_codex_batch";
    const DESCRIPTION: &str = "Ask Codex several questions in parallel. \
        The answer is JSON, in the same order. Spends the user's tokens.";
    const EFFECT: ToolEffect = ToolEffect::CallsService;

    fn run(self, bridge: &Bridge, request: &ToolRequest) -> Result<String> {
        let consultation = bridge.consultation(self.options, self.stdin_content)?;
        let questions: Vec<Question> = self.queries.into_iter().map(Question::from).collect();

        let workers = batch::DEFAULT_WORKERS;
        let answer = batch::ask(&consultation, &questions, workers, &request.cancelled)?;

        let text = answer.to_json().to_string();
        ensure!(!answer.all_failed(), "{text}");
        Ok(text)
    }
}
