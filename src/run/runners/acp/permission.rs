//! Answers an agent's request for a permission, by putting it to the operator.

use std::path::{Path, PathBuf};

use agent_client_protocol::v1::schema as acp;
use jiff::Timestamp;
use similar::TextDiff;
use tokio::sync::watch;

use super::tool_calls::ToolCall;
use super::transcript::SharedTranscript;
use crate::base::phrase::{Lang, say};
use crate::base::text::{to_code_block, truncate_chars};
use crate::run::runners::operator::{Operator, PermissionReply, PermissionRequest};

const MAX_TITLE_CHARS: usize = 200;

#[derive(Clone)]
pub struct PermissionDesk {
    /// With no operator, every request is refused.
    pub operator: Option<Operator>,
    /// What the request itself tells the agent to read.
    pub readable: Vec<PathBuf>,
    pub transcript: SharedTranscript,
    pub stop: watch::Receiver<bool>,
    pub lang: Lang,
}

impl PermissionDesk {
    pub async fn decide(
        mut self,
        request: acp::RequestPermissionRequest,
    ) -> acp::RequestPermissionOutcome {
        let call = self.transcript.lock().updated_call(request.tool_call);
        if self.only_reads_inputs(&call) {
            return choose(&request.options, true);
        }
        let what = call.description();
        {
            let mut transcript = self.transcript.lock();
            transcript.end_narration();
            transcript.add_log_line('?', &say!("acp.asks", what = &what));
            transcript.open_requests.push(what.clone());
        }
        let reply = self.ask(&call).await;

        let mut transcript = self.transcript.lock();
        if let Some(index) = transcript
            .open_requests
            .iter()
            .position(|open| *open == what)
        {
            transcript.open_requests.remove(index);
        }
        transcript.note_sign_of_life();
        let Some(reply) = reply else {
            return acp::RequestPermissionOutcome::Cancelled;
        };
        if reply.is_approved() {
            let by = reply.by.as_deref().unwrap_or_default();
            transcript.add_log_line('✓', &say!("acp.allowed", by = by));
            transcript.outcome.has_used_tools = true;
        } else {
            transcript.add_log_line('✗', &say!("acp.refused"));
            transcript.outcome.add_denial(&what);
            if let Some(note) = reply.note.as_ref().filter(|note| !note.trim().is_empty()) {
                let note = say!("acp.refusal_note", what = what, note = note);
                transcript.refusal_notes.push(note.text(self.lang));
            }
        }
        choose(&request.options, reply.is_approved())
    }

    /// Returns `None` if the attempt is stopped first.
    async fn ask(&mut self, call: &ToolCall) -> Option<PermissionReply> {
        let Some(operator) = self.operator.clone() else {
            return Some(PermissionReply::default());
        };
        tokio::select! {
            reply = operator.ask_permission(describe(call, self.lang)) => Some(reply),
            _ = self.stop.wait_for(|is_stopped| *is_stopped) => None,
        }
    }

    fn only_reads_inputs(&self, call: &ToolCall) -> bool {
        let is_input = |path: &&Path| {
            let real = path.canonicalize();
            real.is_ok_and(|real| self.readable.iter().any(|input| real.starts_with(input)))
        };
        let paths = call.paths();
        call.fields.kind == acp::ToolKind::Read
            && call.command().is_none()
            && !call.changes_files()
            && !paths.is_empty()
            && paths.iter().all(is_input)
    }
}

/// An option that the agent would remember is never chosen, since it outlasts the task.
fn choose(options: &[acp::PermissionOption], is_allowed: bool) -> acp::RequestPermissionOutcome {
    let kind = if is_allowed {
        acp::PermissionOptionKind::AllowOnce
    } else {
        acp::PermissionOptionKind::RejectOnce
    };
    match options.iter().find(|option| option.kind == kind) {
        Some(option) => {
            let selected = acp::SelectedPermissionOutcome::new(option.option_id.clone());
            acp::RequestPermissionOutcome::Selected(selected)
        }
        None => acp::RequestPermissionOutcome::Cancelled,
    }
}

fn describe(call: &ToolCall, lang: Lang) -> PermissionRequest {
    let what = call.description();
    let title = truncate_chars(what.lines().next().unwrap_or_default(), MAX_TITLE_CHARS);
    let mut parts = vec![say!("acp.may", what = title).text(lang)];
    let mut edited = Vec::new();
    if let Some(command) = call.command() {
        parts.push(to_code_block("sh", &command));
    }
    for diff in call.diffs() {
        let path = diff.path.to_string_lossy();
        let change =
            TextDiff::from_lines(diff.old_text.as_deref().unwrap_or_default(), &diff.new_text);
        let mut unified = change.unified_diff();
        let text = unified
            .missing_newline_hint(false)
            .header(&path, &path)
            .to_string();
        parts.push(to_code_block("diff", &text));
        edited.push(path);
    }

    let scope = match call.command() {
        Some(command) => match call.folder() {
            Some(folder) => say!("acp.in_folder", command = command, folder = folder).text(lang),
            None => command,
        },
        None if !edited.is_empty() => say!("live.edits_of", path = edited.join(", ")).text(lang),
        None => {
            let paths = call
                .paths()
                .into_iter()
                .map(|path| path.to_string_lossy().into_owned());
            let input = call
                .fields
                .raw_input
                .iter()
                .map(|input| format!("{input:#}"));
            let mut details = paths
                .chain(input)
                .chain([call.text()])
                .collect::<Vec<_>>()
                .join("\n");
            if !details.trim().is_empty() {
                parts.push(to_code_block("", details.trim()));
            } else if call.fields.kind == acp::ToolKind::Other {
                parts.push(say!("acp.no_arguments").text(lang));
                details = format!("({:.3})", Timestamp::now());
            }
            format!("{what} {details}")
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        }
    };
    PermissionRequest {
        scope,
        text: parts.join("\n\n"),
    }
}
