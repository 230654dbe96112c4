//! The connection to an endpoint: its key, its proxy and its certificate.

use std::env;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use rustls::CertificateError;
use serde_json::Value;
use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy};

use super::proxy;
use crate::base::phrase::{Lang, Phrase, say};
use crate::queue::state::FailureCause;
use crate::run::runners::RunnerFailure;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

pub struct EndpointClient {
    agent: Agent,
    url: String,
    key: Option<String>,
    /// The variable that names the proxy. Its value may hold a password, and is never shown.
    proxy_variable: Option<&'static str>,
    lang: Lang,
}

impl EndpointClient {
    pub fn new(url: &str, key_env: Option<&str>, lang: Lang) -> Result<Self, RunnerFailure> {
        let key = key_env.map(|name| read_api_key(name, lang)).transpose()?;
        let chosen = proxy::choose_proxy(&url.parse::<Uri>().unwrap_or_default(), |name| {
            env::var(name).ok()
        });
        let (proxy_variable, proxy) = match chosen {
            Some((name, address)) => {
                let unusable = |_| {
                    RunnerFailure::new(
                        FailureCause::ApiError,
                        &say!("endpoint.bad_proxy", name = name).text(lang),
                    )
                };
                (Some(name), Some(Proxy::new(&address).map_err(unusable)?))
            }
            None => (None, None),
        };
        Ok(Self {
            agent: build_http_agent(proxy),
            url: url.to_owned(),
            key,
            proxy_variable,
            lang,
        })
    }

    /// Gives the response, whatever its status.
    pub fn post(&self, body: &Value) -> Result<Response<Body>, RunnerFailure> {
        let mut request = self
            .agent
            .post(&self.url)
            .header("Content-Type", "application/json");
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        request
            .send(body.to_string())
            .map_err(|error| self.send_failure(&error))
    }

    /// A fault of the network, which may pass.
    pub fn network_failure(&self, error: &dyn Display) -> RunnerFailure {
        RunnerFailure::new(
            FailureCause::Unavailable,
            &self.describe(error).text(self.lang),
        )
    }

    /// No retry mends a bad address, a bad certificate, or a server that does not speak TLS.
    fn send_failure(&self, error: &ureq::Error) -> RunnerFailure {
        let tls_error = match error {
            ureq::Error::Rustls(error) => Some(error),
            ureq::Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
            _ => None,
        };
        let why = self.describe(error);
        let said = match tls_error {
            // The verifier's own error type is not part of rustls's interface.
            Some(error) if error.to_string().contains("CaUsedAsEndEntity") => {
                say!("endpoint.authority_as_server", why = why)
            }
            // The last two arise where a trusted authority only has the same name as the certificate's issuer.
            Some(rustls::Error::InvalidCertificate(
                CertificateError::UnknownIssuer
                | CertificateError::BadSignature
                | CertificateError::UnsupportedSignatureAlgorithmForPublicKeyContext { .. },
            )) => {
                say!("endpoint.untrusted", why = why)
            }
            Some(_) => why,
            None if matches!(
                error,
                ureq::Error::BadUri(_) | ureq::Error::Http(_) | ureq::Error::Tls(_)
            ) =>
            {
                why
            }
            None => return self.network_failure(error),
        };
        RunnerFailure::new(FailureCause::ApiError, &said.text(self.lang))
    }

    fn describe(&self, error: &dyn Display) -> Phrase {
        // The query may hold a key.
        let why = format!(
            "{}: {error}",
            self.url.split('?').next().unwrap_or_default()
        );
        match self.proxy_variable {
            Some(name) => say!("endpoint.through_proxy", why = why, name = name),
            None => Phrase::verbatim(why),
        }
    }
}

fn read_api_key(variable: &str, lang: Lang) -> Result<String, RunnerFailure> {
    let key = env::var(variable).unwrap_or_default().trim().to_owned();
    if key.is_empty() || !key.chars().all(|c| c.is_ascii_graphic()) {
        return Err(RunnerFailure::new(
            FailureCause::Login,
            &say!("chat.no_key", name = variable).text(lang),
        ));
    }
    Ok(key)
}

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone"
)]
fn build_http_agent(proxy: Option<Proxy>) -> Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    // A redirect would send the inputs to a host that the settings do not name.
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(CONNECT_TIMEOUT));
    config.proxy(proxy).tls_config(tls.build()).build().into()
}
