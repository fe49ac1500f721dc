//! The browsers that can run the extension, and where each looks for native messaging hosts.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use super::places::{self, per_system};
use crate::extension;

pub struct Browser {
    pub id: &'static str,
    pub name: &'static str,
    /// The default `--user-data-dir` on Linux, macOS and Windows.
    data: [&'static str; 3],
    /// On Linux a command; elsewhere a path below the folders that hold programs.
    program: [&'static str; 3],
    /// Where the Snap and the Flatpak keep their data, below the user's home folder.
    confined: &'static [&'static str],
}

pub const ALL: &[Browser] = &[
    Browser {
        id: "chrome",
        name: "Chrome",
        data: ["google-chrome", "Google/Chrome", "Google/Chrome"],
        program: ["google-chrome", "Google Chrome", "Google/Chrome/Application/chrome.exe"],
        confined: &[".var/app/com.google.Chrome"],
    },
    Browser {
        id: "chromium",
        name: "Chromium",
        data: ["chromium", "Chromium", "Chromium"],
        program: ["chromium", "Chromium", "Chromium/Application/chrome.exe"],
        confined: &["snap/chromium", ".var/app/org.chromium.Chromium"],
    },
    Browser {
        id: "chrome-beta",
        name: "Chrome Beta",
        data: ["google-chrome-beta", "Google/Chrome Beta", "Google/Chrome Beta"],
        program: [
            "google-chrome-beta",
            "Google Chrome Beta",
            "Google/Chrome Beta/Application/chrome.exe",
        ],
        confined: &[],
    },
    Browser {
        id: "chrome-dev",
        name: "Chrome Dev",
        data: ["google-chrome-unstable", "Google/Chrome Dev", "Google/Chrome Dev"],
        program: [
            "google-chrome-unstable",
            "Google Chrome Dev",
            "Google/Chrome Dev/Application/chrome.exe",
        ],
        confined: &[".var/app/com.google.ChromeDev"],
    },
    Browser {
        id: "chrome-canary",
        name: "Chrome Canary",
        data: ["google-chrome-canary", "Google/Chrome Canary", "Google/Chrome SxS"],
        program: [
            "google-chrome-canary",
            "Google Chrome Canary",
            "Google/Chrome SxS/Application/chrome.exe",
        ],
        confined: &[],
    },
    Browser {
        id: "edge",
        name: "Edge",
        data: ["microsoft-edge", "Microsoft Edge", "Microsoft/Edge"],
        program: ["microsoft-edge", "Microsoft Edge", "Microsoft/Edge/Application/msedge.exe"],
        confined: &[".var/app/com.microsoft.Edge"],
    },
    Browser {
        id: "brave",
        name: "Brave",
        data: ["BraveSoftware/Brave-Browser"; 3],
        program: [
            "brave-browser",
            "Brave Browser",
            "BraveSoftware/Brave-Browser/Application/brave.exe",
        ],
        confined: &["snap/brave", ".var/app/com.brave.Browser"],
    },
    Browser {
        id: "vivaldi",
        name: "Vivaldi",
        data: ["vivaldi", "Vivaldi", "Vivaldi"],
        program: ["vivaldi", "Vivaldi", "Vivaldi/Application/vivaldi.exe"],
        confined: &["snap/vivaldi", ".var/app/com.vivaldi.Vivaldi"],
    },
];

/// How a browser is told about the host.
#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Registration {
    /// The path of a host manifest.
    Manifest(PathBuf),
    /// On Windows: the vendor's key under `HKEY_CURRENT_USER\Software`, which names a manifest.
    Registry(String),
}

/// Every Chromium browser on Windows reads Chrome's key, if its own names no host.
pub const CHROME_KEY: &str = r"Google\Chrome";

impl Registration {
    /// For the browser that runs with this `--user-data-dir`.
    pub fn in_profile(folder: &Path) -> Self {
        if cfg!(windows) {
            return Self::Registry(CHROME_KEY.into());
        }
        Self::Manifest(extension::host_manifest_in(folder))
    }
}

impl Browser {
    fn data(&self, user: &Path) -> PathBuf {
        let folder = places::browser_data(user).join(per_system(self.data));
        if cfg!(windows) { folder.join("User Data") } else { folder }
    }

    fn executable(&self) -> Option<PathBuf> {
        let program = per_system(self.program);
        let candidates: Vec<_> = if cfg!(windows) {
            let roots = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"].into_iter();
            roots.filter_map(env::var_os).map(|root| Path::new(&root).join(program)).collect()
        } else if cfg!(target_os = "macos") {
            let inside = format!("Applications/{program}.app/Contents/MacOS/{program}");
            ["/".into()]
                .into_iter()
                .chain(env::home_dir())
                .map(|root: PathBuf| root.join(&inside))
                .collect()
        } else {
            // Distributions add these endings.
            let names = ["", "-browser", "-stable"].map(|ending| format!("{program}{ending}"));
            let folders: Vec<_> = env::split_paths(&env::var_os("PATH")?).collect();
            folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))).collect()
        };
        candidates.into_iter().find(|path| path.is_file() && !path.starts_with("/snap"))
    }

    pub fn is_present(&self, user: &Path) -> bool {
        self.data(user).join("Local State").exists() || self.executable().is_some()
    }

    pub fn registration(&self, user: &Path) -> Registration {
        match self.id {
            "edge" if cfg!(windows) => Registration::Registry(r"Microsoft\Edge".into()),
            "chromium" if cfg!(windows) => Registration::Registry("Chromium".into()),
            // Brave on macOS reads Chrome's folder.
            "brave" if cfg!(target_os = "macos") => ALL[0].registration(user),
            _ => Registration::in_profile(&self.data(user)),
        }
    }

    /// Why this browser, or a copy of it, will not work.
    pub fn warnings(&self, user: &Path) -> Vec<String> {
        let confined = self.confined.iter().filter(|folder| user.join(folder).exists());
        let confined = confined.map(|folder| {
            let kind = if folder.starts_with("snap") { "Snap" } else { "Flatpak" };
            format!(
                "{} as a {kind} cannot start the host, since its sandbox forbids that. Use the \
                 browser's .deb or .rpm package.",
                self.name
            )
        });
        // Vivaldi records its own version there, not Chromium's.
        let age = too_old(self.name, &self.data(user)).filter(|_| self.id != "vivaldi");
        confined.chain(age).collect()
    }
}

/// Goes by the version that last used the profile folder.
pub fn too_old(name: &str, data: &Path) -> Option<String> {
    let last = fs::read_to_string(data.join("Last Version")).ok()?;
    let (major, needed) =
        (last.split('.').next()?.parse::<u32>().ok()?, extension::oldest_chrome());
    (major < needed)
        .then(|| format!("{name} is version {major}, and {needed} is needed. Update it."))
}

pub fn first_executable() -> Option<PathBuf> {
    ALL.iter().find_map(Browser::executable)
}
