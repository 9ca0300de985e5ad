use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::console;
use super::exit::succeed_if;
use super::invocation::Invocation;
use crate::briefing::{Audience, briefing};
use crate::changes::Overview;
use crate::consult::query::{
    Consultation, DEFAULT_WORKERS, Format, MAX_PROMPT_BYTES, Question, failure,
};
use crate::sync;
use crate::util::path::friendly;
use crate::util::platform;
use crate::util::text::{escape_controls, without_bom};
use crate::util::time::parse_duration;

/// Ask Codex a question; piped input is the material
#[derive(clap::Args)]
pub struct Args {
    #[arg(required_unless_present = "batch", conflicts_with = "batch")]
    query: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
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
    #[arg(long, value_name = "N", default_value_t = DEFAULT_WORKERS as u8, value_parser = clap::value_parser!(u8).range(1..=64))]
    workers: u8,
}

fn read_bounded(input: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    input
        .take(MAX_PROMPT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= MAX_PROMPT_BYTES,
        "the input takes at most {} MiB",
        MAX_PROMPT_BYTES >> 20
    );
    Ok(without_bom(&String::from_utf8_lossy(&bytes)).into())
}

fn read_file(path: &Path) -> Result<String> {
    std::fs::File::open(path)
        .map_err(Into::into)
        .and_then(read_bounded)
        .with_context(|| format!("cannot read {}", friendly(path)))
}

fn questions(text: &str) -> Result<Vec<Question>> {
    let plain = |query: &str| Question {
        query: query.into(),
        timeout: None,
    };
    let entry = |value: serde_json::Value| {
        value
            .as_str()
            .map(plain)
            .map_or_else(|| serde_json::from_value(value), Ok)
    };
    let line = |line: &str| {
        if line.starts_with("{\"") {
            serde_json::from_str(line)
        } else {
            Ok(plain(line))
        }
    };
    let is_list = text
        .trim_start()
        .strip_prefix('[')
        .is_some_and(|rest| rest.trim_start().starts_with(['{', '"', ']']));
    let parsed: serde_json::Result<_> = match is_list {
        true => serde_json::from_str::<Vec<_>>(text)
            .and_then(|entries| entries.into_iter().map(entry).collect()),
        false => text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(line)
            .collect(),
    };
    parsed.context("the batch is not valid")
}

impl Args {
    fn prepare(&self, invocation: &Invocation) -> Result<Consultation> {
        let project = invocation.project();
        let settings = project.settings();
        let mut consultation = Consultation::new(invocation.dir.clone(), &settings)?;
        consultation.format = if invocation.json && self.format == Format::Text {
            Format::Json
        } else {
            self.format
        };
        let request = &mut consultation.request;
        if let Some(name) = &self.agent {
            let agent = sync::find_agent(&project.worktree.root, name, &settings)?;
            request.model.model = agent.model.or(request.model.model.take());
            request.model.effort = agent.model_reasoning_effort.or(request.model.effort.take());
            consultation.preamble += &format!("{}\n\n", agent.developer_instructions.trim());
        }
        if self.with_context {
            consultation.preamble += &format!(
                "{}\n\n",
                briefing(&Overview::take(&project)?, &Audience::of(&settings)).text
            );
        }
        request.model.model = self.model.clone().or(request.model.model.take());
        (request.search, request.timeout) = (self.search, self.timeout.unwrap_or(request.timeout));
        request.schema = self
            .schema
            .as_ref()
            .map(|path| read_file(&invocation.dir.join(path)))
            .transpose()?;
        request
            .schema
            .as_deref()
            .map(serde_json::from_str::<serde_json::Value>)
            .transpose()
            .context("the schema is not JSON")?;
        if !std::io::stdin().is_terminal() {
            consultation.material = read_bounded(std::io::stdin())?;
        }
        Ok(consultation)
    }

    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let batch = self
            .batch
            .as_ref()
            .map(|path| questions(&read_file(&invocation.dir.join(path))?))
            .transpose()?;
        let (consultation, interrupted) = (self.prepare(invocation)?, platform::interruption());
        if let Some(questions) = batch {
            let results = consultation.batch(&questions, self.workers.into(), &interrupted)?;
            return console::json(&results).and_then(|()| succeed_if(results["failed"] == 0));
        }
        let answer = consultation.one(
            &Question {
                query: self.query.join(" "),
                timeout: None,
            },
            &interrupted,
        );
        let answer = answer.inspect_err(|error| {
            if consultation.format != Format::Text {
                let _ = console::json(&failure(error));
            }
        })?;
        match std::io::stdout().is_terminal() {
            true => console::say(escape_controls(answer.trim_end(), "\n\t")),
            false => console::print_bytes(answer.as_bytes()),
        }
    }
}
