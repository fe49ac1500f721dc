//! Cookies and `localStorage` to start with, as Playwright's `storageState` saves them.

use anyhow::Result;
use base64::prelude::*;
use saw_core::Origin;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::cdp::Cdp;

const FILL: &str = "items => items.forEach(({ name, value }) => localStorage.setItem(name, value))";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StorageState {
    cookies: Vec<Cookie>,
    origins: Vec<Site>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cookie {
    name: String,
    value: String,
    domain: String,
    path: String,
    /// Seconds since the epoch; -1 for a cookie that ends with the session.
    #[serde(skip_serializing_if = "ends_with_session")]
    expires: Option<f64>,
    #[serde(default)]
    http_only: bool,
    #[serde(default)]
    secure: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    same_site: Option<String>,
}

fn ends_with_session(expires: &Option<f64>) -> bool {
    expires.is_none_or(|time| time < 0.0)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Site {
    origin: Origin,
    local_storage: Vec<Item>,
}

#[derive(Serialize, Deserialize)]
struct Item {
    name: String,
    value: String,
}

impl StorageState {
    pub async fn restore(&self, cdp: &Cdp) -> Result<()> {
        cdp.send("Storage.setCookies", json!({ "cookies": self.cookies })).await?;
        if self.origins.is_empty() {
            return Ok(());
        }
        cdp.with_tab(async |tab| {
            // Each origin is visited as an empty page, and its server hears nothing.
            let mut events = tab.events()?;
            tab.send("Fetch.enable", json!({})).await?;
            let answering = async {
                loop {
                    let event = events.recv().await?;
                    if event.method == "Fetch.requestPaused" && event.session_id == tab.session {
                        let empty = json!({
                            "requestId": event.params["requestId"],
                            "responseCode": 200,
                            "responseHeaders": [{ "name": "content-type", "value": "text/html" }],
                            // Without an icon, Chrome would ask the real site for one.
                            "body": BASE64_STANDARD.encode("<link rel=icon href=data:,>"),
                        });
                        drop(tab.send("Fetch.fulfillRequest", empty));
                    }
                }
            };
            let filling = async {
                for site in &self.origins {
                    tab.send("Page.navigate", json!({ "url": site.origin })).await?;
                    tab.run(FILL, json!(site.local_storage)).await?;
                }
                Ok(())
            };
            tokio::select! { result = answering => result, result = filling => result }
        })
        .await
    }
}
