//! The Diff tab. It compares an attempt with its files as the operator first saw them, with the
//! marked attempts, with its earlier revisions, and with what other reviewers said.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::diff::render_diff;
use super::report::{deliverable_artifact, render_request, render_response};
use super::{DetailViewBuilder, MIN_SIDE_BY_SIDE_WIDTH, TextPage, render_markdown};
use crate::base::digest::ManifestRole;
use crate::base::phrase::{Phrase, say};
use crate::checks::attempt_detail::AttemptDetail;
use crate::queue::bundle::BundleFile;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::CompareRelation;
use crate::tui::state::App;
use crate::tui::theme::Tone;

struct Comparison<'a> {
    name: Phrase,
    left: &'a AttemptDetail,
    right: &'a AttemptDetail,
    layout: ComparisonLayout,
}

enum ComparisonLayout {
    /// The attempts are two versions of one thing, so their files are diffed. The labels name the
    /// old version and the new one.
    Diff { labels: [Phrase; 2] },
    /// The attempts are different pieces of work, so each is shown whole.
    SideBySide,
}

/// A file and its counterpart. An added or a removed file has no counterpart.
struct FilePair<'a> {
    old: Option<&'a BundleFile>,
    new: Option<&'a BundleFile>,
}

impl DetailViewBuilder<'_> {
    pub(super) fn render_diff_tab(&mut self, current: &AttemptDetail) {
        let app = self.app;
        let is_loading = app.detail.comparisons.is_none();
        if is_loading {
            return;
        }
        let comparisons = list_comparisons(app, current);
        if comparisons.is_empty() {
            let key = app.keymap.key_label(ConsoleCommand::Mark);
            self.body
                .push_phrase_with_hint(&say!("compare.nothing", key = key), Tone::Plain);
            return;
        }

        let mut selected = 0;
        if comparisons.len() > 1 {
            let rows = comparisons
                .iter()
                .map(|comparison| vec![app.appearance.phrase_span(&comparison.name, Tone::Plain)])
                .collect();
            selected = self.render_part_list(rows);
        }
        let Comparison {
            left,
            right,
            layout,
            ..
        } = &comparisons[selected];
        match layout {
            ComparisonLayout::Diff { labels } => {
                render_version_labels(&mut self.body, labels);
                render_file_diffs(&mut self.body, left, right);
            }
            ComparisonLayout::SideBySide => render_side_by_side(&mut self.body, left, right),
        }
        self.selected_lines = 0..self.body.lines.len();
    }
}

fn list_comparisons<'a>(app: &'a App, current: &'a AttemptDetail) -> Vec<Comparison<'a>> {
    let mut comparisons = Vec::new();
    if let Some(outdated) = app.detail.outdated_detail() {
        comparisons.push(Comparison {
            name: say!("compare.seen"),
            left: outdated,
            right: current,
            layout: ComparisonLayout::Diff {
                labels: [say!("compare.then"), say!("compare.now")],
            },
        });
    }

    let marked = related_attempts(app, CompareRelation::Marked);
    if let [left, right] = marked[..]
        && !app.marks.contains_key(&current.item.attempt.id)
    {
        // The operator has marked two other attempts, and so means to compare those.
        comparisons.push(compare_marked(left, right));
    } else {
        for other in marked {
            comparisons.push(compare_marked(other, current));
        }
    }

    for earlier in related_attempts(app, CompareRelation::EarlierRevision) {
        comparisons.push(Comparison {
            name: say!("compare.earlier"),
            left: earlier,
            right: current,
            layout: diff_labelled_by_id(earlier, current),
        });
    }
    for review in related_attempts(app, CompareRelation::OtherReviewer) {
        comparisons.push(Comparison {
            name: say!("compare.reviewer", who = agent_label(review)),
            left: current,
            right: review,
            layout: ComparisonLayout::SideBySide,
        });
    }
    comparisons
}

fn related_attempts(app: &App, wanted: CompareRelation) -> Vec<&AttemptDetail> {
    let related = app.detail.comparisons.as_deref().unwrap_or_default();
    related
        .iter()
        .filter(|(relation, _)| *relation == wanted)
        .map(|(_, detail)| detail.as_ref())
        .collect()
}

fn compare_marked<'a>(left: &'a AttemptDetail, right: &'a AttemptDetail) -> Comparison<'a> {
    let name = say!(
        "compare.marked",
        one = left.item.attempt.title(),
        two = right.item.attempt.title()
    );
    let layout = if left.item.attempt.goal == right.item.attempt.goal {
        diff_labelled_by_id(left, right)
    } else {
        ComparisonLayout::SideBySide
    };
    Comparison {
        name,
        left,
        right,
        layout,
    }
}

fn diff_labelled_by_id(old: &AttemptDetail, new: &AttemptDetail) -> ComparisonLayout {
    let labels = [old, new].map(|detail| Phrase::verbatim(&detail.item.attempt.id));
    ComparisonLayout::Diff { labels }
}

