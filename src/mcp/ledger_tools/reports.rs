//! The tools `status` and `context`.

use anyhow::Result;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::connection::Connection;
use crate::briefing::status::ProjectStatus;
use crate::briefing::{Audience, briefing};
use crate::changes::Overview;
use crate::mcp::tool::{McpTool, ToolEffect, ToolRequest};
use crate::util::table::without_colour;

#[derive(Deserialize, JsonSchema)]
pub struct StatusTool {}

impl McpTool for StatusTool {
    type Shared = Connection;

    const NAME: &str = "status";
    const DESCRIPTION: &str = "Who else is working in this repository: live sessions with their \
        goals and files, claims, and whose each uncommitted file is.";
    const EFFECT: ToolEffect = ToolEffect::Reads;

    fn run(self, connection: &Connection, request: &ToolRequest) -> Result<String> {
        let call = connection.begin_call(request)?;

        let overview = Overview::take(&call.project)?;
        let report = without_colour(&ProjectStatus::of(&overview).render());

        match call.known_caller() {
            Some(caller) => call.report_with_name(caller, report),
            None => call.report(None, report),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ContextTool {
    /// What you were asked to do, so that other agents can see it. Not needed where hooks run.
    #[expect(dead_code, reason = "`begin_call` reads the goal for every tool")]
    goal: Option<String>,
}

impl McpTool for ContextTool {
    type Shared = Connection;

    const NAME: &str = "context";
    const DESCRIPTION: &str = "The project briefing: live and earlier sessions, handovers, open \
        tasks, important notes and uncommitted files. Call it first if you were not given one.";
    const EFFECT: ToolEffect = ToolEffect::Reads;

    fn run(self, connection: &Connection, request: &ToolRequest) -> Result<String> {
        let call = connection.begin_call(request)?;
        let caller = call.join();

        let settings = call.project.settings();
        let audience = Audience {
            actor: Some(&caller),
            ..Audience::of(&settings)
        };
        let mut report = briefing(&Overview::take(&call.project)?, &audience).text;
        if report.is_empty() {
            report = "Nothing is recorded in this project yet.".into();
        }

        call.report_with_name(caller, report)
    }
}
