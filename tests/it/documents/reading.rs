//! `sophie source`: the lines of each format, what is refused, and the cache.

use std::fs;

use serde_json::{Value, json};

use super::{budget_xlsx, cp949, quote_pdf};
use crate::samples::archive::zip_of;
use crate::samples::{docx, html, hwp, mail, pdf, pptx};
use crate::support::Bench;

/// The first line of the file that has `text`, without its number.
fn line_with(bench: &Bench, file: &str, text: &str) -> Value {
    let source = bench.json(&["source", file]);
    let mut lines = source["lines"].as_array().unwrap().iter();
    let found = lines.find(|line| line["text"].as_str().unwrap().contains(text));
    let mut line = found.unwrap_or_else(|| panic!("{source}")).clone();
    line.as_object_mut().unwrap().remove("line").unwrap();
    line
}

#[test]
fn each_line_knows_its_page_row_or_slide_and_no_workspace_is_needed() {
    let bench = Bench::new();
    bench.write("quote.PDF", quote_pdf());
    bench.write("budget.xlsx", budget_xlsx());
    bench.write(
        "deck.pptx",
        pptx::from_slides(&[&["Plan"], &["Team", "We hire 3 people"]]),
    );

    assert_eq!(
        line_with(&bench, "quote.PDF", "Catering"),
        json!({ "text": "| Catering | $1,800 |", "page": 2 })
    );
    assert_eq!(
        line_with(&bench, "budget.xlsx", "North"),
        json!({ "text": "| North | 440 | $74,500 | 12.5% |", "sheet": "Q3", "row": 4 })
    );
    assert_eq!(line_with(&bench, "deck.pptx", "hire")["slide"], 2);
    let printed = bench.ok(&["source", "quote.PDF"]);
    assert!(
        printed.starts_with("1: <!-- page 1 -->\n2: The main room seats 80 people.\n"),
        "{printed}"
    );
    assert_eq!(bench.names("."), ["budget.xlsx", "deck.pptx", "quote.PDF"]);
}

