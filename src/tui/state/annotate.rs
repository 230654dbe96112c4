//! Commenting on a passage, and accepting a doubt as seen.
//!
//! Both are drafts in the console until a decision on their item records them.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{App, Overlay};
use crate::base::id::RequestId;
use crate::base::phrase::{Phrase, say};
use crate::document::decision::{Annotations, Comment, Passage};
use crate::evidence::{Claim, ClaimMark};
use crate::tui::field::TextField;
use crate::tui::keymap::KeyChord;
use crate::tui::message::AppEffect;

/// The keys that pick a passage, for those in view from the top down.
pub const PASSAGE_LABELS: &str = "123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

pub struct CommentDialog {
    /// The item is fixed when the dialog opens, whatever arrives later.
    item: RequestId,
    pub passage: Passage,
    pub field: TextField,
    pub field_rows: u16,
}

impl App {
    /// Returns the drafts on the shown item, or else what its latest decision has recorded.
    fn shown_annotations(&self) -> Option<&Annotations> {
        let attempt = &self.selected_item()?.attempt;
        self.annotations.get(&attempt.id).or_else(|| {
            let records = attempt.hold_records();
            let latest = records
                .into_iter()
                .rev()
                .find_map(|record| record.decision())?;
            Some(&latest.annotations)
        })
    }

    pub fn comment_on(&self, passage: &Passage) -> Option<&Comment> {
        let comments = &self.shown_annotations()?.comments;
        comments.iter().find(|comment| comment.passage == *passage)
    }

    pub fn is_accepted(&self, claim: &Claim) -> bool {
        self.shown_annotations()
            .is_some_and(|annotations| annotations.accepted_doubts.contains(&claim.passage()))
    }

    /// Returns the drafts of an item. They start from what an earlier decision on it has recorded, so
    /// that an owner finds the comments of an escalation.
    fn drafts_mut(&mut self, id: &RequestId) -> &mut Annotations {
        let is_shown = self
            .selected_item()
            .is_some_and(|item| item.attempt.id == *id);
        let shown = if is_shown {
            self.shown_annotations().cloned()
        } else {
            None
        };
        self.detail.needs_layout = true;
        self.annotations
            .entry(id.clone())
            .or_insert(shown.unwrap_or_default())
    }

    /// Returns what a decision on the item would record.
    pub(super) fn annotations_to_record(&mut self, id: &RequestId) -> Annotations {
        self.drafts_mut(id).clone()
    }

    pub(super) fn check_can_annotate(&self) -> Result<(), Phrase> {
        match self.selected_item() {
            Some(item) if item.open_hold().is_some() => Ok(()),
            Some(item) if self.board.unread_intake(&item.attempt).is_some() => Ok(()),
            _ => Err(say!("cannot.no_hold")),
        }
    }

    pub(super) fn selected_doubts(&self) -> Vec<Passage> {
        let claims = self.detail.selected_claims().into_iter();
        claims
            .filter(|claim| claim.mark() != ClaimMark::Ok)
            .map(Claim::passage)
            .collect()
    }

    /// Accepts the doubts of the selected passage and moves on to the next, or takes that back.
    pub(super) fn toggle_accepted(&mut self) {
        let Some(id) = self.selected_item().map(|item| item.attempt.id.clone()) else {
            return;
        };
        let doubts = self.selected_doubts();
        let accepted = &mut self.drafts_mut(&id).accepted_doubts;
        let was_accepted = doubts.iter().all(|doubt| accepted.contains(doubt));
        accepted.retain(|passage| !doubts.contains(passage));
        if was_accepted {
            return;
        }
        accepted.extend(doubts);

        let selected = self.detail.selected_spot().map(|spot| spot.index);
        if selected.as_ref() != self.detail.view.stops.last() {
            self.go_to_doubt(1);
        }
    }

    /// Opens the dialog for the selected passage. With none selected, it asks which one is meant.
    pub(super) fn start_comment(&mut self) {
        if self.detail.view.passages.is_empty() {
            self.open_report_now();
        }
        if self.detail.selected_spot().is_some() {
            self.open_comment_dialog();
        } else if self.detail.visible_passages().next().is_some() {
            self.overlay = Some(Overlay::PickPassage);
        } else {
            self.show_error(say!("cannot.no_passage"));
        }
    }

