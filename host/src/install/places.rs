//! The folders in which other programs keep their settings.

use std::{
    env,
    path::{Path, PathBuf},
};

/// Picks among values for Linux, macOS and Windows.
pub fn per_system<T>([linux, macos, windows]: [T; 3]) -> T {
    match env::consts::OS {
        "macos" => macos,
        "windows" => windows,
        _ => linux,
    }
}

/// The folder that `variable` names, or else `default`.
pub fn moved_by(variable: &str, default: PathBuf) -> PathBuf {
    env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute()).unwrap_or(default)
}

pub fn app_settings(user: &Path) -> PathBuf {
    per_system([
        moved_by("XDG_CONFIG_HOME", user.join(".config")),
        user.join("Library/Application Support"),
        moved_by("APPDATA", user.join(r"AppData\Roaming")),
    ])
}

pub fn browser_data(user: &Path) -> PathBuf {
    if cfg!(windows) {
        return moved_by("LOCALAPPDATA", user.join(r"AppData\Local"));
    }
    app_settings(user)
}
