//! What is fixed when Sophie is built: the version of the file format that it writes, the TOML
//! that it embeds from `assets/`, and the random seed of its property tests.

use serde::de::DeserializeOwned;

use super::phrase::{Phrase, say};

/// The version of the files that Sophie writes.
pub const FORMAT_VERSION: u32 = 1;

/// The key under which a JSON file states its format version.
pub const FORMAT_KEY: &str = "sophie_format";

/// Refuses a file that a later version of Sophie wrote, because this version may misread it.
pub fn check_format_version(version: u64) -> Result<(), Phrase> {
    if version > u64::from(FORMAT_VERSION) {
        return Err(say!("problem.newer_format", known = FORMAT_VERSION));
    }
    Ok(())
}

/// Parses TOML that is compiled into the binary.
#[expect(
    clippy::expect_used,
    reason = "no input reaches this, and every test run parses each asset"
)]
pub fn parse_embedded_toml<T: DeserializeOwned>(toml: &str) -> T {
    toml::from_str(toml).expect("an embedded asset is valid")
}

/// Returns the configuration under which property tests draw the same cases on every run.
#[cfg(test)]
pub fn seeded_proptest_config() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(0x50_9415),
        failure_persistence: None,
        ..Default::default()
    }
}
