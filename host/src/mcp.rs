//! `saw-bridge mcp`: the MCP server. No other module knows rmcp.

use std::{
    io,
    path::PathBuf,
    pin::Pin,
    process::ExitCode,
    sync::{Arc, OnceLock},
    task::{Context, Poll, ready},
};

use anyhow::Result;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
        SubscriptionFilter, Tool, ToolAnnotations,
    },
    service::{NotificationContext, RequestContext, ServerInitializeError, SubscriptionContext},
};
use saw_core::{
    FailureKind, Millis, VERSION,
    tools::{INSTRUCTIONS, MAX_LISTED},
    wire::{Content, ListedTool, Reply},
};
use serde_json::{Map, Value};
use tokio::{
    io::{AsyncRead, ReadBuf},
    sync::watch,
};
use tokio_util::sync::CancellationToken;

use crate::{
    dev::Workflow,
    home::Home,
    isolated::{Isolated, Settings},
    process::{self, Reader},
    relay::{Patience, Relay, shuts_down},
};

/// Long enough for any product's name, and short enough for a dialog's title.
const MAX_CLIENT_NAME: usize = 40;

#[derive(clap::Args)]
pub struct Mcp {
    /// The name that grants are made to [default: the name that the client gives]
    #[arg(long, value_name = "NAME", value_parser = parse_client)]
    client: Option<String>,
    #[command(flatten)]
    patience: Patience,
    /// Start a browser of its own on first need, and end it with the server
    #[arg(long)]
    isolated: bool,
    /// Add the workflow tool, for authoring and testing the site in a repository
    #[arg(long)]
    dev: bool,
    /// That repository [default: the one around the working folder]
    #[arg(long, value_name = "DIR", requires = "dev")]
    repo: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

impl Mcp {
    pub async fn run(self) -> Result<ExitCode> {
        let (home, isolated) = if self.isolated {
            let isolated = Arc::new(Isolated::new(self.settings)?);
            (isolated.home(), Some(isolated))
        } else {
            (self.settings.without_launch()?, None)
        };
        let (repo, patience) = (self.repo.as_deref(), self.patience.pending_after);
        let workflow = self.dev.then(|| Workflow::new(repo, home.clone(), patience)).transpose()?;
        let asked_to_end = process::asked_to_end()?;
        let (reader, writer) = process::stdio()?;
        let ended = CancellationToken::new();
        let server = Server {
            home,
            client: self.client,
            patience,
            workflow,
            relay: OnceLock::new(),
            isolated: isolated.clone(),
            ended: ended.clone(),
        };
        let serving = async {
            match server.serve((Input { reader, ended: ended.clone() }, writer)).await {
                Ok(service) => {
                    service.service().get_ready();
                    service.waiting().await.map(drop).map_err(anyhow::Error::from)
                }
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(error.into()),
            }
        };
        let result = tokio::select! { result = serving => result, () = asked_to_end => Ok(()) };
        ended.cancel();
        if let Some(isolated) = isolated {
            isolated.close().await;
        }
        result.map(|()| ExitCode::SUCCESS)
    }
}

/// Lower-case letters, digits and dashes, whatever the client calls itself.
fn client_id(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let id = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    saw_core::text::prefix(&id, MAX_CLIENT_NAME).into()
}

fn parse_client(name: &str) -> Result<String, String> {
    let wanted = || format!("use 1 to {MAX_CLIENT_NAME} lower-case letters, digits and dashes");
    (!name.is_empty() && client_id(name) == name).then(|| name.into()).ok_or_else(wanted)
}

/// Standard input, watched for its end. rmcp would give open calls 5 s more, in which the user
/// could approve a call whose client has gone.
struct Input {
    reader: Reader,
    ended: CancellationToken,
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        let result = ready!(Pin::new(&mut self.reader).poll_read(context, buffer));
        if room > 0 && buffer.remaining() == room {
            self.ended.cancel();
        }
        Poll::Ready(result)
    }
}

struct Server {
    home: Home,
    client: Option<String>,
    patience: Millis,
    workflow: Option<Workflow>,
    /// Made on the first request, which is when a client without `--client` has named itself.
    relay: OnceLock<Arc<Relay>>,
    isolated: Option<Arc<Isolated>>,
    ended: CancellationToken,
}

