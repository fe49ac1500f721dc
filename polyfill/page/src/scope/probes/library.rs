//! Instances of well-known editors, maps and charts, known by their methods. They have hundreds, so
//! those that read and change their content come first, with the parameters that their docs give.

use wasm_bindgen::JsValue;

use super::{Candidate, methods_first, rank};
use crate::{
    js,
    scope::{Survey, dom, shape},
};

struct Library {
    name: &'static str,
    /// The methods that it is known by. The first is rare elsewhere.
    marks: &'static [&'static str],
    /// Separated by semicolons.
    best: &'static str,
}

const LIBRARIES: &[Library] = &[
    Library {
        name: "Monaco editor",
        marks: &["executeEdits", "getModel", "setValue"],
        best: "getValue();setValue(text);executeEdits(source, edits);getModel();getSelection();setPosition(position);revealLine(line);trigger(source, command, payload)",
    },
    Library {
        name: "CodeMirror 5 editor",
        marks: &["getWrapperElement", "getDoc"],
        best: "getValue();setValue(text);replaceRange(text, from, to?);getSelection()",
    },
    Library {
        name: "CodeMirror 6 editor",
        marks: &["lineBlockAt", "posAtCoords"],
        best: "dispatch(transaction);state",
    },
    Library {
        name: "Quill editor",
        marks: &["updateContents", "getContents"],
        best: "getText();setText(text);insertText(index, text);getContents();setContents(delta)",
    },
    Library {
        name: "Leaflet map",
        marks: &["latLngToContainerPoint", "setView", "eachLayer"],
        best: "setView(latLng, zoom?);getCenter();getZoom();setZoom(zoom);panTo(latLng);fitBounds(bounds);getBounds();eachLayer(callback);addLayer(layer)",
    },
    Library {
        name: "MapLibre or Mapbox map",
        marks: &["queryRenderedFeatures", "jumpTo"],
        best: "jumpTo(options);getCenter();getZoom();fitBounds(bounds);queryRenderedFeatures(point?);getStyle()",
    },
    Library {
        name: "OpenLayers map",
        marks: &["getEventCoordinate", "getView"],
        best: "getView();getLayers();addLayer(layer)",
    },
    Library {
        name: "Chart.js chart",
        marks: &["getDatasetMeta", "update"],
        best: "data;update(mode?);hide(dataset, index?);show(dataset, index?);toBase64Image();options",
    },
    Library {
        name: "ECharts chart",
        marks: &["dispatchAction", "setOption"],
        best: "getOption();setOption(option);dispatchAction(action)",
    },
    Library {
        name: "Highcharts chart",
        marks: &["addSeries", "redraw"],
        best: "series;addSeries(options);update(options);redraw()",
    },
];

fn library_of(value: &JsValue) -> Option<&'static Library> {
    let prototype = (value.is_object() && !js::is_array(value)).then(|| js::prototype(value))??;
    // A class's prototype has the methods too, and is not an instance.
    if js::data(value, "constructor").is_function() || js::prototype(&prototype).is_none() {
        return None;
    }
    let has = |name: &&'static str| {
        js::with_key(name, |key| js_sys::Reflect::has(&prototype, key)) == Ok(true)
    };
    LIBRARIES.iter().find(|library| library.marks.iter().all(has))
}

pub fn is_instance(value: &JsValue) -> bool {
    library_of(value).is_some()
}

/// How many of an instance's members come first.
pub fn best_count(value: &JsValue) -> Option<usize> {
    Some(library_of(value)?.best.split(';').count())
}

/// The element that an instance draws in.
pub fn container(instance: &JsValue) -> Option<JsValue> {
    shape::values(instance, 200).map(|(_, value)| value).find(dom::is_element)
}

pub fn recognise(value: &JsValue) -> Option<Candidate> {
    let library = library_of(value)?;
    let (mut rest, mut members) = (methods_first(shape::members(value)), Vec::new());
    for signature in library.best.split(';') {
        let (name, parameters) =
            signature.trim_end_matches(')').split_once('(').unwrap_or((signature, ""));
        let best = rest.extract_if(.., |member| member.name == name).next();
        members.extend(best.map(|member| member.taking(parameters)));
    }
    // Chart.js has a getter for its data, which it keeps in its configuration.
    let data = js::data(value, "config._config.data");
    if let (true, Some(member)) = (data.is_object(), members.iter_mut().find(|m| m.name == "data"))
    {
        member.slot = shape::Slot::Value(data);
    }
    members.extend(rest);
    let labels = container(value).map(|element| dom::labels(&element)).unwrap_or_default();
    let keys = labels.into_iter().chain([library.name.into()]).collect();
    Some(Candidate {
        keys,
        value: value.clone(),
        listed: Some(members),
        about: library.name.into(),
        rank: rank::LIBRARY,
    })
}

pub fn probe(survey: &Survey) -> Vec<Candidate> {
    let (mut all, seen) = (Vec::new(), js::Seen::default());
    for value in survey.sightings() {
        // The registries of Chart.js and Highcharts.
        let registered = ["instances", "charts"].map(|name| js::data(value, name));
        let registered =
            registered.iter().filter(|registry| registry.is_object()).flat_map(|registry| {
                js::elements(registry, 40)
                    .chain(shape::values(registry, 40).map(|(_, chart)| chart))
            });
        let instances = [value.clone()].into_iter().chain(registered);
        all.extend(
            instances.filter(|v| is_instance(v) && seen.insert(v)).filter_map(|v| recognise(&v)),
        );
    }
    all
}
