//! The address of a NATS server, as a runner's `nats` setting gives it.

use std::fmt;

use percent_encoding::percent_decode_str;

/// A NATS server. It is shown without its user and password.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NatsAddress {
    server: String,
    pub user: Option<String>,
    pub password: Option<String>,
}

impl NatsAddress {
    /// `nats://host:port` or `tls://host:port`, with `user:password@` or `token@` if need be.
    pub fn parse(text: &str) -> Option<Self> {
        let (scheme, rest) = text
            .trim()
            .split_once("://")
            .unwrap_or(("nats", text.trim()));
        let (login, host) = rest
            .rsplit_once('@')
            .map_or((None, rest), |(login, host)| (Some(login), host));
        let (scheme, host) = (
            scheme.to_lowercase(),
            host.trim_end_matches('/').to_lowercase(),
        );
        let port = host
            .rsplit_once(':')
            .map(|(_, port)| port)
            .filter(|port| !port.ends_with(']'));
        let is_host = host.starts_with(|c: char| c.is_alphanumeric() || c == '[')
            && host
                .chars()
                .all(|c| c.is_alphanumeric() || ".-_:[]".contains(c))
            && port.is_none_or(|port| port.parse::<u16>().is_ok());
        let mut login = login.into_iter().flat_map(|login| login.splitn(2, ':'));
        let mut part = || {
            login
                .next()
                .map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned())
        };
        let server = format!("{scheme}://{host}");
        (is_host && matches!(&*scheme, "nats" | "tls")).then(|| Self {
            server,
            user: part(),
            password: part(),
        })
    }
}

impl fmt::Display for NatsAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.server)
    }
}
