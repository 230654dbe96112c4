//! An attempt's order and delivery, in the server's object store.
//!
//! They are written chunk by chunk, in the store's own layout. The client's `put` would give the chunks a random
//! subject, so those of an upload that was cut off could never be found and removed.

use std::io;
use std::path::Path;

use async_nats::jetstream::context::{PublishError, PublishErrorKind};
use async_nats::jetstream::object_store::GetErrorKind;
use async_nats::jetstream::stream::{LastRawMessageErrorKind, Stream};
use base64::prelude::{BASE64_URL_SAFE, Engine};
use serde_json::json;
use sha2::{Digest as _, Sha256};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

use super::server::{
    FILES_BUCKET, NatsConnection, NatsStream, REQUEST_TIMEOUT, nats_error, subject,
};
use super::tar_object::{self, TransferArchive};
use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::say;
use crate::queue::worker_grant::SubjectToken;

/// The largest chunk, where the server takes messages of that size.
const CHUNK: usize = 128 << 10;

/// The two objects of an attempt. A worker goes on only for as long as its order is there.
#[derive(Clone, Copy)]
pub enum ObjectKind {
    Order,
    Delivery,
}

impl ObjectKind {
    fn name(self, attempt: &SubjectToken) -> String {
        match self {
            Self::Order => format!("{attempt}-order"),
            Self::Delivery => format!("{attempt}-delivery"),
        }
    }

    /// Of its description, and of its chunks.
    fn subjects(self, attempt: &SubjectToken) -> [String; 2] {
        let name = self.name(attempt);
        [
            format!("$O.{FILES_BUCKET}.M.{}", BASE64_URL_SAFE.encode(&name)),
            format!("$O.{FILES_BUCKET}.C.{name}"),
        ]
    }
}

impl NatsConnection {
    async fn bucket(&self) -> Result<Stream<()>> {
        self.await_call(
            self.jetstream
                .get_stream_no_info(format!("OBJ_{FILES_BUCKET}")),
        )
        .await
    }

    /// It is refused, and leaves nothing, if the server has no room for it.
    pub async fn put_object(
        &self,
        object: ObjectKind,
        attempt: &SubjectToken,
        parcel: &TransferArchive,
    ) -> Result<()> {
        self.remove_object(object, attempt).await?;
        let ([description, chunks], name, path) = (
            object.subjects(attempt),
            object.name(attempt),
            parcel.file.path(),
        );
        let written = async {
            let mut file = tokio::fs::File::open(path).await.at(path)?;
            let (mut hash, mut size, mut count, mut buffer) = (
                Sha256::new(),
                0,
                0,
                vec![0; CHUNK.min(self.max_message_bytes())],
            );
            while let length @ 1.. = file.read(&mut buffer).await.at(path)? {
                hash.update(&buffer[..length]);
                (size, count) = (size + length, count + 1);
                self.publish_chunk(chunks.clone(), buffer[..length].to_vec())
                    .await?;
            }
            let digest = format!("SHA-256={}", BASE64_URL_SAFE.encode(hash.finalize()));
            let about = json!({ "name": name, "bucket": FILES_BUCKET, "nuid": name, "size": size, "chunks": count, "digest": digest, "mtime": jiff::Timestamp::now() });
            self.publish_chunk(description, about.to_string().into())
                .await
        };
        let written = written.await;
        if written.is_err() {
            let _ = self.remove_object(object, attempt).await;
        }
        written
    }

    async fn publish_chunk(&self, subject: String, bytes: Vec<u8>) -> Result<()> {
        let refused =
            |cause: PublishError| match cause.kind() {
                PublishErrorKind::Other | PublishErrorKind::MaxPayloadExceeded => Error::refused(
                    say!("error.nats_full", server = &self.address, cause = cause),
                ),
                _ => nats_error(&self.address, cause),
            };
        self.require_connection()?;
        let sent = self
            .jetstream
            .publish(subject, bytes.into())
            .await
            .map_err(refused)?;
        sent.await.map(drop).map_err(refused)
    }

    /// Into `dir`. None unless the server has an object with just this digest.
    pub async fn get_object(
        &self,
        object: ObjectKind,
        attempt: &SubjectToken,
        digest: &Digest,
        dir: &Path,
    ) -> Result<Option<TransferArchive>> {
        let found = self.await_call(async {
            match self.object_store.get(object.name(attempt)).await {
                Err(error) if error.kind() == GetErrorKind::NotFound => Ok(None),
                found => found.map(Some),
            }
        });
        let Some(source) = found.await? else {
            // A replica that lags has answered.
            let lags = || nats_error(&self.address, io::Error::from(io::ErrorKind::NotFound));
            return if self.has_object(object, attempt).await? {
                Err(lags())
            } else {
                Ok(None)
            };
        };
        let (file, size) = (
            TransferArchive::create_temp_file(dir)?,
            source.info.size as u64,
        );
        let mut sink = tokio::fs::File::from_std(file.reopen().at(dir)?);
        let (mut source, mut buffer) = (
            source.take(size.min(tar_object::MAX_ARCHIVE_BYTES)),
            vec![0; CHUNK],
        );
        loop {
            match self
                .await_call(timeout(2 * REQUEST_TIMEOUT, source.read(&mut buffer)))
                .await?
            {
                Ok(0) => break,
                Ok(length) => sink.write_all(&buffer[..length]).await.at(dir)?,
                Err(error) if error.kind() == io::ErrorKind::InvalidData => return Ok(None),
                Err(error) => return Err(nats_error(&self.address, error)),
            }
        }
        sink.flush().await.at(dir)?;
        let parcel = tokio::task::spawn_blocking(|| TransferArchive::from_file(file))
            .await
            .map_err(io::Error::from)
            .at(dir)??;
        Ok(Some(parcel).filter(|parcel| parcel.digest == *digest))
    }

    /// It asks the stream's leader, since a no stops work.
    pub async fn has_object(&self, object: ObjectKind, attempt: &SubjectToken) -> Result<bool> {
        let ([description, _], bucket) = (object.subjects(attempt), self.bucket().await?);
        self.await_call(async {
            match bucket.get_last_raw_message_by_subject(&description).await {
                Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(false),
                found => found.map(|_| true),
            }
        })
        .await
    }

    /// The object store's own way of deleting would leave a marker for each.
    pub async fn remove_object(&self, object: ObjectKind, attempt: &SubjectToken) -> Result<()> {
        let bucket = self.bucket().await?;
        for subject in object.subjects(attempt) {
            self.await_call(bucket.purge().filter(subject)).await?;
        }
        Ok(())
    }

    /// Removes all that the server has of an attempt.
    pub async fn clear_attempt(&self, attempt: &SubjectToken) -> Result<()> {
        let removed = tokio::try_join!(
            self.remove_object(ObjectKind::Order, attempt),
            self.remove_object(ObjectKind::Delivery, attempt),
            self.purge(NatsStream::Reports, subject::report(attempt)),
        );
        removed.map(drop)
    }
}
