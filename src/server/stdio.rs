//! MCP over standard input and output, until the input closes.

use anyhow::Result;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;

use super::mcp::Handler;
use super::roots::Roots;
use super::{MAX_REQUEST_BYTES, Options, Server};

pub fn serve(options: &Options) -> Result<()> {
    let roots = if options.roots.is_empty() { Roots::Anywhere } else { Roots::under(&options.roots)? };
    let handler = Handler(Server::new(options, roots));
    super::block_on(tokio::runtime::Builder::new_current_thread(), async {
        let (input, output) = rmcp::transport::io::stdio_pipes();
        let transport = AsyncRwTransport::new_server(input, output).with_max_line_length(MAX_REQUEST_BYTES);
        match handler.serve(transport).await {
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            started => drop(started?.waiting().await?),
        }
        Ok(())
    })
}
