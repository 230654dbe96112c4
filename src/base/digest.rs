//! SHA-256 digests, and the manifest that binds a decision to exact bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest as _, Sha256};

use super::phrase::{Phrase, say};
use super::vocabulary::{Vocabulary, vocabulary};

/// A SHA-256 in lower-case hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Digest(String);

/// The number of hexadecimal digits in a digest's short form.
const SHORT_LENGTH: usize = 12;

impl Digest {
    pub fn from_content(bytes: impl AsRef<[u8]>) -> Self {
        Self::from(Sha256::new_with_prefix(bytes))
    }

    /// Reads a digest in any case, with or without `sha256:`. It does not check the digits.
    pub fn parse(text: &str) -> Self {
        let text = text.trim().to_ascii_lowercase();
        Self(text.strip_prefix("sha256:").unwrap_or(&text).to_owned())
    }

    /// Returns the first digits, which are enough for a person to tell two digests apart.
    pub fn short(&self) -> &str {
        self.0.get(..SHORT_LENGTH).unwrap_or(&self.0)
    }
}

impl From<Sha256> for Digest {
    fn from(hasher: Sha256) -> Self {
        let mut hex = String::new();
        for byte in hasher.finalize() {
            let _ = write!(hex, "{byte:02x}");
        }
        Self(hex)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

vocabulary! {
    /// The part that a file plays in an attempt.
    ManifestRole in "role" { Request = "request", Response = "response", Artifact = "artifact" }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ManifestEntry {
    pub role: ManifestRole,
    pub name: String,
    /// `None` for a file that is named but missing, so that its later arrival counts as a change.
    pub sha256: Option<Digest>,
}

impl ManifestEntry {
    /// Returns what identifies the same file in two manifests.
    fn key(&self) -> (ManifestRole, &String) {
        (self.role, &self.name)
    }
}

/// The files that a decision covers, in sorted order, each with its digest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    pub files: Vec<ManifestEntry>,
}

/// How the named file differs between two manifests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "change", content = "name")]
pub enum ManifestChange {
    Added(String),
    Removed(String),
    Edited(String),
}

impl ManifestChange {
    pub fn list_phrase(changes: &[Self]) -> Phrase {
        Phrase::list(changes.iter().map(|change| match change {
            Self::Added(name) => say!("change.added", name = name),
            Self::Removed(name) => say!("change.removed", name = name),
            Self::Edited(name) => say!("change.edited", name = name),
        }))
    }
}

impl Manifest {
    pub fn new(mut files: Vec<ManifestEntry>) -> Self {
        files.sort();
        files.dedup();
        Self { version: 1, files }
    }

    /// Returns one digest over all the files. It hashes a text with one line for each file.
    pub fn digest(&self) -> Digest {
        let mut text = format!("sophie-manifest {}\n", self.version);
        for ManifestEntry { role, name, sha256 } in &self.files {
            let hash = sha256.as_ref().map_or("missing", |digest| &digest.0);
            // JSON quoting keeps a name with a line break from passing for a second entry.
            let quoted_name = Value::from(name.as_str());
            let _ = writeln!(text, "{} {hash} {quoted_name}", role.name());
        }
        Digest::from_content(text)
    }

    /// Returns the added and edited files, followed by the removed ones.
    pub fn changes_since(&self, earlier: &Self) -> Vec<ManifestChange> {
        let before = earlier.digests();
        let after = self.digests();
        let mut changes = Vec::new();

        for (&(role, name), digest) in &after {
            match before.get(&(role, name)) {
                None => changes.push(ManifestChange::Added(name.clone())),
                Some(old) if old != digest => changes.push(ManifestChange::Edited(name.clone())),
                Some(_) => {}
            }
        }

        // A new folder that cannot be read is listed without a digest, and is a change too.
        let listed_before: BTreeSet<_> = earlier.files.iter().map(ManifestEntry::key).collect();
        for file in &self.files {
            if file.sha256.is_none() && !listed_before.contains(&file.key()) {
                changes.push(ManifestChange::Added(file.name.clone()));
            }
        }

        for &(role, name) in before.keys() {
            if !after.contains_key(&(role, name)) {
                changes.push(ManifestChange::Removed(name.clone()));
            }
        }
        changes
    }

    /// Returns the digest of each file that has one, by the file's role and name.
    fn digests(&self) -> BTreeMap<(ManifestRole, &String), &Digest> {
        self.files
            .iter()
            .filter_map(|file| Some((file.key(), file.sha256.as_ref()?)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn artifact(name: &str, bytes: Option<&str>) -> ManifestEntry {
        ManifestEntry {
            role: ManifestRole::Artifact,
            name: name.into(),
            sha256: bytes.map(Digest::from_content),
        }
    }

    #[test]
    fn the_digest_is_that_of_the_documented_text_in_any_order() {
        let text = format!(
            "sophie-manifest 1\nartifact {} \"a\"\nartifact missing \"b\"\n",
            Digest::from_content("x")
        );
        let manifest = Manifest::new(vec![artifact("b", None), artifact("a", Some("x"))]);
        assert_eq!(manifest.digest(), Digest::from_content(text));
        assert_eq!(Digest::from_content("abc").short(), "ba7816bf8f01");
    }

    #[test]
    fn changes_name_each_file() {
        let before = Manifest::new(vec![
            artifact("a", Some("1")),
            artifact("b", None),
            artifact("c", Some("1")),
        ]);
        let after = Manifest::new(vec![
            artifact("a", Some("2")),
            artifact("b", Some("1")),
            artifact("c", None),
        ]);
        let expected = [
            ManifestChange::Edited("a".into()),
            ManifestChange::Added("b".into()),
            ManifestChange::Removed("c".into()),
        ];
        assert_eq!(after.changes_since(&before), expected);
    }
}
