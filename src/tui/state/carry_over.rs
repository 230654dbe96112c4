//! What the operator noted on a revision that they sent back, where the next one has the same words.

use super::App;
use super::compare::sent_back_revision;
use crate::document::decision::{Annotations, Comment, Passage, short_file_name};
use crate::evidence::Claim;

impl App {
    fn sent_back_annotations(&self) -> Option<&Annotations> {
        let earlier = sent_back_revision(&self.board, &self.selected_item()?.attempt)?;
        Some(&earlier.attempt.rework_decision()?.annotations)
    }

    /// A doubt that was accepted stays so while its sentence is the same.
    pub(super) fn keep_accepted_doubts(&mut self) {
        let (Some(earlier), Some(loaded)) = (self.sent_back_annotations(), &self.detail.loaded)
        else {
            return;
        };
        let id = loaded.detail.item.attempt.id.clone();
        let mut accepted: Vec<Passage> = loaded.claims().iter().map(Claim::passage).collect();
        accepted.retain(|passage| {
            earlier
                .accepted_doubts
                .iter()
                .any(|old| has_same_words(old, passage))
        });
        let is_untouched = !self.annotations.contains_key(&id)
            && loaded.detail.item.attempt.hold_records().is_empty();
        if is_untouched && !accepted.is_empty() {
            self.annotations.entry(id).or_default().accepted_doubts = accepted;
        }
    }

    /// Returns, as a note, the comments on passages that the agent has left as they were, unless the
    /// operator has commented there again.
    pub(super) fn unanswered_comments(&self) -> String {
        let (Some(earlier), Some(loaded)) = (self.sent_back_annotations(), &self.detail.loaded)
        else {
            return String::new();
        };
        let mut unanswered = Annotations::default();
        for comment in &earlier.comments {
            let mut passages = loaded.texts.iter().flat_map(|text| &text.passages);
            if let Some(same) =
                passages.find(|shown| has_same_words(&comment.passage, &shown.passage))
                && self.comment_on(&same.passage).is_none()
            {
                unanswered.comments.push(Comment {
                    passage: same.passage.clone(),
                    text: comment.text.clone(),
                });
            }
        }
        unanswered.append_comments_to("")
    }
}

/// Each revision's files lie in a folder of its own, and its response has a name of its own.
fn has_same_words(old: &Passage, new: &Passage) -> bool {
    let is_same_file = short_file_name(&old.file) == short_file_name(&new.file)
        || [old, new]
            .iter()
            .all(|passage| passage.file.ends_with("-response.md"));
    is_same_file && old.quote == new.quote
}
