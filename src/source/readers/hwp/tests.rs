use super::numbering::numerals_named;
use super::symbols::{overlapped, standardize};
use super::*;
use crate::samples::hwp::binary::{self, Piece};
use crate::samples::hwp::{self as samples, NUMBERED, PLAIN, RAISED, xml};
use crate::source::rendition::{Gap, Rendition};

const VARIED: &str = "\
머리말

# I. 사업 개요

매출 1,200¹⁾ 증가[^1]

글상자

[^1]: 잠정치

1. 첫째
  가) ~~취소~~ 유지
2. 둘째
● ① 항목

표 1 예산

| 구분 |  | 금액 |
| 재료비 | 소켓 | 3,000 |
| 재료비 |  | 7,000 |
|  |  | 10,000 |

# II. 기타

韓(한)㉑ a over b 𠮷 끝
다음 줄

꼬리말
";

fn read(bytes: &[u8]) -> Result<String, Unreadable> {
    Ok(render(bytes)?.text)
}

fn render(bytes: &[u8]) -> Result<Rendition, Unreadable> {
    let mut out = RenditionWriter::default();
    if bytes.starts_with(b"PK") {
        read_hwpx(bytes, &mut out)?;
    } else {
        read_hwp(bytes, &mut out)?;
    }
    out.finish()
}

#[track_caller]
fn assert_reads(bytes: &[u8], expected: &str) {
    assert_eq!(read(bytes).as_deref(), Ok(expected));
}

fn xml_run(content: &str) -> String {
    xml::paragraph(PLAIN, &[xml::run(content)])
}

fn xml_table(cells: &[(u16, u16, u16, u16, String)]) -> String {
    xml_run(&format!("<hp:tbl>{}</hp:tbl>", xml::rows(cells)))
}

#[test]
fn both_formats_give_the_same_text() {
    assert_reads(&samples::varied_hwp(), VARIED);
    assert_reads(&samples::varied_hwpx(), VARIED);
}

#[test]
fn a_long_paragraph_is_one_line() {
    let long = "가<&".repeat(1000);
    let expected = format!("{long}\n\n끝\n");
    assert_reads(&samples::hwp_from_paragraphs(&[&long, "끝"]), &expected);
    assert_reads(&samples::hwpx_from_paragraphs(&[&long, "끝"]), &expected);
}

#[test]
fn encrypted_files_are_refused_with_their_cause() {
    assert_eq!(read(&samples::locked()), Err(Unreadable::Locked));
    assert_eq!(read(&samples::with_password()), Err(Unreadable::Password));
    assert_eq!(read(&xml::encrypted(true)), Err(Unreadable::Locked));
    assert_eq!(read(&xml::encrypted(false)), Err(Unreadable::Password));
}

#[test]
fn version_3_is_another_format_unless_it_has_a_password() {
    let mut bytes = b"HWP Document File V3.00".to_vec();
    assert_eq!(refuse_version_3(&bytes), Unreadable::other_format("HWP 3"));
    bytes.resize(256, 0);
    bytes[126] = 2;
    assert_eq!(refuse_version_3(&bytes), Unreadable::Password);
}

#[test]
fn tracked_deletions_are_left_out_and_use_up_no_number() {
    let section = vec![
        binary::paragraph(NUMBERED, vec![Piece::Deleted("삭제")]),
        binary::paragraph(NUMBERED, vec![Piece::Deleted("10"), Piece::Text("20명")]),
    ];
    assert_reads(
        &binary::file(samples::TRACKS_CHANGES, &[section]),
        "1. 20명\n",
    );

    let runs = [
        "<hp:t><hp:deleteBegin/>삭제</hp:t>",
        "<hp:t>10<hp:deleteEnd/>20명</hp:t>",
    ];
    let section = runs.map(|run| xml::paragraph(NUMBERED, &[xml::run(run)]));
    assert_reads(&xml::file(&[section.concat()]), "1. 20명\n");
}

#[test]
fn a_field_shows_its_content_but_not_its_guide() {
    let guide = "이름 입력";
    let section = [guide, "홍길동"].map(|content| {
        binary::paragraph(
            PLAIN,
            vec![Piece::Text("성명: "), Piece::Field { guide, content }],
        )
    });
    assert_reads(
        &binary::file(0, &[section.into()]),
        "성명:\n\n성명: 홍길동\n",
    );

    let section = [guide, "홍길동"].map(|content| {
        xml_run(&format!(
            r#"<hp:t>성명: </hp:t><hp:ctrl><hp:fieldBegin type="CLICK_HERE" dirty="0">
            <hp:parameters><hp:stringParam name="Direction">{guide}</hp:stringParam></hp:parameters>
            </hp:fieldBegin></hp:ctrl><hp:t>{content}</hp:t><hp:ctrl><hp:fieldEnd/></hp:ctrl>"#
        ))
    });
    assert_reads(&xml::file(&[section.concat()]), "성명:\n\n성명: 홍길동\n");
}

