//! Shows one question at a time: in the page that it is about if the user is looking at that, and
//! otherwise, or as soon as the page interferes, in a window of the extension's own.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use futures::{
    StreamExt,
    channel::mpsc::{self, UnboundedReceiver, UnboundedSender},
    lock::{Mutex, OwnedMutexGuard},
};
use saw_chrome::{self as chrome, Port};
use saw_core::{
    FailureKind, Millis, Result,
    question::{ANSWER_TIME, Answer, Question},
    wire::dialog::{FromDialog, ToDialog},
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    browser::{Document, tabs},
    page,
    task::{OnDrop, now, random_id, spawn, unless, within},
};

/// How long a page has to show the frame before the window is used.
const FRAME_TIME: Millis = 2000;
const WINDOW_SIZE: (u32, u32) = (560, 680);

enum Happening {
    Ready(Port),
    Answered(Answer),
    /// Closed, removed or obstructed.
    Lost,
}

/// The dialog that may connect now.
struct Expected {
    token: String,
    happenings: UnboundedSender<Happening>,
}

thread_local! {
    static TURN: std::sync::Arc<Mutex<()>> = Default::default();
    static QUEUED: Cell<usize> = const { Cell::new(0) };
    static EXPECTED: RefCell<Option<Expected>> = RefCell::default();
    static SHOWING: RefCell<Option<Port>> = RefCell::default();
}

/// The right to show a question.
pub struct Turn {
    _held: OwnedMutexGuard<()>,
}

pub async fn turn() -> Turn {
    let count = |change| {
        QUEUED.set(QUEUED.get().saturating_add_signed(change));
        SHOWING.with_borrow(|port| {
            port.as_ref().map(|port| port.send(&ToDialog::Queued(QUEUED.get())))
        });
    };
    count(1);
    let _leave = OnDrop::new(|| count(-1));
    Turn { _held: TURN.with(Clone::clone).lock_owned().await }
}

impl Turn {
    /// None where time ran out. Fails if `document` goes away meanwhile.
    pub async fn ask(
        &self,
        question: &Question,
        document: Option<&Document>,
    ) -> Result<Option<Answer>> {
        let show =
            ToDialog::Show { question: Box::new(question.clone()), deadline: now() + ANSWER_TIME };
        let answer = within(ANSWER_TIME, async {
            let Some(document) = document else { return in_window(&show).await };
            let anywhere = async {
                match in_frame(&show, document).await {
                    Some(answer) => Ok(answer),
                    None => {
                        document.confirm().await?;
                        in_window(&show).await
                    }
                }
            };
            unless(anywhere, document.gone()).await?
        });
        answer.await.transpose()
    }
}

/// Gives the address of a dialog that only its receiver knows, and what that dialog then does.
fn expect() -> (String, UnboundedSender<Happening>, UnboundedReceiver<Happening>) {
    let (sender, receiver) = mpsc::unbounded();
    let token = random_id();
    let url = format!("{}#{token}", chrome::extension_url("dialog.html"));
    EXPECTED.set(Some(Expected { token, happenings: sender.clone() }));
    (url, sender, receiver)
}

async fn converse(
    port: Port,
    show: &ToDialog,
    happenings: &mut UnboundedReceiver<Happening>,
) -> Option<Answer> {
    let _close = OnDrop::new(|| SHOWING.take().iter().for_each(Port::disconnect));
    SHOWING.set(Some(port.clone()));
    port.send(show).and_then(|()| port.send(&ToDialog::Queued(QUEUED.get()))).ok()?;
    match happenings.next().await? {
        Happening::Answered(answer) => Some(answer),
        _ => None,
    }
}

/// None where the frame could not be shown, or did not stay in full view.
async fn in_frame(show: &ToDialog, document: &Document) -> Option<Answer> {
    if !document.is_top() || !tabs::is_in_front(document.tab).await {
        return None;
    }
    // Agents' input to this tab is drained before the dialog shows, and held while it does.
    let _input = within(FRAME_TIME, tabs::hold_input(document.tab)).await?;
    let (url, sender, mut happenings) = expect();
    let frame = within(FRAME_TIME, page::dialog_frame(document, &url)).await?.ok()?;
    let _remove = OnDrop::new(|| frame.disconnect());
    frame.on_disconnect(move |_| drop(sender.unbounded_send(Happening::Lost)));
    let Happening::Ready(port) = within(FRAME_TIME, happenings.next()).await?? else { return None };
    converse(port, show, &mut happenings).await
}

/// Closing the window denies.
async fn in_window(show: &ToDialog) -> Result<Answer> {
    #[derive(Deserialize)]
    struct Window {
        id: i32,
    }
    let (url, _, mut happenings) = expect();
    let (width, height) = WINDOW_SIZE;
    let options =
        json!({ "url": url, "type": "popup", "focused": true, "width": width, "height": height });
    let window = futures::FutureExt::shared(async {
        chrome::call::<Window>("windows.create", [options]).await.map(|window| window.id)
    });
    let opened = window.clone();
    let _close = OnDrop::new(|| {
        spawn(async {
            if let Ok(id) = opened.await {
                let _ = chrome::run("windows.remove", [id]).await;
            }
        });
    });
    window.await.map_err(|error| {
        FailureKind::Unavailable
            .because(format!("The dialog could not open ({error})."), "Nothing ran; try again.")
    })?;
    let Some(Happening::Ready(port)) = happenings.next().await else { return Ok(Answer::Deny) };
    Ok(converse(port, show, &mut happenings).await.unwrap_or(Answer::Deny))
}

/// Takes a port from a dialog page. Any site can embed that page, but only with the token does it
/// get a question, and the token works once.
pub fn accept(port: Port) {
    let admitted: Rc<RefCell<Option<UnboundedSender<Happening>>>> = Rc::default();
    let tell = {
        let admitted = admitted.clone();
        move |happening| drop(admitted.borrow().as_ref().map(|to| to.unbounded_send(happening)))
    };
    let (own, lost) = (port.clone(), tell.clone());
    port.on_disconnect(move |_| lost(Happening::Lost));
    port.on_message(move |message| match message {
        Ok(FromDialog::Ready { token }) => {
            match EXPECTED.with_borrow_mut(|expected| expected.take_if(|e| e.token == token)) {
                Some(expected) => {
                    admitted.replace(Some(expected.happenings));
                    tell(Happening::Ready(own.clone()));
                }
                None => own.disconnect(),
            }
        }
        Ok(FromDialog::Answer(answer)) => tell(Happening::Answered(answer)),
        Ok(FromDialog::Obstructed) | Err(_) => tell(Happening::Lost),
    });
}
