//! Turns what came of a page's tool into a result.

use std::future::pending;

use base64::{Engine, engine::general_purpose::STANDARD};
use saw_core::{
    FailureKind, Millis, Result,
    redact::Secrets,
    text::{count, prefix},
    wire::page::Outcome,
};
use serde::Deserialize;
use serde_json::Value;

use super::group_of;
use crate::{
    browser::Document,
    gate,
    output::Output,
    page::{Page, webmcp::Search},
    task::{unless, within},
};

/// Bytes of text that reach the model, with room for our own words in a result of 40,000.
const MAX_TEXT: usize = 32_000;
const MAX_IMAGES: usize = 4;
/// How long to wait for the next page: where a navigation has begun, and where a form may yet begin one.
const LEAVING_TIME: Millis = 5000;
const SUBMITTED_TIME: Millis = 1000;

/// A result in MCP's own shape, as MCP-B's sites give it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Shaped {
    content: Vec<Block>,
    #[serde(default)]
    is_error: bool,
    structured_content: Option<Value>,
    #[serde(rename = "_meta")]
    _meta: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text { text: String },
    Image { data: String },
    Audio,
    Resource { resource: Resource },
    ResourceLink { uri: String },
}

#[derive(Deserialize)]
struct Resource {
    uri: String,
    text: Option<String>,
}

/// A model's API fails the whole conversation on an image that is not what it claims to be, so the
/// type comes from the bytes.
fn image_type(base64: &str) -> Option<&'static str> {
    match STANDARD.decode(base64).ok()?.as_slice() {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

fn quote(output: Output, page: &Page, text: &str, cut: bool) -> Output {
    if text.len() <= MAX_TEXT {
        return output.quote(page.permit(), text);
    }
    // Masked before it is cut, so that no part of a secret is left unrecognised.
    let masked = Secrets::default().mask(prefix(text, 2 * MAX_TEXT));
    let size = format!("{}{}", if cut { "over " } else { "" }, text.len());
    let note = format!("This is the start of {size} bytes. Ask the tool for less at a time.");
    output.quote(page.permit(), prefix(&masked, MAX_TEXT)).say(note)
}

fn shaped(page: &Page, Shaped { content, is_error, structured_content, .. }: Shaped) -> Output {
    let (mut output, mut texts, mut images, mut left_out) = (Output::default(), Vec::new(), 0, 0);
    for block in content {
        match block {
            Block::Text { text } | Block::ResourceLink { uri: text } => texts.push(text),
            Block::Resource { resource: Resource { uri, text: Some(text) } } => {
                texts.extend([uri, text])
            }
            Block::Image { data } if images < MAX_IMAGES => match image_type(&data) {
                Some(kind) => {
                    (output, images) = (output.image(page.permit(), kind, data), images + 1)
                }
                None => left_out += 1,
            },
            _ => left_out += 1,
        }
    }
    // MCP asks a tool to repeat its structured result as text, and many do.
    let is_repeated = |value: &Value| {
        texts.iter().any(|text| serde_json::from_str(text).is_ok_and(|it: Value| it == *value))
    };
    if let Some(value) = structured_content.filter(|value| !is_repeated(value)) {
        texts.push(value.to_string());
    }
    if is_error {
        output = output.fail(
            page.call(),
            FailureKind::Failed.because("The page's tool reported an error.", ""),
        );
    }
    output = quote(output, page, &texts.join("\n"), false);
    match left_out {
        0 => output,
        n => output.say(format!(
            "Left out {}: only text and {MAX_IMAGES} PNG, JPEG, GIF or WebP images pass.",
            count(n, "block")
        )),
    }
}

/// Says where the page's frame is now, as far as the caller may know.
async fn whereabouts(output: Output, page: &Page) -> Result<Output> {
    let Document { tab, frame, .. } = *page.document();
    let next = match Document::in_frame(tab, frame).await {
        Ok(document) => gate::enter_if_readable(page.call(), document).await?,
        Err(_) => None,
    };
    Ok(match next {
        Some(next) => {
            output.say("The page navigated to:").quote(next.permit(), &next.document().url)
        }
        None => output
            .say("The page navigated away, to somewhere that you have not been allowed to read."),
    })
}

async fn leaves_within(limit: Millis, document: &Document) -> bool {
    let has_left = async {
        if document.confirm().await.is_ok() {
            pending::<()>().await;
        }
    };
    within(limit, unless(document.gone(), has_left)).await.is_some()
}

pub async fn output_of(page: &Page, outcome: Result<Outcome>) -> Result<Output> {
    let document = page.document();
    let Outcome { text, cut, moved, leaving, tools_changed } = match outcome {
        Ok(outcome) => outcome,
        Err(failure) => {
            // A document that is on its way out gives no answer before Chrome reports the next.
            let unanswered = failure.page_text.is_none()
                && matches!(failure.kind, FailureKind::Failed | FailureKind::Unavailable);
            let left = leaves_within(if unanswered { SUBMITTED_TIME } else { 0 }, document).await
                || document.confirm().await.is_err();
            if !left
                || Document::in_frame(document.tab, document.frame)
                    .await
                    .is_err_and(|it| it.kind == FailureKind::Gone)
            {
                return Err(failure);
            }
            let words =
                format!("{} Check what it did before you repeat it.", saw_core::tools::NO_RESULT);
            return whereabouts(Output::default().say(words), page).await;
        }
    };
    let output = match &text {
        None => Output::default().say("The form was submitted."),
        Some(text) => match serde_json::from_str(text) {
            Ok(result) => shaped(page, result),
            Err(_) => quote(Output::default(), page, text, cut),
        },
    };
    let patience =
        if leaving { Some(LEAVING_TIME) } else { text.is_none().then_some(SUBMITTED_TIME) };
    if let Some(patience) = patience
        && leaves_within(patience, document).await
    {
        return whereabouts(output, page).await;
    }
    if tools_changed {
        // So that this very result names them.
        within(SUBMITTED_TIME, group_of(page, "", Search::Quick)).await;
    }
    match (moved, leaving) {
        (true, _) => whereabouts(output, page).await,
        (_, true) => {
            Ok(output.say("The page began to navigate, and the next one has not come yet."))
        }
        _ => Ok(output),
    }
}
