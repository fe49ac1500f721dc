//! What the worker asks of the content script in the course of a step: it aims, gives input, and
//! then asks whether the page has settled.

use serde::{Deserialize, Serialize};

use super::{Button, Facts, Format, Load, Property, keys::Chord};
use crate::outline::Target;

/// Of one step's files. As base64 they stay under Chrome's 64 MiB for a message.
pub const MAX_FILE_BYTES: usize = 32 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Changes nothing. Answered with an `Option<`[`Found`]`>` for each.
    Preview(Vec<Aim>),
    /// Readies an element for input, and starts to watch the page. Answered with [`Aimed`].
    Aim { aim: Aim, durable: bool },
    /// Answered with `Option<String>`: the ref of the frame of another origin that a click at this
    /// point would go to or, without a point, that has the focus.
    FrameAt(Option<Point>),
    /// Acts on the element that was last aimed at. Answered with `bool`: whether it was taken.
    Do(Deed),
    /// Answered with [`Settled`], once the page has run what it had queued and, with `frame`, has
    /// been drawn.
    Settle { frame: bool },
    /// [`Self::Settle`], which then also looks whether the field holds this text.
    SettleHolding { frame: bool, text: String },
    /// Answered with the property's value as JSON.
    Probe { target: Target, property: Property },
    /// Answered with text, which is JSON for all but a plain [`Format::Text`].
    Extract { target: Option<Target>, format: Format, attributes: Vec<String> },
    /// Answered with a [`Target`] that has no ref.
    Durable(Target),
    /// Answered with `()`.
    Scroll { target: Option<Target>, x: Option<i32>, y: Option<i32> },
    /// Moves through the history. Answered with `()`.
    Go(i32),
    /// Fetches `url`, or what [`Deed::CatchDownload`] caught. Answered with `Option<`[`Fetched`]`>`.
    Fetch { url: Option<String> },
}

/// What a step is about to do to its element.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    Click,
    Check,
    /// Brings the pointer there, and sets nothing off.
    Point,
    Fill,
    Type,
    Character,
    Space,
    /// `forced` is Control+Enter, which by custom sends from a text area too.
    Enter {
        forced: bool,
    },
    Key,
    Select,
    Upload,
}

impl Intent {
    pub fn types(self) -> bool {
        matches!(self, Self::Fill | Self::Type | Self::Character | Self::Space)
    }

    pub fn points(self) -> bool {
        matches!(self, Self::Click | Self::Check | Self::Point)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aim {
    /// None means the element with the focus.
    pub target: Option<Target>,
    pub intent: Intent,
}

/// An element as the user is shown it. An approval holds while all of this stays the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    pub reference: String,
    /// The page's words.
    pub description: String,
    pub facts: Facts,
}

/// In CSS pixels, from the corner of the asked document's viewport.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

/// How an element takes a value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Line,
    Lines,
    /// A date, colour or range, whose value is set rather than typed.
    Picker,
    /// `contenteditable`.
    Rich,
    /// An editor that draws its own text and takes keys through a stand-in.
    Editor,
    File,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aimed {
    pub found: Found,
    pub point: Point,
    pub field: Option<Field>,
    pub checked: Option<bool>,
    pub durable: Option<Target>,
    pub is_mac: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Upload {
    pub name: String,
    pub media_type: String,
    pub base64: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deed {
    /// Changes nothing: whether the element is still what a click at its point would reach.
    IsUnderPointer,
    /// Changes nothing: whether an element of this document has the focus, and with `typing` whether that is a field
    /// that is no more secret than the element.
    HasFocus {
        typing: bool,
    },
    /// Changes nothing: whether the field holds this text.
    Holds(String),
    /// Changes nothing: whether the field differs from when it was aimed at.
    HasChanged,
    /// Changes nothing. An element that has left the page counts as agreeing.
    IsChecked(bool),
    /// Changes nothing: whether a drag from here is the browser's own drag and drop.
    IsDraggable,
    SetValue(String),
    /// Offers text as a paste would, without the clipboard.
    Paste(String),
    Select(Vec<String>),
    /// Into a file input, or dropped on anything else. False where the page may have ignored that.
    Upload(Vec<Upload>),
    /// Fetches the next download in place of the browser. True if the element is a link, and so
    /// needs no click unless `by_click`.
    CatchDownload {
        by_click: bool,
    },
    // The rest stand in for the debugger's input.
    Hover,
    Click {
        button: Button,
        count: u8,
        modifiers: u8,
    },
    Key(Chord),
    Insert(String),
    DragFrom(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settled {
    pub load: Load,
    /// The press came down on something else, and was kept from it.
    pub missed: bool,
    /// A navigation to another document has begun.
    pub leaving: bool,
    /// The page has changed since it was aimed at.
    pub changed: bool,
    /// It has been drawn since the last press, key or move of the pointer.
    pub drawn: bool,
    /// It is still changing, or shows a new sign of work such as a spinner.
    pub busy: bool,
    /// A download was kept from starting.
    pub stopped_download: bool,
    /// See [`Request::SettleHolding`].
    pub holds: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fetched {
    /// After any redirect.
    pub url: String,
    pub status: u16,
    /// It is HTML that a browser would show, and not save.
    pub is_page: bool,
    pub base64: String,
}
