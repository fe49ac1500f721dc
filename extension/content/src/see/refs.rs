//! This document's refs. They hold their elements weakly, and a number is never used twice.

use std::cell::RefCell;

use js_sys::WeakMap;
use saw_core::{FailureKind, Result, outline::Ref};
use wasm_bindgen::prelude::*;
use web_sys::Element;

#[wasm_bindgen]
extern "C" {
    type WeakRef;
    #[wasm_bindgen(constructor)]
    fn new(element: &Element) -> WeakRef;
    #[wasm_bindgen(method, js_name = deref)]
    fn element(this: &WeakRef) -> Option<Element>;

    #[wasm_bindgen(extends = WeakMap)]
    type Numbers;
    #[wasm_bindgen(method, js_name = get)]
    fn number(this: &Numbers, element: &Element) -> Option<u32>;
    #[wasm_bindgen(method, js_name = set)]
    fn set_number(this: &Numbers, element: &Element, number: u32);
}

/// Refs of collected elements are forgotten once there are this many, and at each doubling.
const FIRST_SWEEP: usize = 4096;

struct Refs {
    letters: String,
    numbers: Numbers,
    /// In order of number.
    elements: Vec<(u32, WeakRef)>,
    last: u32,
    sweep_at: usize,
}

thread_local! {
    static REFS: RefCell<Refs> = RefCell::new(Refs {
        letters: String::new(),
        numbers: WeakMap::new().unchecked_into(),
        elements: Vec::new(),
        last: 0,
        sweep_at: FIRST_SWEEP,
    });
}

/// Takes `offer` as this document's letters unless it has some, and gives those that it has.
pub fn adopt(offer: String) -> String {
    REFS.with_borrow_mut(|refs| {
        if refs.letters.is_empty() {
            refs.letters = offer;
        }
        refs.letters.clone()
    })
}

pub fn letters() -> String {
    REFS.with_borrow(|refs| refs.letters.clone())
}

/// An element's ref, which is the same each time.
pub fn reference(element: &Element) -> String {
    REFS.with_borrow_mut(|refs| {
        let number = refs.numbers.number(element).unwrap_or_else(|| {
            if refs.elements.len() >= refs.sweep_at {
                refs.elements.retain(|(_, weak)| weak.element().is_some());
                refs.sweep_at = FIRST_SWEEP.max(refs.elements.len() * 2);
            }
            refs.last += 1;
            refs.numbers.set_number(element, refs.last);
            refs.elements.push((refs.last, WeakRef::new(element)));
            refs.last
        });
        format!("{}{number}", refs.letters)
    })
}

pub fn element(Ref { letters, number }: Ref) -> Result<Element> {
    let stale = |kind: FailureKind, why: &str| {
        kind.because(format!("Ref {letters}{number} {why}."), "Call observe for current refs.")
    };
    REFS.with_borrow(|refs| {
        if letters != refs.letters {
            return Err(stale(
                FailureKind::Gone,
                "is stale: it is from another page, or an earlier one",
            ));
        }
        if !(1..=refs.last).contains(&number) {
            return Err(stale(FailureKind::NotFound, "was never given out"));
        }
        let at = refs.elements.binary_search_by_key(&number, |(number, _)| *number).ok();
        // An element stays connected to the document that its frame has left.
        let is_live = |element: &Element| {
            element.is_connected()
                && element.owner_document().and_then(|d| d.default_view()).is_some()
        };
        at.and_then(|at| refs.elements[at].1.element())
            .filter(is_live)
            .ok_or_else(|| stale(FailureKind::Gone, "is stale: its element has left the page"))
    })
}
