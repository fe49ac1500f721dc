//! The tools of sites, as ordinary MCP tools.

mod arguments;

pub use arguments::need;
