//! The streams and the bucket that Sophie keeps on a NATS server, and the subjects that it uses.

use std::error::Error as _;
use std::time::Duration;

use async_nats::jetstream::context::{CreateStreamError, CreateStreamErrorKind};
use async_nats::jetstream::object_store::{self, ObjectStore};
use async_nats::jetstream::stream::{self, RetentionPolicy};
use async_nats::jetstream::{Context, ErrorCode};
use serde::Deserialize;

use crate::base::error::Error;
use crate::base::phrase::say;
use crate::config::settings::nats_address::NatsAddress;

/// The bucket that holds orders and deliveries.
pub const FILES_BUCKET: &str = "SOPHIE_FILES";
/// Whatever a crash has left on the server is removed after this long.
const RETENTION: Duration = Duration::from_secs(30 * 24 * 3600);
const HEARTBEAT_RETENTION: Duration = Duration::from_secs(3600);
const MAX_REPORTS_PER_ATTEMPT: i64 = 1000;
/// The storage that is shared out if an account demands sizes but has no limit of its own.
const DEFAULT_STORAGE_BYTES: i64 = 1 << 30;

#[derive(Clone, Copy)]
pub enum NatsStream {
    /// One message for each attempt that waits for a worker.
    Offers,
    /// The log of each running attempt, and the report that it is done.
    Reports,
    /// The latest heartbeat of each worker.
    Workers,
}

impl NatsStream {
    pub fn name(self) -> &'static str {
        match self {
            Self::Offers => "SOPHIE_OFFERS",
            Self::Reports => "SOPHIE_REPORTS",
            Self::Workers => "SOPHIE_WORKERS",
        }
    }

    fn config(self, limits: Option<StorageLimits>) -> stream::Config {
        let common = stream::Config {
            name: self.name().into(),
            max_messages_per_subject: 1,
            max_age: RETENTION,
            retention: RetentionPolicy::Limits,
            allow_direct: true,
            ..Default::default()
        };
        match self {
            Self::Offers => stream::Config {
                subjects: vec!["sophie.offer.>".into()],
                retention: RetentionPolicy::WorkQueue,
                max_bytes: share_of_storage(limits, 64),
                ..common
            },
            Self::Reports => stream::Config {
                subjects: vec!["sophie.report.>".into()],
                max_messages_per_subject: MAX_REPORTS_PER_ATTEMPT,
                max_bytes: share_of_storage(limits, 8),
                ..common
            },
            Self::Workers => stream::Config {
                subjects: vec!["sophie.worker.>".into()],
                max_age: HEARTBEAT_RETENTION,
                max_bytes: share_of_storage(limits, 64),
                ..common
            },
        }
    }
}

/// The subjects of Sophie's messages. No stream keeps those of `bid` and `alive`.
pub mod subject {
    use std::fmt::Display;

    use crate::queue::worker_grant::SubjectToken;

    /// A message is published here only to learn the time by the server's clock.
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

#[derive(Deserialize)]
struct JetStreamAccount {
    limits: StorageLimits,
}

/// An account's limits on file storage, in bytes. A value that is not above 0 means no limit.
#[derive(Clone, Copy, Deserialize)]
struct StorageLimits {
    max_storage: Option<i64>,
    storage_max_stream_bytes: Option<i64>,
}

/// Creates the streams and the bucket that are missing, and returns the bucket. Those that exist
/// stay as their operator has set them up.
pub async fn ensure_streams(context: &Context) -> Result<ObjectStore, CreateStreamError> {
    let error = match create_streams(context, None).await {
        Ok(bucket) => return Ok(bucket),
        Err(error) => error,
    };
    if jetstream_error_code(&error) != Some(ErrorCode::STREAM_MAX_BYTES_REQUIRED) {
        return Err(error);
    }
    // The client's own type for this reply cannot read that of an older server.
    let Ok(account) = context.request::<_, _, JetStreamAccount>("INFO", &()).await else {
        return Err(error);
    };
    create_streams(context, Some(account.limits)).await
}

/// `limits` are given for an account that demands a size for each stream.
async fn create_streams(
    context: &Context,
    limits: Option<StorageLimits>,
) -> Result<ObjectStore, CreateStreamError> {
    for stream in [NatsStream::Offers, NatsStream::Reports, NatsStream::Workers] {
        context.get_or_create_stream(stream.config(limits)).await?;
    }
    if let Ok(bucket) = context.get_object_store(FILES_BUCKET).await {
        return Ok(bucket);
    }

    let config = object_store::Config {
        bucket: FILES_BUCKET.into(),
        max_age: RETENTION,
        max_bytes: share_of_storage(limits, 2),
        ..Default::default()
    };
    context.create_object_store(config).await.map_err(|error| {
        let source = error.source();
        match source.and_then(|source| source.downcast_ref::<CreateStreamError>()) {
            Some(stream_error) => stream_error.kind().into(),
            None => CreateStreamError::with_source(CreateStreamErrorKind::Response, error),
        }
    })
}

/// Returns one part in `divisor` of the account's storage, but no more than one stream may have.
/// Without `limits` it returns 0, which sets no size.
fn share_of_storage(limits: Option<StorageLimits>, divisor: i64) -> i64 {
    let Some(limits) = limits else {
        return 0;
    };
    let storage = match limits.max_storage {
        Some(bytes @ 1..) => bytes,
        _ => DEFAULT_STORAGE_BYTES,
    };
    let share = storage / divisor;
    match limits.storage_max_stream_bytes {
        Some(max_bytes @ 1..) => share.min(max_bytes),
        _ => share,
    }
}

/// Explains a failure of [`ensure_streams`]: JetStream is either off, or refuses for its limits.
pub fn stream_setup_error(server: &NatsAddress, error: CreateStreamError) -> Error {
    let switched_off = [
        ErrorCode::JETSTREAM_NOT_ENABLED,
        ErrorCode::JETSTREAM_NOT_ENABLED_FOR_ACCOUNT,
    ];
    let cause = match jetstream_error_code(&error) {
        Some(code) if !switched_off.contains(&code) => {
            say!("error.nats_limits", server = server, cause = &error)
        }
        _ => say!("error.no_jetstream", server = server, cause = &error),
    };
    Error::invalid(cause).with_source(error)
}

fn jetstream_error_code(error: &CreateStreamError) -> Option<ErrorCode> {
    match error.kind() {
        CreateStreamErrorKind::JetStream(reply) => Some(reply.error_code()),
        _ => None,
    }
}
