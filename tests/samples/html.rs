//! Generates web pages.

/// Returns a page in UTF-8 with this title and this markup as its body.
pub fn page(title: &str, body: &str) -> Vec<u8> {
    let head = format!("<head><meta charset=\"utf-8\"><title>{title}</title></head>");
    format!("<!DOCTYPE html>\n<html>{head}<body>{body}</body></html>\n").into_bytes()
}

/// Returns a statement as Korean banks export it: a table in EUC-KR, in a file named `.xls`.
pub fn bank_statement() -> Vec<u8> {
    let markup = r#"<html xmlns:x="urn:schemas-microsoft-com:office:excel">
<meta http-equiv=Content-Type content="text/html; charset=ks_c_5601-1987">
<style><!-- .xl24 {mso-number-format:"\#\,\#\#0";} .off {display:none;} --></style>
<!--[if gte mso 9]><xml><x:Name>Sheet1</x:Name></xml><![endif]-->
<table><tr><td>거래일<td>적요<td>금액
<tr><td>2026-07-03<td>급여<td class=xl24 x:num="3200000">3,200,000
<tr class=off><td>2026-07-04<td>취소<td>999
</table>"#;
    encoding_rs::EUC_KR.encode(markup).0.into_owned()
}

pub fn varied() -> Vec<u8> {
    let body = r#"<style>.draft { display: none } @media print { .note { display: none } }</style>
<nav><a href="/">Home</a></nav>
<h1>분기 보고서</h1>
<p class="note">Revenue was <b>1</b>,200 on 35 m<sup>2</sup>,
  and the price is <del>$90</del> $80.<br>R&amp;D grew.
<p class="draft">Revenue was 9,999.
<ol start="3"><li>Plan<ul><li>예산</ul><li>Build</ol>
<dl><dt>Staff<dd>42</dl>
<blockquote>We agree.</blockquote>
<pre>a = 1
b = 2</pre>
<table><caption>Sales</caption>
<tfoot><tr><td colspan="2">Total<td>300</tfoot>
<thead><tr><th>Region<th>Quarter<th>Units</thead>
<tr><td rowspan="2">North<td>Q1<td>100
<tr><td>Q2<td>200</table>
<table role="presentation"><tr><td>Fee<td><input value="15"></table>
<script>document.write("7,777")</script>"#;
    page("Quarterly report", body)
}
