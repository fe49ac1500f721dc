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
    let output =
        Output::default().quote(page.permit(), &page.run_code(&backend, code, args).await?);
    Ok(backend.note().into_iter().fold(output, Output::say))
}
