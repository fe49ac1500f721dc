//! Between an MCP server or the command line and a host.
