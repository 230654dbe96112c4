//! Keeps API keys out of what Sophie writes. Providers repeat a key in their errors, and agents print
//! their environment.

use memchr::memmem;

use super::runners::{self, RunOutcome};
use crate::config::settings::Settings;

/// A shorter value is a placeholder for a local server, and may well be an ordinary word.
const SHORTEST: usize = 12;

/// Each key, and what stands in for it.
pub struct SecretRedactor(Vec<(String, String)>);

impl SecretRedactor {
    pub fn from_settings(settings: &Settings) -> Self {
        let names = settings
            .runners
            .values()
            .filter_map(|runner| runner.key_env.as_ref())
            .chain(runners::default_key_variables());
        let names = names
            .map(String::as_str)
            .chain([super::remote::NATS_PASSWORD_ENV]);
        let keys = names.filter_map(|name| {
            Some((
                std::env::var(name).ok()?.trim().to_owned(),
                format!("[{name}]"),
            ))
        });
        Self(keys.filter(|(key, _)| key.len() >= SHORTEST).collect())
    }

    pub fn redact(&self, text: &str) -> String {
        self.0
            .iter()
            .fold(text.to_owned(), |text, (key, name)| text.replace(key, name))
    }

    fn redact_bytes(&self, bytes: Vec<u8>) -> Vec<u8> {
        self.0.iter().fold(bytes, |bytes, (key, name)| {
            let (mut out, mut taken) = (Vec::new(), 0);
            for at in memmem::find_iter(&bytes, key) {
                out.extend([&bytes[taken..at], name.as_bytes()].concat());
                taken = at + key.len();
            }
            out.extend(&bytes[taken..]);
            out
        })
    }

    pub fn redact_outcome(&self, mut outcome: RunOutcome) -> RunOutcome {
        let files = outcome.files.iter_mut().map(|(_, text)| text);
        let said = outcome
            .failure
            .iter_mut()
            .map(|trouble| &mut trouble.message);
        for text in files
            .chain(said)
            .chain(&mut outcome.notices)
            .chain(&mut outcome.denials)
        {
            *text = self.redact(text);
        }
        RunOutcome {
            answer: self.redact_bytes(outcome.answer),
            ..outcome
        }
    }

    pub fn writer<'a>(&'a self, sink: &'a mut dyn FnMut(&[u8])) -> RedactingWriter<'a> {
        RedactingWriter {
            secrets: self,
            held: Vec::new(),
            sink,
        }
    }
}

/// A stream without the keys, though one may arrive in pieces.
pub struct RedactingWriter<'a> {
    secrets: &'a SecretRedactor,
    /// An end that could be the beginning of a key.
    held: Vec<u8>,
    sink: &'a mut dyn FnMut(&[u8]),
}

impl RedactingWriter<'_> {
    pub fn write(&mut self, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        let mut clean = self.secrets.redact_bytes([&self.held, bytes].concat());
        let begun = |key: &String| {
            (1..key.len())
                .rev()
                .find(|length| clean.ends_with(&key.as_bytes()[..*length]))
        };
        let unsure = self
            .secrets
            .0
            .iter()
            .filter_map(|(key, _)| begun(key))
            .max()
            .unwrap_or(0);
        self.held = clean.split_off(clean.len() - unsure);
        (self.sink)(&clean);
    }

    pub fn finish(self) {
        (self.sink)(&self.held);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::assets::seeded_proptest_config())]

        #[test]
        fn a_key_is_hidden_wherever_the_stream_is_cut(text in "(sk-|sk-0123456789|k| ){0,12}", size in 1..20usize) {
            let (secrets, mut logged) = (SecretRedactor(vec![("sk-0123456789".into(), "[KEY]".into())]), Vec::<u8>::new());
            let mut sink = |bytes: &[u8]| logged.extend(bytes);
            let mut filter = secrets.writer(&mut sink);
            text.as_bytes().chunks(size).for_each(|piece| filter.write(piece));
            filter.finish();
            prop_assert_eq!(String::from_utf8(logged).unwrap(), text.replace("sk-0123456789", "[KEY]"));
        }
    }
}
