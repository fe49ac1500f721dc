//! Reads values out of the page, for `extract`, `assert` and `wait`.

use saw_core::{
    FailureKind, Result,
    outline::Target,
    steps::{Format, Property},
    text::{clip, count},
};
use serde_json::{Map, Value, json};
use web_sys::Element;

use super::{field, find_all, is, line, string};
use crate::see::{self, tree};

/// In bytes: about 4,000 tokens, as for an outline.
const LONGEST: usize = 16_000;

pub fn probe(target: &Target, property: Property) -> Result<Value> {
    let element = || see::resolve(target);
    // In an outline, a label stands for its hidden checkbox.
    let control = || element().map(|own| see::stood_for(&own).unwrap_or(own));
    Ok(match property {
        Property::Count => see::count(target)?.into(),
        Property::Value => see::value(&control()?).into(),
        Property::Text => see::text(&element()?).into(),
        Property::Checked => see::checked(&control()?).into(),
        Property::Disabled => see::is_disabled(&control()?).into(),
    })
}

/// A `<select>` that is open as a list shows all its options, whichever are chosen.
fn options(list: &Element) -> String {
    let line = |option: &Element| {
        let label = string(option, "label").unwrap_or_default();
        if is(option, ":checked") { format!("{label} (selected)") } else { label }
    };
    find_all(list, "option:not([hidden])").iter().map(line).collect::<Vec<_>>().join("\n")
}

fn text(element: &Element) -> String {
    if element.local_name() == "select" && see::role(element) == "listbox" {
        return options(element);
    }
    let is_field = field::kind(element).is_some() || element.local_name() == "select";
    let value = see::value(element).filter(|_| is_field);
    // Only here do line breaks carry meaning.
    let code = || is(element, "pre,pre *").then(|| string(element, "innerText")).flatten();
    value.or_else(code).unwrap_or_else(|| see::text(element))
}

fn entry(element: &Element, attributes: &[String]) -> Value {
    if attributes.is_empty() {
        return text(element).into();
    }
    // Frameworks copy what is typed into attributes, also of a field's component, and hidden fields
    // hold tokens.
    let mut is_secret =
        see::is_credential(element) || is(element, "input[type=hidden],[type=password]");
    if element.local_name().contains('-')
        && attributes.iter().any(|it| it.to_lowercase().contains("value"))
    {
        tree::descendants(element, &mut |own, tag| {
            is_secret |= tag == "input" && see::is_credential(own);
        });
    }
    let attribute = |name: &String| {
        let value = element.get_attribute(name);
        (
            name.clone(),
            value.map(|v| if is_secret { saw_core::redact::MASK.into() } else { v }).into(),
        )
    };
    let all =
        [("text".into(), text(element).into())].into_iter().chain(attributes.iter().map(attribute));
    Value::Object(all.collect())
}

/// The outermost visible elements inside `top` that have one of `roles`.
fn parts(top: &Element, roles: &[&str]) -> Vec<Element> {
    let mut found = Vec::new();
    tree::children(top, &top.local_name(), false, &mut |child| {
        match child {
            tree::Child::Element(own) if !see::is_visible(&own) => {}
            tree::Child::Element(own) if roles.contains(&see::role(&own)) => found.push(own),
            tree::Child::Element(own) => found.extend(parts(&own, roles)),
            tree::Child::Text(_) => {}
        }
        true
    });
    found
}

/// A JSON array of as many entries as fit.
fn bounded(entries: impl ExactSizeIterator<Item = Value>) -> String {
    let (all, mut size) = (entries.len(), 0);
    let fits = |entry: &String| {
        size += entry.len();
        size <= LONGEST
    };
    let lines: Vec<_> = entries.map(|entry| entry.to_string()).take_while(fits).collect();
    let cut =
        (lines.len() < all).then(|| format!("\n({} cut)", count(all - lines.len(), "more row")));
    format!("[{}]{}", lines.join(","), cut.unwrap_or_default())
}

/// A cell without text is read by its fields, or else by the names of its icons, such as a tick
/// for "yes".
fn cell_text(cell: &Element) -> String {
    const FIELDS: [&str; 7] =
        ["textbox", "searchbox", "spinbutton", "combobox", "checkbox", "radio", "switch"];
    let value = |field: &Element| match see::checked(field) {
        Some(is_on) => is_on.then(|| "checked".into()),
        None => see::value(field),
    };
    let joined = |words: Vec<String>| Some(words.join(" ")).filter(|text| !text.is_empty());
    joined(vec![text(cell)])
        .or_else(|| joined(parts(cell, &FIELDS).iter().filter_map(value).collect()))
        .or_else(|| joined(parts(cell, &["img"]).iter().map(see::name).collect()))
        .unwrap_or_default()
}

