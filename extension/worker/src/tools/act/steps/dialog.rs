//! `dialog`.

use saw_core::{
    FailureKind, Origin, Result,
    question::Detail,
    redact::{MASK, is_credential_name},
    text::clip,
};
use serde_json::{Value, json};

use crate::{
    browser,
    gate::{self, Need},
    page::debugger,
    task::within,
    tools::act::{
        run::{PATIENCE, Run, Tries},
        settle::Mark,
    },
};

pub async fn answer(run: &mut Run, accept: bool, value: Option<&str>) -> Result<()> {
    let (page, tab) = (run.page().await?, run.tab);
    let debugger = page.debugger().await?;
    within(PATIENCE, debugger::blocked(tab)).await;
    let dialog = debugger::dialog(tab).ok_or_else(|| {
        FailureKind::NotFound.because(
            "No JavaScript dialog is open that an agent can answer.",
            "Put this step after the one that opens it. One that was open before is the user's to close.",
        )
    })?;
    let is_credential = value.is_some() && is_credential_name(&dialog.message);
    run.record_target(None, is_credential);
    // A frame may have opened it.
    let origin = Origin::of(&dialog.url).unwrap_or_else(|| page.document().origin.clone());
    // An alert has one button, so accepting it agrees to nothing.
    if accept && dialog.kind != "alert" {
        let mut need = Need::new(
            run.consequential(&origin),
            format!("accept this page's {} dialog", dialog.kind),
        )
        .showing(Detail::text("It says", clip(&dialog.message, 1000)));
        if let Some(value) = value {
            let masked = Detail::text("Answer", MASK);
            let shown = if is_credential { masked.clone() } else { Detail::text("Answer", value) };
            need = need.showing_but_recording(shown, masked);
        }
        gate::pass(&run.call, Some(&origin), None, need).await?;
    } else {
        run.admit(&page).await?;
    }
    if debugger::dialog(tab).as_ref() != Some(&dialog) {
        return Err(FailureKind::Gone
            .because("The dialog closed before it was answered.", "Look at the page."));
    }
    run.mark = Mark::now(tab);
    let answer = json!({ "accept": accept, "promptText": value.unwrap_or(&dialog.default) });
    debugger
        .send::<Value>("Page.handleJavaScriptDialog", answer)
        .await
        .map_err(browser::failure)?;
    let mut tries = Tries::lasting(PATIENCE);
    while debugger::dialog(tab).as_ref() == Some(&dialog) && tries.again().await {}
    run.settle(&page, true).await.map(drop)
}
