//! Decides what the Diff tab compares an attempt with: its files as the operator first saw them, the
//! marked attempts, the project that it changed, its earlier revision, and other reviews.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::Diff;
use crate::base::digest::ManifestRole;
use crate::base::phrase::{Phrase, say};
use crate::checks::attempt_detail::AttemptDetail;
use crate::document::decision::{Comment, short_file_name};
use crate::document::header::DocumentHeader;
use crate::queue::bundle::BundleFile;
use crate::tui::message::{CompareRelation, LoadedPatch};

pub struct Comparison {
    pub name: Phrase,
    pub content: ComparisonContent,
}

pub enum ComparisonContent {
    /// Two versions of one thing. The labels name the old version and the new one.
    Diff {
        diff: Box<Diff>,
        labels: Option<[Phrase; 2]>,
    },
    /// Different pieces of work, so each is shown whole.
    SideBySide([Arc<AttemptDetail>; 2]),
}

pub struct ComparisonInputs<'a> {
    pub current: &'a Arc<AttemptDetail>,
    pub is_current_marked: bool,
    /// What the attempt has changed in a project, the latest revision's changes first.
    pub patches: &'a [LoadedPatch],
    /// The attempt as the operator saw it, if its files have changed since.
    pub outdated: Option<&'a AttemptDetail>,
    pub related: &'a [(CompareRelation, Arc<AttemptDetail>)],
}

/// Which of an attempt's files a diff is about.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// Every file that a decision covers.
    AllFiles,
    /// Only what the agent made. A request and the hub's report differ in every revision.
    Work,
}

/// A file and its counterpart. An added or a removed file has no counterpart.
struct FilePair<'a> {
    old: Option<&'a BundleFile>,
    new: Option<&'a BundleFile>,
}

impl Comparison {
    /// How many rows of the tab's list it takes: one for each file of a diff.
    pub fn part_count(&self) -> usize {
        self.diff().map_or(1, |diff| diff.files.len().max(1))
    }

    pub fn diff(&self) -> Option<&Diff> {
        match &self.content {
            ComparisonContent::Diff { diff, .. } => Some(diff),
            ComparisonContent::SideBySide(_) => None,
        }
    }
}

/// Returns the comparison that has the tab's `part`, and all the parts of that comparison.
pub fn find_part(comparisons: &[Comparison], part: usize) -> Option<(&Comparison, Range<usize>)> {
    let mut start = 0;
    for comparison in comparisons {
        let parts = start..start + comparison.part_count();
        if parts.contains(&part) {
            return Some((comparison, parts));
        }
        start = parts.end;
    }
    None
}

pub fn list_comparisons(inputs: &ComparisonInputs) -> Vec<Comparison> {
    let current = inputs.current;
    let mut comparisons = Vec::new();
    if let Some(outdated) = inputs.outdated {
        comparisons.push(Comparison {
            name: say!("compare.seen"),
            content: ComparisonContent::Diff {
                diff: diff_attempts(outdated, current, Scope::AllFiles, &[]).into(),
                labels: Some([say!("compare.then"), say!("compare.now")]),
            },
        });
    }

    let marked = inputs.related_as(CompareRelation::Marked);
    if let [left, right] = marked[..]
        && !inputs.is_current_marked
    {
        // The operator has marked two other attempts, and so means to compare those.
        comparisons.push(compare_marked(left, right));
    } else {
        comparisons.extend(marked.iter().map(|other| compare_marked(other, current)));
    }

    comparisons.extend(inputs.own_changes());
    for review in inputs.related_as(CompareRelation::OtherReviewer) {
        let attempt = &review.item.attempt;
        let who = attempt.agent().map_or(&*attempt.id, |agent| agent);
        comparisons.push(Comparison {
            name: say!("compare.reviewer", who = who),
            content: ComparisonContent::SideBySide([current.clone(), review.clone()]),
        });
    }
    comparisons
}

