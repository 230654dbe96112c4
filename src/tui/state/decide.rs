//! The decision dialog: which holds it is about, what it says will happen, and its keys.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use jiff::SignedDuration;

use super::detail::wrapping_step;
use super::{App, Overlay};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{Risk, Vocabulary};
use crate::document::decision::{Annotations, DecisionVerb, HoldKind};
use crate::queue::hold::{DecisionOutcome, Hold, HoldReason};
use crate::queue::item::QueueItem;
use crate::tui::field::TextField;
use crate::tui::keymap::{ConsoleCommand, KeyChord};
use crate::tui::message::{AppEffect, ConsoleJob, DecisionTarget};

/// A hold that has waited this long is old, and can be dismissed with all other old ones.
const OLD_HOLD_AGE: SignedDuration = SignedDuration::from_hours(7 * 24);

pub struct DecisionDialog {
    pub verb: DecisionVerb,
    /// The targets are fixed when the dialog opens, whatever arrives later.
    pub targets: Vec<DecisionTarget>,
    /// What Enter will do.
    pub consequences: Vec<Phrase>,
    pub field: TextField,
    pub field_rows: u16,
    /// Ready-made reasons, for those who would rather not type.
    pub preset_reasons: Vec<String>,
    /// Enter was pressed without the reason that is needed.
    pub note_missing: bool,
    /// The note that Sophie suggested. An unchanged suggestion is not kept as a draft.
    prefilled: String,
}

impl DecisionDialog {
    /// The verb, marked as an override where it is one.
    pub fn title(&self) -> Phrase {
        let overrides = self
            .targets
            .iter()
            .any(|target| target.hold.is_override(self.verb) && target.hold.approval_releases);
        if overrides {
            say!("box.override")
        } else if self
            .targets
            .iter()
            .any(|target| target.annotations.for_task)
        {
            ConsoleCommand::AllowForTask.label()
        } else {
            self.verb.label()
        }
    }

    pub fn needs_note(&self) -> bool {
        self.targets.iter().any(|target| {
            let has_comments =
                self.verb.sends_comments() && !target.annotations.comments.is_empty();
            target.hold.needs_note(self.verb) && !has_comments
        })
    }

    /// Steps through the preset reasons. Returns false if that would replace something typed.
    fn cycle_preset_reason(&mut self, step: isize) -> bool {
        let text = self.field.text();
        let mut choices = vec![""];
        choices.extend(self.preset_reasons.iter().map(String::as_str));
        let Some(index) = choices.iter().position(|choice| *choice == text) else {
            return false;
        };
        let next = wrapping_step(index, step, choices.len());
        self.field = TextField::multi_line(choices[next]);
        true
    }
}

impl App {
    /// The holds that a decision would be about: the marked ones, or else the one that is shown.
    pub(super) fn holds_to_decide(&self) -> impl Iterator<Item = (&QueueItem, &Hold)> {
        let marked = self.marks.values().flatten();
        let has_marked_hold = self.marks.values().any(Option::is_some);
        let shown = if has_marked_hold {
            None
        } else {
            self.shown_hold()
        };
        marked
            .map(|target| (&*target.item, &target.hold))
            .chain(shown)
    }

    /// Returns the selected item's open hold, as the operator first saw it if it has been loaded.
    fn shown_hold(&self) -> Option<(&QueueItem, &Hold)> {
        let selected = self.selected_open_item()?;
        let item: &QueueItem = match &self.detail.first_seen {
            Some(first_seen) => &first_seen.detail.item,
            None => selected,
        };
        Some((item, item.hold.as_deref()?))
    }

    /// Returns `None` until the hold has been loaded, because a decision covers the files as shown.
    fn shown_target(&self) -> Option<DecisionTarget> {
        let item = self.selected_open_item()?;
        DecisionTarget::as_loaded(item, self.detail.first_seen.as_ref()?)
    }

    fn selected_open_item(&self) -> Option<&Arc<QueueItem>> {
        self.selected_item()
            .filter(|item| item.open_hold().is_some())
    }

