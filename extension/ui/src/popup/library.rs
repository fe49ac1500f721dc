//! The saved tools of every site: search, show, roll back, delete, export and import.

use saw_core::{
    library::{
        file,
        wire::{Id, Notice, Request, Summary},
    },
    question::Detail,
    text::count,
    wire::panel::FromPanel,
};
use serde_json::json;
use sycamore::{
    prelude::*,
    web::{bind, events, tags::*},
};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, Event, HtmlElement, HtmlInputElement, Url};

use super::{
    confirm::{self, Confirmation},
    record::{self, ask, follow},
};
use crate::{
    dialog::details,
    panel::Panel,
    widgets::{action, foreign, hint, origin, showing},
};

/// The address that opens the full page on this section.
pub const FRAGMENT: &str = "#library";
/// More rows would slow each key of a search.
const MOST_ROWS: usize = 50;

/// A tool's file, and what a rollback would change.
type Shown = (String, Option<String>);

pub fn view(panel: Panel) -> View {
    let (tools, unreadable) = (create_signal(None::<Vec<Summary>>), create_signal(0));
    let (search, said, asked) =
        (create_signal(String::new()), create_signal(String::new()), create_signal(None));
    follow(panel, Request::Tools, move |notice| match notice {
        Notice::Tools { tools: all, unreadable: lost } => {
            tools.set(Some(all.clone()));
            unreadable.set(*lost);
        }
        Notice::Done(text) => said.set(text.clone()),
        Notice::File { name, text } => download(name, text).unwrap_or_default(),
        _ => {}
    });
    let found = create_selector(move || {
        let words = search.get_clone().to_lowercase();
        let fits = |it: &Summary| {
            let text = format!("{} {} {}", it.id.origin, it.id.name, it.description).to_lowercase();
            words.split_whitespace().all(|word| text.contains(word))
        };
        let mut found: Vec<_> = tools.get_clone().into_iter().flatten().filter(fits).collect();
        let here = panel.page.with(|page| page.as_ref().map(|page| page.origin.clone()));
        found.sort_by_key(|it| Some(&it.id.origin) != here.as_ref());
        found
    });
    let listed =
        create_selector(move || found.with(|all| all[..all.len().min(MOST_ROWS)].to_vec()));
    let none = move || tools.with(|all| all.as_ref().map(Vec::is_empty));
    let search =
        input().r#type("search").id("tool-search").placeholder("Search").bind(bind::value, search);
    let export = action("Export all", move || ask(panel, Request::Export(None)));
    let bar = div().class("toolbar").children((
        search.attr("aria-label", "Search saved tools"),
        import(panel),
        export.id("export-all").disabled(move || none() != Some(false)),
    ));
    let notes = showing(
        move || (none(), found.with(Vec::len), unreadable.get()),
        |(none, found, lost)| {
            let count_note = match (none, found) {
                (Some(true), _) => hint("No saved tools. Ask an agent to save one, or record one."),
                (Some(false), 0) => hint("No tool matches."),
                (_, ..=MOST_ROWS) => View::new(),
                _ => p()
                    .class("quiet")
                    .children(format!("{MOST_ROWS} of {found}. Search for the rest."))
                    .into(),
            };
            let lost = (lost > 0).then(|| {
                let text =
                    format!("{} in this browser could not be read.", count(lost, "stored tool"));
                View::from(p().class("warning").children(text))
            });
            (count_note, lost)
        },
    );
    let status = p()
        .id("library-status")
        .role("status")
        .children(showing(move || said.get_clone(), |text| foreign(&text)));
    let row = move |summary| row(panel, summary, asked);
    let rows = view! { Keyed(list=listed, view=row, key=|it| (it.id.origin.clone(), it.id.name.clone(), it.time)) };
    let list = div().class("list").id("saved-tools").children(rows);
    (record::view(panel), bar, status, list, notes, confirm::view(panel, asked)).into()
}

