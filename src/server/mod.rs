//! Serves the capabilities as MCP tools, over standard input and output or over HTTP with REST beside it.

mod access;
pub mod http;
mod input;
mod mcp;
mod paging;
mod resources;
mod rest;
mod roots;
mod schema;
pub mod stdio;
mod tool;
mod tools;
mod workers;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use roots::Roots;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tool::{Call, Entry, Failure, Shell};
use workers::Workers;

/// The largest request, on either transport.
const MAX_REQUEST_BYTES: usize = 32 << 20;
/// Tools walk nested input on these threads, so they get more stack than a main thread has.
const STACK_BYTES: usize = 16 << 20;

/// What both transports are told.
#[derive(clap::Args)]
pub struct Options {
    /// Let tools read paths only under this folder; may be repeated
    #[arg(long = "root", env = "HARDPAN_ROOT", value_name = "DIR")]
    pub roots: Vec<PathBuf>,
    /// Tools to serve beside the default ones
    #[arg(long, env = "HARDPAN_TOOLSETS", value_enum, value_delimiter = ',')]
    pub toolsets: Vec<Toolset>,
    /// Add your own modules in this folder to the catalog; may be repeated
    #[arg(long, env = "HARDPAN_MODULES", value_name = "DIR")]
    pub modules: Vec<PathBuf>,
    #[command(flatten)]
    pub search: crate::search::Additions,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Toolset {
    /// Search, scanning and modules; always served
    Default,
    /// Host inventory, CVE matching and playbooks
    Host,
}

/// The state that every request shares.
struct Server {
    tools: Vec<Entry>,
    roots: Arc<Roots>,
    modules: Arc<[PathBuf]>,
    workers: Workers,
}

impl Server {
    fn new(Options { toolsets, modules, .. }: &Options, roots: Roots) -> Arc<Self> {
        let mut tools = tools::all();
        tools.retain(|tool| tool.toolset == Toolset::Default || toolsets.contains(&tool.toolset));
        Arc::new(Self { tools, roots: Arc::new(roots), modules: modules[..].into(), workers: Workers::new() })
    }

    /// Runs a tool off the async threads. Dropping the future cancels the call.
    async fn call(&self, tool: Entry, arguments: Value, shell: Shell) -> Result<Value, Failure> {
        let cancelled = CancellationToken::new();
        let _cancel_on_drop = cancelled.clone().drop_guard();
        let call = Call { shell, roots: Arc::clone(&self.roots), modules: Arc::clone(&self.modules), cancelled };
        self.workers.run(move || (tool.run)(arguments, &call)).await?
    }
}

/// Runs a transport to its end, while the model loads behind it.
fn block_on(mut runtime: tokio::runtime::Builder, serve: impl Future<Output = Result<()>>) -> Result<()> {
    let _loading = crate::search::warm_up();
    let runtime = runtime.enable_all().thread_stack_size(STACK_BYTES).build()?;
    let served = runtime.block_on(serve);
    // What still runs is a cancelled call, which nobody waits for.
    runtime.shutdown_timeout(std::time::Duration::from_secs(1));
    served
}
