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

use super::parcel::{self, Parcel};
use super::server::{FILES, PATIENCE, Server, Shelf, fault, subject};
use crate::model::digest::Digest;
use crate::model::error::{At, Error, Result};
use crate::model::phrase::say;
use crate::model::remote::Tag;

/// The largest chunk, where the server takes messages of that size.
const CHUNK: usize = 128 << 10;

/// The two objects of an attempt. A worker goes on only for as long as its order is there.
#[derive(Clone, Copy)]
pub enum Object {
    Order,
    Delivery,
}

impl Object {
    fn name(self, attempt: &Tag) -> String {
        match self {
            Self::Order => format!("{attempt}-order"),
            Self::Delivery => format!("{attempt}-delivery"),
        }
    }

    /// Of its description, and of its chunks.
    fn subjects(self, attempt: &Tag) -> [String; 2] {
        let name = self.name(attempt);
        [format!("$O.{FILES}.M.{}", BASE64_URL_SAFE.encode(&name)), format!("$O.{FILES}.C.{name}")]
    }
}

impl Server {
    async fn bucket(&self) -> Result<Stream<()>> {
        self.ask(self.context.get_stream_no_info(format!("OBJ_{FILES}"))).await
    }

    /// It is refused, and leaves nothing, if the server has no room for it.
    pub async fn put(&self, object: Object, attempt: &Tag, parcel: &Parcel) -> Result<()> {
        self.remove(object, attempt).await?;
        let ([description, chunks], name, path) = (object.subjects(attempt), object.name(attempt), parcel.file.path());
        let written = async {
            let mut file = tokio::fs::File::open(path).await.at(path)?;
            let (mut hash, mut size, mut count, mut buffer) =
                (Sha256::new(), 0, 0, vec![0; CHUNK.min(self.largest_message())]);
            while let length @ 1.. = file.read(&mut buffer).await.at(path)? {
                hash.update(&buffer[..length]);
                (size, count) = (size + length, count + 1);
                self.add(chunks.clone(), buffer[..length].to_vec()).await?;
            }
            let digest = format!("SHA-256={}", BASE64_URL_SAFE.encode(hash.finalize()));
            let about = json!({ "name": name, "bucket": FILES, "nuid": name, "size": size, "chunks": count, "digest": digest, "mtime": jiff::Timestamp::now() });
            self.add(description, about.to_string().into()).await
        };
        let written = written.await;
        if written.is_err() {
            let _ = self.remove(object, attempt).await;
        }
        written
    }

    async fn add(&self, subject: String, bytes: Vec<u8>) -> Result<()> {
        let refused = |cause: PublishError| match cause.kind() {
            PublishErrorKind::Other | PublishErrorKind::MaxPayloadExceeded => {
                Error::refused(say!("error.nats_full", server = &self.address, cause = cause))
            }
            _ => fault(&self.address, cause),
        };
        self.require_connection()?;
        let sent = self.context.publish(subject, bytes.into()).await.map_err(refused)?;
        sent.await.map(drop).map_err(refused)
    }

    /// Into `dir`. None unless the server has an object with just this digest.
    pub async fn get(&self, object: Object, attempt: &Tag, digest: &Digest, dir: &Path) -> Result<Option<Parcel>> {
        let found = self.ask(async {
            match self.files.get(object.name(attempt)).await {
                Err(error) if error.kind() == GetErrorKind::NotFound => Ok(None),
                found => found.map(Some),
            }
        });
        let Some(source) = found.await? else {
            // A replica that lags has answered.
            let lags = || fault(&self.address, io::Error::from(io::ErrorKind::NotFound));
            return if self.has(object, attempt).await? { Err(lags()) } else { Ok(None) };
        };
        let (file, size) = (Parcel::empty(dir)?, source.info.size as u64);
        let mut sink = tokio::fs::File::from_std(file.reopen().at(dir)?);
        let (mut source, mut buffer) = (source.take(size.min(parcel::LARGEST)), vec![0; CHUNK]);
        loop {
            match self.ask(timeout(2 * PATIENCE, source.read(&mut buffer))).await? {
                Ok(0) => break,
                Ok(length) => sink.write_all(&buffer[..length]).await.at(dir)?,
                Err(error) if error.kind() == io::ErrorKind::InvalidData => return Ok(None),
                Err(error) => return Err(fault(&self.address, error)),
            }
        }
        sink.flush().await.at(dir)?;
        let parcel = tokio::task::spawn_blocking(|| Parcel::of(file)).await.map_err(io::Error::from).at(dir)??;
        Ok(Some(parcel).filter(|parcel| parcel.digest == *digest))
    }

    /// It asks the stream's leader, since a no stops work.
    pub async fn has(&self, object: Object, attempt: &Tag) -> Result<bool> {
        let ([description, _], bucket) = (object.subjects(attempt), self.bucket().await?);
        self.ask(async {
            match bucket.get_last_raw_message_by_subject(&description).await {
                Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(false),
                found => found.map(|_| true),
            }
        })
        .await
    }

    /// The object store's own way of deleting would leave a marker for each.
    pub async fn remove(&self, object: Object, attempt: &Tag) -> Result<()> {
        let bucket = self.bucket().await?;
        for subject in object.subjects(attempt) {
            self.ask(bucket.purge().filter(subject)).await?;
        }
        Ok(())
    }

    /// Removes all that the server has of an attempt.
    pub async fn clear(&self, attempt: &Tag) -> Result<()> {
        let removed = tokio::try_join!(
            self.remove(Object::Order, attempt),
            self.remove(Object::Delivery, attempt),
            self.purge(Shelf::Reports, subject::report(attempt)),
        );
        removed.map(drop)
    }
}
