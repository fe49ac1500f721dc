//! Finds a step's element and readies it. `Timeout` means that it is there but cannot take the
//! step yet, so the worker asks again.

use std::cell::RefCell;

use saw_core::{
    Failure, FailureKind, Result,
    steps::{
        Intent,
        wire::{Aim, Aimed, Field, Found, Point},
    },
};
use web_sys::Element;

use super::{control, facts, field, find_all, is, line, pointer, string, watch, window};
use crate::see::{self, tree};

#[derive(Clone)]
pub struct Current {
    pub element: Element,
    pub point: Point,
    /// What the field held.
    pub content: String,
}

thread_local! {
    static CURRENT: RefCell<Option<Current>> = RefCell::default();
}

pub fn current() -> Option<Current> {
    CURRENT.with_borrow(Clone::clone)
}

pub fn not_ready(cause: &str, element: &Element) -> Failure {
    let next = "Deal with that first, or add a wait step.";
    FailureKind::Timeout.because(cause, next).with_page_text(line(element))
}

fn unfit(cause: &str, next: &str, element: &Element) -> Failure {
    FailureKind::Invalid.because(cause, next).with_page_text(line(element))
}

/// The element that takes the step: the target, the control that it labels, or the only fitting
/// one inside it.
fn element(Aim { target, intent }: &Aim) -> Result<Element> {
    let named = match target {
        Some(target) => see::resolve(target)?,
        None => tree::focused().or_else(tree::root).ok_or_else(|| {
            FailureKind::NotFound.because("The page is empty.", "Wait for it to load.")
        })?,
    };
    let fits: fn(&Element) -> bool = match intent {
        Intent::Fill | Intent::Type => |own| field::kind(own).is_some_and(|k| k != Field::File),
        Intent::Check => |own| see::checked(own).is_some(),
        Intent::Select => |own| own.local_name() == "select",
        Intent::Upload => |own| field::kind(own) == Some(Field::File),
        _ if intent.points() || !is(&named, ":has([role=textbox],textarea)") => return Ok(named),
        _ => |own| field::kind(own) == Some(Field::Editor),
    };
    if fits(&named) {
        return Ok(named);
    }
    let labelled = named.closest("label").ok().flatten().and_then(|l| control(&l).control());
    let inside = find_all(&named, "input,textarea,select,[contenteditable],[role]");
    let is_usable = |own: &Element| fits(own) && !is(own, "[aria-hidden=true][readonly]");
    let inside: Vec<_> = inside.into_iter().filter(is_usable).collect();
    let only = inside.first().filter(|_| inside.len() == 1 && target.is_some()).cloned();
    labelled.filter(fits).or(only).map(Ok).unwrap_or_else(|| match intent {
        Intent::Fill | Intent::Type => {
            Err(unfit("The element takes no text.", "Target a field, or use press.", &named))
        }
        Intent::Check => Err(unfit("The element cannot be checked.", "Use click.", &named)),
        Intent::Select => {
            Err(unfit("The element is no <select>.", "Click it, then the option.", &named))
        }
        _ => Ok(named),
    })
}

fn found(element: &Element, receiver: &Element, intent: Intent) -> Found {
    Found {
        reference: see::reference(element),
        description: see::describe(element),
        facts: facts::of(element, receiver, intent),
    }
}

pub fn preview(aim: &Aim) -> Option<Found> {
    element(aim).ok().map(|element| found(&element, &element, aim.intent))
}

pub fn aim(aim: &Aim, durable: bool) -> Result<Aimed> {
    let (element, intent) = (element(aim)?, aim.intent);
    let kind = field::kind(&element);
    if intent != Intent::Point && see::is_disabled(&element) {
        return Err(not_ready("The element is disabled.", &element));
    }
    let (point, receiver) = match (intent, kind) {
        (Intent::Upload, Some(Field::File)) => (Point::default(), element.clone()),
        (Intent::Click, Some(Field::File)) => {
            return Err(unfit("This opens the user's file chooser.", "Use upload.", &element));
        }
        _ if intent.points() || intent == Intent::Upload => pointer::find(&element)?,
        _ => (Point::default(), focus(&element, intent, kind)?),
    };
    let content = field::state(&element);
    CURRENT.set(Some(Current { element: element.clone(), point, content }));
    watch::start(intent.points().then(|| (element.clone(), point)));
    let platform = string(&saw_chrome::member(&window(), "navigator"), "platform");
    Ok(Aimed {
        found: found(&element, &receiver, intent),
        point,
        field: kind,
        checked: see::checked(&element),
        durable: durable.then(|| see::durable(&element)),
        is_mac: platform.is_some_and(|platform| platform.starts_with("Mac")),
    })
}

/// Gives the element that now has the focus.
fn focus(element: &Element, intent: Intent, kind: Option<Field>) -> Result<Element> {
    let writes = matches!(intent, Intent::Fill | Intent::Type);
    if writes && is(element, "[readonly],[aria-readonly=true]") {
        return Err(not_ready("The field is read-only.", element));
    }
    let had_focus = tree::focused().as_ref() == Some(element);
    let is_page = is(element, "html,body");
    if !had_focus && !is_page && !see::is_visible(element) {
        return Err(not_ready("The element is hidden.", element));
    }
    control(element).focus();
    let is_near = |own: &Element| is_page || tree::contains(element, own);
    let focused = tree::focused().filter(is_near).ok_or_else(|| match tree::modal() {
        Some(modal) => not_ready("This dialog keeps the focus from the element.", &modal),
        None => not_ready("The element does not take the focus.", element),
    })?;
    if tree::is_frame(&focused.local_name()) {
        let next = "Target an element that you may act on.";
        return Err(FailureKind::Refused.because("The focus is in another site's frame.", next));
    }
    match intent {
        Intent::Fill => field::select_all(element, kind),
        Intent::Type if !had_focus => field::go_to_end(element, kind),
        _ => {}
    }
    Ok(focused)
}

pub fn has_focus(element: &Element, typing: bool) -> bool {
    tree::focused().is_some_and(|focused| {
        let is_alike = || {
            field::kind(&focused).is_some()
                && (!see::is_credential(&focused) || see::is_credential(element))
        };
        !tree::is_frame(&focused.local_name())
            && (!is(&focused, "body") || focused == *element && typing)
            && (!typing || focused == *element || is_alike())
    })
}
