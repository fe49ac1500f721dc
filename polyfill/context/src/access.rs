//! Whether a document may use the API: it is active and origin-keyed, and its embedders allow the
//! `tools` feature.

use crate::{
    context::{self, HERE},
    dom, frames, idl,
    js::{self, Js, UNDEFINED, WINDOW, global},
    remote,
};

/// Sets `permit`. Only the embedder can read a frame's `allow` attribute, so a frame of another
/// origin has a promise there until the answer comes.
pub fn request() {
    if global("top").is(WINDOW) {
        HERE.set_permit(true);
    } else {
        ask_embedder();
    }
}

#[inline(never)]
fn ask_embedder() {
    let parent = global("parent");
    let permit = if let Some(element) = global("frameElement").present() {
        let embedder = frames::context(parent);
        if let Some(embedder) = embedder.filter(|_| dom::is_in_shadow(element)) {
            embedder.hidden_frames().push(WINDOW);
        }
        match allows(element, HERE.origin(), HERE.origin()) {
            true => embedder.map_or(true.into(), |embedder| embedder.permit()),
            false => false.into(),
        }
    } else {
        let question = remote::ask(parent, remote::Kind::Permit);
        context::then(question, UNDEFINED, |_, [answer, ..]| answer.get(0).is(true).into())
    };
    if HERE.set_permit(permit).permit().is_object() {
        context::then(permit, UNDEFINED, |_, [permit, ..]| HERE.set_permit(permit).0);
    }
}

/// The answer to a child frame's `request`.
pub fn permit_for(child: Js, origin: Js) -> Js {
    for root in dom::shadow_roots(HERE.document()).push(HERE.document()).items() {
        for element in root.call("querySelectorAll", "iframe").items() {
            if element.get("contentWindow").is(child) && allows(element, origin, HERE.origin()) {
                return context::touch().permit();
            }
        }
    }
    false.into()
}

/// <https://w3c.github.io/webappsec-permissions-policy/#algo-parse-policy-directive>
#[inline(never)]
fn allows(element: Js, origin: Js, embedder: Js) -> bool {
    let policy = element.get("allow").present().unwrap_or("".into());
    let mut directives = policy.call("split", ";").items().map(dom::words);
    let Some(targets) = directives.find(|words| words.call("shift", ()).is("tools")) else {
        return origin.is(embedder) && !origin.is("null");
    };
    if targets.length() == 0 {
        targets.push("'src'".into());
    }
    targets.items().any(|target| {
        if target.is("'src'") {
            let source = frames::origin_of(element.get("src"));
            let inherits = source.is("null") || dom::has_attribute(element, "srcdoc");
            return origin.is("null") || origin.is(if inherits { embedder } else { source });
        }
        let named = if target.is("'self'") { embedder } else { frames::origin_of(target) };
        target.is("*") || named.is(origin) && !origin.is("null")
    })
}

/// Runs `steps` with `state` if this document may use the API, and else rejects `result`, as it
/// does if they throw.
#[inline(never)]
pub fn when_allowed(result: Js, state: Js, steps: js::Code) {
    let run = js::function(js::list((result, js::function(state, steps))), |state, _| {
        context::rejecting(state.get(0), &|| {
            check();
            state.get(1).invoke(UNDEFINED, state.get(0))
        })
    });
    when_known(run);
}

#[inline(never)]
pub fn when_known(run: Js) {
    let permit = HERE.permit();
    if permit.is_object() {
        permit.call("then", run)
    } else {
        run.invoke(UNDEFINED, ())
    };
}

pub fn is_origin_keyed() -> bool {
    !global("originAgentCluster").is(false) || global("location").get("protocol").is("file:")
}

fn check() {
    if !HERE.is_active() {
        idl::invalid_state("The document is no longer active.");
    }
    if !is_origin_keyed() {
        let message = "WebMCP needs an origin-keyed page. Remove `Origin-Agent-Cluster: ?0`.";
        idl::refuse("SecurityError", message);
    }
    if !HERE.permit().truthy() {
        idl::refuse("NotAllowedError", "This frame needs allow=\"tools\" from its embedder.");
    }
}
