//! Walks what is drawn, and passes over what the bound would cut.

use saw_core::outline::{Frame, Landmark, Landmarks, Line, Mode, Writer, Zone, role};
use web_sys::Element;

use super::links::Links;
use super::{
    dom::{self, El, Style},
    item::Item,
    layout, markdown, name, outline,
    tree::{self, Child},
};

/// After this many siblings below the view, the rest are taken to be there too, but for the last
/// few: that is where pages put banners and toasts.
const LONGEST_RUN: usize = 200;
const TAIL: usize = 50;

/// What an element hands down to its content.
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub depth: usize,
    /// Its text has been given already, as a name.
    pub is_muted: bool,
    /// `visibility` hides its own text. A child may still show.
    pub is_invisible: bool,
    /// It has a pointer cursor, so its children's say nothing new.
    pub is_pointer: bool,
    /// Inside a row or a list item, whose blocks share a line.
    pub is_compact: bool,
    pub is_block: bool,
    /// It sets its children side by side.
    pub is_flex_row: bool,
    pub is_preformatted: bool,
    /// Inside how many lists.
    pub lists: usize,
    /// From its document's viewport to the top one.
    pub offset: f64,
}

/// An element that is drawn.
pub struct Visit {
    pub el: El,
    pub role: &'static str,
    pub style: Style,
    pub is_block: bool,
}

pub struct Walked {
    pub lines: Vec<Line<Element>>,
    pub frames: Vec<Frame>,
    /// By [`Zone`], whether some of it was passed over.
    pub cut: [bool; 3],
    landmarks: Vec<Landmark<Element>>,
}

impl Walked {
    pub fn landmarks<'w>(&'w self, shown: &'w [bool]) -> Landmarks<'w, Element> {
        Landmarks { all: &self.landmarks, lines: &self.lines, shown }
    }
}

pub struct Walk {
    pub out: Writer<Element>,
    pub frames: Vec<Frame>,
    /// The lines are to be searched, not shown.
    pub is_search: bool,
    mode: Mode,
    /// The tokens after which the rest of a zone is passed over.
    allowance: usize,
    /// None where everything counts as in view.
    view_height: Option<f64>,
    /// How many siblings in a row were passed over for being below the view.
    passed: usize,
    cut: [bool; 3],
    landmarks: Vec<Landmark<Element>>,
}

pub enum Reach {
    /// Up to this many in each zone.
    Tokens(usize),
    All,
    Search,
}

pub fn walk(roots: &[Element], mode: Mode, reach: Reach, by_view: bool) -> Walked {
    let view_height = by_view.then(|| layout::viewport().height).filter(|height| *height > 0.0);
    let (out, frames, passed, cut, landmarks) = Default::default();
    let (allowance, is_search) = match reach {
        Reach::Tokens(tokens) => (tokens, false),
        Reach::All => (usize::MAX, false),
        Reach::Search => (usize::MAX, true),
    };
    let mut walk =
        Walk { out, frames, is_search, mode, allowance, view_height, passed, cut, landmarks };
    name::in_bulk(|| {
        for root in roots {
            let offset = tree::frame_of(root).map_or(0.0, |frame| layout::content_area(&frame).y);
            walk.element(root.clone(), Context { offset, ..Context::default() });
            walk.out.end_line();
        }
    });
    Walked {
        lines: walk.out.finish(),
        frames: walk.frames,
        cut: walk.cut,
        landmarks: walk.landmarks,
    }
}

impl Walk {
    fn is_spent(&mut self, zone: Zone) -> bool {
        let is_spent = self.out.spent(zone) > self.allowance;
        self.cut[zone as usize] |= is_spent;
        is_spent
    }

    pub fn children(&mut self, el: &El, context: Context) {
        let with_text = !context.is_muted && !context.is_invisible;
        let zone = self.out.zone;
        let mut tail = Vec::new();
        let mut visit = |child| {
            match child {
                Child::Text(text) if context.is_preformatted => markdown::code(self, &text, el),
                Child::Text(text) => self.out.text(&text, el),
                Child::Element(child)
                    if self.passed >= LONGEST_RUN && child.outer().as_ref() == Some(el) =>
                {
                    let last =
                        std::iter::successors(el.last_element_child(), Links::previous_element);
                    let stop = child.previous_element();
                    tail.extend(last.take(TAIL).take_while(|last| Some(last) != stop.as_ref()));
                    return false;
                }
                Child::Element(child) => self.element(child, context),
            }
            !self.is_spent(zone) && !self.is_spent(Zone::View)
        };
        match context.is_block.then(|| placed_rows(el)).flatten() {
            Some(rows) => drop(rows.into_iter().map(Child::Element).all(visit)),
            None => tree::children(el, &el.tag, with_text, &mut visit),
        }
        tail.into_iter().rev().for_each(|child| self.element(child, context));
        self.passed = 0;
    }

