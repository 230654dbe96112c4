//! One attempt on a remote worker: the bid, the order, the log as it grows, and the delivery.
//!
//! A child process, `sophie perform`, does the work, and stops it once its standard input closes.
//! So nothing keeps running after a worker has been killed.

use std::cell::Cell;
use std::io;
use std::path::Path;
use std::process::{Output, Stdio};
use std::sync::Arc;
use std::time::Duration;

use async_nats::jetstream::Message;
use async_nats::{Request, RequestErrorKind};
use base64::prelude::{BASE64_STANDARD, Engine};
use nkeys::KeyPair;
use tempfile::TempDir;
use tokio::process::{Child, Command};
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout};

use super::access::NATS_PASSWORD_ENV;
use super::objects::ObjectKind;
use super::order_dir::OrderDir;
use super::protocol::{RemoteRunResult, WorkerBid, WorkerReport};
use super::run_order::PERFORM_SUBCOMMAND;
use super::server::{NATS_RETRY_DELAY, REQUEST_TIMEOUT};
use super::signed_reports::sign_report;
use super::streams::subject;
use super::tar_object::TransferArchive;
use super::worker::{WorkerDaemon, WorkerPhase};
use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::lock::FileLock;
use crate::base::phrase::say;
use crate::base::text::truncate_chars;
use crate::base::{commit, process_tree};
use crate::queue::attempt_log::{AttemptLogCursor, list_log_files};
use crate::queue::state::FailureCause;
use crate::queue::worker_grant::SubjectToken;
use crate::run::runners;
use crate::workspace::layout::WORKER_ATTEMPTS_DIR;

const KEEP_ALIVE_INTERVAL: Duration = Duration::from_millis(500);
const LOG_POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How much of the log one report may carry.
const MAX_LOG_CHUNK_BYTES: usize = 32 << 10;
/// How long to wait for one reply from the attempt's supervisor.
const REPLY_TIMEOUT: Duration = Duration::from_secs(1);
/// How long to keep repeating a bid that the hub may have received.
const BID_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_CRASH_MESSAGE_CHARS: usize = 400;

/// Bids for the attempt, and if the hub grants it, runs it and delivers the result.
pub async fn take_offer(worker: &WorkerDaemon<'_>, offer: Message) -> Result<()> {
    // Nothing is lost by this: the hub renews the offer for as long as no worker has the attempt.
    let _ = offer.ack().await;
    let last_token = offer.subject.rsplit('.').next().unwrap_or_default();
    let Ok(tag) = SubjectToken::try_from(last_token.to_owned()) else {
        return Ok(());
    };
    let attempt = WorkerAttempt {
        worker,
        tag,
        key: KeyPair::new_user(),
        report_count: Cell::new(0),
        is_withdrawn: watch::Sender::new(false),
    };

    let Some(order_digest) = attempt.bid().await else {
        tracing::debug!(tag = %attempt.tag, "the bid was not granted");
        return Ok(());
    };
    tracing::info!(tag = %attempt.tag, "the bid was granted");
    tokio::select! {
        result = attempt.run_and_deliver(&order_digest) => result,
        () = attempt.keep_alive() => Ok(()),
    }
}

struct WorkerAttempt<'a> {
    worker: &'a WorkerDaemon<'a>,
    tag: SubjectToken,
    /// Signs everything that this worker says about the attempt.
    key: KeyPair,
    report_count: Cell<u64>,
    /// Becomes true when the hub takes the order back.
    is_withdrawn: watch::Sender<bool>,
}

