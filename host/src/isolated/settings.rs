//! How an isolated browser is set up: by flags, then the environment, then a config file.

use std::{
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Result, ensure};
use clap::{Args, FromArgMatches, builder::BoolishValueParser};
use saw_core::Origin;
use serde::{Deserialize, Deserializer, de::Error};

use crate::{disk, home::Home};

#[derive(Clone, Default, PartialEq, Args, Deserialize)]
#[command(next_help_heading = "Isolated browser", about = None, long_about = None)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// A JSON file with any of these settings, named as the flags are
    #[arg(long, value_name = "FILE", env = "SAW_BRIDGE_CONFIG")]
    #[serde(skip)]
    config: Option<PathBuf>,
    /// The profile folder: empty, or one that saw-bridge made [default: a temporary one]
    #[arg(long, value_name = "DIR", env = "SAW_BRIDGE_PROFILE")]
    pub profile: Option<PathBuf>,
    /// Grant every kind of call on this origin, except files
    #[arg(long, value_name = "ORIGIN")]
    #[serde(deserialize_with = "origins")]
    pub allow: Vec<Origin>,
    /// Grant uploads from and downloads to this folder, on the allowed origins
    #[arg(long, value_name = "DIR")]
    pub allow_files: Option<PathBuf>,
    /// The browser to start [default: the first one found]
    #[arg(long, value_name = "FILE", env = "SAW_BRIDGE_BROWSER")]
    pub executable: Option<PathBuf>,
    /// Show no window; what is not allowed is then refused
    #[arg(long, env = "SAW_BRIDGE_HEADLESS", value_name = "BOOL", num_args = 0..=1)]
    #[arg(require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub headless: Option<bool>,
    /// The size of a page, such as 1280x720
    #[arg(long, value_name = "WxH", env = "SAW_BRIDGE_VIEWPORT")]
    pub viewport: Option<Viewport>,
    /// A proxy server, such as http://localhost:3128 or socks5://localhost:1080
    #[arg(long, value_name = "URL", env = "SAW_BRIDGE_PROXY")]
    pub proxy: Option<String>,
    /// A language tag, such as de-DE
    #[arg(long, value_name = "TAG", env = "SAW_BRIDGE_LOCALE")]
    pub locale: Option<String>,
    /// An IANA time zone, such as Asia/Tokyo
    #[arg(long, value_name = "ZONE", env = "SAW_BRIDGE_TIME_ZONE")]
    pub time_zone: Option<String>,
    /// The User-Agent that pages and servers see
    #[arg(long, value_name = "TEXT", env = "SAW_BRIDGE_USER_AGENT")]
    pub user_agent: Option<String>,
    /// Permissions that every site has, such as geolocation,notifications
    #[arg(long, value_name = "NAMES", env = "SAW_BRIDGE_PERMISSIONS", value_delimiter = ',')]
    pub permissions: Vec<String>,
    /// Accept any TLS certificate
    #[arg(long, env = "SAW_BRIDGE_IGNORE_CERTIFICATE_ERRORS", value_name = "BOOL")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub ignore_certificate_errors: Option<bool>,
    /// Cookies and localStorage to start with, in Playwright's format
    #[arg(long, value_name = "FILE", env = "SAW_BRIDGE_STORAGE_STATE")]
    pub storage_state: Option<PathBuf>,
    /// How long the browser may take to start [default: 45000]
    #[arg(long, value_name = "MS", env = "SAW_BRIDGE_LAUNCH_TIMEOUT")]
    pub launch_timeout: Option<std::num::NonZeroU32>,
    /// How long a page may take to load [default: 30000]
    #[arg(long, value_name = "MS", env = "SAW_BRIDGE_NAVIGATION_TIMEOUT")]
    pub navigation_timeout: Option<std::num::NonZeroU32>,
    /// The `timeout` of wait and assert steps that give none
    #[arg(long, value_name = "MS", env = "SAW_BRIDGE_STEP_TIMEOUT")]
    pub step_timeout: Option<u32>,
    /// The attribute that a `testid` target means [default: data-testid]
    #[arg(long, value_name = "NAME", env = "SAW_BRIDGE_TEST_ID_ATTRIBUTE")]
    pub test_id_attribute: Option<String>,
}

impl Settings {
    /// Fills in from the config file what the flags and the environment have left open.
    pub fn with_config(self) -> Result<Self> {
        let Some(path) = &self.config else { return Ok(self) };
        let file: Self = disk::load_typed_by_hand(path)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let beside = |path: Option<PathBuf>| path.map(|path| folder.join(path));
        // A bare name is looked for on PATH.
        let executable = file.executable.map(|path| match path.components().count() {
            1 => path,
            _ => folder.join(path),
        });
        Ok(Self {
            profile: self.profile.or(beside(file.profile)),
            allow: if self.allow.is_empty() { file.allow } else { self.allow },
            allow_files: self.allow_files.or(beside(file.allow_files)),
            executable: self.executable.or(executable),
            headless: self.headless.or(file.headless),
            viewport: self.viewport.or(file.viewport),
            proxy: self.proxy.or(file.proxy),
            locale: self.locale.or(file.locale),
            time_zone: self.time_zone.or(file.time_zone),
            user_agent: self.user_agent.or(file.user_agent),
            permissions: if self.permissions.is_empty() {
                file.permissions
            } else {
                self.permissions
            },
            ignore_certificate_errors: self
                .ignore_certificate_errors
                .or(file.ignore_certificate_errors),
            storage_state: self.storage_state.or(beside(file.storage_state)),
            launch_timeout: self.launch_timeout.or(file.launch_timeout),
            navigation_timeout: self.navigation_timeout.or(file.navigation_timeout),
            step_timeout: self.step_timeout.or(file.step_timeout),
            test_id_attribute: self.test_id_attribute.or(file.test_id_attribute),
            config: None,
        })
    }

    /// The home of a server that starts no browser. It takes `--profile`, and no other flag.
    pub fn without_launch(mut self) -> Result<Home> {
        let profile = self.profile.take();
        let no_flags = Self::augment_args(clap::Command::new("")).try_get_matches_from([""])?;
        ensure!(
            self == Self { profile: None, ..Self::from_arg_matches(&no_flags)? },
            "--allow, --headless and the like set up a new browser, and never apply to your own. \
             Add --isolated"
        );
        // The browser may start later than the server.
        match profile {
            Some(profile) => Ok(Home::inside(&std::path::absolute(profile)?)),
            None => Home::own(),
        }
    }
}

/// As on the command line, where a wildcard is refused.
fn origins<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Origin>, D::Error> {
    let texts = Vec::<String>::deserialize(deserializer)?;
    texts.iter().map(|text| text.parse().map_err(D::Error::custom)).collect()
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Viewport {
    pub width: u16,
    pub height: u16,
}

impl FromStr for Viewport {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // Chrome draws nothing larger than 16,384 pixels a side.
        let side = |text: &str| text.trim().parse().ok().filter(|n| (1..=16_384).contains(n));
        let sides = text.split_once(['x', 'X', '×']).and_then(|(w, h)| side(w).zip(side(h)));
        let (width, height) = sides.ok_or("give a width and a height, such as 1280x720")?;
        Ok(Self { width, height })
    }
}

impl TryFrom<String> for Viewport {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
