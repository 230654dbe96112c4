//! The NATS server: connecting to it, and the streams that Sophie keeps there.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use async_nats::connection::State;
use async_nats::jetstream::context::{CreateStreamError, CreateStreamErrorKind};
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::object_store::{self, ObjectStore};
use async_nats::jetstream::stream::{self, DirectGetErrorKind, RetentionPolicy, Stream};
use async_nats::jetstream::{self, Context, ErrorCode};
use async_nats::{Client, ConnectErrorKind, ConnectOptions, Subscriber};
use serde::Deserialize;
use tokio::runtime::Runtime;
use tokio::time::{Instant, sleep};

use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::read;
use crate::config::settings::nats_address::NatsAddress;
use crate::workspace::runner_choice::{ResolvedRunner, RunnerKind};

/// The variable that holds the user's password, or with no user a token.
pub const NATS_PASSWORD_ENV: &str = "NATS_PASSWORD";
/// Before whatever has failed is tried again.
pub const NATS_RETRY_DELAY: Duration = Duration::from_millis(250);
/// For any one answer of the server.
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
/// Whatever a crash has left on the server goes after this long.
const RETENTION: Duration = Duration::from_secs(30 * 24 * 3600);
pub const FILES_BUCKET: &str = "SOPHIE_FILES";

/// The streams.
#[derive(Clone, Copy)]
pub enum NatsStream {
    Offers,
    Reports,
    Workers,
}

impl NatsStream {
    fn config(self) -> stream::Config {
        let (name, subjects, max_messages_per_subject, max_age, retention) = match self {
            Self::Offers => (
                "SOPHIE_OFFERS",
                "sophie.offer.>",
                1,
                RETENTION,
                RetentionPolicy::WorkQueue,
            ),
            Self::Reports => (
                "SOPHIE_REPORTS",
                "sophie.report.>",
                1000,
                RETENTION,
                RetentionPolicy::Limits,
            ),
            Self::Workers => (
                "SOPHIE_WORKERS",
                "sophie.worker.>",
                1,
                Duration::from_secs(3600),
                RetentionPolicy::Limits,
            ),
        };
        let (name, subjects) = (name.into(), vec![subjects.into()]);
        stream::Config {
            name,
            subjects,
            max_messages_per_subject,
            max_age,
            retention,
            allow_direct: true,
            ..Default::default()
        }
    }
}

pub mod subject {
    use std::fmt::Display;

    use crate::queue::worker_grant::SubjectToken;

    /// What is published here tells the time by the server's clock.
    pub const CLOCK: &str = "sophie.worker.clock";

    pub fn offer(queue: &dyn Display, attempt: &dyn Display) -> String {
        format!("sophie.offer.{queue}.{attempt}")
    }

    pub fn bid(attempt: &SubjectToken) -> String {
        format!("sophie.bid.{attempt}")
    }

    pub fn alive(attempt: &SubjectToken) -> String {
        format!("sophie.alive.{attempt}")
    }

    pub fn report(attempt: &SubjectToken) -> String {
        format!("sophie.report.{attempt}")
    }

    pub fn worker(queue: &SubjectToken, worker: &dyn Display) -> String {
        format!("sophie.worker.{queue}.{worker}")
    }
}

/// How to reach a server, and as whom.
#[derive(Clone, Debug, PartialEq)]
pub struct NatsAccess {
    pub address: NatsAddress,
    /// Stands in for [`NATS_PASSWORD_ENV`].
    pub key_env: Option<String>,
    pub creds: Option<PathBuf>,
    pub ca: Option<PathBuf>,
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

impl NatsAccess {
    pub fn for_runner(served: &ResolvedRunner) -> Option<Self> {
        let (RunnerKind::Remote(address), settings) = (served.kind, served.settings.clone()) else {
            return None;
        };
        Some(Self {
            address: address.clone(),
            key_env: settings.key_env,
            creds: settings.nats_creds,
            ca: settings.nats_ca,
            cert: settings.nats_cert,
            key: settings.nats_key,
        })
    }

    /// What it lacks, as far as can be told without the server.
    pub fn config_problem(&self) -> Option<Phrase> {
        let absent = [&self.creds, &self.ca, &self.cert, &self.key]
            .into_iter()
            .flatten()
            .find(|path| !path.is_file());
        let half =
            (self.cert.is_some() != self.key.is_some()).then(|| say!("error.nats_half_identity"));
        absent
            .map(|path| say!("error.nats_file", path = path.display()))
            .or(half)
    }

