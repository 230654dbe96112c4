//! The lines of one session in a profile's log, which other sessions write to as well.

use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use crate::base::phrase::{Lang, say};
use crate::base::read;
use crate::run::runners::endings::TURN_ENDINGS;
use crate::run::runners::listener::{LineBuffer, format_log_line};

pub struct HermesLogTail {
    path: PathBuf,
    offset: u64,
    lines: LineBuffer,
    /// How the prompt begins. The line that repeats it names the session.
    mark: String,
    lang: Lang,
    pub session: Option<String>,
    pub has_used_tools: bool,
    /// The reason that the log gives for the end of the turn.
    pub end_reason: Option<String>,
    /// It has started a subagent in the background.
    pub has_delegated: bool,
}

impl HermesLogTail {
    pub fn new(path: PathBuf, mark: String, lang: Lang) -> Self {
        let read = path.metadata().map_or(0, |file| file.len());
        Self {
            path,
            offset: read,
            lines: LineBuffer::default(),
            mark,
            lang,
            session: None,
            has_used_tools: false,
            end_reason: None,
            has_delegated: false,
        }
    }

    /// Whether the log says that the turn ended with a finished reply of the model's.
    pub fn has_finished_normally(&self) -> bool {
        let reason = self
            .end_reason
            .as_deref()
            .and_then(|ending| ending.strip_prefix("text_response(finish_reason="));
        reason.is_some_and(|reason| TURN_ENDINGS.is_normal_finish(reason.trim_end_matches(')')))
    }

    pub fn read_new_lines(&mut self) -> String {
        let Ok((mut file, metadata)) = read::open_regular_file(&self.path) else {
            return String::new();
        };
        // A log that has shrunk has been rotated.
        let (from, mut bytes) = (
            if metadata.len() < self.offset {
                0
            } else {
                self.offset
            },
            Vec::new(),
        );
        let _ = file
            .seek(SeekFrom::Start(from))
            .and_then(|_| file.take(1 << 20).read_to_end(&mut bytes));
        self.offset = from + bytes.len() as u64;
        self.lines
            .feed(&bytes)
            .iter()
            .filter_map(|line| self.parse_line(line))
            .collect()
    }

    /// `TIME LEVEL [SESSION] LOGGER: MESSAGE`
    fn parse_line(&mut self, line: &str) -> Option<String> {
        let (before, rest) = line.split_once(" [")?;
        let (session, rest) = rest.split_once("] ")?;
        let (logger, message) = rest.split_once(": ")?;
        if self.session.is_none() && message.contains(&self.mark) {
            self.session = Some(session.to_owned());
            return Some(format_log_line(
                '·',
                &say!("log.session", id = session).text(self.lang),
            ));
        }
        let mark = match logger {
            _ if self.session.as_deref() != Some(session) => return None,
            "agent.tool_executor" => '→',
            "agent.conversation_loop" => '·',
            "tools.async_delegation" if message.starts_with("Dispatched") => {
                self.has_delegated = true;
                '→'
            }
            _ => return None,
        };
        if let Some(rest) = message.strip_prefix("Turn ended: reason=") {
            self.end_reason
                .get_or_insert_with(|| rest.split(" model=").next().unwrap_or(rest).to_owned());
        }
        self.has_used_tools |= mark == '→';
        Some(format_log_line(
            if before.ends_with("INFO") { mark } else { '!' },
            message,
        ))
    }
}
