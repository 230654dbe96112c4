//! A request as a model gets it: without the hub's bookkeeping, and with what the model needs to
//! know about the place where it works.
//!
//! [`build_agent_prompt`] is for a model that has tools, and [`build_chat_prompt`] for one that has
//! none and so must be shown its inputs.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::RunnerJob;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::to_blockquote;
use crate::base::{commit, read};
use crate::config::templates;
use crate::document::handoff::response_for_next_step;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::source::{DocumentKind, SourceText, text_with_place_marks};
use crate::workspace::layout::QueuePathKind;

// The limits on the inputs that are copied into a chat prompt.
const MAX_INPUT_FILES: usize = 200;
const MAX_INPUT_BYTES: u64 = 4 << 20;

/// The header keys that are left out of an agent's prompt.
const KEYS_HIDDEN_FROM_AGENT: [HeaderKey; 3] =
    [HeaderKey::Ticket, HeaderKey::Format, HeaderKey::BodySha256];
/// The header keys that are left out of a chat prompt.
const KEYS_HIDDEN_FROM_CHAT: [HeaderKey; 13] = [
    HeaderKey::Ticket,
    HeaderKey::Format,
    HeaderKey::BodySha256,
    HeaderKey::RequestId,
    HeaderKey::GoalId,
    HeaderKey::TaskId,
    HeaderKey::Revision,
    HeaderKey::Supersedes,
    HeaderKey::CreatedAt,
    HeaderKey::Agent,
    HeaderKey::Route,
    HeaderKey::Inputs,
    HeaderKey::RiskLevel,
];

/// Returns the request, followed by a list that says where and how to work.
pub fn build_agent_prompt(job: &RunnerJob) -> String {
    if job.is_plain_call {
        return job.request.to_owned();
    }
    let header = DocumentHeader::parse(job.request);
    let mut request = header.render_with_changes(&KEYS_HIDDEN_FROM_AGENT.map(|key| (key, None)));
    // The brief's sentence on where files go is dropped, since the list names that folder.
    for lang in [Lang::En, Lang::Ko] {
        request = request.replace(&format!("{}\n\n", say!("brief.files").text(lang)), "");
    }
    let request = request.replace("$SOPHIE_ARTIFACTS", &job.artifacts_dir.to_string_lossy());

    let notes = workplace_notes(job);
    let section = bullet_section(&say!("prompt.place"), &notes, prompt_lang(job));
    format!("{}\n\n{section}", request.trim_end())
}

fn workplace_notes(job: &RunnerJob) -> Vec<Phrase> {
    let mut notes = Vec::new();
    if let Some(role) = role_note(job) {
        notes.push(role);
    }
    notes.push(say!("prompt.paths", root = job.workspace.root().display()));
    if let Some(project_dir) = job.project_dir {
        notes.push(say!("prompt.project", folder = project_dir.display()));
        if let Some(worktree) = job.worktree {
            let record = &worktree.record;
            notes.push(say!(
                "project.worktree_note",
                original = record.root.display()
            ));
            notes.push(say!("project.port_note", port = record.port.to_string()));
        }
        if let Some(project) = job.runner.project
            && let Some(entrypoint) = &project.entrypoint
        {
            notes.push(say!("prompt.entry", entry = entrypoint));
        }
    }
    let artifacts_dir = job.artifacts_dir.display();
    notes.push(say!("prompt.artifacts", folder = artifacts_dir));
    if job.is_continuation {
        notes.push(say!("live.interrupted"));
    } else if job.resume_session.is_some() {
        notes.push(say!("prompt.resumed"));
    }
    notes.push(say!("prompt.alone"));
    notes.push(say!("prompt.wait"));
    for folder in &job.writable {
        notes.push(say!("prompt.writable", folder = folder.display()));
    }
    notes
}

