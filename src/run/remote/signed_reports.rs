//! A worker's reports are numbered and signed, so that nobody can forge one or replay one.

use nkeys::KeyPair;

use super::protocol::WorkerReport;

const SIGNATURE_BYTES: usize = 64;

/// Returns the signature, followed by the JSON of the number and the report.
pub fn sign_report(key: &KeyPair, number: u64, report: &WorkerReport) -> Vec<u8> {
    let json = serde_json::to_vec(&(number, report)).unwrap_or_default();
    let signature = key.sign(&json).unwrap_or_default();
    [signature, json].concat()
}

/// Verifies the reports of one numbered series.
#[derive(Default)]
pub struct ReportVerifier {
    last_number: u64,
}

impl ReportVerifier {
    /// Returns the report if its signature is good and its number is higher than any before.
    pub fn verify(&mut self, public_key: &str, signed: &[u8]) -> Option<WorkerReport> {
        let (signature, json) = signed.split_at_checked(SIGNATURE_BYTES)?;
        let key = KeyPair::from_public_key(public_key).ok()?;
        key.verify(json, signature).ok()?;

        let (number, report): (u64, WorkerReport) = serde_json::from_slice(json).ok()?;
        if number <= self.last_number {
            return None;
        }
        self.last_number = number;
        Some(report)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_counts_once_and_only_from_its_own_key() {
        let key = KeyPair::new_user();
        let other = KeyPair::new_user();
        let mut verifier = ReportVerifier::default();
        let mut counts = |signed: &[u8]| verifier.verify(&key.public_key(), signed).is_some();
        let signed = |key, number| sign_report(key, number, &WorkerReport::Alive);
        let received = [
            signed(&other, 9),
            signed(&key, 1),
            signed(&key, 1),
            b"junk".into(),
            signed(&key, 3),
        ];
        assert_eq!(
            received.map(|signed| counts(&signed)),
            [false, true, false, false, true]
        );
    }
}
