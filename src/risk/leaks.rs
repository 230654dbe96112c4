//! Finds secrets and personal data. A finding holds only a kind and a place, so that nothing built
//! from it can repeat the data.

use std::collections::HashSet;
use std::ops::Range;

use super::NamedText;
use super::cues::{RiskCue, RiskCueMatcher};
use crate::base::text::to_nfc;
use crate::base::vocabulary::{Vocabulary, vocabulary};

/// This many different addresses, or phone numbers, are a list of contacts.
const MIN_CONTACTS: usize = 3;
/// Fewer are enough under a label such as "customer list".
const MIN_LABELLED_CONTACTS: usize = 2;
/// How far before a contact its label may stand.
const MAX_LABEL_DISTANCE_BYTES: usize = 200;

vocabulary! {
    LeakKind in "leak" {
        Secret = "secret",
        IdNumber = "id_number",
        Card = "card",
        Account = "account",
        Contacts = "contacts",
    }
}

impl LeakKind {
    /// The text that is shown in place of the data, in every language.
    pub fn mask(self) -> &'static str {
        match self {
            Self::Secret => "********",
            Self::IdNumber => "######-#######",
            Self::Card => "####-####-####-####",
            Self::Account => "###-##-######",
            Self::Contacts => "***@***, ###-####-####, …",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Leak<'a> {
    pub kind: LeakKind,
    document_name: &'a str,
    line: usize,
}

impl Leak<'_> {
    /// Formats the place as `notes.md:3`.
    pub fn location(&self) -> String {
        format!("{}:{}", self.document_name, self.line)
    }
}

/// Returns the document's first leak of each kind.
pub fn find_leaks<'a>(cues: &RiskCueMatcher, document: NamedText<'a>) -> Vec<Leak<'a>> {
    find_leaks_outside(cues, document, &HashSet::new())
}

/// Returns the document's first leak of each kind that is not on one of the `skipped_lines`.
pub fn find_leaks_outside<'a>(
    cues: &RiskCueMatcher,
    document: NamedText<'a>,
    skipped_lines: &HashSet<usize>,
) -> Vec<Leak<'a>> {
    let text = to_nfc(document.text);
    let search = LeakSearch {
        cues,
        document_name: document.name,
        text: &text,
        line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
        skipped_lines,
    };

    let mut leaks = Vec::new();
    for &kind in LeakKind::ALL {
        let ranges = search.find_kind(kind);
        if let Some(line) = ranges.iter().map(|range| search.line_of(range)).min() {
            leaks.push(Leak {
                kind,
                document_name: document.name,
                line,
            });
        }
    }
    leaks
}

/// Whether `text` might hold a secret or anybody's data. This errs towards yes, because a yes only
/// withholds a quotation.
pub fn may_contain_private_data(cues: &RiskCueMatcher, text: &str) -> bool {
    const PRIVATE_DATA: [RiskCue; 7] = [
        RiskCue::Secret,
        RiskCue::Credential,
        RiskCue::IdNumber,
        RiskCue::Card,
        RiskCue::Account,
        RiskCue::Email,
        RiskCue::Phone,
    ];
    cues.is_any_match(&PRIVATE_DATA, text)
}

struct LeakSearch<'a, 'policy> {
    cues: &'a RiskCueMatcher<'policy>,
    document_name: &'a str,
    text: &'a str,
    /// The byte offset of each newline.
    line_ends: Vec<usize>,
    skipped_lines: &'a HashSet<usize>,
}

impl LeakSearch<'_, '_> {
    fn find_kind(&self, kind: LeakKind) -> Vec<Range<usize>> {
        match kind {
            LeakKind::Secret => self.find_secrets(),
            LeakKind::IdNumber => self.find_whole_numbers(RiskCue::IdNumber),
            LeakKind::Card => {
                let mut numbers = self.find_whole_numbers(RiskCue::Card);
                numbers.retain(|range| passes_luhn_check(&self.text[range.clone()]));
                numbers
            }
            LeakKind::Account => self.find_cue(RiskCue::Account),
            LeakKind::Contacts => {
                let mut contacts = self.find_contact_list(RiskCue::Email);
                contacts.extend(self.find_contact_list(RiskCue::Phone));
                contacts
            }
        }
    }

