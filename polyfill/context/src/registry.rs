//! `registerTool` and `getTools`.

use crate::{
    access,
    context::{self, Context, HERE, later},
    dom, forms, frames,
    idl::{self, dictionary, listen, optional, required},
    js::{self, Js, UNDEFINED, record},
    remote,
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
        /// This field and those below stay in the tool's own origin.
        execute / set_execute,
        /// The other origins that may see it.
        exposed_to / set_exposed_to,
        signal / set_signal,
        /// The promise of `registerTool`.
        registration / set_registration,
        /// The element behind a declarative tool.
        form / set_form,
        /// Differs when the form's definition does.
        fingerprint / set_fingerprint,
        /// The `Submission` that the form was filled for.
        waiting / set_waiting,
        built_in / set_built_in,
    }
}

/// How the name of each meta-tool starts.
const BUILT_IN_PREFIX: &str = "saw_";

#[inline(never)]
pub fn is_valid_name(name: Js) -> bool {
    idl::matches(r"^[\w.-]{1,128}$".into(), name)
}

pub fn annotations(value: Js, subject: Js) -> Js {
    let (given, hints) = (dictionary(value, subject), js::object());
    let names = Js::from("consequentialHint debugging readOnlyHint untrustedContentHint");
    for hint in dom::words(names).items() {
        hints.set(hint, given.get(hint).truthy());
    }
    hints
}

impl Context {
    #[inline(never)]
    pub fn tool(self, name: Js) -> Option<Tool> {
        let may_be_built_in = name.call("startsWith", BUILT_IN_PREFIX).truthy();
        let tools = if may_be_built_in { self.all_tools() } else { self.tools() };
        tools.call("get", name).present().map(Tool)
    }

