//! Between the service worker and the approval dialog.
//!
//! The dialog is `dialog.html#TOKEN`, in a frame or in a window. It opens a port named [`PORT`]
//! and says [`FromDialog::Ready`]. One dialog answers one question.
//!
//! To get a frame, the worker opens a port to the content script named [`FRAME_PORT`] followed by
//! the dialog's URL. The frame lives as long as that port, and either side may end it.

use serde::{Deserialize, Serialize};

use crate::{
    Millis,
    question::{Answer, Question},
};

pub const PORT: &str = "dialog";
pub const FRAME_PORT: &str = "dialog-frame ";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromDialog {
    Ready {
        token: String,
    },
    /// The frame is covered, faded or cut off. The worker moves the question to a window.
    Obstructed,
    Answer(Answer),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToDialog {
    /// The worker refuses the question at `deadline`, whatever the dialog does.
    Show { question: Box<Question>, deadline: Millis },
    /// How many other questions wait behind this one.
    Queued(usize),
}
