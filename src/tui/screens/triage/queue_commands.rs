//! The queue's own keys: sorting it, marking its clean holds, and finishing with an unread result.

use std::sync::Arc;

use super::HOLDS;
use crate::base::phrase::say;
use crate::base::vocabulary::Vocabulary;
use crate::queue::item::QueueItem;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::DecisionTarget;
use crate::tui::screen::ScreenCommand;
use crate::tui::state::{App, ConfirmDialog, Overlay};
use crate::tui::theme::Tone;

pub fn queue_command(app: &App, command: ConsoleCommand) -> Option<ScreenCommand> {
    let (label, run): (_, fn(&mut App)) = match command {
        ConsoleCommand::Sort if app.board.is_sorted_by_doubt => {
            (say!("keys.sort_back"), toggle_sort)
        }
        ConsoleCommand::Sort => (command.label(), toggle_sort),
        ConsoleCommand::MarkClean => (command.label(), mark_clean),
        // An unread result has no hold, so these keys do what comes nearest.
        ConsoleCommand::Approve if !unread_to_finish(app).is_empty() => {
            (say!("keys.finish_reading"), confirm_finished_reading)
        }
        ConsoleCommand::Rework if app.marks.is_empty() && !unread_to_finish(app).is_empty() => {
            (say!("keys.revise"), App::open_follow_up_dialog)
        }
        _ => return None,
    };
    let availability = if app.pane != HOLDS {
        Err(say!("cannot.not_in_queue"))
    } else if command == ConsoleCommand::MarkClean && clean_targets(app).next().is_none() {
        Err(say!("cannot.no_clean"))
    } else {
        Ok(())
    };
    Some(ScreenCommand {
        label,
        availability,
        run,
    })
}

fn toggle_sort(app: &mut App) {
    app.board.toggle_sort();
    app.move_cursor_to(HOLDS, 0);
}

/// Returns the listed holds against which neither the checks nor the operator have anything, each
/// with its files as they were read.
fn clean_targets(app: &App) -> impl Iterator<Item = &DecisionTarget> {
    let entries = (0..app.board.holds.len()).filter_map(|index| app.board.holds.get(index));
    entries
        .filter(|entry| entry.open_hold().is_some())
        .filter(|entry| app.draft_comment_count(&entry.attempt.id) == 0)
        .filter_map(|entry| app.board.summary(entry)?.clean_target.as_ref())
}

fn mark_clean(app: &mut App) {
    let targets: Vec<DecisionTarget> = clean_targets(app).cloned().collect();
    let key = app.keymap.key_label(ConsoleCommand::Approve);
    app.show_notice(
        say!("notice.marked_clean", n = targets.len(), key = key),
        Tone::Accent,
    );
    for target in targets {
        app.marks
            .entry(target.item.attempt.id.clone())
            .or_insert(Some(target));
    }
}

/// Returns the intakes of the marked unread results, or else of the selected one. Marked holds come
/// before either.
fn unread_to_finish(app: &App) -> Vec<&Arc<QueueItem>> {
    if app.pane != HOLDS || app.marks.values().any(Option::is_some) {
        return Vec::new();
    }
    let marked_items = app.marks.keys().filter_map(|id| app.board.get(id));
    let mut intakes: Vec<_> = marked_items
        .filter_map(|item| app.board.unread_intake(&item.attempt))
        .collect();
    if intakes.is_empty()
        && let Some(item) = app.selected_item()
    {
        intakes.extend(app.board.unread_intake(&item.attempt));
    }
    intakes
}

fn confirm_finished_reading(app: &mut App) {
    let intakes: Vec<_> = unread_to_finish(app).into_iter().cloned().collect();
    let Some(first) = intakes.first().cloned() else {
        return;
    };
    let title = app.board.title_of(&app.board.work_of_entry(&first).attempt);
    app.overlay = Some(Overlay::Confirm(ConfirmDialog::finish_reading(
        intakes, title,
    )));
}
