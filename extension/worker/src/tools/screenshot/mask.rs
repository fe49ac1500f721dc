//! Keeps frames without a grant, and credentials in plain view, out of a picture. Each is blanked
//! in the page, which follows any layout, and painted over here, which no page can undo.

use base64::{Engine, prelude::BASE64_STANDARD};
use js_sys::{Array, Promise, Uint8Array};
use saw_chrome as chrome;
use saw_core::{
    Result,
    outline::{Area, ImageFormat, Layout, Request},
};
use serde_json::json;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::{
    page::Page,
    task::{OnDrop, spawn},
    tools::observe::{ask, frames::Readable},
};

const COLOUR: &str = "#808080";

struct Mask {
    /// The document that holds the element.
    page: Page,
    reference: String,
    /// In the top viewport.
    area: Area,
}

pub struct Masks {
    all: Vec<Mask>,
    /// The frames of other origins that are in view and not masked.
    pub shown: Vec<Page>,
}

impl Masks {
    /// The layout of `top`, and what to mask in it and in its readable frames.
    pub async fn of(top: &Page) -> Result<(Layout, Self)> {
        let request = Request::Layout { target: None };
        let whole: Layout = ask(top, request.clone()).await?;
        let readable =
            if whole.frames.is_empty() { None } else { Some(Readable::below(top).await) };
        let mut shown = Vec::new();
        let (mut masks, mut waiting) = (Vec::new(), vec![(top, whole.clone(), 0.0, 0.0)]);
        while let Some((page, Layout { frames, mut secrets, .. }, x, y)) = waiting.pop() {
            for frame in frames {
                let inner = readable.as_ref().and_then(|readable| readable.at(&frame));
                if let Some(inner) = inner
                    && let Ok(layout) = ask(inner, request.clone()).await
                {
                    let area = Area { x: x + frame.area.x, y: y + frame.area.y, ..frame.area };
                    shown.extend(area.overlap(whole.viewport).map(|_| inner.clone()));
                    waiting.push((inner, layout, area.x, area.y));
                } else {
                    secrets.push((frame.reference, frame.area));
                }
            }
            masks.extend(secrets.into_iter().map(|(reference, area)| Mask {
                page: page.clone(),
                reference,
                area: Area { x: area.x + x, y: area.y + y, ..area },
            }));
        }
        Ok((whole, Self { all: masks, shown }))
    }

    pub fn add(&mut self, later: Self) {
        for mask in later.all {
            if self.all.iter().all(|known| known.area != mask.area) {
                self.all.push(mask);
            }
        }
    }

    pub fn areas(&self) -> impl Iterator<Item = Area> {
        self.all.iter().map(|mask| mask.area)
    }

    /// Blanks the elements until the result is dropped.
    pub async fn veil(&self) -> Result<Vec<OnDrop<impl FnOnce() + use<>>>> {
        let mut veils = Vec::new();
        for masks in self.all.chunk_by(|a, b| a.page.document().id == b.page.document().id) {
            let page = masks[0].page.clone();
            let references = masks.iter().map(|mask| mask.reference.clone()).collect();
            ask::<()>(&page, Request::Veil { references }).await?;
            let lift = Request::Veil { references: Vec::new() };
            veils.push(OnDrop::new(move || {
                spawn(async move { drop(ask::<()>(&page, lift).await) })
            }));
        }
        Ok(veils)
    }
}

#[wasm_bindgen]
extern "C" {
    type Blob;
    #[wasm_bindgen(constructor)]
    fn new(parts: &Array) -> Blob;
    #[wasm_bindgen(method, js_name = arrayBuffer)]
    fn array_buffer(this: &Blob) -> Promise;

    type ImageBitmap;
    #[wasm_bindgen(js_name = createImageBitmap)]
    fn decode(image: &Blob) -> Promise;
    #[wasm_bindgen(method, getter)]
    fn width(this: &ImageBitmap) -> f64;
    #[wasm_bindgen(method, getter)]
    fn height(this: &ImageBitmap) -> f64;

    type OffscreenCanvas;
    #[wasm_bindgen(constructor)]
    fn new(width: f64, height: f64) -> OffscreenCanvas;
    #[wasm_bindgen(method, js_name = getContext)]
    fn context(this: &OffscreenCanvas, kind: &str) -> Pen;
    #[wasm_bindgen(method, js_name = convertToBlob)]
    fn encode(this: &OffscreenCanvas, options: &JsValue) -> Promise;

    type Pen;
    #[wasm_bindgen(method, js_name = drawImage)]
    fn draw(this: &Pen, image: &ImageBitmap, x: f64, y: f64);
    #[wasm_bindgen(method, setter, js_name = fillStyle)]
    fn set_colour(this: &Pen, colour: &str);
    #[wasm_bindgen(method, js_name = fillRect)]
    fn fill(this: &Pen, x: f64, y: f64, width: f64, height: f64);
}

/// Paints `masks` over an image of `shown`.
pub async fn paint(
    base64: &str,
    shown: Area,
    masks: &[Area],
    format: ImageFormat,
) -> chrome::Result<String> {
    let bytes = BASE64_STANDARD.decode(base64).map_err(|error| chrome::Error(error.to_string()))?;
    let file = Blob::new(&Array::of1(&Uint8Array::from(&bytes[..])));
    let image: ImageBitmap = JsFuture::from(decode(&file)).await?.unchecked_into();
    let canvas = OffscreenCanvas::new(image.width(), image.height());
    let pen = canvas.context("2d");
    pen.draw(&image, 0.0, 0.0);
    pen.set_colour(COLOUR);
    let scale = image.width() / shown.width;
    for mask in masks {
        let [x, y] = [mask.x - shown.x, mask.y - shown.y].map(|n| (n * scale).floor());
        let [width, height] = [mask.width, mask.height].map(|n| (n * scale).ceil() + 1.0);
        pen.fill(x, y, width, height);
    }
    let quality = f64::from(super::JPEG_QUALITY) / 100.0;
    let options = chrome::to_js(&json!({ "type": format.mime_type(), "quality": quality }))?;
    let file: Blob = JsFuture::from(canvas.encode(&options)).await?.unchecked_into();
    let bytes = Uint8Array::new(&JsFuture::from(file.array_buffer()).await?);
    Ok(BASE64_STANDARD.encode(bytes.to_vec()))
}
