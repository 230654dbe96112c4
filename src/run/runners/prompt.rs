//! A request as a model gets it: without the hub's bookkeeping, and with what it needs to know of
//! the place where it works.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::RunnerJob;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::to_blockquote;
use crate::base::{commit, read};
use crate::config::templates;
use crate::document::handoff::response_for_next_step;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::workspace::layout::QueuePathKind;

/// So much of its inputs is put into the prompt of a model that cannot open files.
const MOST_FILES: usize = 200;
const MOST_BYTES: u64 = 4 << 20;

pub fn prompt_lang(job: &RunnerJob) -> Lang {
    Lang::detect(
        &DocumentHeader::parse(job.request)
            .title()
            .unwrap_or_default(),
    )
}

fn role_line(job: &RunnerJob) -> Option<Phrase> {
    let agent = job.runner.registry_entry?;
    Some(say!(
        "prompt.role",
        name = &agent.name,
        about = templates::translate_default_text(agent.description.as_ref()?, prompt_lang(job))
    ))
}

fn bullet_section(
    lang: Lang,
    heading: &Phrase,
    items: impl IntoIterator<Item = Option<Phrase>>,
) -> String {
    let items: String = items
        .into_iter()
        .flatten()
        .map(|item| format!("- {}\n", item.text(lang)))
        .collect();
    format!("## {}\n\n{items}", heading.text(lang))
}

/// For a program that gives its model tools.
pub fn build_agent_prompt(job: &RunnerJob) -> String {
    let header = DocumentHeader::parse(job.request);
    let mut request = header.render_with_changes(
        &[HeaderKey::Ticket, HeaderKey::Format, HeaderKey::BodySha256].map(|key| (key, None)),
    );
    // The list below names the folder for files.
    for lang in [Lang::En, Lang::Ko] {
        request = request.replace(&format!("{}\n\n", say!("brief.files").text(lang)), "");
    }
    let request = request.replace("$SOPHIE_ARTIFACTS", &job.artifacts_dir.to_string_lossy());
    let entry = job
        .project_dir
        .and(job.runner.project)
        .and_then(|project| project.entrypoint.as_ref());
    let place = [
        role_line(job),
        Some(say!("prompt.paths", root = job.workspace.root().display())),
        job.project_dir
            .map(|folder| say!("prompt.project", folder = folder.display())),
        entry.map(|entry| say!("prompt.entry", entry = entry)),
        Some(say!(
            "prompt.artifacts",
            folder = job.artifacts_dir.display()
        )),
        job.resume_session.map(|_| say!("prompt.resumed")),
        Some(say!("prompt.alone")),
        Some(say!("prompt.wait")),
    ];
    let writable = job
        .writable
        .iter()
        .map(|folder| Some(say!("prompt.writable", folder = folder.display())));
    format!(
        "{}\n\n{}",
        request.trim_end(),
        bullet_section(
            prompt_lang(job),
            &say!("prompt.place"),
            place.into_iter().chain(writable)
        )
    )
}

/// Writes a prompt that the program cannot take to a file. Returns a short prompt that names the file, and a
/// notice for the person.
pub fn write_prompt_file(job: &RunnerJob, prompt: &str) -> Result<(String, Phrase), Phrase> {
    let file = job.scratch_dir.join("request.md");
    commit::replace_file(&file, prompt).map_err(|error| error.cause)?;
    Ok((
        say!("prompt.in_file", path = file.display()).text(Lang::detect(prompt)),
        say!("log.in_file"),
    ))
}

