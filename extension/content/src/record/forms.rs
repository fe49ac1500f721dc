//! Describes forms, and tells one that signs in.

use saw_chrome::member;
use saw_core::{
    library::wire::{Field, FieldKind, Form},
    outline::words::tidy,
    steps::MAX_STEPS,
};
use wasm_bindgen::JsCast;
use web_sys::Element;

use super::{find_all, is, takes_text};
use crate::see::{self, tree};

/// Each field's target costs a search of the page.
const MOST_FORMS: usize = 6;
const MOST_SUGGESTED_FIELDS: usize = 30;
/// A longer list costs more tokens than the failure that names the options.
const MOST_OPTIONS: usize = 20;
const FIELDS: &str = "input,select,textarea,[contenteditable]";
const SUBMITS: &str =
    "button:not([type=button i],[type=reset i]),input:is([type=submit i],[type=image i])";
const SEARCH: &str =
    "search *,[role=search],[role=search] *,[type=search i],:has([type=search i],[name=q])";

fn is_usable(field: &Element) -> bool {
    let is_control =
        takes_text(field) || is(field, "select,[type=checkbox i],[type=radio i],[type=file i]");
    is_control && !is(field, "[readonly]") && !see::is_disabled(field) && see::is_visible(field)
}

/// The field that a label is for, or the only one inside an element.
pub fn control_of(element: &Element) -> Option<Element> {
    let label = element.closest("label").ok().flatten();
    let labelled = label.map(|label| member(&label, "control")).filter(|it| it.is_object());
    let mut inside = find_all(element, FIELDS);
    labelled.map(JsCast::unchecked_into).or_else(|| inside.pop().filter(|_| inside.is_empty()))
}

fn form_of(element: &Element) -> Option<Element> {
    tree::ancestry(element).find(|own| is(own, "form,[role=form],[role=search],search"))
}

/// One password that is not a new one, beside a user's name and little else.
fn signs_in(scope: &Element) -> bool {
    let mut fields = find_all(scope, "input");
    fields.retain(|field| takes_text(field) && see::is_visible(field));
    // This also has the field remembered, should the page go on to show its password.
    let is_password = |it: &&Element| {
        see::is_credential(it) && is(it, "[type=password i],[autocomplete~=current-password i]")
    };
    let passwords: Vec<_> = fields.iter().filter(is_password).collect();
    matches!(passwords[..], [only] if !is(only, "[autocomplete~=new-password i]"))
        && fields.len() <= 3
}

/// Whether an element belongs to a form that signs in.
pub fn is_for_signing_in(element: &Element) -> bool {
    form_of(element).is_some_and(|form| signs_in(&form))
}

pub fn asks_to_sign_in() -> bool {
    let Some(root) = tree::root() else { return false };
    let passwords = find_all(&root, "input[type=password i]");
    passwords.iter().any(|field| signs_in(&form_of(field).unwrap_or_else(|| root.clone())))
}

fn attribute(element: &Element, name: &str) -> String {
    element.get_attribute(name).unwrap_or_default()
}

fn listed(options: Vec<String>) -> Vec<String> {
    if options.len() > MOST_OPTIONS { Vec::new() } else { options }
}

/// `group` is one field, or the radio buttons that share a name.
fn field(group: &[Element]) -> Field {
    let own = &group[0];
    let (mut holder, mut label) = (own.clone(), see::name(own));
    let kind = if is(own, "[type=radio i]") {
        let holds_all = |outer: &Element| group.iter().all(|it| tree::contains(outer, it));
        let mut around = tree::ancestry(own).skip(1).filter(holds_all);
        holder = around.next().unwrap_or(holder);
        let named = holder.closest("fieldset,[role=radiogroup]").ok().flatten();
        label = named.map(|it| see::name(&it)).unwrap_or_default();
        FieldKind::Radio(listed(group.iter().map(see::name).collect()))
    } else if is(own, "select") {
        let label =
            |option: &Element| tidy(&member(option, "label").as_string().unwrap_or_default());
        let options = find_all(own, "option:enabled:not([value=''])").iter().map(label).collect();
        FieldKind::Select { options: listed(options), multiple: own.has_attribute("multiple") }
    } else if is(own, "[type=checkbox i]") {
        FieldKind::Check
    } else if is(own, "[type=file i]") {
        FieldKind::File
    } else if see::is_credential(own) {
        FieldKind::Credential
    } else {
        FieldKind::Text(member(own, "type").as_string().unwrap_or("textarea".into()))
    };
    let required = is(own, ":required,[aria-required=true]");
    Field { target: see::durable(&holder), label, name: attribute(own, "name"), kind, required }
}

fn groups(scope: &Element) -> Vec<Vec<Element>> {
    let own = is(scope, FIELDS).then(|| scope.clone());
    let mut groups: Vec<Vec<Element>> = Vec::new();
    for field in own.into_iter().chain(find_all(scope, FIELDS)).filter(is_usable) {
        let radio = |it: &Element| is(it, "[type=radio i]").then(|| attribute(it, "name"));
        let name = radio(&field);
        match name.as_ref().and_then(|_| groups.iter_mut().find(|it| radio(&it[0]) == name)) {
            Some(group) => group.push(field),
            None => groups.push(vec![field]),
        }
    }
    groups
}

/// Its own name, or the nearest heading in or before it.
fn title(scope: &Element) -> String {
    const PRECEDES: u16 = 2;
    let own = Some(see::name(scope)).filter(|name| !name.is_empty() && !is(scope, FIELDS));
    let heading = || {
        let page = scope.owner_document()?.document_element()?;
        let mut all = find_all(&page, "h1,h2,h3");
        all.retain(see::is_visible);
        let before = all.iter().rfind(|it| scope.compare_document_position(it) & PRECEDES != 0);
        all.iter().find(|it| tree::contains(scope, it)).or(before).map(see::name)
    };
    own.or_else(heading).or_else(|| Some(scope.owner_document()?.title())).unwrap_or_default()
}

fn describe(scope: &Element, groups: &[Vec<Element>], most: usize) -> Form {
    let mut buttons = find_all(scope, SUBMITS);
    buttons.retain(see::is_visible);
    // Outside a form no button is the default, and the first of several would be a guess.
    let submit = buttons.first().filter(|_| is(scope, "form") || buttons.len() == 1);
    let says_search = |field: &Element| see::name(field).to_lowercase().starts_with("search");
    let is_search = is(scope, SEARCH) || matches!(groups, [only] if says_search(&only[0]));
    let left_out = groups.len().saturating_sub(most);
    Form {
        reference: see::reference(scope),
        title: title(scope),
        is_search,
        signs_in: signs_in(scope),
        fields: groups.iter().filter(|_| left_out == 0).map(|group| field(group)).collect(),
        left_out,
        submit: submit.map(|button| (see::durable(button), see::name(button))),
    }
}

/// The form that an element is or belongs to, or else the fields inside the element.
pub fn around(element: &Element) -> Form {
    let scope = form_of(element).unwrap_or_else(|| element.clone());
    describe(&scope, &groups(&scope), MAX_STEPS - 1)
}

pub fn all() -> Vec<Form> {
    let Some(root) = tree::root() else { return Vec::new() };
    let scopes = find_all(&root, "form,input[type=search i]:not(form *)").into_iter();
    let filled = scopes.map(|scope| (groups(&scope), scope)).filter(|(all, _)| !all.is_empty());
    filled
        .take(MOST_FORMS)
        .map(|(all, scope)| describe(&scope, &all, MOST_SUGGESTED_FIELDS))
        .collect()
}
