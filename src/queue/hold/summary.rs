//! Words a hold's reasons for a person who has many to read: like reasons are counted together.
//!
//! A result keeps each thing that needs approval as a sentence, in its task's language. The
//! sentences of the review by rules are recognised here, so that they can be counted and translated.

use super::{Hold, HoldReason};
use crate::base::phrase::{Lang, Phrase, say};

/// A kind of thing that the review by rules asks a person to approve.
struct ItemKind {
    /// The sentence about one such thing, which quotes it.
    one: fn(&str) -> Phrase,
    /// The sentence that gives the number of further ones.
    further: Option<fn(&str) -> Phrase>,
    total: fn(usize) -> Phrase,
}

const ITEM_KINDS: [ItemKind; 3] = [
    ItemKind {
        one: |quote| say!("remark.granted_commitment", seen = quote),
        further: None,
        total: |count| say!("reason.commitments", n = count),
    },
    ItemKind {
        one: |quote| say!("remark.price", seen = quote),
        further: Some(|count| say!("remark.more_prices", n = count)),
        total: |count| say!("reason.prices", n = count),
    },
    ItemKind {
        one: |quote| say!("remark.deadline", seen = quote),
        further: Some(|count| say!("remark.more_deadlines", n = count)),
        total: |count| say!("reason.deadlines", n = count),
    },
];

/// An approval item that is one of the review's sentences.
struct KnownItem {
    /// The index in [`ITEM_KINDS`].
    kind: usize,
    count: usize,
    phrase: Phrase,
}

impl Hold {
    /// Returns the reasons in few words, as in "5 prices, 1 deadline".
    pub fn reason_summary(&self) -> Phrase {
        let mut totals = [0; ITEM_KINDS.len()];
        let mut phrases = Vec::new();
        for reason in self.telling_reasons() {
            match (known_item(reason), reason) {
                (Some(item), _) => totals[item.kind] += item.count,
                (None, HoldReason::RequestWantsApproval) => {
                    phrases.push(say!("reason.as_requested"))
                }
                (None, HoldReason::ActionNeedsApproval(action)) => {
                    phrases.push(say!("reason.before_action", name = &action.name))
                }
                (None, _) => phrases.push(self.reason_phrase(reason)),
            }
        }
        for (kind, total) in ITEM_KINDS.iter().zip(totals) {
            if total > 0 {
                phrases.push((kind.total)(total));
            }
        }
        Phrase::list(phrases)
    }

    /// Words one of the hold's reasons in full.
    pub fn reason_phrase(&self, reason: &HoldReason) -> Phrase {
        match (known_item(reason), reason) {
            (Some(item), _) => item.phrase,
            // The hub's items are whole sentences, and need nothing before them.
            (None, HoldReason::ResponseWantsApproval(items))
                if self.on_hub_record && !items.is_empty() =>
            {
                Phrase::verbatim(items.join(", "))
            }
            (None, _) => reason.phrase(),
        }
    }

    /// That approval was asked for says nothing beside any other reason.
    fn telling_reasons(&self) -> impl Iterator<Item = &HoldReason> {
        self.reasons.iter().filter(|reason| {
            self.reasons.len() == 1 || **reason != HoldReason::RequestWantsApproval
        })
    }
}

fn known_item(reason: &HoldReason) -> Option<KnownItem> {
    let HoldReason::ResponseWantsApproval(items) = reason else {
        return None;
    };
    let [sentence] = items.as_slice() else {
        return None;
    };
    for (kind, item_kind) in ITEM_KINDS.iter().enumerate() {
        if let Some(quote) = argument_in(sentence, item_kind.one) {
            return Some(KnownItem {
                kind,
                count: 1,
                phrase: (item_kind.one)(quote),
            });
        }
        if let Some(further) = item_kind.further
            && let Some(number) = argument_in(sentence, further)
        {
            return Some(KnownItem {
                kind,
                count: number.parse::<u16>().ok()?.into(),
                phrase: further(number),
            });
        }
    }
    None
}

/// Returns the argument from which `template` makes `sentence`, in either language.
fn argument_in(sentence: &str, template: fn(&str) -> Phrase) -> Option<&str> {
    const SLOT: &str = "<argument>";
    [Lang::En, Lang::Ko].into_iter().find_map(|lang| {
        let text = template(SLOT).text(lang);
        let (before, after) = text.split_once(SLOT)?;
        sentence.strip_prefix(before)?.strip_suffix(after)
    })
}
