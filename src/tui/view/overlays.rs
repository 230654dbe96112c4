//! The overlays: boxes that lie over the screen and take every key. This file draws the dialogs for
//! a decision, a new task and a confirmation, and the help. The command menu is in `menu`.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::Span;

use super::canvas::{Canvas, ScrollPosition, nth_row, saturating_u16, skip_columns};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::document::decision::DecisionVerb;
use crate::route::Routing;
use crate::tui::detail::{TextPage, help_lines};
use crate::tui::field::TextField;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::HitTarget;
use crate::tui::state::{
    App, CommentDialog, ConfirmDialog, DecisionDialog, MessageDialog, NewTaskDialog, Overlay,
};
use crate::tui::theme::Tone;

/// A decision on more holds than this names only the first ones.
const MAX_LISTED_HOLDS: usize = 4;
const MAX_LISTED_COMMENTS: usize = 3;
const MAX_QUOTE_LINES: usize = 2;
const MAX_PATH_CHOICES: usize = 12;
const CONFIRM_DIALOG_WIDTH: u16 = 76;
/// A dialog's top and bottom borders take a row each.
const BORDER_ROWS: u16 = 2;
/// A dialog's text lies inside its border and one more column on each side.
const TEXT_MARGIN: Margin = Margin::new(2, 1);

