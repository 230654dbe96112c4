//! The address of a NATS server, and the login and certificates to use there.

use std::env;
use std::path::{Path, PathBuf};

use async_nats::ConnectOptions;
use nkeys::KeyPair;

use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::read;
use crate::config::settings::nats_address::NatsAddress;
use crate::workspace::runner_choice::{ResolvedRunner, RunnerKind};

/// The variable that holds the user's password, or a token if there is no user.
pub const NATS_PASSWORD_ENV: &str = "NATS_PASSWORD";

#[derive(Clone, Debug, PartialEq)]
pub struct NatsAccess {
    pub address: NatsAddress,
    /// The variable to read in place of [`NATS_PASSWORD_ENV`].
    pub key_env: Option<String>,
    /// A credentials file, or a file with an NKey seed.
    pub creds: Option<PathBuf>,
    /// The certificate authority that vouches for the server.
    pub ca: Option<PathBuf>,
    /// The client's own certificate, which needs `key`.
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

impl NatsAccess {
    /// Returns `None` for a runner on this machine.
    pub fn for_runner(runner: &ResolvedRunner) -> Option<Self> {
        let RunnerKind::Remote(address) = runner.kind else {
            return None;
        };
        let settings = runner.settings;
        Some(Self {
            address: address.clone(),
            key_env: settings.key_env.clone(),
            creds: settings.nats_creds.clone(),
            ca: settings.nats_ca.clone(),
            cert: settings.nats_cert.clone(),
            key: settings.nats_key.clone(),
        })
    }

    /// Returns what is missing, as far as that can be told without the server.
    pub fn config_problem(&self) -> Option<Phrase> {
        for file in [&self.creds, &self.ca, &self.cert, &self.key] {
            if let Some(path) = file
                && !path.is_file()
            {
                return Some(say!("error.nats_file", path = path.display()));
            }
        }
        if self.cert.is_some() != self.key.is_some() {
            return Some(say!("error.nats_half_identity"));
        }
        None
    }

    /// Returns options that carry the login and the certificates.
    pub(super) fn connect_options(&self) -> Result<ConnectOptions> {
        if let Some(problem) = self.config_problem() {
            return Err(Error::refused(problem));
        }
        let options = ConnectOptions::new();
        let mut options = match (self.address.user.clone(), self.password()) {
            (Some(user), Some(password)) => options.user_and_password(user, password),
            (Some(token), None) | (None, Some(token)) => options.token(token),
            (None, None) => options,
        };
        if let Some(creds) = &self.creds {
            options = add_credentials(options, creds)?;
        }
        if let Some(ca) = &self.ca {
            options = options.add_root_certificates(ca.clone()).require_tls(true);
        }
        if let (Some(cert), Some(key)) = (self.cert.clone(), self.key.clone()) {
            options = options.add_client_certificate(cert, key).require_tls(true);
        }
        Ok(options)
    }

    /// Returns the password in the address, or else the one in the environment.
    fn password(&self) -> Option<String> {
        if let Some(password) = &self.address.password {
            return Some(password.clone());
        }
        let variable = self.key_env.as_deref().unwrap_or(NATS_PASSWORD_ENV);
        env::var(variable).ok().filter(|value| !value.is_empty())
    }
}

fn add_credentials(options: ConnectOptions, file: &Path) -> Result<ConnectOptions> {
    let text = read::read_text(file).map_err(|error| error.in_file(file))?;
    let text = text.unwrap_or_default();
    if KeyPair::from_seed(text.trim()).is_ok() {
        return Ok(options.nkey(text.trim().into()));
    }
    options.credentials(&text).at(file)
}
