//! Cuts a journal at its headings. This is all that is done for an entry that a query passes over.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use memchr::memmem::Finder;

use crate::base::text::to_nfc;
use crate::base::time;
use crate::document::header::line;

/// The line under each heading that Sophie writes.
pub const ID_LINE_PREFIX: &str = "- Id: ";

/// An entry, or what stands above the first one. The sections of a text add up to that text.
#[derive(Clone, Copy, Debug, Default)]
pub struct JournalSection<'a> {
    pub raw: &'a str,
    /// From 1.
    pub line: usize,
    /// Of its heading. The top of the file has 0.
    pub heading_level: usize,
    pub date: Option<Date>,
    pub time: Option<Time>,
    /// The heading, without the date and the time that it starts with.
    pub title: &'a str,
}

pub fn split_sections(text: &str) -> Vec<JournalSection<'_>> {
    let (mut all, mut start) = (Vec::new(), 0);
    let mut current = JournalSection {
        line: 1,
        ..JournalSection::default()
    };
    let (mut at, mut fenced_to) = (0, 0);
    for (number, end) in (1..).zip(memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]))
    {
        let (here, line) = (at, &text[at..end]);
        at = end + 1;
        match line.as_bytes() {
            _ if here < fenced_to => {}
            [b'`', b'`', b'`', ..] | [b'~', b'~', b'~', ..]
                if !line.trim_start_matches('`').contains('`') =>
            {
                fenced_to = end + fence_length(&line[..3], &text[end..]);
            }
            [b'#', ..] => {
                if let Some(next) = opening(line, &current) {
                    all.push(JournalSection {
                        raw: &text[start..here],
                        ..current
                    });
                    (current, start) = (
                        JournalSection {
                            line: number,
                            ..next
                        },
                        here,
                    );
                }
            }
            _ => {}
        }
    }
    all.push(JournalSection {
        raw: &text[start..],
        ..current
    });
    all
}

/// A fence that is still open at Sophie's next entry is none: it must not swallow the rest of the journal.
fn fence_length(mark: &str, after: &str) -> usize {
    let mut length = 0;
    for line in after
        .split_inclusive('\n')
        .take_while(|line| !line.starts_with(ID_LINE_PREFIX))
    {
        length += line.len();
        if line.starts_with(mark) {
            return length;
        }
    }
    0
}

/// `## 2026-07-03 09:30`, with or without the time. Nearly every heading is one, so it is read by position.
fn own_heading(line: &str) -> Option<JournalSection<'static>> {
    let pair = |tens: u8, ones: u8| {
        (tens.is_ascii_digit() && ones.is_ascii_digit())
            .then(|| ((tens - b'0') * 10 + (ones - b'0')) as i8)
    };
    let [
        b'#',
        b'#',
        b' ',
        c1,
        c2,
        y1,
        y2,
        b'-',
        m1,
        m2,
        b'-',
        d1,
        d2,
        ref clock @ ..,
    ] = *line.as_bytes()
    else {
        return None;
    };
    let time = match *clock {
        [] => None,
        [b' ', h1, h2, b':', n1, n2] => Some(Time::new(pair(h1, h2)?, pair(n1, n2)?, 0, 0).ok()?),
        _ => return None,
    };
    let date = Date::new(
        i16::from(pair(c1, c2)?) * 100 + i16::from(pair(y1, y2)?),
        pair(m1, m2)?,
        pair(d1, d2)?,
    )
    .ok()?;
    Some(JournalSection {
        heading_level: 2,
        date: Some(date),
        time,
        ..JournalSection::default()
    })
}

/// The section that a heading opens, unless it is a subheading of the `current` one.
fn opening<'a>(line: &'a str, current: &JournalSection) -> Option<JournalSection<'a>> {
    if let Some(own) = own_heading(line) {
        return Some(own);
    }
    let title = line::heading_text(line)?;
    let level = line.bytes().take_while(|byte| *byte == b'#').count();
    let section = JournalSection {
        heading_level: level,
        title,
        ..JournalSection::default()
    };
    if let Some((date, rest)) = leading_date(title) {
        let (time, title) = leading_time(rest);
        return Some(JournalSection {
            date: Some(date),
            time,
            title,
            ..section
        });
    }
    let is_inside = current.date.is_some() && level > current.heading_level;
    let is_title = level == 1 && current.heading_level == 0;
    let mut words = title
        .char_indices()
        .filter(|(at, _)| title[..*at].ends_with([' ', '(', '[']));
    (!is_inside && !is_title).then(|| JournalSection {
        date: words.find_map(|(at, _)| Some(leading_date(&title[at..])?.0)),
        ..section
    })
}

