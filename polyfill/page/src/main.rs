//! The module that the extension ships: the library's exports, and nothing else.

use saw_page as _;

fn main() {}