/// Writes a prompt that the program cannot take to a file. Returns a short prompt that names the
/// file, and a notice for the person.
pub fn write_prompt_file(job: &RunnerJob, prompt: &str) -> Result<(String, Phrase), Phrase> {
    let file = job.scratch_dir.join("request.md");
    commit::replace_file(&file, prompt).map_err(|error| error.cause)?;
    let short_prompt = say!("prompt.in_file", path = file.display()).text(Lang::detect(prompt));
    Ok((short_prompt, say!("log.in_file")))
}

pub struct ChatPrompt {
    pub text: String,
    /// A notice for each input, or part of one, that could not be read.
    pub left_out: Vec<Phrase>,
}

/// Returns the inputs, some notes and then the request, so that the model reads last what to do.
pub fn build_chat_prompt(job: &RunnerJob) -> Result<ChatPrompt, Phrase> {
    if job.is_plain_call {
        return Ok(ChatPrompt {
            text: job.request.to_owned(),
            left_out: Vec::new(),
        });
    }
    let lang = prompt_lang(job);
    let header = DocumentHeader::parse(job.request);
    let inputs = quote_inputs(job)?;

    let mut notes = Vec::new();
    if let Some(role) = role_note(job) {
        notes.push(role);
    }
    // A step's brief already says how to cite.
    let is_step = header.raw_frontmatter_value(HeaderKey::Ticket).is_some();
    if !is_step && let Some(example) = inputs.first_name {
        notes.push(say!("prompt.cite", path = example));
    }
    notes.extend_from_slice(&inputs.left_out);

    let mut sections = Vec::new();
    if !inputs.text.is_empty() {
        let heading = say!("prompt.files").text(lang);
        sections.push(format!("# {heading}\n{}", inputs.text));
    }
    if !notes.is_empty() {
        sections.push(bullet_section(&say!("prompt.before"), &notes, lang));
    }
    sections.push(request_for_chat(&header));
    // Without a closing instruction, a small model goes on writing the request.
    sections.push(say!("prompt.now").text(lang) + "\n");
    Ok(ChatPrompt {
        text: sections.join("\n"),
        left_out: inputs.left_out,
    })
}

fn request_for_chat(header: &DocumentHeader) -> String {
    let mut request = header.render_with_changes(&KEYS_HIDDEN_FROM_CHAT.map(|key| (key, None)));
    for lang in [Lang::En, Lang::Ko] {
        let with_tools = say!("brief.files").text(lang);
        let without_tools = say!("prompt.no_tools").text(lang);
        request = request.replace(&with_tools, &without_tools);
    }
    let empty_frontmatter = "---\n---\n";
    request.trim_start_matches(empty_frontmatter).to_owned()
}

#[derive(Default)]
struct QuotedInputs {
    text: String,
    /// The first file in `text`, which serves as the example of a citation.
    first_name: Option<String>,
    left_out: Vec<Phrase>,
}

fn quote_inputs(job: &RunnerJob) -> Result<QuotedInputs, Phrase> {
    let mut inputs = QuotedInputs::default();
    let mut total_bytes = 0;
    for (count, path) in (1..).zip(visible_files_in(job.inputs.iter().cloned())) {
        // A document counts by its text, which is far smaller than its file.
        let is_document = is_read_as_document(job, &path);
        if !is_document {
            total_bytes += path.metadata().map_or(0, |metadata| metadata.len());
        }
        check_input_limits(count, total_bytes)?;

        let relative_path = path.strip_prefix(job.workspace.root()).unwrap_or(&path);
        let name = relative_path.display().to_string();
        let source = match read_input(job, &path, is_document) {
            Ok(source) => source,
            Err(why) => {
                let notice = say!("prompt.left_out", path = name, why = why);
                inputs.left_out.push(notice);
                continue;
            }
        };
        if is_document {
            total_bytes += source.text.len() as u64;
            check_input_limits(count, total_bytes)?;
        }
        if !is_quoted_in_request(job, &name, &source.text) {
            inputs.text += &with_line_numbers(&name, &text_with_place_marks(&source));
            inputs
                .left_out
                .extend(source.gaps().iter().map(|gap| gap.phrase_for(&name)));
            inputs.first_name.get_or_insert(name);
        }
    }
    Ok(inputs)
}

