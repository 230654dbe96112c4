//! What every HTTP call shares: the system's certificates, and the proxy that `proxy.rs` chooses.

mod proxy;

use std::sync::Arc;
use std::time::Duration;

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy};

pub use proxy::choose_proxy;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// The agent returns a response whatever its status. It follows no redirect, since that would lead
/// to a host that nobody has checked.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone"
)]
pub fn agent_config(proxy: Option<Proxy>) -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .build();
    Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .proxy(proxy)
        .tls_config(tls)
}
