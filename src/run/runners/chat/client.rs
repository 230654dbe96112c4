//! The HTTP client for an endpoint. It handles the key, the proxy and errors of the connection.

use std::env;
use std::fmt::Display;

use rustls::CertificateError;
use serde_json::Value;
use ureq::http::{Response, Uri};
use ureq::{Agent, Body, Proxy};

use crate::base::http::{agent_config, choose_proxy};
use crate::base::phrase::{Lang, Phrase, say};
use crate::queue::state::FailureCause;
use crate::run::runners::RunnerFailure;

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
        let key = match key_env {
            Some(variable) => Some(read_api_key(variable, lang)?),
            None => None,
        };

        let uri: Uri = url.parse().unwrap_or_default();
        let mut proxy = None;
        let mut proxy_variable = None;
        if let Some((variable, address)) = choose_proxy(&uri, |name| env::var(name).ok()) {
            proxy = Some(parse_proxy(variable, &address, lang)?);
            proxy_variable = Some(variable);
        }
        Ok(Self {
            agent: agent_config(proxy).build().into(),
            url: url.to_owned(),
            key,
            proxy_variable,
            lang,
        })
    }

    /// Returns the response, whatever its status.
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

    /// Returns the failure for a fault of the network, which may pass and so is retried.
    pub fn network_failure(&self, error: &dyn Display) -> RunnerFailure {
        let message = self.describe(error).text(self.lang);
        RunnerFailure::new(FailureCause::Unavailable, &message)
    }

    /// A bad address, a bad certificate and a server that does not speak TLS are not retried. Any
    /// other error counts as a fault of the network.
    fn send_failure(&self, error: &ureq::Error) -> RunnerFailure {
        let is_bad_setup = matches!(
            error,
            ureq::Error::BadUri(_) | ureq::Error::Http(_) | ureq::Error::Tls(_)
        );
        let message = match as_tls_error(error) {
            Some(tls_error) => add_certificate_advice(tls_error, self.describe(error)),
            None if is_bad_setup => self.describe(error),
            None => return self.network_failure(error),
        };
        RunnerFailure::new(FailureCause::ApiError, &message.text(self.lang))
    }

    /// Returns the error with the endpoint's address, and with the proxy's variable if one is used.
    fn describe(&self, error: &dyn Display) -> Phrase {
        // The query may hold a key.
        let url_without_query = self.url.split('?').next().unwrap_or_default();
        let description = format!("{url_without_query}: {error}");
        match self.proxy_variable {
            Some(name) => say!("endpoint.through_proxy", why = description, name = name),
            None => Phrase::verbatim(description),
        }
    }
}

fn as_tls_error(error: &ureq::Error) -> Option<&rustls::Error> {
    match error {
        ureq::Error::Rustls(error) => Some(error),
        ureq::Error::Io(error) => error.get_ref()?.downcast_ref(),
        _ => None,
    }
}

/// Adds advice to `description` if the error is one of the usual mistakes with certificates.
fn add_certificate_advice(error: &rustls::Error, description: Phrase) -> Phrase {
    // The verifier's own error type is not part of rustls's interface, so only its text shows this.
    if error.to_string().contains("CaUsedAsEndEntity") {
        return say!("endpoint.authority_as_server", why = description);
    }
    match error {
        // The signature errors arise if a trusted authority only shares its name with the issuer.
        rustls::Error::InvalidCertificate(
            CertificateError::UnknownIssuer
            | CertificateError::BadSignature
            | CertificateError::UnsupportedSignatureAlgorithmForPublicKeyContext { .. },
        ) => say!("endpoint.untrusted", why = description),
        _ => description,
    }
}

fn read_api_key(variable: &str, lang: Lang) -> Result<String, RunnerFailure> {
    let value = env::var(variable).unwrap_or_default();
    let key = value.trim();
    if key.is_empty() || !key.chars().all(|c| c.is_ascii_graphic()) {
        let message = say!("chat.no_key", name = variable).text(lang);
        return Err(RunnerFailure::new(FailureCause::Login, &message));
    }
    Ok(key.to_owned())
}

fn parse_proxy(variable: &str, address: &str, lang: Lang) -> Result<Proxy, RunnerFailure> {
    Proxy::new(address).map_err(|_| {
        let message = say!("endpoint.bad_proxy", name = variable).text(lang);
        RunnerFailure::new(FailureCause::ApiError, &message)
    })
}
