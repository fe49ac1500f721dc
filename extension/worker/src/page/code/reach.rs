//! Hands the page module what only the debugger can see: top-level bindings, event listeners and
//! closures. The module says which functions it wants opened, as the items of a list.

use std::collections::HashMap;

use futures::future::join_all;
use saw_core::{Result, code, wire::inspect::ACTIONS};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    super::{PROMPT, Page},
    Debugger, World, inject,
};
use crate::task::{random_id, spawn};

/// A handler, then the function that it wraps.
const ROUNDS: usize = 2;
/// In one round. The module asks for fewer, but the page can pose as it.
const MOST_OPENED: usize = 64;
/// Elements with listeners. Each costs a command.
const MOST_TARGETS: usize = 48;
/// Of those, with a handler from the same place in a script, as the rows of a list have.
const MOST_ALIKE: usize = 6;

/// The debugger's handle on the module's list. Dropping it lets the page free what was opened.
pub struct Reach {
    debugger: Debugger,
    group: String,
    handle: Value,
}

impl Reach {
    fn argument(&self) -> Value {
        argument(&self.handle)
    }

    /// Leaves the list on its document, and gives an expression that takes it from there.
    pub async fn hand_over(&self) -> String {
        let place = format!("document[Symbol.for('saw.{}')]", self.group);
        let leave = format!("function () {{ {place} = this }}");
        let params = json!({ "objectId": self.handle, "functionDeclaration": leave });
        // If the document has gone, the expression is never reached.
        let _ = self.debugger.send::<Value>("Runtime.callFunctionOn", params).await;
        format!("[{place}, delete {place}][0]")
    }
}

impl Drop for Reach {
    fn drop(&mut self) {
        let (debugger, group) = (self.debugger.clone(), json!({ "objectGroup": self.group }));
        spawn(
            async move { drop(debugger.send::<Value>("Runtime.releaseObjectGroup", group).await) },
        );
    }
}

