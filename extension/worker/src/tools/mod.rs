//! The fixed tools, one to a file. Each takes its typed arguments from `core/`, asks the gate for
//! what it needs, and builds an [`Output`].

pub mod act;
mod call_tool;
pub mod discover;
pub mod execute;
mod inspect;
mod logs;
mod navigate;
pub mod observe;
mod register;
mod screenshot;
mod tabs;

use saw_core::{
    Result,
    tools::{
        Act, CallTool, DiscoverTools, ExecuteCode, InspectScope, Logs, Navigate, Observe,
        RegisterTool, Screenshot, Tabs, Tool,
    },
};
use serde_json::{Map, Value};

use crate::{call::Call, output::Output};

pub fn listen() {
    act::listen();
    inspect::listen();
    logs::listen();
}

pub async fn run(call: &Call, arguments: Map<String, Value>) -> Result<Output> {
    match call.tool.as_str() {
        InspectScope::NAME => inspect::run(call, Tool::parse(arguments)?).await,
        RegisterTool::NAME => register::run(call, Tool::parse(arguments)?).await,
        ExecuteCode::NAME => execute::run(call, Tool::parse(arguments)?).await,
        // A page has the three meta-tools above, and its origin's saved tools.
        _ if call.document.is_some() => call_tool::from_page(call, arguments).await,
        DiscoverTools::NAME => discover::run(call, Tool::parse(arguments)?).await,
        CallTool::NAME => call_tool::run(call, Tool::parse(arguments)?).await,
        Tabs::NAME => tabs::run(call, Tool::parse(arguments)?).await,
        Navigate::NAME => navigate::run(call, Tool::parse(arguments)?).await,
        Observe::NAME => observe::run(call, Tool::parse(arguments)?).await,
        Act::NAME => act::run(call, Tool::parse(arguments)?).await,
        Screenshot::NAME => screenshot::run(call, Tool::parse(arguments)?).await,
        Logs::NAME => logs::run(call, Tool::parse(arguments)?).await,
        saw_core::library::wire::IMPORT => crate::library::import(call, arguments).await,
        _ => call_tool::listed(call, arguments).await,
    }
}
