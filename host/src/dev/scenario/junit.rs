//! The JUnit report: one test case for each run.

use std::io;

use quick_xml::{
    Writer,
    events::{BytesComment, BytesDecl, BytesText, Event},
};
use saw_core::text::visible;

use super::{receipt::Report, run::Verdict};
use crate::dev::repo::MARK;

/// XML has no way to write most control characters, or these two.
fn legal(text: &str) -> String {
    visible(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn case(xml: &mut Writer<Vec<u8>>, report: &Report) -> io::Result<()> {
    let seconds = format!("{:.3}", report.receipt.ms as f64 / 1000.0);
    let name = legal(&report.name);
    let attributes = [("classname", "saw-bridge"), ("name", &name), ("time", &seconds)];
    let case = xml.create_element("testcase").with_attributes(attributes);
    let kind = match report.receipt.verdict {
        Verdict::Pass => return case.write_empty().map(drop),
        Verdict::Fail => "failure",
        Verdict::Unknown => "error",
    };
    let (message, text) = (legal(&report.message), legal(&report.text()));
    let headline = message.lines().next().unwrap_or_default();
    case.write_inner_content(|xml| {
        let attributes = [("type", report.receipt.verdict.word()), ("message", headline)];
        let element = xml.create_element(kind).with_attributes(attributes);
        element.write_text_content(BytesText::new(&text)).map(drop)
    })
    .map(drop)
}

pub fn write(reports: &[Report]) -> io::Result<Vec<u8>> {
    let count = |verdict| reports.iter().filter(|it| it.receipt.verdict == verdict).count();
    let [tests, failures, errors] =
        [reports.len(), count(Verdict::Fail), count(Verdict::Unknown)].map(|n| n.to_string());
    let attributes =
        [("name", "saw-bridge"), ("tests", &tests), ("failures", &failures), ("errors", &errors)];
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.write_event(Event::Comment(BytesComment::new(MARK).expect("it has no dashes")))?;
    xml.create_element("testsuites").with_attributes(attributes).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(attributes);
        suite.write_inner_content(|xml| reports.iter().try_for_each(|it| case(xml, it))).map(drop)
    })?;
    Ok(xml.into_inner())
}
