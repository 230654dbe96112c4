//! Finds secrets and personal data. A finding holds only a kind and a place, so that nothing built
//! from it can repeat the data.

use std::collections::HashSet;
use std::ops::Range;

use super::NamedText;
use super::cues::{RiskCue, RiskCueMatcher};
use super::secrets::find_secrets;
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
        Address = "address",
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
            Self::Address => "### ##-##",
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
    };
    let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let line_of = |range: &Range<usize>| line_ends.partition_point(|end| *end < range.start) + 1;
    let is_searched = |range: &Range<usize>| !skipped_lines.contains(&line_of(range));

    let mut leaks = Vec::new();
    for &kind in LeakKind::ALL {
        let ranges = search.find_kind(kind, &is_searched);
        if let Some(line) = ranges.iter().map(line_of).min() {
            leaks.push(Leak {
                kind,
                document_name: document.name,
                line,
            });
        }
    }
    leaks
}

/// Returns the bytes of each personal value in `text`, which must be in NFC, without its label.
pub fn find_personal_values(cues: &RiskCueMatcher, text: &str) -> Vec<(Range<usize>, LeakKind)> {
    // Every kind has one of these, and this check is far quicker than the patterns.
    if !text
        .bytes()
        .any(|byte| byte.is_ascii_digit() || byte == b'@')
    {
        return Vec::new();
    }
    let search = LeakSearch {
        cues,
        document_name: "",
        text,
    };
    let mut values = Vec::new();
    for &kind in LeakKind::ALL
        .iter()
        .filter(|kind| **kind != LeakKind::Secret)
    {
        for mut range in search.find_kind(kind, &|_| true) {
            if matches!(kind, LeakKind::IdNumber | LeakKind::Account) {
                range.start += label_length(&text[range.clone()]);
            }
            values.push((range, kind));
        }
    }
    values
}

/// A number starts at its first digit, or at the capitals before that, as in `M12345678`.
fn label_length(labelled: &str) -> usize {
    let label = labelled
        .split(|c: char| c.is_ascii_digit())
        .next()
        .unwrap_or_default();
    label
        .trim_end_matches(|c: char| c.is_ascii_uppercase())
        .len()
}

/// Whether `text` might hold a secret or anybody's data. This errs towards yes, because a yes only
/// withholds a quotation.
pub fn may_contain_private_data(cues: &RiskCueMatcher, text: &str) -> bool {
    use RiskCue::{Account, Card, Email, IdNumber, Phone, Secret};
    cues.is_any_match(&[Secret, IdNumber, Card, Account, Email, Phone], text)
        || !find_secrets(cues, text).is_empty()
        || !find_personal_values(cues, text).is_empty()
}

struct LeakSearch<'a, 'policy> {
    cues: &'a RiskCueMatcher<'policy>,
    document_name: &'a str,
    text: &'a str,
}

/// Tells whether a finding at these bytes counts.
type RangeFilter<'a> = &'a dyn Fn(&Range<usize>) -> bool;

impl LeakSearch<'_, '_> {
    fn find_kind(&self, kind: LeakKind, is_searched: RangeFilter) -> Vec<Range<usize>> {
        let mut ranges = match kind {
            LeakKind::Secret => find_secrets(self.cues, self.text),
            LeakKind::IdNumber => self.find_whole_numbers(RiskCue::IdNumber),
            LeakKind::Card => {
                let mut numbers = self.find_whole_numbers(RiskCue::Card);
                numbers.retain(|range| passes_luhn_check(&self.text[range.clone()]));
                numbers
            }
            LeakKind::Account => {
                let mut numbers = self.find_cue(RiskCue::Iban);
                numbers.retain(|range| passes_iban_check(&self.text[range.clone()]));
                numbers.extend(self.find_cue(RiskCue::Account));
                numbers
            }
            LeakKind::Contacts => {
                let mut contacts = self.find_contact_list(RiskCue::Email, is_searched);
                contacts.extend(self.find_contact_list(RiskCue::Phone, is_searched));
                contacts
            }
            LeakKind::Address => {
                let mut addresses = self.find_cue(RiskCue::Address);
                addresses.retain(|range| self.is_home_address(range));
                addresses
            }
        };
        ranges.retain(is_searched);
        ranges
    }

    fn find_cue(&self, cue: RiskCue) -> Vec<Range<usize>> {
        self.cues.find(cue, self.text)
    }

    /// Documents are full of the addresses of offices and venues, so the line must show a home.
    fn is_home_address(&self, address: &Range<usize>) -> bool {
        let end = self
            .text
            .floor_char_boundary(address.end + MAX_LABEL_DISTANCE_BYTES);
        let before = self.text[self.label_start(address)..address.start]
            .rsplit('\n')
            .next();
        let rest = self.text[address.start..end].lines().next();
        let line = [before, rest].map(Option::unwrap_or_default).concat();
        self.cues.is_match(RiskCue::Home, &line) && !self.cues.is_match(RiskCue::Business, &line)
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
    fn find_contact_list(&self, cue: RiskCue, is_searched: RangeFilter) -> Vec<Range<usize>> {
        let mut contacts = self.find_cue(cue);
        contacts.retain(|range| is_searched(range) && self.is_private_contact(range));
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

/// Whether `number` has the check digits of an IBAN.
fn passes_iban_check(number: &str) -> bool {
    let values: Vec<u32> = number.chars().filter_map(|c| c.to_digit(36)).collect();
    let (country_and_check, account) = values.split_at(values.len().min(4));
    let mut remainder = 0;
    for value in account.iter().chain(country_and_check) {
        let shift = if *value < 10 { 10 } else { 100 };
        remainder = (remainder * shift + value) % 97;
    }
    remainder == 1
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
