use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::acting::Acting;
use super::invocation::Invocation;
use crate::cooperate::claims;

/// Reserve files, directories or globs against other agents' writes
#[derive(clap::Args)]
pub struct Claim {
    #[arg(required = true)]
    paths: Vec<String>,
    /// How long it holds, such as 20m or 3h
    #[arg(long = "for", alias = "ttl", value_name = "TIME", default_value = "1h", value_parser = crate::util::time::parse_duration)]
    duration: Duration,
    /// Shown to anyone who is refused
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    acting: Acting,
}

/// Give up claims; a person may release anyone's by naming it
#[derive(clap::Args)]
pub struct Release {
    /// [default: all of your own]
    paths: Vec<String>,
    #[command(flatten)]
    acting: Acting,
}

impl Claim {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        self.acting.run_operation(invocation, "claim", |operation| {
            let areas = operation.project.areas(&invocation.dir, &self.paths)?;
            let claims = claims::claim(
                operation,
                &areas,
                self.duration,
                self.reason.as_deref(),
                None,
            )?;
            Ok((
                claims::claimed_text(&claims, self.duration),
                json!({"claimed": areas, "until": operation.now.plus(self.duration)}),
            ))
        })
    }
}

impl Release {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        self.acting
            .run_operation(invocation, "release", |operation| {
                let released = claims::release(
                    operation,
                    &operation.project.areas(&invocation.dir, &self.paths)?,
                )?;
                Ok((
                    claims::released_text(&released),
                    json!({"released": released}),
                ))
            })
    }
}
