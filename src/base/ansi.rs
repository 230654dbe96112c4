//! Turns a worker's raw terminal output into lines that are safe to show.
//!
//! [`AnsiFilter`] can keep colours, and removes every other control sequence.

use std::io::{self, Write};
use std::mem;

use vte::{Params, Parser, Perform};

use super::text::is_hidden_char;

/// A longer line is broken here, so that memory use is bounded whatever a worker prints.
const MAX_LINE_BYTES: usize = 16 << 10;

const TAB_WIDTH: usize = 4;

/// A control sequence is this prefix, then numbers, then a letter that names the action.
const SEQUENCE_PREFIX: &str = "\x1b[";
const SET_STYLE: char = 'm';
const MOVE_TO_COLUMN: char = 'G';

/// These are numbers of the [`SET_STYLE`] action.
const STYLE_RESET: &str = "0";
const STYLE_CONCEALED: &str = "8";

/// A writer that filters its input and passes it to `sink` in whole lines. A control sequence may
/// be split across writes.
pub struct AnsiFilter<W> {
    parser: Parser,
    buffer: LineBuffer,
    sink: W,
}

impl<W: Write> AnsiFilter<W> {
    pub fn new(sink: W, keeps_colours: bool) -> Self {
        Self {
            parser: Parser::new(),
            buffer: LineBuffer {
                keeps_colours,
                ..LineBuffer::default()
            },
            sink,
        }
    }

    /// Writes the last line if it is still unfinished, and returns the sink.
    pub fn finish(mut self) -> io::Result<W> {
        if !self.buffer.current_line.is_empty() {
            writeln!(self.sink, "{}", self.buffer.current_line)?;
        }
        Ok(self.sink)
    }
}

impl<W: Write> Write for AnsiFilter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            match part.strip_suffix(b"\n") {
                Some(line) => {
                    self.parser.advance(&mut self.buffer, line);
                    // A sequence that is never closed must not swallow the rest of the log.
                    self.parser = Parser::new();
                    self.buffer.end_line();
                }
                None => self.parser.advance(&mut self.buffer, part),
            }
        }
        let lines = mem::take(&mut self.buffer.finished_lines);
        self.sink.write_all(lines.as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

/// Collects the text that the parser finds between control sequences.
#[derive(Default)]
struct LineBuffer {
    keeps_colours: bool,
    /// The lines that have not been written to the sink yet.
    finished_lines: String,
    current_line: String,
    /// After a carriage return, the next text replaces the line, as a progress bar intends.
    is_after_return: bool,
}

impl LineBuffer {
    fn push(&mut self, text: &str) {
        if self.current_line.len() >= MAX_LINE_BYTES {
            self.end_line();
        }
        self.current_line.push_str(text);
    }

    fn end_line(&mut self) {
        self.finished_lines.push_str(&self.current_line);
        self.finished_lines.push('\n');
        self.current_line.clear();
        self.is_after_return = false;
    }

    fn clear_line_after_return(&mut self) {
        if self.is_after_return {
            self.current_line.clear();
            self.is_after_return = false;
        }
    }

    fn push_style(&mut self, params: &Params) {
        let numbers: Vec<String> = params.iter().flatten().map(u16::to_string).collect();
        let style = numbers.join(";");
        // Concealed text would let a worker hide what it printed.
        if style == STYLE_CONCEALED {
            return;
        }
        // A reset ends the old text, while any other style starts the text that replaces it.
        if style != STYLE_RESET {
            self.clear_line_after_return();
        }
        self.push(&format!("{SEQUENCE_PREFIX}{style}{SET_STYLE}"));
    }
}

impl Perform for LineBuffer {
    fn print(&mut self, c: char) {
        let visible = if is_hidden_char(c) {
            char::REPLACEMENT_CHARACTER
        } else {
            c
        };
        self.clear_line_after_return();
        self.push(visible.encode_utf8(&mut [0; 4]));
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\r' => self.is_after_return = true,
            b'\t' => {
                for _ in 0..TAB_WIDTH {
                    self.print(' ');
                }
            }
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], ignored: bool, action: char) {
        let is_well_formed = intermediates.is_empty() && !ignored;
        match action {
            MOVE_TO_COLUMN => self.is_after_return = true,
            SET_STYLE if self.keeps_colours && is_well_formed => self.push_style(params),
            _ => {}
        }
    }
}

/// Removes the colour codes from `text`, and leaves everything else exactly as it is.
pub fn strip_colour_codes(text: &str) -> String {
    let mut parts = text.split(SEQUENCE_PREFIX);
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let after_numbers =
            part.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, ';' | ':'));
        match after_numbers.strip_prefix(SET_STYLE) {
            Some(rest) => plain.push_str(rest),
            None => {
                plain.push_str(SEQUENCE_PREFIX);
                plain.push_str(part);
            }
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn filtered(chunks: &[&[u8]], colours: bool) -> String {
        let mut filter = AnsiFilter::new(Vec::new(), colours);
        for chunk in chunks {
            filter.write_all(chunk).unwrap();
        }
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
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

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
