//! A question to Codex, and the shapes of its answer.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::runner::{CodexRequest, default_timeout};
use crate::briefing::{Audience, briefing};
use crate::changes::Overview;
use crate::project::Project;
use crate::settings::Settings;
use crate::sync;
use crate::util::fence::code_blocks;
use crate::util::redact::redact;

pub const MAX_PROMPT_MIB: usize = 8;
pub const MAX_PROMPT_BYTES: usize = MAX_PROMPT_MIB << 20;
const USUAL_TIMEOUT: Duration = Duration::from_secs(90);
const BAD_TIMEOUT: &str = "the timeout must be above zero";

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AnswerFormat {
    #[default]
    Text,
    Json,
    /// JSON, with the answer's code blocks listed
    Code,
}

#[derive(Deserialize)]
pub struct Question {
    pub query: String,
    /// In seconds. Without one, the consultation's timeout holds.
    pub timeout: Option<f64>,
}

impl Question {
    pub fn new(query: impl Into<String>) -> Self {
        Self {
            query: query.into(),
            timeout: None,
        }
    }
}

/// All that one or several questions have in common.
pub struct Consultation {
    pub request: CodexRequest,
    pub format: AnswerFormat,
    /// What the questions are about.
    pub material: String,
    /// An agent's instructions and the briefing, which go before each question.
    preamble: String,
}

impl Consultation {
    pub fn new(dir: PathBuf, settings: &Settings) -> Result<Self> {
        let request = CodexRequest {
            dir: Some(dir),
            model: settings.user.consult.clone(),
            timeout: default_timeout(USUAL_TIMEOUT)?,
            ..CodexRequest::default()
        };
        Ok(Self {
            request,
            format: AnswerFormat::Text,
            material: String::new(),
            preamble: String::new(),
        })
    }

    /// Takes the instructions of one of the project's agents, and its model if it names one.
    pub fn use_agent(&mut self, project: &Project, settings: &Settings, name: &str) -> Result<()> {
        let agent = sync::find_agent(&project.worktree.root, name, settings)?;

        if let Some(model) = agent.model {
            self.request.model.model = Some(model);
        }
        if let Some(effort) = agent.model_reasoning_effort {
            self.request.model.effort = Some(effort);
        }
        self.preamble += &format!("{}\n\n", agent.developer_instructions.trim());
        Ok(())
    }

    pub fn add_briefing(&mut self, project: &Project, settings: &Settings) -> Result<()> {
        let overview = Overview::take(project)?;
        let text = briefing(&overview, &Audience::of(settings)).text;
        self.preamble += &format!("{text}\n\n");
        Ok(())
    }

    /// Asks one question, and gives the answer in the consultation's format.
    pub fn answer(&self, question: &Question, cancelled: &AtomicBool) -> Result<String> {
        let began = Instant::now();
        let response = self.ask(question, cancelled)?;
        if self.format == AnswerFormat::Text {
            return Ok(response);
        }

        let mut answer = self.success_json(&response);
        answer["metadata"] = json!({
            "execution_time": began.elapsed().as_secs_f64(),
            "directory": self.request.dir.as_ref().map(|dir| dir.to_string_lossy()),
            "format": self.format,
        });
        Ok(format!("{answer}\n"))
    }

    /// Codex's response, byte for byte.
    pub(super) fn ask(&self, question: &Question, cancelled: &AtomicBool) -> Result<String> {
        let prompt = self.prompt(question)?;

        let mut request = self.request.clone();
        if let Some(seconds) = question.timeout {
            request.timeout = Duration::try_from_secs_f64(seconds)
                .ok()
                .context(BAD_TIMEOUT)?;
        }
        ensure!(!request.timeout.is_zero(), BAD_TIMEOUT);

        request.ask(&prompt, cancelled)
    }

    fn prompt(&self, question: &Question) -> Result<String> {
        ensure!(!question.query.trim().is_empty(), "the query is empty");

        let mut prompt = format!("{}{}", self.preamble, question.query);
        if !self.material.trim().is_empty() {
            prompt += &format!("\n\n<material>\n{}\n</material>", self.material);
        }

        ensure!(
            prompt.len() <= MAX_PROMPT_BYTES,
            "the query and its material take at most {MAX_PROMPT_MIB} MiB"
        );
        Ok(prompt)
    }

    pub(super) fn success_json(&self, response: &str) -> Value {
        let mut answer = json!({"status": "success", "response": response});
        if self.format == AnswerFormat::Code {
            answer["code_blocks"] = json!(code_blocks(response));
        }
        answer
    }
}

pub fn failure_json(error: &anyhow::Error) -> Value {
    json!({"status": "error", "error": redact(&format!("{error:#}"))})
}
