//! Derives what there is to tell about an item of the queue. It reads and writes no files.

use jiff::Timestamp;

use crate::base::vocabulary::vocabulary;
use crate::document::decision::RecordedDecision;
use crate::queue::item::QueueItem;

vocabulary! {
    NotificationKind in "news" { Hold = "hold", Escalation = "escalation", Task = "task" }
}

pub struct Notification {
    pub kind: NotificationKind,
    /// Tells this notification from all others of its kind, and names its marker file.
    pub id: String,
    /// When the event happened.
    pub at: Timestamp,
}

/// The notifications that the item calls for as it stands, whether or not they have been sent.
pub fn item_notifications(item: &QueueItem) -> Vec<Notification> {
    let attempt = &item.attempt;
    let mut notifications = Vec::new();

    if let Some(hold) = item.open_hold() {
        notifications.push(Notification {
            kind: NotificationKind::Hold,
            id: hold.id.to_string(),
            at: attempt.updated_at(),
        });
        if hold.is_escalated {
            notifications.push(Notification {
                kind: NotificationKind::Escalation,
                id: hold.id.to_string(),
                at: escalation(item).map_or(attempt.updated_at(), |decision| decision.at),
            });
        }
    }

    // A task has ended when its latest intake record has a state.
    if attempt.intake().is_some()
        && attempt.superseded_by.is_none()
        && let Some(state_file) = attempt.parsed_state()
        && let Some(task) = attempt.task()
    {
        notifications.push(Notification {
            kind: NotificationKind::Task,
            // The id has the state, because a stopped task may be retried and end in another way.
            id: format!("{task}.{}", state_file.state.name()),
            at: attempt.updated_at(),
        });
    }
    notifications
}

/// The decision that escalated the item's hold, if one did.
pub fn escalation(item: &QueueItem) -> Option<&RecordedDecision> {
    item.hold_history()?.escalation.as_deref()
}
