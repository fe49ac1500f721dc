//! `screenshot`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;
use crate::{
    FailureKind, Result,
    outline::{ImageFormat, Target},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Screenshot {
    pub tab: Option<String>,
    pub target: Option<Target>,
    #[serde(default)]
    pub full_page: bool,
    pub format: Option<ImageFormat>,
    /// Save to this file instead
    pub path: Option<String>,
}

impl Tool for Screenshot {
    const NAME: &'static str = "screenshot";
    const DESCRIPTION: &'static str = "Picture the viewport, page or an element.";
    // It can write a file.
    const READ_ONLY: bool = false;
}

impl Screenshot {
    /// Checks that the arguments agree, and gives the format that they mean.
    pub fn checked_format(&self) -> Result<ImageFormat> {
        let invalid = |cause, next| Err(FailureKind::Invalid.because(cause, next));
        if self.full_page && self.target.is_some() {
            return invalid("Both target and full_page were given.", "Leave one out.");
        }
        self.target.as_ref().map(Target::by).transpose()?;
        let ending = self.path.as_ref().and_then(|path| path.rsplit_once('.'));
        let by_name = ending.and_then(|(_, ending)| match ending.to_ascii_lowercase().as_str() {
            "png" => Some(ImageFormat::Png),
            "jpg" | "jpeg" => Some(ImageFormat::Jpeg),
            _ => None,
        });
        match (self.format, by_name) {
            (_, None) if self.path.is_some() => {
                invalid("The path does not end in .png, .jpg or .jpeg.", "Name an image file.")
            }
            (Some(format), Some(named)) if format != named => {
                invalid("The format is not the one that the path ends in.", "Leave format out.")
            }
            (format, named) => Ok(format.or(named).unwrap_or(ImageFormat::Png)),
        }
    }
}
