//! Reads the page. What the rest of the content script needs is exported here:
//!
//! | to | use |
//! |---|---|
//! | find a target's element | [`resolve`], [`matches`], [`count`] |
//! | name an element | [`describe`], [`reference`], [`durable`] |
//! | ask about one | [`role`], [`name`], [`value`], [`text`], [`is_visible`], [`is_disabled`], [`checked`], [`is_credential`], [`area`] |
//! | move through the flat tree | [`tree`] |
//!
//! Elements may belong to frames of the same origin, where `instanceof`, and so `dyn_into`, fails:
//! test `local_name()` and cast unchecked.

mod credential;
mod dom;
mod durable;
mod item;
mod layout;
mod links;
mod markdown;
mod name;
mod outline;
mod popups;
mod read;
mod refs;
mod resolve;
mod resources;
mod role;
mod search;
mod state;
pub mod tree;
mod walk;

pub use credential::is_credential;
pub use durable::durable;
pub use item::describe;
pub use layout::{area, is_stand_in};
pub use name::name;
pub use refs::reference;
pub use resolve::{count, matches, resolve};
pub use role::role;
use saw_core::outline::{Identity, Request};
pub use search::text;
pub use state::{checked, is_disabled, value};
pub use tree::is_visible;

use crate::answer;

pub fn stood_for(label: &web_sys::Element) -> Option<web_sys::Element> {
    outline::stood_for(&dom::El::of(label)).map(|control| control.element().clone())
}

/// What is large and seldom asked for is `inline(never)`, for the reason given at [`crate::apart`].
pub async fn handle(request: Request) -> crate::Answer {
    match request {
        Request::Prepare { letters } => {
            credential::watch();

            let place = layout::place(&dom::window());
            answer(Ok(Identity { letters: refs::adopt(letters), place }))
        }
        Request::Read(reading) => answer(read::read(&reading)),
        Request::Changes { max_tokens, known } => answer(Ok(read::changes(max_tokens, &known))),
        Request::Layout { target } => answer(layout::layout(target.as_ref())),
        Request::Frames { target } => answer(layout::frames(target.as_ref())),
        Request::Veil { references } => {
            layout::veil(&references);
            answer(Ok(()))
        }
        Request::Drawn => {
            layout::drawn().await;
            answer(Ok(()))
        }
        Request::Resources => answer(Ok(resources::loaded())),
    }
}