impl Server {
    /// Does what the first request for tools needs, while the client is reading the greeting.
    fn get_ready(&self) {
        if self.client.is_some() {
            let relay = self.relay(|| None).clone();
            tokio::spawn(async move { relay.tools().await });
        }
    }

    fn relay(&self, info: impl FnOnce() -> Option<Implementation>) -> &Arc<Relay> {
        self.relay.get_or_init(|| {
            let named = || info().map(|info| client_id(&info.name));
            // The command line's grants are not for a client that takes its name.
            let named = || named().filter(|id| !id.is_empty() && id != crate::call::CLIENT);
            let client = self.client.clone().or_else(named).unwrap_or("unnamed-client".into());
            let relay =
                Arc::new(Relay::new(self.home.clone(), &client, self.patience).in_own_session());
            let connecting = relay.clone();
            tokio::spawn(async move { connecting.stay_connected().await });
            relay
        })
    }

    async fn call(&self, relay: &Arc<Relay>, tool: &str, arguments: Map<String, Value>) -> Reply {
        if let Some(isolated) = self.isolated.as_ref().filter(|_| !shuts_down(tool, &arguments))
            && let Err(error) = isolated.start().await
        {
            let cause = format!("The isolated browser did not start: {error:#}.");
            return FailureKind::Unavailable.because(cause, "Tell the user.").into();
        }
        match self.workflow.as_ref().filter(|_| Workflow::takes(tool, &arguments)) {
            Some(workflow) => workflow.call(relay, tool, arguments).await,
            None => relay.call(tool, arguments).await,
        }
    }
}

/// Tells when the list of tools has really changed.
struct ListWatch {
    relay: Arc<Relay>,
    changes: watch::Receiver<()>,
    listed: Vec<ListedTool>,
}

impl ListWatch {
    async fn new(relay: Arc<Relay>) -> Self {
        Self { changes: relay.changes(), listed: relay.tools().await, relay }
    }

    async fn changed(&mut self) {
        while self.changes.changed().await.is_ok() {
            let before = std::mem::replace(&mut self.listed, self.relay.tools().await);
            if before != self.listed {
                return;
            }
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("saw-bridge", VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    /// With the older handshake, changes are announced unasked.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let peer = context.peer;
        let relay = self.relay(|| peer.peer_info().map(|info| info.client_info.clone())).clone();
        tokio::spawn(async move {
            let mut list = ListWatch::new(relay).await;
            loop {
                list.changed().await;
                if peer.notify_tool_list_changed().await.is_err() {
                    return;
                }
            }
        });
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    /// From 2026-07-28 on, they are announced only to a client that listens.
    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let announcing = async {
            let relay = self.relay(|| context.request_context().client_info());
            let mut list = ListWatch::new(relay.clone()).await;
            loop {
                list.changed().await;
                // The sink refuses if the client has not asked for this kind of notice.
                context.sink().notify_tool_list_changed().await.ok();
            }
        };
        tokio::select! {
            () = announcing => (),
            () = context.cancelled() => (),
            () = self.ended.cancelled() => (),
        }
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut tools = self.relay(|| context.client_info()).tools().await;
        if self.workflow.is_some() {
            tools.truncate(MAX_LISTED - 1);
            tools.insert(0, Workflow::listed());
        }
        Ok(ListToolsResult::with_all_items(tools.into_iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let relay = self.relay(|| context.client_info());
        let cancelled = |cause| FailureKind::Cancelled.because(cause, "It may have run.").into();
        let reply = tokio::select! {
            biased;
            () = context.ct.cancelled() => cancelled("The client cancelled the call."),
            reply = self.call(relay, &request.name, request.arguments.unwrap_or_default()) => reply,
            () = self.ended.cancelled() => cancelled("The client closed the server's input."),
        };
        Ok(result(reply).into())
    }
}

fn tool(listed: ListedTool) -> Tool {
    let tool = Tool::new(listed.name, listed.description, listed.input_schema);
    // Not read-only is the default, and saying so would cost tokens.
    if listed.read_only { tool.annotate(ToolAnnotations::new().read_only(true)) } else { tool }
}

fn result(reply: Reply) -> CallToolResult {
    let blocks = reply.content.into_iter().map(|content| match content {
        Content::Text(text) => ContentBlock::text(text),
        Content::Image { mime_type, base64 } => ContentBlock::image(base64, mime_type),
    });
    let make = if reply.is_error { CallToolResult::error } else { CallToolResult::success };
    make(blocks.collect())
}
