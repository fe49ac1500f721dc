//! Trusted input. The debugger sends it to a tab, not to a document, so where the tab holds frames
//! of other origins each event waits for a check of where it would go.

use saw_core::{
    FailureKind, Result,
    steps::{
        Button,
        keys::{Chord, Modifier},
        wire::{Deed, Point},
    },
};
use serde_json::{Value, json};

use super::{aim::Hand, run::Tries};
use crate::{
    browser::activity,
    page::{PROMPT, debugger},
    task::{unless, within},
};

const HANDOVER_TIME: saw_core::Millis = 1000;

pub type Event = (&'static str, Value);

/// `held` is the button that is down, if any.
pub fn mouse(
    kind: &str,
    Point { x, y }: Point,
    held: Option<Button>,
    count: u8,
    modifiers: u8,
) -> Event {
    let button = held.map_or(json!("none"), |button| json!(button));
    let event = json!({ "type": kind, "x": x, "y": y, "button": button, "clickCount": count, "modifiers": modifiers });
    ("Input.dispatchMouseEvent", event)
}

/// With no native key code, Chrome gives a key to the page alone and never to its own shortcuts.
fn key(kind: &str, chord: &Chord) -> Event {
    let mut event = json!({
        "type": kind, "key": chord.key, "code": chord.code,
        "windowsVirtualKeyCode": chord.key_code, "modifiers": chord.modifiers,
    });
    if matches!(kind, "keyDown" | "char") {
        event["text"] = chord.text().unwrap_or_default().into();
    }
    // On macOS it is the browser that turns these into editing commands.
    if kind.ends_with("Down") && Modifier::Meta.is_in(chord.modifiers) {
        let commands = [("a", "selectAll"), ("z", "undo"), ("Z", "redo")];
        let command = commands.into_iter().filter(|(key, _)| *key == chord.key);
        event["commands"] = command.map(|(_, command)| command).collect();
    }
    ("Input.dispatchKeyEvent", event)
}

impl Hand {
    /// Whether a JavaScript dialog or a navigation has ended the step's dealings with its page.
    pub fn is_cut_off(&self) -> bool {
        let tab = self.top.document().tab;
        debugger::dialog(tab).is_some() || activity::of(tab, |own| own.navigating || own.closed)
    }

    pub async fn send(&self, events: Vec<Event>) -> Result<()> {
        let (Some(debugger), tab) = (&self.debugger, self.top.document().tab) else {
            return Ok(());
        };
        // A dialog holds back the acknowledgement of the event that opened it.
        match within(PROMPT, unless(debugger.input(events), debugger::blocked(tab))).await {
            Some(Ok(Ok(())) | Err(_)) => Ok(()),
            Some(Ok(Err(_))) if self.top.document().confirm().await.is_err() => Ok(()),
            Some(Ok(Err(error))) => Err(FailureKind::OutcomeUnknown.because(
                format!("The debugger was lost in mid-step ({error})."),
                "Look at the page before you repeat it.",
            )),
            None => Err(FailureKind::Timeout.because(
                "The page is too busy to take input.",
                "Look at it before you repeat anything.",
            )),
        }
    }

    /// A deed that may open a dialog or leave the page before it answers.
    pub async fn sets_off(&self, deed: Deed) -> Result<bool> {
        match self.does(deed).await {
            Err(failure) if failure.kind == FailureKind::Gone || self.is_cut_off() => Ok(true),
            result => result,
        }
    }

    pub async fn hover(&self) -> Result<()> {
        match self.debugger {
            Some(_) => self.send(vec![mouse("mouseMoved", self.point, None, 0, 0)]).await,
            None => self.sets_off(Deed::Hover).await.map(drop),
        }
    }

    /// False where the element was no longer under the pointer, and nothing was pressed.
    pub async fn click(&self, button: Button, count: u8, modifiers: u8) -> Result<bool> {
        if self.debugger.is_none() {
            return self.sets_off(Deed::Click { button, count, modifiers }).await;
        }
        let mut events = vec![mouse("mouseMoved", self.point, None, 0, modifiers)];
        for count in 1..=count {
            if self.has_frames {
                self.send(std::mem::take(&mut events)).await?;
                if self.is_cut_off()
                    || !self.does(Deed::IsUnderPointer).await?
                    || !self.is_reached(Some(self.point)).await?
                {
                    return Ok(count > 1);
                }
            }
            let press = |kind| mouse(kind, self.point, Some(button), count, modifiers);
            events.extend(["mousePressed", "mouseReleased"].map(press));
        }
        self.send(events).await.map(|()| true)
    }

    async fn keeps_focus(&self) -> bool {
        !self.is_cut_off() && self.is_reached(None).await.unwrap_or(false)
    }

    pub async fn press(&self, chord: &Chord) -> Result<()> {
        if self.debugger.is_none() {
            return self.sets_off(Deed::Key(chord.clone())).await.map(drop);
        }
        if !self.has_frames {
            let down = if chord.text().is_some() { "keyDown" } else { "rawKeyDown" };
            return self.send(vec![key(down, chord), key("keyUp", chord)]).await;
        }
        // A handler, or Tab, may move the focus into a frame between two events of one key.
        self.send(vec![key("rawKeyDown", chord)]).await?;
        // Tab hands the focus to another process's frame in its own time, and until then nothing has it.
        let mut tries = Tries::lasting(HANDOVER_TIME);
        while chord.key == "Tab"
            && self.keeps_focus().await
            && !self.does(Deed::HasFocus { typing: false }).await?
        {
            if !tries.again().await {
                return Ok(());
            }
        }
        for kind in chord.text().map(|_| "char").into_iter().chain(["keyUp"]) {
            if self.keeps_focus().await {
                self.send(vec![key(kind, chord)]).await?;
            }
        }
        Ok(())
    }

    /// Replaces the selection, as an input method does.
    pub async fn insert(&self, text: &str) -> Result<()> {
        if self.debugger.is_none() {
            return self.sets_off(Deed::Insert(text.into())).await.map(drop);
        }
        if self.has_frames && !self.keeps_focus().await {
            return Err(self.failure(
                "The page moved the focus away.",
                "Nothing was typed; look at the page.",
            ));
        }
        match text {
            "" => self.press(&Chord::parse("Delete")?).await,
            _ => self.send(vec![("Input.insertText", json!({ "text": text }))]).await,
        }
    }
}
