//! Says who may sign a decision, and checks a signature against that list.
//!
//! The list is in the format of OpenSSH's `allowed_signers`, so `ssh-keygen -Y verify` reads it
//! too. Each line is `names [options] key-type key [comment]`.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use ssh_key::public::KeyData;
use ssh_key::{Algorithm, HashAlg, PublicKey, SshSig};

use crate::base::error::ParseError;
use crate::base::phrase::{Phrase, say};
use crate::document::decision::ForgeryKind;

/// The namespace keeps a signature on a decision apart from one on a commit or a file.
pub const SIGNATURE_NAMESPACE: &str = "sophie";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AllowedSigners(pub Vec<Signer>);

/// One name on a line of the file, with that line's key.
#[derive(Clone, Debug, PartialEq)]
pub struct Signer {
    /// A name, or a pattern for names such as `*@example.com`.
    pub name: String,
    /// The patterns on the same line that start with `!`, without that mark.
    excluded: Vec<String>,
    key: PublicKey,
    validity: Validity,
}

/// The period in which a key counts. Either end may be open.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Validity {
    after: Option<Timestamp>,
    before: Option<Timestamp>,
}

impl AllowedSigners {
    /// Parses the file. `zone` is for the times in it that name no zone of their own.
    pub fn parse(text: &str, zone: &TimeZone) -> Result<Self, ParseError> {
        let mut signers = Vec::new();
        for (index, line) in text.lines().enumerate() {
            let line = line.trim();
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let line_signers =
                parse_line(line, zone).map_err(|cause| ParseError::at_line(index + 1, cause))?;
            signers.extend(line_signers);
        }
        Ok(Self(signers))
    }

    /// Returns the name under which `key` may sign `now`. A plain name is preferred to a pattern.
    pub fn name_for_key(&self, key: &PublicKey, now: Timestamp) -> Option<&str> {
        self.0
            .iter()
            .filter(|signer| signer.has_key_at(key.key_data(), now))
            .filter(|signer| signer.may_sign_as(&signer.name))
            .map(|signer| signer.name.as_str())
            .min_by_key(|name| is_name_pattern(name))
    }

    /// Checks that the signer called `name` signed `statement` with a key that was theirs at the
    /// time `signed_at`.
    pub fn verify(
        &self,
        name: &str,
        signed_at: Timestamp,
        statement: &str,
        signature: &str,
    ) -> Result<(), ForgeryKind> {
        let signature =
            SshSig::from_pem(signature.trim()).map_err(|_| ForgeryKind::BadSignature)?;
        let signing_key = signature.public_key();
        let signer = self
            .0
            .iter()
            .find(|signer| signer.may_sign_as(name) && signer.has_key_at(signing_key, signed_at))
            .ok_or(ForgeryKind::Stranger)?;
        signer
            .key
            .verify(SIGNATURE_NAMESPACE, statement.as_bytes(), &signature)
            .map_err(|_| ForgeryKind::BadSignature)
    }
}

impl Signer {
    pub fn fingerprint(&self) -> String {
        self.key.fingerprint(HashAlg::Sha256).to_string()
    }

    /// Whether the signer's key may sign under this name.
    pub fn may_sign_as(&self, name: &str) -> bool {
        matches_pattern(&self.name, name)
            && !self
                .excluded
                .iter()
                .any(|pattern| matches_pattern(pattern, name))
    }

    fn has_key_at(&self, key: &KeyData, time: Timestamp) -> bool {
        self.key.key_data() == key
            && self.validity.after.is_none_or(|after| time >= after)
            && self.validity.before.is_none_or(|before| time <= before)
    }
}

/// Whether Sophie can check a signature that this key has made.
pub fn is_supported_key(key: &PublicKey) -> bool {
    matches!(
        key.algorithm(),
        Algorithm::Ed25519
            | Algorithm::Ecdsa { .. }
            | Algorithm::Rsa { .. }
            | Algorithm::SkEd25519
            | Algorithm::SkEcdsaSha2NistP256
    )
}

pub fn is_name_pattern(name: &str) -> bool {
    name.contains(['*', '?'])
}

/// Returns a signer for each name on the line.
///
/// A line for other namespaces or for certificates gives no signers and no error, so that the file
/// can be shared with git.
fn parse_line(line: &str, zone: &TimeZone) -> Result<Vec<Signer>, Phrase> {
    let mut words = split_unquoted(line, char::is_whitespace);
    let names = words.next().unwrap_or_default().replace('"', "");
    let words: Vec<&str> = words.take(3).collect();
    let (options, key_text) = match words[..] {
        [key_type, key, ..] if is_encoded_key(key) => ("", format!("{key_type} {key}")),
        [options, key_type, key] if is_encoded_key(key) => (options, format!("{key_type} {key}")),
        _ => return Err(say!("problem.bad_signer")),
    };

    let options: Vec<SignerOption> = split_unquoted(options, |c| c == ',')
        .map(SignerOption::parse)
        .collect();
    let is_certificate = key_text.contains("-cert-v01@openssh.com ");
    if is_certificate || options.iter().any(SignerOption::rules_out_sophie) {
        return Ok(Vec::new());
    }
    let key = PublicKey::from_openssh(&key_text).map_err(|_| say!("problem.bad_signer"))?;
    let validity = parse_validity(&options, zone)?;

    let excluded: Vec<String> = negated_patterns(&names).map(str::to_owned).collect();
    let mut signers = Vec::new();
    for name in names.split(',') {
        if !name.is_empty() && !name.starts_with('!') {
            signers.push(Signer {
                name: name.to_owned(),
                excluded: excluded.clone(),
                key: key.clone(),
                validity,
            });
        }
    }
    Ok(signers)
}

