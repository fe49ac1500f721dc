use saw_core::FailureKind;

pub async fn handle(_request: saw_core::steps::Request) -> crate::Answer {
    Err(FailureKind::Unavailable
        .because("This release has no input.", "Use saw_execute_code_mode."))
}
