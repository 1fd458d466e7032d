//! `reader mcp`: the reading commands as tools, for a host that has no shell or may not use it.
//!
//! Each call is a request of its own, so nothing is kept from one to the next.

mod caller;
mod parameters;
mod tools;

use std::panic::{AssertUnwindSafe, catch_unwind};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

use crate::agents::MCP_SERVER;
use crate::api::{Request, Settings};
use crate::base::env::Env;
use crate::base::error::{Error, Result};

const INSTRUCTIONS: &str = "Reads the sessions of coding agents on this machine. To carry on \
                            another agent's work, call `handoff` and follow what it returns.";

/// Serves until the host closes the connection. `request` has the settings of every call.
pub fn serve(request: &Request) -> Result<()> {
    let failed =
        |cause: &dyn std::fmt::Display| Error::external(format!("the server failed: {cause}"));
    let server = Server {
        env: request.env.clone(),
        settings: request.settings.clone(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build();
    let runtime = runtime.map_err(|cause| failed(&cause))?;
    let outcome = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => running
                .waiting()
                .await
                .map(drop)
                .map_err(|cause| failed(&cause)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(&cause)),
        }
    });
    // Its reader of the standard input would keep the process alive.
    runtime.shutdown_background();
    outcome
}

struct Server {
    env: Env,
    settings: Settings,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(MCP_SERVER, env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::descriptions()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        let Some(tool) = tools::named(&call.name) else {
            return Err(ErrorData::invalid_params("there is no such tool", None));
        };
        let client = context
            .client_info()
            .map(|client| client.name)
            .unwrap_or_default();
        let meta = serde_json::to_value(&context.meta).unwrap_or_default();
        let env = caller::environment(&self.env, &client, &meta);
        let settings = self.settings.clone();
        let arguments = Value::Object(call.arguments.unwrap_or_default());
        // Calls take milliseconds, so they run one after another on this thread. Each other thread
        // would keep memory of its own. A panic must not leave the host waiting.
        let answer = catch_unwind(AssertUnwindSafe(|| tool.call(arguments, &env, settings)));
        let result = match answer {
            Ok(Ok(text)) => CallToolResult::success(vec![ContentBlock::text(&*text)]),
            Ok(Err(text)) => CallToolResult::error(vec![ContentBlock::text(&*text)]),
            Err(_) => return Err(ErrorData::internal_error("the tool failed", None)),
        };
        Ok(result.into())
    }
}
