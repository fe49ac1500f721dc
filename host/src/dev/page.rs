//! One tab, through ordinary calls: each passes the gate as the client's own would.

use std::{collections::BTreeMap, fmt};

use saw_core::{
    FailureKind, Origin,
    text::untrusted,
    tools::{DiscoverTools, Resume, Source, Tabs, Tool},
    wire::{Content, split_handle},
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::hash_of;
use crate::relay::Relay;

/// A result's text: our own words, with the page's between labels.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Said(pub String);

impl fmt::Display for Said {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Said {}

impl Said {
    pub fn ours(kind: FailureKind, words: impl fmt::Display) -> Self {
        Self(format!("{}: {words}", kind.label()))
    }

    pub fn quoting(self, source: &str, text: &str) -> Self {
        Self(format!("{self}\n{}", untrusted(source, text)))
    }

    /// Each labelled part, with its source. A page cannot write a label.
    pub fn quotes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.split("<untrusted from=\"").skip(1).filter_map(|part| {
            let (source, rest) = part.split_once("\">\n")?;
            Some((source, rest.split_once("\n</untrusted>")?.0))
        })
    }

    /// The label of a failure's kind.
    pub fn kind(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }

    pub fn first_line(&self) -> &str {
        self.0.lines().next().unwrap_or_default()
    }

    /// Whether a line of our own starts so.
    pub fn has_note(&self, start: &str) -> bool {
        let ours = self.0.split("</untrusted>").filter_map(|part| part.split("<untrusted").next());
        ours.flat_map(str::lines).any(|line| line.starts_with(start))
    }
}

/// A tool, as `discover_tools` describes it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    pub name: String,
    pub description: String,
    pub input_schema: Option<Value>,
    pub annotations: Map<String, Value>,
    pub source: Source,
    pub origin: Origin,
    pub withheld: Option<String>,
}

impl Descriptor {
    /// A hint that is false counts as left out, since the API fills in some.
    pub fn hash(&self) -> String {
        let hints = self.annotations.iter().filter(|(_, hint)| **hint == true);
        hash_of(&json!({
            "name": self.name,
            "description": self.description,
            "inputSchema": self.input_schema,
            "annotations": hints.map(|(name, _)| (name, true)).collect::<BTreeMap<_, _>>(),
        }))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    tools: Vec<Descriptor>,
    #[serde(default)]
    left_out: LeftOut,
}

#[derive(Default, Deserialize)]
struct LeftOut {
    count: usize,
    names: Vec<String>,
}

pub struct Page<'r> {
    relay: &'r Relay,
    /// Known from the first result on, so that later calls stay in that tab.
    pub tab: Option<String>,
}

impl<'r> Page<'r> {
    pub fn new(relay: &'r Relay, tab: Option<String>) -> Self {
        Self { relay, tab }
    }

    /// Waits through `pending`.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> Result<Said, Said> {
        let mut arguments = arguments.as_object().cloned().unwrap_or_default();
        arguments.extend(self.tab.clone().map(|tab| ("tab".into(), tab.into())));
        let mut reply = self.relay.call(tool, arguments).await;
        loop {
            let text = match reply.content.into_iter().next() {
                Some(Content::Text(text)) => text,
                _ => String::new(),
            };
            if let Some(call) = text.strip_prefix("pending: ").and_then(|it| it.rsplit('"').nth(1))
            {
                let resume = Map::from_iter([("call".into(), call.into())]);
                reply = self.relay.call(Resume::NAME, resume).await;
                continue;
            }
            let ending = text.rsplit_once("\ntab ").filter(|(_, tab)| split_handle(tab).is_some());
            self.tab = self.tab.take().or(ending.map(|(_, tab)| tab.into()));
            let said = Said(ending.map_or(text.as_str(), |(rest, _)| rest).into());
            return if reply.is_error { Err(said) } else { Ok(said) };
        }
    }

    pub async fn open(&mut self, url: &str) -> Result<(), Said> {
        self.call(Tabs::NAME, json!({ "action": "open", "url": url })).await.map(drop)
    }

    /// Only after [`Self::open`].
    pub async fn close(mut self) {
        if self.tab.is_some() {
            self.call(Tabs::NAME, json!({ "action": "close" })).await.ok();
        }
    }

    async fn listing(&mut self, name: &str) -> Result<Listing, Said> {
        let said = self.call(DiscoverTools::NAME, json!({ "name": name })).await?;
        let listing = said.quotes().next().and_then(|(_, json)| serde_json::from_str(json).ok());
        listing.ok_or_else(|| Said::ours(FailureKind::Failed, "The page's tools cannot be read."))
    }

    /// The tools that have exactly this name.
    pub async fn tools_named(&mut self, name: &str) -> Result<Vec<Descriptor>, Said> {
        let Listing { mut tools, left_out } = self.listing(name).await?;
        tools.retain(|tool| tool.name == name);
        if left_out.names.len() < left_out.count || left_out.names.iter().any(|it| it == name) {
            return Err(too_many());
        }
        Ok(tools)
    }

    /// All of the site's own tools.
    pub async fn tools(&mut self) -> Result<Vec<Descriptor>, Said> {
        let Listing { mut tools, mut left_out } = self.listing("").await?;
        if left_out.names.len() < left_out.count {
            return Err(too_many());
        }
        left_out.names.sort();
        left_out.names.dedup();
        for name in left_out.names {
            tools.retain(|tool| tool.name != name);
            tools.extend(self.tools_named(&name).await?);
        }
        tools.retain(|tool| tool.source != Source::SawAssembled);
        Ok(tools)
    }
}

fn too_many() -> Said {
    Said::ours(FailureKind::Invalid, "The page has more tools than can be listed in full.")
}
