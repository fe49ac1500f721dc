pub async fn handle(request: saw_core::steps::Request) -> crate::Answer {
    match request {}
}
