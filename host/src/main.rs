//! The `saw-bridge` binary: MCP server, native messaging host, installer and command line.

mod audit;
mod call;
mod dev;
mod disk;
mod doctor;
mod endpoint;
mod extension;
mod frames;
mod home;
mod host;
mod install;
mod isolated;
mod library;
mod mcp;
mod output;
mod process;
mod relay;

use std::{io, process::ExitCode};

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::output::Output;

/// Lets an MCP client work in your browser, behind your approval.
#[derive(Parser)]
#[command(name = "saw-bridge", version)]
struct Cli {
    #[command(flatten)]
    output: Output,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Register with your browsers and MCP clients
    Install(install::Install),
    /// Undo what install did, and keep your saved tools
    Uninstall(install::Uninstall),
    /// Check each hop, and name the fix
    Doctor(doctor::Doctor),
    /// Serve MCP on standard input and output
    Mcp(mcp::Mcp),
    /// Keep an isolated browser running
    Browser(isolated::Browser),
    /// Make one call, through the same gate as an MCP client
    Call(call::Call),
    /// Print the tools, with their schemas
    Tools(call::Tools),
    /// List, show, delete, export, import or roll back saved tools
    Library(library::Library),
    /// Read or check the audit trail's copy on disk
    Audit(audit::Audit),
    /// Run scenarios, and author and debug a site's tools
    Test(Box<dev::Test>),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Be the native messaging host; the browser runs this
    Host,
}

impl Command {
    async fn run(self, output: Output) -> Result<ExitCode> {
        match self {
            Self::Install(command) => command.run(output),
            Self::Uninstall(command) => command.run(output),
            Self::Doctor(command) => command.run(output).await,
            Self::Mcp(command) => command.run().await,
            Self::Browser(command) => command.run(output).await,
            Self::Call(command) => command.run(output).await,
            Self::Tools(command) => command.run(output).await,
            Self::Library(command) => command.run(output).await,
            Self::Audit(command) => command.run(output).await,
            Self::Test(command) => command.run(output).await,
            Self::Completions { shell } => completions(shell),
            Self::Host => host::run().await,
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "saw-bridge", &mut script);
    io::Write::write_all(&mut io::stdout(), &script)?;
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    // A host manifest cannot give arguments. Chrome passes the extension's origin.
    let first = std::env::args_os().nth(1).unwrap_or_default();
    let Cli { output, command } = if first.to_string_lossy().starts_with("chrome-extension://") {
        Cli { output: Output::default(), command: Command::Host }
    } else {
        Cli::parse()
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let result = runtime.map_err(anyhow::Error::from).and_then(|runtime| {
        let result = runtime.block_on(command.run(output));
        // A blocking read of standard input cannot be interrupted, so it is not waited for.
        runtime.shutdown_background();
        result
    });
    result.unwrap_or_else(|error| output.failure(&error))
}
