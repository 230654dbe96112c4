use encoding_rs::{EUC_KR, ISO_2022_JP};

use super::*;
use crate::samples::html::page;
use crate::samples::mail::{attachment, mail, multipart, part, saved_page, varied};
use crate::source::rendition::Rendition;

const FIELDS: &str =
    "From: Kim <kim@example.com>\nTo: lee@example.com\nDate: 2026-07-03 14:05 +09:00\n";

/// Reads a mail whose attachments can be read if they are UTF-8.
fn render(bytes: &[u8]) -> Result<Rendition, Unreadable> {
    let mut out = RenditionWriter::default();
    read(bytes, &mut out, &mut |_, bytes, out| {
        out.paragraph(str::from_utf8(bytes).map_err(|_| Unreadable::NotText)?);
        Ok(())
    })?;
    out.finish()
}

fn text_of(bytes: &[u8]) -> String {
    render(bytes).unwrap().text
}

/// Returns what follows the header of a mail with this content.
fn body_of(content: &[u8]) -> String {
    let text = text_of(&mail("", content));
    text.strip_prefix(FIELDS).unwrap().trim().to_owned()
}

#[test]
fn a_mail_has_its_fields_one_body_and_its_attachments() {
    let expected = format!(
        "# 견적서\n\n{FIELDS}\n견적을 보냅니다.\n\n| 품목 | 금액 |\n| 서버 | 1,200 |\n\n\
         ## Attachment: terms.txt\n\nPay within 30 days.\n\n\
         ## Attachment: message/rfc822\n\n### Budget\n\n{FIELDS}\nThe budget is 1,500.\n"
    );
    assert_eq!(text_of(&varied()), expected);
}

#[test]
fn raw_fields_and_bodies_need_no_declared_charset() {
    let text = "Subject: 이번 분기 매출 보고\n\n매출이 지난해보다 늘었습니다.";
    assert_eq!(
        text_of(&EUC_KR.encode(text).0),
        "# 이번 분기 매출 보고\n\n매출이 지난해보다 늘었습니다.\n"
    );
}

#[test]
fn raw_fields_are_in_the_charset_of_the_body() {
    for encoding in [EUC_KR, ISO_2022_JP] {
        let name = encoding.name();
        let text = format!("Subject: 金\nContent-Type: text/plain; charset={name}\n\n日本");
        assert_eq!(text_of(&encoding.encode(&text).0), "# 金\n\n日本\n");
    }
}

#[test]
fn a_letter_that_is_cut_between_encoded_words_is_whole() {
    for subject in [
        "=?utf-8?B?6rA=?=\r\n =?utf-8?B?gA==?=",
        "=?cp949?Q?=B0?= =?cp949?Q?=A1?=",
    ] {
        assert_eq!(text_of(format!("Subject: {subject}").as_bytes()), "# 가\n");
    }
}

#[test]
fn a_date_with_a_named_zone_stays_as_it_was_sent() {
    assert_eq!(
        text_of(b"Subject: A\nDate: 3 Jul 2026 14:05:00 KST\n\n"),
        "# A\n\nDate: 3 Jul 2026 14:05:00 KST\n"
    );
}

#[test]
fn plain_text_keeps_its_lines_unless_it_is_flowed() {
    let text = "a \r\nb\r\n\r\n> c \r\n> d \r\ne";
    assert_eq!(body_of(&part("text/plain", text)), "a\nb\n\n> c\n> d\ne");
    let flowed = part("text/plain; format=flowed", text);
    assert_eq!(body_of(&flowed), "a b\n\n> c d\ne");
    let unspaced = part("text/plain; format=flowed; delsp=yes", "1,2 \r\n00");
    assert_eq!(body_of(&unspaced), "1,200");
}

#[test]
fn a_stray_equals_sign_does_not_stop_the_decoding() {
    let content = b"Content-Transfer-Encoding: Quoted-Printable\n\nx = 1=2C2=\n00";
    assert_eq!(body_of(content), "x = 1,200");
}

#[test]
fn the_plain_body_stands_in_for_an_empty_html_one() {
    let parts = [part("text/plain", "12"), part("text/html", "<img>")];
    assert_eq!(body_of(&multipart("alternative", &parts)), "12");
}

#[test]
fn a_boundary_may_start_with_another() {
    let inner = "Content-Type: multipart/mixed; boundary=b1\n\n--b1\n\nx\n--b1--";
    let outer = format!("--b\n{inner}\n--b\n\ny\n--b--");
    assert_eq!(
        body_of(&part("multipart/mixed; boundary=b", outer)),
        "x\n\ny"
    );
}

#[test]
fn a_text_attachment_is_read_in_its_declared_charset() {
    let file = attachment("a.csv", "text/csv; charset=euc-kr", &EUC_KR.encode("금").0);
    assert_eq!(body_of(&file), "## Attachment: a.csv\n\n금");
}

#[test]
fn an_attachment_that_is_unreadable_or_cut_short_is_a_gap() {
    let parts = [
        attachment("scan.png", "image/png", b"\x89PNG"),
        attachment("sums.txt", "text/plain", &[b'1'; 90]),
    ];
    let bytes = mail("A", &multipart("mixed", &parts));
    let gap = |name: &str| Gap::Attachment(name.to_owned());
    assert_eq!(render(&bytes).unwrap().gaps, [gap("scan.png")]);
    let cut = render(&bytes[..bytes.len() - 40]).unwrap();
    assert_eq!(cut.gaps, [gap("scan.png"), gap("sums.txt")]);
}

#[test]
fn forwarding_is_followed_to_a_limit() {
    let mut bytes = mail("A", &part("text/plain", "innermost"));
    for _ in 0..40 {
        bytes = mail("A", &part("message/rfc822", bytes));
    }
    assert_eq!(render(&bytes).unwrap().gaps.len(), 1);
}

#[test]
fn each_mail_of_a_mailbox_is_read() {
    let mailbox = "\u{feff}From a Fri Jul  3 14:05:00 2026\nSubject: A\n\nFrom here\nOn: 1\n\n\
        From b Fri Jul  3 14:06:00 2026\nSubject: B\n\n2\n";
    assert_eq!(
        text_of(mailbox.as_bytes()),
        "# A\n\nFrom here\nOn: 1\n\n# B\n\n2\n"
    );
}

#[test]
fn a_saved_page_is_only_its_page() {
    assert_eq!(
        text_of(&saved_page(&page("Rates", "3.5%"))),
        "# Rates\n\n3.5%\n"
    );
}

#[test]
fn encrypted_mail_needs_a_password() {
    for content in [
        part("application/pkcs7-mime; smime-type=enveloped-data", "x"),
        multipart("encrypted", &[part("application/pgp-encrypted", "x")]),
        part("text/plain", "-----BEGIN PGP MESSAGE-----\r\nx"),
    ] {
        assert_eq!(render(&mail("A", &content)), Err(Unreadable::Password));
    }
}

#[test]
fn bytes_that_are_no_mail_are_damaged() {
    for bytes in [
        &b""[..],
        b"Hello\n\nthere",
        b"Note: x\n\ny",
        b"\x00\xff:\x01",
    ] {
        assert!(matches!(render(bytes), Err(Unreadable::Damaged { .. })));
    }
}
