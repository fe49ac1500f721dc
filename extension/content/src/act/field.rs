//! Fields: their kinds, their contents, and the values that are set rather than typed.

use saw_core::{FailureKind, Result, outline::words::tidy, steps::wire::Field, text::quoted};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlOptionElement};

use super::{control, find_all, invoke, is, string, synthetic};
use crate::see;

const MOST_OPTIONS: usize = 30;
/// How far above its stand-in an editor's box may be.
const EDITOR_DEPTH: usize = 3;

pub fn kind(element: &Element) -> Option<Field> {
    let has = |member| saw_chrome::member(element, member).is_truthy();
    Some(match element.local_name().as_str() {
        "input" => match string(element, "type")?.as_str() {
            "text" | "search" | "email" | "url" | "tel" | "password" | "number" => Field::Line,
            "date" | "time" | "datetime-local" | "month" | "week" | "color" | "range" => {
                Field::Picker
            }
            "file" => Field::File,
            _ => return None,
        },
        "textarea" if see::is_stand_in(element) => Field::Editor,
        "textarea" if is(element, "[aria-roledescription=editor]") => Field::Editor,
        "textarea" => Field::Lines,
        _ if has("editContext") => Field::Editor,
        _ if has("isContentEditable") => Field::Rich,
        _ => return None,
    })
}

/// What a field holds, credential or not. It is compared here and never leaves.
pub fn content(element: &Element) -> String {
    match kind(element) {
        Some(Field::Editor) => {
            let own = string(&saw_chrome::member(element, "editContext"), "text");
            own.or_else(|| string(element, "value")).unwrap_or_default()
        }
        Some(Field::Rich) => string(element, "innerText").unwrap_or_default(),
        Some(_) => string(element, "value").unwrap_or_default(),
        None => String::new(),
    }
}

/// What input changes. An editor may leave its stand-in as it was, and only draw the new text.
pub fn state(element: &Element) -> String {
    if kind(element) != Some(Field::Editor) {
        return content(element);
    }
    let mut around = see::tree::ancestry(element).skip(1).take(EDITOR_DEPTH);
    let drawn =
        around.find_map(|outer| string(&outer, "innerText").filter(|text| !text.is_empty()));
    content(element) + &drawn.unwrap_or_default()
}

pub fn holds(element: &Element, text: &str) -> bool {
    let content = content(element);
    match kind(element) {
        Some(Field::Rich | Field::Editor) => tidy(&content) == tidy(text),
        _ => content == text.replace("\r\n", "\n"),
    }
}

fn selection(element: &Element) -> Option<web_sys::Selection> {
    element.owner_document()?.get_selection().ok()?
}

pub fn select_all(element: &Element, kind: Option<Field>) {
    match kind {
        Some(Field::Line | Field::Lines) => control(element).select(),
        Some(Field::Rich) => drop(selection(element).map(|all| all.select_all_children(element))),
        _ => {}
    }
}

pub fn go_to_end(element: &Element, kind: Option<Field>) {
    // Email and number fields have no selection range, but the document's selection reaches them.
    if matches!(kind, Some(Field::Line | Field::Lines | Field::Rich))
        && (kind == Some(Field::Rich)
            || control(element).set_selection(u32::MAX, u32::MAX).is_err())
        && let Some(selection) = selection(element)
    {
        invoke(&selection, "modify", &["move", "forward", "documentboundary"].map(Into::into));
    }
}

/// React notices this, since its own setter for `value` exists only in the page's world.
pub fn set(element: &Element, value: &str) -> bool {
    let before = content(element);
    control(element).set_value(value);
    if !content(element).eq_ignore_ascii_case(value) {
        control(element).set_value(&before);
        return false;
    }
    synthetic::changed(element);
    true
}

pub fn select(element: &Element, wanted: &[String]) -> Result<()> {
    if wanted.len() != 1 && !element.has_attribute("multiple") {
        return Err(FailureKind::Invalid.because("This list takes one option.", "Give one value."));
    }
    let options = find_all(element, "option").into_iter();
    let options: Vec<HtmlOptionElement> = options.map(JsCast::unchecked_into).collect();
    let usable = || options.iter().filter(|option| !is(option, ":disabled"));
    let choose = |wanted: &String| {
        let tests: [&dyn Fn(&&HtmlOptionElement) -> bool; 3] = [
            &|option| tidy(&option.label()) == tidy(wanted),
            &|option| option.value() == *wanted,
            &|option| tidy(&option.label()).to_lowercase() == tidy(wanted).to_lowercase(),
        ];
        tests.into_iter().find_map(|test| usable().find(test)).ok_or_else(|| {
            let labels: Vec<_> = usable().take(MOST_OPTIONS).map(|o| quoted(&o.label())).collect();
            FailureKind::NotFound
                .because(format!("The list has no option {}.", quoted(wanted)), "Use one of these.")
                .with_page_text(labels.join(", "))
        })
    };
    let chosen = wanted.iter().map(choose).collect::<Result<Vec<_>>>()?;
    options.iter().for_each(|option| option.set_selected(chosen.contains(&option)));
    synthetic::changed(element);
    Ok(())
}
