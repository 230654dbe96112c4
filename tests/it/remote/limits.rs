//! Remote work on a server or an account that has limits of its own.

use crate::support::Bench;
use crate::support::nats::Nats;

/// A worker script with a log of 100 kB and an artifact of 300 kB.
const LARGE_WORK: &str = r#"yes log | head -c 100000 >&2; head -c 300000 /dev/zero > "$SOPHIE_ARTIFACTS/x.bin"; echo Fine"#;

/// Server settings that put every client in an account with `settings`.
fn account_settings(settings: &str) -> String {
    format!(
        "accounts {{ team {{ users: [{{user: me, password: x}}], {settings} }} }}\nno_auth_user: me"
    )
}

#[test]
#[ignore = "needs nats-server"]
fn large_files_and_logs_travel_within_the_limits() {
    for settings in [
        "max_payload: 65536".to_owned(),
        "max_payload: 4096".to_owned(),
        account_settings("jetstream: enabled, limits: {max_payload: 8192}"),
        account_settings("jetstream: {max_bytes_required: true}"),
        account_settings(
            "jetstream: {max_bytes_required: true, max_file: 16MB, disk_max_stream_bytes: 4MB}",
        ),
    ] {
        let nats = Nats::with(Bench::new(), &settings);
        let hub = nats.hub("");
        let _worker = nats.worker("one", LARGE_WORK);
        hub.write("input.md", "A line.\n".repeat(30_000));
        hub.enqueue_body("a", "---\ninputs: [input.md]\n---\n# Work\n", &[]);
        let _dispatcher = hub.dispatcher();
        hub.until_state("a.r1", "succeeded");
        assert_eq!(
            hub.read("orchestration/tasks/a.r1/artifacts/x.bin").len(),
            300_000,
            "{settings}"
        );
    }
}

#[test]
#[ignore = "needs nats-server"]
fn an_account_with_too_few_streams_is_told_of_its_limits() {
    for most in [1, 3] {
        let nats = Nats::with(
            Bench::new(),
            &account_settings(&format!("jetstream: {{max_streams: {most}}}")),
        );
        let refusal =
            Bench::working("").refusal(&["worker", "--nats", &nats.url(), "--runner", "mine"]);
        assert_eq!(refusal, "2 nats_limits");
    }
}
