//! Follows one session in a Hermes profile's log file, which other sessions write to as well.

use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use crate::base::phrase::{Lang, say};
use crate::base::read;
use crate::run::runners::endings::TURN_ENDINGS;
use crate::run::runners::listener::{LineBuffer, format_log_line};

const MAX_BYTES_PER_READ: u64 = 1 << 20;

pub struct HermesLogTail {
    path: PathBuf,
    /// How much of the file has been read, or was there before the run.
    offset: u64,
    lines: LineBuffer,
    /// The first line of the prompt. The log entry that quotes it gives the session's id.
    marker: String,
    lang: Lang,
    pub session: Option<String>,
    pub has_used_tools: bool,
    /// The reason that the log gives for the end of the turn.
    pub end_reason: Option<String>,
    /// The agent has started a subagent in the background.
    pub has_delegated: bool,
}

impl HermesLogTail {
    pub fn new(path: PathBuf, marker: String, lang: Lang) -> Self {
        let offset = path.metadata().map_or(0, |metadata| metadata.len());
        Self {
            path,
            offset,
            lines: LineBuffer::default(),
            marker,
            lang,
            session: None,
            has_used_tools: false,
            end_reason: None,
            has_delegated: false,
        }
    }

    /// Returns what the attempt's log should show of the entries that are new in Hermes's log.
    pub fn read_new_lines(&mut self) -> String {
        let bytes = self.read_new_bytes();
        let mut log_text = String::new();
        for line in self.lines.feed(&bytes) {
            if let Some(entry) = LogEntry::parse(&line) {
                log_text += &self.on_entry(&entry);
            }
        }
        log_text
    }

    /// Whether the log says that the turn ended with a reply that the model had finished.
    pub fn has_finished_normally(&self) -> bool {
        let end_reason = self.end_reason.as_deref().unwrap_or_default();
        match end_reason.strip_prefix("text_response(finish_reason=") {
            Some(rest) => TURN_ENDINGS.is_normal_finish(rest.trim_end_matches(')')),
            None => false,
        }
    }

    fn read_new_bytes(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let Ok((mut file, metadata)) = read::open_regular_file(&self.path) else {
            return bytes;
        };
        // A log that has shrunk has been rotated.
        if metadata.len() < self.offset {
            self.offset = 0;
        }
        if file.seek(SeekFrom::Start(self.offset)).is_ok() {
            // After an error, the next call goes on from where this one stopped.
            let _ = file.take(MAX_BYTES_PER_READ).read_to_end(&mut bytes);
        }
        self.offset += bytes.len() as u64;
        bytes
    }

    /// Notes what the entry says about this session, and returns what the log should show of it.
    fn on_entry(&mut self, entry: &LogEntry) -> String {
        if self.session.is_none() && entry.message.contains(&self.marker) {
            self.session = Some(entry.session.to_owned());
            return format_log_line(
                '·',
                &say!("log.session", id = entry.session).text(self.lang),
            );
        }
        if self.session.as_deref() != Some(entry.session) {
            return String::new();
        }

        let is_tool_call = match entry.logger {
            "agent.conversation_loop" => false,
            "agent.tool_executor" => true,
            "tools.async_delegation" if entry.message.starts_with("Dispatched") => {
                self.has_delegated = true;
                true
            }
            _ => return String::new(),
        };
        self.has_used_tools |= is_tool_call;
        if self.end_reason.is_none()
            && let Some(rest) = entry.message.strip_prefix("Turn ended: reason=")
        {
            let reason = rest.split(" model=").next().unwrap_or(rest);
            self.end_reason = Some(reason.to_owned());
        }

        let mark = if !entry.is_info {
            '!'
        } else if is_tool_call {
            '→'
        } else {
            '·'
        };
        format_log_line(mark, entry.message)
    }
}

/// A line of the form `TIME LEVEL [SESSION] LOGGER: MESSAGE`.
struct LogEntry<'a> {
    is_info: bool,
    session: &'a str,
    logger: &'a str,
    message: &'a str,
}

impl<'a> LogEntry<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (time_and_level, rest) = line.split_once(" [")?;
        let (session, rest) = rest.split_once("] ")?;
        let (logger, message) = rest.split_once(": ")?;
        Some(Self {
            is_info: time_and_level.ends_with("INFO"),
            session,
            logger,
            message,
        })
    }
}
