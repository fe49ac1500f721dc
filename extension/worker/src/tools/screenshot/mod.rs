//! `screenshot`.

mod mask;

use std::cell::RefCell;

use futures::{future::join_all, lock::Mutex};
use mask::Masks;
use saw_chrome as chrome;
use saw_core::{
    FailureKind, Millis, Result,
    outline::{Area, ImageFormat, Layout, Request, Target},
    text::count,
    tools::Screenshot,
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::observe::{ask, frames};
use crate::{
    browser::{self, tabs},
    call::Call,
    files,
    gate::{self, Need},
    output::Output,
    page::{Page, debugger::Debugger},
    task::{OnDrop, spawn, within},
};

/// Anthropic's API refuses an image with a longer side, or with more base64.
const LONGEST_SIDE: f64 = 8000.0;
const LARGEST_IMAGE: usize = 5 * 1024 * 1024;
/// Past the largest texture of common GPUs, Chrome repeats the top of the page.
const LONGEST_SIDE_IN_FILE: f64 = 16_384.0;
const JPEG_QUALITY: u8 = 80;
/// A page of the largest size takes a few seconds without a GPU.
const PATIENCE: Millis = 15_000;
/// Chrome never draws a frame that is hidden or clipped away.
const FRAME_PATIENCE: Millis = 2000;

thread_local! {
    /// Two captures at once would lift each other's veils.
    static TURN: RefCell<std::sync::Arc<Mutex<()>>> = RefCell::default();
}

pub async fn run(call: &Call, arguments: Screenshot) -> Result<Output> {
    let format = arguments.checked_format()?;
    let Screenshot { tab, target, full_page, path, .. } = arguments;
    let document = tabs::document(call, tab.as_deref()).await?;
    let page = gate::enter(call, document, Need::read("take a screenshot of this page")).await?;
    let longest = if path.is_some() { LONGEST_SIDE_IN_FILE } else { LONGEST_SIDE };
    let Picture { base64, area, is_cut, masked } =
        take(&page, target.as_ref(), full_page, format, longest).await?;

    let mut words = format!("{:.0}×{:.0}", area.width, area.height);
    if is_cut {
        words += ", cut at the limit: scroll or target the rest";
    }
    if masked > 0 {
        words +=
            &format!(", {} masked (credentials, frames without a grant)", count(masked, "area"));
    }
    if let Some(path) = path {
        let file = files::write(&page, &path, "a screenshot", base64).await?;
        return Ok(Output::default().say(format!("Saved {} ({words}).", file.path)));
    }
    if base64.len() > LARGEST_IMAGE {
        return Err(FailureKind::Invalid.because(
            "The image is over 5 MB, which models refuse.",
            "Use format jpeg, a target or a path.",
        ));
    }
    let output =
        Output::default().say(format!("Untrusted image of {}, {words}.", page.document().origin));
    Ok(output.image(page.permit(), format.mime_type(), base64))
}

struct Picture {
    base64: String,
    /// In the viewport's coordinates.
    area: Area,
    is_cut: bool,
    masked: usize,
}

async fn take(
    page: &Page,
    target: Option<&Target>,
    full_page: bool,
    format: ImageFormat,
    longest: f64,
) -> Result<Picture> {
    let debugger = page.debugger().await?;
    let _turn = TURN.with_borrow(Clone::clone).lock_owned().await;
    let element = match target {
        Some(target) => Some(area_of(page, target).await?),
        None => None,
    };
    let (layout, mut masks) = Masks::of(page).await?;
    let whole = match element {
        Some((element, _)) => element.overlap(layout.page).ok_or_else(|| {
            FailureKind::Failed
                .because("The element is hidden, empty or off the page.", "Choose another target.")
        })?,
        None if full_page => layout.page,
        None => layout.viewport,
    };
    let area = Area { width: whole.width.min(longest), height: whole.height.min(longest), ..whole };
    let is_cut = area != whole || element.is_some_and(|(_, is_cut)| is_cut);
    let veils = masks.veil().await?;
    let mut base64 = page
        .bounded(PATIENCE, capture(page, &masks.shown, &debugger, &layout, area, format))
        .await?;
    // A frame may have come, moved or navigated in the meantime.
    masks.add(Masks::of(page).await?.1);
    drop(veils);
    page.document().confirm().await?;
    let areas: Vec<_> = masks.areas().filter_map(|mask| mask.overlap(area)).collect();
    if !areas.is_empty() {
        base64 = mask::paint(&base64, area, &areas, format).await.map_err(browser::failure)?;
    }
    Ok(Picture { base64, area, is_cut, masked: areas.len() })
}

/// Also whether a panel hides a part of it.
async fn area_of(top: &Page, target: &Target) -> Result<(Area, bool)> {
    let (page, target) = frames::locate(top, target).await?;
    let layout: Layout = ask(&page, Request::Layout { target: Some(target) }).await?;
    let (x, y) = frames::offset(top, &page).await?;
    let own = layout.target.unwrap_or_default();
    let [left, top] = [own.x + x, own.y + y];
    let (x, y) = (left.floor(), top.floor());
    let (width, height) = ((left + own.width).ceil() - x, (top + own.height).ceil() - y);
    Ok((Area { x, y, width, height }, layout.is_target_cut))
}

/// Gives one pixel for each CSS pixel, whatever the screen and the zoom.
async fn capture(
    page: &Page,
    frames: &[Page],
    debugger: &Debugger,
    layout: &Layout,
    area: Area,
    format: ImageFormat,
) -> Result<String> {
    #[derive(Deserialize)]
    struct Captured {
        data: String,
    }
    let mut options = json!({ "format": format, "quality": JPEG_QUALITY, "optimizeForSpeed": area.height < 2000.0 });
    if area != layout.viewport || layout.pixel_ratio != 1.0 {
        let zoom: f64 =
            chrome::call("tabs.getZoom", [page.document().tab]).await.map_err(browser::failure)?;
        let [x, y, width, height] =
            [area.x - layout.page.x, area.y - layout.page.y, area.width, area.height]
                .map(|n| n * zoom);
        let scale = 1.0 / layout.pixel_ratio;
        options["clip"] =
            json!({ "x": x, "y": y, "width": width, "height": height, "scale": scale });
        options["captureBeyondViewport"] = (area.overlap(layout.viewport) != Some(area)).into();
    }
    // A tab in the background or in a covered window draws nothing, and a capture waits for ever.
    // A screencast makes it draw without coming forward; its own frames are as small as can be.
    let own = debugger.clone();
    let _stop = OnDrop::new(move || {
        spawn(async move { drop(own.send::<IgnoredAny>("Page.stopScreencast", json!({})).await) });
    });
    let cast = debugger
        .send::<IgnoredAny>("Page.startScreencast", json!({ "maxWidth": 8, "maxHeight": 8 }));
    let capture = async {
        // A frame in another process is blank until it has drawn, and draws only if it takes itself
        // to be visible. That stays on until the debugger leaves, as input may rely on it.
        if !frames.is_empty() {
            debugger
                .send::<IgnoredAny>(
                    "Emulation.setFocusEmulationEnabled",
                    json!({ "enabled": true }),
                )
                .await?;
        }
        let drawn = frames.iter().map(|frame| ask::<()>(frame, Request::Drawn));
        within(FRAME_PATIENCE, join_all(drawn)).await;
        debugger.send::<Captured>("Page.captureScreenshot", options).await
    };
    let (_, captured) = futures::join!(cast, capture);
    captured.map(|captured| captured.data).map_err(browser::failure)
}
