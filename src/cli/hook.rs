//! `hookledger hook`.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Value, json};

use super::console;
use super::host_arg::HostArg;
use super::invocation::Invocation;
use crate::hook;
use crate::host::{self, MAX_PAYLOAD_BYTES, Reply};
use crate::util::path::friendly;
use crate::util::redact::{redact, redact_and_shorten, redact_strings};
use crate::util::table::{BOLD, paint};
use crate::util::text::escape_controls;

const SHOWN_STRING_BYTES: usize = 2_000;

/// Run any hook payload by hand
#[derive(clap::Args)]
pub struct HookArgs {
    /// A file with the payload [default: standard input]
    file: Option<PathBuf>,
    /// The agent whose payload it is
    #[arg(long, value_enum, default_value_t)]
    host: HostArg,
    /// Show the decoded event, the findings and the time, and record nothing
    #[arg(long)]
    explain: bool,
}

impl HookArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let payload = self.read_payload()?;
        std::env::set_current_dir(&invocation.dir)?;
        let home = if self.explain {
            invocation.home.clone()
        } else {
            invocation.writable_home()
        };

        let began = Instant::now();
        let event = host::decode(self.host.into(), &payload, "")?;
        let mut reply = Reply::default();
        hook::dispatch(&home, &event, &mut reply)?;
        let output = reply.encode(Some(&event));
        let elapsed = began.elapsed();

        if !self.explain {
            if let Some(output) = output {
                console::print_bytes(format!("{output}\n").as_bytes())?;
            }
            return Ok(());
        }

        let explanation = Explanation {
            event: redacted_json(&event)?,
            effects: redacted_json(&hook::effects(&home, &event)?)?,
            findings: redacted_findings(&reply),
            output,
            milliseconds: elapsed.as_secs_f64() * 1_000.0,
        };
        if invocation.json {
            explanation.print_json()
        } else {
            explanation.print_text()
        }
    }

    fn read_payload(&self) -> Result<Vec<u8>> {
        let source: Box<dyn Read> = match &self.file {
            Some(path) if path.as_os_str() != "-" => {
                let cannot_read = || format!("cannot read {}", friendly(path));
                Box::new(File::open(path).with_context(cannot_read)?)
            }
            _ => Box::new(io::stdin()),
        };

        // One byte past the limit is enough for decoding to reject the payload.
        let mut payload = Vec::new();
        source
            .take(MAX_PAYLOAD_BYTES + 1)
            .read_to_end(&mut payload)
            .context("cannot read the payload")?;
        Ok(payload)
    }
}

/// What `--explain` shows.
struct Explanation {
    event: Value,
    /// Null for an event without a tool call.
    effects: Value,
    findings: Vec<String>,
    /// The JSON that the hook would print.
    output: Option<String>,
    milliseconds: f64,
}

impl Explanation {
    fn print_json(&self) -> Result<()> {
        let output = match &self.output {
            Some(output) => serde_json::from_str(output)?,
            None => Value::Null,
        };
        console::json(&json!({
            "event": self.event,
            "effects": self.effects,
            "findings": self.findings,
            "output": output,
            "milliseconds": self.milliseconds,
        }))
    }

    fn print_text(&self) -> Result<()> {
        print_section("Event", &serde_json::to_string_pretty(&self.event)?)?;
        if !self.effects.is_null() {
            print_section("Effects", &serde_json::to_string_pretty(&self.effects)?)?;
        }
        if self.findings.is_empty() {
            print_section("Findings", "none")?;
        } else {
            print_section("Findings", &self.findings.join("\n\n"))?;
        }
        print_section("Output", self.output.as_deref().unwrap_or("nothing"))?;

        let milliseconds = self.milliseconds;
        console::say(format!("Took {milliseconds:.2} ms; nothing was recorded."))
    }
}

fn print_section(title: &str, body: &str) -> Result<()> {
    let title = paint(BOLD, title);
    console::say(format!("{title}\n{}\n", escape_controls(body, "\n")))
}

fn redacted_findings(reply: &Reply) -> Vec<String> {
    reply
        .objections
        .iter()
        .chain(&reply.context)
        .chain(&reply.notices)
        .map(|text| redact(text).into_owned())
        .collect()
}

fn redacted_json(value: &impl Serialize) -> Result<Value> {
    let mut json = serde_json::to_value(value)?;
    redact_strings(&mut json, &|text| {
        redact_and_shorten(text, SHOWN_STRING_BYTES)
    });
    Ok(json)
}
