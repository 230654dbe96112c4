//! Everything that Sophie says to a person, in English and Korean.
//!
//! Lower layers build a [`Phrase`] and never learn the language; a face renders it. The sentences
//! are data in `assets/text/`. Rendering makes every argument safe for a terminal, because most
//! arguments are text that an agent wrote.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{LazyLock, OnceLock};

use include_dir::{Dir, include_dir};
use serde::Deserialize;

use super::text::escape_for_terminal_line;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Lang {
    #[default]
    #[serde(alias = "EN", alias = "En")]
    En,
    #[serde(alias = "KO", alias = "Ko")]
    Ko,
}

impl Lang {
    pub fn code(self) -> &'static str {
        match self {
            Self::En => "en",
            Self::Ko => "ko",
        }
    }

    /// The language that `text` is written in, for words that go back to its author.
    pub fn detect(text: &str) -> Self {
        let hangul = text.chars().filter(|c| super::text::is_hangul(*c)).count();
        let latin = text.chars().filter(char::is_ascii_alphabetic).count();
        // A syllable carries about as much as three letters, and Korean text is full of Latin names.
        if hangul * 5 > latin {
            Self::Ko
        } else {
            Self::En
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Phrase {
    key: &'static str,
    args: Vec<(&'static str, PhraseArg)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PhraseArg {
    Text(String),
    Phrases(Vec<Phrase>),
}

impl<T: Display> From<T> for PhraseArg {
    fn from(value: T) -> Self {
        Self::Text(value.to_string())
    }
}

impl From<Phrase> for PhraseArg {
    fn from(phrase: Phrase) -> Self {
        Self::Phrases(vec![phrase])
    }
}

/// `say!("table.key", name = value)` builds the phrase of that name in `assets/text/`.
macro_rules! say {
    ($key:expr $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::base::phrase::Phrase::new($key, vec![$((stringify!($name), $value.into())),*])
    };
}
pub(crate) use say;

impl Phrase {
    pub fn new(key: &'static str, args: Vec<(&'static str, PhraseArg)>) -> Self {
        Self { key, args }
    }

    /// Text that is the same in every language, such as a word that Sophie does not know.
    pub fn verbatim(text: impl Display) -> Self {
        say!("common.verbatim", text = text)
    }

    /// Several phrases as one, with commas between them.
    pub fn list(phrases: impl IntoIterator<Item = Self>) -> Self {
        say!(
            "common.verbatim",
            text = PhraseArg::Phrases(phrases.into_iter().collect())
        )
    }

    /// The last part of the key: a stable name for programs. It is the same with a suggestion as without.
    pub fn code(&self) -> &'static str {
        self.key
            .rsplit('.')
            .next()
            .unwrap_or(self.key)
            .trim_end_matches("_but_near")
    }

    /// As an error, a warning or a problem is given to a program.
    pub fn to_json(&self, lang: Lang) -> serde_json::Value {
        serde_json::json!({ "kind": self.code(), "message": self.text(lang), "hint": self.hint(lang) })
    }

    pub fn text(&self, lang: Lang) -> String {
        match entry(self.key) {
            Some(entry) => self.fill(entry.say.pick(lang), lang),
            None => self.key.to_owned(),
        }
    }

    /// What to do about it, where the catalog says.
    pub fn hint(&self, lang: Lang) -> Option<String> {
        let own = entry(self.key)?.hint.as_ref();
        own.map(|hint| self.fill(hint.pick(lang), lang))
            .or_else(|| {
                self.args.iter().find_map(|(_, arg)| match arg {
                    PhraseArg::Phrases(inner) => inner.first()?.hint(lang),
                    PhraseArg::Text(_) => None,
                })
            })
    }

    /// The text and the hint as one, for a record that keeps only words.
    pub fn text_with_hint(&self, lang: Lang) -> String {
        self.hint(lang).map_or_else(
            || self.text(lang),
            |hint| format!("{}. {hint}", self.text(lang)),
        )
    }

    /// Fills `{name}`, and `{name|one|many}`, which picks a word by whether the argument is 1.
    fn fill(&self, template: &str, lang: Lang) -> String {
        let mut out = String::new();
        let mut rest = template;
        while let Some((before, (slot, after))) = rest
            .split_once('{')
            .and_then(|(before, tail)| Some((before, tail.split_once('}')?)))
        {
            out.push_str(before);
            let mut parts = slot.split('|');
            let name = parts.next().unwrap_or_default();
            let value = match self.args.iter().find(|(known, _)| *known == name) {
                Some((_, PhraseArg::Text(text))) => escape_for_terminal_line(text),
                Some((_, PhraseArg::Phrases(inner))) => inner
                    .iter()
                    .map(|phrase| phrase.text(lang))
                    .collect::<Vec<_>>()
                    .join(", "),
                None => format!("{{{slot}}}"),
            };
            out.push_str(match (parts.next(), parts.next()) {
                (Some(one), Some(_)) if value == "1" => one,
                (Some(_), Some(many)) => many,
                _ => &value,
            });
            rest = after;
        }
        out + rest
    }
}

#[derive(Deserialize)]
struct BilingualText(String, String);

impl BilingualText {
    fn pick(&self, lang: Lang) -> &str {
        match lang {
            Lang::En => &self.0,
            Lang::Ko => &self.1,
        }
    }
}

#[derive(Deserialize)]
#[serde(from = "RawCatalogEntry")]
struct CatalogEntry {
    say: BilingualText,
    hint: Option<BilingualText>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum RawCatalogEntry {
    Plain(BilingualText),
    Hinted {
        say: BilingualText,
        hint: BilingualText,
    },
}

impl From<RawCatalogEntry> for CatalogEntry {
    fn from(written: RawCatalogEntry) -> Self {
        match written {
            RawCatalogEntry::Plain(say) => Self { say, hint: None },
            RawCatalogEntry::Hinted { say, hint } => Self {
                say,
                hint: Some(hint),
            },
        }
    }
}

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/text");

/// An entry's lines, and what they say once that is wanted. Most commands say one or two things.
#[derive(Default)]
struct LazyCatalogEntry(Vec<&'static str>, OnceLock<Option<CatalogEntry>>);

/// A table's texts in all the files, and its entries once one is wanted.
#[derive(Default)]
struct LazyCatalogTable(
    Vec<&'static [u8]>,
    OnceLock<HashMap<&'static str, LazyCatalogEntry>>,
);

static CATALOG: LazyLock<HashMap<&[u8], LazyCatalogTable>> = LazyLock::new(|| {
    let mut tables = HashMap::<_, LazyCatalogTable>::new();
    for text in FILES.files().map(|file| file.contents()) {
        let starts: Vec<_> = memchr::memmem::find_iter(text, "\n[")
            .chain([text.len()])
            .collect();
        for table in starts.windows(2).map(|part| &text[part[0] + 2..part[1]]) {
            let (name, text) = table.split_at(memchr::memchr(b']', table).unwrap_or_default());
            tables.entry(name).or_default().0.push(text);
        }
    }
    tables
});

fn entry(key: &str) -> Option<&'static CatalogEntry> {
    let (table, name) = key.split_once('.')?;
    let LazyCatalogTable(texts, entries) = CATALOG.get(table.as_bytes())?;
    let entries = entries.get_or_init(|| {
        let mut entries = HashMap::<_, LazyCatalogEntry>::new();
        for line in texts
            .iter()
            .flat_map(|text| str::from_utf8(text))
            .flat_map(str::lines)
        {
            entries
                .entry(line.split([' ', '.']).next().unwrap_or(line))
                .or_default()
                .0
                .push(line);
        }
        entries
    });
    let LazyCatalogEntry(lines, entry) = entries.get(name)?;
    entry
        .get_or_init(|| {
            super::assets::parse_embedded_toml::<HashMap<String, CatalogEntry>>(&lines.join("\n"))
                .remove(name)
        })
        .as_ref()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_argument_cannot_carry_a_control_sequence_or_another_slot() {
        let phrase = Phrase::verbatim("\x1b[2J{text}\n");
        assert_eq!(phrase.text(Lang::En), "␛[2J{text} ");
    }

    #[test]
    fn each_entry_is_found_as_a_whole_file_gives_it() {
        for text in FILES.files().filter_map(|file| file.contents_utf8()) {
            for (table, entries) in crate::base::assets::parse_embedded_toml::<
                HashMap<String, HashMap<String, CatalogEntry>>,
            >(text)
            {
                let found = |name: &str| {
                    entry(&format!("{table}.{name}"))
                        .map(|entry| (&entry.say.0, entry.hint.is_some()))
                };
                entries.iter().for_each(|(name, whole)| {
                    assert_eq!(found(name), Some((&whole.say.0, whole.hint.is_some())))
                });
            }
        }
    }

    #[test]
    fn a_count_picks_the_singular_or_the_plural() {
        let text = |n: u32| say!("unused", n = n).fill("{n} {n|hold|holds}", Lang::En);
        assert_eq!([text(1), text(2)], ["1 hold", "2 holds"]);
    }

    #[test]
    fn korean_with_latin_names_is_korean() {
        assert_eq!(
            Lang::detect("inputs/meeting.md 파일에서 환불 문의를 정리"),
            Lang::Ko
        );
        assert_eq!(
            Lang::detect("Summarise the notes of the 회의 for the team"),
            Lang::En
        );
    }
}
