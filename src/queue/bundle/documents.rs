//! Gives the artifacts that are documents their text, so that they are shown and checked as any
//! other deliverable is.

use super::{Bundle, BundleFile, MAX_PREVIEW_BYTES};
use crate::base::digest::ManifestRole;
use crate::base::phrase::{Phrase, say};
use crate::source::{DocumentKind, Gap, SourceText, Unreadable};
use crate::workspace::Workspace;

/// Each document takes a process to read, and a built site may have thousands of pages.
const MAX_DOCUMENTS: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub enum DocumentReading {
    Read {
        /// The file's own text, if it is a web page or a mail.
        markup: Option<String>,
        gaps: Vec<Gap>,
    },
    Unreadable(Unreadable),
    /// The attempt has too many documents for this one to be read.
    Skipped,
}

impl Bundle {
    /// A digest needs only the files' bytes, so this is a step of its own.
    pub fn read_documents(mut self, workspace: &Workspace) -> Self {
        let mut count = 0;
        for file in &mut self.files {
            let is_artifact = file.listed.role == ManifestRole::Artifact && file.sha256.is_some();
            let Some(kind) = DocumentKind::of_name(&file.listed.name) else {
                continue;
            };
            if is_artifact {
                count += 1;
                file.read_document(workspace, kind, count <= MAX_DOCUMENTS);
            }
        }
        self
    }

    /// A warning for each document, or part of one, that the checks could not read.
    pub fn unread_document_warnings(&self) -> Vec<Phrase> {
        let mut warnings = Vec::new();
        let mut skipped_count = 0;
        for file in self.artifacts() {
            let name = file.listed.file_name();
            match &file.document {
                Some(DocumentReading::Read { gaps, .. }) => {
                    warnings.extend(gaps.iter().map(|gap| gap.phrase_for(name)));
                }
                Some(DocumentReading::Unreadable(why)) => {
                    warnings.push(say!(
                        "unreadable.deliverable",
                        name = name,
                        why = why.phrase()
                    ));
                }
                Some(DocumentReading::Skipped) => skipped_count += 1,
                None => {}
            }
        }
        if skipped_count > 0 {
            warnings.push(say!("unreadable.skipped", n = skipped_count));
        }
        warnings
    }
}

impl BundleFile {
    /// Whether `text` is the rendition of a file that is not text itself.
    pub fn is_binary_document(&self) -> bool {
        matches!(
            self.document,
            Some(DocumentReading::Read { markup: None, .. })
        )
    }

    /// Returns the file's own text, if `text` is the rendition of a web page or a mail.
    pub fn markup(&self) -> Option<&str> {
        match &self.document {
            Some(DocumentReading::Read { markup, .. }) => markup.as_deref(),
            _ => None,
        }
    }

    pub fn has_rendition(&self) -> bool {
        matches!(self.document, Some(DocumentReading::Read { .. }))
    }

    /// Reads the very bytes that were hashed.
    pub fn read_source(&self, workspace: &Workspace) -> Result<SourceText, Unreadable> {
        let bytes = self
            .read_verified_bytes(workspace)
            .map_err(|error| Unreadable::Io {
                cause: error.to_string(),
            })?;
        let name = self.listed.name.as_ref();
        workspace.source_reader().read_bytes(name, &bytes)
    }

    fn read_document(&mut self, workspace: &Workspace, kind: DocumentKind, has_room: bool) {
        let plain_text = self.text.take();
        let markup = if kind.is_markup() { plain_text } else { None };
        let reading = if has_room {
            self.read_source(workspace)
                .map_err(DocumentReading::Unreadable)
        } else {
            Err(DocumentReading::Skipped)
        };
        match reading {
            Ok(source) => {
                let gaps = source.gaps().to_vec();
                let mut text = source.text;
                self.is_truncated = text.len() > MAX_PREVIEW_BYTES;
                text.truncate(text.floor_char_boundary(MAX_PREVIEW_BYTES));
                self.text = Some(text);
                self.document = Some(DocumentReading::Read { markup, gaps });
            }
            // A page that shows no text, such as an application's shell, is code like any other.
            Err(DocumentReading::Unreadable(Unreadable::Empty | Unreadable::Scanned))
                if markup.is_some() =>
            {
                self.text = markup;
            }
            Err(unread) => {
                self.text = markup;
                self.document = Some(unread);
            }
        }
    }
}
