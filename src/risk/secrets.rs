//! Finds keys, tokens and passwords: by a known format, by a label, or as a random-looking word
//! beside a word such as "key". The patterns are in `assets/policy/risk.toml`.

use std::ops::Range;

use super::cues::{RiskCue, RiskCueMatcher};

const QUOTES: [char; 3] = ['"', '\'', '`'];
const MAX_VALUE_BYTES: usize = 512;
const MIN_PIN_DIGITS: usize = 4;
const MIN_PASSWORD_BYTES: usize = 6;
/// Letters alone that end a line are a password from this length, and else a word such as "string".
const MIN_PASSPHRASE_BYTES: usize = 10;
const MIN_ASSIGNED_KEY_BYTES: usize = 10;
const MIN_NEARBY_KEY_BYTES: usize = 20;
/// How far after a word such as "key" a key may start.
const MAX_KEY_DISTANCE_BYTES: usize = 60;
/// How far before that word another may show that no secret is meant: "public key".
const QUALIFIER_BYTES: usize = 16;
/// Random text changes between digits, small letters and capitals at about 45% of its characters,
/// and names in code at 20% at most.
const MIN_CHANGE_RATE: f64 = 0.25;

/// Returns the bytes of each secret, without its label, in the order of the text.
pub fn find_secrets(cues: &RiskCueMatcher, text: &str) -> Vec<Range<usize>> {
    let mut secrets = cues.find(RiskCue::Secret, text);
    secrets.retain(|range| !cues.is_match(RiskCue::Sample, &text[range.clone()]));

    let mut values = cues.find(RiskCue::Credential, text);
    for login in cues.find(RiskCue::Login, text) {
        values.extend(password_in_login(text, login));
    }
    for label in cues.find(RiskCue::PasswordLabel, text) {
        values.extend(password_after(cues, text, label));
    }
    for word in cues.find(RiskCue::KeyWord, text) {
        values.extend(key_after(cues, text, word));
    }
    const STAND_INS: [RiskCue; 2] = [RiskCue::Sample, RiskCue::Placeholder];
    values.retain(|range| !cues.is_any_match(&STAND_INS, &text[range.clone()]));

    secrets.extend(values);
    secrets.sort_by_key(|range| range.start);
    secrets
}

/// Returns the password of `://user:password@` or `-u user:password`.
fn password_in_login(text: &str, login: Range<usize>) -> Option<Range<usize>> {
    let pair = text[login.clone()].trim_start_matches("://");
    let (_user, rest) = pair.split_once(':')?;
    let start = login.end - rest.len();
    Some(start..start + rest.trim_end_matches('@').len())
}

fn password_after(cues: &RiskCueMatcher, text: &str, label: Range<usize>) -> Option<Range<usize>> {
    let line = rest_of_line(text, label.end);
    let (offset, value) = leading_value(line);
    let after = &line[offset + value.len()..];

    let is_password = if value.bytes().all(|byte| byte.is_ascii_digit()) {
        value.len() >= MIN_PIN_DIGITS && !cues.is_match(RiskCue::CountUnit, after)
    } else if value.len() < MIN_PASSWORD_BYTES || !value.is_ascii() {
        false
    } else if value.contains(' ') {
        text[label.clone()].to_ascii_lowercase().contains("phrase")
    } else if value.contains(|c: char| c.is_ascii_digit() || "!@#%^&".contains(c)) {
        true
    } else {
        let is_quoted = offset > 0;
        let is_setting = text[label.clone()].ends_with('=');
        let ends_line = after.trim().is_empty() && text[label.clone()].contains(':');
        is_quoted || is_setting || (ends_line && value.len() >= MIN_PASSPHRASE_BYTES)
    };
    let start = label.end + offset;
    if !is_password {
        return None;
    }
    Some(start..start + value.len())
}

/// Returns the quoted text or else the word that `line` starts with, and its offset.
fn leading_value(line: &str) -> (usize, &str) {
    for quote in QUOTES {
        if let Some(rest) = line.strip_prefix(quote)
            && let Some((inside, _)) = rest.split_once(quote)
        {
            return (1, inside);
        }
    }
    let word = line
        .split(|c: char| !c.is_ascii_graphic())
        .next()
        .unwrap_or_default();
    (
        0,
        word.trim_end_matches(['.', ',', ';', ':', ')', '}', '"', '\'', '`']),
    )
}

/// Returns the first word on the line that is a key, going by its look and by how near it is.
fn key_after(cues: &RiskCueMatcher, text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let line = rest_of_line(text, word.end);
    let mut offset = 0;
    for piece in line.split_inclusive(|c| !is_key_char(c)) {
        let start = word.end + offset;
        let gap = &line[..offset];
        offset += piece.len();
        if gap.len() > MAX_KEY_DISTANCE_BYTES {
            break;
        }
        let candidate = piece.trim_end_matches(|c| !is_key_char(c) || c == '.');
        if candidate.len() >= MIN_ASSIGNED_KEY_BYTES && is_key(cues, candidate, gap) {
            let from = text.ceil_char_boundary(word.start.saturating_sub(QUALIFIER_BYTES));
            let lead = text[from..start].rsplit('\n').next().unwrap_or_default();
            if cues.is_match(RiskCue::NotSecret, lead) {
                return None;
            }
            return Some(start..start + candidate.len());
        }
    }
    None
}

/// `gap` is the text between a word such as "key" and the candidate.
fn is_key(cues: &RiskCueMatcher, candidate: &str, gap: &str) -> bool {
    let longest_run = candidate
        .split(['-', '_', '.', '/'])
        .map(str::len)
        .max()
        .unwrap_or(0);
    if longest_run < MIN_ASSIGNED_KEY_BYTES || candidate.starts_with("//") {
        return false;
    }
    let has_digit = candidate.contains(|c: char| c.is_ascii_digit());
    let has_letter = candidate.contains(|c: char| c.is_ascii_alphabetic());
    if has_digit && has_letter && cues.is_match(RiskCue::Assignment, gap) {
        return true;
    }
    candidate.len() >= MIN_NEARBY_KEY_BYTES && change_rate(candidate) >= MIN_CHANGE_RATE
}

/// Returns the share of characters that are of another class than the one before. A small letter
/// after a capital is how any word starts, and does not count.
fn change_rate(word: &str) -> f64 {
    let chars: Vec<u8> = word.bytes().filter(u8::is_ascii_alphanumeric).collect();
    let changes = chars.windows(2).filter(|pair| {
        pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    });
    changes.count() as f64 / chars.len().max(1) as f64
}

fn is_key_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_+/.%~".contains(c)
}

fn rest_of_line(text: &str, start: usize) -> &str {
    let rest = &text[start..text.floor_char_boundary(start + MAX_VALUE_BYTES)];
    rest.lines().next().unwrap_or_default()
}
