//! Giving a site tools of its own.

mod form;
pub mod generate;
pub mod inventory;
mod pattern;
mod saved;
