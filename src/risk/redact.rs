//! The one step that masks private data in what Sophie keeps or passes on.

use std::borrow::Cow;
use std::ops::Range;

use super::cues::RiskCueMatcher;
use super::leaks::{LeakKind, find_personal_values};
use super::secrets::find_secrets;
use crate::base::text::to_nfc;
use crate::config::policy::Policy;

/// A shorter value is a placeholder for a local server, and may well be an ordinary word.
const MIN_KEY_BYTES: usize = 12;
/// Asterisks would be taken for emphasis wherever the text is read as Markdown.
const SECRET_MASK: &str = "[secret]";
const CONTACT_MASK: &str = "[contact]";

/// What is masked in a text. Each level includes the ones before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Masking {
    /// The keys that Sophie hands to workers. Nothing else is ever taken out of a deliverable.
    OwnKeys,
    /// Any secret. This is for text that the operator wrote, whose personal data is meant to stay.
    Secrets,
    /// Personal data too, in text that an agent wrote.
    PrivateData,
}

pub struct Redactor {
    policy: Policy,
    own_keys: Vec<OwnKey>,
}

/// A key that is replaced with the name of its variable, as in `[OPENAI_API_KEY]`.
struct OwnKey {
    value: String,
    mask: String,
}

impl Redactor {
    /// `variables` are the names and values of the environment's variables that hold keys.
    pub fn new<'a>(
        policy: &Policy,
        variables: impl IntoIterator<Item = (&'a str, String)>,
    ) -> Self {
        let mut own_keys = Vec::new();
        for (name, value) in variables {
            if value.trim().len() >= MIN_KEY_BYTES {
                own_keys.push(OwnKey {
                    value: value.trim().to_owned(),
                    mask: format!("[{name}]"),
                });
            }
        }
        Self {
            policy: policy.clone(),
            own_keys,
        }
    }

    /// Returns the text with masks. A text that needs none is returned exactly as it is.
    pub fn redact(&self, text: &str, masking: Masking) -> String {
        self.redact_after("", text, masking)
            .unwrap_or_else(|| text.to_owned())
    }

    /// Masks `text`, which continues `earlier`. Returns `None` if there is nothing to mask.
    pub fn redact_after(&self, earlier: &str, text: &str, masking: Masking) -> Option<String> {
        // Korean labels are found only in composed form, but a deliverable must keep its own.
        let (earlier, text) = match masking {
            Masking::OwnKeys => (Cow::from(earlier), Cow::from(text)),
            _ => (to_nfc(earlier), to_nfc(text)),
        };
        let whole = format!("{earlier}{text}");
        let mut masks = self.find_masks(&whole, masking);
        masks.retain(|(range, _)| range.end > earlier.len());
        if masks.is_empty() {
            return None;
        }

        let mut redacted = String::new();
        let mut copied_to = earlier.len();
        for (index, (range, mask)) in masks.into_iter().enumerate() {
            if index == 0 || range.start >= copied_to {
                redacted += &whole[copied_to..range.start.max(copied_to)];
                redacted += mask;
                // A private key has many lines, and the lines after it must keep their numbers.
                redacted.extend(whole[range.start.max(copied_to)..range.end].matches('\n'));
            }
            copied_to = copied_to.max(range.end);
        }
        Some(redacted + &whole[copied_to..])
    }

    /// Returns what to replace with what, in the order of the text. The ranges may overlap.
    fn find_masks(&self, text: &str, masking: Masking) -> Vec<(Range<usize>, &str)> {
        let mut masks = Vec::new();
        for key in &self.own_keys {
            for (start, value) in text.match_indices(&key.value) {
                masks.push((start..start + value.len(), key.mask.as_str()));
            }
        }
        if masking >= Masking::Secrets {
            for range in find_secrets(&RiskCueMatcher::new(&self.policy), text) {
                masks.push((range, SECRET_MASK));
            }
        }
        if masking >= Masking::PrivateData {
            for (range, kind) in find_personal_values(&RiskCueMatcher::new(&self.policy), text) {
                let mask = if kind == LeakKind::Contacts {
                    CONTACT_MASK
                } else {
                    kind.mask()
                };
                masks.push((range, mask));
            }
        }
        masks.sort_by_key(|(range, _)| range.start);
        masks
    }

    /// Masks Sophie's own keys in bytes that need not be text.
    pub fn redact_own_keys_in_bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let mut redacted = Vec::new();
        for chunk in bytes.utf8_chunks() {
            redacted.extend(self.redact(chunk.valid(), Masking::OwnKeys).into_bytes());
            redacted.extend(chunk.invalid());
        }
        redacted
    }
}
