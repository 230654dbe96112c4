//! `export --html`: the page for someone who has no terminal.

use regex::Regex;

use crate::support::Bench;
use crate::support::queue::ASKS;

const HOSTILE: &str = "# Offer <img src=x onerror=alert(1)>\n\n<script>alert(1)</script>\n\n\
    [Pay](javascript:alert(1)) ![x](https://example.invalid/t.png) <https://example.invalid>\n\n\
    ```\"><iframe src=x>\ncode\n```\n\n- [x] \u{fdd2}forged\u{fdd5} \u{202e}\n\n| a |\n|--:|\n| <b onclick=x> |";

fn escalated() -> Bench {
    let bench = Bench::new();
    bench.foreign("a", "succeeded", ASKS);
    bench.write("notes.md", "We had 12 calls <script>.\n");
    bench.write(
        "orchestration/glm/outbox/a-response.md",
        format!("---\nrequest_id: a\n{ASKS}\n---\nWe had 15 calls (notes.md:1).\n"),
    );
    bench.write("orchestration/tasks/a/artifacts/offer.md", HOSTILE);
    bench.ok(&["escalate", "a", "-m", "Is <i>this</i> right?"]);
    bench
}

#[test]
fn the_page_has_the_marks_beside_their_sources_and_the_evidence_package() {
    let page = escalated().ok(&["export", "a", "--html"]);
    for expected in [
        "<mark class=\"wrong\">15",
        "We had 12 calls &lt;script&gt;.",
        "Is &lt;i&gt;this&lt;/i&gt; right?",
        "Evidence Package",
        "Pay (javascript:alert(1))",
    ] {
        assert!(page.contains(expected), "{expected}\n{page}");
    }
    assert_eq!(page.matches("<mark class=\"wrong").count(), 1, "{page}");
}

#[test]
fn nothing_that_an_agent_or_a_source_wrote_becomes_a_tag_or_an_attribute() {
    let page = escalated().ok(&["export", "a", "--html"]);
    let body = page.split_once("<body>").unwrap().1;
    let allowed = Regex::new(
        r#"^</?(h1|h2|p|dl|dt|dd|div|aside|pre|code|ul|li|table|thead|tbody|tr|th|td|mark|b|br|footer|body|html)( class="[a-z ]+"| style="text-align: right"| /)?>$"#,
    )
    .unwrap();
    for tag in Regex::new("<[^>]*>").unwrap().find_iter(body) {
        assert!(allowed.is_match(tag.as_str()), "{}", tag.as_str());
    }
    assert!(!page.contains('\u{202e}'));
}

#[test]
fn a_page_replaces_an_earlier_page_and_no_other_file() {
    let bench = escalated();
    bench.ok(&["export", "a", "--html", "--to", "out"]);
    bench.ok(&[
        "--lang",
        "ko",
        "export",
        "a",
        "--html",
        "--to",
        "out/a.html",
    ]);
    assert!(bench.read("out/a.html").contains("근거 묶음"));

    bench.write("index.html", "Mine");
    assert_eq!(
        bench
            .fails(&["export", "a", "--html", "--to", "index.html"])
            .0,
        1
    );
    assert_eq!(bench.read("index.html"), "Mine");
}
