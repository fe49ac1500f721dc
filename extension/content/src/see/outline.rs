//! What each element adds to an outline.

use saw_core::outline::{
    role::{self, CLICKABLE, GENERIC, Kind},
    words::{self, LONGEST_NAME},
};

use super::links::Links;
use super::{
    dom::El,
    item::{Item, LONGEST_VALUE},
    name, state, tree,
    walk::{Context, Visit, Walk},
};

const CONTROLS: &str = "a[href],button,input,select,textarea,summary,iframe,[contenteditable],\
    [role]:not([role=img],[role=none],[role=presentation])";

/// Whether an element with no role of its own is made to be clicked, whatever its cursor.
pub fn takes_clicks(el: &El) -> bool {
    el.has("onclick")
        || el.says("draggable", "true")
        || el.attribute("tabindex").is_some_and(|index| !index.starts_with('-'))
}

/// Also in shadow roots, where no selector reaches.
fn has_controls(el: &El) -> bool {
    let mut has = el.find(CONTROLS).is_some();
    if !has {
        tree::descendants(el, &mut |own, _| has = has || own.matches(CONTROLS) == Ok(true));
    }
    has
}

/// The hidden checkbox, radio button or file input that a label is drawn in place of.
pub fn stood_for(el: &El) -> Option<El> {
    let control = El::new((el.tag == "label").then(|| el.control())??);
    (control.is("[type=checkbox],[type=radio],[type=file]") && !tree::is_visible(&control))
        .then_some(control)
}

pub fn element(walk: &mut Walk, visit: &Visit, context: Context) {
    let Visit { el, role, .. } = visit;
    match role::kind(role) {
        _ if el.tag == "select" && *role != "listbox" => field(walk, visit, context),
        Kind::Control => control(walk, el, el, role, context),
        Kind::Field => field(walk, visit, context),
        kind @ (Kind::Region | Kind::NamedRegion) => {
            let name = name::given(el).unwrap_or_default();
            if kind == Kind::NamedRegion && name.is_empty() {
                return plain(walk, visit, context);
            }
            walk.out.open(&Item::new(el, role, &name).states(el, role).end(), el);
            // A menu inside a menu item is not part of that item's name.
            walk.children(el, Context { is_compact: false, is_muted: false, ..context });
            walk.out.close(el.tag == "select");
        }
        Kind::Other => other(walk, visit, context),
    }
}

/// `el` is what is drawn, and `subject` what has the name and the states.
fn control(walk: &mut Walk, el: &El, subject: &El, role: &str, context: Context) {
    let content = words::name(&name::content(el));
    let name = name::given(subject)
        .or_else(|| (!content.is_empty()).then(|| content.clone()))
        .or_else(|| name::hint(subject))
        .unwrap_or_default();
    let mut item = Item::new(el, role, &name);
    if name.is_empty() {
        item = clue(item, el);
    } else if content.len() > 3
        && name != content
        && !name.to_lowercase().contains(&content.to_lowercase())
    {
        item = item.quote(" shows ", &content, LONGEST_NAME);
    }
    if subject.tag == "input" {
        item = item.value(&state::safe_value(subject, role, &name).unwrap_or_default());
    }
    walk.out.piece(&item.states(subject, role).end(), el);
    // A card that is one big link has more to say than a name has room for.
    let is_muted = content.len() <= LONGEST_NAME;
    if !is_muted || (el.first_element_child().is_some() && el.find(CONTROLS).is_some()) {
        walk.children(el, Context { is_muted, is_pointer: true, ..context });
    }
}

/// For an element without a name, the best sign of what it is for.
fn clue(item: Item, el: &El) -> Item {
    const LONGEST_CLUE: usize = 48;
    if let Some(title) = el.find("[title]").and_then(|icon| icon.get_attribute("title")) {
        return item.quote(" title ", &title, LONGEST_CLUE);
    }
    let found = [("href", " href "), ("name", " name "), ("id", " id "), ("class", " class ")]
        .into_iter()
        .find_map(|(name, label)| Some((label, el.attribute(name).filter(|text| text.len() > 1)?)));
    let (label, text) = found.unwrap_or_default();
    item.quote(label, &text, LONGEST_CLUE)
}

