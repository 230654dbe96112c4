//! The documents, and their readers and writers. Nothing here touches the disk or the clock.

use super::phrase;

/// The version of the files that Sophie writes.
pub const FORMAT_VERSION: u32 = 1;
pub const FORMAT_KEY: &str = "sophie_format";

/// Refuses a file from a later Sophie, whose meaning this one cannot know.
pub fn check_format_version(format: u64) -> Result<(), phrase::Phrase> {
    if format <= FORMAT_VERSION.into() {
        Ok(())
    } else {
        Err(phrase::say!("problem.newer_format", known = FORMAT_VERSION))
    }
}

/// Parses TOML that is compiled into the binary.
#[expect(
    clippy::expect_used,
    reason = "no input reaches this, and every test run parses each asset"
)]
pub fn parse_embedded_toml<T: serde::de::DeserializeOwned>(toml: &str) -> T {
    toml::from_str(toml).expect("an embedded asset is valid")
}

/// Property tests draw the same cases on every run.
#[cfg(test)]
pub fn seeded_proptest_config() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(0x50_9415),
        failure_persistence: None,
        ..Default::default()
    }
}
