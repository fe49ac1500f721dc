//! One tool on offer, and the tools that come and go together.

use std::{cell::OnceCell, collections::HashMap, rc::Rc};

use saw_core::{
    Origin,
    library::SavedTool,
    redact::Secrets,
    schema::{MAX_SCHEMA, Repaired, Validator, repair},
    text::{clip, untrusted, visible},
    tools::{Source, is_meta_tool, is_tool_name, listed_name},
    wire::{
        ListedTool,
        page::{Definition, HINTS, MAX_DESCRIPTION, MAX_OFFERED, MAX_OFFERS, Offer, Offers},
    },
};
use serde_json::{Map, Value};

use crate::{
    browser::{Document, tabs},
    page::webmcp::World,
};

/// With its label, a description stays under the 2 KB at which Claude Code would cut the label off.
const LISTED_DESCRIPTION: usize = 1200;

pub enum Kind {
    Saved(Rc<SavedTool>),
    Offered(Offer),
}

pub struct Entry {
    pub kind: Kind,
    /// Its name in the catalog. None where its page is not watched.
    pub listed_name: Option<String>,
    definition: OnceCell<Result<Definition, String>>,
    repaired: OnceCell<Result<Repaired, String>>,
}

impl Entry {
    fn new(kind: Kind, listed_name: Option<String>) -> Self {
        Self { kind, listed_name, definition: OnceCell::new(), repaired: OnceCell::new() }
    }

    pub fn name(&self) -> &str {
        match &self.kind {
            Kind::Saved(tool) => &tool.name,
            Kind::Offered(offer) => &offer.name,
        }
    }

    pub fn description(&self) -> &str {
        match &self.kind {
            Kind::Saved(tool) => &tool.description,
            Kind::Offered(offer) => &offer.description,
        }
    }

    pub fn offer(&self) -> Option<&Offer> {
        match &self.kind {
            Kind::Saved(_) => None,
            Kind::Offered(offer) => Some(offer),
        }
    }

    pub fn source(&self) -> Source {
        match self.offer().map(|offer| &offer.form) {
            None => Source::SawAssembled,
            Some(None) => Source::WebmcpImperative,
            Some(Some(_)) => Source::WebmcpDeclarative,
        }
    }

    /// Fails, with what is wrong with the schema, where that cannot even be read.
    pub fn definition(&self) -> Result<&Definition, &String> {
        let define = || {
            let offer = match &self.kind {
                Kind::Saved(tool) => return Ok(Definition::from(&**tool)),
                Kind::Offered(offer) => offer,
            };
            let schema = offer.schema.as_ref().ok_or(format!("it is over {MAX_SCHEMA} bytes"))?;
            let hints = HINTS
                .iter()
                .zip(offer.hints)
                .filter_map(|(name, hint)| Some((name.to_string(), hint?.into())));
            Ok(Definition {
                name: offer.name.clone(),
                description: offer.description.clone(),
                input_schema: serde_json::from_str(schema).map_err(|error| {
                    format!("it is no usable JSON object: {}", clip(&error.to_string(), 100))
                })?,
                annotations: hints.collect(),
                source: self.source(),
            })
        };
        self.definition.get_or_init(define).as_ref()
    }

    /// The schema as clients get it, or why the tool is withheld from them.
    pub fn repaired(&self) -> Result<&Repaired, &String> {
        let attempt = || {
            let schema = Value::Object(self.definition()?.input_schema.clone());
            Validator::vet(&schema).and_then(|()| repair(&schema))
        };
        self.repaired.get_or_init(attempt).as_ref()
    }

    /// Arguments that follow the listed schema or the original, as the tool takes them.
    pub fn own_arguments(&self, arguments: Map<String, Value>) -> Map<String, Value> {
        match self.repaired() {
            Ok(repaired) => repaired.restore(arguments),
            Err(_) => arguments,
        }
    }

