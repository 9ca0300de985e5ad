//! The tools `claim` and `release`.

use std::time::Duration;

use anyhow::{Result, ensure};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::connection::Connection;
use crate::cooperate::claims::{self, ClaimRequest};
use crate::mcp::tool::{McpTool, ToolEffect, ToolRequest};

#[derive(Deserialize, JsonSchema)]
pub struct ClaimTool {
    #[schemars(length(min = 1))]
    paths: Vec<String>,
    /// Shown to anyone who is refused.
    reason: Option<String>,
    /// Default 60. Claim again to renew.
    #[schemars(range(min = 1))]
    minutes: Option<u32>,
}

impl McpTool for ClaimTool {
    type Shared = Connection;

    const NAME: &str = "claim";
    const DESCRIPTION: &str = "Reserve files, directories or globs, so that other agents' edits \
        and commands that name them are refused; what a script writes is not stopped. \
        All or nothing: it fails, naming the holder, if any is taken. \
        A claim ends when released, when it expires, or with your session.";
    const EFFECT: ToolEffect = ToolEffect::WritesIdempotently;

    fn run(self, connection: &Connection, request: &ToolRequest) -> Result<String> {
        let call = connection.begin_call(request)?;
        ensure!(!self.paths.is_empty(), "`paths` is empty");

        let duration = match self.minutes {
            Some(minutes) => Duration::from_mins(minutes.into()),
            None => claims::DEFAULT_DURATION,
        };
        let claim = ClaimRequest {
            areas: &call.areas(&self.paths)?,
            duration,
            reason: self.reason.as_deref(),
            task: None,
        };

        call.act(|operation| {
            claims::claim(operation, &claim)?;
            Ok(claims::claimed_text(&claim))
        })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ReleaseTool {
    #[serde(default)]
    paths: Vec<String>,
}

impl McpTool for ReleaseTool {
    type Shared = Connection;

    const NAME: &str = "release";
    const DESCRIPTION: &str = "Give up your claims on these paths, or all of your claims.";
    const EFFECT: ToolEffect = ToolEffect::WritesIdempotently;

    fn run(self, connection: &Connection, request: &ToolRequest) -> Result<String> {
        let call = connection.begin_call(request)?;
        let areas = call.areas(&self.paths)?;

        call.act(|operation| {
            let released = claims::release(operation, &areas)?;
            Ok(claims::released_text(&released))
        })
    }
}
