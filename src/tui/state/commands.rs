//! What each command does, and when it applies.

use std::path::PathBuf;

use super::{App, ConfirmDialog, DetailTab, Overlay};
use crate::base::digest::ManifestRole;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::vocabulary::{State, Vocabulary};
use crate::document::decision::{HoldKind, LaneNotification};
use crate::engine::EngineMode;
use crate::tui::field::TextField;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::{AppEffect, ConsoleJob};
use crate::tui::screen::ScreenCommand;
use crate::tui::screens::{RowId, SCREENS};
use crate::tui::theme::Tone;

impl App {
    /// The command's name and what it does, as things stand.
    pub fn command_label(&self, command: ConsoleCommand) -> Phrase {
        if let Some(own) = self.screen_command(command) {
            return own.label;
        }
        let asks = || {
            self.holds_to_decide()
                .next()
                .is_some_and(|(_, hold)| hold.kind == HoldKind::Question)
        };
        match command {
            ConsoleCommand::Approve if asks() => say!("keys.answer"),

            ConsoleCommand::Pause if self.board.engine_status.paused => say!("keys.resume"),
            ConsoleCommand::NextPane if self.tab_cycles_parts() => ConsoleCommand::NextPart.label(),
            ConsoleCommand::Right if self.detail_focused => say!("keys.tab"),
            _ => command.label(),
        }
    }

    /// Says why a command does not apply now.
    pub fn check_available(&self, command: ConsoleCommand) -> Result<(), Phrase> {
        let need = |holds: bool, why: Phrase| if holds { Ok(()) } else { Err(why) };
        need(
            !command.needs_write_access() || self.requested_mode != EngineMode::ReadOnly,
            say!("cannot.read_only"),
        )?;
        if let Some(own) = self.screen_command(command) {
            return own.availability;
        }
        let attempt = self.selected_item().map(|item| &item.attempt);
        let ours = attempt.filter(|attempt| attempt.in_own_lane);
        let unsettled = ours.is_some_and(|attempt| {
            attempt.is_in_progress()
                || attempt.has_state(State::Queued)
                || (attempt.intake().is_some() && attempt.parsed_state().is_none())
        });
        let piece = self.detail.selected_file();
        match command {
            _ if let Some(verb) = command.verb() => self.check_verb_available(verb),
            ConsoleCommand::Undo => need(!self.undoable_items().is_empty(), say!("cannot.undo")),
            ConsoleCommand::Lesson => need(self.last_rework().is_some(), say!("cannot.lesson")),

            ConsoleCommand::Mark => need(attempt.is_some(), say!("cannot.no_attempt")),
            ConsoleCommand::DismissPast => {
                need(self.old_holds().next().is_some(), say!("cannot.no_past"))
            }
            ConsoleCommand::Source => {
                need(self.source_location().is_some(), say!("cannot.no_source"))
            }
            ConsoleCommand::Copy => need(
                piece.is_some_and(|piece| piece.text.is_some()),
                say!("cannot.no_text"),
            ),
            ConsoleCommand::Open => need(
                piece.is_some_and(|piece| piece.listed.real_path().is_some()),
                say!("cannot.no_file"),
            ),
            ConsoleCommand::Edit => {
                let held = self
                    .detail
                    .loaded
                    .as_ref()
                    .is_some_and(|reading| reading.detail.is_editable());
                let output = piece.is_some_and(|piece| {
                    piece.text.is_some() && piece.listed.role != ManifestRole::Request
                });
                need(held && output, say!("cannot.edit"))
            }
            ConsoleCommand::FollowUp => need(
                self.selected_intake()
                    .is_some_and(|intake| intake.attempt.parsed_state().is_some()),
                say!("cannot.follow_up"),
            ),
            ConsoleCommand::Suggested => {
                need(self.suggestion().is_some(), say!("cannot.suggested"))
            }
            ConsoleCommand::Cancel => need(unsettled, say!("cannot.cancel")),
            ConsoleCommand::Retry => {
                let ended = ours
                    .filter(|attempt| !attempt.is_hub_record() && attempt.action().is_none())
                    .is_some_and(|attempt| {
                        attempt.has_state(State::Failed) || attempt.has_state(State::Waiting)
                    });
                need(
                    ended && ours.is_some_and(|attempt| attempt.superseded_by.is_none()),
                    say!("cannot.retry"),
                )
            }
            ConsoleCommand::Resend => {
                let histories = attempt
                    .iter()
                    .flat_map(|attempt| [&attempt.stop_history, &attempt.result_history]);
                let failed = histories.into_iter().any(|history| {
                    matches!(
                        history.lane_notification,
                        Some((_, LaneNotification::Failed(_)))
                    )
                });
                need(failed, say!("cannot.resend"))
            }
            ConsoleCommand::Pause => need(self.has_workers(), say!("cannot.pause")),
            ConsoleCommand::Trust => need(self.needs_trust(), say!("cannot.trust")),
            _ => Ok(()),
        }
    }

    /// Returns a screen's own handling of a command, if any screen claims it at the moment.
    fn screen_command(&self, command: ConsoleCommand) -> Option<ScreenCommand> {
        SCREENS
            .iter()
            .find_map(|screen| screen.own_command(self, command))
    }

    /// Whether the console would run work here, were the workspace trusted.
    pub fn needs_trust(&self) -> bool {
        !self.trusted && self.requested_mode == EngineMode::Dispatch && self.has_workers()
    }

