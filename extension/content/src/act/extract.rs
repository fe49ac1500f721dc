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
    Ok(match property {
        Property::Count => see::count(target)?.into(),
        Property::Value => see::value(&element()?).into(),
        Property::Text => see::text(&element()?).into(),
        Property::Checked => see::checked(&element()?).into(),
        Property::Disabled => see::is_disabled(&element()?).into(),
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
    let attribute = |name: &String| {
        // Frameworks copy what is typed into attributes, and hidden fields hold tokens.
        let is_secret = see::is_credential(element) || is(element, "input[type=hidden]");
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

/// A cell that shows only icons, such as a tick for "yes", is read by their names.
fn cell_text(cell: &Element) -> String {
    Some(text(cell)).filter(|text| !text.is_empty()).unwrap_or_else(|| {
        parts(cell, &["img"]).iter().map(see::name).collect::<Vec<_>>().join(" ")
    })
}

fn table(element: &Element) -> Result<String> {
    let rows = parts(element, &["row"]);
    let cells = |row: &Element| parts(row, &["cell", "gridcell", "columnheader", "rowheader"]);
    // A cell that spans columns stands in each of them.
    let texts = |row: &Element| -> Vec<String> {
        let spread = |cell: Element| {
            let span = saw_chrome::member(&cell, "colSpan").as_f64().unwrap_or(1.0);
            std::iter::repeat_n(cell_text(&cell), span as usize)
        };
        cells(row).into_iter().flat_map(spread).collect()
    };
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