/// The date that `text` starts with, after any marks, and the rest.
fn leading_date(text: &str) -> Option<(Date, &str)> {
    /// Nothing longer is one date.
    const LONGEST: usize = 32;
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let ends_number = |(at, c): &(usize, char)| {
        c.is_ascii_digit() && !text[at + 1..].starts_with(char::is_numeric)
    };
    let ends = text
        .char_indices()
        .take(LONGEST)
        .filter(ends_number)
        .take(3);
    ends.map(|(at, _)| text.split_at(at + 1))
        .find_map(|(head, rest)| {
            // The year comes first or last. `Sprint 2026 3 4` and `12 of 2026/3/4` do not start with a date.
            let digits = head.bytes().take_while(u8::is_ascii_digit).count();
            let worded = head.contains(|c: char| c.is_ascii_alphabetic());
            let year_last = head
                .rsplit(|c: char| !c.is_ascii_digit())
                .next()
                .is_some_and(|last| last.len() == 4);
            let date = time::parse_civil_date(&to_nfc(head))
                .filter(|_| if worded { year_last } else { digits >= 4 })?;
            Some((date, rest.strip_prefix(['일', '.']).unwrap_or(rest)))
                .filter(|_| date.year() >= 1970)
        })
}

fn leading_time(text: &str) -> (Option<Time>, &str) {
    let rest = text
        .strip_prefix('T')
        .unwrap_or(text)
        .trim_start_matches([' ', ',']);
    let (clock, after) = rest.split_at(
        rest.find(|c: char| !c.is_ascii_digit() && c != ':')
            .unwrap_or(rest.len()),
    );
    let (half, after_half) = after
        .trim_start()
        .split_at_checked(2)
        .filter(|(_, rest)| !rest.starts_with(char::is_alphanumeric))
        .unwrap_or_default();
    let of_twelve = Time::strptime("%I:%M %p", format!("{clock} {half}"))
        .ok()
        .map(|time| (time, after_half));
    let plain = || {
        Some((
            Time::strptime("%H:%M", clock)
                .or_else(|_| clock.parse())
                .ok()?,
            after,
        ))
    };
    let read = of_twelve.or_else(plain).filter(|_| clock.contains(':'));
    let (time, title) = read.map_or((None, text), |(time, title)| (Some(time), title));
    (
        time,
        title.trim_start_matches([' ', ']', ')', '*', '-', '–', '—', ':', '|', '·', ',']),
    )
}

impl JournalSection<'_> {
    /// A heading that starts with three numbers and yet gives no date, as `03/07/2026` does.
    pub fn unparsed_date(&self) -> Option<&str> {
        let title = self
            .date
            .is_none()
            .then(|| self.title.trim_start_matches(['[', '*']))?;
        let start = title
            .split(|c: char| !c.is_ascii_digit() && !"./-".contains(c))
            .next()?;
        let numbers: Vec<usize> = start
            .split(['.', '/', '-'])
            .map(str::len)
            .filter(|digits| *digits > 0)
            .collect();
        (numbers.len() == 3 && (numbers[0] > 1 || numbers[2] > 1)).then_some(start)
    }
}

/// Where the first entry that Sophie wrote starts, after a line end. No fence or heading above it can change it,
/// so what follows can be read by itself.
pub fn find_first_sophie_entry(bytes: &[u8]) -> Option<usize> {
    static MARK: LazyLock<Finder<'static>> =
        LazyLock::new(|| Finder::new(&format!("\n{ID_LINE_PREFIX}")).into_owned());
    MARK.find_iter(bytes).find_map(|at| {
        let start = memchr::memrchr(b'\n', &bytes[..at])? + 1;
        own_heading(str::from_utf8(&bytes[start..at]).ok()?).map(|_| start)
    })
}

/// Cuts a journal into parts of about `size` bytes, each with the number of lines before it.
pub fn split_chunks(text: &str, size: usize) -> Vec<(usize, &str)> {
    let (mut parts, mut lines, mut rest) = (Vec::new(), 0, text);
    while !rest.is_empty() {
        let next = rest
            .as_bytes()
            .get(size..)
            .and_then(find_first_sophie_entry);
        let part;
        (part, rest) = rest.split_at(next.map_or(rest.len(), |at| size + at));
        parts.push((lines, part));
        lines += memchr::memchr_iter(b'\n', part.as_bytes()).count();
    }
    parts
}