impl ComparisonInputs<'_> {
    fn related_as(&self, wanted: CompareRelation) -> Vec<&Arc<AttemptDetail>> {
        self.related
            .iter()
            .filter(|(relation, _)| *relation == wanted)
            .map(|(_, detail)| detail)
            .collect()
    }

    /// Returns the patches, and then the diff against the earlier revision. The comments that the
    /// earlier revision was sent back with go into whichever has their file.
    fn own_changes(&self) -> Vec<Comparison> {
        let earlier = self.related_as(CompareRelation::EarlierRevision).pop();
        let rework = earlier.and_then(|detail| detail.item.attempt.rework_decision());
        let comments = rework.map_or(&[][..], |decision| &decision.annotations.comments);
        let (mut on_project, on_files): (Vec<&Comment>, Vec<&Comment>) =
            comments.iter().partition(|comment| {
                let mut files = earlier.iter().flat_map(|detail| &detail.bundle.files);
                !self.patches.is_empty()
                    && !files.any(|file| file.listed.name == comment.passage.file)
            });

        let mut comparisons = Vec::new();
        for patch in self.patches {
            let mut diff = Diff::from_patch(&patch.name, &patch.text, &on_project);
            diff.is_cut = patch.is_cut;
            on_project.clear();
            comparisons.push(Comparison {
                name: Phrase::verbatim(&patch.name),
                content: ComparisonContent::Diff {
                    diff: diff.into(),
                    labels: None,
                },
            });
        }
        if let Some(earlier) = earlier {
            let diff = diff_attempts(earlier, self.current, Scope::Work, &on_files);
            if comparisons.is_empty() || !diff.files.is_empty() {
                comparisons.push(Comparison {
                    name: say!("compare.earlier"),
                    content: labelled_by_id(diff, earlier, self.current),
                });
            }
        }
        comparisons
    }
}

fn compare_marked(left: &Arc<AttemptDetail>, right: &Arc<AttemptDetail>) -> Comparison {
    let name = say!(
        "compare.marked",
        one = left.item.attempt.title(),
        two = right.item.attempt.title()
    );
    let content = if left.item.attempt.goal == right.item.attempt.goal {
        labelled_by_id(
            diff_attempts(left, right, Scope::AllFiles, &[]),
            left,
            right,
        )
    } else {
        ComparisonContent::SideBySide([left.clone(), right.clone()])
    };
    Comparison { name, content }
}

fn labelled_by_id(diff: Diff, old: &AttemptDetail, new: &AttemptDetail) -> ComparisonContent {
    let labels = [old, new].map(|detail| {
        let attempt = &detail.item.attempt;
        let in_task = attempt
            .hub_task()
            .and_then(|task| attempt.id.strip_prefix(&**task));
        Phrase::verbatim(in_task.map_or(&*attempt.id, |rest| rest.trim_start_matches('.')))
    });
    ComparisonContent::Diff {
        diff: diff.into(),
        labels: Some(labels),
    }
}

fn diff_attempts(
    old: &AttemptDetail,
    new: &AttemptDetail,
    scope: Scope,
    comments: &[&Comment],
) -> Diff {
    let mut diff = Diff::default();
    let mut unplaced = comments.to_vec();
    for pair in pair_files(files_in_scope(old, scope), files_in_scope(new, scope)) {
        let old_name = pair.old.map(|file| &file.listed.name);
        let own_comments: Vec<&Comment> = unplaced
            .extract_if(.., |comment| Some(&comment.passage.file) == old_name)
            .collect();
        let is_same = pair.is_same(scope);
        if let Some(file) = pair.new.or(pair.old)
            && (!is_same || !own_comments.is_empty())
        {
            diff.start_file(&file.listed.name);
            add_pair(&mut diff, &pair, scope, &own_comments);
        }
    }
    diff.unplaced_comments = unplaced.into_iter().cloned().collect();
    diff.finish()
}

