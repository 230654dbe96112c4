//! One attempt on a worker: the bid, the order, the log as it grows, and the delivery.
//!
//! The work itself is done by a `sophie perform` of its own, which ends it once its standard input closes. So
//! nothing runs on after a worker has been killed.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use async_nats::RequestErrorKind;
use async_nats::jetstream::Message;
use base64::prelude::{BASE64_STANDARD, Engine};
use nkeys::KeyPair;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout};

use super::objects::ObjectKind;
use super::protocol::{RemoteRunResult, WorkerBid, WorkerReport};
use super::run_order::{self, OrderDir};
use super::server::{NATS_PASSWORD_ENV, NATS_RETRY_DELAY, REQUEST_TIMEOUT, subject};
use super::signed_reports::sign_report;
use super::tar_object::TransferArchive;
use super::worker::{WorkerConfig, WorkerDaemon, WorkerPhase};
use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::lock::FileLock;
use crate::base::phrase::say;
use crate::base::text::truncate_chars;
use crate::base::{commit, process_tree};
use crate::queue::attempt_log;
use crate::queue::state::FailureCause;
use crate::queue::worker_grant::SubjectToken;
use crate::run::runners;
use crate::workspace::layout::WORKER_ATTEMPTS_DIR;

const KEEP_ALIVE_INTERVAL: Duration = Duration::from_millis(500);
const LOG_POLL: Duration = Duration::from_millis(100);
/// Of the log, in one report.
const LOG_CHUNK_BYTES: usize = 32 << 10;
/// For the answer to a bid that the hub may have heard.
const BID_TIMEOUT: Duration = Duration::from_secs(120);

struct TakenOffer<'a> {
    worker: &'a WorkerDaemon<'a>,
    tag: SubjectToken,
    key: KeyPair,
    report_count: Cell<u64>,
    /// The hub has taken the order back.
    withdrawn: watch::Sender<bool>,
}

pub async fn take_offer(hand: &WorkerDaemon<'_>, offer: Message) -> Result<()> {
    // The hub offers it again for as long as nobody has it.
    let _ = offer.ack().await;
    let Some(tag) = offer
        .subject
        .rsplit('.')
        .next()
        .and_then(|tag| SubjectToken::try_from(tag.to_owned()).ok())
    else {
        return Ok(());
    };
    let taken = TakenOffer {
        worker: hand,
        tag,
        key: KeyPair::new_user(),
        report_count: Cell::new(0),
        withdrawn: watch::Sender::new(false),
    };
    let Some(order) = taken.bid().await else {
        return Ok(());
    };
    tokio::select! {
        worked = taken.run_and_deliver(&order) => worked,
        () = taken.keep_alive() => Ok(()),
    }
}

async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    spawn_blocking(work)
        .await
        .map_err(std::io::Error::from)
        .at(Path::new(WORKER_ATTEMPTS_DIR))?
}

