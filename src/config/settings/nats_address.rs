//! The address of a NATS server, as a runner's `nats` setting gives it.

use std::fmt;

use percent_encoding::percent_decode_str;

/// A NATS server and the login for it. `Display` leaves the login out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NatsAddress {
    /// The address as `scheme://host:port`, in lower case.
    server: String,
    /// The user's name, or a token if there is no password.
    pub user: Option<String>,
    pub password: Option<String>,
}

impl NatsAddress {
    /// Reads `nats://host:port` or `tls://host:port`. The scheme and the port may be left out, and
    /// `user:password@` or `token@` may come before the host.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (scheme, rest) = text.split_once("://").unwrap_or(("nats", text));
        let (login, host) = match rest.rsplit_once('@') {
            Some((login, host)) => (Some(login), host),
            None => (None, rest),
        };
        let scheme = scheme.to_lowercase();
        let host = host.trim_end_matches('/').to_lowercase();
        if !matches!(scheme.as_str(), "nats" | "tls") || !is_valid_host_and_port(&host) {
            return None;
        }

        let (user, password) = match login.and_then(|login| login.split_once(':')) {
            Some((user, password)) => (Some(user), Some(password)),
            None => (login, None),
        };
        Some(Self {
            server: format!("{scheme}://{host}"),
            user: user.map(percent_decode),
            password: password.map(percent_decode),
        })
    }
}

fn is_valid_host_and_port(host: &str) -> bool {
    let has_valid_port = match host.rsplit_once(':') {
        // In `[::1]` the last colon belongs to the IPv6 address, and there is no port.
        Some((_, port)) => port.ends_with(']') || port.parse::<u16>().is_ok(),
        None => true,
    };
    has_valid_port
        && host.starts_with(|c: char| c.is_alphanumeric() || c == '[')
        && host
            .chars()
            .all(|c| c.is_alphanumeric() || ".-_:[]".contains(c))
}

fn percent_decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

impl fmt::Display for NatsAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.server)
    }
}
