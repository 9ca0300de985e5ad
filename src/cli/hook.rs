use std::io::Read;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::json;

use super::console::{self};
use super::host_arg::HostArg;
use super::invocation::Invocation;
use crate::hook;
use crate::host::{self, MAX_PAYLOAD_BYTES, Reply};
use crate::util::path::friendly;
use crate::util::redact::redact;
use crate::util::table::{BOLD, paint};
use crate::util::text::escape_controls;

/// Run any hook payload by hand
#[derive(clap::Args)]
pub struct Args {
    /// A file with the payload [default: standard input]
    file: Option<PathBuf>,
    /// The agent whose payload it is
    #[arg(long, value_enum, default_value_t)]
    host: HostArg,
    /// Show the decoded event, the findings and the time, and record nothing
    #[arg(long)]
    explain: bool,
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let source: Box<dyn Read> = match self.file.filter(|file| file.as_os_str() != "-") {
            Some(file) => Box::new(
                std::fs::File::open(&file)
                    .with_context(|| format!("cannot read {}", friendly(&file)))?,
            ),
            None => Box::new(std::io::stdin()),
        };
        let mut payload = Vec::new();
        source
            .take(MAX_PAYLOAD_BYTES + 1)
            .read_to_end(&mut payload)
            .context("cannot read the payload")?;
        std::env::set_current_dir(&invocation.dir)?;

        let (began, mut reply) = (Instant::now(), Reply::default());
        let event = host::decode(self.host.into(), &payload, "")?;
        let home = if self.explain {
            invocation.home.clone()
        } else {
            invocation.writable_home()
        };
        hook::dispatch(&home, &event, &mut reply)?;
        let (output, elapsed) = (reply.encode(Some(&event)), began.elapsed());
        if !self.explain {
            return output.map_or(Ok(()), |json| {
                console::print_bytes(format!("{json}\n").as_bytes())
            });
        }
        let mut decoded = json!({"event": event, "effects": hook::effects(&home, &event)?});
        redact_strings(&mut decoded);
        let findings: Vec<_> = reply
            .objections
            .iter()
            .chain(&reply.context)
            .chain(&reply.notices)
            .map(|text| redact(text))
            .collect();
        let milliseconds = elapsed.as_secs_f64() * 1e3;
        if invocation.json {
            let output: Option<serde_json::Value> =
                output.map(|json| serde_json::from_str(&json)).transpose()?;
            return console::json(
                &json!({"event": decoded["event"], "effects": decoded["effects"], "findings": findings, "output": output, "milliseconds": milliseconds}),
            );
        }
        let section = |title: &str, body: &str| {
            console::say(format!(
                "{}\n{}\n",
                paint(BOLD, title),
                escape_controls(body, "\n")
            ))
        };
        section("Event", &serde_json::to_string_pretty(&decoded["event"])?)?;
        if !decoded["effects"].is_null() {
            section(
                "Effects",
                &serde_json::to_string_pretty(&decoded["effects"])?,
            )?;
        }
        section(
            "Findings",
            &if findings.is_empty() {
                "none".into()
            } else {
                findings.join("\n\n")
            },
        )?;
        section("Output", output.as_deref().unwrap_or("nothing"))?;
        console::say(format!("Took {milliseconds:.2} ms; nothing was recorded."))
    }
}

fn redact_strings(value: &mut serde_json::Value) {
    match value {
        serde_json::Value::String(text) => {
            *text = crate::util::redact::redact_and_shorten(text, 2_000)
        }
        serde_json::Value::Array(items) => items.iter_mut().for_each(redact_strings),
        serde_json::Value::Object(fields) => fields.values_mut().for_each(redact_strings),
        _ => {}
    }
}