#[test]
fn a_file_is_read_by_its_content_whatever_its_name_says() {
    let bench = Bench::new();
    let sentence = "환불 문의는 340건이다.";
    let attached = mail::attachment("q.pdf", "application/pdf", &quote_pdf());
    let parts = [mail::part("text/plain; charset=utf-8", sentence), attached];
    for (name, bytes) in [
        ("a.docx", docx::from_paragraphs(&[sentence])),
        ("word.doc", docx::from_paragraphs(&[sentence])),
        ("a.hwp", hwp::hwp_from_paragraphs(&[sentence])),
        ("a.hwpx", hwp::hwpx_from_paragraphs(&[sentence])),
        ("zipped.hwp", hwp::hwpx_from_paragraphs(&[sentence])),
        (
            "a.html",
            html::page("t", &format!("<p>{sentence}<script>1</script>")),
        ),
        (
            "export.xls",
            html::page("t", &format!("<table><tr><td>{sentence}")),
        ),
        ("a.eml", mail::mail("t", &mail::multipart("mixed", &parts))),
        ("a.txt", cp949(sentence)),
    ] {
        bench.write(name, bytes);
        assert_eq!(
            line_with(&bench, name, "340"),
            json!({ "text": sentence }),
            "{name}"
        );
    }
    bench.write("download", quote_pdf());
    assert_eq!(line_with(&bench, "download", "deposit")["page"], 2);
    assert_eq!(
        line_with(&bench, "a.eml", "Catering")["text"],
        "| Catering | $1,800 |"
    );
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause_and_a_hint() {
    let bench = Bench::new();
    let mut bomb = zip_of(&[("word/document.xml", "x")]);
    // The archive's directory gives the unpacked size 24 bytes into its entry.
    let entry = bomb
        .windows(4)
        .position(|bytes| bytes == b"PK\x01\x02")
        .unwrap();
    bomb[entry + 24..entry + 28].copy_from_slice(&(2u32 << 30).to_le_bytes());
    let workbook = budget_xlsx();

    for (name, bytes, cause) in [
        ("scan.pdf", pdf::scanned(), "it is scanned"),
        ("secret.pdf", pdf::with_password(), "password"),
        ("secret.hwp", hwp::with_password(), "password"),
        ("locked.hwp", hwp::locked(), "locked for distribution"),
        ("garbled.pdf", pdf::garbled(), "garbled"),
        ("bomb.docx", bomb, "unpacks to over 1024 MiB"),
        (
            "cut.xlsx",
            workbook[..workbook.len() / 2].to_vec(),
            "damaged",
        ),
        (
            "login.pdf",
            b"<html>Please log in</html>".to_vec(),
            "damaged",
        ),
        ("old.doc", b"{\\rtf1 text}".to_vec(), "its format, RTF"),
        ("empty.docx", Vec::new(), "no text"),
        (
            "logo.png",
            b"\x89PNG\0\xff".to_vec(),
            "neither text nor a document",
        ),
    ] {
        bench.write(name, bytes);
        assert_eq!(bench.refusal(&["source", name]), "2 bad_file", "{name}");
        let message = bench.run(&["source", name]).stderr;
        assert!(
            message.contains(name) && message.contains(cause),
            "{message}"
        );
    }

    let huge = fs::File::create(bench.path("huge.pdf")).unwrap();
    huge.set_len(129 << 20).unwrap();
    assert!(
        bench
            .run(&["source", "huge.pdf"])
            .stderr
            .contains("over 128 MiB")
    );
}

#[test]
fn a_page_that_is_scanned_among_others_is_named() {
    let bench = Bench::new();
    let text =
        pdf::Page::default().text(72.0, 700.0, "The hall is booked for the whole of the day.");
    bench.write(
        "a.pdf",
        pdf::document(&[text, pdf::Page::default().picture()]),
    );
    assert_eq!(
        bench.json(&["source", "a.pdf"])["warnings"],
        json!(["a.pdf: page 2 is scanned, and not read"])
    );
}

#[test]
fn a_rendition_is_cached_by_the_files_hash_and_a_damaged_entry_is_made_again() {
    let bench = Bench::hub();
    bench.write("a.pdf", quote_pdf());
    bench.write("copy.pdf", quote_pdf());
    let printed = bench.ok(&["source", "a.pdf"]);
    bench.ok(&["source", "copy.pdf"]);
    let [entry] = &bench.names(".sophie/renditions")[..] else {
        panic!("equal files share an entry");
    };
    let entry = format!(".sophie/renditions/{entry}");

    let cached = bench.read(&entry);
    bench.write(&entry, cached.replace("seats", "SEATS"));
    assert!(bench.ok(&["source", "a.pdf"]).contains("SEATS"));
    bench.write(&entry, &cached[..cached.len() - 5]);
    assert_eq!(bench.ok(&["source", "a.pdf"]), printed);

    bench.write("a.pdf", pdf::report(&[&["The room seats 90 people."]]));
    assert!(bench.ok(&["source", "a.pdf"]).contains("90 people"));
}

#[test]
fn knowledge_in_documents_is_searched_and_one_that_cannot_be_read_is_named() {
    let bench = Bench::hub();
    bench.write("knowledge/quote.pdf", quote_pdf());
    bench.write("knowledge/scan.pdf", pdf::scanned());
    bench.write(
        "knowledge/환불.csv",
        cp949("항목,건수\r\n환불 문의,340\r\n"),
    );

    let hits = bench.json(&["search", "deposit"]);
    assert_eq!(hits[0]["path"], "knowledge/quote.pdf");
    assert_eq!(hits[0]["page"], 2, "{hits}");
    let ran = bench.run(&["search", "환불"]);
    assert!(ran.stdout.contains("환불 문의,340"), "{ran:?}");
    assert!(
        ran.stderr.contains("knowledge/scan.pdf: it is scanned"),
        "{ran:?}"
    );
}

#[test]
fn a_request_and_a_journal_in_cp949_are_read_and_a_journal_in_two_encodings_is_left_alone() {
    let bench = Bench::hub();
    bench.write("body.md", cp949("# 환불 문의를 정리해 주세요\r\n"));
    bench.ok(&["register", "--goal", "a", "--body", "body.md"]);
    assert_eq!(bench.facts("a", &["title"]), "환불 문의를 정리해 주세요");

    let entry = "## 2026-07-03\n환불 문의가 지난달보다 늘었다.\n";
    bench.write("agent-journal.md", cp949(entry));
    bench.ok(&["journal", "add", "새 항목"]);
    assert!(bench.read("agent-journal.md").starts_with(entry));

    let mixed = [entry.as_bytes(), &cp949(entry)].concat();
    bench.write("agent-journal.md", &mixed);
    assert_eq!(bench.refusal(&["journal", "add", "x"]), "2 bad_file");
    assert_eq!(fs::read(bench.path("agent-journal.md")).unwrap(), mixed);
}
