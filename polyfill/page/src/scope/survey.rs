//! What the probes share. Each part is gathered once, on first need.

use std::{
    cell::{OnceCell, RefCell},
    rc::Rc,
};

use js_sys::{Function, Symbol};
use wasm_bindgen::prelude::*;

use super::{
    dom,
    handlers::{self, Site},
    probes::{self, react, vue},
    shape::{self, Member},
};
use crate::js::{self, Seen};

/// Of one object or scope whose members are searched for stores and libraries.
const MOST_SIGHTED: usize = 60;

pub struct Survey {
    /// `lexicals`, and with the debugger `listeners` and `opened`.
    pub access: JsValue,
    tree: OnceCell<Tree>,
    sites: OnceCell<Vec<Site>>,
    react: OnceCell<react::Found>,
    vue: OnceCell<vue::Found>,
    sightings: OnceCell<Vec<JsValue>>,
}

#[derive(Default)]
pub struct Tree {
    /// The document and its open shadow roots.
    pub roots: Vec<JsValue>,
    pub elements: Vec<JsValue>,
    /// What scripts have put on elements, and on the document.
    pub expandos: Vec<Expando>,
}

pub struct Expando {
    pub element: JsValue,
    /// A symbol's description.
    pub name: String,
    pub value: JsValue,
}

thread_local! {
    /// Kept between the debugger's rounds, so that the page is walked once.
    static PAUSED: RefCell<Option<Rc<Survey>>> = RefCell::default();
}

impl Survey {
    pub fn new(access: &JsValue) -> Self {
        let (tree, sites, react, vue, sightings) = Default::default();
        Self { access: access.clone(), tree, sites, react, vue, sightings }
    }

    pub fn resume(access: &JsValue) -> Rc<Self> {
        let paused = PAUSED.take().filter(|survey| survey.access == *access);
        paused.unwrap_or_else(|| Rc::new(Self::new(access)))
    }

    pub fn pause(mut self: Rc<Self>) {
        // Opened closures will show more.
        Rc::get_mut(&mut self).map(|survey| survey.sightings.take());
        PAUSED.set(Some(self));
    }

    pub fn tree(&self) -> &Tree {
        self.tree.get_or_init(walk)
    }

    pub fn sites(&self) -> &[Site] {
        self.sites.get_or_init(|| handlers::sites(self))
    }

    pub fn react(&self) -> &react::Found {
        self.react.get_or_init(|| react::find(self))
    }

    pub fn vue(&self) -> &vue::Found {
        self.vue.get_or_init(|| vue::find(self))
    }

    pub fn expandos(&self, name: &'static str) -> impl Iterator<Item = &Expando> {
        self.tree().expandos.iter().filter(move |expando| expando.name.starts_with(name))
    }

    pub fn select(&self, selector: &'static str) -> impl Iterator<Item = JsValue> {
        self.tree().roots.iter().flat_map(move |root| dom::select(root, selector))
    }

    /// The top-level bindings that are not on `window`.
    pub fn lexicals(&self) -> impl Iterator<Item = Member> {
        self.readers().filter_map(|(name, reader)| {
            // Reading throws while a binding is not yet initialised.
            Some(Member::new(name, reader.call0(&JsValue::UNDEFINED).ok()?))
        })
    }

    pub fn readers(&self) -> impl Iterator<Item = (String, Function)> {
        js::elements(&js::data(&self.access, "lexicals"), u32::MAX).filter_map(|pair| {
            let mut pair = js::elements(&pair, 2);
            Some((pair.next()?.as_string()?, pair.next()?.dyn_into().ok()?))
        })
    }

    /// Every object in sight that could be a store or a library's instance.
    pub fn sightings(&self) -> &[JsValue] {
        self.sightings.get_or_init(|| {
            let (seen, mut all) = (Seen::default(), Vec::new());
            let window = js_sys::global().into();
            seen.insert(&window);
            let mut add = |value: &JsValue| {
                let is_new = js::is_holder(value) && seen.insert(value) && !dom::is_node(value);
                all.extend(is_new.then(|| value.clone()));
                is_new
            };
            let globals = shape::values(&window, usize::MAX).map(|(_, value)| value);
            // Without the debugger a reader may be for any name, such as a getter of the window's.
            let has_debugger = !js::data(&self.access, "opened").is_undefined();
            let lexicals = has_debugger.then(|| self.lexicals()).into_iter().flatten();
            let lexicals = lexicals.filter_map(|member| member.value().cloned());
            let expandos = self.tree().expandos.iter().filter(|e| !e.name.starts_with("__"));
            let (closed, bundled) = probes::closure::held(self);
            let sources = (globals.chain(lexicals))
                .chain(expandos.map(|expando| expando.value.clone()))
                .chain(self.react().held.iter().chain(&self.vue().held).cloned())
                .chain(closed);
            for value in sources {
                if add(&value) {
                    let inner = shape::values(&value, MOST_SIGHTED).map(|(_, inner)| inner);
                    inner.filter(JsValue::is_object).for_each(|inner| _ = add(&inner));
                }
            }
            // A bundle has thousands, and names at its top level whatever it keeps.
            bundled.iter().for_each(|value| _ = add(value));
            all
        })
    }
}

fn walk() -> Tree {
    let document = js::global("document");
    // An app that renders the whole page has its root there.
    let expandos = expandos_of(&document).collect();
    let (mut tree, mut next) = (Tree { roots: vec![document], expandos, ..Tree::default() }, 0);
    while let Some(root) = tree.roots.get(next) {
        next += 1;
        for element in dom::select(root, "*") {
            tree.roots
                .extend(Some(dom::property(&element, "shadowRoot")).filter(JsValue::is_object));
            tree.expandos.extend(expandos_of(&element));
            tree.elements.push(element);
        }
    }
    tree
}

fn expandos_of(element: &JsValue) -> impl Iterator<Item = Expando> {
    js::own_keys(element).into_iter().filter_map(|key| {
        let name = match key.dyn_ref::<Symbol>() {
            Some(symbol) => js::text(symbol).trim_start_matches("Symbol(").replace(')', ""),
            None => key.as_string().unwrap_or_default(),
        };
        // Forms and lists of options have an index for each of their controls.
        let is_index = name.starts_with(|c: char| c.is_ascii_digit());
        (!is_index).then(|| Expando {
            element: element.clone(),
            name,
            value: js::data_at(element, &key),
        })
    })
}
