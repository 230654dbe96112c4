//! Generates mails. A part is its header fields, a blank line and its body.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// This many bytes fill a line of base64.
const BYTES_PER_LINE: usize = 57;

/// Returns a mail from Kim to Lee whose content is `part`.
pub fn mail(subject: &str, part: &[u8]) -> Vec<u8> {
    let fields = format!(
        "From: Kim <kim@example.com>\r\nTo: lee@example.com\r\nSubject: {subject}\r\n\
         Date: Fri, 3 Jul 2026 14:05:00 +0900\r\nMIME-Version: 1.0\r\n"
    );
    [fields.as_bytes(), part].concat()
}

/// Returns a part whose body is not encoded.
pub fn part(content_type: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let fields = format!("Content-Type: {content_type}\r\n\r\n");
    [fields.as_bytes(), body.as_ref()].concat()
}

pub fn attachment(name: &str, content_type: &str, bytes: &[u8]) -> Vec<u8> {
    let fields = format!(
        "Content-Disposition: attachment; filename=\"{name}\"\r\n\
         Content-Transfer-Encoding: base64\r\n"
    );
    let chunks = bytes.chunks(BYTES_PER_LINE);
    let lines: Vec<String> = chunks.map(|chunk| STANDARD.encode(chunk)).collect();
    [fields.into_bytes(), part(content_type, lines.join("\r\n"))].concat()
}

/// Returns a multipart of a `kind` such as `mixed` or `alternative`.
pub fn multipart(kind: &str, parts: &[Vec<u8>]) -> Vec<u8> {
    // A multipart is longer than any inside it, so its boundary differs from theirs.
    let boundary = format!("part-{}", parts.concat().len());
    let mut body = Vec::new();
    for part in parts {
        body.extend(format!("--{boundary}\r\n").bytes());
        body.extend(part);
        body.extend(b"\r\n");
    }
    body.extend(format!("--{boundary}--\r\n").bytes());
    part(&format!("multipart/{kind}; boundary=\"{boundary}\""), body)
}

/// Returns MHTML, as a browser saves a page with a picture.
pub fn saved_page(html: &[u8]) -> Vec<u8> {
    let fields = b"From: <Saved by Blink>\r\nSubject: Saved\r\nMIME-Version: 1.0\r\n";
    let parts = [part("text/html", html), part("image/png", "PNG")];
    [fields.to_vec(), multipart("related", &parts)].concat()
}

pub fn varied() -> Vec<u8> {
    let html = "<p>견적을 보냅니다.<table><tr><td>품목<td>금액<tr><td>서버<td>1,200</table>";
    let page = [
        part(
            "text/html; charset=ks_c_5601-1987",
            encoding_rs::EUC_KR.encode(html).0,
        ),
        b"Content-Type: image/png; name=logo.png\r\nContent-ID: <logo>\r\n\r\nPNG".to_vec(),
    ];
    let alternatives = [
        part("text/plain", "Server 1,200"),
        multipart("related", &page),
    ];
    let earlier = b"Content-Type: text/plain; format=flowed\r\n\
        Content-Transfer-Encoding: quoted-printable\r\n\r\nThe budget is=20\r\n1,5=\r\n00.";
    let parts = [
        multipart("alternative", &alternatives),
        attachment("terms.txt", "text/plain", b"Pay within 30 days."),
        part("message/rfc822", mail("Budget", earlier)),
    ];
    let subject = format!("=?UTF-8?B?{}?=", STANDARD.encode("견적서"));
    mail(&subject, &multipart("mixed", &parts))
}
