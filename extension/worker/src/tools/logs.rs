//! `logs`.

use saw_core::{FailureKind, Result, tools::Logs};

use crate::{call::Call, output::Output};

pub async fn run(_call: &Call, _arguments: Logs) -> Result<Output> {
    Err(FailureKind::Unavailable
        .because("This release does not have `logs`.", "Use saw_execute_code_mode."))
}

pub fn listen() {}
