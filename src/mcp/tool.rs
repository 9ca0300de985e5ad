//! What a tool is: a type for its arguments, with its name, description and handler.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Result, anyhow};
use rmcp::model::{self, JsonObject, ToolAnnotations};
use rmcp::schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::schema::input_schema;

/// Implemented by the struct of a tool's arguments, from which the tool's schema is derived.
///
/// Agents read the doc comment of each field as its description, so keep it to one line.
pub trait McpTool: DeserializeOwned + JsonSchema {
    /// What all the tools of one server share.
    type Shared;

    const NAME: &str;
    const DESCRIPTION: &str;
    const EFFECT: ToolEffect;

    /// The answer's text. An error's text goes to the model as a failed result.
    fn run(self, shared: &Self::Shared, request: &ToolRequest) -> Result<String>;
}

/// What a call does. A host decides by this whether to ask the user first.
pub enum ToolEffect {
    Reads,
    /// It adds to the ledger and destroys nothing.
    Writes,
    /// Like `Writes`, and a second call with the same arguments changes nothing more.
    WritesIdempotently,
    /// It reaches a service beyond this machine.
    CallsService,
}

impl ToolEffect {
    fn annotations(self) -> ToolAnnotations {
        let local = ToolAnnotations::new().open_world(false);
        match self {
            Self::Reads => local.read_only(true),
            Self::Writes => local.read_only(false).destructive(false),
            Self::WritesIdempotently => Self::Writes.annotations().idempotent(true),
            Self::CallsService => ToolAnnotations::new().open_world(true),
        }
    }
}

/// One call of a tool.
pub struct ToolRequest {
    pub tool_name: String,
    pub arguments: JsonObject,
    /// Where a host says which of its sessions is calling.
    pub meta: JsonObject,
    /// Set when the client gives up on the call.
    pub cancelled: Arc<AtomicBool>,
}

impl ToolRequest {
    /// Reads the arguments. Those that `T` does not know are ignored.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        // Models often send null for an argument that they mean to leave out.
        let mut arguments = self.arguments.clone();
        arguments.retain(|_, value| !value.is_null());

        serde_json::from_value(Value::Object(arguments)).map_err(|error| {
            match error.to_string().strip_prefix("missing field ") {
                Some(argument) => anyhow!("{argument} is required"),
                None => anyhow!("invalid arguments for {}: {error}", self.tool_name),
            }
        })
    }
}

/// A tool as a server lists and calls it.
pub struct ToolEntry<S> {
    pub definition: model::Tool,
    pub handler: fn(&S, &ToolRequest) -> Result<String>,
}

impl<S> ToolEntry<S> {
    pub fn of<T: McpTool<Shared = S>>() -> Self {
        let definition = model::Tool::new(T::NAME, T::DESCRIPTION, input_schema::<T>());
        Self {
            definition: definition.with_annotations(T::EFFECT.annotations()),
            handler: |shared, request| request.parse::<T>()?.run(shared, request),
        }
    }
}
