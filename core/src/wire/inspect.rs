//! What the page module is asked when a page is inspected.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspect {
    /// The globals that are the browser's and not the page's.
    pub pristine: Vec<String>,
    pub query: Option<String>,
    pub path: Option<String>,
}
