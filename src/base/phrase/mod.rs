//! Everything that Sophie says to a person, in English and Korean.
//!
//! Code builds a [`Phrase`] with [`say!`], from a key and named arguments, and need not know the
//! language. Whatever shows the phrase renders it with [`Phrase::text`]. Rendering makes every
//! argument safe for a terminal, because most arguments are text that an agent wrote.
//!
//! The sentences are data in `assets/text/`, and `catalog.rs` looks them up.

mod catalog;

use std::fmt::Display;

use serde::Deserialize;

use super::text::{escape_for_terminal_line, is_hangul};

/// In [`Lang::detect`], one Korean syllable outweighs this many Latin letters. A syllable carries
/// about as much as three letters, and Korean text is full of Latin names besides.
const LETTERS_PER_SYLLABLE: usize = 5;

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

    /// Guesses the language that `text` is written in, for words that go back to its author.
    pub fn detect(text: &str) -> Self {
        let syllables = text.chars().filter(|c| is_hangul(*c)).count();
        let letters = text.chars().filter(char::is_ascii_alphabetic).count();
        if syllables * LETTERS_PER_SYLLABLE > letters {
            Self::Ko
        } else {
            Self::En
        }
    }
}

/// A message in no language yet: the key of a catalog entry, and the values for its placeholders.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Phrase {
    key: &'static str,
    args: Vec<(&'static str, PhraseArg)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PhraseArg {
    Text(String),
    /// These are rendered in the outer phrase's language, with commas between them.
    Phrases(Vec<Phrase>),
}

impl PhraseArg {
    fn render(&self, lang: Lang) -> String {
        match self {
            Self::Text(text) => escape_for_terminal_line(text),
            Self::Phrases(phrases) => {
                let texts: Vec<String> = phrases.iter().map(|phrase| phrase.text(lang)).collect();
                texts.join(", ")
            }
        }
    }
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

    /// Wraps text that is the same in every language, such as a word that Sophie does not know.
    pub fn verbatim(text: impl Display) -> Self {
        say!("common.verbatim", text = text)
    }

    /// Joins several phrases into one, with commas between them.
    pub fn list(phrases: impl IntoIterator<Item = Self>) -> Self {
        let phrases = PhraseArg::Phrases(phrases.into_iter().collect());
        say!("common.verbatim", text = phrases)
    }

    /// Returns the last part of the key, which is a stable name for programs to match on.
    ///
    /// A key that ends in `_but_near` only adds a suggestion, so it has the same code as without.
    pub fn code(&self) -> &'static str {
        let name = self.key.rsplit('.').next().unwrap_or(self.key);
        name.trim_end_matches("_but_near")
    }

    /// Renders the message. A key that the catalog lacks is shown as it is.
    pub fn text(&self, lang: Lang) -> String {
        match catalog::find_entry(self.key) {
            Some(entry) => self.fill(entry.message.in_lang(lang), lang),
            None => self.key.to_owned(),
        }
    }

    /// Renders the advice that goes with the message. A phrase with no hint of its own takes that
    /// of a phrase among its arguments, such as the cause of an error.
    pub fn hint(&self, lang: Lang) -> Option<String> {
        if let Some(hint) = &catalog::find_entry(self.key)?.hint {
            return Some(self.fill(hint.in_lang(lang), lang));
        }
        self.args.iter().find_map(|(_, arg)| match arg {
            PhraseArg::Phrases(phrases) => phrases.first()?.hint(lang),
            PhraseArg::Text(_) => None,
        })
    }

    /// Renders the message and its hint as one text, for a record that keeps only words.
    pub fn text_with_hint(&self, lang: Lang) -> String {
        let text = self.text(lang);
        match self.hint(lang) {
            Some(hint) => format!("{text}. {hint}"),
            None => text,
        }
    }

    /// Replaces each `{placeholder}` in `template`.
    fn fill(&self, template: &str, lang: Lang) -> String {
        let mut text = String::new();
        let mut rest = template;
        while let Some((before, tail)) = rest.split_once('{')
            && let Some((placeholder, after)) = tail.split_once('}')
        {
            text.push_str(before);
            text.push_str(&self.render_placeholder(placeholder, lang));
            rest = after;
        }
        text.push_str(rest);
        text
    }

    /// Renders `name` as that argument's value, and `name|hold|holds` as the singular if the value
    /// is 1 and otherwise as the plural.
    fn render_placeholder(&self, placeholder: &str, lang: Lang) -> String {
        let mut parts = placeholder.split('|');
        let name = parts.next().unwrap_or_default();
        let value = match self.args.iter().find(|(arg_name, _)| *arg_name == name) {
            Some((_, arg)) => arg.render(lang),
            None => format!("{{{placeholder}}}"),
        };
        match (parts.next(), parts.next()) {
            (Some(singular), Some(_)) if value == "1" => singular.to_owned(),
            (Some(_), Some(plural)) => plural.to_owned(),
            _ => value,
        }
    }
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
