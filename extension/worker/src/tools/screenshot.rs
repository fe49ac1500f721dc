//! `screenshot`.

use saw_core::{FailureKind, Result, tools::Screenshot};

use crate::{call::Call, output::Output};

pub async fn run(_call: &Call, _arguments: Screenshot) -> Result<Output> {
    Err(FailureKind::Unavailable
        .because("This release does not have `screenshot`.", "Use saw_execute_code_mode."))
}
