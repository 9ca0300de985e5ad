//! Questions to Codex, one or many, and the shapes of their answers.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Request;
use crate::settings::Settings;
use crate::util::redact::redact;
use crate::util::time::parse_duration;
use crate::util::{env, parallel};

pub const MAX_PROMPT_BYTES: usize = 8 << 20;
pub const DEFAULT_WORKERS: usize = 8;
const MAX_QUERIES: usize = 10_000;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Text,
    Json,
    /// JSON, with the answer's code blocks listed
    Code,
}

#[derive(Deserialize)]
pub struct Question {
    pub query: String,
    /// In seconds.
    pub timeout: Option<f64>,
}

pub struct Consultation {
    pub request: Request,
    pub format: Format,
    /// An agent's instructions and the briefing, which go before each question.
    pub preamble: String,
    /// What the questions are about.
    pub material: String,
}

pub fn default_timeout(usual: Duration) -> Result<Duration> {
    env::text(env::CODEX_TIMEOUT).map_or(Ok(usual), |text| {
        parse_duration(&text).context("CODEX_TIMEOUT must be a number of seconds")
    })
}

fn code_blocks(answer: &str) -> Vec<Value> {
    let (mut blocks, mut lines) = (Vec::new(), answer.lines());
    while let Some(line) = lines.next() {
        let opening = line.trim_start();
        let Some(mark) = ['`', '~']
            .into_iter()
            .find(|mark| opening.starts_with([*mark; 3].iter().collect::<String>().as_str()))
        else {
            continue;
        };
        let (info, indent) = (
            opening.trim_start_matches(mark),
            &line[..line.len() - opening.len()],
        );
        if info.contains('`') {
            continue;
        }
        let closes = |line: &str| {
            line.trim().len() >= opening.len() - info.len()
                && line.trim().chars().all(|c| c == mark)
        };
        let code: Vec<&str> = lines
            .by_ref()
            .take_while(|line| !closes(line))
            .map(|line| line.strip_prefix(indent).unwrap_or(line))
            .collect();
        blocks.push(
            json!({"language": info.split_whitespace().next().unwrap_or("text"), "code": code.join("\n")}),
        );
    }
    blocks
}

pub fn failure(error: &anyhow::Error) -> Value {
    json!({"status": "error", "error": redact(&format!("{error:#}"))})
}

impl Consultation {
    pub fn new(dir: PathBuf, settings: &Settings) -> Result<Self> {
        let (model, timeout) = (
            settings.user.consult.clone(),
            default_timeout(Duration::from_secs(90))?,
        );
        let request = Request {
            dir: Some(dir),
            model,
            timeout,
            ..Request::default()
        };
        Ok(Self {
            request,
            format: Format::Text,
            preamble: String::new(),
            material: String::new(),
        })
    }

    fn ask(&self, question: &Question, cancelled: &AtomicBool) -> Result<String> {
        ensure!(!question.query.trim().is_empty(), "the query is empty");
        let mut prompt = format!("{}{}", self.preamble, question.query);
        if !self.material.trim().is_empty() {
            prompt += &format!("\n\n<material>\n{}\n</material>", self.material);
        }
        ensure!(
            prompt.len() <= MAX_PROMPT_BYTES,
            "the query and its material take at most {} MiB",
            MAX_PROMPT_BYTES >> 20
        );
        let timeout = question
            .timeout
            .map_or(Some(self.request.timeout), |seconds| {
                Duration::try_from_secs_f64(seconds).ok()
            });
        let timeout = timeout
            .filter(|timeout| !timeout.is_zero())
            .context("the timeout must be above zero")?;
        Request {
            timeout,
            ..self.request.clone()
        }
        .ask(&prompt, cancelled)
    }

    fn success(&self, answer: &str) -> Value {
        let mut result = json!({"status": "success", "response": answer});
        if self.format == Format::Code {
            result["code_blocks"] = code_blocks(answer).into();
        }
        result
    }

    /// The answer itself, or JSON around it.
    pub fn one(&self, question: &Question, cancelled: &AtomicBool) -> Result<String> {
        let began = Instant::now();
        let answer = self.ask(question, cancelled)?;
        if self.format == Format::Text {
            return Ok(answer);
        }
        let mut result = self.success(&answer);
        let directory = self.request.dir.as_ref().map(|dir| dir.to_string_lossy());
        result["metadata"] = json!({"execution_time": began.elapsed().as_secs_f64(), "directory": directory, "format": self.format});
        Ok(format!("{result}\n"))
    }

    pub fn batch(
        &self,
        questions: &[Question],
        workers: usize,
        cancelled: &AtomicBool,
    ) -> Result<Value> {
        ensure!(
            (1..=MAX_QUERIES).contains(&questions.len()),
            "a batch takes 1 to {MAX_QUERIES} queries"
        );
        let answers = parallel::map(questions, workers, |question| self.ask(question, cancelled));
        let failed = answers.iter().filter(|answer| answer.is_err()).count();
        let results =
            answers
                .iter()
                .zip(questions)
                .enumerate()
                .map(|(index, (answer, question))| {
                    let mut result = answer
                        .as_ref()
                        .map_or_else(failure, |answer| self.success(answer));
                    (result["index"], result["query"]) =
                        (index.into(), question.query.clone().into());
                    result
                });
        let status = match failed {
            0 => "success",
            _ if failed == questions.len() => "error",
            _ => "partial",
        };
        Ok(json!({
            "status": status, "total_queries": questions.len(), "successful": questions.len() - failed, "failed": failed,
            "results": Vec::from_iter(results),
        }))
    }
}
