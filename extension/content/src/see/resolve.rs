//! From a target to its element. It never guesses.

use saw_core::{
    Failure, FailureKind, Result,
    outline::{
        By, Target,
        role::{self, CLICKABLE, GENERIC, Kind},
        words::{self, Likeness},
    },
    text::{clip, quoted},
};
use web_sys::Element;

use super::{
    credential, describe,
    dom::{self, El},
    name, outline, refs, search, tree,
};

const MOST_CANDIDATES: usize = 8;

/// The one element that a target names.
///
/// Only visible elements count, and those in an open modal before the rest. A `ref`, or a `css` or
/// `testid` with no visible match, may give a hidden one, as file inputs often are.
///
/// The failure is `NotFound` for no match (so it may be worth waiting), `Invalid` for several or a
/// malformed target, and `Gone` for a stale ref.
pub fn resolve(target: &Target) -> Result<Element> {
    let mut found = all(target)?;
    if found.len() > 1
        && let Some(modal) = tree::modal()
        && found.iter().any(|element| tree::contains(&modal, element))
    {
        found.retain(|element| tree::contains(&modal, element));
    }
    match found.len() {
        1 => Ok(found.remove(0)),
        0 => Err(missing(target)),
        many => Err(FailureKind::Invalid
            .because(
                format!("{many} elements match {target}."),
                "Use one of these refs, or add `within` or `nth`.",
            )
            .with_page_text(list(&found))),
    }
}

/// The visible elements that a target names, in the page's order. There are none for a stale ref,
/// or within something that is not there.
pub fn matches(target: &Target) -> Result<Vec<Element>> {
    match all(target) {
        Ok(found) => Ok(found.into_iter().filter(tree::is_visible).collect()),
        Err(Failure { kind: FailureKind::Gone | FailureKind::NotFound, .. }) => Ok(Vec::new()),
        Err(failure) => Err(failure),
    }
}

pub fn count(target: &Target) -> Result<usize> {
    matches(target).map(|found| found.len())
}

fn scope(target: &Target) -> Result<Option<Element>> {
    target.within.as_deref().map_or_else(|| Ok(tree::root()), |within| resolve(within).map(Some))
}

pub(super) fn all(target: &Target) -> Result<Vec<Element>> {
    let by = target.by()?;
    let Some(top) = scope(target)? else { return Ok(Vec::new()) };
    let found = match by {
        By::Ref(reference) => {
            let is_inside = |e: &Element| target.within.is_none() || tree::contains(&top, e);
            Some(refs::element(reference)?).into_iter().filter(is_inside).collect()
        }
        By::Role { role, name, text } => by_role(&top, role, name, text),
        By::Text(text) => search::showing(&top, text),
        By::TestId { attribute, id } => {
            visible_first(&top, |element| element.get_attribute(attribute).as_deref() == Some(id))
        }
        By::Css(css) => {
            check_selector(&top, css)?;
            let mut found = visible_first(&top, |element| element.matches(css) == Ok(true));
            if target.within.is_none() && top.matches(css) == Ok(true) {
                found.insert(0, top);
            }
            found
        }
    };
    let Some(nth) = target.nth else { return Ok(found) };
    let index =
        if nth < 0 { found.len().checked_add_signed(nth as isize) } else { Some(nth as usize) };
    Ok(index.and_then(|index| found.get(index)).cloned().into_iter().collect())
}

fn visible_first(top: &Element, test: impl Fn(&Element) -> bool) -> Vec<Element> {
    let mut found = Vec::new();
    tree::descendants(top, &mut |element, _| found.extend(test(element).then(|| element.clone())));
    if found.iter().any(tree::is_visible) {
        found.retain(tree::is_visible);
    }
    found
}

fn check_selector(top: &Element, css: &str) -> Result<()> {
    if top.matches(css).is_err() {
        return Err(FailureKind::Invalid.because(
            format!("{} is not a CSS selector.", quoted(css)),
            "Use standard CSS, or a role or text target.",
        ));
    }
    // Frameworks copy what is typed into the `value` attribute, where a selector could spell a
    // password out, one letter a call.
    let reads_values = css.split('[').skip(1).any(|test| {
        let name = test.split(['=', ']']).next().unwrap_or_default().to_ascii_lowercase();
        name.contains('\\')
            || name.contains("/*")
            || (name.contains("value") && name.contains(['^', '$', '*', '~', '|']))
    });
    let mut is_at_risk = false;
    if let Some(root) = tree::root().filter(|_| reads_values) {
        tree::descendants(&root, &mut |element, tag| {
            is_at_risk |= tag == "input"
                && element.has_attribute("value")
                && credential::is_credential(element);
        });
    }
    if is_at_risk {
        return Err(FailureKind::Invalid.because(
            "A selector may not test part of a value on a page that holds a credential.",
            "Use the whole value, or a role and name.",
        ));
    }
    Ok(())
}