    fn options(&self) -> Result<ConnectOptions> {
        self.config_problem()
            .map_or(Ok(()), |cause| Err(Error::refused(cause)))?;
        let secret = std::env::var(self.key_env.as_deref().unwrap_or(NATS_PASSWORD_ENV))
            .ok()
            .filter(|secret| !secret.is_empty());
        let options = ConnectOptions::new()
            .name("sophie")
            .ping_interval(REQUEST_TIMEOUT)
            .request_timeout(Some(REQUEST_TIMEOUT));
        let mut options = match (
            self.address.user.clone(),
            self.address.password.clone().or(secret),
        ) {
            (Some(user), Some(password)) => options.user_and_password(user, password),
            (Some(token), None) | (None, Some(token)) => options.token(token),
            (None, None) => options,
        };
        if let Some(creds) = &self.creds {
            let text = read::read_text(creds)
                .map_err(|flaw| flaw.in_file(creds))?
                .unwrap_or_default();
            options = match nkeys::KeyPair::from_seed(text.trim()) {
                Ok(_) => options.nkey(text.trim().into()),
                Err(_) => options.credentials(&text).at(creds)?,
            };
        }
        if let Some(ca) = &self.ca {
            options = options.add_root_certificates(ca.clone()).require_tls(true);
        }
        if let Some((cert, key)) = self.cert.clone().zip(self.key.clone()) {
            options = options.add_client_certificate(cert, key).require_tls(true);
        }
        Ok(options.reconnect_delay_callback(|tries| {
            if tries <= 1 {
                Duration::ZERO
            } else {
                NATS_RETRY_DELAY
            }
        }))
    }
}

pub fn new_runtime() -> Result<Runtime> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .at(Path::new("."))
}

/// A connection. It comes back by itself, and whatever is asked of it meanwhile fails at once.
pub struct NatsConnection {
    pub client: Client,
    pub address: NatsAddress,
    pub(super) jetstream: Context,
    pub(super) object_store: ObjectStore,
}

pub fn nats_error(server: &NatsAddress, cause: impl Display) -> Error {
    Error::invalid(say!("error.nats", server = server, cause = cause))
}

impl NatsConnection {
    /// Waits so long for a server that is not there, and not at all for one that says no.
    pub async fn connect(access: &NatsAccess, wait: Duration) -> Result<Self> {
        let (address, deadline) = (access.address.clone(), Instant::now() + wait);
        let client = loop {
            use ConnectErrorKind::*;
            let error = match access.options()?.connect(address.to_string()).await {
                Ok(client) => break client,
                Err(error) => error,
            };
            let (kind, server) = (error.kind(), &address);
            let is_handshake = std::error::Error::source(&error)
                .and_then(|cause| cause.downcast_ref::<io::Error>())
                .is_some_and(|cause| cause.kind() == io::ErrorKind::InvalidData);
            return Err(match kind {
                Authentication | AuthorizationViolation => {
                    Error::refused(say!("error.nats_login", server = server))
                }
                _ if kind == Tls || is_handshake => {
                    Error::refused(say!("error.nats_tls", server = server, cause = error))
                }
                Dns | Io | TimedOut if Instant::now() < deadline => {
                    sleep(NATS_RETRY_DELAY).await;
                    continue;
                }
                _ => nats_error(server, error),
            });
        };
        let context = jetstream::new(client.clone());
        let files = match context.get_object_store(FILES_BUCKET).await {
            Ok(files) => files,
            Err(_) => ensure_streams(&context)
                .await
                .map_err(|cause| stream_setup_error(&address, &cause))?,
        };
        Ok(Self {
            client,
            address,
            jetstream: context,
            object_store: files,
        })
    }

    pub fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    /// Awaits a call to the server, unless it is known to be away.
    pub async fn await_call<T, E: Display>(
        &self,
        call: impl IntoFuture<Output = Result<T, E>>,
    ) -> Result<T> {
        self.require_connection()?;
        call.await.map_err(|cause| nats_error(&self.address, cause))
    }

    pub fn require_connection(&self) -> Result<()> {
        if self.is_connected() {
            Ok(())
        } else {
            Err(nats_error(
                &self.address,
                io::Error::from(io::ErrorKind::NotConnected),
            ))
        }
    }

    /// The most bytes that the server takes in one message.
    pub fn max_message_bytes(&self) -> usize {
        // Below this not even the streams can be made.
        const SMALLEST: usize = 512;
        self.client.max_payload().max(SMALLEST)
    }

    /// Waits a moment after a failure, and makes the streams again for a server that has come back without them.
    pub async fn recover(&self) {
        sleep(NATS_RETRY_DELAY).await;
        let _ = self.await_call(ensure_streams(&self.jetstream)).await;
    }

    pub async fn stream(&self, shelf: NatsStream) -> Result<Stream<()>> {
        self.await_call(self.jetstream.get_stream_no_info(shelf.config().name))
            .await
    }