    pub(super) fn check_verb_available(&self, verb: DecisionVerb) -> Result<(), Phrase> {
        let holds: Vec<_> = self.holds_to_decide().collect();
        if holds.is_empty() {
            return Err(say!("cannot.no_hold"));
        }
        let any_escalated = holds
            .iter()
            .any(|(item, hold)| item.attempt.hold_history(&hold.id).escalation.is_some());
        if verb == DecisionVerb::Escalate && any_escalated {
            return Err(say!("cannot.escalated"));
        }
        if verb == DecisionVerb::Rework && holds.iter().any(|(_, hold)| !hold.is_reworkable) {
            return Err(say!("cannot.rework"));
        }
        // An override, and anything of high risk, has to be decided by itself.
        if holds.len() > 1 {
            for (item, hold) in holds {
                if hold.is_override(verb) || item.attempt.risk() == Some(Risk::High) {
                    return Err(say!("cannot.bulk", title = item.attempt.title()));
                }
            }
        }
        Ok(())
    }

    pub(super) fn toggle_mark(&mut self) {
        let Some(id) = self.selected_item().map(|item| item.attempt.id.clone()) else {
            return;
        };
        if self.marks.remove(&id).is_none() {
            self.marks.insert(id, self.shown_target());
        }
        self.detail.needs_layout = true;
        if !self.detail_focused {
            self.navigate(ConsoleCommand::Down);
        }
    }

    pub(super) fn old_holds(&self) -> impl Iterator<Item = &Arc<QueueItem>> {
        let before = self.now.checked_sub(OLD_HOLD_AGE).unwrap_or_default();
        self.board
            .held_items()
            .filter(move |item| item.has_stale_hold(before))
    }

    pub(super) fn open_dismiss_old_dialog(&mut self) {
        let mut targets = Vec::new();
        for item in self.old_holds() {
            if let Some(hold) = item.hold.as_deref() {
                targets.push(DecisionTarget {
                    item: item.clone(),
                    hold: hold.clone(),
                    seen_manifest: None,
                    annotations: Annotations::default(),
                });
            }
        }
        self.open_decision_dialog_for(DecisionVerb::Dismiss, targets);
    }

    pub(super) fn open_decision_dialog(&mut self, verb: DecisionVerb) {
        let mut targets: Vec<DecisionTarget> = self.marks.values().flatten().cloned().collect();
        if targets.is_empty()
            && let Some(shown) = self.shown_target()
        {
            targets.push(shown);
        }
        let Some(first) = targets.first() else {
            let load_error = self.detail.load_error.clone();
            return self.show_error(load_error.unwrap_or_else(|| say!("cannot.no_hold")));
        };

        // The Approve key stands for the hold's first verb, which for a question is Answer.
        let verb = match verb {
            DecisionVerb::Approve => first.hold.allowed_verbs()[0],
            other => other,
        };
        for target in &mut targets {
            let mut annotations = self.annotations_to_record(&target.item.attempt.id);
            annotations.unseen_wrong = std::mem::take(&mut target.annotations.unseen_wrong);
            annotations
                .unseen_wrong
                .retain(|claim| !annotations.accepted_doubts.contains(claim));
            target.annotations = annotations;
        }
        self.open_decision_dialog_for(verb, targets);
    }

    pub(super) fn open_allow_for_task_dialog(&mut self) {
        self.open_decision_dialog(DecisionVerb::Approve);
        if let Some(Overlay::Decision(dialog)) = &mut self.overlay {
            for target in &mut dialog.targets {
                target.annotations.for_task = true;
            }
            dialog.consequences = vec![say!("live.allows_for_task")];
        }
    }

