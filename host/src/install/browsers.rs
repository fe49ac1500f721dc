//! The browsers that can run the extension.

use std::path::PathBuf;

pub fn first_executable() -> Option<PathBuf> {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
    let names = ["google-chrome", "chromium", "chromium-browser"].into_iter();
    names
        .flat_map(|name| folders.iter().map(move |folder| folder.join(name)))
        .find(|path| path.is_file())
}