    fn find_cue(&self, cue: RiskCue) -> Vec<Range<usize>> {
        let mut ranges = self.cues.find(cue, self.text);
        ranges.retain(|range| !self.skipped_lines.contains(&self.line_of(range)));
        ranges
    }

    fn line_of(&self, range: &Range<usize>) -> usize {
        self.line_ends.partition_point(|end| *end < range.start) + 1
    }

    /// Finds keys and passwords, except stand-ins such as `sk-xxxxxxxx` and `password=changeme`.
    fn find_secrets(&self) -> Vec<Range<usize>> {
        let mut secrets = self.find_cue(RiskCue::Secret);
        secrets.retain(|range| !is_blanked_out(&self.text[range.clone()]));
        for range in self.find_cue(RiskCue::Credential) {
            if !self
                .cues
                .is_match(RiskCue::Placeholder, &self.text[range.clone()])
            {
                secrets.push(range);
            }
        }
        secrets
    }

    /// Finds the matches of `cue` that are not part of a decimal or of a longer identifier.
    fn find_whole_numbers(&self, cue: RiskCue) -> Vec<Range<usize>> {
        let mut numbers = self.find_cue(cue);
        numbers.retain(|range| {
            !continues_number(self.text[..range.start].chars().rev())
                && !continues_number(self.text[range.end..].chars())
        });
        numbers
    }

    /// Returns the addresses or phone numbers that `cue` finds, if together they are a list.
    fn find_contact_list(&self, cue: RiskCue) -> Vec<Range<usize>> {
        let mut contacts = self.find_cue(cue);
        contacts.retain(|range| self.is_private_contact(range));
        if self.is_contact_list(&contacts) {
            contacts
        } else {
            Vec::new()
        }
    }

    /// A mail header's address is not private, and neither is one such as `support@example.com`.
    fn is_private_contact(&self, contact: &Range<usize>) -> bool {
        let with_label = &self.text[self.label_start(contact)..contact.end];
        let line = with_label.rsplit('\n').next().unwrap_or_default();
        !self.cues.is_match(RiskCue::NoContact, line)
    }

    fn is_contact_list(&self, contacts: &[Range<usize>]) -> bool {
        let distinct: HashSet<&str> = contacts
            .iter()
            .map(|range| &self.text[range.clone()])
            .collect();
        if distinct.len() < MIN_LABELLED_CONTACTS {
            return false;
        }
        let first = &contacts[0];
        self.is_labelled(first, RiskCue::CustomerList)
            || (distinct.len() >= MIN_CONTACTS && !self.is_labelled(first, RiskCue::Staff))
    }

    /// Whether `label` occurs in the document's name or shortly before `contact`.
    fn is_labelled(&self, contact: &Range<usize>, label: RiskCue) -> bool {
        let before = &self.text[self.label_start(contact)..contact.start];
        self.cues.is_match(label, self.document_name) || self.cues.is_match(label, before)
    }

    fn label_start(&self, contact: &Range<usize>) -> usize {
        let offset = contact.start.saturating_sub(MAX_LABEL_DISTANCE_BYTES);
        self.text.ceil_char_boundary(offset)
    }
}

/// Whether the characters that lead away from a number join it to more digits, as ".5" and "-1" do.
fn continues_number(mut neighbours: impl Iterator<Item = char>) -> bool {
    matches!(neighbours.next(), Some('.' | '-'))
        && neighbours.next().is_some_and(|c| c.is_ascii_digit())
}

/// Whether a token is a manual's example, such as `sk-xxxxxxxxxxxxxxxx`.
fn is_blanked_out(token: &str) -> bool {
    token.to_ascii_lowercase().ends_with("xxxxxxxx")
}

/// Whether `number` has the check digit of a card number.
fn passes_luhn_check(number: &str) -> bool {
    let digits_from_right = number.chars().rev().filter_map(|c| c.to_digit(10));
    let mut sum: u32 = 0;
    for (index, digit) in digits_from_right.enumerate() {
        let value = if index % 2 == 1 { digit * 2 } else { digit };
        sum += value / 10 + value % 10;
    }
    sum.is_multiple_of(10)
}