    fn open_decision_dialog_for(&mut self, verb: DecisionVerb, targets: Vec<DecisionTarget>) {
        let Some(first) = targets.first() else { return };
        let prefilled = self.suggested_note(verb, &targets);
        let draft = self.note_drafts.get(&(first.item.attempt.id.clone(), verb));
        let field = TextField::multi_line(draft.unwrap_or(&prefilled));
        let preset_reasons = preset_reasons(verb, &first.hold, targets.len())
            .iter()
            .map(|reason| self.appearance.translate(reason))
            .collect();
        self.overlay = Some(Overlay::Decision(DecisionDialog {
            verb,
            consequences: self.describe_consequences(verb, &targets),
            targets,
            field,
            field_rows: 1,
            preset_reasons,
            note_missing: false,
            prefilled,
        }));
    }

    /// The note for a rework of the shown attempt starts with the earlier comments that it has not
    /// answered. If the operator has no comments, old or new, it starts with the fixes that the gate
    /// asks for, and the claims that the judge finds contradicted.
    fn suggested_note(&self, verb: DecisionVerb, targets: &[DecisionTarget]) -> String {
        let (DecisionVerb::Rework, [target], Some(loaded)) = (verb, targets, &self.detail.loaded)
        else {
            return String::new();
        };
        if loaded.detail.item.attempt.id != target.item.attempt.id {
            return String::new();
        }
        let unanswered = self.unanswered_comments();
        if unanswered.is_empty()
            && target.annotations.comments.is_empty()
            && let Some(evidence) = &loaded.evidence
        {
            let mut fixes = evidence.required_fixes();
            fixes.extend(evidence.suggested_fixes());
            let lines: Vec<String> = fixes
                .iter()
                .map(|fix| self.appearance.translate(fix))
                .collect();
            return lines.join("\n");
        }
        unanswered
    }

    /// Says what the decision will do, and leaves out what an earlier target has said already.
    fn describe_consequences(&self, verb: DecisionVerb, targets: &[DecisionTarget]) -> Vec<Phrase> {
        let mut all = Vec::new();
        let effects: Vec<Phrase> = targets
            .iter()
            .map(|target| target.hold.effect_phrase(verb))
            .collect();
        if let Some(effect) = effects.first() {
            if effects.iter().all(|other| other == effect) {
                all.push(say!("box.effect", effect = effect.clone()));
            } else {
                all.push(say!("box.each_its_own"));
            }
        }
        for target in targets {
            let mut consequences = self.target_consequences(verb, target);
            consequences.retain(|consequence| !all.contains(consequence));
            all.append(&mut consequences);
        }
        all
    }

    /// Names each command that the decision will run, because Enter is the consent to run it.
    fn target_consequences(&self, verb: DecisionVerb, target: &DecisionTarget) -> Vec<Phrase> {
        let hold = &target.hold;
        let mut consequences = Vec::new();
        let has_changes = self
            .board
            .summary(&target.item)
            .is_some_and(|summary| summary.has_changes);
        let attempt = &target.item.attempt;
        let in_worktree = attempt.project_work().is_some_and(|work| work.in_worktree);
        if verb == DecisionVerb::Reject && has_changes && !in_worktree {
            let key = self.keymap.key_label(ConsoleCommand::Revert);
            consequences.push(say!("box.changes_stay", key = key));
        }
        if verb == DecisionVerb::Escalate {
            consequences.push(say!("box.page_for_owner"));
        }
        let settings = &self.board.engine_status.config.settings;
        if let Some(lane_name) = &target.item.attempt.lane
            && let Some(lane) = settings.lanes.get(lane_name)
        {
            if let Some(command) = &lane.register
                && hold.outcome(verb) == DecisionOutcome::NextRevision
            {
                consequences.push(say!("box.runs", command = command));
            }
            if let Some(command) = &lane.on_decision {
                consequences.push(say!("box.runs", command = command));
            }
        }
        for reason in &hold.reasons {
            if verb == DecisionVerb::Approve && matches!(reason, HoldReason::ActionNeedsApproval(_))
            {
                consequences.push(reason.phrase());
            }
        }
        consequences
    }

