//! The Diff tab: an attempt beside what it was, what is marked, or what other reviewers said.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::{DetailViewBuilder, MIN_SIDE_BY_SIDE_WIDTH, TextPage, diff, markdown, report};
use crate::base::digest::ManifestRole;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::ParsedWord;
use crate::checks::attempt_detail::AttemptDetail;
use crate::queue::bundle::BundleFile;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::CompareRelation;
use crate::tui::theme::Tone;

struct AttemptComparison<'a> {
    name: Phrase,
    sides: [&'a AttemptDetail; 2],
    /// For two versions of one thing, what each is called. They are shown as a diff.
    versions: Option<[Phrase; 2]>,
}

impl DetailViewBuilder<'_> {
    pub(super) fn render_diff_tab(&mut self, now: &AttemptDetail) {
        let (app, appearance) = (self.app, &self.app.appearance);
        let Some(others) = &app.detail.comparisons else {
            return;
        };
        let related = |wanted| {
            others
                .iter()
                .filter(move |(relation, _)| *relation == wanted)
                .map(|(_, other)| &**other)
        };
        let versions = |name, then, names| AttemptComparison {
            name,
            sides: [then, now],
            versions: Some(names),
        };
        let ids = |then: &AttemptDetail| {
            [then, now].map(|detail| Phrase::verbatim(&detail.item.attempt.id))
        };
        let mut all = Vec::new();
        all.extend(app.detail.outdated_detail().map(|then| {
            versions(
                say!("compare.seen"),
                then,
                [say!("compare.then"), say!("compare.now")],
            )
        }));
        let marked: Vec<&AttemptDetail> = related(CompareRelation::Marked).collect();
        let pairs = match marked[..] {
            [one, two] if !app.marks.contains_key(&now.item.attempt.id) => vec![[one, two]],
            _ => marked.into_iter().map(|other| [other, now]).collect(),
        };
        all.extend(pairs.into_iter().map(|sides @ [one, two]| {
            let name = say!(
                "compare.marked",
                one = one.item.attempt.title(),
                two = two.item.attempt.title()
            );
            AttemptComparison {
                name,
                sides,
                versions: (one.item.attempt.goal == two.item.attempt.goal)
                    .then(|| sides.map(|side| Phrase::verbatim(&side.item.attempt.id))),
            }
        }));
        all.extend(
            related(CompareRelation::EarlierRevision)
                .map(|then| versions(say!("compare.earlier"), then, ids(then))),
        );
        all.extend(
            related(CompareRelation::OtherReviewer).map(|other| AttemptComparison {
                name: say!("compare.reviewer", who = agent_label(other)),
                sides: [now, other],
                versions: None,
            }),
        );
        if all.is_empty() {
            return self.body.push_phrase_with_hint(
                &say!(
                    "compare.nothing",
                    key = app.keymap.key_label(ConsoleCommand::Mark)
                ),
                Tone::Plain,
            );
        }
        let names = all
            .iter()
            .map(|comparison| vec![appearance.phrase_span(&comparison.name, Tone::Plain)])
            .collect();
        let selected = if all.len() > 1 {
            self.render_part_list(names)
        } else {
            0
        };
        match &all[selected] {
            AttemptComparison {
                sides,
                versions: Some(names),
                ..
            } => render_file_diffs(&mut self.body, *sides, names),
            AttemptComparison { sides, .. } => render_side_by_side(&mut self.body, *sides),
        }
        self.selected_lines = 0..self.body.lines.len();
    }
}

fn agent_label(detail: &AttemptDetail) -> &str {
    let attempt = &detail.item.attempt;
    attempt.agent().map_or(&attempt.id, |agent| agent)
}

fn render_file_diffs(page: &mut TextPage, [old, new]: [&AttemptDetail; 2], names: &[Phrase; 2]) {
    let appearance = page.appearance;
    let [minus, plus] =
        [("-", &names[0], Tone::Bad), ("+", &names[1], Tone::Good)].map(|(sign, name, tone)| {
            vec![appearance.span(format!("{sign} {}", appearance.translate(name)), tone)]
        });
    if page.width >= MIN_SIDE_BY_SIDE_WIDTH {
        let [mut left, mut right] = page.split_columns(50);
        left.push_clipped(minus);
        right.push_clipped(plus);
        page.push_columns([left, right]);
    } else {
        page.push_clipped(minus);
        page.push_clipped(plus);
    }
    let mut pairs = pair_files(old, new);
    pairs.retain(|[old, new]| old.map(|file| &file.sha256) != new.map(|file| &file.sha256));
    if pairs.is_empty() {
        page.push_phrase(&say!("compare.same"), Tone::Muted);
    }
    for pair @ [old, new] in pairs {
        page.push_section_title(&Phrase::verbatim(
            new.or(old).map_or("", |file| file.listed.file_name()),
        ));
        match pair.map(|file| file.map_or(Some(""), |file| file.text.as_deref())) {
            [Some(old), Some(new)] if old != new => diff::render_diff(page, old, new),
            _ => page.push_phrase(&say!("compare.bytes"), Tone::Warn),
        }
    }
}

/// Each file with its counterpart, the artifacts first. Revisions keep their files in different folders.
fn pair_files<'a>(
    old: &'a AttemptDetail,
    new: &'a AttemptDetail,
) -> Vec<[Option<&'a BundleFile>; 2]> {
    let mut left: Vec<&BundleFile> = old.bundle.files.iter().collect();
    let only = old.bundle.artifacts().count() == 1 && new.bundle.artifacts().count() == 1;
    let mut pairs = Vec::new();
    for file in new.bundle.files.iter().rev() {
        let named = |other: &BundleFile| {
            only || file.listed.role != ManifestRole::Artifact
                || other.listed.file_name() == file.listed.file_name()
        };
        let same = left
            .iter()
            .position(|other| other.listed.name == file.listed.name);
        let at = same.or_else(|| {
            left.iter()
                .position(|other| other.listed.role == file.listed.role && named(other))
        });
        pairs.push([at.map(|at| left.remove(at)), Some(file)]);
    }
    pairs.extend(left.into_iter().map(|file| [Some(file), None]));
    pairs
}

fn render_side_by_side(page: &mut TextPage, sides: [&AttemptDetail; 2]) {
    if page.width >= MIN_SIDE_BY_SIDE_WIDTH {
        let mut halves = page.split_columns(50);
        for (half, detail) in halves.iter_mut().zip(sides) {
            render_side(half, detail);
        }
        page.push_columns(halves);
    } else {
        for detail in sides.into_iter() {
            render_side(page, detail);
        }
    }
}

fn render_side(page: &mut TextPage, detail: &AttemptDetail) {
    let attempt = &detail.item.attempt;
    page.push_section_title(&Phrase::verbatim(agent_label(detail)));
    let verdict = attempt.verdict().map(|verdict| {
        page.appearance.span(
            page.appearance.translate(&ParsedWord::label(verdict)) + "  ",
            verdict.into(),
        )
    });
    page.push_wrapped(
        verdict
            .into_iter()
            .chain([Span::raw(attempt.title().to_owned()).bold()])
            .collect(),
    );
    page.push_blank_line();
    match detail
        .bundle
        .deliverable()
        .filter(|file| file.listed.role == ManifestRole::Artifact)
        .and_then(|file| file.text.as_ref())
    {
        Some(text) => markdown::render_markdown(page, text, &[]),
        None => report::render_page_body(
            page,
            detail,
            if attempt.response_file.is_some() {
                ManifestRole::Response
            } else {
                ManifestRole::Request
            },
        ),
    }
}
