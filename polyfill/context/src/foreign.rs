//! A page's own polyfill. Where it has put its object in the place of ours, its tools are copied to
//! the API that agents read.

use crate::{
    context::{HERE, promise_of, then},
    dom, idl,
    js::{self, Js, UNDEFINED, global, record},
    legacy,
};

record! {
    Mirror {
        /// The page's object.
        source / set_source,
        /// A legacy adapter, which holds the copies.
        copies / set_copies,
        /// A promise that the calls so far have been copied.
        queue / set_queue,
    }
}

const CHANGES: &str = "registerTool addTool unregisterTool removeTool provideContext clearContext";
/// A property of MCP-B's context, whose name no minifier changes.
const MCP_B_MARK: &str = "__isWebMCPPolyfill";
/// How long a script that is not in the cache may take.
const FETCH_MS: f64 = 3000.0;

/// The API that agents read: `document.modelContext`, unless the page's own there is of a draft
/// that cannot list tools.
pub fn standard() -> Js {
    let own = HERE.document().get("modelContext");
    if has_method(own, "getTools".into()) {
        return own;
    }
    idl::inherited("Document".into(), HERE.document(), "modelContext".into())
}

fn has_method(object: Js, name: Js) -> bool {
    object.is_object() && object.get(name).is_a("function")
}

/// Follows the page's objects, each from the first time that it is seen. Never throws.
pub fn adopt() -> Js {
    for holder in [global("navigator"), HERE.document()] {
        let _ = js::attempt(&|| {
            let (source, target) = (holder.get("modelContext"), standard());
            let is_new = source.is_object() && !HERE.adopted().call("has", source).truthy();
            if is_new && !source.is(target) && target.truthy() {
                HERE.adopted().call("add", source);
                let mirror =
                    Mirror(js::list(())).set_source(source).set_queue(promise_of(UNDEFINED));
                mirror.set_copies(legacy::adapter(target)).follow();
            }
            UNDEFINED
        });
    }
    UNDEFINED
}

impl Mirror {
    fn follow(self) {
        for name in dom::words(CHANGES.into()).items() {
            self.watch(self.source(), name, name, UNDEFINED);
        }
        self.enqueue(self.listing(), self.0, |mirror, [tools, ..]| {
            for tool in tools.items().filter(|tool| tool.is_object()) {
                let _ = js::attempt(&|| Mirror(mirror).copy(tool));
            }
            UNDEFINED
        });
    }

    /// Runs `code` with what `awaited` gives, after all that was queued before.
    fn enqueue(self, awaited: Js, state: Js, code: js::Code) {
        let ready = then(self.queue(), awaited, |awaited, _| awaited);
        let ignore = js::function(UNDEFINED, |_, _| UNDEFINED);
        self.set_queue(then(ready, state, code).call("catch", ignore));
    }

    /// Repeats each call of a method as `change`, with `arguments` if there are any. It waits for
    /// the call to succeed: the page's object may itself pass the tool on.
    fn watch(self, object: Js, method: Js, change: Js, arguments: Js) {
        if !has_method(object, method) {
            return;
        }
        let apply =
            js::function(js::list((self, change, arguments)), |state, [own, this, given]| {
                let (mirror, change) = (Mirror(state.get(0)), state.get(1));
                let result = global("Reflect").call("apply", (own, this, given));
                mirror.watch(result, "unregister".into(), "unregisterTool".into(), given);
                let repeat = js::list((
                    mirror.copies().get(change),
                    state.get(2).present().unwrap_or(given),
                ));
                mirror.enqueue(result, repeat, |repeat, _| {
                    repeat.get(0).call("apply", (UNDEFINED, repeat.get(1)))
                });
                result
            });
        let watched = js::new("Proxy", (object.get(method), js::object().set("apply", apply)));
        let descriptor = js::object().set("value", watched).set("writable", true);
        global("Reflect")
            .call("defineProperty", (object, method, descriptor.set("configurable", true)));
    }

    /// The tools that it has already, or a promise of them.
    fn listing(self) -> Js {
        for owner in [self.source(), testing()] {
            for method in dom::words("listTools getTools".into()).items() {
                if has_method(owner, method) {
                    return owner.call(method, ());
                }
            }
        }
        // A short polyfill keeps them in a member.
        let tools = js::list(());
        for member in
            global("Object").call("values", self.source()).items().filter(|it| it.is_object())
        {
            let is_collection = has_method(member, "values".into());
            let items = if is_collection {
                member.values()
            } else {
                global("Object").call("values", member)
            };
            for tool in items.items().filter(|it| is_runnable(*it)) {
                tools.push(tool);
            }
        }
        tools
    }

    fn copy(self, tool: Js) -> Js {
        let mut definition = tool;
        if !is_runnable(tool) {
            let execute = js::function(js::list((self.source(), tool)), call_listed);
            definition =
                global("Object").call("assign", (js::object(), tool)).set("execute", execute);
        }
        let ignore = js::function(UNDEFINED, |_, _| UNDEFINED);
        self.copies().call("registerTool", definition).call("catch", ignore)
    }
}

fn is_runnable(tool: Js) -> bool {
    has_method(tool, "execute".into()) || has_method(tool, "handler".into())
}

fn testing() -> Js {
    global("navigator").get("modelContextTesting")
}

/// Each draft had its own way.
fn call_listed(state: Js, [input, ..]: [Js; 3]) -> Js {
    let (source, tool) = (state.get(0), state.get(1));
    if has_method(source, "callTool".into()) {
        source.call("callTool", js::object().set("name", tool.get("name")).set("arguments", input))
    } else if has_method(testing(), "executeTool".into()) {
        testing().call("executeTool", (tool.get("name"), idl::stringify(input)))
    } else if has_method(source, "listTools".into()) {
        source.call("executeTool", (tool.get("name"), input))
    } else {
        source.call("executeTool", (tool, idl::stringify(input)))
    }
}

/// MCP-B's packages give way to an API that is already there, but they and the pages written for
/// them pass the input as JSON text. One leaves a global, and the other wraps `modelContext`.
pub fn has_mcp_b() -> bool {
    HERE.has_mcp_b().truthy()
        || global("WebMCPPolyfill").truthy()
        || global("Object").call("hasOwn", (HERE.document(), "modelContext")).truthy()
}

/// A bundled copy leaves no trace but its text. Gives a promise that the search is over.
pub fn search_for_mcp_b() -> Js {
    let (texts, urls) = (js::list(()), js::new("Set", ()));
    for script in HERE.document().call("querySelectorAll", "script").items() {
        texts.push(script.get("textContent"));
        urls.call("add", script.get("src").text());
    }
    // Imported modules have no element.
    for entry in global("performance").call("getEntriesByType", "resource").items() {
        if idl::matches(r"\.m?js(\?|$)".into(), entry.get("name")) {
            urls.call("add", entry.get("name"));
        }
    }
    let options = js::object().set("cache", "force-cache");
    options.set("signal", global("AbortSignal").call("timeout", FETCH_MS));
    for url in urls.values().items() {
        if url.call("startsWith", HERE.origin().plus("/")).truthy() {
            let response = js::WINDOW.call("fetch", (url, options));
            texts.push(then(response, UNDEFINED, |_, [response, ..]| response.call("text", ())));
        }
    }
    let read = HERE.host().get("Promise").call("allSettled", texts);
    then(read, UNDEFINED, |_, [texts, ..]| {
        HERE.set_has_mcp_b(texts.items().any(|it| it.get("value").text().has(MCP_B_MARK.into()))).0
    })
}
