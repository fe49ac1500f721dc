//! JSON Schemas of tools that pages and agents define.

mod basic;
mod limits;
mod nulls;
mod repair;
#[cfg(test)]
mod tests;
#[cfg(feature = "validate")]
mod validate;

pub use basic::BasicValidator;
pub use limits::MAX_SCHEMA;
pub use repair::{Repaired, repair, repair_within};
#[cfg(feature = "validate")]
pub use validate::Validator;
