//! JSON Schemas of tools that pages and agents define.

#[cfg(feature = "validate")]
mod validate;

#[cfg(feature = "validate")]
pub use validate::Validator;
