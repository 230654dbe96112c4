//! The Log tab: the end of what an attempt's worker has printed.

use super::TextPage;
use crate::base::phrase::say;
use crate::base::vocabulary::State;
use crate::queue::attempt::Attempt;
use crate::tui::message::LogTail;
use crate::tui::theme::Tone;

pub fn render_log_tab(page: &mut TextPage, attempt: &Attempt, tail: &LogTail) {
    if tail.truncated {
        page.push_phrase(
            &say!("sheet.log_cut", id = &attempt.ids_of_work()[0]),
            Tone::Muted,
        );
    }

    let has_text = tail.lines.iter().any(|line| line.width() > 0);
    let is_active = attempt.is_in_progress() || attempt.has_state(State::Queued);
    if has_text {
        for line in &tail.lines {
            page.push_wrapped(line.spans.clone());
        }
    } else if attempt.in_own_lane && is_active {
        page.push_phrase(&say!("sheet.no_log_yet"), Tone::Muted);
    } else {
        page.push_phrase(&say!("sheet.no_log"), Tone::Muted);
    }
}
