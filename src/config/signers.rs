//! Who may sign a decision. The file is OpenSSH's `allowed_signers`, so `ssh-keygen -Y verify` reads it too.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use ssh_key::{Algorithm, HashAlg, PublicKey, SshSig};

use crate::base::error::ParseError;
use crate::base::phrase::{Phrase, say};
use crate::document::decision::ForgeryKind;

/// Keeps a signature on a decision apart from one on a commit or a file.
pub const SIGNATURE_NAMESPACE: &str = "sophie";

#[derive(Clone, Debug, PartialEq)]
pub struct Signer {
    /// A name, or a pattern for names such as `*@example.com`.
    pub name: String,
    /// The patterns on its line that start with `!`.
    excluded: Vec<String>,
    key: PublicKey,
    valid_after: Option<Timestamp>,
    valid_before: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AllowedSigners(pub Vec<Signer>);

impl Signer {
    pub fn fingerprint(&self) -> String {
        self.key.fingerprint(HashAlg::Sha256).to_string()
    }

    /// Whether the line lets its key sign under this name.
    pub fn may_sign_as(&self, name: &str) -> bool {
        matches(&self.name, name) && !self.excluded.iter().any(|pattern| matches(pattern, name))
    }

    fn holds(&self, key: &ssh_key::public::KeyData, at: Timestamp) -> bool {
        self.key.key_data() == key
            && self.valid_after.is_none_or(|after| at >= after)
            && self.valid_before.is_none_or(|before| at <= before)
    }
}

impl AllowedSigners {
    /// A line for other namespaces or for certificates makes nobody a signer, so the file can be shared with git.
    pub fn parse(text: &str, zone: &TimeZone) -> Result<Self, ParseError> {
        let lines = (1..)
            .zip(text.lines().map(str::trim))
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let signers = lines.map(|(number, line)| {
            of_line(line, zone).map_err(|cause| ParseError::at_line(number, cause))
        });
        Ok(Self(signers.collect::<Result<Vec<_>, _>>()?.concat()))
    }

    /// The name under which a key signs at present.
    pub fn name_for_key(&self, key: &PublicKey, now: Timestamp) -> Option<&str> {
        let own = self
            .0
            .iter()
            .filter(|signer| signer.holds(key.key_data(), now) && signer.may_sign_as(&signer.name));
        own.map(|signer| &*signer.name)
            .min_by_key(|name| is_name_pattern(name))
    }

    /// Whether the signer called `by` has signed `statement`, with a key that was theirs `at` that time.
    pub fn verify(
        &self,
        by: &str,
        at: Timestamp,
        statement: &str,
        signature: &str,
    ) -> Result<(), ForgeryKind> {
        let signature =
            SshSig::from_pem(signature.trim()).map_err(|_| ForgeryKind::BadSignature)?;
        let signer = self
            .0
            .iter()
            .find(|signer| signer.may_sign_as(by) && signer.holds(signature.public_key(), at));
        let key = &signer.ok_or(ForgeryKind::Stranger)?.key;
        key.verify(SIGNATURE_NAMESPACE, statement.as_bytes(), &signature)
            .map_err(|_| ForgeryKind::BadSignature)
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

/// `names [options] key-type key [comment]`
fn of_line(line: &str, zone: &TimeZone) -> Result<Vec<Signer>, Phrase> {
    let mut words = split_unquoted(line, char::is_whitespace);
    let names = words.next().unwrap_or_default().replace('"', "");
    let words: Vec<&str> = words.take(3).collect();
    let (options, key) = match words.as_slice() {
        [kind, key, ..] if is_key(key) => ("", format!("{kind} {key}")),
        [options, kind, key] if is_key(key) => (*options, format!("{kind} {key}")),
        _ => return Err(say!("problem.bad_signer")),
    };
    let options: Vec<(String, &str, &str)> = split_unquoted(options, |c| c == ',')
        .map(|option| {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            (name.to_lowercase(), value.trim_matches('"'), option)
        })
        .collect();
    let is_for_others = options.iter().any(|(name, value, _)| match name.as_str() {
        "cert-authority" => true,
        "namespaces" => !matches_list(value, SIGNATURE_NAMESPACE),
        _ => false,
    });
    if is_for_others || key.contains("-cert-v01@openssh.com ") {
        return Ok(Vec::new());
    }
    let key = PublicKey::from_openssh(&key).map_err(|_| say!("problem.bad_signer"))?;
    let (mut valid_after, mut valid_before) = (None, None);
    for (name, value, option) in options {
        let unknown = || say!("problem.signer_option", option = option);
        match name.as_str() {
            "valid-after" => valid_after = Some(moment(value, zone).ok_or_else(unknown)?),
            "valid-before" => valid_before = Some(moment(value, zone).ok_or_else(unknown)?),
            "namespaces" => {}
            _ => return Err(unknown()),
        }
    }
    let excluded: Vec<String> = names
        .split(',')
        .filter_map(|name| name.strip_prefix('!'))
        .map(Into::into)
        .collect();
    let signer = |name: &str| Signer {
        name: name.to_owned(),
        excluded: excluded.clone(),
        key: key.clone(),
        valid_after,
        valid_before,
    };
    Ok(names
        .split(',')
        .filter(|name| !name.is_empty() && !name.starts_with('!'))
        .map(signer)
        .collect())
}

/// A key starts with the length of its type's name, whose first three bytes are zero.
fn is_key(word: &str) -> bool {
    word.starts_with("AAAA")
}

/// The parts between the separators that are not in double quotes.
fn split_unquoted(text: &str, is_separator: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let (mut in_quotes, mut is_escaped) = (false, false);
    let splits = move |c| {
        in_quotes ^= c == '"' && !is_escaped;
        is_escaped = c == '\\';
        is_separator(c) && !in_quotes
    };
    text.split(splits).filter(|part| !part.is_empty())
}

/// OpenSSH's list of patterns: one must match, and none that starts with `!` may.
fn matches_list(patterns: &str, text: &str) -> bool {
    let mut excluded = patterns
        .split(',')
        .filter_map(|pattern| pattern.strip_prefix('!'));
    !excluded.any(|pattern| matches(pattern, text))
        && patterns.split(',').any(|pattern| matches(pattern, text))
}

/// In a pattern, `*` stands for any bytes and `?` for one.
fn matches(pattern: &str, text: &str) -> bool {
    // Entry `n` says whether the pattern so far matches the first `n` bytes.
    let mut reached = vec![false; text.len() + 1];
    reached[0] = true;
    for wanted in pattern.bytes() {
        let mut next = vec![false; reached.len()];
        next[0] = wanted == b'*' && reached[0];
        for (at, byte) in text.bytes().enumerate() {
            next[at + 1] = match wanted {
                b'*' => reached[at + 1] || next[at],
                _ => reached[at] && (wanted == b'?' || wanted == byte),
            };
        }
        reached = next;
    }
    reached[text.len()]
}

/// `YYYYMMDD[HHMM[SS]]`, in local time unless it ends in `Z` or `UTC`.
fn moment(text: &str, local: &TimeZone) -> Option<Timestamp> {
    let text = text.to_ascii_uppercase();
    let (digits, zone) = match text.strip_suffix('Z').or_else(|| text.strip_suffix("UTC")) {
        Some(digits) => (digits, TimeZone::UTC),
        None => (text.as_str(), local.clone()),
    };
    let time = DateTime::strptime("%Y%m%d%H%M%S", format!("{digits:0<14}")).ok()?;
    // 99991231, the usual way to write "never", is a day later than a timestamp can be.
    Some(zone.to_timestamp(time).unwrap_or(Timestamp::MAX))
}
