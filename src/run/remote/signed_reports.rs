//! A worker's reports are numbered and signed, so that nobody else's count and none counts twice.

use nkeys::KeyPair;

use super::protocol::WorkerReport;

const SIGNATURE_BYTES: usize = 64;

pub fn sign_report(key: &KeyPair, number: u64, report: &WorkerReport) -> Vec<u8> {
    let text = serde_json::to_vec(&(number, report)).unwrap_or_default();
    [key.sign(&text).unwrap_or_default(), text].concat()
}

/// Opens the reports of one series.
#[derive(Default)]
pub struct ReportVerifier {
    last: u64,
}

impl ReportVerifier {
    pub fn verify(&mut self, key: &str, sealed: &[u8]) -> Option<WorkerReport> {
        let (signature, text) = sealed.split_at_checked(SIGNATURE_BYTES)?;
        KeyPair::from_public_key(key)
            .and_then(|key| key.verify(text, signature))
            .ok()?;
        let (number, report) = serde_json::from_slice(text).ok()?;
        (number > self.last)
            .then(|| self.last = number)
            .map(|()| report)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_counts_once_and_only_from_its_own_key() {
        let (key, other, mut opener) = (
            KeyPair::new_user(),
            KeyPair::new_user(),
            ReportVerifier::default(),
        );
        let mut counts = |sealed: &[u8]| opener.verify(&key.public_key(), sealed).is_some();
        let sealed = |key, number| sign_report(key, number, &WorkerReport::Alive);
        let heard = [
            sealed(&other, 9),
            sealed(&key, 1),
            sealed(&key, 1),
            b"junk".into(),
            sealed(&key, 3),
        ];
        assert_eq!(
            heard.map(|sealed| counts(&sealed)),
            [false, true, false, false, true]
        );
    }
}