    fn open_comment_dialog(&mut self) {
        let (Some(item), Some(spot)) = (self.selected_item(), self.detail.selected_spot()) else {
            self.overlay = None;
            return;
        };
        let unsaved = self
            .unsaved_comment
            .as_ref()
            .filter(|draft| draft.passage == spot.passage);
        let text = unsaved
            .or(self.comment_on(&spot.passage))
            .map_or("", |comment| &comment.text);
        self.overlay = Some(Overlay::Comment(Box::new(CommentDialog {
            item: item.attempt.id.clone(),
            passage: spot.passage.clone(),
            field: TextField::multi_line(text),
            field_rows: 1,
        })));
    }

    pub(super) fn comment_on_passage(&mut self, index: usize) {
        self.detail.select_passage(index);
        self.update_derived_state();
        self.open_comment_dialog();
    }

    /// A label picks its passage. Enter or an arrow picks the first, from which the arrows go on.
    pub(super) fn handle_pick_key(&mut self, key: KeyEvent) {
        let position = match KeyChord::from(key) {
            KeyChord(KeyCode::Char(label), KeyModifiers::NONE) => PASSAGE_LABELS.find(label),
            KeyChord(KeyCode::Enter | KeyCode::Down | KeyCode::Up, _) => Some(0),
            KeyChord(KeyCode::PageDown, _) => return self.detail.scroll_by(self.half_page()),
            KeyChord(KeyCode::PageUp, _) => return self.detail.scroll_by(-self.half_page()),
            KeyChord(KeyCode::Left, _) => return self.close_overlay(),
            _ => None,
        };
        let spot = position.and_then(|position| self.detail.visible_passages().nth(position));
        if let Some(index) = spot.map(|spot| spot.index) {
            self.comment_on_passage(index);
        }
    }

    pub(super) fn handle_comment_key(&mut self, key: KeyEvent) {
        let Some(Overlay::Comment(dialog)) = &self.overlay else {
            return;
        };
        let text = dialog.field.text();
        let saved_text = self
            .comment_on(&dialog.passage)
            .map_or("", |comment| &comment.text);
        let is_untouched = text == saved_text && !text.contains('\n');
        match KeyChord::from(key) {
            KeyChord(KeyCode::Enter, KeyModifiers::NONE) => self.save_comment(),
            KeyChord(KeyCode::Char('e'), KeyModifiers::CONTROL) => {
                self.push_effect(AppEffect::EditNote(text))
            }
            KeyChord(KeyCode::Left, _) if text.is_empty() => self.close_overlay(),
            KeyChord(code @ (KeyCode::Down | KeyCode::Up), _) if is_untouched => {
                self.detail
                    .step_passage(if code == KeyCode::Down { 1 } else { -1 });
                self.update_derived_state();
                self.open_comment_dialog();
            }
            _ => {
                if let Some(Overlay::Comment(dialog)) = &mut self.overlay {
                    dialog.field.handle_key(key);
                }
            }
        }
    }

    /// An empty comment removes the one that the passage had.
    fn save_comment(&mut self) {
        let Some(Overlay::Comment(dialog)) = self.overlay.take() else {
            return;
        };
        self.unsaved_comment = None;
        let comment = dialog.to_comment();
        let comments = &mut self.drafts_mut(&dialog.item).comments;
        comments.retain(|other| other.passage != comment.passage);
        if !comment.text.is_empty() {
            comments.push(comment);
            comments.sort_by(|a, b| {
                (&a.passage.file, a.passage.line).cmp(&(&b.passage.file, b.passage.line))
            });
        }
    }

    /// Counts the comments that the operator has written on an item and not yet decided on.
    pub fn draft_comment_count(&self, id: &RequestId) -> usize {
        self.annotations
            .get(id)
            .map_or(0, |drafts| drafts.comments.len())
    }

    /// Counts the comments that no decision has recorded.
    pub(super) fn unsent_comment_count(&self) -> usize {
        let mut count = 0;
        for (id, drafts) in &self.annotations {
            let records = self
                .board
                .get(id)
                .map(|item| item.attempt.hold_records())
                .unwrap_or_default();
            let is_recorded = |comment: &Comment| {
                let mut decisions = records.iter().filter_map(|record| record.decision());
                decisions.any(|decision| decision.annotations.comments.contains(comment))
            };
            count += drafts
                .comments
                .iter()
                .filter(|comment| !is_recorded(comment))
                .count();
        }
        count
    }

    /// Forgets the drafts of the items that have left the queue.
    pub(super) fn drop_finished_drafts(&mut self) {
        let board = &self.board;
        self.annotations
            .retain(|id, _| board.queue_entry(id).is_some());
    }
}

impl CommentDialog {
    pub fn to_comment(&self) -> Comment {
        Comment {
            passage: self.passage.clone(),
            text: self.field.text().trim().to_owned(),
        }
    }
}
