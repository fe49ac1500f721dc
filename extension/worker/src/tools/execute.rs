//! `saw_execute_code_mode`.

use saw_core::{Result, code, policy::Action, question::Detail, tools::ExecuteCode};
use serde_json::{Map, Value};

use crate::{
    browser::tabs,
    call::Call,
    gate::{self, Need},
    output::Output,
    page::Page,
};

pub async fn run(call: &Call, ExecuteCode { tab, code }: ExecuteCode) -> Result<Output> {
    code::check_size(&code)?;
    let document = tabs::document(call, tab.as_deref()).await?;
    let need =
        Need::new(Action::RunCode, "run code on this page").showing(Detail::code("Code", &code));
    execute(&gate::enter(call, document, need).await?, &code, &Map::new()).await
}

pub async fn execute(page: &Page, code: &str, args: &Map<String, Value>) -> Result<Output> {
    let backend = page.backend().await;
    Ok(output(page, backend.note(), &page.run_code(&backend, code, args).await?))
}

/// Calls the function at a path that inspection gave. `values` are its arguments, and stay data.
/// `page` must have passed the gate for running code.
pub async fn execute_path(page: &Page, path: &str, values: &[Value]) -> Result<Output> {
    let backend = page.backend().await;
    Ok(match page.call_path(&backend, path, values).await?.as_str() {
        // To a model, a bare `undefined` reads as a failure.
        "undefined" => backend.note().into_iter().fold(Output::default().say("Done."), Output::say),
        result => output(page, backend.note(), result),
    })
}

fn output(page: &Page, note: Option<&str>, result: &str) -> Output {
    note.into_iter().fold(Output::default().quote(page.permit(), result), Output::say)
}