    pub(super) fn handle_decision_key(&mut self, key: KeyEvent) {
        let page = self.half_page();
        let Some(Overlay::Decision(dialog)) = &mut self.overlay else {
            return;
        };
        dialog.note_missing = false;
        match KeyChord::from(key) {
            KeyChord(KeyCode::Enter, KeyModifiers::NONE)
                if dialog.needs_note() && dialog.field.text().trim().is_empty() =>
            {
                dialog.note_missing = true;
            }
            KeyChord(KeyCode::Enter, KeyModifiers::NONE) => self.submit_decision(),
            KeyChord(KeyCode::Char('e'), KeyModifiers::CONTROL) => {
                self.effects.push(AppEffect::EditNote(dialog.field.text()))
            }
            KeyChord(KeyCode::PageDown, _) => self.detail.scroll_by(page),
            KeyChord(KeyCode::PageUp, _) => self.detail.scroll_by(-page),
            KeyChord(KeyCode::Left, _) if dialog.field.text().is_empty() => self.close_overlay(),
            KeyChord(code @ (KeyCode::Down | KeyCode::Up), _) => {
                let step = if code == KeyCode::Down { 1 } else { -1 };
                if !dialog.cycle_preset_reason(step) {
                    dialog.field.handle_key(key);
                }
            }
            _ => dialog.field.handle_key(key),
        }
    }

    pub(super) fn set_edited_note(&mut self, text: &str) {
        let field = TextField::multi_line(text.trim_end());
        match &mut self.overlay {
            Some(Overlay::Decision(dialog)) => dialog.field = field,
            Some(Overlay::Comment(dialog)) => dialog.field = field,
            _ => {}
        }
    }

    pub(super) fn save_note_draft(&mut self, dialog: &DecisionDialog) {
        let Some(first) = dialog.targets.first() else {
            return;
        };
        let key = (first.item.attempt.id.clone(), dialog.verb);
        let text = dialog.field.text();
        if text.is_empty() || text == dialog.prefilled {
            self.note_drafts.remove(&key);
        } else {
            self.note_drafts.insert(key, text);
        }
    }

    fn submit_decision(&mut self) {
        let Some(Overlay::Decision(dialog)) = self.overlay.take() else {
            return;
        };
        self.save_note_draft(&dialog);
        let DecisionDialog {
            verb,
            targets,
            field,
            ..
        } = dialog;
        // Dismissing the old holds of a large queue takes a while, and the keys need not wait for it.
        self.awaiting_decision_job = targets.iter().all(|target| target.seen_manifest.is_some());
        self.marks
            .retain(|id, _| targets.iter().all(|target| target.item.attempt.id != *id));
        let window = self.board.engine_status.config.settings.approval.undo.0;
        self.effects.push(AppEffect::RunJob(ConsoleJob::Decide {
            verb,
            note: field.text(),
            targets,
            window,
        }));
    }
}

/// Returns the notes that the arrow keys offer. A hold's own faults are offered only if it is the
/// one target.
fn preset_reasons(verb: DecisionVerb, hold: &Hold, target_count: usize) -> Vec<Phrase> {
    let faults = hold
        .reasons
        .iter()
        .filter(|reason| target_count == 1 && reason.kind() != HoldKind::Approval)
        .map(HoldReason::phrase);
    match verb {
        DecisionVerb::Rework => faults
            .chain([say!("stock.incomplete"), say!("stock.sources")])
            .collect(),
        DecisionVerb::Escalate => [say!("stock.owner"), say!("stock.unsure")]
            .into_iter()
            .chain(faults)
            .collect(),
        DecisionVerb::Approve if hold.is_override(verb) => vec![say!("stock.checked")],
        DecisionVerb::Answer if let Some(HoldReason::Unrouted(choices)) = hold.reasons.first() => {
            choices.iter().map(Phrase::verbatim).collect()
        }
        DecisionVerb::Answer if hold.reasons.contains(&HoldReason::AwaitsPastedAnswer) => {
            Vec::new()
        }
        DecisionVerb::Answer => vec![say!("stock.judgement")],
        DecisionVerb::Reject => vec![say!("stock.not_needed")],
        DecisionVerb::Approve | DecisionVerb::Dismiss => Vec::new(),
    }
}
