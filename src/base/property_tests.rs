//! What the property tests share.

/// Returns the configuration under which property tests draw the same cases on every run.
pub fn seeded_proptest_config() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(0x50_9415),
        failure_persistence: None,
        ..Default::default()
    }
}
