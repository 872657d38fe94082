use proptest::prelude::*;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::*;
use crate::report::samples;

fn page(report: &Report, limit: Option<usize>) -> String {
    let links = Links { files_url: "https://github.example/o/r/blob".into(), commit: "c0ffee0123".into(), base: None };
    render(report, &Options { links: Some(&links), limit, overflow: "the job summary", ..Options::default() })
}

/// The page's structure as a Markdown parser sees it, and its text outside code.
fn parse(page: &str) -> (Vec<String>, String) {
    let (mut structure, mut text, mut in_block) = (Vec::new(), String::new(), false);
    let extensions = pulldown_cmark::Options::ENABLE_TABLES | pulldown_cmark::Options::ENABLE_STRIKETHROUGH;
    for event in Parser::new_ext(page, extensions) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Start(Tag::Link { dest_url, .. }) => {
                assert!(dest_url.starts_with("https://github.example/o/r/blob/"))
            }
            Event::End(TagEnd::Link) => {}
            Event::End(tag) => structure.push(format!("{tag:?}")),
            Event::Html(html) | Event::InlineHtml(html) => {
                structure.extend(html.split('<').skip(1).filter_map(|tag| Some(tag.split_once('>')?.0.to_owned())));
            }
            Event::Text(words) if !in_block => text += &words,
            _ => {}
        }
    }
    (structure, text)
}

fn large(findings: usize, changes: usize) -> Report {
    Report {
        findings: (0..findings).map(samples::conflict).collect(),
        changes: (0..changes).map(|number| samples::update("overlays/prod", "api", number)).collect(),
        ..Report::default()
    }
}

#[test]
fn every_part_of_a_report_is_shown() {
    insta::assert_snapshot!(page(&samples::full(), None));
}

#[test]
fn one_change_in_forty_overlays_appears_once_and_lists_them() {
    let changes = (0..40).map(|number| samples::update(&format!("overlays/{number}"), "api", 2)).collect();
    let page = page(&Report { changes, ..Report::default() }, Some(65_000));
    assert_eq!(page.matches("```diff").count(), 1);
    assert!(page.contains("in 40 apps</summary>") && page.contains("`overlays/38`, `overlays/39`.\n"), "{page}");
}

#[test]
fn detail_goes_in_steps_and_diffs_go_before_findings() {
    let report = large(10, 30);
    let whole = page(&report, None);
    assert!(!whole.contains("Shortened"));
    for limit in (1000..whole.len()).step_by(97) {
        let page = page(&report, Some(limit));
        assert!(page.len() <= limit && page.contains("See the job summary"), "{limit}");
        assert_eq!(page.matches("<details>").count(), page.matches("</details>").count());
        assert_eq!(page.matches("```").count() % 2, 0);
        let (named, quoted) = (page.matches("`conflicting-patches`").count(), page.matches("**Help:**").count());
        assert!(quoted == 0 || named == 10, "{page}");
        assert!(quoted == 10 || !page.contains("Deployment/api<") && !page.contains("<b>update</b>"), "{page}");
    }
}

#[test]
fn one_huge_diff_does_not_crowd_out_the_others() {
    let mut report = large(0, 3);
    report.changes[0].diff += &"+  line: of a large resource\n".repeat(10_000);
    let page = page(&report, Some(65_000));
    assert_eq!(page.matches("```diff").count(), 3);
    assert!(page.contains("*9983 lines not shown.*"), "{page}");
}

#[test]
fn findings_that_do_not_fit_are_counted() {
    let page = page(&large(2000, 0), Some(65_000));
    let shown = page.matches("`conflicting-patches`").count();
    assert!(page.starts_with("### ❌ patchlint: 2000 errors\n") && page.len() <= 65_000);
    assert!(shown > 100 && page.contains(&format!("*{} not shown.*", 2000 - shown)));
}

proptest! {
    #[test]
    fn no_text_changes_the_structure_or_escapes_code(pieces in prop::collection::vec(prop::sample::select(vec![
        "`", "```", "~~~", "\n", "\r", " ", "|", "\\", "@team", "#1", "<b>", "</details>", "<!--", "[a](b)", "![", "]",
        "*", "_", "www.a.example", "http://a.example", "&#64;", "- ", "1. ", "> ", "===", "a", ":", "$", "../",
    ]), 0..8)) {
        let (structure, text) = parse(&page(&samples::saying(&format!("{}x", pieces.concat())), None));
        let (expected, _) = parse(&page(&samples::saying("x"), None));
        prop_assert_eq!(structure, expected);
        prop_assert!(!text.contains(['@', '#', '<', '$']) && !text.contains("www.") && !text.contains("://"), "{}", text);
    }
}
