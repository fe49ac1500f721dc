//! Roles, after WAI-ARIA 1.2 and HTML-AAM, and what each means for an outline.

/// Not an ARIA role: an element without one that looks or behaves as if it takes clicks.
pub const CLICKABLE: &str = "clickable";
pub const GENERIC: &str = "generic";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Takes clicks, and is named by its content.
    Control,
    /// Holds a value.
    Field,
    /// Gets a line of its own, with its content indented.
    Region,
    /// A region that says nothing without a name.
    NamedRegion,
    Other,
}

/// The role that a word of a `role` attribute stands for.
pub fn known(word: &str) -> Option<&'static str> {
    const ALL: &str = "button link img none checkbox radio switch tab menuitem option textbox \
        combobox row cell gridcell columnheader rowheader heading list listitem group region alert \
        alertdialog application article banner blockquote caption code complementary contentinfo \
        definition deletion dialog document emphasis feed figure form generic grid insertion \
        listbox log main mark marquee math menu menubar menuitemcheckbox menuitemradio meter \
        navigation note paragraph progressbar radiogroup rowgroup scrollbar search searchbox \
        separator slider spinbutton status strong subscript superscript table tablist tabpanel \
        term time timer toolbar tooltip tree treegrid treeitem";
    match word {
        "presentation" => Some("none"),
        "image" => Some("img"),
        _ => ALL.split(' ').find(|role| *role == word),
    }
}

pub fn is_targetable(word: &str) -> bool {
    known(word).is_some() || [CLICKABLE, "iframe", "canvas", "video", "audio"].contains(&word)
}

/// The role of a tag, where no attribute or ancestor has a say.
pub fn of_tag(tag: &str) -> &'static str {
    match tag {
        "article" => "article",
        "aside" => "complementary",
        "blockquote" => "blockquote",
        "button" | "summary" => "button",
        "canvas" => "canvas",
        "audio" => "audio",
        "video" => "video",
        "details" | "fieldset" | "optgroup" => "group",
        "dialog" => "dialog",
        "figure" => "figure",
        "form" => "form",
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => "heading",
        "hr" => "separator",
        "iframe" | "frame" | "object" | "embed" | "fencedframe" => "iframe",
        "img" | "svg" => "img",
        "li" => "listitem",
        "main" => "main",
        "menu" | "ol" | "ul" => "list",
        "meter" => "meter",
        "nav" => "navigation",
        "option" => "option",
        "output" => "status",
        "p" => "paragraph",
        "progress" => "progressbar",
        "search" => "search",
        "section" => "region",
        "table" => "table",
        "td" => "cell",
        "textarea" => "textbox",
        "tr" => "row",
        _ => GENERIC,
    }
}

/// The role of an `<input>` of this type.
pub fn of_input(kind: &str, has_list: bool) -> &'static str {
    match kind {
        "button" | "file" | "image" | "reset" | "submit" => "button",
        "checkbox" => "checkbox",
        "radio" => "radio",
        "range" => "slider",
        _ if has_list => "combobox",
        "number" => "spinbutton",
        "search" => "searchbox",
        _ => "textbox",
    }
}

pub fn kind(role: &str) -> Kind {
    match role {
        "button" | "checkbox" | "link" | "menuitem" | "menuitemcheckbox" | "menuitemradio"
        | "option" | "radio" | "switch" | "tab" | "treeitem" => Kind::Control,
        "combobox" | "meter" | "progressbar" | "searchbox" | "slider" | "spinbutton"
        | "textbox" => Kind::Field,
        "alert" | "alertdialog" | "dialog" | "grid" | "listbox" | "log" | "main" | "menu"
        | "menubar" | "navigation" | "status" | "table" | "tablist" | "tooltip" | "tree"
        | "treegrid" => Kind::Region,
        "application" | "complementary" | "form" | "group" | "radiogroup" | "region" | "search"
        | "tabpanel" | "toolbar" => Kind::NamedRegion,
        _ => Kind::Other,
    }
}

/// The landmarks that belong to a site rather than to one of its pages.
pub fn is_site_wide(role: &str) -> bool {
    matches!(role, "banner" | "complementary" | "contentinfo" | "navigation")
}

pub fn is_cell(role: &str) -> bool {
    matches!(role, "cell" | "gridcell" | "columnheader" | "rowheader")
}

pub fn is_named_by_content(role: &str) -> bool {
    kind(role) == Kind::Control
        || is_cell(role)
        || matches!(role, "heading" | "row" | "tooltip" | CLICKABLE)
}
