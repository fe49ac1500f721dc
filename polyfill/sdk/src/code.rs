//! Runs an agent's code through the page's `eval`, in the extension's wrappers.

use futures::{FutureExt, select_biased};
use gloo_timers::future::TimeoutFuture;
use js_sys::{Function, Promise};
use saw_core::{
    FailureKind, Result,
    code::{self, Form, SyntaxError},
    policy::Action,
    question::Detail,
    tools::ExecuteCode,
};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::{call::Call, gate, host::host, read_answer, unreadable};

/// How long code may wait. Nothing in a page can end a loop.
const RUN_TIME: u32 = 120_000;

/// Comes before the gate, so that the user is not asked about what cannot run.
pub fn check_available() -> Result<()> {
    if host().evaluates() {
        return Ok(());
    }
    Err(FailureKind::Unavailable
        .because("This page's CSP forbids eval, so no code can run.", "Add a form or step tool."))
}

pub async fn execute(call: &Call, ExecuteCode { code, .. }: ExecuteCode) -> Result<()> {
    code::check_size(&code)?;
    check_available()?;
    let details = vec![Detail::code("Code", &code)];
    gate::pass(call, Action::RunCode, "run code on this page", details).await?;
    run(call, &code, json!({})).await
}

/// Only after the gate: code can break out of its wrapper while that is evaluated.
fn compile(code: &str, wrap: impl Fn(Form) -> String) -> Result<Function> {
    let mut errors = Vec::new();
    for form in Form::candidates(code) {
        match host().evaluate(&format!("({})", wrap(*form))) {
            Ok(function) => return function.dyn_into().map_err(|_| unreadable()),
            Err(error) if saw_chrome::member(&error, "name") == "SyntaxError" => {
                let message = format!("SyntaxError: {}", saw_chrome::Error::from(error));
                errors.push(SyntaxError { message, place: None });
            }
            Err(error) => return Err(unreadable().with_page_text(saw_chrome::Error::from(error).0)),
        }
    }
    Err(SyntaxError::explain(errors, code))
}

pub fn check(code: &str) -> Result<()> {
    compile(code, |form| form.checker(code)).map(drop)
}

pub async fn run(call: &Call, code: &str, args: Value) -> Result<()> {
    run_with_paths(call, code, code::uses_paths(code).then_some(code), args).await
}

pub async fn call_path(call: &Call, path: &str, values: Vec<Value>) -> Result<()> {
    let args = json!({ "path": path, "values": values });
    run_with_paths(call, code::PATH_CALLER, Some(path), args).await
}

async fn run_with_paths(call: &Call, code: &str, paths: Option<&str>, args: Value) -> Result<()> {
    let runner = compile(code, |form| form.runner(code, paths, &call.id))?;
    let running = runner.call1(&JsValue::UNDEFINED, &args.to_string().into());
    let answer = select_biased! {
        answer = JsFuture::from(Promise::resolve(&running.unwrap_or_default())).fuse() => answer,
        () = TimeoutFuture::new(RUN_TIME).fuse() => {
            let cause = format!("The code gave no result in {} s.", RUN_TIME / 1000);
            return Err(FailureKind::Timeout.because(cause, "It may still be running."));
        }
    };
    call.quote(&read_answer::<String>(
        &answer.unwrap_or_default().as_string().unwrap_or_default(),
    )?);
    Ok(())
}