    /// Whether the settings give Sophie anything to run.
    pub fn has_workers(&self) -> bool {
        self.board.engine_status.config.has_workers()
    }

    /// The file and line that the editor would be opened at.
    fn source_location(&self) -> Option<(PathBuf, usize)> {
        let subject = self.detail.subject.as_ref()?;
        if !matches!(subject, RowId::Attempt(_)) {
            return self.pane.source_location(self, subject);
        }
        let evidence = self
            .detail
            .loaded
            .as_ref()?
            .evidence
            .as_ref()
            .filter(|_| self.detail.tab() == DetailTab::Evidence)?;
        let citations = &evidence.claims().get(self.detail.selected_part)?.citations;
        citations.iter().find_map(|citation| {
            Some((
                citation.path.as_ref()?.into(),
                citation.spans.first().map_or(1, |span| span.first),
            ))
        })
    }

    pub(super) fn run_command(&mut self, command: ConsoleCommand) {
        if let Err(why) = self.check_available(command) {
            return self.show_notice(why, Tone::Warn);
        }
        if let Some(own) = self.screen_command(command) {
            return (own.run)(self);
        }
        if let Some(screen) = SCREENS
            .iter()
            .find(|screen| screen.open_command() == command)
        {
            return self.open_screen(*screen);
        }
        let (item, piece) = (
            self.selected_item().cloned(),
            self.detail.selected_file().cloned().map(Box::new),
        );
        let mut job = |job: Option<ConsoleJob>| self.effects.extend(job.map(AppEffect::RunJob));
        match command {
            ConsoleCommand::Copy => job(piece.map(ConsoleJob::LoadForCopy)),
            ConsoleCommand::Open => job(piece
                .and_then(|piece| Some(ConsoleJob::OpenFile(piece.listed.real_path()?.into())))),
            ConsoleCommand::Edit => job(self
                .detail
                .loaded
                .clone()
                .zip(piece)
                .map(|(reading, piece)| ConsoleJob::LoadForEdit(reading, piece))),
            ConsoleCommand::Resend => job(item.map(ConsoleJob::Resend)),
            ConsoleCommand::Pause => job(Some(ConsoleJob::SetPaused(
                !self.board.engine_status.paused,
            ))),
            _ if let Some(verb) = command.verb() => self.open_decision_dialog(verb),
            _ if command.is_movement() => self.navigate(command),
            ConsoleCommand::NewTask => self.open_new_task_dialog(None),
            ConsoleCommand::FollowUp => self.open_new_task_dialog(self.selected_intake().cloned()),
            ConsoleCommand::Suggested => self.submit_suggestion(),
            ConsoleCommand::Lesson => self.effects.extend(
                self.last_rework()
                    .map(|(item, reason)| AppEffect::RunJob(ConsoleJob::SaveLesson(item, reason))),
            ),
            ConsoleCommand::Undo => self.start_undo(),
            ConsoleCommand::Mark => self.toggle_mark(),
            ConsoleCommand::DismissPast => self.open_dismiss_old_dialog(),
            ConsoleCommand::Source => self.effects.extend(
                self.source_location()
                    .map(|(path, line)| AppEffect::OpenInEditor(path, line)),
            ),
            ConsoleCommand::Cancel => {
                self.overlay = item.map(ConfirmDialog::cancel).map(Overlay::Confirm)
            }
            ConsoleCommand::Retry => {
                self.overlay = item.map(ConfirmDialog::retry).map(Overlay::Confirm)
            }
            ConsoleCommand::Trust => {
                self.overlay = Some(Overlay::Confirm(ConfirmDialog::trust(
                    &self.workspace_label,
                    &self.board.engine_status.config.settings,
                )))
            }
            ConsoleCommand::Zoom if self.zoomed || self.layout.panes.is_empty() => {
                self.focus_pane(self.pane)
            }
            ConsoleCommand::Zoom => (self.zoomed, self.detail_focused) = (true, true),
            ConsoleCommand::Actions => self.open_action_menu(),
            ConsoleCommand::Palette => self.open_palette(),
            ConsoleCommand::Filter => {
                self.focus_pane(self.pane);
                self.overlay = Some(Overlay::Filter(TextField::single_line(self.board.filter())));
            }
            ConsoleCommand::Help => self.overlay = Some(Overlay::Help { scroll: 0 }),
            ConsoleCommand::Back => self.go_back(),
            ConsoleCommand::Language => {
                self.appearance.lang = if self.appearance.lang == Lang::En {
                    Lang::Ko
                } else {
                    Lang::En
                };
                self.detail.needs_layout = true;
            }
            ConsoleCommand::Refresh => self.effects.push(AppEffect::Refresh),
            ConsoleCommand::Suspend => self.effects.push(AppEffect::Suspend),
            ConsoleCommand::Quit => self.effects.push(AppEffect::Quit),
            _ => {}
        }
    }

    /// Leaves one thing at a time.
    fn go_back(&mut self) {
        if self.detail_focused {
            self.focus_pane(self.pane);
        } else if !self.marks.is_empty() {
            self.marks.clear();
            self.detail.needs_layout = true;
        } else if !self.board.filter().is_empty() {
            self.set_filter("");
        } else {
            self.hints_dismissed = true;
        }
    }
}
