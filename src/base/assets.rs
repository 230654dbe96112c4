//! Reads the word lists and tables that are compiled into the binary from `assets/`.

use serde::de::DeserializeOwned;

/// Parses TOML that is compiled into the binary.
#[expect(
    clippy::expect_used,
    reason = "no input reaches this, and every test run parses each asset"
)]
pub fn parse_embedded_toml<T: DeserializeOwned>(toml: &str) -> T {
    toml::from_str(toml).expect("an embedded asset is valid")
}
