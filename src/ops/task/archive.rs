//! Sophie's own archiver: one wiki page for each task, with its result and its log.

use std::path::{Path, PathBuf};

use super::report::state_log;
use crate::dispatch::runner::extract::stems;
use crate::gate::archive::{Flaw, Record};
use crate::hub::task::{Progress, RESULT, Task};
use crate::model::attempt::Attempt;
use crate::model::digest::Digest;
use crate::model::error::Result;
use crate::model::header::Header;
use crate::model::hold::HoldKind;
use crate::model::id::StepId;
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::plan::StepKind;
use crate::model::text::{fenced, quoted};
use crate::model::words::Vocabulary;
use crate::ops::Ops;
use crate::ops::fixes::MOST_FIXES;
use crate::ops::vault::Page;
use crate::store::bundle::Bundle;
use crate::store::wiki::{self, Filing};

const MOST_RELATED: usize = 3;

impl Ops {
    /// Brings the task's page up to date, and says what was done and checked. Nothing, if the task is not one
    /// that is filed.
    pub(super) fn file_page(&self, task: &Task, progress: Progress) -> Result<Vec<Phrase>> {
        let (contract, lang) = (&task.contract, task.contract.lang());
        // What has failed is always on record.
        let of_failure = (progress == Progress::Stopped).then_some(crate::ops::vault::LOGS);
        let Some(folder) = contract.omw_expected_paths.first().map(String::as_str).or(of_failure) else {
            return Ok(Vec::new());
        };
        let (folder, name) = wiki::page(&self.workspace, folder, &task.id)?;
        let heading = |phrase: Phrase| format!("## {}", phrase.text(lang));
        let mut parts = vec![quoted(&contract.goal)];
        // Work that is stopped, or that a review has held, may hold just what must not be spread.
        let withheld =
            task.items.iter().filter_map(|item| item.hold.as_ref()).any(|hold| hold.kind != HoldKind::Approval);
        let shown = task.latest(RESULT).map_or_else(|| task.deliverables(), |result| vec![result]);
        for work in shown.into_iter().filter(|_| !withheld && progress != Progress::Stopped) {
            let bundle = Bundle::gather(&self.workspace, work)?;
            let unapproved = work.on_result.applied().is_some_and(|made| made.what.digest != bundle.manifest.digest());
            let text = bundle.deliverable().filter(|_| !unapproved).map(|piece| self.usable_text(piece)).transpose()?;
            // They are no pages, so a link to one would be a broken link of the vault.
            let files = bundle.artifacts().filter_map(|piece| Some(format!("- `{}`", piece.file.path()?.display())));
            parts.extend([
                heading(say!("report.result")),
                text.unwrap_or_default().trim().to_owned(),
                files.collect::<Vec<_>>().join("\n"),
            ]);
        }
        parts.extend([heading(say!("report.log")), state_log(task, lang)]);
        let fields = [("task_id", task.id.to_string()), ("progress", progress.name().to_owned())].into_iter();
        let sources = contract.input_paths.iter().chain(&contract.input_urls).map(|source| ("source", source.clone()));
        let page = Page {
            title: contract.title(),
            made: task.attempts().next().map(Attempt::created).unwrap_or_default(),
            settled: matches!(progress, Progress::Done | Progress::Released | Progress::Stopped),
            tags: contract.route.iter().map(ToString::to_string).chain(contract.business_area.clone()).collect(),
            fields: fields
                .chain(contract.assigned_profile.iter().map(|agent| ("agent", agent.to_string())))
                .chain(sources)
                .collect(),
            related: self.related(task, &name),
            folder,
            name,
            lang,
            parts,
        };
        let Filing { path, spared, read_back } = self.file(&page, &self.workspace.job_dir(&task.id))?;
        let filed = read_back.map(|digest| say!("hub.read_back", page = path.display(), digest = digest.short()));
        Ok(spared.iter().map(|path| say!("hub.spared", page = path.display())).chain(filed).collect())
    }

    /// The archive gate's records of the task: that of each agent that has written the wiki, and that of its own page.
    pub(super) fn gated(&self, task: &Task) -> Vec<Record> {
        let steps = task.attempts().filter(|attempt| attempt.superseded_by.is_none() && !attempt.is_record());
        let folders = steps.map(|step| self.workspace.attempt_dir(&step.id)).chain([self.workspace.job_dir(&task.id)]);
        folders.filter_map(|folder| wiki::gated(&self.workspace, &folder)).collect()
    }

    /// For each flaw that the archive gate failed the attempt for, what is wrong and what to do about it.
    pub(super) fn archive_fixes(&self, attempt: &Attempt, lang: Lang) -> Vec<Phrase> {
        let record = wiki::gated(&self.workspace, &self.workspace.attempt_dir(&attempt.id)).filter(Record::fails);
        let flaws = record.into_iter().flat_map(|record| record.flaws).take(MOST_FIXES);
        flaws.map(|flaw| Phrase::verbatim(flaw.phrase().with_hint(lang))).collect()
    }