#[test]
fn a_memo_is_left_out_and_its_subject_stays() {
    let memo = xml::sublist(&xml::text("메모"));
    let start = format!(r#"<hp:ctrl><hp:fieldBegin type="MEMO">{memo}</hp:fieldBegin></hp:ctrl>"#);
    let section = xml_run(&(start + "<hp:t>본문</hp:t><hp:ctrl><hp:fieldEnd/></hp:ctrl>"));
    assert_reads(&xml::file(&[section]), "본문\n");
}

#[test]
fn a_check_box_shows_its_state() {
    let section =
        xml_run(r#"<hp:checkBtn caption="예" value="CHECKED"/><hp:checkBtn caption="아니요"/>"#);
    assert_reads(&xml::file(&[section]), "☑ 예 ☐ 아니요\n");
}

#[test]
fn a_titled_box_is_not_a_table_but_a_table_within_it_is() {
    let inner = xml_table(&[
        (0, 0, 1, 1, xml::text("인원")),
        (1, 0, 1, 1, xml::text("5")),
    ]);
    let frame = xml_table(&[
        (0, 0, 1, 1, xml::text("")),
        (1, 0, 1, 2, xml::text("사례")),
        (0, 1, 1, 1, xml::text("")),
        (0, 2, 2, 1, inner),
    ]);
    assert_reads(&xml::file(&[frame]), "사례\n\n| 인원 | 5 |\n");
}

#[test]
fn cells_with_the_same_address_are_all_kept() {
    let table = xml_table(&["가", "나"].map(|text| (0, 0, 1, 1, xml::text(text))));
    assert_reads(&xml::file(&[table]), "| 가 | 나 |\n");
}

#[test]
fn a_raised_remark_stays_apart_from_the_figures_beside_it() {
    let runs = [
        xml::styled(PLAIN, "95"),
        xml::styled(RAISED, "18년"),
        xml::styled(PLAIN, "7"),
    ];
    assert_reads(&xml::file(&[xml::paragraph(PLAIN, &runs)]), "95^(18년)7\n");
}

#[test]
fn a_document_of_pictures_is_scanned() {
    assert_eq!(
        read(&xml::file(&[xml_run("<hp:pic/>")])),
        Err(Unreadable::Scanned)
    );
}

#[test]
fn endless_nesting_is_damage() {
    let mut paragraph = binary::text("속");
    for _ in 0..100 {
        let note = binary::control(b"fn  ", &[], vec![paragraph]);
        paragraph = binary::paragraph(PLAIN, vec![Piece::Control(note)]);
    }
    let damage = Unreadable::damaged("objects are nested too deeply");
    assert_eq!(read(&binary::file(0, &[vec![paragraph]])), Err(damage));
}

#[test]
fn no_private_use_character_is_left() {
    assert_eq!(
        standardize("\u{f02b3}1\u{f0fff}2\u{f0854}법\u{f0855}"),
        "③1 2《법》"
    );
    assert_eq!(overlapped("\u{f02ba}\u{f02c5}", false), "⑫");
    assert_eq!(overlapped("◯인", true), "(인)");
}

#[test]
fn numbers_are_written_in_their_format() {
    let write = |name, number| numerals_named(name).write(number);
    assert_eq!(write("ROMAN_SMALL", 49), "xlix");
    assert_eq!(write("IDEOGRAPH", 21), "二十一");
    assert_eq!(write("HANGUL_SYLLABLE", 14), "하");
    assert_eq!(write("CIRCLED_DIGIT", 51), "(51)");
}

#[test]
fn an_ole_object_is_a_gap() {
    let shape = binary::record(76, &[], vec![binary::record(84, &[], vec![])]);
    let object = Piece::Control(binary::control(b"gso ", &[0, 0], vec![shape]));
    let paragraph = binary::paragraph(PLAIN, vec![Piece::Text("본문"), object]);
    let hwp = binary::file(0, &[vec![paragraph]]);
    let hwpx = xml::file(&[xml_run("<hp:t>본문</hp:t><hp:ole/>")]);
    for bytes in [hwp, hwpx] {
        let gaps = render(&bytes).unwrap().gaps;
        assert_eq!(gaps, [Gap::Embedded("OLE 1".to_owned())]);
    }
}

#[test]
fn a_chart_is_a_table_or_else_a_gap() {
    let section = [xml_run(
        r#"<hp:t>본문</hp:t><hp:switch><hp:case><hp:chart chartIDRef="Chart/chart1.xml"/></hp:case>
        <hp:default><hp:ole/></hp:default></hp:switch>"#,
    )];
    let chart = r#"<chartSpace><chart><plotArea><barChart><ser><tx><v>매출</v></tx>
        <cat><strLit><pt idx="0"><v>1분기</v></pt></strLit></cat>
        <val><numLit><pt idx="0"><v>4.3</v></pt></numLit></val>
        </ser></barChart></plotArea></chart></chartSpace>"#;
    let whole = render(&xml::file_with(&section, &[("Chart/chart1.xml", chart)])).unwrap();
    assert_eq!(whole.text, "본문\n\n|  | 매출 |\n| 1분기 | 4.3 |\n");
    assert_eq!(whole.gaps, []);

    let without_chart = render(&xml::file(&section)).unwrap();
    assert_eq!(without_chart.gaps, [Gap::Embedded("chart1.xml".to_owned())]);
}