/// The visible elements whose role passes `test`, as an outline would give it.
fn with_role(top: &Element, test: impl Fn(&str) -> bool) -> Vec<(El, &'static str)> {
    let (mut found, clickables) = (Vec::new(), test(CLICKABLE));
    tree::descendants(top, &mut |element, _| {
        let el = El::of(element);
        let own = super::role::of(&el);
        let pointer = |element: &Element| dom::style(element).cursor() == "pointer";
        let starts_pointer = || pointer(&el) && !tree::parent(&el).is_some_and(|p| pointer(&p));
        let role = match outline::stood_for(&el) {
            Some(control) => super::role::of(&control),
            None if own == GENERIC
                && clickables
                && (outline::takes_clicks(&el) || starts_pointer()) =>
            {
                CLICKABLE
            }
            None => own,
        };
        if test(role) && tree::is_visible(&el) {
            found.push((el, role));
        }
    });
    found
}

fn by_role(top: &Element, role: &str, name: Option<&str>, text: Option<&str>) -> Vec<Element> {
    let role = role::known(role).unwrap_or(role);
    let mut found = with_role(top, |own| own == role);
    if let Some(wanted) = name.map(words::name) {
        let likeness = |(el, role): &(El, &str)| words::likeness(&name::of(el, role), &wanted);
        let rated: Vec<_> = name::in_bulk(|| found.iter().map(likeness).collect());
        let best = rated.iter().copied().min().unwrap_or(Likeness::Same).min(Likeness::Equivalent);
        let mut rated = rated.into_iter();
        found.retain(|_| rated.next() == Some(best));
    }
    if let Some(wanted) = text.map(|text| words::tidy(text).to_lowercase()) {
        found.retain(|(el, _)| search::text(el).to_lowercase().contains(&wanted));
    }
    found.iter().map(|(el, _)| el.element().clone()).collect()
}

fn missing(target: &Target) -> Failure {
    let nearest = nearest(target);
    let cause = format!("Nothing visible matches {target}.");
    if nearest.is_empty() {
        return FailureKind::NotFound.because(cause, "Call observe to see what is there.");
    }
    let next = "Use one of these nearest elements, or call observe.";
    FailureKind::NotFound.because(cause, next).with_page_text(list(&nearest))
}

fn nearest(target: &Target) -> Vec<Element> {
    if target.nth.is_some() {
        return all(&Target { nth: None, ..target.clone() }).unwrap_or_default();
    }
    let wanted = target.name.as_ref().or(target.text.as_ref()).map(|text| words::name(text));
    let (Some(wanted), Ok(Some(top))) = (wanted, scope(target)) else { return Vec::new() };
    let is_wanted = |role: &str| target.role.as_deref() == Some(role);
    let is_control = |role: &str| matches!(role::kind(role), Kind::Control | Kind::Field);
    let found = with_role(&top, |role| is_wanted(role) || is_control(role) || role == "heading");
    let likeness = |(el, role): &(El, &str)| words::likeness(&name::of(el, role), &wanted);
    let rated: Vec<_> = name::in_bulk(|| found.iter().map(likeness).collect());
    let best = rated.iter().copied().min().unwrap_or(Likeness::Unlike);
    let is_near = |role: &str, own: Likeness| match best {
        Likeness::Unlike => is_wanted(role),
        _ => own <= best.max(Likeness::Contains),
    };
    let near = found.iter().zip(rated).filter(|((_, role), own)| is_near(role, *own));
    near.map(|((el, _), _)| el.element().clone()).collect()
}

/// One a line, each with the text around it that tells it from the others.
fn list(elements: &[Element]) -> String {
    let line = |element: &Element| {
        let own = name::content(&El::of(element));
        let around = tree::ancestry(element).skip(1).take(4).map(|e| name::content(&El::new(e)));
        let context = around.map(|text| words::tidy(&text)).find(|text| text != own.trim());
        let context = context.map(|text| format!(" in: {}", clip(&text, 60))).unwrap_or_default();
        format!("[{} {}]{context}", refs::reference(element), describe(element))
    };
    let mut lines: Vec<_> = elements.iter().take(MOST_CANDIDATES).map(line).collect();
    if elements.len() > MOST_CANDIDATES {
        lines.push(format!("and {} more", elements.len() - MOST_CANDIDATES));
    }
    lines.join("\n")
}
