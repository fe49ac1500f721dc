//! A page as lines of text for a model. The content script reads the DOM and feeds a [`Writer`];
//! choosing what fits, finding and comparing are done here.

mod changes;
mod fold;
pub mod logs;
mod reference;
pub mod role;
mod select;
mod target;
#[cfg(test)]
mod tests;
pub mod tokens;
pub mod words;
mod writer;

pub use changes::{Baseline, Comparison};
pub use fold::{AS_BEFORE, Landmark, Landmarks, Print};
pub use reference::{Ref, letters};
pub use select::{Excerpt, find, first_page, page, rest};
use serde::{Deserialize, Serialize};
pub use target::{By, Target};
pub use writer::{Line, Writer, Zone};

/// The most tokens in a result of `observe`, unless the caller asks for another bound.
pub const DEFAULT_TOKENS: usize = 4000;

/// The attribute that a `testid` target reads, unless it names another.
pub const TEST_ID_ATTRIBUTE: &str = "data-testid";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Comes before anything that gives or reads a ref. A document keeps the first `letters` that
    /// it is offered. Answered with [`Identity`].
    Prepare { letters: String },
    /// Answered with [`Outline`].
    Read(Reading),
    /// Answered with [`Outline`]: what changed since this document last gave one. Where that is the
    /// whole page, the `known` landmarks are folded.
    Changes { max_tokens: usize, known: Vec<Print> },
    /// Answered with [`Layout`].
    Layout { target: Option<Target> },
    /// Answered with a list of [`Frame`]: all of them, or the one that `target` is, if it is one.
    Frames { target: Option<Target> },
    /// Draws these elements blank, in place of those before. Answered with `()`.
    Veil { references: Vec<String> },
    /// Answered with `()`, once the document has drawn itself.
    Drawn,
    /// Answered with a list of [`logs::Exchange`]: what the document has loaded.
    Resources,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// What this document's refs start with.
    pub letters: String,
    pub place: Place,
}

/// A frame's index in each `window.frames`, from the top down. A frame in a shadow tree has none.
pub type Place = Option<Vec<u32>>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Outline,
    Text,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub mode: Mode,
    pub query: Option<String>,
    pub target: Option<Target>,
    pub cursor: Option<String>,
    pub max_tokens: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// The path and the title, from the page. Empty beside changes, unless they changed too.
    pub heading: String,
    /// From the page, so untrusted. Empty where nothing changed, or nothing matched.
    pub text: String,
    /// Whether `text` is the difference from the last outline.
    pub is_changes: bool,
    /// What the bound cut, in our own words, with the way to reach it.
    pub left_out: Option<String>,
    /// The frames of other origins that were met. Their documents have to be asked themselves.
    pub frames: Vec<Frame>,
    /// The landmarks that the reader now knows in full, if this is an outline of the page.
    pub landmarks: Option<Vec<Print>>,
    /// Whether `text` has some of them folded.
    pub is_folded: bool,
}

/// A frame whose document is closed to its parent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// The ref of the frame's element.
    pub reference: String,
    /// The origin of its `src`. It may have gone elsewhere since.
    pub origin: String,
    pub place: Place,
    /// Its content box.
    pub area: Area,
}

/// In CSS pixels, from the corner of the asked document's viewport.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Area {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    pub fn overlap(self, other: Self) -> Option<Self> {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let width = (self.x + self.width).min(other.x + other.width) - x;
        let height = (self.y + self.height).min(other.y + other.height) - y;
        (width > 0.0 && height > 0.0).then_some(Self { x, y, width, height })
    }
}

/// What a screenshot has to know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub viewport: Area,
    pub page: Area,
    /// Device pixels to a CSS pixel.
    pub pixel_ratio: f64,
    /// As much of the target as its panels show, and whether that is less than all.
    pub target: Option<Area>,
    pub is_target_cut: bool,
    pub frames: Vec<Frame>,
    /// The credential fields that show their value, with their refs.
    pub secrets: Vec<(String, Area)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ImageFormat {
    Png,
    #[serde(alias = "jpg")]
    Jpeg,
}

impl ImageFormat {
    pub fn mime_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
        }
    }
}