impl WorkerAttempt<'_> {
    /// Returns the order's digest, if the hub grants the attempt to this worker.
    async fn bid(&self) -> Option<Digest> {
        let config = &self.worker.config;
        let bid = WorkerBid {
            worker: config.name.clone(),
            key: self.key.public_key(),
            metered: config.runner.is_metered(),
            sandboxed: config.runner.sandboxed,
        };
        let payload = serde_json::to_vec(&bid).ok()?;

        let client = &self.worker.server.client;
        let began = Instant::now();
        let mut may_have_arrived = false;
        while began.elapsed() < BID_TIMEOUT {
            let request = Request::new()
                .payload(payload.clone().into())
                .timeout(Some(REPLY_TIMEOUT));
            let error = match client.send_request(subject::bid(&self.tag), request).await {
                Ok(reply) => return serde_json::from_slice(&reply.payload).ok()?,
                Err(error) => error,
            };
            let is_unattended = error.kind() == RequestErrorKind::NoResponders && !may_have_arrived;
            if is_unattended || self.is_order_gone().await {
                return None;
            }
            may_have_arrived = true;

            let stopping = self.worker.wait_for_phase(WorkerPhase::Stopping);
            if timeout(NATS_RETRY_DELAY, stopping).await.is_ok() {
                return None;
            }
        }
        None
    }

    /// Whether the server says that it has no order. A server that is away says nothing.
    async fn is_order_gone(&self) -> bool {
        let server = &self.worker.server;
        server.has_object(ObjectKind::Order, &self.tag).await == Ok(false)
    }

    /// Keeps telling the hub that this worker is there, and watches for the order to be withdrawn.
    async fn keep_alive(&self) {
        let server = &self.worker.server;
        for number in 1.. {
            sleep(KEEP_ALIVE_INTERVAL).await;
            let report = sign_report(&self.key, number, &WorkerReport::Alive);
            let publish = server
                .client
                .publish(subject::alive(&self.tag), report.into());
            // The hub does not count the time in which the server is away.
            let _ = server.await_call(publish).await;
            if timeout(KEEP_ALIVE_INTERVAL, self.is_order_gone()).await == Ok(true) {
                self.is_withdrawn.send_replace(true);
            }
        }
    }

    async fn run_and_deliver(&self, order_digest: &Digest) -> Result<()> {
        let worker = self.worker;
        let attempts_dir = worker.config.home.abs(WORKER_ATTEMPTS_DIR);
        commit::ensure_dir(&attempts_dir)?;
        let mut folder = tempfile::Builder::new()
            .prefix(&format!("{}-", self.tag))
            .tempdir_in(&attempts_dir)
            .at(&attempts_dir)?;
        let _lock = FileLock::try_acquire(folder.path())?;

        let is_late = match self.fetch_order(order_digest, folder.path()).await {
            Ok(order_dir) => {
                let id = order_dir.order.request_id.clone();
                let result = self.run_order(&order_dir).await;
                let digest = self.deliver(order_dir, result, &mut folder).await?;
                self.send_report(WorkerReport::Done(digest)).await;

                let is_late = self.is_delivery_unwanted().await;
                tracing::info!(%id, tag = %self.tag, is_late, "delivered the attempt");
                if is_late {
                    worker.announce(say!("worker.late", id = id));
                } else {
                    worker.announce(say!("worker.delivered", id = id));
                }
                is_late
            }
            Err(error) => {
                let digest = self.deliver_refusal(error, folder.path()).await?;
                self.send_report(WorkerReport::Done(digest)).await;
                self.is_delivery_unwanted().await
            }
        };
        if is_late {
            worker.server.clear_attempt(&self.tag).await?;
        }
        Ok(())
    }

    /// Downloads the order and unpacks it in `dir`.
    async fn fetch_order(&self, digest: &Digest, dir: &Path) -> Result<OrderDir> {
        let server = &self.worker.server;
        let tag = &self.tag;
        let download = async || server.get_object(ObjectKind::Order, tag, digest, dir).await;
        let Some(archive) = self.worker.retry_until_ok(download).await else {
            return Err(Error::refused(say!("refusal.no_order")));
        };
        let dir = dir.to_owned();
        run_blocking(move || OrderDir::unpack(&dir, &archive)).await
    }

    /// Runs the order, and lists it in the worker's heartbeats meanwhile.
    async fn run_order(&self, order_dir: &OrderDir) -> RemoteRunResult {
        let id = &order_dir.order.request_id;
        let running = &self.worker.running;
        self.worker.announce(say!("worker.started", id = id));
        running.send_modify(|ids| ids.push(id.clone()));

        let result = match self.run_perform(order_dir).await {
            Ok(output) if output.status.success() => order_dir.read_result(),
            Ok(output) => {
                tracing::warn!(%id, status = %output.status, "sophie perform failed");
                process_tree::kill_orphaned_workers(&order_dir.artifacts_dir());
                let stderr = String::from_utf8_lossy(&output.stderr);
                let message = format!("{} {stderr}", output.status);
                let message = truncate_chars(&message, MAX_CRASH_MESSAGE_CHARS);
                RemoteRunResult::failed(FailureCause::Lost, message)
            }
            Err(error) => RemoteRunResult::failed(FailureCause::NotStarted, error.to_string()),
        };
        running.send_modify(|ids| ids.retain(|other| other != id));
        result
    }

    /// Runs `sophie perform` to its end, and sends its log to the hub meanwhile.
    async fn run_perform(&self, order_dir: &OrderDir) -> io::Result<Output> {
        let child = self.perform_command(order_dir)?.spawn()?;
        let has_ended = watch::Sender::new(false);
        let wait = async {
            let output = self.wait_or_stop(child).await;
            has_ended.send_replace(true);
            output
        };
        let (output, ()) = tokio::join!(wait, self.forward_log(order_dir, has_ended.subscribe()));
        output
    }

    fn perform_command(&self, order_dir: &OrderDir) -> io::Result<Command> {
        let config = &self.worker.config;
        let mut command = Command::from(runners::self_command_in_workspace(
            config.home,
            PERFORM_SUBCOMMAND,
        )?);
        command.args(["--lang", config.lang.code(), "--", &config.runner.name]);
        command.arg(&order_dir.dir);
        // The remaining arguments are the files to hide from the agent.
        for key_file in [&config.access.creds, &config.access.key] {
            if let Some(path) = key_file
                && let Ok(real_path) = path.canonicalize()
            {
                command.arg(real_path);
            }
        }
        command
            .env_remove(NATS_PASSWORD_ENV)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .process_group(0);
        Ok(command)
    }

    /// Waits for the child. If the work must stop, it closes the child's standard input first.
    async fn wait_or_stop(&self, mut child: Child) -> io::Result<Output> {
        let stdin = child.stdin.take();
        let mut is_withdrawn = self.is_withdrawn.subscribe();
        let mut ending = Box::pin(child.wait_with_output());
        tokio::select! {
            output = &mut ending => return output,
            _ = is_withdrawn.wait_for(|is_withdrawn| *is_withdrawn) => {
                tracing::info!(tag = %self.tag, "the hub has withdrawn the order");
            }
            () = self.worker.wait_for_phase(WorkerPhase::Stopping) => {}
        }
        drop(stdin);
        ending.await
    }

    /// Sends the log as it grows. It is read from a file, so a server that is away holds up no
    /// work.
    async fn forward_log(&self, order_dir: &OrderDir, mut has_ended: watch::Receiver<bool>) {
        let mut cursor = AttemptLogCursor::default();
        loop {
            let ending = has_ended.wait_for(|has_ended| *has_ended);
            let is_last_read = timeout(LOG_POLL_INTERVAL, ending).await.is_ok();
            let files = list_log_files(&order_dir.mirror, &order_dir.order.request_id);
            let mut bytes = Vec::new();
            if let Err(error) = cursor.copy_new_bytes(&files, &mut bytes) {
                tracing::debug!(%error, "the attempt's log cannot be read");
            }

            // Base64 and the signature make a report less than twice as long as its chunk.
            let chunk_bytes = MAX_LOG_CHUNK_BYTES.min(self.worker.server.max_message_bytes() / 2);
            for chunk in bytes.chunks(chunk_bytes) {
                self.send_report(WorkerReport::Log(BASE64_STANDARD.encode(chunk)))
                    .await;
            }
            if is_last_read {
                return;
            }
        }
    }

    /// Uploads the result with its artifacts, and returns the delivery's digest. If the server has
    /// no room for the artifacts, they stay in `folder`, and the hub is told where that is.
    async fn deliver(
        &self,
        order_dir: OrderDir,
        result: RemoteRunResult,
        folder: &mut TempDir,
    ) -> Result<Digest> {
        let lang = self.worker.config.lang;
        let order_dir = Arc::new(order_dir);
        let shared_dir = Arc::clone(&order_dir);
        let archive = run_blocking(move || shared_dir.pack_delivery(result, lang)).await?;
        let refusal = match self.upload_delivery(archive).await {
            Ok(digest) => return Ok(digest),
            Err(refusal) => refusal,
        };

        tracing::warn!(error = ?refusal, dir = ?folder.path(), "the artifacts stay on this worker");
        folder.disable_cleanup(true);
        let message = say!(
            "remote.kept",
            why = refusal.cause,
            dir = order_dir.artifacts_dir().display()
        );
        let archive =
            order_dir.pack_delivery_without_files(FailureCause::TooLarge, message.text(lang))?;
        self.upload_delivery(archive).await
    }

    /// Tells the operator and the hub why the order could not be run.
    async fn deliver_refusal(&self, error: Error, dir: &Path) -> Result<Digest> {
        let config = &self.worker.config;
        tracing::warn!(?error, tag = %self.tag, "the order was refused");
        let message = error.cause.text_with_hint(config.lang);
        (config.on_event)(Err(error));
        let result = RemoteRunResult::failed(FailureCause::Refused, message);
        let archive = TransferArchive::pack_without_files(&result, dir)?;
        self.upload_delivery(archive).await
    }

    /// Waits for a server that is away, and fails only if the server refuses the archive.
    async fn upload_delivery(&self, archive: TransferArchive) -> Result<Digest> {
        let server = &self.worker.server;
        let upload = async || {
            let uploaded = server.put_object(ObjectKind::Delivery, &self.tag, &archive);
            match uploaded.await {
                Ok(()) => Ok(None),
                Err(error) if error.is_refusal() => Ok(Some(error)),
                Err(error) => Err(error),
            }
        };
        match self.worker.retry_until_ok(upload).await {
            None => Ok(archive.digest),
            Some(refusal) => Err(refusal),
        }
    }

    async fn send_report(&self, report: WorkerReport) {
        self.report_count.update(|count| count + 1);
        let signed = sign_report(&self.key, self.report_count.get(), &report);
        let subject = subject::report(&self.tag);
        let server = &self.worker.server;
        let publish = async || {
            server
                .publish_to_stream(subject.clone(), signed.clone())
                .await
        };
        self.worker.retry_until_ok(publish).await;
    }

    /// Whether the hub has given up on the attempt. If the order is gone and the delivery is not,
    /// then either the hub is taking the delivery or nobody will.
    async fn is_delivery_unwanted(&self) -> bool {
        let server = &self.worker.server;
        let began = Instant::now();
        if !self.is_order_gone().await {
            return false;
        }
        while server.has_object(ObjectKind::Delivery, &self.tag).await == Ok(true) {
            // A supervisor that is busy with the delivery is still subscribed, but does not reply.
            let probe = Request::new().timeout(Some(REPLY_TIMEOUT));
            let reply = server.client.send_request(subject::bid(&self.tag), probe);
            let is_supervisor_busy = reply
                .await
                .is_err_and(|error| error.kind() == RequestErrorKind::TimedOut);
            if began.elapsed() > REQUEST_TIMEOUT && !is_supervisor_busy {
                return true;
            }
            sleep(NATS_RETRY_DELAY).await;
        }
        false
    }
}

/// Does slow file work on another thread, so that keep-alive messages still go out.
async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let joined = spawn_blocking(work).await.map_err(io::Error::from);
    joined.at(Path::new(WORKER_ATTEMPTS_DIR))?
}
