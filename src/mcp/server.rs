//! The protocol, around a list of tools whose handlers block.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, bail};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use super::tool::{ToolEntry, ToolRequest};
use crate::util::platform;
use crate::util::redact::redact;

/// Long enough for cancelled calls to end their children. Waiting for every thread instead could
/// take for ever, because one of them reads standard input.
const SHUTDOWN_TIME: Duration = Duration::from_secs(2);

pub struct Server<S> {
    /// Codex shows only the first 250 characters until it is asked for more.
    pub instructions: &'static str,
    pub tools: Vec<ToolEntry<S>>,
    /// What each tool's handler is given.
    pub shared: Arc<S>,
}

impl<S: Send + Sync + 'static> Server<S> {
    /// Serves until the client closes standard input, or a signal arrives.
    pub fn run(self) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .build()?;

        let served = runtime.block_on(self.serve_stdio());
        runtime.shutdown_timeout(SHUTDOWN_TIME);
        served
    }

    async fn serve_stdio(self) -> Result<()> {
        let running = match self.serve(rmcp::transport::stdio()).await {
            Ok(running) => running,
            // The client left before it had sent its greeting.
            Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
            Err(error) => return Err(error.into()),
        };

        // Dying of a signal would leave the calls' children running, so the calls are cancelled.
        let token = running.cancellation_token();
        platform::on_interruption(move || token.cancel())?;

        running.waiting().await?;
        Ok(())
    }

    /// Runs the tool on a thread of its own, until it answers or the client cancels the call.
    async fn answer(
        &self,
        tool: &ToolEntry<S>,
        params: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<String> {
        let cancel = CancelOnDrop::default();
        let request = ToolRequest {
            tool_name: params.name.into(),
            arguments: params.arguments.unwrap_or_default(),
            meta: context.meta.0.0,
            cancelled: Arc::clone(&cancel.flag),
        };

        let handler = tool.handler;
        let shared = Arc::clone(&self.shared);
        let thread = tokio::task::spawn_blocking(move || handler(&shared, &request));

        tokio::select! {
            answer = thread => answer?,
            () = context.ct.cancelled() => bail!("cancelled"),
        }
    }
}

/// Tells a handler to stop once nobody waits for it: the call was cancelled, or the client left.
#[derive(Default)]
struct CancelOnDrop {
    flag: Arc<AtomicBool>,
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.flag.store(true, Ordering::Relaxed);
    }
}

impl<S: Send + Sync + 'static> ServerHandler for Server<S> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("hookledger", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let definitions = self.tools.iter().map(|tool| tool.definition.clone());
        Ok(ListToolsResult::with_all_items(definitions.collect()))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let name = &params.name;
        let Some(tool) = self.tools.iter().find(|tool| tool.definition.name == *name) else {
            let message = format!("there is no tool called {name}");
            return Err(ErrorData::invalid_params(message, None));
        };

        let result = match self.answer(tool, params, context).await {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => {
                let text = format!("{error:#}");
                CallToolResult::error(vec![ContentBlock::text(redact(&text))])
            }
        };
        Ok(result.into())
    }
}
