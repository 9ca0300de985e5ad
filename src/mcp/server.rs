//! The protocol, around a set of blocking tools.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value};

use crate::util::redact::redact;

pub struct ToolRequest {
    pub name: String,
    pub arguments: Value,
    pub meta: Map<String, Value>,
    /// Set when the client gives up on the call.
    pub cancelled: Arc<AtomicBool>,
}

impl ToolRequest {
    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.arguments)
            .map_err(|error| anyhow::anyhow!("invalid arguments for {}: {error}", self.name))
    }
}

pub trait Tools: Send + Sync + 'static {
    /// Codex shows only the first 250 characters until it is asked for more.
    const INSTRUCTIONS: &'static str;
    /// A JSON array of tool definitions.
    const DEFINITIONS: &'static str;

    /// The answer's text. An error's text goes to the model as a failed result.
    fn call(&self, request: &ToolRequest) -> Result<String>;

    fn shut_down(&self) {}
}

struct Server<T> {
    tools: Arc<T>,
    definitions: Vec<Tool>,
}

/// Also when the call's future is dropped because the client has gone.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl<T: Tools> ServerHandler for Server<T> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("hookledger", env!("CARGO_PKG_VERSION")))
            .with_instructions(T::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.definitions.clone()))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if self.definitions.iter().all(|tool| tool.name != params.name) {
            return Err(ErrorData::invalid_params(
                format!("there is no tool called {}", params.name),
                None,
            ));
        }
        let (tools, guard) = (Arc::clone(&self.tools), CancelOnDrop(Arc::default()));
        let arguments = params.arguments.unwrap_or_default().into();
        let request = ToolRequest {
            name: params.name.into(),
            arguments,
            meta: context.meta.0.0,
            cancelled: Arc::clone(&guard.0),
        };
        let answer = tokio::select! {
            answer = tokio::task::spawn_blocking(move || tools.call(&request)) => answer.unwrap_or_else(|panic| Err(panic.into())),
            () = context.ct.cancelled() => Err(anyhow::anyhow!("cancelled")),
        };
        let result = match answer {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => {
                CallToolResult::error(vec![ContentBlock::text(redact(&format!("{error:#}")))])
            }
        };
        Ok(result.into())
    }
}

/// Serves until the client closes standard input.
pub fn serve<T: Tools>(tools: T) -> Result<()> {
    let tools = Arc::new(tools);
    let server = Server {
        tools: Arc::clone(&tools),
        definitions: serde_json::from_str(T::DEFINITIONS)?,
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?;
    let served = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            running => {
                let running = running?;
                let token = running.cancellation_token();
                // Ending at once would leave the calls' children running.
                crate::util::platform::on_interruption(move || token.cancel())?;
                Ok(running.waiting().await.map(drop)?)
            }
        }
    });
    // Long enough for cancelled calls to end their children; a read of standard input may never return.
    runtime.shutdown_timeout(std::time::Duration::from_secs(2));
    tools.shut_down();
    served
}
