//! MCP's methods, the same on both transports and in every version of the protocol.

use std::sync::Arc;

use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
    GetPromptRequestParams, GetPromptResponse, Implementation, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::tool::Shell;
use super::{Server, prompts, resources};

const INSTRUCTIONS: &str = "Offline grounding for AWS infrastructure as code (Terraform, CloudFormation) and CI/CD \
    security. Search before you write or advise, rather than answer from memory, and take a module's \
    inputs from get_module and a resource's from get_reference. Scan what you wrote before you \
    finish. get_guidance gives the full page behind any result, finding, checkov or Trivy ID, or control number.";

/// Lists and pages change only with the binary.
const CACHE_TTL_MS: u64 = 300_000;

/// The server, as rmcp calls it.
#[derive(Clone)]
pub struct Handler(pub Arc<Server>);

type Context = RequestContext<RoleServer>;
type Paging = Option<PaginatedRequestParams>;

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_prompts()
            .enable_resources()
            .enable_tools()
            .build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("hardpan", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(&self, _: Paging, _: Context) -> Result<ListToolsResult, ErrorData> {
        let tools = self.0.tools.iter().map(|tool| (tool.define)()).collect();
        Ok(ListToolsResult::with_all_items(tools)
            .with_ttl_ms(CACHE_TTL_MS)
            .with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let Self(server) = self;
        let Some(&tool) = server.tools.iter().find(|tool| tool.name == request.name) else {
            let names: Vec<_> = server.tools.iter().map(|tool| tool.name).collect();
            let message = format!("there is no such tool; the tools are {}", names.join(", "));
            return Err(ErrorData::invalid_params(message, None));
        };

        let arguments = request.arguments.unwrap_or_default().into();
        let call = server.call(tool, arguments, Shell::Mcp);

        // A tool's failure is a result, not a protocol error, so that the model gets to read it.
        let result = match context.ct.run_until_cancelled(call).await {
            Some(Ok(reply)) => CallToolResult::structured(reply),
            Some(Err(failure)) => {
                CallToolResult::error(vec![ContentBlock::text(failure.to_string())])
            }
            None => return Err(ErrorData::internal_error("the call was cancelled", None)),
        };
        Ok(result.into())
    }

    async fn list_prompts(&self, _: Paging, _: Context) -> Result<ListPromptsResult, ErrorData> {
        Ok(prompts::list()
            .with_ttl_ms(CACHE_TTL_MS)
            .with_cache_scope(CacheScope::Public))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        prompts::get(&request.name, request.arguments.as_ref()).map(Into::into)
    }

    async fn list_resources(
        &self,
        paging: Paging,
        _: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        let cursor = paging.and_then(|paging| paging.cursor);
        Ok(resources::list(cursor.as_deref())?
            .with_ttl_ms(CACHE_TTL_MS)
            .with_cache_scope(CacheScope::Public))
    }

    async fn list_resource_templates(
        &self,
        _: Paging,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(resources::templates()
            .with_ttl_ms(CACHE_TTL_MS)
            .with_cache_scope(CacheScope::Public))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        Ok(resources::read(&request.uri)?
            .with_ttl_ms(CACHE_TTL_MS)
            .with_cache_scope(CacheScope::Public)
            .into())
    }
}
