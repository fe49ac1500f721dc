//! What commands print: text for people, or JSON for programs.

use std::{
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

#[derive(Clone, Copy, Default, clap::Args)]
pub struct Output {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Output {
    /// Prints `value` as one line of JSON, or else `text`.
    pub fn print(self, value: &impl Serialize, text: impl AsRef<str>) -> Result<()> {
        let mut stdout = io::stdout().lock();
        if self.json {
            writeln!(stdout, "{}", serde_json::to_string(value)?)?;
        } else if stdout.is_terminal() {
            // A page's text must not steer the terminal.
            writeln!(stdout, "{}", saw_core::text::visible(text.as_ref()))?;
        } else {
            writeln!(stdout, "{}", text.as_ref())?;
        }
        Ok(())
    }

    pub fn failure(self, error: &anyhow::Error) -> ExitCode {
        // A reader such as `head` has seen enough.
        let reader_left = error.chain().count() == 1
            && error
                .downcast_ref()
                .is_some_and(|e: &io::Error| e.kind() == io::ErrorKind::BrokenPipe);
        if !reader_left {
            warn(format_args!("{error:#}"));
            if self.json {
                self.print(&json!({ "error": format!("{error:#}") }), "").ok();
            }
        }
        ExitCode::FAILURE
    }
}

/// Unlike `eprintln!`, survives a parent that has closed standard error.
pub fn warn(message: impl std::fmt::Display) {
    writeln!(io::stderr(), "saw-bridge: {message}").ok();
}

pub fn exit_code(success: bool) -> ExitCode {
    if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
