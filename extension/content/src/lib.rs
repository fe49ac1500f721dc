//! The content script. The worker injects it into a document's isolated world on first need, so
//! the page can neither see it nor patch the built-ins that it uses.

mod act;
mod dialog;
mod record;
mod see;

use futures::future::LocalBoxFuture;
use saw_core::{
    Result,
    wire::content::{REQUEST_PORT, ToContent},
};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use wasm_bindgen::prelude::*;

/// The answer to any request, as JSON.
type Answer = Result<Box<RawValue>>;

fn answer(result: Result<impl Serialize>) -> Answer {
    result.map(|value| to_raw_value(&value).expect_throw("answers have only string keys"))
}

pub fn start() {
    saw_chrome::report_panics();
    dialog::listen();
    record::listen();
    saw_chrome::serve(REQUEST_PORT, handle);
}

pub async fn handle(request: ToContent) -> Answer {
    match request {
        ToContent::Ping => answer(Ok(())),
        ToContent::See(request) => see::handle(request).await,
        ToContent::Act(request) => apart(act::handle(request)).await,
        ToContent::Survey(request) => apart(async { record::handle(request) }).await,
    }
}

/// Keeps the code of `work` out of its caller's. V8 compiles a whole function at its first call, in
/// each new process, and an outline should not wait for the code that acts.
fn apart<'w, T>(work: impl Future<Output = T> + 'w) -> LocalBoxFuture<'w, T> {
    std::hint::black_box::<LocalBoxFuture<T>>(Box::pin(work))
}
