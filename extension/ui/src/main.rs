//! The module that the extension ships.

fn main() {
    saw_ui::start();
}
