//! A worker's raw output as lines that are safe to show: colours stay, and every other control
//! sequence goes.

use std::io::{self, Write};

use vte::{Params, Parser, Perform};

use super::text::is_hidden_char;

/// A longer line is broken here, so that memory stays flat whatever a worker prints.
const LONGEST_LINE: usize = 16 << 10;

/// `text` without its colour codes, and otherwise exactly as it is.
pub fn strip_colour_codes(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |plain, part| {
        match part
            .trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, ';' | ':'))
            .strip_prefix('m')
        {
            Some(rest) => plain + rest,
            None => plain + "\x1b[" + part,
        }
    })
}

/// Writes through to `sink` a line at a time. A sequence may be split across writes.
pub struct AnsiFilter<W> {
    parser: Parser,
    screen: AnsiLineBuffer,
    sink: W,
}

#[derive(Default)]
struct AnsiLineBuffer {
    colours: bool,
    done: String,
    line: String,
    /// After a carriage return, the next text replaces the line, as a progress bar intends.
    returned: bool,
}

impl<W: Write> AnsiFilter<W> {
    pub fn new(sink: W, colours: bool) -> Self {
        Self {
            parser: Parser::new(),
            screen: AnsiLineBuffer {
                colours,
                ..AnsiLineBuffer::default()
            },
            sink,
        }
    }

    /// Writes the last line too, though it has no end.
    pub fn finish(mut self) -> io::Result<W> {
        if !self.screen.line.is_empty() {
            writeln!(self.sink, "{}", self.screen.line)?;
        }
        Ok(self.sink)
    }
}

impl<W: Write> Write for AnsiFilter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for line in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.parser
                .advance(&mut self.screen, line.strip_suffix(b"\n").unwrap_or(line));
            if line.ends_with(b"\n") {
                // A sequence that is never closed must not swallow the rest of the log.
                self.parser = Parser::new();
                self.screen.end_line();
            }
        }
        self.sink
            .write_all(std::mem::take(&mut self.screen.done).as_bytes())
            .map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

impl AnsiLineBuffer {
    fn end_line(&mut self) {
        self.done.push_str(&std::mem::take(&mut self.line));
        self.done.push('\n');
        self.returned = false;
    }

    fn put(&mut self, text: &str) {
        if self.line.len() >= LONGEST_LINE {
            self.end_line();
        }
        self.line.push_str(text);
    }

    fn overwrite(&mut self) {
        if std::mem::take(&mut self.returned) {
            self.line.clear();
        }
    }
}

impl Perform for AnsiLineBuffer {
    fn print(&mut self, c: char) {
        self.overwrite();
        self.put(if is_hidden_char(c) { '\u{fffd}' } else { c }.encode_utf8(&mut [0; 4]));
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\r' => self.returned = true,
            b'\t' => "    ".chars().for_each(|c| self.print(c)),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], ignored: bool, action: char) {
        if action == 'G' {
            self.returned = true;
        }
        let numbers: Vec<String> = params.iter().flatten().map(u16::to_string).collect();
        // Concealed text would let a worker hide what it printed.
        if self.colours && action == 'm' && intermediates.is_empty() && !ignored && numbers != ["8"]
        {
            if numbers != ["0"] {
                self.overwrite();
            }
            self.put(&format!("\x1b[{}m", numbers.join(";")));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn filtered(chunks: &[&[u8]], colours: bool) -> String {
        let mut filter = AnsiFilter::new(Vec::new(), colours);
        chunks
            .iter()
            .for_each(|chunk| filter.write_all(chunk).unwrap());
        String::from_utf8(filter.finish().unwrap()).unwrap()
    }

    #[test]
    fn colours_stay_and_everything_else_goes() {
        let raw: &[&[u8]] = &[
            b"\x1b[3",
            b"1mred\x1b(B\x1b[m\x1b[2J\x1b]0;title\x07\r\n10%\r99%\x1b[K\n\x1b]52;open\nbad \xff",
        ];
        assert_eq!(
            filtered(raw, true),
            "\x1b[31mred\x1b[0m\n99%\n\nbad \u{fffd}\n"
        );
    }

    proptest! {
        #![proptest_config(crate::base::assets::seeded_proptest_config())]

        #[test]
        fn no_control_character_survives_however_the_bytes_are_split(
            bytes in prop::collection::vec(prop_oneof![any::<u8>(), prop::sample::select(&b"\x1b[];m\n\r\x9b"[..])], 0..200),
            at in any::<prop::sample::Index>(),
        ) {
            let (first, second) = bytes.split_at(at.index(bytes.len() + 1));
            prop_assert!(filtered(&[first, second], false).chars().all(|c| c == '\n' || !is_hidden_char(c)));
        }
    }
}
