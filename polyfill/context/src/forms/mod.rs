//! Declarative tools: keeps the registry in step with the forms that have a `toolname`.

mod fields;
mod fill;
mod schema;
pub mod submission;

use crate::{
    context::{HERE, later},
    dom::{self, TREES, attribute},
    idl,
    js::{self, Js, UNDEFINED},
    registry::{self, Tool},
};

const TOOL_FORMS: &str = "form[toolname][tooldescription]";
/// What can change a tool's definition.
const ATTRIBUTES: &str = "toolname tooltitle tooldescription toolautosubmit toolparamdescription \
    aria-description name type value required disabled readonly multiple min max step pattern \
    form for id";

/// Looking into this many added nodes takes about as long as one pass over 20,000 elements.
const MANY_MUTATIONS: u32 = 500;

pub fn watch() {
    let on_mutations = js::function(UNDEFINED, |_, [mutations, ..]| {
        if mutations.length() > MANY_MUTATIONS {
            observe_shadows(HERE.document());
        } else {
            for mutation in mutations.items() {
                mutation.get("addedNodes").items().for_each(observe_shadows);
            }
        }
        schedule();
        UNDEFINED
    });
    TREES.set_observer(js::new("MutationObserver", on_mutations));
    TREES.set_roots(js::new("Set", ()));
    HERE.set_forms(js::new("Map", ()));
    // Shadow roots from before the first touch are left until a listing needs them.
    HERE.set_refresh(js::function(UNDEFINED, |_, _| {
        if TREES.observer().truthy() {
            observe_shadows(HERE.document());
            reconcile();
        }
        UNDEFINED
    }));
    observe(HERE.document());
    // Chromium had these before the page could listen.
    if HERE.document().call("querySelector", TOOL_FORMS).truthy() {
        HERE.set_quiet(true);
        reconcile();
        HERE.set_quiet(false);
    }
}

/// A shadow root has come to an element in the page, which is no mutation.
pub fn attached(root: Js) -> Js {
    if TREES.observer().truthy() && root.get("ownerDocument").is(HERE.document()) {
        observe(root);
    }
    UNDEFINED
}

pub fn stop_watching() {
    TREES.observer().present().map(|observer| observer.call("disconnect", ()));
    TREES.set_observer(UNDEFINED);
}

fn schedule() {
    if !HERE.scheduled().truthy() {
        HERE.set_scheduled(true);
        later(UNDEFINED, |_, _| {
            HERE.set_scheduled(false);
            reconcile();
            UNDEFINED
        });
    }
}

#[inline(never)]
fn observe(root: Js) {
    if !TREES.roots().call("has", root).truthy() {
        TREES.roots().call("add", root);
        let options = js::object().set("subtree", true).set("childList", true);
        options
            .set("characterData", true)
            .set("attributeFilter", Js::from(ATTRIBUTES).call("split", " "));
        TREES.observer().call("observe", (root, options));
    }
}

#[inline(never)]
fn observe_shadows(node: Js) {
    dom::shadow_roots(node).items().for_each(observe);
}

#[inline(never)]
fn reconcile() {
    let wanted = js::new("Map", ());
    for root in TREES.roots().values().items() {
        if !root.get("isConnected").truthy() {
            TREES.roots().call("delete", root);
            continue;
        }
        for form in root.call("querySelectorAll", TOOL_FORMS).items() {
            if let Some(tool) = define(form) {
                wanted.call("set", (form, tool));
            }
        }
    }
    for tool in HERE.forms().values().items().map(Tool) {
        let now = wanted.call("get", tool.form()).present().map(Tool);
        if now.is_some_and(|now| now.fingerprint().is(tool.fingerprint())) {
            continue;
        }
        HERE.forms().call("delete", tool.form());
        submission::give_up(tool, "The form changed or was removed during the call.".into());
        tool.remove();
    }
    for tool in wanted.values().items().map(Tool) {
        if HERE.tool(tool.name()).is_none() {
            HERE.forms().call("set", (tool.form(), tool));
            tool.set_execute(js::function(tool, submission::run)).add();
        }
    }
}

#[inline(never)]
fn define(form: Js) -> Option<Tool> {
    let name = attribute(form, "toolname");
    // The selector also matches an SVG element called `form`.
    if !registry::is_valid_name(name) || !dom::is_html(form) {
        return None;
    }
    let tool = Tool(js::list(())).set_name(name).set_title(attribute(form, "tooltitle"));
    tool.set_description(attribute(form, "tooldescription"));
    let schema = idl::stringify(schema::of(form));
    // Chromium loses a schema that has a lone surrogate, which is all that JSON escapes like this.
    if !idl::matches(r"[^\\](\\\\)*\\ud[89a-f]".into(), schema) {
        tool.set_schema(schema);
    }
    let fingerprint = idl::stringify(js::list((tool, attribute(form, "toolautosubmit"))));
    Some(tool.set_fingerprint(fingerprint).set_form(form))
}