/// Returns the name of an attempt's agent, or its id if it has no agent.
fn agent_label(detail: &AttemptDetail) -> &str {
    let attempt = &detail.item.attempt;
    match attempt.agent() {
        Some(agent) => agent,
        None => &attempt.id,
    }
}

fn render_version_labels(page: &mut TextPage, [old, new]: &[Phrase; 2]) {
    let appearance = page.appearance;
    let old = vec![appearance.span(format!("- {}", appearance.translate(old)), Tone::Bad)];
    let new = vec![appearance.span(format!("+ {}", appearance.translate(new)), Tone::Good)];
    if page.width >= MIN_SIDE_BY_SIDE_WIDTH {
        let [mut left, mut right] = page.split_columns(50);
        left.push_clipped(old);
        right.push_clipped(new);
        page.push_columns([left, right]);
    } else {
        page.push_clipped(old);
        page.push_clipped(new);
    }
}

fn render_file_diffs(page: &mut TextPage, old: &AttemptDetail, new: &AttemptDetail) {
    let mut pairs = pair_files(old, new);
    pairs.retain(|pair| pair.old.map(|file| &file.sha256) != pair.new.map(|file| &file.sha256));
    if pairs.is_empty() {
        page.push_phrase(&say!("compare.same"), Tone::Muted);
    }

    for pair in pairs {
        let name = pair
            .new
            .or(pair.old)
            .map_or("", |file| file.listed.file_name());
        page.push_section_title(&Phrase::verbatim(name));
        if let Some(old_text) = text_to_diff(pair.old)
            && let Some(new_text) = text_to_diff(pair.new)
            && old_text != new_text
        {
            render_diff(page, old_text, new_text);
        } else {
            page.push_phrase(&say!("compare.bytes"), Tone::Warn);
        }
    }
}

/// Returns `None` for a file that is not text. A missing file counts as empty.
fn text_to_diff(file: Option<&BundleFile>) -> Option<&str> {
    match file {
        Some(file) => file.markup().or(file.text.as_deref()),
        None => Some(""),
    }
}

/// Pairs each file with its counterpart. The artifacts come first, and the removed files last.
fn pair_files<'a>(old: &'a AttemptDetail, new: &'a AttemptDetail) -> Vec<FilePair<'a>> {
    let one_artifact_each =
        old.bundle.artifacts().count() == 1 && new.bundle.artifacts().count() == 1;
    let mut unpaired: Vec<&BundleFile> = old.bundle.files.iter().collect();
    let mut pairs = Vec::new();
    for file in new.bundle.files.iter().rev() {
        let mut pair = FilePair {
            old: None,
            new: Some(file),
        };
        if let Some(index) = find_counterpart(file, &unpaired, one_artifact_each) {
            pair.old = Some(unpaired.remove(index));
        }
        pairs.push(pair);
    }
    for file in unpaired {
        pairs.push(FilePair {
            old: Some(file),
            new: None,
        });
    }
    pairs
}

/// Prefers a candidate with the same path. Revisions keep their files in different folders, so the
/// same role is enough otherwise. Among several artifacts, the file name must match too.
fn find_counterpart(
    file: &BundleFile,
    candidates: &[&BundleFile],
    one_artifact_each: bool,
) -> Option<usize> {
    let listed = &file.listed;
    if let Some(index) = candidates
        .iter()
        .position(|other| other.listed.name == listed.name)
    {
        return Some(index);
    }
    let role_is_enough = one_artifact_each || listed.role != ManifestRole::Artifact;
    candidates.iter().position(|other| {
        other.listed.role == listed.role
            && (role_is_enough || other.listed.file_name() == listed.file_name())
    })
}

fn render_side_by_side(page: &mut TextPage, left: &AttemptDetail, right: &AttemptDetail) {
    if page.width >= MIN_SIDE_BY_SIDE_WIDTH {
        let [mut left_page, mut right_page] = page.split_columns(50);
        render_side(&mut left_page, left);
        render_side(&mut right_page, right);
        page.push_columns([left_page, right_page]);
    } else {
        render_side(page, left);
        render_side(page, right);
    }
}

/// Writes an attempt's agent, verdict and title, and then the best text that it has: the
/// deliverable, the response or the request.
fn render_side(page: &mut TextPage, detail: &AttemptDetail) {
    let appearance = page.appearance;
    let attempt = &detail.item.attempt;
    page.push_section_title(&Phrase::verbatim(agent_label(detail)));

    let mut title = Vec::new();
    if let Some((verdict, label)) = attempt.verdict().zip(attempt.verdict_label()) {
        let label = appearance.translate(&label);
        title.push(appearance.span(label + "  ", verdict.into()));
    }
    title.push(Span::raw(attempt.title().to_owned()).bold());
    page.push_wrapped(title);
    page.push_blank_line();

    if let Some(file) = deliverable_artifact(detail)
        && let Some(text) = &file.text
    {
        render_markdown(page, text, &[]);
    } else if attempt.response_file.is_some() {
        render_response(page, detail);
    } else {
        render_request(page, detail);
    }
}