/// For a model with no tools. The files come first, so that the last it reads is what to do. It also
/// says which files were left out.
pub fn build_chat_prompt(job: &RunnerJob) -> Result<(String, Vec<Phrase>), Phrase> {
    let lang = prompt_lang(job);
    let (mut files, mut left_out, mut example) = (String::new(), Vec::new(), None);
    for path in walk_job_inputs(job)? {
        let name = path
            .strip_prefix(job.workspace.root())
            .unwrap_or(&path)
            .display()
            .to_string();
        match read::read_text(&path) {
            Ok(Some(text)) if is_quoted_in_request(job, &name, &text) => {}
            Ok(text) => {
                files += &with_line_numbers(&name, &text.unwrap_or_default());
                example.get_or_insert(name);
            }
            Err(flaw) => left_out.push(say!("prompt.left_out", path = name, why = flaw.cause)),
        }
    }
    let header = DocumentHeader::parse(job.request);
    let own = [
        HeaderKey::Ticket,
        HeaderKey::Format,
        HeaderKey::BodySha256,
        HeaderKey::RequestId,
        HeaderKey::GoalId,
        HeaderKey::TaskId,
        HeaderKey::Revision,
    ];
    let own = own.into_iter().chain([
        HeaderKey::Supersedes,
        HeaderKey::CreatedAt,
        HeaderKey::Agent,
        HeaderKey::Route,
        HeaderKey::Inputs,
        HeaderKey::RiskLevel,
    ]);
    let mut request = header.render_with_changes(&own.map(|key| (key, None)).collect::<Vec<_>>());
    for lang in [Lang::En, Lang::Ko] {
        request = request.replace(
            &say!("brief.files").text(lang),
            &say!("prompt.no_tools").text(lang),
        );
    }
    // A step's brief says how to cite.
    if header.raw_frontmatter_value(HeaderKey::Ticket).is_some() {
        example = None;
    }
    let notes = [
        role_line(job),
        example.map(|name| say!("prompt.cite", path = name)),
    ];
    let notes: Vec<_> = notes
        .into_iter()
        .flatten()
        .chain(left_out.clone())
        .map(Some)
        .collect();
    let parts = [
        (!files.is_empty()).then(|| format!("# {}\n{files}", say!("prompt.files").text(lang))),
        (!notes.is_empty()).then(|| bullet_section(lang, &say!("prompt.before"), notes)),
        Some(request.trim_start_matches("---\n---\n").to_owned()),
        // A small model otherwise goes on writing the request.
        Some(say!("prompt.now").text(lang) + "\n"),
    ];
    Ok((
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n"),
        left_out,
    ))
}

/// Whether the file is an earlier step's answer that the request already gives whole.
fn is_quoted_in_request(job: &RunnerJob, name: &str, text: &str) -> bool {
    let is_response = matches!(
        job.workspace.classify_path(Path::new(name)),
        Some(QueuePathKind::Response { .. })
    );
    is_response
        && job.request.contains(&format!(
            "\n\n{}\n\n",
            to_blockquote(&response_for_next_step(text))
        ))
}

/// A link below an input is not followed, since it may lead out of the workspace.
fn walk_job_inputs(job: &RunnerJob) -> Result<Vec<PathBuf>, Phrase> {
    let (mut files, mut bytes) = (Vec::<PathBuf>::new(), 0);
    let walk = |path: &Path| {
        let visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
        };
        WalkDir::new(path)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(visible)
            .flatten()
    };
    for entry in job
        .inputs
        .iter()
        .flat_map(|path| walk(path))
        .filter(|entry| entry.file_type().is_file())
    {
        if files.iter().all(|known| known != entry.path()) {
            bytes += entry.metadata().map_or(0, |file| file.len());
            files.push(entry.into_path());
        }
        if files.len() > MOST_FILES || bytes > MOST_BYTES {
            return Err(say!(
                "refusal.many_inputs",
                files = MOST_FILES,
                most = MOST_BYTES >> 20
            ));
        }
    }
    Ok(files)
}

/// With its number before each line, no line of a file can pass for part of the request.
fn with_line_numbers(name: &str, text: &str) -> String {
    let mut out = format!("\n## {name}\n");
    for (number, line) in (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty())
    {
        let _ = writeln!(out, "{number}: {line}");
    }
    out
}
