//! Applies the settings that have no command-line flag, and loads the extension.

use anyhow::{Context, Result};
use saw_core::wire::EXTENSION_ID;
use serde_json::{Value, json};
use tokio::sync::broadcast::error::RecvError;

use super::{Settings, cdp::Cdp, storage::StorageState};
use crate::home::Home;

/// Outside developer mode, Chrome disables an unpacked extension that reloads itself.
const ALLOW_USER_SCRIPTS: &str = "extensionId => Promise.all([\
    chrome.developerPrivate.updateProfileConfiguration({ inDeveloperMode: true }),\
    chrome.developerPrivate.updateExtensionConfiguration({ extensionId, userScriptsAccess: true })])";

/// Chrome passes over a locale or a time zone that it does not know, but `Intl` throws.
const CHECK_REGION: &str =
    "([tag, zone]) => void Intl.DateTimeFormat(tag ?? undefined, { timeZone: zone ?? undefined })";

pub async fn browser(
    cdp: &Cdp,
    settings: &Settings,
    storage: Option<&StorageState>,
    home: &Home,
) -> Result<()> {
    for name in &settings.permissions {
        let grant = json!({ "permission": { "name": name.trim() }, "setting": "granted" });
        let granted = cdp.send("Browser.setPermission", grant).await;
        granted.with_context(|| format!("{name} is not a permission's name"))?;
    }
    if let Some(storage) = storage {
        storage.restore(cdp).await.context("cannot restore the storage state")?;
    }
    let load = json!({ "path": home.extension().to_string_lossy() });
    let loaded = cdp.send("Extensions.loadUnpacked", load).await;
    loaded.context("cannot load the extension; the browser may be too old")?;
    cdp.with_tab(async |tab| {
        let checked = tab.run(CHECK_REGION, json!([settings.locale, settings.time_zone])).await;
        checked.context("--locale or --time-zone is wrong")?;
        tab.send("Page.navigate", json!({ "url": "chrome://extensions" })).await?;
        tab.run(ALLOW_USER_SCRIPTS, json!(EXTENSION_ID)).await
    })
    .await?;
    if let Some(viewport) = settings.viewport {
        let window = cdp.send("Browser.getWindowForTarget", first_tab(cdp).await?).await?;
        let (window, width, height) = (&window["windowId"], viewport.width, viewport.height);
        let size = json!({ "windowId": window, "width": width, "height": height });
        cdp.send("Browser.setContentsSize", size).await?;
    }
    override_in_every_tab(cdp, overrides(settings)).await
}

/// The tab that the browser started with.
pub async fn first_tab(cdp: &Cdp) -> Result<Value> {
    let targets = cdp.send("Target.getTargets", json!({})).await?;
    let mut targets = targets["targetInfos"].as_array().into_iter().flatten();
    let tab = targets.find(|target| target["type"] == "page" && target["url"] == "about:blank");
    Ok(json!({ "targetId": tab.context("the browser opened no tab")?["targetId"] }))
}

fn overrides(settings: &Settings) -> Vec<(&'static str, Value)> {
    let zone = settings.time_zone.iter();
    let zone = zone.map(|zone| ("Emulation.setTimezoneOverride", json!({ "timezoneId": zone })));
    let locale = settings.locale.iter();
    zone.chain(locale.map(|tag| ("Emulation.setLocaleOverride", json!({ "locale": tag }))))
        .collect()
}

/// Holds each new tab until the overrides are in place.
async fn override_in_every_tab(cdp: &Cdp, overrides: Vec<(&'static str, Value)>) -> Result<()> {
    if overrides.is_empty() {
        return Ok(());
    }
    let (mut events, browser) = (cdp.events()?, cdp.clone());
    tokio::spawn(async move {
        loop {
            match events.recv().await {
                Ok(event) if event.method == "Target.attachedToTarget" => {
                    let tab = browser.in_session(&event.params["sessionId"]);
                    let resume = ("Runtime.runIfWaitingForDebugger", json!({}));
                    for (method, params) in overrides.iter().cloned().chain([resume]) {
                        drop(tab.send(method, params));
                    }
                }
                Ok(_) | Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return,
            }
        }
    });
    let attach = json!({
        "autoAttach": true,
        "waitForDebuggerOnStart": true,
        "flatten": true,
        "filter": [{ "type": "page" }],
    });
    cdp.send("Target.setAutoAttach", attach).await.map(drop)
}
