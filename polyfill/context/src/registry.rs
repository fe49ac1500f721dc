//! `registerTool` and `getTools`.

use crate::{
    context::{Context, HERE, later},
    frames,
    idl::{self, dictionary, listen, optional, required},
    js::{self, Js, UNDEFINED, record, throw},
};

record! {
    /// A snapshot of a definition.
    Tool {
        name / set_name,
        title / set_title,
        description / set_description,
        /// JSON text.
        schema / set_schema,
        annotations / set_annotations,
        execute / set_execute,
        /// The other origins that may see it.
        exposed_to / set_exposed_to,
        signal / set_signal,
        /// The promise of `registerTool`.
        registration / set_registration,
        /// The element behind a declarative tool.
        form / set_form,
    }
}

#[inline(never)]
pub fn is_valid_name(name: Js) -> bool {
    idl::matches(r"^[\w.-]{1,128}$".into(), name)
}

pub fn annotations(value: Js, subject: Js) -> Js {
    let (given, hints) = (dictionary(value, subject), js::object());
    let names = Js::from("consequentialHint debugging readOnlyHint untrustedContentHint");
    for hint in names.call("split", " ").items() {
        hints.set(hint, given.get(hint).truthy());
    }
    hints
}

impl Context {
    #[inline(never)]
    pub fn tool(self, name: Js) -> Option<Tool> {
        self.tools().call("get", name).present().map(Tool)
    }
}

impl Tool {
    /// Reads the members in Web IDL's order. The schema is not yet JSON.
    #[inline(never)]
    fn read(definition: Js) -> Tool {
        let definition = dictionary(definition, "The tool".into());
        let tool = Tool(js::list(()));
        tool.set_annotations(optional(definition, "annotations".into(), annotations));
        tool.set_description(required(definition, "description".into()).text());
        if !tool.set_execute(required(definition, "execute".into())).execute().is_a("function") {
            idl::type_error("execute".into(), " must be a function.".into());
        }
        tool.set_schema(optional(definition, "inputSchema".into(), idl::object));
        tool.set_name(required(definition, "name".into()).text());
        tool.set_title(optional(definition, "title".into(), idl::usv_string))
    }

    fn check_name_is_free(self) {
        if HERE.tool(self.name()).is_some() {
            idl::invalid_state(self.name().plus(" is already the name of a tool."));
        }
    }

    pub fn add(self) {
        HERE.tools().call("set", (self.name(), self));
        later(self.0, announce);
    }

    pub fn remove(self) {
        HERE.tools().call("delete", self.name());
        later(self.0, announce);
    }

    /// An entry of `getTools`, so far without `origin` and `window`.
    pub fn describe(self) -> Option<Js> {
        let entry = js::object();
        if let Some(hints) = self.annotations().present() {
            entry.set("annotations", annotations(hints, UNDEFINED));
        }
        entry.set("description", self.description());
        if let Some(schema) = self.schema().present() {
            entry.set("inputSchema", Some(idl::parse(schema)).filter(|it| it.is_object())?);
        }
        Some(
            entry
                .set("name", self.name())
                .set("title", self.title().present().unwrap_or("".into())),
        )
    }
}

/// Adds a tool that was there before the page, and so is no change.
pub fn add_built_in(definition: Js) {
    let tool = Tool::read(definition);
    HERE.tools().call("set", (tool.name(), tool.set_schema(idl::stringify(tool.schema()))));
}

pub fn register(result: Js, arguments: Js) {
    let tool = Tool::read(arguments.get(0)).set_registration(result);
    let options = dictionary(arguments.get(1), "options".into());
    let exposed_to = optional(options, "exposedTo".into(), idl::strings);
    let signal = optional(options, "signal".into(), idl::signal);

    frames::check_access();
    tool.check_name_is_free();
    if !is_valid_name(tool.name()) {
        idl::invalid_state("A tool's name is 1 to 128 ASCII letters, digits, _, - or dots.");
    }
    if !tool.description().truthy() {
        idl::invalid_state("A tool needs a description.");
    }
    if let Some(schema) = tool.schema().present() {
        tool.set_schema(idl::json(schema, "inputSchema".into()));
        // The schema's `toJSON` may have taken it.
        tool.check_name_is_free();
    }
    if signal.truthy() && signal.get("aborted").truthy() {
        throw(signal.get("reason"));
    }
    tool.set_exposed_to(frames::trustworthy_origins(exposed_to)).set_signal(signal).add();
    if signal.truthy() {
        // A signal of our own: the page's listeners cannot stop its event, and a list of 10,000
        // listeners on one signal would take quadratic time to build.
        listen(idl::follow(signal), "abort".into(), js::function(tool, unregister));
    }
}

fn unregister(tool: Js, _: [Js; 3]) -> Js {
    let tool = Tool(tool);
    tool.remove();
    tool.registration().call("reject", tool.signal().get("reason"))
}

fn announce(tool: Js, _: [Js; 3]) -> Js {
    for window in frames::windows().items() {
        if let Some(context) = frames::started_context(window) {
            context.fire_change();
        }
    }
    Tool(tool).registration().present().map_or(UNDEFINED, |result| result.call("resolve", ()))
}

pub fn list(result: Js, arguments: Js) {
    let options = dictionary(arguments.get(0), "options".into());
    let from_origins = optional(options, "fromOrigins".into(), idl::strings);
    frames::check_access();
    frames::trustworthy_origins(from_origins);

    let entries = js::list(());
    for window in frames::windows().items() {
        let Some(context) = frames::context(window) else { continue };
        for tool in context.tools().values().items() {
            if let Some(entry) = Tool(tool).describe() {
                entries.push(entry.set("origin", context.origin()).set("window", window));
            }
        }
    }
    later(js::list((result, entries)), |state, _| {
        state.get(0).call("resolve", sorted(state.get(1)))
    });
}

fn sorted(entries: Js) -> Js {
    let by_name = js::function(UNDEFINED, |_, [a, b, _]| {
        let (a, b) = (a.get("name"), b.get("name"));
        if a.is(b) {
            0.0
        } else if a.precedes(b) {
            -1.0
        } else {
            1.0
        }
        .into()
    });
    entries.call("sort", by_name)
}

pub fn form_of(entry: Js) -> Js {
    let owner = frames::context(entry.get("window"));
    owner.and_then(|owner| owner.tool(entry.get("name"))).map_or(UNDEFINED, Tool::form)
}