/// One option of a line, such as `valid-before="20270101"`.
struct SignerOption<'a> {
    /// The whole option as written, for an error message.
    text: &'a str,
    /// The name in lower case.
    name: String,
    /// The value without its quotes. It is empty if the option has none.
    value: &'a str,
}

impl<'a> SignerOption<'a> {
    fn parse(text: &'a str) -> Self {
        let (name, value) = text.split_once('=').unwrap_or((text, ""));
        Self {
            text,
            name: name.to_lowercase(),
            value: value.trim_matches('"'),
        }
    }

    fn rules_out_sophie(&self) -> bool {
        match self.name.as_str() {
            "cert-authority" => true,
            "namespaces" => !matches_pattern_list(self.value, SIGNATURE_NAMESPACE),
            _ => false,
        }
    }
}

/// Reads `valid-after` and `valid-before`, and refuses any option that Sophie does not know.
fn parse_validity(options: &[SignerOption], zone: &TimeZone) -> Result<Validity, Phrase> {
    let mut validity = Validity::default();
    for option in options {
        let bad_option = || say!("problem.signer_option", option = option.text);
        let time = || parse_time(option.value, zone).ok_or_else(bad_option);
        match option.name.as_str() {
            "valid-after" => validity.after = Some(time()?),
            "valid-before" => validity.before = Some(time()?),
            "namespaces" => {}
            _ => return Err(bad_option()),
        }
    }
    Ok(validity)
}

/// Reads `YYYYMMDD[HHMM[SS]]`, which is in `local_zone` unless it ends in `Z` or `UTC`.
fn parse_time(text: &str, local_zone: &TimeZone) -> Option<Timestamp> {
    let text = text.to_ascii_uppercase();
    let (digits, zone) = match text.strip_suffix('Z').or_else(|| text.strip_suffix("UTC")) {
        Some(digits) => (digits, TimeZone::UTC),
        None => (text.as_str(), local_zone.clone()),
    };
    let padded_digits = format!("{digits:0<14}");
    let time = DateTime::strptime("%Y%m%d%H%M%S", padded_digits).ok()?;
    // 99991231, the usual way to write "never", is a day later than a timestamp can be.
    Some(zone.to_timestamp(time).unwrap_or(Timestamp::MAX))
}

/// Whether `word` is a key in Base64. A key starts with the length of its type's name, whose first
/// three bytes are zero.
fn is_encoded_key(word: &str) -> bool {
    word.starts_with("AAAA")
}

/// Splits `text` at the separators that are not in double quotes, and drops empty parts.
fn split_unquoted(text: &str, is_separator: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut is_in_quotes = false;
    let mut is_after_backslash = false;
    let parts = text.split(move |c| {
        if c == '"' && !is_after_backslash {
            is_in_quotes = !is_in_quotes;
        }
        is_after_backslash = c == '\\';
        is_separator(c) && !is_in_quotes
    });
    parts.filter(|part| !part.is_empty())
}

/// Whether `text` matches one of the comma-separated patterns, and none that starts with `!`.
fn matches_pattern_list(patterns: &str, text: &str) -> bool {
    if negated_patterns(patterns).any(|pattern| matches_pattern(pattern, text)) {
        return false;
    }
    patterns
        .split(',')
        .any(|pattern| matches_pattern(pattern, text))
}

fn negated_patterns(patterns: &str) -> impl Iterator<Item = &str> {
    patterns
        .split(',')
        .filter_map(|pattern| pattern.strip_prefix('!'))
}

/// Whether `text` matches `pattern`, in which `*` stands for any bytes and `?` for one.
fn matches_pattern(pattern: &str, text: &str) -> bool {
    // Entry `n` says whether the pattern so far matches the first `n` bytes of the text.
    let mut matches = vec![false; text.len() + 1];
    matches[0] = true;
    for wanted in pattern.bytes() {
        let mut next = vec![false; matches.len()];
        next[0] = wanted == b'*' && matches[0];
        for (index, byte) in text.bytes().enumerate() {
            next[index + 1] = match wanted {
                // The star matches nothing, or it takes in one more byte.
                b'*' => matches[index + 1] || next[index],
                b'?' => matches[index],
                _ => matches[index] && wanted == byte,
            };
        }
        matches = next;
    }
    matches[text.len()]
}
