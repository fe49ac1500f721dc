use std::collections::BTreeSet;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use super::*;

/// Lines from a sketch: `name{` opens a region and `}` closes it.
fn lines(sketch: &[&str]) -> Vec<Line<()>> {
    let mut writer = Writer::default();
    for part in sketch {
        match part.strip_suffix('{') {
            Some(head) => writer.open(head, &()),
            None if *part == "}" => writer.close(false),
            None => writer.text(part, &()),
        }
        writer.end_line();
    }
    writer.finish()
}

fn changes(before: &[&str], after: &[&str]) -> String {
    let baseline = Baseline {
        lines: lines(before).into_iter().map(|line| (line, true)).collect(),
        cut: [false; 3],
    };
    baseline.compare(&lines(after), 1000, |_| true).text
}

#[test]
fn changes_are_marked_under_their_regions() {
    let before = ["Intro", "[a1 main]{", "[a2 checkbox]", "Saving", "}"];
    let after = ["Intro", "[a1 main]{", "[a2 checkbox checked]", "[a3 button]", "}"];
    assert_eq!(changes(&before, &before), "");
    assert_eq!(
        changes(&before, &after),
        "  [a1 main]\n~  [a2 checkbox checked]\n+  [a3 button]\n- Saving"
    );
}

#[test]
fn a_line_that_moved_is_shown_after_its_new_neighbour() {
    let before = ["To do", "Tea", "Milk", "Eggs", "Done", "Rice", "End"];
    let after = ["To do", "Milk", "Eggs", "Done", "Rice", "Tea", "End"];
    assert_eq!(changes(&before, &after), "  Rice\n~ Tea");
    assert_eq!(changes(&["a", "b", "x"], &["x", "a", "b", "x"]), "+ x");
}

#[test]
fn the_edge_of_a_partial_reading_is_no_change() {
    let below = |sketch| lines(sketch).into_iter().map(|line| Line { zone: Zone::Below, ..line });
    let after: Vec<_> = below(&["new", "two", "three"]).collect();
    let compare = |cut| {
        let baseline = Baseline { lines: below(&["two"]).map(|line| (line, true)).collect(), cut };
        baseline.compare(&after, 1000, |_| true).text
    };
    assert_eq!(compare([false, false, true]), "+ new");
    assert_eq!(compare([false; 3]), "+ new\n+ three");
}

#[test]
fn empty_regions_go_and_repeats_are_counted() {
    let page = lines(&["[a1 status]{", "}", "x", "x", "x", "y", "y"]);
    assert_eq!(first_page(&page, 100).0, "x (×3)\ny\ny");
}

#[test]
fn only_a_landmark_that_was_shown_alike_and_in_full_is_folded() {
    let page = |letter: &str, count: &str| {
        let link = |n| format!("[{letter}{n} link \"A section of the sample site\"]");
        let (head, basket) =
            (format!("[{letter}1 navigation]{{"), format!("{count} in the basket"));
        lines(&[&basket, &head, &link(2), &link(3), &link(4), "}", "Content"])
    };
    let all = [0..5, 1..5].map(|lines| Landmark { lines, source: () });
    let fold = |shown_before: &[bool], count| {
        let known = Landmarks { all: &all, lines: &page("a", "One"), shown: shown_before }.prints();
        Landmarks { all: &all, lines: &page("b", count), shown: &[true; 6] }
            .fold(&known, |()| "[b9]".into())
    };
    assert_eq!(fold(&[true; 6], "One").unwrap(), "[b9] as before\nContent");
    assert_eq!(fold(&[true; 6], "Two").unwrap(), "Two in the basket\n[b9] as before\nContent");
    assert_eq!(fold(&[true, true, true, true, false, true], "One"), None);
}

#[test]
fn a_query_brings_the_heading_above() {
    let page = lines(&["# Fruit", "Red apple", "Pear", "# Tools", "Saw", "Red handle"]);
    assert_eq!(find(&page, "APPLE red"), [0, 1]);
    assert_eq!(find(&page, "pear|tools"), [0, 2, 3, 4]);
}

#[test]
fn a_target_is_of_one_kind() {
    let parse = |value| serde_json::from_value::<Target>(value).unwrap();
    let target = parse(json!({"role": "button", "name": "Sa\nve", "within": {"ref": "c3"}}));
    assert_eq!(target.to_string(), r#"button "Sa\nve" within c3"#);
    assert_eq!(target.anchor(), Some("c3"));
    assert!(target.by().is_ok());
    for bad in [
        json!({}),
        json!({"name": "Save"}),
        json!({"role": "Alert"}),
        json!({"text": " "}),
        json!({"ref": "12"}),
        json!({"ref": "c1", "css": "a"}),
        json!({"testid": "guess", "attribute": "value"}),
    ] {
        assert!(parse(bad.clone()).by().is_err(), "{bad}");
    }
}

#[test]
fn no_two_documents_share_letters() {
    assert_eq!([0, 25, 26, 701, 702].map(letters), ["a", "z", "aa", "zz", "aaa"]);
    assert_eq!((0..20_000).map(letters).collect::<BTreeSet<_>>().len(), 20_000);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 128,
        ..ProptestConfig::default()
    })]

    #[test]
    fn running_text_loses_only_white_space(parts in prop::collection::vec("[a-c .é語\n]{0,900}", 0..6)) {
        let mut writer = Writer::default();
        parts.iter().for_each(|part| writer.text(part, &()));
        let written: String = writer.finish().into_iter().map(|line| line.text).collect();
        prop_assert_eq!(written.replace(' ', ""), parts.concat().replace([' ', '\n'], ""));
    }

    #[test]
    fn pages_keep_the_bound_and_reach_every_line(
        shapes in prop::collection::vec((0..8u8, "[a-z0-9語 ]{0,40}"), 1..150),
        view in (0..150usize, 0..40usize),
        bound in 120..600usize,
    ) {
        let sketch = shapes.iter().enumerate().map(|(index, (shape, text))| match shape {
            0 => format!("<{index}>{{"),
            1 | 2 => "}".into(),
            _ => format!("<{index}> {text}"),
        });
        let sketch: Vec<_> = sketch.collect();
        let mut all = lines(&sketch.iter().map(String::as_str).collect::<Vec<_>>());
        for (index, line) in all.iter_mut().enumerate() {
            line.zone = match index.checked_sub(view.0) {
                None => Zone::Above,
                Some(down) if down < view.1 => Zone::View,
                Some(_) => Zone::Below,
            };
        }
        let (first, shown) = first_page(&all, bound);
        let shown = all.iter().zip(shown).filter(|(_, shown)| *shown);
        let order = rest(&all, &shown.map(|(line, _)| line.text.clone()).collect::<Vec<_>>());
        let (mut pages, mut done) = (vec![first], 0);
        while done < order.len() {
            let (text, taken) = page(&all, &order[done..], bound);
            prop_assert!(taken > 0);
            pages.push(text);
            done += taken;
        }
        for text in &pages {
            prop_assert!(tokens::estimate(text) <= bound, "{text}");
        }
        for line in &all {
            prop_assert!(pages.iter().any(|text| text.contains(&line.text)), "{}", line.text);
        }
    }

    #[test]
    fn a_quoted_name_reads_back_as_json(name in "\\PC{0,30}") {
        let (name, mut quoted) = (words::tidy(&name), String::new());
        words::push_quoted(&mut quoted, &name, usize::MAX);
        prop_assert_eq!(serde_json::from_str::<String>(&quoted).unwrap(), name);
    }
}
