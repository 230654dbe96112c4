use encoding_rs::EUC_KR;

use super::*;
use crate::samples::html::{bank_statement, page, varied};
use crate::source::unreadable::Limit;

fn render(bytes: &[u8], charset: Option<&str>) -> Result<String, Unreadable> {
    let mut out = RenditionWriter::default();
    read(bytes, charset, &mut out)?;
    Ok(out.finish()?.text.trim_end().to_owned())
}

#[track_caller]
fn assert_reads(markup: &str, expected: &str) {
    assert_eq!(render(markup.as_bytes(), None).unwrap(), expected);
}

#[test]
fn a_page_keeps_its_structure() {
    let expected = "# Quarterly report\n\n# 분기 보고서\n\n\
        Revenue was 1,200 on 35 m², and the price is ~~$90~~ $80.\nR&D grew.\n\n\
        3. Plan\n  - 예산\n4. Build\n\nStaff: 42\n\n> We agree.\n\na = 1\nb = 2\n\nSales\n\n\
        | Region | Quarter | Units |\n| North | Q1 | 100 |\n| North | Q2 | 200 |\n\
        | Total |  | 300 |\n\nFee 15";
    assert_eq!(render(&varied(), None).unwrap(), expected);
}

#[test]
fn a_title_that_a_heading_repeats_is_written_once() {
    assert_eq!(
        render(&page("Plan", "<h2>Plan</h2>"), None).unwrap(),
        "## Plan"
    );
}

#[test]
fn a_bank_statement_in_euc_kr_is_a_table() {
    assert_eq!(
        render(&bank_statement(), None).unwrap(),
        "| 거래일 | 적요 | 금액 |\n| 2026-07-03 | 급여 | 3,200,000 |"
    );
}

#[test]
fn the_mark_comes_before_the_header_and_the_header_before_the_page() {
    let marked = "\u{feff}<p>café".as_bytes();
    assert_eq!(render(marked, Some("latin1")).unwrap(), "café");
    let korean = EUC_KR.encode("<meta charset=latin1>매출").0;
    assert_eq!(render(&korean, Some("cp949")).unwrap(), "매출");
}

#[test]
fn a_wrong_declaration_gives_way_but_one_bad_byte_does_not() {
    assert_reads("<meta charset=euc-kr>매출 보고서", "매출 보고서");
    assert_reads("<meta charset=utf-16>Sales", "Sales");
    let text = "올해의 매출은 지난해보다 늘었다";
    let bytes = [text.as_bytes(), b"\xff"].concat();
    assert_eq!(
        render(&bytes, Some("utf-8")).unwrap(),
        format!("{text}\u{fffd}")
    );
}

#[test]
fn inline_elements_do_not_split_a_number() {
    assert_reads("<span>1,2</span><span>00</span>", "1,200");
    assert_reads("<span>20</span><span>26</span><b>년</b>", "2026년");
    assert_reads("<span>제</span><span>1</span>조", "제1조");
    assert_reads("<i class=a>12.</i><i class=b>5</i>", "12.5");
}

