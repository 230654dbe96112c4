//! A connection to the NATS server, and the calls on its streams.

use std::error::Error as StdError;
use std::io;
use std::path::Path;
use std::time::Duration;

use async_nats::connection::State;
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::object_store::ObjectStore;
use async_nats::jetstream::stream::{DirectGetErrorKind, Stream};
use async_nats::jetstream::{self, Context};
use async_nats::{Client, ConnectError, ConnectErrorKind, Subscriber};
use tokio::runtime::Runtime;
use tokio::time::{Instant, sleep};

use super::access::NatsAccess;
use super::streams::{FILES_BUCKET, NatsStream, ensure_streams, stream_setup_error};
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::say;
use crate::config::settings::nats_address::NatsAddress;
use crate::run::process;

/// How long to wait for a server that is not there. A supervisor then exits, and the dispatcher
/// tries again and in the end lists the attempt as a problem.
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// The pause before a failed call is tried again.
pub const NATS_RETRY_DELAY: Duration = Duration::from_millis(250);
/// How long to wait for any one reply of the server.
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
/// A server that takes no message of this size cannot even create the streams.
const MIN_MESSAGE_BYTES: usize = 512;

/// A connection that is restored by itself when it breaks. Meanwhile every call fails at once.
pub struct NatsConnection {
    pub client: Client,
    pub address: NatsAddress,
    pub(super) jetstream: Context,
    pub(super) object_store: ObjectStore,
}

impl NatsConnection {
    /// Waits up to `wait` for a server that is not there, and not at all for one that refuses.
    pub async fn connect(access: &NatsAccess, wait: Duration) -> Result<Self> {
        let client = connect_client(access, wait).await?;
        let jetstream = jetstream::new(client.clone());
        let object_store = match jetstream.get_object_store(FILES_BUCKET).await {
            Ok(bucket) => bucket,
            Err(_) => ensure_streams(&jetstream)
                .await
                .map_err(|error| stream_setup_error(&access.address, error))?,
        };
        Ok(Self {
            client,
            address: access.address.clone(),
            jetstream,
            object_store,
        })
    }

    pub fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    pub fn require_connection(&self) -> Result<()> {
        if self.is_connected() {
            return Ok(());
        }
        let error = io::Error::from(io::ErrorKind::NotConnected);
        Err(nats_error(&self.address, error))
    }

    /// Awaits a call to the server, or fails at once if the server is known to be away.
    pub async fn await_call<T, E: StdError + Send + Sync + 'static>(
        &self,
        call: impl IntoFuture<Output = Result<T, E>>,
    ) -> Result<T> {
        self.require_connection()?;
        call.await.map_err(|error| nats_error(&self.address, error))
    }

    pub fn max_message_bytes(&self) -> usize {
        self.client.max_payload().max(MIN_MESSAGE_BYTES)
    }

    /// Pauses after a failure, and creates the streams again in case the server has lost them.
    pub async fn recover(&self) {
        sleep(NATS_RETRY_DELAY).await;
        if let Err(error) = self.await_call(ensure_streams(&self.jetstream)).await {
            tracing::debug!(%error, "the NATS server is not back yet");
        }
    }

    pub async fn stream(&self, stream: NatsStream) -> Result<Stream<()>> {
        self.await_call(self.jetstream.get_stream_no_info(stream.name()))
            .await
    }

    pub async fn subscribe(&self, subject: String) -> Result<Subscriber> {
        let subscribed = self.client.subscribe(subject).await;
        subscribed.map_err(|error| nats_error(&self.address, error))
    }

    /// Waits until a stream has stored the message, and returns its sequence number there.
    pub async fn publish_to_stream(&self, subject: String, bytes: Vec<u8>) -> Result<u64> {
        let publish = async {
            let pending_ack = self.jetstream.publish(subject, bytes.into()).await?;
            pending_ack.await
        };
        Ok(self.await_call(publish).await?.sequence)
    }

    /// Returns the first message on the subject whose sequence number is at least `from`.
    pub async fn next_message(
        &self,
        stream: NatsStream,
        subject: &str,
        from: u64,
    ) -> Result<Option<StreamMessage>> {
        let stream = self.stream(stream).await?;
        self.require_connection()?;
        match stream
            .direct_get_next_for_subject(subject, Some(from))
            .await
        {
            Ok(message) => Ok(Some(message)),
            Err(error) if error.kind() == DirectGetErrorKind::NotFound => Ok(None),
            Err(error) => Err(nats_error(&self.address, error)),
        }
    }

    /// Removes the subject's messages from the stream.
    pub async fn purge(&self, stream: NatsStream, subject: String) -> Result<()> {
        let stream = self.stream(stream).await?;
        self.await_call(stream.purge().filter(subject)).await?;
        Ok(())
    }
}

pub fn new_runtime() -> Result<Runtime> {
    process::new_runtime().at(Path::new("."))
}

pub fn nats_error(server: &NatsAddress, error: impl StdError + Send + Sync + 'static) -> Error {
    Error::invalid(say!("error.nats", server = server, cause = &error)).with_source(error)
}

async fn connect_client(access: &NatsAccess, wait: Duration) -> Result<Client> {
    use ConnectErrorKind::{Authentication, AuthorizationViolation, Dns, Io, TimedOut};

    let server = &access.address;
    let deadline = Instant::now() + wait;
    loop {
        let options = access
            .connect_options()?
            .name("sophie")
            .ping_interval(REQUEST_TIMEOUT)
            .request_timeout(Some(REQUEST_TIMEOUT))
            .reconnect_delay_callback(reconnect_delay);
        let error = match options.connect(server.to_string()).await {
            Ok(client) => return Ok(client),
            Err(error) => error,
        };

        if matches!(error.kind(), Authentication | AuthorizationViolation) {
            let cause = say!("error.nats_login", server = server);
            return Err(Error::refused(cause).with_source(error));
        }
        if is_tls_error(&error) {
            let cause = say!("error.nats_tls", server = server, cause = &error);
            return Err(Error::refused(cause).with_source(error));
        }
        let is_unreachable = matches!(error.kind(), Dns | Io | TimedOut);
        if !is_unreachable || Instant::now() >= deadline {
            return Err(nats_error(server, error));
        }
        sleep(NATS_RETRY_DELAY).await;
    }
}

fn reconnect_delay(tries: usize) -> Duration {
    if tries <= 1 {
        Duration::ZERO
    } else {
        NATS_RETRY_DELAY
    }
}

/// The client reports a failed handshake as an I/O error about invalid data.
fn is_tls_error(error: &ConnectError) -> bool {
    let io_error = error
        .source()
        .and_then(|source| source.downcast_ref::<io::Error>());
    error.kind() == ConnectErrorKind::Tls
        || io_error.is_some_and(|error| error.kind() == io::ErrorKind::InvalidData)
}