impl TakenOffer<'_> {
    /// The order's digest, if the hub gives the attempt to this worker.
    async fn bid(&self) -> Option<Digest> {
        let WorkerDaemon {
            server,
            config:
                WorkerConfig {
                    name,
                    runner: served,
                    ..
                },
            ..
        } = self.worker;
        let (worker, key) = (name.clone(), self.key.public_key());
        let bid = serde_json::to_vec(&WorkerBid {
            worker,
            key,
            metered: served.is_metered(),
            sandboxed: served.sandboxed,
        })
        .ok()?;
        let (began, mut may_be_heard) = (Instant::now(), false);
        while began.elapsed() < BID_TIMEOUT {
            let asked = async_nats::Request::new()
                .payload(bid.clone().into())
                .timeout(Some(2 * KEEP_ALIVE_INTERVAL));
            match server
                .client
                .send_request(subject::bid(&self.tag), asked)
                .await
            {
                Ok(answer) => return serde_json::from_slice(&answer.payload).ok()?,
                Err(error) if error.kind() == RequestErrorKind::NoResponders && !may_be_heard => {
                    return None;
                }
                Err(_) if server.has_object(ObjectKind::Order, &self.tag).await == Ok(false) => {
                    return None;
                }
                Err(_) => may_be_heard = true,
            }
            timeout(
                NATS_RETRY_DELAY,
                self.worker.wait_for_phase(WorkerPhase::Stopping),
            )
            .await
            .err()?;
        }
        None
    }

    async fn keep_alive(&self) {
        let server = &self.worker.server;
        for number in 1.. {
            sleep(KEEP_ALIVE_INTERVAL).await;
            let pulse = sign_report(&self.key, number, &WorkerReport::Alive);
            let _ = server
                .await_call(
                    server
                        .client
                        .publish(subject::alive(&self.tag), pulse.into()),
                )
                .await;
            if timeout(
                KEEP_ALIVE_INTERVAL,
                server.has_object(ObjectKind::Order, &self.tag),
            )
            .await
                == Ok(Ok(false))
            {
                self.withdrawn.send_replace(true);
            }
        }
    }

    async fn send_report(&self, report: WorkerReport) {
        self.report_count.update(|count| count + 1);
        let sealed = sign_report(&self.key, self.report_count.get(), &report);
        self.worker
            .retry_until_ok(async || {
                self.worker
                    .server
                    .publish_to_stream(subject::report(&self.tag), sealed.clone())
                    .await
            })
            .await;
    }

    async fn run_and_deliver(&self, order: &Digest) -> Result<()> {
        let (
            hand @ WorkerDaemon {
                server,
                config:
                    WorkerConfig {
                        home,
                        on_event: tell,
                        lang,
                        ..
                    },
                ..
            },
            tag,
        ) = (self.worker, &self.tag);
        let taken = home.abs(WORKER_ATTEMPTS_DIR);
        commit::ensure_dir(&taken)?;
        let mut folder = tempfile::Builder::new()
            .prefix(&format!("{tag}-"))
            .tempdir_in(&taken)
            .at(&taken)?;
        let (dir, _lock) = (
            folder.path().to_owned(),
            FileLock::try_acquire(folder.path())?,
        );
        let parcel = hand
            .retry_until_ok(async || server.get_object(ObjectKind::Order, tag, order, &dir).await)
            .await;
        let parcel = parcel.ok_or_else(|| Error::refused(say!("refusal.no_order")));
        let laid = run_blocking({
            let dir = dir.clone();
            move || OrderDir::unpack(&dir, &parcel?)
        });
        let (digest, id) = match laid.await.map(Arc::new) {
            Ok(bench) => {
                let id = bench.order.request_id.clone();
                tell(Ok(say!("worker.started", id = &id)));
                hand.running.send_modify(|running| running.push(id.clone()));
                let failure = self.run_perform(&bench).await.err();
                hand.running
                    .send_modify(|running| running.retain(|other| *other != id));
                let (lang, packed) = (*lang, Arc::clone(&bench));
                let digest =
                    match self
                        .deliver(run_blocking(move || packed.pack_delivery(failure, lang)).await?)
                        .await
                    {
                        Ok(digest) => digest,
                        Err(full) => {
                            folder.disable_cleanup(true);
                            let why = say!(
                                "remote.kept",
                                why = full.cause,
                                dir = bench.artifacts_dir().display()
                            );
                            self.deliver(bench.pack_delivery_without_files(
                                FailureCause::TooLarge,
                                why.text(lang),
                            )?)
                            .await?
                        }
                    };
                (digest, Some(id))
            }
            Err(error) => {
                tell(Err(error.clone()));
                let refusal = RemoteRunResult::failed(
                    FailureCause::Refused,
                    error.cause.text_with_hint(*lang),
                );
                (
                    self.deliver(TransferArchive::pack(&refusal, &dir, &[], &dir)?)
                        .await?,
                    None,
                )
            }
        };
        self.send_report(WorkerReport::Done(digest)).await;
        let is_late = self.is_late().await;
        if let Some(id) = id {
            tell(Ok(if is_late {
                say!("worker.late", id = id)
            } else {
                say!("worker.delivered", id = id)
            }));
        }
        if is_late {
            server.clear_attempt(tag).await
        } else {
            Ok(())
        }
    }

    /// It waits for a server that is away, and fails only if the server will not have the parcel.
    async fn deliver(&self, parcel: TransferArchive) -> Result<Digest> {
        let put = async || match self
            .worker
            .server
            .put_object(ObjectKind::Delivery, &self.tag, &parcel)
            .await
        {
            Err(error) if !error.is_refusal() => Err(error),
            answered => Ok(answered),
        };
        self.worker
            .retry_until_ok(put)
            .await
            .map(|()| parcel.digest)
    }

    /// With the order gone and the delivery not, either the hub is taking it or nobody will.
    async fn is_late(&self) -> bool {
        let (server, tag, began) = (&self.worker.server, &self.tag, Instant::now());
        if server.has_object(ObjectKind::Order, tag).await != Ok(false) {
            return false;
        }
        while server.has_object(ObjectKind::Delivery, tag).await == Ok(true) {
            // A supervisor that is reading the delivery listens, and does not answer.
            let knock = async_nats::Request::new().timeout(Some(2 * KEEP_ALIVE_INTERVAL));
            let answer = server.client.send_request(subject::bid(tag), knock).await;
            if began.elapsed() > REQUEST_TIMEOUT
                && !answer.is_err_and(|error| error.kind() == RequestErrorKind::TimedOut)
            {
                return true;
            }
            sleep(NATS_RETRY_DELAY).await;
        }
        false
    }

    /// Fails with the cause and its particulars if `perform` has.
    async fn run_perform(&self, bench: &OrderDir) -> Result<(), (FailureCause, String)> {
        let WorkerConfig {
            home,
            runner: served,
            access,
            lang,
            ..
        } = &self.worker.config;
        let unstarted = |error: std::io::Error| (FailureCause::NotStarted, error.to_string());
        let mut command = runners::self_command_in_workspace(home, run_order::PERFORM_SUBCOMMAND)
            .map_err(unstarted)?;
        let keys: Vec<PathBuf> = [&access.creds, &access.key]
            .into_iter()
            .flatten()
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        command
            .args(["--lang", lang.code(), "--", &served.name])
            .arg(&bench.dir)
            .args(keys)
            .env_remove(NATS_PASSWORD_ENV);
        let mut command = tokio::process::Command::from(command);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .process_group(0);
        let mut child = command.spawn().map_err(unstarted)?;
        let (leash, mut withdrawn, ended) = (
            child.stdin.take(),
            self.withdrawn.subscribe(),
            watch::Sender::new(false),
        );
        let live = async {
            let mut waited = Box::pin(child.wait_with_output());
            let output = tokio::select! {
                output = &mut waited => Some(output),
                _ = withdrawn.wait_for(|withdrawn| *withdrawn) => None,
                () = self.worker.wait_for_phase(WorkerPhase::Stopping) => None,
            };
            drop(leash);
            let output = if let Some(output) = output {
                output
            } else {
                waited.await
            };
            ended.send_replace(true);
            output
        };
        let (output, ()) = tokio::join!(live, self.forward_log(bench, ended.subscribe()));
        let output = output.map_err(unstarted)?;
        if output.status.success() {
            return Ok(());
        }
        process_tree::kill_orphaned_workers(&bench.artifacts_dir());
        Err((
            FailureCause::Lost,
            truncate_chars(
                &format!(
                    "{} {}",
                    output.status,
                    String::from_utf8_lossy(&output.stderr)
                ),
                400,
            ),
        ))
    }

    /// The log goes through a file, so that a server that is away holds up no work.
    async fn forward_log(&self, bench: &OrderDir, mut ended: watch::Receiver<bool>) {
        let mut cursor = attempt_log::AttemptLogCursor::default();
        loop {
            let is_last = timeout(LOG_POLL, ended.wait_for(|ended| *ended))
                .await
                .is_ok();
            let mut bytes = Vec::new();
            let _ = cursor.copy_new_bytes(
                &attempt_log::list_log_files(&bench.mirror, &bench.order.request_id),
                &mut bytes,
            );
            // Base64 and the signature make a report less than twice as long as its piece.
            for piece in
                bytes.chunks(LOG_CHUNK_BYTES.min(self.worker.server.max_message_bytes() / 2))
            {
                self.send_report(WorkerReport::Log(BASE64_STANDARD.encode(piece)))
                    .await;
            }
            if is_last {
                return;
            }
        }
    }
}
