//! The reasons for which the gate says no.

use crate::{Failure, FailureKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// An administrator has switched off what this names.
    Managed(&'static str),
    SwitchedOff,
    Stopped,
    Paused,
    Blocked,
    InPageAgentsOff,
    NotForPages,
    NobodyToAsk,
    TooMany,
    Denied,
    Expired,
    Revoked,
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        const RESUME: &str = "Tell the user; they can press Resume in the SAW Bridge popup.";
        const POPUP: &str = "Only the user can change that, in the SAW Bridge popup.";
        const ASK_FIRST: &str = "Do not try another way; ask the user what they want.";
        let (cause, next) = match refusal {
            Refusal::Managed(what) => {
                return FailureKind::Refused.because(
                    format!("An administrator has switched off {what}."),
                    "Tell the user; no local setting changes this.",
                );
            }
            Refusal::SwitchedOff => ("SAW Bridge is switched off.", POPUP),
            Refusal::Stopped => ("The user pressed Stop.", RESUME),
            Refusal::Paused => ("This caller is paused after three refusals in a row.", RESUME),
            Refusal::Blocked => ("The user has blocked this site.", POPUP),
            Refusal::InPageAgentsOff => ("In-page agents are off for this site.", POPUP),
            Refusal::NotForPages => {
                ("A page's script can act on its own page only.", "Use an MCP client for this.")
            }
            Refusal::NobodyToAsk => (
                "This needs approval, and a headless browser has nobody to ask.",
                "Start it with --allow ORIGIN (for files, --allow-files DIR too), or with a window.",
            ),
            Refusal::TooMany => {
                ("This caller has too many calls under way.", "Wait for them, then try again.")
            }
            Refusal::Denied => ("The user denied this.", ASK_FIRST),
            Refusal::Expired => {
                ("Nobody answered the dialog in time.", "Ask the user to look, then call again.")
            }
            Refusal::Revoked => ("The user revoked access to this site.", ASK_FIRST),
        };
        FailureKind::Refused.because(cause, next)
    }
}
