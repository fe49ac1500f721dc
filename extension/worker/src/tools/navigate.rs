//! `navigate`.

use saw_core::{FailureKind, Result, tools::Navigate};

use crate::{call::Call, output::Output};

pub async fn run(_call: &Call, _arguments: Navigate) -> Result<Output> {
    Err(FailureKind::Unavailable
        .because("This release does not have `navigate`.", "Use saw_execute_code_mode."))
}