impl Canvas<'_> {
    pub(super) fn draw_overlay(&mut self) {
        let Some(overlay) = &self.app.overlay else {
            return;
        };
        self.add_hit_target(self.frame.buffer.area, HitTarget::OutsideOverlay);
        match overlay {
            Overlay::Decision(dialog) => self.draw_decision_dialog(dialog),
            Overlay::NewTask(dialog) => self.draw_new_task_dialog(dialog),
            Overlay::Confirm(dialog) => self.draw_confirm_dialog(dialog),
            Overlay::Menu(menu) => self.draw_menu(menu),
            Overlay::Help { scroll } => self.draw_help(*scroll),
            Overlay::Message(dialog) => self.draw_message_dialog(dialog),
            Overlay::Comment(dialog) => self.draw_comment_dialog(dialog),
            Overlay::PickPassage => self.draw_passage_labels(),
            // The footer draws these fields.
            Overlay::Filter(_) | Overlay::Search(_) => {
                self.add_hit_target(self.app.layout.footer, HitTarget::Overlay)
            }
        }
    }

    fn draw_decision_dialog(&mut self, dialog: &DecisionDialog) {
        let app = self.app;
        let mut page = dialog_page(app, app.layout.bottom_box(0));
        render_decision_targets(&mut page, app, dialog);
        for consequence in &dialog.consequences {
            page.push_phrase(consequence, Tone::Plain);
        }
        render_annotations(&mut page, app, dialog);
        if app.detail.outdated_detail().is_some() && dialog.targets.len() == 1 {
            page.push_phrase(&say!("box.outdated"), Tone::Bad);
        }
        render_note_prompt(&mut page, dialog);

        let title = match dialog.targets.len() {
            1 => dialog.title(),
            count => say!(
                "common.because",
                what = dialog.title(),
                why = say!("notice.holds", n = count)
            ),
        };
        let tone = decision_tone(dialog);
        self.draw_input_dialog(page, &title, tone, &dialog.field, dialog.field_rows);
    }

    fn draw_comment_dialog(&mut self, dialog: &CommentDialog) {
        let mut page = dialog_page(self.app, self.app.layout.bottom_box(0));
        page.push_text(
            format!("“{}”", dialog.passage.readable_quote()),
            Tone::Muted,
        );
        page.truncate(MAX_QUOTE_LINES);
        let title = say!(
            "common.because",
            what = ConsoleCommand::Comment.label(),
            why = dialog.passage.location()
        );
        self.draw_input_dialog(page, &title, Tone::Owner, &dialog.field, dialog.field_rows);
    }

    /// While the request is typed, the dialog says where it would go and why.
    fn draw_new_task_dialog(&mut self, dialog: &NewTaskDialog) {
        let app = self.app;
        let mut page = dialog_page(app, app.layout.bottom_box(0));
        match &dialog.routing {
            None if dialog.reassigns.is_some() => {
                page.push_phrase(&say!("learned.reassign_how"), Tone::Muted)
            }
            None => page.push_phrase(&say!("box.new_task"), Tone::Muted),
            Some(Err(error)) => page.push_phrase(error, Tone::Bad),
            Some(Ok(routing)) => render_routing(&mut page, app, routing, &dialog.field.text()),
        }
        for line in &dialog.reading {
            page.push_phrase(line, Tone::Plain);
        }
        if !dialog.inputs.is_empty() {
            let paths: Vec<_> = dialog
                .inputs
                .iter()
                .map(|path| path.to_string_lossy())
                .collect();
            page.push_labelled(&say!("label.inputs"), paths.join(", "));
        }

        let title = match &dialog.follow_up_of {
            Some(intake) => say!(
                "common.because",
                what = ConsoleCommand::FollowUp.label(),
                why = intake.attempt.title()
            ),
            None if let Some(intake) = &dialog.reassigns => {
                say!(
                    "common.because",
                    what = ConsoleCommand::Reassign.label(),
                    why = intake.attempt.title()
                )
            }
            None => ConsoleCommand::NewTask.label(),
        };
        self.draw_input_dialog(page, &title, Tone::Accent, &dialog.field, dialog.field_rows);
    }

    fn draw_message_dialog(&mut self, dialog: &MessageDialog) {
        let mut page = dialog_page(self.app, self.app.layout.bottom_box(0));
        if dialog.is_for_next_revision {
            page.push_phrase(&say!("live.box_next"), Tone::Warn);
        } else {
            page.push_phrase(&say!("live.box_message"), Tone::Muted);
        }
        let title = say!(
            "common.because",
            what = ConsoleCommand::Say.label(),
            why = dialog.item.attempt.title()
        );
        self.draw_input_dialog(page, &title, Tone::Accent, &dialog.field, dialog.field_rows);
    }

    fn draw_confirm_dialog(&mut self, dialog: &ConfirmDialog) {
        let layout = &self.app.layout;
        let mut page = dialog_page(self.app, layout.centred_box(CONFIRM_DIALOG_WIDTH, 0));
        for line in &dialog.lines {
            page.push_phrase(line, Tone::Plain);
        }
        let max_lines = usize::from(layout.body.height.saturating_sub(BORDER_ROWS));
        if page.lines.len() > max_lines {
            // The warning may wrap onto a second line.
            page.truncate(max_lines.saturating_sub(2));
            page.push_phrase(&say!("confirm.more"), Tone::Warn);
        }

        let height = saturating_u16(page.lines.len()) + BORDER_ROWS;
        let area = layout.centred_box(CONFIRM_DIALOG_WIDTH, height);
        let inner = self.draw_dialog_frame(area, &dialog.title, Tone::Warn);
        self.draw_lines(inner, &page.lines);
    }

    fn draw_help(&mut self, first_visible: usize) {
        let app = self.app;
        let area = app.layout.body;
        let inner = self.draw_dialog_frame(area, &ConsoleCommand::Help.label(), Tone::Accent);
        let lines = help_lines(&app.appearance, &app.keymap, inner.width.into());
        self.draw_lines(inner, lines.get(first_visible..).unwrap_or_default());

        let scroll = ScrollPosition {
            first_visible,
            visible_rows: inner.height.into(),
            total_rows: lines.len(),
        };
        self.draw_scrollbar(area, scroll, Tone::Accent);
    }

    /// Draws a box at the foot of the screen, with `page` above a text field. The field gets the
    /// rows that it wants, up to a quarter of the body.
    fn draw_input_dialog(
        &mut self,
        mut page: TextPage,
        title: &Phrase,
        tone: Tone,
        field: &TextField,
        wanted_field_rows: u16,
    ) {
        if let Some(choices) = &self.app.completion.choices {
            render_path_choices(&mut page, choices);
        }
        let layout = &self.app.layout;
        let field_rows = wanted_field_rows.clamp(1, (layout.body.height / 4).max(1));
        page.truncate(
            layout
                .body
                .height
                .saturating_sub(field_rows + BORDER_ROWS)
                .into(),
        );

        let height = saturating_u16(page.lines.len()) + field_rows + BORDER_ROWS;
        let inner = self.draw_dialog_frame(layout.bottom_box(height), title, tone);
        self.draw_lines(inner, &page.lines);

        let field_area = Rect {
            height: field_rows,
            ..nth_row(inner, page.lines.len())
        };
        self.draw_span(field_area, self.app.appearance.span(">", tone).bold());
        self.frame.cursor = field.draw(skip_columns(field_area, 2), &mut self.frame.buffer);
    }

    /// Draws an empty box with a title, and returns the room inside it.
    pub(super) fn draw_dialog_frame(&mut self, area: Rect, title: &Phrase, tone: Tone) -> Rect {
        let appearance = &self.app.appearance;
        self.clear(area);
        self.add_hit_target(area, HitTarget::Overlay);
        let title_area = self.draw_border(area, tone);
        let title = format!(" {} ", appearance.translate(title));
        self.draw_span(title_area, appearance.span(title, tone).bold());
        area.inner(TEXT_MARGIN)
    }
}

/// Returns an empty page for the text of a dialog that is as wide as `area`.
fn dialog_page(app: &App, area: Rect) -> TextPage<'_> {
    let width = area.width.saturating_sub(2 * TEXT_MARGIN.horizontal);
    TextPage::new(&app.appearance, width.into())
}