#[test]
fn neighbouring_figures_are_not_glued() {
    assert_reads("<div>12</div><div>34</div>", "12\n\n34");
    assert_reads("<span>2026</span><span>1,200</span>", "2026 1,200");
    assert_reads("<span>1,200</span><span>300</span>", "1,200 300");
    assert_reads("<span>1.25</span><span>2.50</span>", "1.25 2.50");
    assert_reads("<span>Q1</span><span>500</span>", "Q1 500");
    assert_reads("<span>Total</span><span>500</span>", "Total 500");
    assert_reads("<i class=year>2026</i><i class=sum>5</i>", "2026 5");
    assert_reads("<p style=display:flex><b>12</b><b>34</b>", "12 34");
    assert_reads("<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "1/2");
}

#[test]
fn raised_text_is_no_part_of_a_figure() {
    assert_reads("1,200<sup>3</sup> 10<sup>0.5</sup>", "1,200³ 10^0.5");
    assert_reads("45<sup><a><i>[</i>1<i>]</i></a></sup>", "45[1]");
    assert_reads("5<sup>m</sup> 1<sup>st</sup> CO<sub>2</sub>", "5^m 1st CO₂");
    assert_reads("7<span style=vertical-align:super>1</span>", "7¹");
}

#[test]
fn withdrawn_text_is_marked_in_each_block() {
    assert_reads("<p><s>1<b>0</b><p>20</s>30", "~~10~~\n\n~~20~~30");
    assert_reads("<u style='text-decoration:line-through'>9</u> 8", "~~9~~ 8");
}

#[test]
fn hidden_text_is_left_out() {
    let markup = "<style>/* c */ .a, #b { display: none } i.c { visibility: hidden }</style>\
        <p hidden>1<p class='x a'>2<p id=b>3<p style='DISPLAY: none !important'>4\
        <p style=font-size:0px><b>5</b><p><i class=c>6</i><!-- 7 --><template>8</template>\
        <noscript>9</noscript><svg><text>10</text></svg><b class=c>shown</b>";
    assert_reads(markup, "shown");
}

#[test]
fn text_that_another_rule_shows_again_is_kept() {
    let tabs = "<style>.tab { display: none } .tab.on, .open > .tab { display: block }</style>\
        <p class=tab>1<p class='tab on'>2<div class=open><p class=tab>3</div>";
    assert_reads(tabs, "2\n\n3");
    let wide =
        r"<style>.off{display:none} @media (min-width:768px){.md\:on{display:block}}</style>";
    assert_reads(&format!("{wide}<p class='off md:on'>4"), "4");
    assert_reads("<div style=font-size:0><p style=font-size:9px>5", "5");
    assert_reads("<body style=display:none>6", "6");
    let first = "<style>.a, .b {display:none} .a:first-child, .b:hover {display:block}</style>";
    assert_reads(&format!("{first}<p class=a>7<p class=b>8"), "7");
}

#[test]
fn items_have_the_numbers_that_a_browser_shows() {
    assert_reads("<ol reversed><li>x<li>y</ol>", "2. x\n1. y");
    assert_reads("<ol type=I><li value=4><p>x<li>y</ol>", "IV. x\nV. y");
    assert_reads("<ol type=a><li>x<li hidden>y<li>z</ol>", "a. x\nb. z");
}

#[test]
fn a_span_ends_with_its_group_of_rows() {
    assert_reads(
        "<table><tr><td rowspan=0>A<td>1<tr><td>2<tbody><tr><td>B<td>3</table>",
        "| A | 1 |\n| A | 2 |\n| B | 3 |",
    );
}

#[test]
fn a_frame_inside_a_cell_does_not_break_its_row() {
    assert_reads(
        "<table><tr><td>A<td><table><tr><td>1</table><tr><td>B<td>2</table>",
        "| A | 1 |\n| B | 2 |",
    );
}

#[test]
fn other_elements_can_make_a_table() {
    assert_reads(
        "<div role=table><p role=row><b role=cell>A</b><b role=cell>1</b></div>",
        "| A | 1 |",
    );
    assert_reads(
        "<div style=display:table>loose<p>text</div>",
        "loose\n\ntext",
    );
}

#[test]
fn a_form_shows_its_values() {
    let form = "<input value=12><input type=hidden value=9><input type=checkbox checked>\
        <select><option>A<option selected>B</select><textarea>x\ny</textarea>";
    assert_reads(form, "12 ☑ B x\ny");
}

#[test]
fn deep_nesting_loses_no_text() {
    for tag in ["<div>", "<b>", "<table><tr><td>", "<ul><li>"] {
        let text = render(format!("{}end", tag.repeat(400)).as_bytes(), None);
        assert!(text.unwrap().ends_with("end"), "{tag}");
    }
    let table = "<table><tr><td>A<td><b>1</b></table>";
    assert_reads(&format!("{}{table}", "<font>".repeat(400)), "| A | 1 |");
}

#[test]
fn spans_cannot_ask_for_a_huge_grid() {
    let rows = "<tr><td rowspan=0 colspan=1000>1<td>2".repeat(200);
    let result = render(format!("<table>{rows}").as_bytes(), None);
    assert_eq!(result, Err(Unreadable::TooLarge(Limit::Memory)));
}

#[test]
fn a_page_without_text_is_empty_or_scanned() {
    let shell = page(
        "App",
        "<noscript>Turn it on</noscript><img><script></script>",
    );
    assert_eq!(render(&shell, None), Err(Unreadable::Empty));
    assert_eq!(render(b"<img src=a.png>", None), Err(Unreadable::Scanned));
}

/// Makes a link to `https://x.test/` and `path`.
fn link(path: &str, text: &str) -> String {
    format!("<a href='https://x.test/{path}'>{text}</a>")
}

#[test]
fn a_marker_or_a_source_label_keeps_its_address() {
    for text in ["[1]", "1", "Source", "출처 2", "(Reuters)"] {
        let expected = format!("Up 5% {text} (https://x.test/a).");
        assert_reads(&format!("Up 5% {}.", link("a", text)), &expected);
    }
    let raised = format!("45<sup>{}</sup>", link("a_(b) c", "2"));
    assert_reads(&raised, "45² (https://x.test/a_%28b%29%20c)");
}

#[test]
fn a_link_in_brackets_keeps_its_address() {
    let [first, second] = [link("a", "통계청"), link("b", "OECD")];
    assert_reads(
        &format!("늘었다({first}, {second}). {second} :("),
        "늘었다(통계청 (https://x.test/a), OECD (https://x.test/b)). OECD :(",
    );
}

#[test]
fn the_only_link_of_a_listed_source_keeps_its_address() {
    let report = link("a", "Report");
    let list = format!("<ul><li>{report}, 2026<li>{report} or {report}</ul>");
    let cited = "- Report (https://x.test/a), 2026\n- Report or Report";
    let plain = "- Report, 2026\n- Report or Report";
    assert_reads(
        &format!("<h2>5. References</h2><h3>Web</h3>{list}<h2>More</h2>{list}"),
        &format!("## 5. References\n\n### Web\n\n{cited}\n\n## More\n\n{plain}"),
    );
    assert_reads(
        &format!("<p><b>참고 자료:</b>{list}<footer>{list}</footer>"),
        &format!("참고 자료:\n\n{cited}\n{plain}"),
    );
}

#[test]
fn other_links_are_only_their_text() {
    assert_reads(&format!("See {}.", link("a", "our shop")), "See our shop.");
    assert_reads(&format!("In {}", link("a", "2026")), "In 2026");
    assert_reads(&format!("1 {} {}", link("2", "2"), link("3", "3")), "1 2 3");
    assert_reads(
        "Up <a href=#n>[1]</a> <a href=/a>source</a>",
        "Up [1] source",
    );
    let address = link("a", "https://x.test/a");
    assert_reads(&format!("({address})"), "(https://x.test/a)");
}
