//! `hookledger consult`.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::console;
use super::exit::succeed_if;
use super::invocation::Invocation;
use crate::consult::batch::{self, DEFAULT_WORKERS};
use crate::consult::batch_file;
use crate::consult::query::{
    AnswerFormat, Consultation, MAX_PROMPT_BYTES, MAX_PROMPT_MIB, Question, failure_json,
};
use crate::util::path::friendly;
use crate::util::platform;
use crate::util::text::{escape_controls, without_bom};
use crate::util::time::parse_duration;

/// Ask Codex a question; piped input is the material
#[derive(clap::Args)]
pub struct ConsultArgs {
    #[arg(required_unless_present = "batch", conflicts_with = "batch")]
    query: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    format: AnswerFormat,
    /// A JSON Schema that the answer must fit
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Seconds for each question [default: $CODEX_TIMEOUT, or 90]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// [default: `consult.model`, or Codex's own]
    #[arg(long)]
    model: Option<String>,
    /// Let Codex search the web
    #[arg(long)]
    search: bool,
    /// Use an agent from .codex/agents or .claude/agents
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Pass the project's briefing along
    #[arg(long)]
    with_context: bool,
    /// Ask each line of FILE, or each entry of a JSON list; the answer is JSON
    #[arg(long, value_name = "FILE")]
    batch: Option<PathBuf>,
    /// How many of a batch to ask at once
    #[arg(long, value_name = "N", default_value_t = DEFAULT_WORKERS)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=64))]
    workers: u8,
}

impl ConsultArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        match &self.batch {
            Some(file) => self.ask_batch(invocation, &invocation.dir.join(file)),
            None => self.ask_one(invocation),
        }
    }

    fn ask_one(&self, invocation: &Invocation) -> Result<()> {
        let consultation = self.consultation(invocation)?;
        let question = Question::new(self.query.join(" "));

        let answer = match consultation.answer(&question, &platform::interruption()) {
            Ok(answer) => answer,
            Err(error) => {
                // A script that asked for JSON gets JSON. Codex's error stays the one to report,
                // even if printing fails too.
                if consultation.format != AnswerFormat::Text {
                    let _ = console::json(&failure_json(&error));
                }
                return Err(error);
            }
        };

        if io::stdout().is_terminal() {
            console::say(escape_controls(answer.trim_end(), "\n\t"))
        } else {
            console::print_bytes(answer.as_bytes())
        }
    }

    fn ask_batch(&self, invocation: &Invocation, file: &Path) -> Result<()> {
        let questions = batch_file::parse(&read_file(file)?)?;
        let consultation = self.consultation(invocation)?;

        let interrupted = platform::interruption();
        let answer = batch::ask(&consultation, &questions, self.workers, &interrupted)?;

        console::json(&answer.to_json())?;
        succeed_if(answer.none_failed())
    }

    fn consultation(&self, invocation: &Invocation) -> Result<Consultation> {
        let project = invocation.project();
        let settings = project.settings();
        let mut consultation = Consultation::new(invocation.dir.clone(), &settings)?;

        consultation.format = match self.format {
            AnswerFormat::Text if invocation.json => AnswerFormat::Json,
            format => format,
        };
        if let Some(name) = &self.agent {
            consultation.use_agent(&project, &settings, name)?;
        }
        if self.with_context {
            consultation.add_briefing(&project, &settings)?;
        }

        let request = &mut consultation.request;
        request.search = self.search;
        if let Some(model) = &self.model {
            request.model.model = Some(model.clone());
        }
        if let Some(timeout) = self.timeout {
            request.timeout = timeout;
        }
        if let Some(file) = &self.schema {
            let schema = read_file(&invocation.dir.join(file))?;
            serde_json::from_str::<Value>(&schema).context("the schema is not JSON")?;
            request.schema = Some(schema);
        }

        if !io::stdin().is_terminal() {
            consultation.material = read_text(io::stdin())?;
        }
        Ok(consultation)
    }
}

fn read_file(path: &Path) -> Result<String> {
    let cannot_read = || format!("cannot read {}", friendly(path));
    let file = File::open(path).with_context(cannot_read)?;
    read_text(file).with_context(cannot_read)
}

/// Fails on more than a prompt can hold, without reading the rest.
fn read_text(input: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    input
        .take(MAX_PROMPT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= MAX_PROMPT_BYTES,
        "the input takes at most {MAX_PROMPT_MIB} MiB"
    );

    Ok(without_bom(&String::from_utf8_lossy(&bytes)).into())
}
