//! What each command does, and when it applies.

use std::cmp::Reverse;
use std::path::PathBuf;

use super::search::SearchStep;
use super::{App, ConfirmDialog, Overlay};
use crate::base::digest::ManifestRole;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::vocabulary::{State, Vocabulary};
use crate::document::decision::DecisionVerb;
use crate::document::decision::{HoldKind, LaneNotification};
use crate::engine::EngineMode;
use crate::evidence::ClaimMark;
use crate::queue::attempt::Attempt;
use crate::queue::project_files::LeftChanges;
use crate::source::DocumentKind;
use crate::tui::field::TextField;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::{AppEffect, ConsoleJob};
use crate::tui::screen::ScreenCommand;
use crate::tui::screens::{RowId, SCREENS};
use crate::tui::theme::Tone;

impl App {
    /// Returns a command's label, which can depend on the selection and the focus.
    pub fn command_label(&self, command: ConsoleCommand) -> Phrase {
        if let Some(own) = self.screen_command(command) {
            return own.label;
        }
        match command {
            ConsoleCommand::Approve if self.is_deciding_question() => say!("keys.answer"),
            ConsoleCommand::Pause if self.board.engine_status.paused => say!("keys.resume"),
            ConsoleCommand::NextPane if self.tab_cycles_parts() => ConsoleCommand::NextPart.label(),
            ConsoleCommand::NewTask if self.is_searching() => say!("keys.next_match"),
            ConsoleCommand::Filter if self.detail_focused && self.selected_item().is_some() => {
                say!("keys.search")
            }
            ConsoleCommand::NextDoubt if self.detail.view.window.is_some() => {
                say!("keys.next_hunk")
            }
            ConsoleCommand::NextPart if self.detail.view.window.is_some() => say!("keys.next_file"),
            ConsoleCommand::Right if self.detail_focused => say!("keys.tab"),
            _ => command.label(),
        }
    }

    /// While the detail is being searched, the New task key goes to the next match, as in a pager.
    pub fn is_searching(&self) -> bool {
        self.detail_focused && self.detail.search.is_some()
    }

    fn is_deciding_question(&self) -> bool {
        let first = self.holds_to_decide().next();
        first.is_some_and(|(_, hold)| hold.kind == HoldKind::Question)
    }

    fn is_deciding_permissions(&self) -> bool {
        let mut holds = self.holds_to_decide().peekable();
        holds.peek().is_some() && holds.all(|(item, _)| item.attempt.permission().is_some())
    }

    /// Returns an error that says why a command does not apply at the moment.
    pub fn check_available(&self, command: ConsoleCommand) -> Result<(), Phrase> {
        use ConsoleCommand::*;
        if command.needs_write_access() && self.requested_mode == EngineMode::ReadOnly {
            return Err(say!("cannot.read_only"));
        }
        if let Some(own) = self.screen_command(command) {
            return own.availability;
        }
        if let Some(verb) = command.verb() {
            return self.check_verb_available(verb);
        }

        let attempt = self.selected_item().map(|item| &item.attempt);
        let file = self.detail.selected_file();
        let has_text = file.is_some_and(|file| file.text.is_some());
        let is_on_disk = file.is_some_and(|file| file.listed.real_path().is_some());
        match command {
            Undo if self.undoable_items().is_empty() => Err(say!("cannot.undo")),
            Lesson if self.last_rework().is_none() => Err(say!("cannot.lesson")),
            Mark if attempt.is_none() => Err(say!("cannot.no_attempt")),
            DismissPast if self.old_holds().next().is_none() => Err(say!("cannot.no_past")),
            Source if self.source_location().is_none() => Err(say!("cannot.no_source")),
            Copy if !has_text => Err(say!("cannot.no_text")),
            Open if !is_on_disk => Err(say!("cannot.no_file")),
            Edit if !self.can_edit() => Err(say!("cannot.edit")),
            FollowUp if !self.can_follow_up() => Err(say!("cannot.follow_up")),
            Say if self.message_target().is_none() => Err(say!("cannot.say")),
            AllowForTask if !self.is_deciding_permissions() => Err(say!("cannot.allow_for_task")),
            AllowForTask => self.check_verb_available(DecisionVerb::Approve),
            Reassign if self.selected_intake().is_none() => Err(say!("cannot.reassign")),
            Suggested if self.suggestion().is_none() => Err(say!("cannot.suggested")),
            Cancel if !attempt.is_some_and(can_cancel) => Err(say!("cannot.cancel")),
            Retry if !attempt.is_some_and(can_retry) => Err(say!("cannot.retry")),
            Revert if self.left_changes().is_none() => Err(say!("cannot.revert")),
            Resend if !attempt.is_some_and(can_resend) => Err(say!("cannot.resend")),
            Pause if !self.has_workers() => Err(say!("cannot.pause")),
            NextDoubt | PreviousDoubt
                if self.detail.view.stops.is_empty() && !self.detail.has_doubts() =>
            {
                Err(say!("cannot.no_doubt"))
            }
            Accept if self.selected_doubts().is_empty() => Err(say!(
                "cannot.accept",
                key = self.keymap.key_label(NextDoubt)
            )),
            Accept | Comment => self.check_can_annotate(),
            PreviousMatch if !self.is_searching() => Err(say!(
                "cannot.no_search",
                key = self.keymap.key_label(Filter)
            )),
            Trust if !self.needs_trust() => Err(say!("cannot.trust")),
            _ => Ok(()),
        }
    }

