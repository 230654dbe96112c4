//! Secrets and personal data. A finding holds only a kind and a line, so nothing can repeat the data.

use std::collections::HashSet;
use std::ops::Range;

use super::NamedText;
use super::cues::{RiskCue, RiskCueMatcher};
use crate::base::text::to_nfc;
use crate::base::vocabulary::vocabulary;

/// This many people's addresses or numbers are a list. One fewer is, where the text calls it one.
const LIST: usize = 3;
/// How far back, in bytes, a label is looked for.
const LABEL: usize = 200;

vocabulary! {
    LeakKind in "leak" {
        Secret = "secret", IdNumber = "id_number", Card = "card", Account = "account", Contacts = "contacts",
    }
}

impl LeakKind {
    /// Stands for the data, in any language.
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
    pub document_name: &'a str,
    pub line: usize,
}

/// The first of each kind that is not on one of the `skipped` lines.
pub fn find_leaks<'a>(
    cues: &RiskCueMatcher,
    document: NamedText<'a>,
    skipped: &HashSet<usize>,
) -> Vec<Leak<'a>> {
    let text = to_nfc(document.text);
    let ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let line = |range: &Range<usize>| ends.partition_point(|end| *end < range.start) + 1;
    let of = |cue, holds: &dyn Fn(&Range<usize>) -> bool| -> Vec<Range<usize>> {
        cues.find(cue, &text)
            .into_iter()
            .filter(|range| !skipped.contains(&line(range)) && holds(range))
            .collect()
    };
    let alone = |range: &Range<usize>| stands_alone(&text, range);
    let mut secrets = of(RiskCue::Secret, &|range| !is_blanked(&text[range.clone()]));
    secrets.extend(of(RiskCue::Credential, &|range| {
        !cues.is_match(RiskCue::Placeholder, &text[range.clone()])
    }));
    let personal = |range: &Range<usize>| {
        let start = text.ceil_char_boundary(range.start.saturating_sub(LABEL));
        !cues.is_match(
            RiskCue::NoContact,
            text[start..range.end]
                .rsplit('\n')
                .next()
                .unwrap_or_default(),
        )
    };
    let contacts = [RiskCue::Email, RiskCue::Phone]
        .into_iter()
        .map(|cue| of(cue, &personal));
    let found = [
        (LeakKind::Secret, secrets),
        (LeakKind::IdNumber, of(RiskCue::IdNumber, &alone)),
        (
            LeakKind::Card,
            of(RiskCue::Card, &|range| {
                alone(range) && passes_luhn(&text[range.clone()])
            }),
        ),
        (LeakKind::Account, of(RiskCue::Account, &|_| true)),
        (
            LeakKind::Contacts,
            contacts
                .filter(|all| is_list(cues, document.name, &text, all))
                .flatten()
                .collect(),
        ),
    ];
    let first = |(kind, all): (LeakKind, Vec<_>)| {
        Some(Leak {
            kind,
            document_name: document.name,
            line: all.iter().map(line).min()?,
        })
    };
    found.into_iter().filter_map(first).collect()
}

/// Whether `text` might hold a secret or anybody's data. It errs towards yes: it only withholds a quotation.
pub fn may_contain_private_data(cues: &RiskCueMatcher, text: &str) -> bool {
    let all = [
        RiskCue::Secret,
        RiskCue::Credential,
        RiskCue::IdNumber,
        RiskCue::Card,
        RiskCue::Account,
        RiskCue::Email,
        RiskCue::Phone,
    ];
    all.into_iter().any(|cue| cues.is_match(cue, text))
}

fn is_list(cues: &RiskCueMatcher, name: &str, text: &str, contacts: &[Range<usize>]) -> bool {
    let people = contacts
        .iter()
        .map(|range| &text[range.clone()])
        .collect::<HashSet<_>>()
        .len();
    let Some(first) = contacts.first().filter(|_| people >= LIST - 1) else {
        return false;
    };
    let label = &text[text.ceil_char_boundary(first.start.saturating_sub(LABEL))..first.start];
    let called = |cue| cues.is_match(cue, name) || cues.is_match(cue, label);
    called(RiskCue::Customers) || people >= LIST && !called(RiskCue::Staff)
}

/// Digits that go on, as in a decimal or a longer identifier, are some other number.
fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let joins = |mark: Option<char>, next: Option<char>| {
        matches!(mark, Some('.' | '-')) && next.is_some_and(|c| c.is_ascii_digit())
    };
    let (mut before, mut after) = (text[..range.start].chars().rev(), text[range.end..].chars());
    !joins(before.next(), before.next()) && !joins(after.next(), after.next())
}

/// A manual's `sk-xxxxxxxxxxxxxxxx`.
fn is_blanked(token: &str) -> bool {
    token.to_ascii_lowercase().ends_with("xxxxxxxx")
}

fn passes_luhn(number: &str) -> bool {
    let digits = number
        .chars()
        .rev()
        .filter_map(|c| c.to_digit(10))
        .enumerate();
    let sum: u32 = digits
        .map(|(at, digit)| {
            if at % 2 == 1 {
                digit * 2 % 10 + digit / 5
            } else {
                digit
            }
        })
        .sum();
    sum.is_multiple_of(10)
}
