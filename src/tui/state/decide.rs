//! The decision box, and which holds it is about.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use jiff::SignedDuration;

use super::{App, Overlay};
use crate::hub::Item;
use crate::model::decision::Verb;
use crate::model::hold::{Hold, HoldKind, Outcome, Reason};
use crate::model::phrase::{Phrase, say};
use crate::model::words::{Risk, Vocabulary};
use crate::tui::field::Field;
use crate::tui::keymap::{Command, Key};
use crate::tui::message::{Effect, Job, Target};

/// A hold that has waited this long belongs to the past.
const PAST: SignedDuration = SignedDuration::from_hours(7 * 24);

pub struct Decision {
    pub verb: Verb,
    /// Fixed when the box opens. Nothing that arrives later changes what it is about.
    pub targets: Vec<Target>,
    /// What Enter will do.
    pub effects: Vec<Phrase>,
    pub field: Field,
    pub rows: u16,
    /// Ready-made reasons, for those who would rather not type.
    pub stock: Vec<String>,
    /// Enter was pressed without the reason that is needed.
    pub lacks_note: bool,
    prefilled: String,
}

impl Decision {
    /// The verb, marked as an override where it is one.
    pub fn title(&self) -> Phrase {
        let overrides = self.targets.iter().any(|target| target.hold.is_override(self.verb) && target.hold.releases);
        if overrides { say!("box.override") } else { self.verb.label() }
    }

    pub fn needs_note(&self) -> bool {
        self.targets.iter().any(|target| target.hold.needs_note(self.verb))
    }

    /// Steps through the ready-made reasons, unless that would replace something typed.
    fn cycle(&mut self, by: isize) -> bool {
        let text = self.field.text();
        let choices: Vec<&str> = [""].into_iter().chain(self.stock.iter().map(String::as_str)).collect();
        let Some(at) = choices.iter().position(|choice| *choice == text) else { return false };
        self.field = Field::note(choices[super::reader::around(at, by, choices.len())]);
        true
    }
}

impl App {
    /// The holds that a decision would be about: the marked ones, or else the one that is shown.
    pub(super) fn held(&self) -> impl Iterator<Item = (&Item, &Hold)> {
        let marked = || self.marks.values().flatten().map(|target| (&*target.item, &target.hold));
        let open = self.selected().filter(|item| item.open_hold().is_some() && marked().next().is_none());
        let shown = open.map(|item| self.reader.seen.as_ref().map_or(&**item, |seen| &seen.detail.item));
        marked().chain(shown.and_then(|item| Some((item, item.hold.as_deref()?))))
    }

    fn shown_target(&self) -> Option<Target> {
        let item = self.selected().filter(|item| item.open_hold().is_some())?.clone();
        match &self.reader.seen {
            Some(seen) => Some(Target {
                item,
                hold: *seen.detail.item.hold.clone()?,
                seen: Some(seen.detail.bundle.manifest.clone()),
            }),
            None => None,
        }
    }

    pub(super) fn check_verb(&self, verb: Verb) -> Result<(), Phrase> {
        let held: Vec<_> = self.held().collect();
        let weighty = |(item, hold): &(&Item, &Hold)| hold.is_override(verb) || item.attempt.risk() == Some(Risk::High);
        let with_owner = |(item, hold): &(&Item, &Hold)| item.attempt.history(&hold.id).escalation.is_some();
        match held.as_slice() {
            [] => Err(say!("cannot.no_hold")),
            _ if verb == Verb::Escalate && held.iter().any(with_owner) => Err(say!("cannot.escalated")),
            _ if verb == Verb::Rework && held.iter().any(|(_, hold)| !hold.reworkable) => Err(say!("cannot.rework")),
            [_] => Ok(()),
            _ => held
                .iter()
                .find(|one| weighty(one))
                .map_or(Ok(()), |(item, _)| Err(say!("cannot.bulk", title = item.attempt.title()))),
        }
    }

    pub(super) fn mark(&mut self) {
        let Some(id) = self.selected().map(|item| item.attempt.id.clone()) else { return };
        if self.marks.remove(&id).is_none() {
            self.marks.insert(id, self.shown_target());
        }
        self.reader.stale = true;
        if !self.in_detail {
            self.go(Command::Down);
        }
    }

    pub(super) fn past(&self) -> impl Iterator<Item = &Arc<Item>> {
        let before = self.now.checked_sub(PAST).unwrap_or_default();
        self.board.holds().filter(move |item| item.is_past(before))
    }

    pub(super) fn open_past(&mut self) {
        let target = |item: &Arc<Item>| Some(Target { item: item.clone(), hold: *item.hold.clone()?, seen: None });
        self.open_box(Verb::Dismiss, self.past().filter_map(target).collect());
    }

    pub(super) fn open_decision(&mut self, verb: Verb) {
        let marked: Vec<Target> = self.marks.values().flatten().cloned().collect();
        let targets = if marked.is_empty() { self.shown_target().into_iter().collect() } else { marked };
        match targets.first() {
            Some(first) if verb == Verb::Approve => self.open_box(first.hold.verbs()[0], targets),
            Some(_) => self.open_box(verb, targets),
            None => self.complain(self.reader.failure.clone().unwrap_or_else(|| say!("cannot.no_hold"))),
        }
    }