    /// With the built-in ones, which were there before the page, and so are no change. A page that
    /// only registers its own never pays for them.
    #[inline(never)]
    fn all_tools(self) -> Js {
        if !self.complete().truthy() {
            for definition in self.set_complete(true).host().call("builtIns", ()).items() {
                let tool = Tool(js::list(())).set_built_in(true).set_name(definition.get("name"));
                tool.set_description(definition.get("description"));
                tool.set_execute(definition.get("execute"));
                tool.set_annotations(definition.get("annotations"));
                tool.set_schema(idl::stringify(definition.get("inputSchema")));
                self.tools().call("set", (tool.name(), tool));
            }
        }
        self.tools()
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

    #[inline(never)]
    pub fn add(self) {
        HERE.tools().call("set", (self.name(), self));
        if !HERE.quiet().truthy() {
            later(self.0, announce);
        }
    }

    #[inline(never)]
    pub fn remove(self) {
        HERE.tools().call("delete", self.name());
        later(self.0, announce);
    }

    #[inline(never)]
    pub fn is_exposed_to(self, origin: Js) -> bool {
        self.exposed_to().present().is_some_and(|origins| origins.has(origin))
    }

    /// A copy with only the fields that `describe` reads.
    pub fn shareable(self) -> Js {
        let copy = Tool(js::list(())).set_name(self.name()).set_title(self.title());
        copy.set_description(self.description()).set_schema(self.schema());
        copy.set_annotations(self.annotations()).0
    }
}

/// Adds a tool's entry to the result of `getTools`.
#[inline(never)]
pub fn describe(tool: Tool, origin: Js, window: Js, entries: Js) {
    let entry = js::object();
    if let Some(hints) = tool.annotations().present() {
        entry.set("annotations", annotations(hints, UNDEFINED));
    }
    entry.set("description", idl::well_formed(tool.description().text()).unwrap_or("".into()));
    if let Some(schema) = tool.schema().present().map(idl::parse) {
        if !schema.is_object() {
            return;
        }
        entry.set("inputSchema", schema);
    }
    entry.set("name", tool.name().text()).set("origin", origin);
    entry.set(
        "title",
        tool.title().present().and_then(|it| idl::well_formed(it.text())).unwrap_or("".into()),
    );
    entries.push(entry.set("window", window));
}

pub fn register(result: Js, arguments: Js) {
    let tool = Tool::read(arguments.get(0)).set_registration(result);
    let options = dictionary(arguments.get(1), "options".into());
    tool.set_exposed_to(optional(options, "exposedTo".into(), idl::strings));
    tool.set_signal(optional(options, "signal".into(), idl::signal));
    access::when_allowed(result, tool.0, |tool, _| admit(Tool(tool)));
}

fn admit(tool: Tool) -> Js {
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
    let signal = tool.signal().present();
    signal.map(|signal| signal.call("throwIfAborted", ()));
    if let Some(urls) = tool.exposed_to().present() {
        tool.set_exposed_to(frames::trustworthy_origins(urls));
    }
    tool.add();
    if let Some(signal) = signal {
        // A signal of our own: the page's listeners cannot stop its event, and a list of 10,000
        // listeners on one signal would take quadratic time to build.
        listen(idl::follow(signal), "abort".into(), js::function(tool, unregister));
    }
    UNDEFINED
}

fn unregister(tool: Js, _: [Js; 3]) -> Js {
    let tool = Tool(tool);
    tool.remove();
    tool.registration().call("reject", tool.signal().get("reason"))
}

fn announce(tool: Js, _: [Js; 3]) -> Js {
    for window in frames::windows().items() {
        if !frames::is_same_origin(window) {
            remote::announce(Tool(tool), window);
        } else if let Some(context) = frames::started_context(window) {
            context.fire_change();
        }
    }
    Tool(tool).registration().present().map_or(UNDEFINED, |result| result.call("resolve", ()))
}

/// Moves the page's tools to the browser's own API, and passes that API's events on to the
/// listeners that the page gave to ours.
pub fn hand_over(native: Js) -> Js {
    forms::stop_watching();
    for tool in HERE.tools().values().items().map(Tool) {
        if let Some(form) = tool.form().present() {
            // Chrome looks at a form that was there before only when its attributes change.
            dom::set_attribute_anew(form, "toolname".into(), tool.name());
        }
        if tool.built_in().truthy() || tool.form().truthy() {
            continue;
        }
        let entries = js::list(());
        describe(tool, UNDEFINED, UNDEFINED, entries);
        let options = js::object().set("signal", tool.signal()).set("exposedTo", tool.exposed_to());
        for definition in entries.items() {
            native.call("registerTool", (definition.set("execute", tool.execute()), options));
        }
    }
    let pass_on = js::function(UNDEFINED, |_, [event, ..]| {
        let copy = event.get("constructor").construct((event.get("type"), event));
        HERE.target().present().map_or(UNDEFINED, |target| target.call("dispatchEvent", copy))
    });
    for event in dom::words("toolchange toolactivated toolcancel".into()).items() {
        listen(native, event, pass_on);
    }
    UNDEFINED
}

pub fn list(result: Js, arguments: Js) {
    let options = dictionary(arguments.get(0), "options".into());
    let from_origins = optional(options, "fromOrigins".into(), idl::strings);
    access::when_allowed(result, from_origins, |urls, [result, ..]| collect(urls, result));
}

fn collect(from_origins: Js, result: Js) -> Js {
    let origins = frames::trustworthy_origins(from_origins);
    let (entries, answers) = (js::list(()), js::list(()));
    for window in frames::windows().items() {
        if let Some(context) = frames::context(window) {
            context.refresh().present().map(|refresh| refresh.invoke(UNDEFINED, ()));
            for tool in context.all_tools().values().items() {
                describe(Tool(tool), context.origin(), window, entries);
            }
        } else if origins.length() > 0 && !frames::is_same_origin(window) {
            answers.push(remote::list(window, origins, entries));
        }
    }
    let (state, resolve): (_, js::Code) = (js::list((result, entries)), |state, _| {
        state.get(0).call("resolve", sorted(state.get(1)))
    });
    if answers.length() == 0 {
        later(state, resolve);
    } else {
        context::then(HERE.host().get("Promise").call("all", answers), state, resolve);
    }
    UNDEFINED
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
    owner.and_then(|owner| owner.tool(entry.get("name").text())).map_or(UNDEFINED, Tool::form)
}
