//! From the service worker to the content script of one document. Each request has one answer, a
//! [`crate::Result`] of the type that the request names.

use serde::{Deserialize, Serialize};

/// The name of the port on which they travel.
pub const REQUEST_PORT: &str = "requests";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToContent {
    /// Answered with `()`, once the script is there.
    Ping,
    See(crate::outline::Request),
    Act(crate::steps::Request),
    Survey(crate::library::wire::Survey),
}