fn check_input_limits(file_count: usize, total_bytes: u64) -> Result<(), Phrase> {
    if file_count > MAX_INPUT_FILES || total_bytes > MAX_INPUT_BYTES {
        return Err(say!(
            "refusal.many_inputs",
            files = MAX_INPUT_FILES,
            most = MAX_INPUT_BYTES >> 20
        ));
    }
    Ok(())
}

/// A web page or a mail that an agent has written is given as its markup, so that it can be revised.
fn is_read_as_document(job: &RunnerJob, path: &Path) -> bool {
    let is_agents_work = path.starts_with(job.workspace.abs(job.workspace.attempts_dir()));
    DocumentKind::of_name(path).is_some_and(|kind| !(kind.is_markup() && is_agents_work))
}

fn read_input(job: &RunnerJob, path: &Path, is_document: bool) -> Result<SourceText, Phrase> {
    if is_document {
        let reader = job.workspace.source_reader();
        return reader.read_file(path).map_err(|why| why.phrase());
    }
    let text = read::read_text(path).map_err(|error| error.cause)?;
    Ok(SourceText {
        text: text.unwrap_or_default(),
        document: None,
    })
}

/// Yields each file in the inputs once. A link below an input is not followed, since it may lead
/// out of the workspace.
pub fn visible_files_in(inputs: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = PathBuf> {
    let mut distinct = HashSet::new();
    inputs
        .flat_map(|input| {
            let walk = WalkDir::new(input).sort_by_file_name().into_iter();
            walk.filter_entry(is_input_or_visible)
        })
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .map(DirEntry::into_path)
        .filter(move |path| distinct.insert(path.clone()))
}

/// A hidden file is read only if it is itself named as an input.
fn is_input_or_visible(entry: &DirEntry) -> bool {
    entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
}

/// Whether the file is an earlier step's answer or draft that the request already gives whole.
fn is_quoted_in_request(job: &RunnerJob, name: &str, text: &str) -> bool {
    let path = Path::new(name);
    let quote = match job.workspace.classify_path(path) {
        Some(QueuePathKind::Response { .. }) => to_blockquote(&response_for_next_step(text)),
        _ if path.starts_with(job.workspace.attempts_dir()) => to_blockquote(text.trim()),
        _ => return false,
    };
    job.request.contains(&format!("\n\n{quote}\n\n"))
}

/// Numbers each line of a file, so that none can pass for part of the request.
fn with_line_numbers(name: &str, text: &str) -> String {
    let mut numbered = format!("\n## {name}\n");
    for (number, line) in (1..).zip(text.lines()) {
        if !line.trim().is_empty() {
            let _ = writeln!(numbered, "{number}: {line}");
        }
    }
    numbered
}

/// Returns the language of the request's title, in which the rest of the prompt is written.
pub fn prompt_lang(job: &RunnerJob) -> Lang {
    let title = DocumentHeader::parse(job.request).title();
    Lang::detect(&title.unwrap_or_default())
}

/// Tells the model who it is, if the registry describes the agent.
fn role_note(job: &RunnerJob) -> Option<Phrase> {
    let agent = job.runner.registry_entry?;
    let description = agent.description.as_ref()?;
    let about = templates::translate_default_text(description, prompt_lang(job));
    Some(say!("prompt.role", name = &agent.name, about = about))
}

pub fn bullet_section(heading: &Phrase, items: &[Phrase], lang: Lang) -> String {
    let mut section = format!("## {}\n\n", heading.text(lang));
    for item in items {
        let _ = writeln!(section, "- {}", item.text(lang));
    }
    section
}