/// Without a handle, it stands for `undefined`.
fn argument(handle: &Value) -> Value {
    if handle.is_string() { json!({ "objectId": handle }) } else { json!({}) }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Properties {
    result: Vec<Property>,
    #[serde(default)]
    internal_properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    #[serde(default)]
    value: Remote,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Remote {
    #[serde(default)]
    object_id: Value,
}

#[derive(Deserialize)]
struct Listeners {
    listeners: Vec<Listener>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listener {
    #[serde(rename = "type")]
    event: String,
    script_id: String,
    line_number: i64,
    column_number: i64,
    /// As it was added: a bound function is still bound.
    #[serde(default)]
    original_handler: Remote,
    backend_node_id: Option<u64>,
}

/// A target, an event and a handler for each listener of the document and its elements. Shadow
/// roots are left out: asking for them would also give the listeners of other extensions.
async fn listeners(Reach { debugger, group, .. }: &Reach) -> Option<Vec<Value>> {
    // Chrome gives handlers only for an object that is in a group.
    let params = json!({ "expression": "document", "objectGroup": group });
    let document: Value = debugger.send("Runtime.evaluate", params).await.ok()?;
    let params = json!({ "objectId": document["result"]["objectId"], "depth": -1 });
    let all: Listeners = debugger.send("DOMDebugger.getEventListeners", params).await.ok()?;

    let mut alike = HashMap::<_, usize>::new();
    let mut targets: Vec<(u64, Vec<&Listener>)> = Vec::new();
    for listener in
        all.listeners.iter().filter(|listener| ACTIONS.contains(&listener.event.as_str()))
    {
        let Some(node) = listener.backend_node_id else { continue };
        let count = alike
            .entry((&listener.script_id, listener.line_number, listener.column_number))
            .or_default();
        *count += 1;
        let has_room = targets.len() < MOST_TARGETS;
        match targets.last_mut() {
            Some((last, own)) if *last == node => own.push(listener),
            _ if *count <= MOST_ALIKE && has_room => targets.push((node, vec![listener])),
            _ => {}
        }
    }
    let resolve = |(node, _): &(u64, _)| {
        debugger.send::<Value>(
            "DOM.resolveNode",
            json!({ "backendNodeId": node, "objectGroup": group }),
        )
    };
    let mut arguments = Vec::new();
    for (node, (_, own)) in join_all(targets.iter().map(resolve)).await.into_iter().zip(&targets) {
        let Ok(node) = node else { continue };
        for Listener { event, original_handler, .. } in own.iter().take(ACTIONS.len()) {
            let target = argument(&node["object"]["objectId"]);
            arguments.extend([
                target,
                json!({ "value": event }),
                argument(&original_handler.object_id),
            ]);
        }
    }
    Some(arguments)
}

impl Page {
    /// Opens what the paths in `paths` need, or where it is empty, enough for a survey.
    pub(super) async fn reach(&self, debugger: &Debugger, paths: &str) -> Result<Reach> {
        self.bounded(PROMPT, async {
            let mut reach =
                Reach { debugger: debugger.clone(), group: random_id(), handle: Value::Null };
            let list = self.start_reach(&reach, paths).await?;
            reach.handle = list["objectId"].clone();
            let mut wants_more = list["description"] != "Array(0)";
            for _ in 0..ROUNDS {
                wants_more = wants_more && self.open_wanted(&reach).await?;
            }
            Ok(reach)
        })
        .await
    }

    async fn start_reach(&self, reach: &Reach, paths: &str) -> Result<Value> {
        let wants_listeners = paths.is_empty() || code::path::needs_closures(paths);
        // The last two address the tab. The call below fails on a handle from another document.
        let (root, scope, listeners) = futures::try_join!(
            self.root(&reach.debugger),
            self.command(reach, "Runtime.globalLexicalScopeNames", json!({})),
            async { Ok(if wants_listeners { listeners(reach).await } else { None }) },
        )?;
        let arguments =
            [json!({ "value": paths })].into_iter().chain(listeners.unwrap_or_default());
        let names = Vec::<String>::deserialize(&scope["names"]).unwrap_or_default();
        let params = json!({
            "objectId": root,
            "functionDeclaration": code::reacher(&names),
            "arguments": arguments.collect::<Vec<_>>(),
            "objectGroup": reach.group,
        });
        inject::with_module(&self.document, World::Main, async || {
            let mut answer = self.command(reach, "Runtime.callFunctionOn", params.clone()).await?;
            match answer["result"].take() {
                list if list["subtype"] == "array" => Ok(Some(list)),
                missing if missing["value"] == false => Ok(None),
                _ => Err(inject::unreadable()),
            }
        })
        .await
    }

    /// Gives the module each wanted function's scopes and bound `this`. Returns whether it wants more.
    async fn open_wanted(&self, reach: &Reach) -> Result<bool> {
        let properties = async |handle: &Value| {
            let params = json!({ "objectId": handle, "ownProperties": true });
            reach.debugger.send::<Properties>("Runtime.getProperties", params).await.ok()
        };
        let wanted = properties(&reach.handle).await.map(|list| list.result).unwrap_or_default();
        let wanted =
            wanted.iter().filter(|item| item.name.parse::<u32>().is_ok()).take(MOST_OPENED);
        let mut arguments = vec![reach.argument()];
        for function in join_all(wanted.map(|item| properties(&item.value.object_id))).await {
            let hidden = function.map(|function| function.internal_properties).unwrap_or_default();
            arguments.extend(["[[Scopes]]", "[[BoundThis]]"].map(|name| {
                let found = hidden.iter().find(|property| property.name == name);
                argument(found.map_or(&Value::Null, |property| &property.value.object_id))
            }));
        }
        let params = json!({
            "objectId": reach.handle,
            "functionDeclaration": code::OPENER,
            "arguments": arguments,
        });
        let answer = self.command(reach, "Runtime.callFunctionOn", params).await?;
        Ok(answer["result"]["value"].as_u64().is_some_and(|wanted| wanted > 0))
    }

    async fn command(&self, reach: &Reach, method: &str, params: Value) -> Result<Value> {
        match reach.debugger.send(method, params).await {
            Ok(answer) => Ok(answer),
            Err(error) => {
                reach.debugger.set_root(None);
                Err(inject::explain(&self.document, error).await)
            }
        }
    }
}
