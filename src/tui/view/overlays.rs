//! The boxes that take the keys: a decision, a confirmation, a menu, and help.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::Span;

use super::{Canvas, nth_row, skip_columns};
use crate::base::phrase::{Phrase, say};
use crate::base::text::fit_to_width;
use crate::base::vocabulary::Vocabulary;
use crate::document::decision::DecisionVerb;
use crate::tui::detail::{self, TextPage};
use crate::tui::field::TextField;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::HitTarget;
use crate::tui::state::{CommandMenu, ConfirmDialog, DecisionDialog, NewTaskDialog, Overlay};
use crate::tui::theme::Tone;

/// A decision on more holds than this names only the first ones.
const MAX_LISTED_HOLDS: usize = 4;

fn to_height(count: usize) -> u16 {
    u16::try_from(count).unwrap_or(u16::MAX)
}

impl Canvas<'_> {
    pub(super) fn draw_overlay(&mut self) {
        let Some(overlay) = &self.app.overlay else {
            return;
        };
        self.add_hit_target(self.frame.buffer.area, HitTarget::OutsideOverlay);
        match overlay {
            Overlay::Decision(decision) => self.draw_decision_dialog(decision),
            Overlay::NewTask(new) => self.draw_new_task_dialog(new),
            Overlay::Confirm(confirm) => self.draw_confirm_dialog(confirm),
            Overlay::Menu(menu) => self.draw_menu(menu),
            Overlay::Help { scroll } => self.draw_help(*scroll),
            Overlay::Filter(_) => self.add_hit_target(self.app.layout.footer, HitTarget::Overlay),
        }
    }

    /// Draws an empty box, and returns the room inside it.
    fn draw_dialog_frame(&mut self, area: Rect, title: &Phrase, tone: Tone) -> Rect {
        self.clear(area);
        self.add_hit_target(area, HitTarget::Overlay);
        let top = self.draw_border(area, tone);
        self.draw_spans(
            top,
            vec![
                self.app
                    .appearance
                    .span(format!(" {} ", self.app.appearance.translate(title)), tone)
                    .bold(),
            ],
        );
        area.inner(Margin::new(2, 1))
    }

    fn draw_decision_dialog(&mut self, decision: &DecisionDialog) {
        let (appearance, layout) = (&self.app.appearance, &self.app.layout);
        let mut page = TextPage::new(
            appearance,
            layout.bottom_box(0).width.saturating_sub(4).into(),
        );
        for target in decision.targets.iter().take(MAX_LISTED_HOLDS) {
            let attempt = &target.item.attempt;
            page.push_clipped(vec![
                Span::raw(attempt.title().to_owned()).bold(),
                appearance.span(format!("  {}", attempt.id), Tone::Muted),
            ]);
        }
        if decision.targets.len() > MAX_LISTED_HOLDS {
            page.push_phrase(
                &say!("box.more", n = decision.targets.len() - MAX_LISTED_HOLDS),
                Tone::Plain,
            );
        }
        for effect in decision.consequences.iter() {
            page.push_phrase(effect, Tone::Plain);
        }
        if self.app.detail.outdated_detail().is_some() && decision.targets.len() == 1 {
            page.push_phrase(&say!("box.outdated"), Tone::Bad);
        }
        match () {
            () if decision.note_missing => page.push_phrase(&say!("box.lacks_note"), Tone::Bad),
            () if decision.verb == DecisionVerb::Answer => {
                page.push_phrase(&say!("box.answer"), Tone::Muted)
            }
            () if decision.needs_note() => page.push_phrase(&say!("box.reason"), Tone::Muted),
            () => page.push_phrase(&say!("box.note"), Tone::Muted),
        }
        let tone = match decision.verb {
            _ if decision.title() != decision.verb.label() => Tone::Bad,
            DecisionVerb::Approve | DecisionVerb::Answer => Tone::Good,
            DecisionVerb::Escalate => Tone::Owner,
            DecisionVerb::Rework | DecisionVerb::Reject | DecisionVerb::Dismiss => Tone::Warn,
        };
        let title = match decision.targets.len() {
            1 => decision.title(),
            n => say!(
                "common.because",
                what = decision.title(),
                why = say!("notice.holds", n = n)
            ),
        };
        self.draw_input_dialog(page, &title, tone, &decision.field, decision.field_rows);
    }

    /// A box at the foot of the screen: some lines, and under them a field that needs `wanted` rows.
    fn draw_input_dialog(
        &mut self,
        mut page: TextPage,
        title: &Phrase,
        tone: Tone,
        field: &TextField,
        wanted: u16,
    ) {
        let layout = &self.app.layout;
        let height = wanted.clamp(1, (layout.body.height / 4).max(1));
        page.truncate(layout.body.height.saturating_sub(height + 2).into());
        let inner = self.draw_dialog_frame(
            layout.bottom_box(to_height(page.lines.len()) + height + 2),
            title,
            tone,
        );
        self.draw_lines(inner, &page.lines);
        let area = Rect {
            height,
            ..nth_row(inner, page.lines.len())
        };
        self.draw_spans(area, vec![self.app.appearance.span(">", tone).bold()]);
        self.frame.cursor = field.draw(skip_columns(area, 2), &mut self.frame.buffer);
    }

    /// It says, as the request is typed, where it would go and why.
    fn draw_new_task_dialog(&mut self, new: &NewTaskDialog) {
        let appearance = &self.app.appearance;
        let mut page = TextPage::new(
            appearance,
            self.app.layout.bottom_box(0).width.saturating_sub(4).into(),
        );
        match &new.routing {
            None => page.push_phrase(&say!("box.new_task"), Tone::Muted),
            Some(Err(why)) => page.push_phrase(why, Tone::Bad),
            Some(Ok(routing)) => {
                let chain = routing
                    .target
                    .iter()
                    .flat_map(|target| [&target.name].into_iter().chain(&target.later_agents));
                let asks = self
                    .app
                    .board
                    .engine_status
                    .config
                    .router()
                    .is_question(&new.field.text());
                let chain: Vec<&str> = chain
                    .take(if asks { 1 } else { usize::MAX })
                    .map(|name| &**name)
                    .collect();
                let goes = if chain.is_empty() {
                    appearance.phrase_span(&say!("box.will_ask"), Tone::Warn)
                } else {
                    appearance.span(format!("→ {}", chain.join(" → ")), Tone::Good)
                };
                page.push_wrapped(vec![goes.bold()]);
                page.push_phrase(&routing.reason, Tone::Muted);
                for guard in routing.guards.iter() {
                    page.push_bullet("!", Tone::Warn, &guard.phrase());
                }
            }
        }
        if !new.inputs.is_empty() {
            page.push_labelled(
                &say!("label.inputs"),
                new.inputs
                    .iter()
                    .map(|path| path.display().to_string())
                    .collect::<Vec<_>>()
                    .join(", "),
            );
        }
        let follows = new.follow_up_of.as_ref().map(|intake| {
            say!(
                "common.because",
                what = ConsoleCommand::FollowUp.label(),
                why = intake.attempt.title()
            )
        });
        self.draw_input_dialog(
            page,
            &follows.unwrap_or(ConsoleCommand::NewTask.label()),
            Tone::Accent,
            &new.field,
            new.field_rows,
        );
    }

    fn draw_confirm_dialog(&mut self, confirm: &ConfirmDialog) {
        let layout = &self.app.layout;
        let mut page = TextPage::new(
            &self.app.appearance,
            layout.centred_box(76, 0).width.saturating_sub(4).into(),
        );
        for line in confirm.lines.iter() {
            page.push_phrase(line, Tone::Plain);
        }
        let most = usize::from(layout.body.height.saturating_sub(2));
        if page.lines.len() > most {
            page.truncate(most.saturating_sub(2));
            page.push_phrase(&say!("confirm.more"), Tone::Warn);
        }
        let inner = self.draw_dialog_frame(
            layout.centred_box(76, to_height(page.lines.len()) + 2),
            &confirm.title,
            Tone::Warn,
        );
        self.draw_lines(inner, &page.lines);
    }

    fn draw_menu(&mut self, menu: &CommandMenu) {
        let (app, appearance) = (self.app, &self.app.appearance);
        let (title, height) = match (&menu.query, app.selected_item()) {
            (Some(_), _) => (ConsoleCommand::Palette.label(), 18),
            (None, item) => (
                item.map_or(ConsoleCommand::Actions.label(), |item| {
                    Phrase::verbatim(item.attempt.title())
                }),
                to_height(menu.choices.len()) + 2,
            ),
        };
        let area = app
            .layout
            .centred_box((app.layout.body.width / 3 * 2).clamp(76, 96), height);
        let mut inner = self.draw_dialog_frame(area, &title, Tone::Accent);
        if let Some(query) = &menu.query {
            self.draw_spans(inner, vec![appearance.span(":", Tone::Accent).bold()]);
            self.frame.cursor =
                query.draw(skip_columns(nth_row(inner, 0), 2), &mut self.frame.buffer);
            (inner.y, inner.height) = (inner.y + 1, inner.height.saturating_sub(1));
        }
        if menu.choices.is_empty() {
            self.draw_spans(
                inner,
                vec![appearance.phrase_span(&say!("notice.no_command"), Tone::Muted)],
            );
        }
        let top = (menu.index + 1).saturating_sub(inner.height.into());
        for ((index, command), line) in menu.choices.iter().enumerate().skip(top).zip(inner.rows())
        {
            let (name, applies) = (app.command_label(*command), app.check_available(*command));
            let digit = if menu.query.is_none() && index < 9 {
                (index + 1).to_string()
            } else {
                String::new()
            };
            let about = applies.as_ref().map_or_else(
                |why| appearance.translate(why),
                |()| name.hint(appearance.lang).unwrap_or_default(),
            );
            let spans = vec![
                appearance.span(if index == menu.index { "▸" } else { " " }, Tone::Accent),
                appearance.span(fit_to_width(&digit, 2), Tone::Muted),
                appearance.span(
                    fit_to_width(&appearance.translate(&name), 15),
                    if applies.is_ok() {
                        Tone::Plain
                    } else {
                        Tone::Muted
                    },
                ),
                appearance
                    .span(
                        fit_to_width(&app.keymap.key_label(*command), 7),
                        Tone::Accent,
                    )
                    .bold(),
                appearance.span(about, Tone::Muted),
            ];
            let line = line.outer(Margin::new(1, 0));
            self.draw_spans(line, spans);
            if index == menu.index {
                self.frame
                    .buffer
                    .set_style(line, appearance.selection_style());
            }
            self.add_hit_target(line, HitTarget::MenuChoice(index));
        }
        self.draw_scrollbar(
            area,
            top,
            inner.height.into(),
            menu.choices.len(),
            Tone::Accent,
        );
    }

    fn draw_help(&mut self, scroll: usize) {
        let app = self.app;
        let inner =
            self.draw_dialog_frame(app.layout.body, &ConsoleCommand::Help.label(), Tone::Accent);
        let lines = detail::help_lines(&app.appearance, &app.keymap, inner.width.into());
        self.draw_lines(inner, lines.get(scroll..).unwrap_or_default());
        self.draw_scrollbar(
            app.layout.body,
            scroll,
            inner.height.into(),
            lines.len(),
            Tone::Accent,
        );
    }
}