    fn element(&mut self, element: Element, outer: Context) {
        let style = dom::style(&element);
        let display = style.display();
        if display == "none" || outer.depth > tree::DEEPEST {
            return;
        }
        let has_box = display != "contents";
        let is_block = has_box && !display.starts_with("inline") && !display.starts_with("ruby");
        let outer_zone = self.out.zone;
        let zone = match is_block && display != "table-cell" {
            true => self.zone(&element, &style, outer),
            false => Some(outer_zone),
        };
        let Some(zone) = zone else { return };
        if self.is_spent(zone) {
            self.passed += usize::from(zone == Zone::Below);
            return;
        }
        self.passed = 0;
        let el = El::new(element);
        // Icons and doubles are hidden from screen readers for good reason. A hidden block is more
        // often content that the user does see, such as an editor's lines.
        let is_decoration = el.says("aria-hidden", "true")
            && (!is_block || el.tag == "svg" || el.child_element_count() == 0);
        if (has_box && !el.has_box())
            || el.has("inert")
            || (is_decoration && outer.depth > 0)
            || el.says("hidden", "until-found")
        {
            return;
        }
        let visit = Visit { role: super::role::of(&el), el, style, is_block };
        let context = Context {
            depth: outer.depth + 1,
            is_block,
            is_invisible: visit.style.visibility() != "visible",
            is_flex_row: match has_box {
                true => {
                    display.ends_with("flex") && visit.style.flex_direction().starts_with("row")
                }
                false => outer.is_flex_row,
            },
            ..outer
        };
        let is_apart = is_block || (has_box && display != "inline") || visit.el.tag == "br";
        let shares_line = outer.is_compact || outer.is_flex_row || role::is_cell(visit.role);
        let ends_line = (is_block || visit.el.tag == "br") && !shares_line;
        let edge = |walk: &mut Self| match (ends_line, is_apart && !outer.is_preformatted) {
            (true, _) => walk.out.end_line(),
            (_, true) => walk.out.space(),
            _ => {}
        };
        edge(self);
        self.out.zone = zone;
        match self.mode {
            _ if context.is_invisible && visit.role == "iframe" => {}
            _ if context.is_invisible => self.children(&visit.el, context),
            _ if visit.role == "iframe" => self.frame(&visit, context),
            Mode::Outline if role::is_site_wide(visit.role) => self.landmark(&visit, context),
            Mode::Outline => outline::element(self, &visit, context),
            Mode::Text => markdown::element(self, &visit, context),
        }
        edge(self);
        self.out.zone = outer_zone;
    }

    fn landmark(&mut self, visit: &Visit, context: Context) {
        let (index, start) = (self.landmarks.len(), self.out.next_line());
        self.landmarks.push(Landmark { lines: start..start, source: visit.el.element().clone() });
        outline::element(self, visit, context);
        self.landmarks[index].lines.end = self.out.next_line();
    }

    /// None for a block that is folded to nothing.
    fn zone(&self, element: &Element, style: &Style, context: Context) -> Option<Zone> {
        let area = element.get_bounding_client_rect();
        let height = area.height();
        if height == 0.0 {
            // Its content may be positioned anywhere, and escapes even hidden overflow.
            let is_folded =
                context.depth > 1 && style.overflow() != "visible" && element.scroll_height() > 0;
            let stands_in = |own: Element| own.tag() == "textarea" && layout::is_stand_in(&own);
            let is_folded = is_folded && !element.first_element_child().is_some_and(stands_in);
            return (!is_folded).then_some(self.out.zone);
        }
        let Some(view_height) = self.view_height else { return Some(Zone::View) };
        let top = area.y() + context.offset;
        let overflows = || top + f64::from(element.scroll_height()) > 0.0;
        Some(match top {
            _ if top >= view_height => Zone::Below,
            _ if top + height <= 0.0 && !overflows() => Zone::Above,
            _ => Zone::View,
        })
    }

    fn frame(&mut self, Visit { el, .. }: &Visit, context: Context) {
        let area = layout::content_area(el);

        if tree::frame_document(el).is_some() {
            self.out.open(&Item::new(el, "iframe", &name::of(el, "iframe")).end(), el);
            self.children(
                el,
                Context { depth: context.depth, offset: area.y, ..Context::default() },
            );
            return self.out.close(true);
        }
        let frame = layout::foreign_frame(el);
        // Neither tracking pixels nor extensions, this one's dialog among them, are the page.
        if area.width > 1.0 && area.height > 1.0 && !frame.origin.starts_with("chrome-extension:") {
            self.out.open(&Item::new(el, "iframe", "").word(&frame.origin).end(), el);
            self.out.close(true);
            self.frames.push(frame);
        }
    }
}

/// Editors and virtual lists place each row themselves and reuse its element, so the order in the
/// DOM is not the order on the screen. Gives such rows from the top down.
fn placed_rows(el: &El) -> Option<Vec<Element>> {
    let count = (el.tag == "div").then(|| el.child_element_count()).filter(|count| *count > 1)?;
    let rows = || std::iter::successors(el.first_element_child(), Links::next_element);
    let is_placed =
        |row: Element| row.has_attributes() && dom::style(&row).position() == "absolute";
    if !rows().all(is_placed)
        || el.child_nodes().length() != count
        || tree::shadow_root(el, "div").is_some()
    {
        return None;
    }
    let mut rows: Vec<_> =
        rows().map(|row| (row.get_bounding_client_rect().y() as i32, row)).collect();
    rows.sort_by_key(|(top, _)| *top);
    Some(rows.into_iter().map(|(_, row)| row).collect())
}