fn add_pair(diff: &mut Diff, pair: &FilePair, scope: Scope, comments: &[&Comment]) {
    let texts = text_to_diff(pair.old, scope).zip(text_to_diff(pair.new, scope));
    let (old_text, new_text) = texts.unwrap_or_default();
    diff.add_texts(&old_text, &new_text, comments);

    let is_truncated = [pair.old, pair.new]
        .iter()
        .flatten()
        .any(|file| file.is_truncated);
    if let Some(file) = diff.files.last_mut() {
        if !pair.is_same(scope) && file.changes == Default::default() {
            file.note = Some(say!("compare.bytes"));
        } else if is_truncated {
            file.note = Some(say!("sheet.cut"));
        }
    }
}

impl FilePair<'_> {
    fn is_same(&self, scope: Scope) -> bool {
        match (self.old, self.new) {
            (Some(old), Some(_)) if is_header_left_out(old, scope) => {
                text_to_diff(self.old, scope) == text_to_diff(self.new, scope)
            }
            (Some(old), Some(new)) => old.sha256 == new.sha256,
            _ => false,
        }
    }
}

/// A request's or a response's header names its revision, so it always differs.
fn is_header_left_out(file: &BundleFile, scope: Scope) -> bool {
    scope == Scope::Work && file.listed.role != ManifestRole::Artifact
}

/// Returns `None` for a file that is not text. A missing file counts as empty.
fn text_to_diff(file: Option<&BundleFile>, scope: Scope) -> Option<Cow<'_, str>> {
    let Some(file) = file else {
        return Some("".into());
    };
    let text = file.markup().or(file.text.as_deref())?;
    if is_header_left_out(file, scope) {
        return Some(DocumentHeader::parse(text).answer_text().into());
    }
    Some(text.into())
}

/// Returns the artifacts first, and then the response and the request.
fn files_in_scope(detail: &AttemptDetail, scope: Scope) -> Vec<&BundleFile> {
    let bundle = &detail.bundle;
    let mut files: Vec<&BundleFile> = bundle.artifacts().collect();
    let is_of_task = detail.item.attempt.hub_task().is_some();
    if scope == Scope::AllFiles || !is_of_task || files.is_empty() {
        files.extend(bundle.file_with_role(ManifestRole::Response));
    }
    if scope == Scope::AllFiles || !is_of_task {
        files.extend(bundle.file_with_role(ManifestRole::Request));
    }
    if scope == Scope::Work {
        files.retain(|file| !file.listed.is_diff());
    }
    files
}

/// Pairs each file with its counterpart. The removed files come last.
fn pair_files<'a>(mut old: Vec<&'a BundleFile>, new: Vec<&'a BundleFile>) -> Vec<FilePair<'a>> {
    let artifact_count = |files: &[&BundleFile]| {
        let artifacts = files
            .iter()
            .filter(|file| file.listed.role == ManifestRole::Artifact);
        artifacts.count()
    };
    let one_artifact_each = artifact_count(&old) == 1 && artifact_count(&new) == 1;
    let mut pairs = Vec::new();
    for file in new {
        pairs.push(FilePair {
            old: find_counterpart(file, &old, one_artifact_each).map(|index| old.remove(index)),
            new: Some(file),
        });
    }
    for file in old {
        pairs.push(FilePair {
            old: Some(file),
            new: None,
        });
    }
    pairs
}

/// Prefers a candidate with the same path in its attempt's folder. Failing that, the same role is
/// enough, but among several artifacts the file name must match too.
fn find_counterpart(
    file: &BundleFile,
    candidates: &[&BundleFile],
    one_artifact_each: bool,
) -> Option<usize> {
    let listed = &file.listed;
    let name = short_file_name(&listed.name);
    if let Some(index) = candidates
        .iter()
        .position(|other| short_file_name(&other.listed.name) == name)
    {
        return Some(index);
    }
    let role_is_enough = one_artifact_each || listed.role != ManifestRole::Artifact;
    candidates.iter().position(|other| {
        other.listed.role == listed.role
            && (role_is_enough || other.listed.file_name() == listed.file_name())
    })
}
