pub async fn handle(request: saw_core::outline::Request) -> crate::Answer {
    match request {}
}