    fn open_box(&mut self, verb: Verb, targets: Vec<Target>) {
        let Some(first) = targets.first() else { return };
        let id = &first.item.attempt.id;
        let shown =
            self.reader.reading.as_ref().filter(|reading| targets.len() == 1 && reading.detail.item.attempt.id == *id);
        let fixes = shown
            .and_then(|reading| reading.evidence.as_ref())
            .filter(|_| verb == Verb::Rework)
            .map(|evidence| evidence.fixes());
        let prefilled = fixes.iter().flatten().map(|fix| self.look.words(fix)).collect::<Vec<_>>().join("\n");
        let field = Field::note(self.drafts.get(&(id.clone(), verb)).unwrap_or(&prefilled));
        let stock = stock(verb, &first.hold, targets.len()).iter().map(|phrase| self.look.words(phrase)).collect();
        let effects = self.effects_of(verb, &targets);
        let decision = Decision { verb, targets, effects, field, rows: 1, stock, lacks_note: false, prefilled };
        self.overlay = Some(Overlay::Decision(decision));
    }

    /// Names each command that the decision will run, because Enter is the consent to run it.
    fn effects_of(&self, verb: Verb, targets: &[Target]) -> Vec<Phrase> {
        let mut effects = Vec::new();
        for Target { item, hold, .. } in targets {
            let lane = item.attempt.lane.as_ref().and_then(|lane| self.board.facts.config.settings.lanes.get(lane));
            let registers =
                lane.and_then(|lane| lane.register.as_ref()).filter(|_| hold.outcome(verb) == Outcome::NextRevision);
            let commands = registers.into_iter().chain(lane.and_then(|lane| lane.on_decision.as_ref()));
            let all = [say!("box.effect", effect = hold.effect(verb))]
                .into_iter()
                .chain(commands.map(|line| say!("box.runs", command = line)))
                .chain(
                    hold.reasons
                        .iter()
                        .filter(|reason| verb == Verb::Approve && matches!(reason, Reason::Action(_)))
                        .map(Reason::phrase),
                );
            let new: Vec<_> = all.filter(|effect| !effects.contains(effect)).collect();
            effects.extend(new);
        }
        effects
    }

    pub(super) fn decision_key(&mut self, key: KeyEvent) {
        let page = (self.reader.rows / 2).max(1).cast_signed();
        let Some(Overlay::Decision(decision)) = &mut self.overlay else { return };
        decision.lacks_note = false;
        match Key::from(key) {
            Key(KeyCode::Enter, KeyModifiers::NONE)
                if decision.needs_note() && decision.field.text().trim().is_empty() =>
            {
                decision.lacks_note = true;
            }
            Key(KeyCode::Enter, KeyModifiers::NONE) => self.submit(),
            Key(KeyCode::Char('e'), KeyModifiers::CONTROL) => {
                self.effects.push(Effect::EditNote(decision.field.text()))
            }
            Key(KeyCode::PageDown, _) => self.reader.scroll_by(page),
            Key(KeyCode::PageUp, _) => self.reader.scroll_by(-page),
            Key(KeyCode::Left, _) if decision.field.text().is_empty() => self.close_overlay(),
            Key(code @ (KeyCode::Down | KeyCode::Up), _) => {
                if !decision.cycle(if code == KeyCode::Down { 1 } else { -1 }) {
                    decision.field.key(key);
                }
            }
            _ => decision.field.key(key),
        }
    }

    pub(super) fn set_note(&mut self, text: &str) {
        if let Some(Overlay::Decision(decision)) = &mut self.overlay {
            decision.field = Field::note(text.trim_end());
        }
    }

    pub(super) fn keep_draft(&mut self, decision: &Decision) {
        let Some(key) = decision.targets.first().map(|first| (first.item.attempt.id.clone(), decision.verb)) else {
            return;
        };
        let text = decision.field.text();
        if text.is_empty() || text == decision.prefilled {
            self.drafts.remove(&key)
        } else {
            self.drafts.insert(key, text)
        };
    }

    fn submit(&mut self) {
        let Some(Overlay::Decision(decision)) = self.overlay.take() else { return };
        self.keep_draft(&decision);
        let Decision { verb, targets, field, .. } = decision;
        // Dismissing the past of a large queue takes a while, and the keys need not wait for it.
        self.deciding = targets.iter().all(|target| target.seen.is_some());
        self.marks.retain(|id, _| targets.iter().all(|target| target.item.attempt.id != *id));
        let window = self.board.facts.config.settings.approval.undo.0;
        self.effects.push(Effect::Job(Job::Decide { verb, note: field.text(), targets, window }));
    }
}

fn stock(verb: Verb, hold: &Hold, count: usize) -> Vec<Phrase> {
    let faults =
        hold.reasons.iter().filter(|reason| count == 1 && reason.kind() != HoldKind::Approval).map(Reason::phrase);
    match verb {
        Verb::Rework => faults.chain([say!("stock.incomplete"), say!("stock.sources")]).collect(),
        Verb::Escalate => [say!("stock.owner"), say!("stock.unsure")].into_iter().chain(faults).collect(),
        Verb::Approve if hold.is_override(verb) => vec![say!("stock.checked")],
        Verb::Answer if let Some(Reason::Unrouted(choices)) = hold.reasons.first() => {
            choices.iter().map(Phrase::verbatim).collect()
        }
        Verb::Answer => vec![say!("stock.judgement")],
        Verb::Reject => vec![say!("stock.not_needed")],
        Verb::Approve | Verb::Dismiss => Vec::new(),
    }
}