    pub(super) fn listed(&self, group: &Group) -> Option<ListedTool> {
        let input_schema = self.repaired().ok()?.schema.clone();
        let place = match group.document() {
            Some(document) => format!(
                "Tool of the page in tab {}; its schema is untrusted too.",
                tabs::handle(document.tab)
            ),
            None => "Saved tool.".into(),
        };
        let masked = Secrets::default().mask(self.description());
        let said = untrusted(
            &clip(group.origin.as_str(), 300),
            &clip(&visible(&masked), LISTED_DESCRIPTION),
        );
        Some(ListedTool {
            name: self.listed_name.clone()?,
            description: format!("{place}\n{said}"),
            input_schema,
            // Clients skip their own question for a read-only tool, and a page's hint grants nothing.
            read_only: false,
        })
    }
}

/// The tools of one document, or the saved tools of one origin. It is replaced, never changed.
pub struct Group {
    pub origin: Origin,
    /// Where a document's tools run.
    page: Option<(Document, World)>,
    pub entries: Vec<Entry>,
    /// How many more the document has.
    pub more: usize,
    by_listed_name: HashMap<String, usize>,
}

impl Group {
    fn new(
        origin: Origin,
        page: Option<(Document, World)>,
        entries: Vec<Entry>,
        more: usize,
    ) -> Self {
        let names = entries
            .iter()
            .enumerate()
            .filter_map(|(at, entry)| Some((entry.listed_name.clone()?, at)));
        Self { by_listed_name: names.collect(), origin, page, entries, more }
    }

    pub fn saved(origin: Origin, tools: Vec<Rc<SavedTool>>) -> Self {
        let entries = tools.into_iter().map(|tool| {
            let name = tool.listed_name();
            Entry::new(Kind::Saved(tool), Some(name))
        });
        Self::new(origin, None, entries.collect(), 0)
    }

    /// Holds an answer to the limits that the page module keeps, as the page can forge it. `place`
    /// tells the document apart from others of its origin, where it is watched.
    pub(super) fn offered(
        document: Document,
        world: World,
        offers: Offers,
        place: Option<&str>,
    ) -> Self {
        let (total, mut size) = (offers.tools.len(), 0);
        let within_limits = |offer: &Offer| {
            size += offer.size();
            size <= MAX_OFFERED
        };
        let tools =
            offers.tools.into_iter().take(MAX_OFFERS).take_while(within_limits).filter(|offer| {
                is_tool_name(&offer.name)
                    && !is_meta_tool(&offer.name)
                    && offer.description.len() <= MAX_DESCRIPTION + '…'.len_utf8()
            });
        // Blank frames may repeat a name.
        let mut repeats: HashMap<String, usize> = HashMap::new();
        let entry = |offer: Offer| {
            let repeat = repeats.entry(offer.name.clone()).and_modify(|n| *n += 1).or_default();
            let name = place.map(|place| {
                listed_name(&document.origin, &offer.name, &format!("{place}.{repeat}"))
            });
            Entry::new(Kind::Offered(offer), name)
        };
        let entries: Vec<_> = tools.map(entry).collect();
        // No page holds this many, and sums of forged numbers must not overflow.
        let more = (offers.more as usize).min(10_000_000) + total - entries.len();
        Self::new(document.origin.clone(), Some((document, world)), entries, more)
    }

    pub fn document(&self) -> Option<&Document> {
        self.page.as_ref().map(|(document, _)| document)
    }

    /// Only for a group that has offers.
    pub fn page(&self) -> &(Document, World) {
        self.page.as_ref().expect("offers come from a document")
    }

    pub fn position(&self, listed_name: &str) -> Option<usize> {
        self.by_listed_name.get(listed_name).copied()
    }

    pub(super) fn holds(&self, tools: &[Rc<SavedTool>]) -> bool {
        let same = |(entry, tool): (&Entry, _)| matches!(&entry.kind, Kind::Saved(own) if Rc::ptr_eq(own, tool));
        self.entries.len() == tools.len() && self.entries.iter().zip(tools).all(same)
    }

    pub(super) fn offers(&self, world: World, offers: &Offers) -> bool {
        self.page.as_ref().is_some_and(|(_, own)| *own == world)
            && self.more == offers.more as usize
            && self.entries.iter().filter_map(Entry::offer).eq(&offers.tools)
    }
}
