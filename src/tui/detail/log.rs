//! The Log tab: the end of what an attempt's worker has printed, and what it is doing now.

use super::TextPage;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::State;
use crate::queue::activity::{Activity, AgentStepStatus};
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
    // The tab follows the log's end, so this stays in view.
    if let Some(activity) = tail
        .activity
        .as_ref()
        .filter(|now| **now != Activity::default())
    {
        render_activity(page, activity);
    }
}

fn render_activity(page: &mut TextPage, activity: &Activity) {
    page.push_section_title(&say!("live.title"));
    for step in &activity.plan {
        let tone = match step.status {
            AgentStepStatus::Completed => Tone::Good,
            AgentStepStatus::InProgress => Tone::Accent,
            AgentStepStatus::Pending => Tone::Muted,
        };
        page.push_bullet(step.status.symbol(), tone, &Phrase::verbatim(&step.text));
    }
    if let Some(tool) = &activity.tool {
        page.push_bullet("→", Tone::Accent, &Phrase::verbatim(tool));
    }
    for fact in activity.facts() {
        page.push_phrase(&fact, Tone::Muted);
    }
}