fn field(walk: &mut Walk, Visit { el, role, .. }: &Visit, context: Context) {
    let name = name::of(el, role);
    let value = state::safe_value(el, role, &name).unwrap_or_default();
    let mut item = Item::new(el, role, &name);
    if name.is_empty() {
        item = clue(item, el);
    }
    // The target itself is given in full, on the lines below it, and a query has to see all of it.
    let is_cut = el.tag == "select" || value.len() > LONGEST_VALUE;
    let in_full = context.depth == 1 || (walk.is_search && is_cut);
    item = item.value(if in_full && el.tag != "select" { "" } else { &value }).states(el, role);
    if let Some(hint) = el.attribute("placeholder").map(|text| words::name(&text)) {
        let is_news = value.is_empty() && hint != name;
        item = item.quote(" hint ", if is_news { &hint } else { "" }, LONGEST_NAME);
    }
    if in_full {
        walk.out.open(&item.end(), el);
        let options = el.query_selector_all("option").into_iter().flat_map(super::dom::elements);
        let options: Vec<_> = options.map(|option| state::option_label(&option)).collect();
        for line in if el.tag == "select" { options.join("\n") } else { value }.lines() {
            walk.out.text(line, el);
            walk.out.end_line();
        }
        return walk.out.close(true);
    }
    walk.out.piece(&if el.tag == "select" { item.options(el) } else { item }.end(), el);
    if el.tag != "select" && el.first_element_child().is_some() && !el.has("contenteditable") {
        walk.children(el, Context { is_muted: true, is_pointer: true, ..context });
    }
}

fn other(walk: &mut Walk, visit: &Visit, context: Context) {
    let Visit { el, role, .. } = visit;
    match *role {
        "heading" if !context.is_muted => {
            walk.out.end_line();
            walk.out.lead(&heading_mark(el));
            plain(walk, visit, Context { is_compact: true, ..context });
            walk.out.drop_lead();
            walk.out.end_line();
        }
        "row" | "listitem" => {
            walk.out.end_line();
            if el.says("aria-selected", "true") {
                walk.out.lead("(selected) ");
            }
            plain(walk, visit, Context { is_compact: true, ..context });
            walk.out.drop_lead();
            walk.out.end_line();
        }
        _ if role::is_cell(role) => {
            if el.previous_element().is_some() {
                walk.out.lead("| ");
            }
            plain(walk, visit, context);
        }
        "img" | "canvas" | "video" | "audio" => picture(walk, visit, context),
        _ if el.tag == "label" => match (stood_for(el), el.control().map(El::new)) {
            (Some(hidden), _) => control(walk, el, &hidden, super::role::of(&hidden), context),
            (_, Some(own)) if !own.has("aria-label") && tree::is_visible(&own) => {
                walk.children(el, Context { is_muted: true, is_pointer: true, ..context });
            }
            _ => plain(walk, visit, context),
        },
        // These name their parent, unless it is named otherwise.
        _ if matches!(&*el.tag, "legend" | "caption")
            && el.is(":is(fieldset,table):not([role],[aria-label],[aria-labelledby])>*") =>
        {
            walk.children(el, Context { is_muted: true, ..context });
        }
        _ => plain(walk, visit, context),
    }
}

pub fn heading_mark(el: &El) -> String {
    let level = el.attribute("aria-level").or_else(|| el.tag.strip_prefix('h').map(Into::into));
    "#".repeat(level.and_then(|level| level.parse().ok()).unwrap_or(2).clamp(1, 6)) + " "
}

fn picture(walk: &mut Walk, visit: &Visit, context: Context) {
    let Visit { el, role, style, .. } = visit;
    let name = name::of(el, role);
    let is_clickable = !context.is_pointer && (style.cursor() == "pointer" || takes_clicks(el));
    if is_clickable || *role != "img" || (!name.is_empty() && !context.is_muted) {
        let item = Item::new(el, role, &name);
        walk.out.piece(&if name.is_empty() { clue(item, el) } else { item }.end(), el);
    }
    // A chart's labels and links.
    if el.tag == "svg" && el.find("text,a,foreignObject,[role],[tabindex]").is_some() {
        walk.children(el, Context { is_compact: true, is_pointer: is_clickable, ..context });
    }
}

/// An element that is only its content, unless it takes clicks.
fn plain(walk: &mut Walk, Visit { el, role, style, is_block }: &Visit, context: Context) {
    let is_pointer = context.is_pointer || style.cursor() == "pointer";
    let inner = Context { is_pointer, ..context };
    if !context.is_pointer
        && (is_pointer || takes_clicks(el))
        && !matches!(&*el.tag, "html" | "body")
    {
        let role = if *role == GENERIC { CLICKABLE } else { role };
        let has_controls = has_controls(el);
        if role == CLICKABLE && !has_controls && name::content(el).len() <= LONGEST_NAME {
            return control(walk, el, el, role, context);
        }
        let name = name::given(el).unwrap_or_default();
        let item = Item::new(el, role, &name).states(el, role).end() + " ";
        let is_wrapper = has_controls && !el.says("draggable", "true");
        if is_wrapper && role != "row" && (!takes_clicks(el) || el.child_element_count() == 1) {
            // Around nothing but controls, it adds nothing to them.
            walk.out.mark = Some(item);
            walk.children(el, inner);
            return walk.out.mark = None;
        }
        walk.out.piece(&item, el);
    } else if *is_block
        && context.depth > 2
        && style.overflow().starts_with(['a', 's'])
        && el.scroll_height() > el.client_height() + 1
    {
        walk.out.piece(&Item::new(el, "scrollable", "").end(), el);
        walk.out.space();
    }
    walk.children(el, inner);
}
