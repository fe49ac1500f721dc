//! The module that the extension ships.

fn main() {
    saw_content::start();
}
