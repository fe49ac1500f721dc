//! Builds every reply. Text from a page can get in only through [`Output::quote`] or a failure's
//! page text, and both label it, bound it and mask it.

use saw_core::{
    Failure, Origin,
    redact::Secrets,
    text,
    wire::{Content, Reply},
};

use crate::{browser::tabs, call::Call, gate::Permit};

/// Gemini CLI cuts a result at 40,000 characters.
const MAX_QUOTE: usize = 36_000;

#[derive(Default)]
pub struct Output {
    text: Vec<String>,
    images: Vec<Content>,
    failure: Option<Failure>,
}

impl Output {
    /// Adds our own words.
    pub fn say(mut self, words: impl Into<String>) -> Self {
        self.text.push(words.into());
        self
    }

    /// Adds text that came from the origin of `permit`.
    pub fn quote(self, permit: &Permit, text: &str) -> Self {
        self.quote_up_to(permit, text, MAX_QUOTE)
    }

    /// [`Self::quote`], where the agent has asked for `most` bytes.
    pub fn quote_up_to(self, permit: &Permit, text: &str, most: usize) -> Self {
        self.label(permit.origin().map_or("several sites", |origin| origin.as_str()), text, most)
    }

    /// Adds what the catalog knows of an origin that the caller may read. No page was reached for it.
    pub fn quote_known(self, origin: &Origin, text: &str) -> Self {
        self.label(origin.as_str(), text, MAX_QUOTE)
    }

    /// Adds JSON that its maker has bounded. Each string is masked by itself, so it stays valid.
    pub fn quote_json(self, source: &str, json: &serde_json::Value) -> Self {
        self.say(text::untrusted(source, &Secrets::default().mask_member("", json).to_string()))
    }

    fn label(self, source: &str, text: &str, most: usize) -> Self {
        let masked = Secrets::default().mask(text);
        let output = self.say(text::untrusted(source, text::prefix(&masked, most)));
        match masked.len().saturating_sub(most) {
            0 => output,
            cut => output.say(format!("{cut} more bytes were cut. Ask for less at a time.")),
        }
    }

    /// Masks `secrets` in all that has been added, for a page that repeats what was typed into it.
    pub fn mask(mut self, secrets: &Secrets) -> Self {
        self.text.iter_mut().for_each(|text| *text = secrets.mask_known(text).into_owned());
        self
    }

    /// Adds all that another output says.
    pub fn then(mut self, more: Self) -> Self {
        self.text.extend(more.text);
        self
    }

    pub fn image(mut self, _permit: &Permit, mime_type: &str, base64: String) -> Self {
        self.images.push(Content::Image { mime_type: mime_type.into(), base64 });
        self
    }

    /// Makes this an error result that keeps what has been said, such as the steps that ran.
    pub fn fail(self, call: &Call, failure: Failure) -> Self {
        let mut output = self.say(Secrets::default().mask(failure.to_string().trim_end()));
        if let Some(page_text) = &failure.page_text {
            let origin = call.origin();
            let source = origin.as_ref().map_or("the tool", |origin| origin.as_str());
            output = output.label(source, page_text, MAX_QUOTE);
        }
        Self { failure: Some(failure), ..output }
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    pub fn into_reply(mut self, call: &Call) -> Reply {
        if let (Some(tab), None) = (call.tab.get(), &call.document) {
            self.text.push(format!("tab {}", tabs::handle(tab)));
        }
        let content = [Content::Text(self.text.join("\n"))].into_iter().chain(self.images);
        Reply { content: content.collect(), is_error: self.failure.is_some() }
    }
}
