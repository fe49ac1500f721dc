//! `observe`.

use saw_core::{FailureKind, Result, tools::Observe};

use crate::{call::Call, output::Output};

pub async fn run(_call: &Call, _arguments: Observe) -> Result<Output> {
    Err(FailureKind::Unavailable
        .because("This release does not have `observe`.", "Use saw_execute_code_mode."))
}