    pub async fn subscribe(&self, subject: String) -> Result<Subscriber> {
        self.client
            .subscribe(subject)
            .await
            .map_err(|cause| nats_error(&self.address, cause))
    }

    /// Returns once a stream has the message, with its number there.
    pub async fn publish_to_stream(&self, subject: String, bytes: Vec<u8>) -> Result<u64> {
        Ok(self
            .await_call(async { self.jetstream.publish(subject, bytes.into()).await?.await })
            .await?
            .sequence)
    }

    /// The first message on the subject that has at least this number.
    pub async fn next_message(
        &self,
        shelf: NatsStream,
        subject: &str,
        from: u64,
    ) -> Result<Option<StreamMessage>> {
        let stream = self.stream(shelf).await?;
        self.await_call(async {
            match stream
                .direct_get_next_for_subject(subject, Some(from))
                .await
            {
                Err(error) if error.kind() == DirectGetErrorKind::NotFound => Ok(None),
                found => found.map(Some),
            }
        })
        .await
    }

    pub async fn purge(&self, shelf: NatsStream, subject: String) -> Result<()> {
        self.await_call(self.stream(shelf).await?.purge().filter(subject))
            .await
            .map(drop)
    }
}

#[derive(Deserialize)]
struct JetStreamAccount {
    limits: StorageLimits,
}

/// An account's limits on file storage, in bytes. One that is not above 0 is no limit.
#[derive(Clone, Copy, Deserialize)]
struct StorageLimits {
    max_storage: Option<i64>,
    storage_max_stream_bytes: Option<i64>,
}

/// Makes the streams that are not there. One that is stays as its operator has set it, with its limits.
async fn ensure_streams(context: &Context) -> Result<ObjectStore, CreateStreamError> {
    match make_streams(context, None).await {
        Err(error)
            if jetstream_error_code(&error) == Some(ErrorCode::STREAM_MAX_BYTES_REQUIRED) =>
        {
            // The client's own type for this answer cannot read that of an older server.
            let Ok(account) = context.request::<_, _, JetStreamAccount>("INFO", &()).await else {
                return Err(error);
            };
            make_streams(context, Some(account.limits)).await
        }
        made => made,
    }
}

/// With `limits`, each stream is given a size, as that account demands.
async fn make_streams(
    context: &Context,
    limits: Option<StorageLimits>,
) -> Result<ObjectStore, CreateStreamError> {
    let size = |divisor| limits.map_or(0, |limits| share_of_storage(&limits, divisor));
    for (shelf, divisor) in [
        (NatsStream::Offers, 64),
        (NatsStream::Reports, 8),
        (NatsStream::Workers, 64),
    ] {
        context
            .get_or_create_stream(stream::Config {
                max_bytes: size(divisor),
                ..shelf.config()
            })
            .await?;
    }
    if let Ok(files) = context.get_object_store(FILES_BUCKET).await {
        return Ok(files);
    }
    let config = object_store::Config {
        bucket: FILES_BUCKET.into(),
        max_age: RETENTION,
        max_bytes: size(2),
        ..Default::default()
    };
    context.create_object_store(config).await.map_err(|error| {
        let of_stream = std::error::Error::source(&error)
            .and_then(|cause| cause.downcast_ref::<CreateStreamError>());
        match of_stream {
            Some(cause) => cause.kind().into(),
            None => CreateStreamError::with_source(CreateStreamErrorKind::Response, error),
        }
    })
}

/// One part in `divisor` of the account's storage, but no more than one stream may have.
fn share_of_storage(limits: &StorageLimits, divisor: i64) -> i64 {
    const WITHOUT_LIMIT: i64 = 1 << 30;
    let positive = |limit: Option<i64>| limit.filter(|bytes| *bytes > 0);
    let share = positive(limits.max_storage).unwrap_or(WITHOUT_LIMIT) / divisor;
    share.min(positive(limits.storage_max_stream_bytes).unwrap_or(share))
}

/// JetStream's own reason, if it has given one.
fn jetstream_error_code(error: &CreateStreamError) -> Option<ErrorCode> {
    match error.kind() {
        CreateStreamErrorKind::JetStream(answer) => Some(answer.error_code()),
        _ => None,
    }
}

fn stream_setup_error(server: &NatsAddress, error: &CreateStreamError) -> Error {
    let switched_off = [
        ErrorCode::JETSTREAM_NOT_ENABLED,
        ErrorCode::JETSTREAM_NOT_ENABLED_FOR_ACCOUNT,
    ];
    if jetstream_error_code(error).is_some_and(|code| !switched_off.contains(&code)) {
        Error::invalid(say!("error.nats_limits", server = server, cause = error))
    } else {
        Error::invalid(say!("error.no_jetstream", server = server, cause = error))
    }
}
