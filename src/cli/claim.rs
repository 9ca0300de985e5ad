//! `hookledger claim` and `hookledger release`.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::acting::{Acting, Printout, act};
use super::invocation::Invocation;
use crate::cooperate::claims::{self, ClaimRequest};
use crate::util::time::parse_duration;

/// Reserve files, directories or globs against other agents' writes
#[derive(clap::Args)]
pub struct ClaimArgs {
    #[arg(required = true)]
    paths: Vec<String>,
    /// How long it holds, such as 20m or 3h
    #[arg(long = "for", alias = "ttl", value_name = "TIME")]
    #[arg(default_value = "1h", value_parser = parse_duration)]
    duration: Duration,
    /// Shown to anyone who is refused
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    acting: Acting,
}

impl ClaimArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        act(invocation, self.acting.caller(), "claim", |operation| {
            let areas = operation.project.areas(&invocation.dir, &self.paths)?;
            let request = ClaimRequest {
                areas: &areas,
                duration: self.duration,
                reason: self.reason.as_deref(),
                task: None,
            };
            claims::claim(operation, &request)?;

            Ok(Printout {
                text: claims::claimed_text(&request),
                json: json!({"claimed": areas, "until": operation.now.plus(self.duration)}),
            })
        })
    }
}

/// Give up claims; a person may release anyone's by naming it
#[derive(clap::Args)]
pub struct ReleaseArgs {
    /// [default: all of your own]
    paths: Vec<String>,
    #[command(flatten)]
    acting: Acting,
}

impl ReleaseArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        act(invocation, self.acting.caller(), "release", |operation| {
            let areas = operation.project.areas(&invocation.dir, &self.paths)?;
            let released = claims::release(operation, &areas)?;

            Ok(Printout {
                text: claims::released_text(&released),
                json: json!({"released": released}),
            })
        })
    }
}
