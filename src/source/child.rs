//! Runs a reader in a child process, so that a file that crashes it, or fills the memory, costs one
//! error and nothing else.
//!
//! The child takes the file's bytes on standard input. Its *answer* is one line of JSON, an
//! [`AnswerHead`], and then the rendition's text. The cache keeps answers as they are.

use std::io::{self, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::panic;
use std::process::{Output, Stdio};

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};

use super::kind::DocumentKind;
use super::readers;
use super::rendition::{Gap, Layout, Rendition};
use super::unreadable::{Limit, Unreadable};
use crate::base::program::self_command;

const SUBCOMMAND: &str = "read-document";
const CRASHED: &str = "the reader crashed on it";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum AnswerHead {
    Read {
        text_bytes: usize,
        layout: Layout,
        gaps: Vec<Gap>,
    },
    Unreadable(Unreadable),
}

/// Returns the child's answer. An error means that the child could not run or was ended from
/// outside, which says nothing about the file.
pub(super) fn read_in_child(kind: DocumentKind, bytes: &[u8]) -> io::Result<Vec<u8>> {
    tracing::debug!(?kind, size = bytes.len(), "reading a document");
    let mut child = self_command(SUBCOMMAND)?
        .arg(kind.argument())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // The child reads everything before it writes. If it has died, its exit says why.
        let _ = stdin.write_all(bytes);
    }
    let output = child.wait_with_output()?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let mut answer = Vec::new();
    write_answer(&mut answer, Err(cause_of_death(&output)?))?;
    Ok(answer)
}

fn cause_of_death(output: &Output) -> io::Result<Unreadable> {
    // Rust prints this, and aborts, when it is refused memory.
    if String::from_utf8_lossy(&output.stderr).contains("memory allocation of") {
        return Ok(Unreadable::TooLarge(Limit::Memory));
    }
    match output.status.signal().and_then(Signal::from_named_raw) {
        Some(Signal::XCPU) => Ok(Unreadable::TooLarge(Limit::Time)),
        Some(Signal::ABORT | Signal::SEGV | Signal::BUS) => Ok(Unreadable::damaged(CRASHED)),
        _ => Err(io::Error::other(format!(
            "the reader ended with {}",
            output.status
        ))),
    }
}

/// Does the child's work. It waits for nothing but its parent, so its limit on processor time
/// bounds how long it runs.
pub fn answer_as_child(kind: DocumentKind) -> io::Result<()> {
    lower_limit(Resource::Core, 0)?;
    lower_limit(Resource::Cpu, Limit::Time.amount())?;
    // macOS does not enforce this limit, and may refuse to set it.
    if cfg!(target_os = "linux") {
        lower_limit(Resource::As, Limit::Memory.amount())?;
    }

    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let result = panic::catch_unwind(|| readers::read_document(kind, &bytes))
        .unwrap_or_else(|_| Err(Unreadable::damaged(CRASHED)));

    let mut stdout = io::stdout().lock();
    write_answer(&mut stdout, result)?;
    stdout.flush()
}

fn lower_limit(resource: Resource, amount: u64) -> io::Result<()> {
    let Rlimit { current, maximum } = getrlimit(resource);
    let current = Some(current.unwrap_or(amount).min(amount));
    Ok(setrlimit(resource, Rlimit { current, maximum })?)
}

fn write_answer(out: &mut impl Write, result: Result<Rendition, Unreadable>) -> io::Result<()> {
    let (head, text) = match result {
        Ok(Rendition { text, layout, gaps }) => {
            let head = AnswerHead::Read {
                text_bytes: text.len(),
                layout,
                gaps,
            };
            (head, text)
        }
        Err(cause) => (AnswerHead::Unreadable(cause), String::new()),
    };
    out.write_all(&serde_json::to_vec(&head)?)?;
    out.write_all(b"\n")?;
    out.write_all(text.as_bytes())
}

/// Returns `None` if the answer is cut short or is none.
fn parse_head(answer: &[u8]) -> Option<(AnswerHead, usize)> {
    let text_start = memchr::memchr(b'\n', answer)? + 1;
    let head = serde_json::from_slice(&answer[..text_start]).ok()?;
    match head {
        AnswerHead::Read { text_bytes, .. } if text_bytes != answer.len() - text_start => None,
        _ => Some((head, text_start)),
    }
}

pub(super) fn is_whole_answer(answer: &[u8]) -> bool {
    parse_head(answer).is_some()
}

pub(super) fn parse_answer(mut answer: Vec<u8>) -> Result<Rendition, Unreadable> {
    let malformed = || io::Error::other("the reader's answer is malformed");
    match parse_head(&answer).ok_or_else(malformed)? {
        (AnswerHead::Unreadable(cause), _) => Err(cause),
        (AnswerHead::Read { layout, gaps, .. }, text_start) => {
            answer.drain(..text_start);
            let text = String::from_utf8(answer).map_err(|_| malformed())?;
            Ok(Rendition { text, layout, gaps })
        }
    }
}
