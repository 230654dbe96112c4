//! The Triage screen's list of files that the engine could not read.

use std::ops::Range;
use std::path::PathBuf;

use ratatui::text::Span;

use super::render_empty_queue_or;
use crate::base::error::FileProblem;
use crate::base::phrase::{Phrase, say};
use crate::tui::detail::{Spans, TextPage};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::screen::Pane;
use crate::tui::screens::RowId;
use crate::tui::state::App;
use crate::tui::theme::Tone;

pub struct ProblemsPane;

impl Pane for ProblemsPane {
    fn name(&self) -> Phrase {
        say!("pane.problems")
    }

    fn row_count(&self, app: &App) -> usize {
        problems(app).len()
    }

    fn row_id_at(&self, app: &App, index: usize) -> Option<RowId> {
        Some(RowId::Problem(problems(app).get(index)?.path.clone()))
    }

    fn render_rows(&self, app: &App, visible: Range<usize>, _width: usize) -> Vec<Spans> {
        visible
            .filter_map(|index| self.row_id_at(app, index))
            .map(|row| problem_row(app, &row))
            .collect()
    }

    fn empty_text(&self, _app: &App) -> Phrase {
        say!("vacant.problems")
    }

    fn render_detail(&self, page: &mut TextPage, app: &App, row: &RowId) {
        render_problem(page, app, row);
    }

    fn render_empty_detail(&self, page: &mut TextPage, app: &App) {
        render_empty_queue_or(page, app, self.empty_text(app));
    }

    fn source_location(&self, app: &App, row: &RowId) -> Option<(PathBuf, usize)> {
        let problem = find_problem(app, row)?;
        Some((problem.path.clone(), problem.line.unwrap_or(1)))
    }

    fn is_alert(&self) -> bool {
        true
    }
}

fn problems(app: &App) -> &[FileProblem] {
    &app.board.engine_status.problems
}

fn find_problem<'a>(app: &'a App, row: &RowId) -> Option<&'a FileProblem> {
    let RowId::Problem(path) = row else {
        return None;
    };
    problems(app).iter().find(|problem| problem.path == *path)
}

fn problem_row(app: &App, row: &RowId) -> Spans {
    let appearance = &app.appearance;
    let Some(problem) = find_problem(app, row) else {
        return Vec::new();
    };
    let name = problem
        .path
        .file_name()
        .unwrap_or(problem.path.as_os_str())
        .to_string_lossy();
    vec![
        appearance.span("✗ ", Tone::Bad),
        Span::raw(format!("{name}  ")),
        appearance.phrase_span(&problem.cause, Tone::Muted),
    ]
}

fn render_problem(page: &mut TextPage, app: &App, row: &RowId) {
    let Some(problem) = find_problem(app, row) else {
        return page.push_phrase(&say!("sheet.mended"), Tone::Good);
    };
    page.push_title(&problem.location());
    page.push_blank_line();
    page.push_phrase_with_hint(&problem.cause, Tone::Bad);
    page.push_blank_line();
    let key = app.keymap.key_label(ConsoleCommand::Source);
    page.push_phrase(&say!("sheet.mend", key = key), Tone::Muted);
}
