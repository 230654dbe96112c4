//! SHA-256 digests, and the manifest that binds a decision to exact bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::phrase::{Phrase, say};
use super::vocabulary::{Vocabulary, vocabulary};

/// A SHA-256 in lower-case hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Digest(String);

impl Digest {
    pub fn from_content(bytes: impl AsRef<[u8]>) -> Self {
        Self::from(Sha256::new_with_prefix(bytes))
    }

    pub fn parse(text: &str) -> Self {
        let text = text.trim().to_ascii_lowercase();
        Self(text.strip_prefix("sha256:").unwrap_or(&text).to_owned())
    }

    /// Enough for a person to tell two digests apart.
    pub fn short(&self) -> &str {
        self.0.get(..12).unwrap_or(&self.0)
    }
}

impl From<Sha256> for Digest {
    fn from(hasher: Sha256) -> Self {
        Self(
            hasher
                .finalize()
                .iter()
                .fold(String::new(), |mut hex, byte| {
                    let _ = write!(hex, "{byte:02x}");
                    hex
                }),
        )
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

vocabulary! {
    ManifestRole in "role" { Request = "request", Response = "response", Artifact = "artifact" }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ManifestEntry {
    pub role: ManifestRole,
    pub name: String,
    /// None for a file that is named but not there, so that its arrival is a change too.
    pub sha256: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    pub files: Vec<ManifestEntry>,
}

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

    pub fn digest(&self) -> Digest {
        let mut text = format!("sophie-manifest {}\n", self.version);
        for ManifestEntry { role, name, sha256 } in &self.files {
            let hash = sha256.as_ref().map_or("missing", |digest| &digest.0);
            // As a JSON string, a name cannot pass for a second line.
            let _ = writeln!(
                text,
                "{} {hash} {}",
                role.name(),
                serde_json::Value::from(name.as_str())
            );
        }
        Digest::from_content(text)
    }

    pub fn changes_since(&self, earlier: &Self) -> Vec<ManifestChange> {
        fn present(manifest: &Manifest) -> BTreeMap<(ManifestRole, &String), &Digest> {
            manifest
                .files
                .iter()
                .filter_map(|file| Some(((file.role, &file.name), file.sha256.as_ref()?)))
                .collect()
        }
        let (before, after) = (present(earlier), present(self));
        let removed = before
            .keys()
            .filter(|key| !after.contains_key(key))
            .map(|key| ManifestChange::Removed(key.1.clone()));
        let others = after
            .iter()
            .filter_map(|(key, hash)| match before.get(key) {
                None => Some(ManifestChange::Added(key.1.clone())),
                Some(old) => (old != hash).then(|| ManifestChange::Edited(key.1.clone())),
            });
        // A folder that cannot be read comes into the list with no hash.
        let named: BTreeSet<_> = earlier
            .files
            .iter()
            .map(|file| (file.role, &file.name))
            .collect();
        let unhashed = self
            .files
            .iter()
            .filter(|file| file.sha256.is_none() && !named.contains(&(file.role, &file.name)));
        others
            .chain(unhashed.map(|file| ManifestChange::Added(file.name.clone())))
            .chain(removed)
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