/// Lays rows out one after another. A cell that spans rows or columns stands in each of them.
#[derive(Default)]
struct Grid {
    /// For each column, the cell that reaches down into it, and by how many more rows.
    above: Vec<(String, usize)>,
    /// The section of the last row, and its place there.
    last: Option<(Option<Element>, usize)>,
}

impl Grid {
    fn row(&mut self, row: &Element, cells: Vec<Element>) -> Vec<String> {
        let section = row.parent_element();
        let place = saw_chrome::member(row, "sectionRowIndex").as_f64().unwrap_or(0.0) as usize;
        // A span counts hidden rows too, and ends with its section.
        let down = match self.last.replace((section.clone(), place)) {
            Some((own, before)) if own == section => place.saturating_sub(before).max(1),
            _ => usize::MAX,
        };
        let span = |cell: &Element, name| saw_chrome::member(cell, name).as_f64().unwrap_or(1.0);
        let mut own = cells.into_iter().flat_map(|cell| {
            // A span of 0 goes to the end.
            let below = (span(&cell, "rowSpan") as usize).checked_sub(1).unwrap_or(usize::MAX - 1);
            std::iter::repeat_n((cell_text(&cell), below), span(&cell, "colSpan") as usize)
        });
        let mut row: Vec<_> = (self.above.drain(..))
            .map(|(text, below)| {
                below.checked_sub(down).map(|less| (text, less)).or_else(|| own.next())
            })
            .collect();
        row.extend(own.map(Some));
        while row.pop_if(|cell| cell.is_none()).is_some() {}
        self.above = row.into_iter().map(Option::unwrap_or_default).collect();
        self.above.iter().map(|(text, _)| text.clone()).collect()
    }
}

fn table(element: &Element) -> Result<String> {
    let rows = parts(element, &["row"]);
    let cells = |row: &Element| parts(row, &["cell", "gridcell", "columnheader", "rowheader"]);
    let mut grid = Grid::default();
    let mut texts = |row: &Element| grid.row(row, cells(row));
    let first = rows.first().ok_or_else(|| {
        FailureKind::NotFound
            .because("The element holds no table rows.", "Target a table or a grid.")
            .with_page_text(line(element))
    })?;
    if !cells(first).iter().any(|cell| see::role(cell) == "columnheader") {
        return Ok(bounded(rows.iter().map(|row| json!(texts(row)))));
    }
    let headers = texts(first);
    Ok(bounded(rows[1..].iter().map(|row| {
        let mut members = Map::new();
        for (index, text) in texts(row).into_iter().enumerate() {
            let header = headers.get(index).filter(|h| !h.is_empty() && !members.contains_key(*h));
            if header.is_none() && text.is_empty() {
                continue;
            }
            members.insert(header.cloned().unwrap_or_else(|| (index + 1).to_string()), text.into());
        }
        members.into()
    })))
}

pub fn extract(target: Option<&Target>, format: Format, attributes: &[String]) -> Result<String> {
    if target.is_none() && matches!(format, Format::List) {
        return Err(FailureKind::Invalid.because(
            "A list needs a target.",
            "Target the list, or give css that matches each item.",
        ));
    }
    let body = Target { css: Some("body".into()), ..Target::default() };
    let target = target.unwrap_or(&body);
    match format {
        Format::Text => Ok(match entry(&see::resolve(target)?, attributes) {
            Value::String(text) => clip(&text, LONGEST).into(),
            object => clip(&object.to_string(), LONGEST).into(),
        }),
        Format::Table => table(&see::resolve(target)?),
        Format::List => {
            let mut found = see::matches(target)?;
            if found.len() <= 1 {
                let only = see::resolve(target)?;
                let items = parts(&only, &["listitem", "option", "menuitem", "treeitem"]);
                let is_list = !items.is_empty() || see::role(&only) == "list";
                found = if is_list { items } else { vec![only] };
            }
            Ok(bounded(found.iter().map(|element| entry(element, attributes))))
        }
    }
}