fn row(panel: Panel, summary: Summary, asked: Signal<Option<Confirmation>>) -> View {
    let (id, shown) = (create_signal(summary.id.clone()), create_signal(None::<Shown>));
    panel.listen(move |message| {
        if let saw_core::wire::panel::ToPanel::Library(Notice::Shown { id: of, text, rollback }) =
            message
            && id.with_untracked(|id| id == of)
        {
            shown.set(Some((text.clone(), rollback.clone())));
        }
    });
    let confirmed = move |button: &'static str, more: &'static str, request: fn(Id) -> Request| {
        action(button, move || {
            let id = id.get_clone();
            let question = format!("{button} {} of {}? {more}", id.name, id.origin);
            asked.set(Some(Confirmation {
                question,
                button,
                request: FromPanel::Library(request(id)),
            }));
        })
    };
    let body = move |(text, rollback): Shown| -> View {
        let back = rollback.is_some().then(|| {
            View::from(
                confirmed("Roll back", "Its grants end.", Request::RollBack).class("roll-back"),
            )
        });
        let export = action("Export", move || ask(panel, Request::Export(Some(id.get_clone()))));
        let delete = confirmed("Delete", "Its history and grants go with it.", Request::Delete);
        let diff = rollback.map(|diff| {
            details::view(&Detail::Diff { title: "A rollback would change".into(), diff })
        });
        let buttons =
            div().class("actions").children((back, export.class("export"), delete.class("danger")));
        (buttons, details::view(&Detail::code("File", text)), diff).into()
    };
    let heading = sycamore::web::tags::summary().children((
        code().children(foreign(&summary.id.name)),
        span().class("tag").children(summary.kind),
        small().class("about").children(origin(&summary.id.origin)),
        small().class("about what").children(foreign(&summary.description)),
    ));
    sycamore::web::tags::details()
        .class("saved")
        .on(events::toggle, move |_| ask(panel, Request::Show(id.get_clone())))
        .children((heading, showing(move || shown.get_clone(), move |shown| shown.map(body))))
        .into()
}

fn download(name: &str, text: &str) -> Option<()> {
    let blob = Blob::new_with_str_sequence(&js_sys::Array::of1(&text.into())).ok()?;
    let link: HtmlElement = document().create_element("a").ok()?.unchecked_into();
    link.set_attribute("href", &Url::create_object_url_with_blob(&blob).ok()?).ok()?;
    link.set_attribute("download", name).ok()?;
    link.click();
    Some(())
}

fn import(panel: Panel) -> View {
    // Chrome closes the toolbar's popup when a file chooser or the dialog takes the focus.
    if super::is_in_toolbar() {
        let url = saw_chrome::extension_url("popup.html") + FRAGMENT;
        let open = move || drop(saw_chrome::run("tabs.create", [json!({ "url": url })]));
        return action("Import…", open).id("import").into();
    }
    let node = create_node_ref();
    let chooser = move || node.get().unchecked_into::<HtmlInputElement>();
    let chosen = move |_: Event| {
        let Some(chosen) = chooser().files().and_then(|files| files.get(0)) else { return };
        // The same file can then be chosen again, once it is corrected.
        chooser().set_value("");
        spawn_local(async move {
            let problem = |text: &str| panel.problem.set(Some(text.into()));
            if chosen.size() > file::MAX_FILE as f64 {
                return problem(&file::too_large().cause);
            }
            let bytes = JsFuture::from(chosen.array_buffer()).await;
            match bytes.map(|bytes| String::from_utf8(js_sys::Uint8Array::new(&bytes).to_vec())) {
                Ok(Ok(text)) => ask(panel, Request::Import(text)),
                Ok(Err(_)) => problem("The file is not UTF-8 text. Save it as UTF-8."),
                Err(_) => problem("The file cannot be read. Choose it again."),
            }
        });
    };
    let hidden = input().r#type("file").id("import-file").accept(".json").hidden(true);
    let button = action("Import…", move || chooser().click()).id("import");
    (button, hidden.r#ref(node).on(events::change, chosen)).into()
}