fn render_decision_targets(page: &mut TextPage, app: &App, dialog: &DecisionDialog) {
    for target in dialog.targets.iter().take(MAX_LISTED_HOLDS) {
        let attempt = &target.item.attempt;
        let action = match target.hold.action() {
            Some(action) if dialog.verb == DecisionVerb::Approve && dialog.targets.len() > 1 => {
                format!("→ {} ", action.name)
            }
            _ => String::new(),
        };
        page.push_clipped(vec![
            page.appearance.span(action, Tone::Accent),
            Span::raw(app.board.title_of(attempt).to_owned()).bold(),
            page.appearance
                .span(format!("  {}", attempt.id), Tone::Muted),
        ]);
    }
    let unlisted = dialog.targets.len().saturating_sub(MAX_LISTED_HOLDS);
    if unlisted > 0 {
        page.push_phrase(&say!("box.more", n = unlisted), Tone::Plain);
    }
}

/// Says what becomes of the comments, and warns of each wrong claim that an approval would pass over.
fn render_annotations(page: &mut TextPage, app: &App, dialog: &DecisionDialog) {
    let appearance = page.appearance;
    let annotations = dialog.targets.iter().map(|target| &target.annotations);
    let comments: Vec<_> = annotations
        .clone()
        .flat_map(|noted| &noted.comments)
        .collect();
    if !comments.is_empty() && !dialog.verb.sends_comments() {
        page.push_phrase(&say!("box.comments_stay", n = comments.len()), Tone::Warn);
    } else if !comments.is_empty() {
        page.push_phrase(&say!("box.comments_go", n = comments.len()), Tone::Plain);
        for comment in comments.iter().take(MAX_LISTED_COMMENTS) {
            page.push_clipped(vec![
                appearance.span(format!("✎ {}", comment.text), Tone::Owner),
                appearance.span(
                    format!("  “{}”", comment.passage.readable_quote()),
                    Tone::Muted,
                ),
            ]);
        }
    }

    let unseen: Vec<_> = annotations.flat_map(|noted| &noted.unseen_wrong).collect();
    if dialog.verb == DecisionVerb::Approve && !unseen.is_empty() {
        let key = app.keymap.key_label(ConsoleCommand::Accept);
        page.push_phrase(
            &say!("box.unseen_wrong", n = unseen.len(), key = key),
            Tone::Bad,
        );
        for claim in unseen.iter().take(MAX_LISTED_COMMENTS) {
            page.push_clipped(vec![
                appearance.span(format!("✗ {}", claim.readable_quote()), Tone::Bad),
            ]);
        }
    }
}

/// Lists the paths that Tab could complete to, by their last parts.
fn render_path_choices(page: &mut TextPage, paths: &[String]) {
    if paths.is_empty() {
        return page.push_phrase(&say!("box.no_path"), Tone::Warn);
    }
    let mut names = Vec::new();
    for path in paths.iter().take(MAX_PATH_CHOICES) {
        let name_start = path
            .trim_end_matches('/')
            .rfind('/')
            .map_or(0, |slash| slash + 1);
        names.push(path[name_start..].to_owned());
    }
    if paths.len() > MAX_PATH_CHOICES {
        let more = say!("box.more", n = paths.len() - MAX_PATH_CHOICES);
        names.push(page.appearance.translate(&more));
    }
    page.push_text(names.join("  "), Tone::Accent);
}

/// Says what to type in the decision's field.
fn render_note_prompt(page: &mut TextPage, dialog: &DecisionDialog) {
    if dialog.note_missing {
        page.push_phrase(&say!("box.lacks_note"), Tone::Bad);
    } else if dialog.verb == DecisionVerb::Answer {
        page.push_phrase(&say!("box.answer"), Tone::Muted);
    } else if dialog.needs_note() {
        page.push_phrase(&say!("box.reason"), Tone::Muted);
    } else {
        page.push_phrase(&say!("box.note"), Tone::Muted);
    }
}

fn decision_tone(dialog: &DecisionDialog) -> Tone {
    let is_override = dialog.title() != dialog.verb.label();
    if is_override {
        return Tone::Bad;
    }
    match dialog.verb {
        DecisionVerb::Approve | DecisionVerb::Answer => Tone::Good,
        DecisionVerb::Escalate => Tone::Owner,
        DecisionVerb::Rework | DecisionVerb::Reject | DecisionVerb::Dismiss => Tone::Warn,
    }
}

/// Writes which agents would take `request` and why, and the guards that would hold it.
fn render_routing(page: &mut TextPage, app: &App, routing: &Routing, request: &str) {
    let appearance = page.appearance;
    let destination = match &routing.target {
        None => appearance.phrase_span(&say!("box.will_ask"), Tone::Warn),
        Some(target) => {
            let mut agents: Vec<&str> = vec![&target.name];
            // A question goes only to the first agent of a route.
            if !app.board.engine_status.config.router().is_question(request) {
                agents.extend(target.later_agents.iter().map(|name| &**name));
            }
            appearance.span(format!("→ {}", agents.join(" → ")), Tone::Good)
        }
    };
    page.push_wrapped(vec![destination.bold()]);
    page.push_phrase(&routing.reason, Tone::Muted);
    for guard in &routing.guards {
        page.push_bullet("!", Tone::Warn, &guard.phrase());
    }
}
