//! Keeps API keys out of what Sophie writes. Providers repeat a key in their errors, and agents
//! print their environment.

use std::{env, mem};

use memchr::memmem;

use super::remote::NATS_PASSWORD_ENV;
use super::runners::{self, RunOutcome};
use crate::config::settings::Settings;

/// A shorter value is a placeholder for a local server, and may well be an ordinary word.
const MIN_KEY_BYTES: usize = 12;

/// Replaces each key with the name of its variable, as in `[OPENAI_API_KEY]`.
pub struct SecretRedactor(Vec<Secret>);

struct Secret {
    key: String,
    placeholder: String,
}

impl SecretRedactor {
    /// Reads the keys from this process's environment.
    pub fn from_settings(settings: &Settings) -> Self {
        let mut variables: Vec<&str> = settings
            .runners
            .values()
            .filter_map(|runner| runner.key_env.as_deref())
            .collect();
        variables.extend(runners::default_key_variables().iter().map(String::as_str));
        variables.push(NATS_PASSWORD_ENV);

        let mut secrets = Vec::new();
        for variable in variables {
            let value = env::var(variable).unwrap_or_default();
            let key = value.trim();
            if key.len() >= MIN_KEY_BYTES {
                secrets.push(Secret {
                    key: key.to_owned(),
                    placeholder: format!("[{variable}]"),
                });
            }
        }
        Self(secrets)
    }

    pub fn redact(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in &self.0 {
            text = text.replace(&secret.key, &secret.placeholder);
        }
        text
    }

    pub fn redact_outcome(&self, outcome: &mut RunOutcome) {
        outcome.answer = self.redact_bytes(mem::take(&mut outcome.answer));
        for (_, text) in &mut outcome.files {
            *text = self.redact(text);
        }
        if let Some(failure) = &mut outcome.failure {
            failure.message = self.redact(&failure.message);
        }
        for text in outcome.notices.iter_mut().chain(&mut outcome.denials) {
            *text = self.redact(text);
        }
    }

    pub fn writer<'a>(&'a self, sink: &'a mut dyn FnMut(&[u8])) -> RedactingWriter<'a> {
        RedactingWriter {
            redactor: self,
            pending: Vec::new(),
            sink,
        }
    }

    fn redact_bytes(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        for secret in &self.0 {
            bytes = secret.replace_in(&bytes);
        }
        bytes
    }
}

impl Secret {
    fn replace_in(&self, bytes: &[u8]) -> Vec<u8> {
        let mut redacted = Vec::new();
        let mut copied_to = 0;
        for start in memmem::find_iter(bytes, &self.key) {
            redacted.extend_from_slice(&bytes[copied_to..start]);
            redacted.extend_from_slice(self.placeholder.as_bytes());
            copied_to = start + self.key.len();
        }
        redacted.extend_from_slice(&bytes[copied_to..]);
        redacted
    }

    /// Returns how many bytes at the end of `bytes` could be the start of the key.
    fn partial_match_len(&self, bytes: &[u8]) -> usize {
        let key = self.key.as_bytes();
        (1..key.len())
            .rfind(|length| bytes.ends_with(&key[..*length]))
            .unwrap_or(0)
    }
}

/// Redacts a stream, in which a key may be split between two writes.
pub struct RedactingWriter<'a> {
    redactor: &'a SecretRedactor,
    /// The end of the last write, held back because it could be the start of a key.
    pending: Vec<u8>,
    sink: &'a mut dyn FnMut(&[u8]),
}

impl RedactingWriter<'_> {
    pub fn write(&mut self, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        let mut redacted = self.redactor.redact_bytes([&self.pending, bytes].concat());
        let secrets = self.redactor.0.iter();
        let pending_len = secrets
            .map(|secret| secret.partial_match_len(&redacted))
            .max()
            .unwrap_or(0);
        self.pending = redacted.split_off(redacted.len() - pending_len);
        (self.sink)(&redacted);
    }

    /// Writes what was held back.
    pub fn finish(self) {
        (self.sink)(&self.pending);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::property_tests::seeded_proptest_config;

    proptest! {
        #![proptest_config(seeded_proptest_config())]

        #[test]
        fn a_key_is_hidden_wherever_the_stream_is_cut(
            text in "(sk-|sk-0123456789|k| ){0,12}",
            size in 1..20usize,
        ) {
            let redactor = SecretRedactor(vec![Secret {
                key: "sk-0123456789".into(),
                placeholder: "[KEY]".into(),
            }]);
            let mut logged = Vec::<u8>::new();
            let mut sink = |bytes: &[u8]| logged.extend(bytes);

            let mut writer = redactor.writer(&mut sink);
            for piece in text.as_bytes().chunks(size) {
                writer.write(piece);
            }
            writer.finish();

            let expected = text.replace("sk-0123456789", "[KEY]");
            prop_assert_eq!(String::from_utf8(logged).unwrap(), expected);
        }
    }
}
