//! Shows one question at a time, in the extension's own card.

use std::{cell::Cell, sync::Arc};

use futures::{
    FutureExt,
    channel::oneshot,
    lock::{Mutex, OwnedMutexGuard},
    select_biased,
};
use gloo_timers::future::TimeoutFuture;
use saw_core::{
    Failure, FailureKind, Result,
    policy::Refusal,
    question::{ANSWER_TIME, Answer, Question},
    wire::dialog::FromDialog,
};
use saw_ui::widgets::now;
use sycamore::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlDialogElement;

use crate::stage::Stage;

const CSS: &str = include_str!("../../../extension/static/dialog.css");
/// Well inside the time that the dialog takes to arm.
const CHECK_INTERVAL: u32 = 100;

thread_local! {
    static FLOOR: Arc<Mutex<()>> = Arc::default();
    static QUEUED: Cell<usize> = const { Cell::new(0) };
}

pub struct Turn {
    _held: OwnedMutexGuard<()>,
}

pub async fn turn() -> Turn {
    struct Queued;
    impl Drop for Queued {
        fn drop(&mut self) {
            QUEUED.set(QUEUED.get() - 1);
        }
    }
    QUEUED.set(QUEUED.get() + 1);
    let _queued = Queued;
    Turn { _held: FLOOR.with(Arc::clone).lock_owned().await }
}

fn disturbed() -> Failure {
    FailureKind::Refused
        .because("The page removed or hid the dialog.", "Nothing was allowed. Call again.")
}

impl Turn {
    pub async fn ask(&self, question: Question) -> Result<Answer> {
        let deadline = now() + ANSWER_TIME;
        let (answer, answered) = oneshot::channel();
        let (mut answer, mut queued) = (Some(answer), None);
        let stage = Stage::new("dialog", CSS, || {
            let outcome = create_signal(None);
            create_effect(move || {
                if let Some(FromDialog::Answer(given)) = outcome.get_clone() {
                    answer.take().map(|answer| answer.send(given));
                }
            });
            let queued = *queued.insert(create_signal(QUEUED.get()));
            saw_ui::card(question, deadline, *queued, outcome)
        });
        let stage = stage.map_err(|_| disturbed())?;
        // Modal, so that it lies above the page's own modal and is not made inert by it.
        let modal: &HtmlDialogElement = stage.element.unchecked_ref();
        // Escape is for the card to judge, since the user may have meant it for the page.
        let shown = modal.set_attribute("closedby", "none").and_then(|()| modal.show_modal());
        shown.map_err(|_| disturbed())?;

        let watch = async {
            while now() < deadline {
                if modal.matches(":modal") != Ok(true) || modal.client_height() == 0 {
                    return disturbed();
                }
                stage.run(|| queued.map(|queued| queued.set(QUEUED.get())));
                TimeoutFuture::new(CHECK_INTERVAL).await;
            }
            Refusal::Expired.into()
        };
        select_biased! {
            answer = answered.fuse() => answer.map_err(|_| disturbed()),
            failure = watch.fuse() => Err(failure),
        }
    }
}