    fn left_changes(&self) -> Option<&LeftChanges> {
        self.detail.loaded.as_ref()?.detail.left_changes.as_ref()
    }

    fn can_edit(&self) -> bool {
        let (Some(loaded), Some(file)) = (&self.detail.loaded, self.detail.selected_file()) else {
            return false;
        };
        loaded.detail.is_editable()
            && file.text.is_some()
            && !file.is_binary_document()
            && file.listed.role != ManifestRole::Request
    }

    fn can_follow_up(&self) -> bool {
        self.selected_intake()
            .is_some_and(|intake| intake.attempt.parsed_state().is_some())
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

    /// Returns the file and line that the Source command opens.
    fn source_location(&self) -> Option<(PathBuf, usize)> {
        match self.detail.subject.as_ref()? {
            RowId::Attempt(_) => self.selected_claim_source(),
            row => self.pane.source_location(self, row),
        }
    }

    /// Returns the first place that the selected claim or sentence cites, or else the worst claim.
    fn selected_claim_source(&self) -> Option<(PathBuf, usize)> {
        let mut claims = self.detail.selected_claims();
        if self.detail.selected_spot().is_none() {
            let all = self.detail.loaded.as_ref()?.claims().iter();
            claims = all.filter(|claim| claim.mark() != ClaimMark::Ok).collect();
        }
        let worst = claims.iter().min_by_key(|claim| Reverse(claim.mark()))?;
        worst.citations.iter().find_map(|citation| {
            let path = citation.path.as_ref()?;
            let line = citation.spans.first().map_or(1, |span| span.first);
            Some((path.into(), line))
        })
    }

    /// Runs a command, or shows why it does not apply.
    pub(super) fn run_command(&mut self, command: ConsoleCommand) {
        self.was_quit_warned &= command == ConsoleCommand::Quit;
        if let Err(reason) = self.check_available(command) {
            return self.show_notice(reason, Tone::Warn);
        }
        let opened_screen = SCREENS
            .iter()
            .find(|screen| screen.open_command() == command);

        if let Some(own) = self.screen_command(command) {
            (own.run)(self);
        } else if let Some(screen) = opened_screen {
            self.open_screen(*screen);
        } else if let Some(verb) = command.verb() {
            self.open_decision_dialog(verb);
        } else if command.is_movement() {
            self.navigate(command);
        } else if let Some(job) = self.job_for(command) {
            self.push_effect(AppEffect::RunJob(job));
        } else if let Some(dialog) = self.confirmation_for(command) {
            self.overlay = Some(Overlay::Confirm(dialog));
        } else {
            self.run_other_command(command);
        }
    }

    /// Returns the job of a command that does nothing but start one.
    fn job_for(&self, command: ConsoleCommand) -> Option<ConsoleJob> {
        let file = self.detail.selected_file();
        let job = match command {
            ConsoleCommand::Copy => ConsoleJob::LoadForCopy(Box::new(file?.clone())),
            ConsoleCommand::Open => ConsoleJob::OpenFile(file?.listed.real_path()?.into()),
            ConsoleCommand::Edit => {
                ConsoleJob::LoadForEdit(self.detail.loaded.clone()?, Box::new(file?.clone()))
            }
            ConsoleCommand::Lesson => {
                let (item, reason) = self.last_rework()?;
                ConsoleJob::SaveLesson(item, reason)
            }
            ConsoleCommand::Resend => ConsoleJob::Resend(self.selected_item()?.clone()),
            ConsoleCommand::Pause => ConsoleJob::SetPaused(!self.board.engine_status.paused),
            _ => return None,
        };
        Some(job)
    }

    /// Returns the dialog of a command that cannot be taken back, and so asks first.
    fn confirmation_for(&self, command: ConsoleCommand) -> Option<ConfirmDialog> {
        let settings = &self.board.engine_status.config.settings;
        let dialog = match command {
            ConsoleCommand::Cancel => ConfirmDialog::cancel(self.selected_item()?.clone()),
            ConsoleCommand::Retry => ConfirmDialog::retry(self.selected_item()?.clone()),
            ConsoleCommand::Revert => {
                ConfirmDialog::revert(self.selected_item()?.clone(), self.left_changes()?)
            }
            ConsoleCommand::Trust => ConfirmDialog::trust(&self.workspace_label, settings),
            _ => return None,
        };
        Some(dialog)
    }

    fn run_other_command(&mut self, command: ConsoleCommand) {
        use ConsoleCommand::*;
        match command {
            NewTask if self.is_searching() => self.detail.step_search(SearchStep::Next),
            NewTask => self.open_new_task_dialog(None),
            Say => self.open_message_dialog(),
            AllowForTask => self.open_allow_for_task_dialog(),
            Reassign => self.open_reassign_dialog(),
            FollowUp => self.open_follow_up_dialog(),
            NextDoubt => self.go_to_doubt(1),
            PreviousDoubt => self.go_to_doubt(-1),
            Accept => self.toggle_accepted(),
            Comment => self.start_comment(),
            Suggested => self.submit_suggestion(),
            Undo => self.start_undo(),
            Mark => self.toggle_mark(),
            DismissPast => self.open_dismiss_old_dialog(),
            Source => match self.source_location() {
                Some((path, _)) if DocumentKind::of_name(&path).is_some() => {
                    self.push_effect(AppEffect::RunJob(ConsoleJob::OpenFile(path)))
                }
                Some((path, line)) => self.push_effect(AppEffect::OpenInEditor(path, line)),
                None => {}
            },
            Zoom if self.zoomed || self.layout.panes.is_empty() => self.focus_pane(self.pane),
            Zoom => {
                self.zoomed = true;
                self.detail_focused = true;
            }
            Actions => self.open_action_menu(),
            Palette => self.open_palette(),
            Filter if self.detail_focused && self.selected_item().is_some() => {
                self.detail.end_search();
                self.detail.set_search("");
                self.overlay = Some(Overlay::Search(TextField::single_line("")));
            }
            Filter => {
                self.focus_pane(self.pane);
                self.overlay = Some(Overlay::Filter(TextField::single_line(self.board.filter())));
            }
            Help => self.overlay = Some(Overlay::Help { scroll: 0 }),
            Back => self.go_back(),
            Language => {
                self.appearance.lang = match self.appearance.lang {
                    Lang::En => Lang::Ko,
                    Lang::Ko => Lang::En,
                };
                self.detail.needs_layout = true;
            }
            Refresh => self.push_effect(AppEffect::Refresh),
            Suspend => self.push_effect(AppEffect::Suspend),
            Quit => self.quit_or_warn(),
            _ => {}
        }
    }

    /// Comments live only in the console, so the first attempt to quit warns of any that are unsent.
    pub(super) fn quit_or_warn(&mut self) {
        let count = self.unsent_comment_count();
        if count == 0 || self.was_quit_warned {
            return self.push_effect(AppEffect::Quit);
        }
        self.was_quit_warned = true;
        let key = self.keymap.key_label(ConsoleCommand::Quit);
        self.show_error(say!("notice.unsent", n = count, key = key));
    }

    /// Each press undoes one thing: the search, the selected passage, the detail's focus, the marks,
    /// the filter, and then the hints.
    fn go_back(&mut self) {
        if self.detail.search.is_some() {
            self.detail.end_search();
        } else if self.detail.selected_passage.is_some() {
            self.detail.clear_selected_passage();
        } else if self.detail_focused {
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

fn can_cancel(attempt: &Attempt) -> bool {
    let is_unfinished_task = attempt.intake().is_some() && attempt.parsed_state().is_none();
    attempt.in_own_lane
        && (attempt.is_in_progress() || attempt.has_state(State::Queued) || is_unfinished_task)
}

fn can_retry(attempt: &Attempt) -> bool {
    let is_agent_work = !attempt.is_hub_record() && attempt.action().is_none();
    let has_stopped = attempt.has_state(State::Failed) || attempt.has_state(State::Waiting);
    attempt.in_own_lane && is_agent_work && has_stopped && attempt.superseded_by.is_none()
}

/// Whether the attempt's lane could not be told of a decision.
fn can_resend(attempt: &Attempt) -> bool {
    let histories = [&attempt.stop_history, &attempt.result_history];
    histories.iter().any(|history| {
        matches!(
            history.lane_notification,
            Some((_, LaneNotification::Failed(_)))
        )
    })
}
