//! Who may sign a decision. The file is OpenSSH's `allowed_signers`, so `ssh-keygen -Y verify` reads it too.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use ssh_key::{HashAlg, PublicKey, SshSig};

use super::error::Flaw;
use super::phrase::{Phrase, say};
use super::words::vocabulary;

/// Keeps a signature on a decision apart from one on a commit or a file.
pub const NAMESPACE: &str = "sophie";

vocabulary! {
    /// Why a decision does not count.
    Forgery in "forgery" {
        Unsigned = "unsigned", Stranger = "stranger", BadSignature = "bad_signature", Elsewhere = "elsewhere",
        Revived = "revived", NotOwner = "not_owner",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signer {
    pub name: String,
    key: PublicKey,
    valid_after: Option<Timestamp>,
    valid_before: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signers(pub Vec<Signer>);

impl Signer {
    pub fn fingerprint(&self) -> String {
        self.key.fingerprint(HashAlg::Sha256).to_string()
    }

    fn holds(&self, key: &ssh_key::public::KeyData, at: Timestamp) -> bool {
        self.key.key_data() == key
            && self.valid_after.is_none_or(|after| at >= after)
            && self.valid_before.is_none_or(|before| at <= before)
    }
}

impl Signers {
    /// A line that is for other namespaces only is passed over, so the file can be shared with git.
    pub fn read(text: &str, zone: &TimeZone) -> Result<Self, Flaw> {
        let lines =
            (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let signers = lines.map(|(number, line)| of_line(line, zone).map_err(|cause| Flaw::at_line(number, cause)));
        Ok(Self(signers.collect::<Result<Vec<_>, _>>()?.concat()))
    }

    /// The name under which a key signs at present.
    pub fn name_of(&self, key: &PublicKey, now: Timestamp) -> Option<&str> {
        self.0.iter().find(|signer| signer.holds(key.key_data(), now)).map(|signer| &*signer.name)
    }

    /// Whether the signer called `by` has signed `statement`, with a key that was theirs `at` that time.
    pub fn check(&self, by: &str, at: Timestamp, statement: &str, signature: &str) -> Result<(), Forgery> {
        let signature = SshSig::from_pem(signature.trim()).map_err(|_| Forgery::BadSignature)?;
        let signer = self.0.iter().find(|signer| signer.name == by && signer.holds(signature.public_key(), at));
        let key = &signer.ok_or(Forgery::Stranger)?.key;
        key.verify(NAMESPACE, statement.as_bytes(), &signature).map_err(|_| Forgery::BadSignature)
    }
}

/// `names [options] key-type key [comment]`
fn of_line(line: &str, zone: &TimeZone) -> Result<Vec<Signer>, Phrase> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let key_at = |at: usize| PublicKey::from_openssh(&words.get(at..at + 2)?.join(" ")).ok();
    let (options, key) = match (key_at(1), key_at(2)) {
        (Some(key), _) => ("", key),
        (_, Some(key)) => (words[1], key),
        _ => return Err(say!("problem.bad_signer")),
    };
    let (mut valid_after, mut valid_before, mut in_quotes) = (None, None, false);
    let is_between = |c| {
        in_quotes ^= c == '"';
        c == ',' && !in_quotes
    };
    for option in options.split(is_between).filter(|option| !option.is_empty()) {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let (value, unknown) = (value.trim_matches('"'), || say!("problem.signer_option", option = option));
        match &*name.to_lowercase() {
            "valid-after" => valid_after = Some(moment(value, zone).ok_or_else(unknown)?),
            "valid-before" => valid_before = Some(moment(value, zone).ok_or_else(unknown)?),
            "namespaces" if !value.contains('!') && value.split(',').any(|one| ["*", NAMESPACE].contains(&one)) => {}
            "namespaces" => return Ok(Vec::new()),
            _ => return Err(unknown()),
        }
    }
    let signer = |name: &str| Signer { name: name.to_owned(), key: key.clone(), valid_after, valid_before };
    Ok(words[0].trim_matches('"').split(',').map(signer).collect())
}

/// `YYYYMMDD[HHMM[SS]]`, in local time unless it ends in `Z`.
fn moment(text: &str, local: &TimeZone) -> Option<Timestamp> {
    let (digits, zone) = text.strip_suffix(['Z', 'z']).map_or((text, local.clone()), |utc| (utc, TimeZone::UTC));
    zone.to_timestamp(DateTime::strptime("%Y%m%d%H%M%S", format!("{digits:0<14}")).ok()?).ok()
}
