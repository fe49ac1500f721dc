//! `act`.

use saw_core::{FailureKind, Result, tools::Act};

use crate::{call::Call, output::Output};

pub async fn run(_call: &Call, _arguments: Act) -> Result<Output> {
    Err(FailureKind::Unavailable
        .because("This release does not have `act`.", "Use saw_execute_code_mode."))
}

pub fn listen() {}
