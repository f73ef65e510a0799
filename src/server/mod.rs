//! Serves the capabilities as MCP tools, over standard input and output or over HTTP with REST beside it.

mod access;
mod admission;
pub mod http;
mod input;
mod lines;
mod mcp;
mod observe;
mod openapi;
mod paging;
mod prompts;
mod resources;
mod rest;
mod roots;
mod schema;
pub mod stdio;
mod tool;
mod tools;
mod upstream;
mod workers;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
pub use observe::LogFormat;
use observe::Metrics;
use roots::Roots;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tool::{Call, Entry, Failure, Shell, Tool};
use tools::modules::SearchModules;
pub use upstream::Upstream;
use workers::Workers;

use crate::config::Config;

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
    metrics: Metrics,
    upstream: Option<Arc<Upstream>>,
    /// Whether the user gave this process documents or a reranker, which no daemon has.
    has_own_search: bool,
}

impl Server {
    fn new(Options { toolsets, modules, search, .. }: &Options, roots: Roots, upstream: Option<Upstream>) -> Arc<Self> {
        let mut tools = tools::all();
        tools.retain(|tool| tool.toolset == Toolset::Default || toolsets.contains(&tool.toolset));
        Arc::new(Self {
            tools,
            roots: Arc::new(roots),
            modules: modules[..].into(),
            workers: Workers::new(),
            metrics: Metrics::new(),
            upstream: upstream.map(Arc::new),
            has_own_search: !search.documents.docs.is_empty() || search.reranker.is_some(),
        })
    }

    /// Runs a tool off the async threads. Dropping the future cancels the call.
    async fn call(&self, tool: Entry, arguments: Value, shell: Shell) -> Result<Value, Failure> {
        let (started, cancelled) = (Instant::now(), CancellationToken::new());
        let _cancel_on_drop = cancelled.clone().drop_guard();
        let call = Call { shell, roots: Arc::clone(&self.roots), modules: Arc::clone(&self.modules), cancelled };
        let upstream = self.upstream.clone().filter(|_| !self.must_serve(tool, &arguments));
        let job = move || {
            let answer = upstream.and_then(|daemon| daemon.call(tool.name, &arguments));
            answer.unwrap_or_else(|| (tool.run)(arguments, &call))
        };
        let reply = self.workers.run(job).await.flatten();
        self.metrics.note_call(tool.name, reply.as_ref().err().map_or("ok", Failure::name), started.elapsed());
        reply
    }

    /// Whether a call needs what only this process has. A path means something else, or nothing, to a daemon.
    fn must_serve(&self, tool: Entry, arguments: &Value) -> bool {
        let has_own_modules = || {
            !self.modules.is_empty()
                || self.roots.admit(".terraform/modules".as_ref()).is_ok_and(|found| found.path.is_dir())
        };
        let has_own_weights = || {
            let config = self.roots.admit(".".as_ref()).ok().map(|here| Config::find(&here.path));
            config
                .is_some_and(|config| !config.and_then(|c| c.table("modules")).is_ok_and(|t: toml::Table| t.is_empty()))
        };
        tool.toolset == Toolset::Host
            || arguments["path"].as_str().is_some_and(|path| !path.is_empty())
            || self.has_own_search
            || tool.name == SearchModules::NAME && has_own_weights()
            || (tool.name.contains("module") || arguments["files"].is_object()) && has_own_modules()
    }
}

/// Runs a transport to its end.
fn block_on(mut runtime: tokio::runtime::Builder, serve: impl Future<Output = Result<()>>) -> Result<()> {
    let runtime = runtime.enable_all().thread_stack_size(STACK_BYTES).build()?;
    let served = runtime.block_on(serve);
    // What still runs is a cancelled call, which nobody waits for.
    runtime.shutdown_timeout(std::time::Duration::from_secs(1));
    served
}
