//! An attempt's order and delivery, in the server's object store.
//!
//! They are written chunk by chunk, in the store's own layout. The client's `put` would give the
//! chunks a random subject, so those of an upload that was cut off could never be found and
//! removed.

use std::io;
use std::path::Path;

use async_nats::jetstream::context::{PublishError, PublishErrorKind};
use async_nats::jetstream::object_store::{GetErrorKind, Object};
use async_nats::jetstream::stream::{LastRawMessageErrorKind, Stream};
use base64::prelude::{BASE64_URL_SAFE, Engine};
use jiff::Timestamp;
use serde_json::json;
use sha2::{Digest as _, Sha256};
use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::server::{NatsConnection, REQUEST_TIMEOUT, nats_error};
use super::streams::{FILES_BUCKET, NatsStream, subject};
use super::tar_object::{MAX_ARCHIVE_BYTES, TransferArchive};
use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::say;
use crate::queue::worker_grant::SubjectToken;

/// Chunks are smaller if the server takes no message of this size.
const MAX_CHUNK_BYTES: usize = 128 << 10;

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

    fn metadata_subject(self, attempt: &SubjectToken) -> String {
        let encoded_name = BASE64_URL_SAFE.encode(self.name(attempt));
        format!("$O.{FILES_BUCKET}.M.{encoded_name}")
    }

    fn chunk_subject(self, attempt: &SubjectToken) -> String {
        format!("$O.{FILES_BUCKET}.C.{}", self.name(attempt))
    }
}

impl NatsConnection {
    /// Stores the archive. If the server has no room, the error is a refusal and nothing is left.
    pub async fn put_object(
        &self,
        kind: ObjectKind,
        attempt: &SubjectToken,
        archive: &TransferArchive,
    ) -> Result<()> {
        self.remove_object(kind, attempt).await?;
        let uploaded = self.upload(kind, attempt, archive.file.path()).await;
        if uploaded.is_err()
            && let Err(error) = self.remove_object(kind, attempt).await
        {
            tracing::debug!(%error, "a partial upload was not removed");
        }
        uploaded
    }

    /// Downloads an object into `dir`. Returns `None` unless the server has it with this digest.
    pub async fn get_object(
        &self,
        kind: ObjectKind,
        attempt: &SubjectToken,
        digest: &Digest,
        dir: &Path,
    ) -> Result<Option<TransferArchive>> {
        self.require_connection()?;
        let object = match self.object_store.get(kind.name(attempt)).await {
            Ok(object) => object,
            Err(error) if error.kind() == GetErrorKind::NotFound => {
                if !self.has_object(kind, attempt).await? {
                    return Ok(None);
                }
                // A replica that lags behind has replied, so the caller must try again.
                let error = io::Error::from(io::ErrorKind::NotFound);
                return Err(nats_error(&self.address, error));
            }
            Err(error) => return Err(nats_error(&self.address, error)),
        };
        let archive = self.download(object, dir).await?;
        Ok(archive.filter(|archive| archive.digest == *digest))
    }

    /// Asks the stream's leader and not a replica, since a wrong `false` would stop the work.
    pub async fn has_object(&self, kind: ObjectKind, attempt: &SubjectToken) -> Result<bool> {
        let bucket = self.bucket_stream().await?;
        self.require_connection()?;
        let subject = kind.metadata_subject(attempt);
        match bucket.get_last_raw_message_by_subject(&subject).await {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(false),
            Err(error) => Err(nats_error(&self.address, error)),
        }
    }

    /// Purges the object's messages. The store's own way of deleting would leave a marker behind.
    pub async fn remove_object(&self, kind: ObjectKind, attempt: &SubjectToken) -> Result<()> {
        let bucket = self.bucket_stream().await?;
        for subject in [kind.metadata_subject(attempt), kind.chunk_subject(attempt)] {
            self.await_call(bucket.purge().filter(subject)).await?;
        }
        Ok(())
    }

    /// Removes the attempt's order, delivery and reports.
    pub async fn clear_attempt(&self, attempt: &SubjectToken) -> Result<()> {
        tokio::try_join!(
            self.remove_object(ObjectKind::Order, attempt),
            self.remove_object(ObjectKind::Delivery, attempt),
            self.purge(NatsStream::Reports, subject::report(attempt)),
        )?;
        Ok(())
    }

    async fn bucket_stream(&self) -> Result<Stream<()>> {
        let name = format!("OBJ_{FILES_BUCKET}");
        self.await_call(self.jetstream.get_stream_no_info(name))
            .await
    }

    /// Publishes the file's chunks, and then the metadata that makes an object of them.
    async fn upload(&self, kind: ObjectKind, attempt: &SubjectToken, path: &Path) -> Result<()> {
        let mut file = File::open(path).await.at(path)?;
        let mut buffer = vec![0; MAX_CHUNK_BYTES.min(self.max_message_bytes())];
        let mut hash = Sha256::new();
        let mut size = 0;
        let mut chunk_count = 0;
        while let length @ 1.. = file.read(&mut buffer).await.at(path)? {
            let chunk = &buffer[..length];
            hash.update(chunk);
            size += length;
            chunk_count += 1;
            self.publish_to_bucket(kind.chunk_subject(attempt), chunk.to_vec())
                .await?;
        }

        let name = kind.name(attempt);
        let metadata = json!({
            "name": name,
            "bucket": FILES_BUCKET,
            "nuid": name,
            "size": size,
            "chunks": chunk_count,
            "digest": format!("SHA-256={}", BASE64_URL_SAFE.encode(hash.finalize())),
            "mtime": Timestamp::now(),
        });
        self.publish_to_bucket(kind.metadata_subject(attempt), metadata.to_string().into())
            .await
    }

    async fn publish_to_bucket(&self, subject: String, bytes: Vec<u8>) -> Result<()> {
        self.require_connection()?;
        let published = self.jetstream.publish(subject, bytes.into()).await;
        let pending_ack = published.map_err(|error| self.upload_error(error))?;
        pending_ack
            .await
            .map_err(|error| self.upload_error(error))?;
        Ok(())
    }

    fn upload_error(&self, error: PublishError) -> Error {
        match error.kind() {
            PublishErrorKind::Other | PublishErrorKind::MaxPayloadExceeded => {
                let cause = say!("error.nats_full", server = &self.address, cause = &error);
                Error::refused(cause).with_source(error)
            }
            _ => nats_error(&self.address, error),
        }
    }

    /// Returns `None` if the object's chunks do not match its metadata.
    async fn download(&self, object: Object, dir: &Path) -> Result<Option<TransferArchive>> {
        let file = TransferArchive::create_temp_file(dir)?;
        let mut writer = File::from_std(file.reopen().at(dir)?);
        let size = object.info.size as u64;
        let mut reader = object.take(size.min(MAX_ARCHIVE_BYTES));
        let mut buffer = vec![0; MAX_CHUNK_BYTES];
        loop {
            let read = timeout(2 * REQUEST_TIMEOUT, reader.read(&mut buffer));
            match self.await_call(read).await? {
                Ok(0) => break,
                Ok(length) => writer.write_all(&buffer[..length]).await.at(dir)?,
                Err(error) if error.kind() == io::ErrorKind::InvalidData => return Ok(None),
                Err(error) => return Err(nats_error(&self.address, error)),
            }
        }
        writer.flush().await.at(dir)?;

        let hashed = spawn_blocking(|| TransferArchive::from_file(file)).await;
        let archive = hashed.map_err(io::Error::from).at(dir)??;
        Ok(Some(archive))
    }
}