    /// The page of the task that it follows, its inputs in the wiki, and earlier pages on the same things.
    fn related(&self, task: &Task, name: &str) -> Vec<(PathBuf, String)> {
        let (contract, wanted) = (&task.contract, stems(&task.contract.title()));
        let is_of = |path: &Path, id: &str| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&format!("{id}.")))
        };
        let earlier = wiki::indexed(&self.workspace).into_iter().take_while(|(path, _)| !is_of(path, name));
        let closeness = |(path, title): &(PathBuf, String)| {
            let named = contract.follows.iter().any(|id| is_of(path, id))
                || contract.input_paths.iter().any(|input| Path::new(input) == path);
            if named { usize::MAX } else { stems(title).intersection(&wanted).count() }
        };
        let mut pages: Vec<_> =
            earlier.filter(|page| closeness(page) > 1 && self.workspace.abs(&page.0).is_file()).collect();
        pages.sort_by_cached_key(|page| std::cmp::Reverse(closeness(page)));
        pages.into_iter().take(MOST_RELATED).collect()
    }

    /// The response to a request for the archiver. As a task's archive step it files the task; asked on
    /// its own, it files its inputs and tidies the wiki.
    pub fn archive_by_rules(&self, attempt: &Attempt) -> Result<String> {
        let files = attempt.assignment().is_some_and(|assignment| assignment.kind == StepKind::Archive);
        let task = attempt.own_task().filter(|_| files).map(|id| self.task(id)).transpose()?;
        let lang = Lang::of(attempt.title());
        let lines = match &task {
            Some(task) => {
                let filed = self.file_page(task, Progress::Running)?;
                let gated = wiki::gated(&self.workspace, &self.workspace.job_dir(&task.id)).unwrap_or_default();
                [filed, gated.verification(), gated.flaws.iter().map(Flaw::phrase).collect()].concat()
            }
            None => [self.file_inputs(attempt, lang)?, self.tidy_wiki()?].concat(),
        };
        let lines: String = lines.iter().map(|line| format!("- {}\n", line.text(lang))).collect();
        Ok(format!("---\nstatus: done\n---\n{}\n\n{lines}", say!("hub.archiver").text(lang)))
    }

    /// Makes a page of each input that is text, unless it is one already.
    fn file_inputs(&self, attempt: &Attempt, lang: Lang) -> Result<Vec<Phrase>> {
        let inputs = attempt.asked().into_iter().flat_map(|request| &request.inputs);
        let inputs =
            inputs.filter_map(|name| self.workspace.find(name).inside()).filter(|path| !path.starts_with(wiki::ROOT));
        let file = |path: PathBuf| {
            let Ok(text) = self.workspace.text(&path) else { return Ok(say!("hub.not_filed", path = path.display())) };
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let name = format!("{}-{}", StepId::after(&stem, 1), &Digest::of(&text).short()[..6]);
            let page = Page {
                title: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                folder: Path::new(wiki::ROOT).join("sources"),
                fields: vec![("source", path.display().to_string())],
                // Its own links and headings mean nothing in the wiki.
                parts: vec![fenced("text", text.trim_end())],
                made: attempt.created(),
                settled: true,
                tags: Vec::new(),
                related: Vec::new(),
                name,
                lang,
            };
            let filed = self.file(&page, &self.workspace.work_dir(&attempt.id))?;
            Ok(say!("hub.filed_input", path = path.display(), page = filed.path.display()))
        };
        inputs.map(file).collect()
    }

    /// Indexes the pages that the index lacks, and lists what only their authors can mend.
    fn tidy_wiki(&self) -> Result<Vec<Phrase>> {
        let (mut pages, mut faults) = (Vec::new(), Vec::new());
        for path in wiki::pages(&self.workspace) {
            let Ok(text) = self.workspace.text(&path) else { continue };
            let broken = wiki::broken_links(&self.workspace, &path, &text).into_iter();
            faults
                .extend(broken.map(|target| say!("hub.broken_link", page = path.display(), target = target.display())));
            if !wiki::is_bookkeeping(&path) {
                let header = Header::parse(&text);
                faults.extend((!header.has_frontmatter()).then(|| say!("hub.no_frontmatter", page = path.display())));
                pages.push((path.clone(), header.title().unwrap_or_else(|| path.display().to_string())));
            }
        }
        let added =
            wiki::index(&self.workspace, &pages)?.into_iter().map(|page| say!("hub.indexed", page = page.display()));
        Ok([say!("hub.looked_at", n = pages.len())].into_iter().chain(added).chain(faults).collect())
    }
}
