//! A supervisor follows an attempt that a remote worker has, and hands in the delivery as it would
//! a local run.
//!
//! The worker's reports stay on the server until the attempt has its final state, so a new
//! supervisor can read on where the last one stopped.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

use async_nats::{Message, Subscriber};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{FutureExt, StreamExt, stream};
use jiff::Timestamp;
use serde_json::json;
use tokio::runtime::Runtime;
use tokio::time::{Instant, timeout};

use super::access::NatsAccess;
use super::objects::ObjectKind;
use super::protocol::{RemoteRunResult, WorkerBid, WorkerReport};
use super::server::{self, CONNECT_TIMEOUT, NATS_RETRY_DELAY, NatsConnection};
use super::signed_reports::ReportVerifier;
use super::streams::{NatsStream, subject};
use super::tar_object::TransferArchive;
use crate::base::digest::Digest;
use crate::base::error::{ErrorKind, IoResultExt, Result};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::read;
use crate::base::text::truncate_chars;
use crate::queue::attempt_log::AttemptLogWriter;
use crate::queue::state::FailureCause;
use crate::queue::worker_grant::WorkerGrant;
use crate::run::hand_in::record_run_result;
use crate::run::locked_attempt::LockedAttempt;
use crate::run::process::FinishedRun;
use crate::run::runners::{RunOutcome, RunnerFailure};
use crate::workspace::runner_choice::{self, ResolvedRunner};

/// How long a worker has to confirm that it has stopped, after a cancellation.
const STOP_TIMEOUT: Duration = Duration::from_secs(10);
/// A worker enforces the attempt's timeout itself, and has this much longer to deliver.
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(600);
/// This file in the work folder holds the sequence number of the first report not yet in the log.
const NEXT_REPORT_FILE: &str = "next-report";
const MAX_SESSION_ID_CHARS: usize = 200;

/// Follows a remote attempt whose supervisor is gone.
pub fn resume_attempt(locked: LockedAttempt, lang: Lang) -> Result<()> {
    let Some(grant) = locked.attempt.remote_grant().cloned() else {
        return Ok(());
    };
    tracing::info!(id = %locked.attempt.id, worker = %grant.worker, "resuming a remote attempt");
    let unconfirmed = say!("remote.unconfirmed", worker = &grant.worker).text(lang);
    let Some((runner, access)) = find_recorded_runner(&locked) else {
        return locked.fail(FailureCause::Lost, Some(unconfirmed));
    };

    let runtime = server::new_runtime()?;
    let server = match runtime.block_on(NatsConnection::connect(&access, CONNECT_TIMEOUT)) {
        Ok(server) => server,
        Err(error) if locked.is_cancelled() => {
            tracing::warn!(%error, "the worker cannot be told of the cancellation");
            return locked.fail(FailureCause::Cancelled, Some(unconfirmed));
        }
        Err(error) => return Err(error),
    };
    let bids = runtime.block_on(server.subscribe(subject::bid(&grant.tag)))?;
    follow_attempt(locked, &runner, &runtime, &server, bids, lang)
}

/// Returns the runner that the attempt's state names, if the settings still have it as a remote
/// one.
fn find_recorded_runner<'a>(
    locked: &LockedAttempt<'a>,
) -> Option<(ResolvedRunner<'a>, NatsAccess)> {
    let name = locked.attempt.supervisor_info()?.runner.as_ref()?;
    let runner =
        runner_choice::resolve_by_name(locked.config, name, locked.attempt.agent()).ok()?;
    let access = NatsAccess::for_runner(&runner)?;
    Some((runner, access))
}

/// Waits for the delivery of an attempt that has been granted, and gives it its final state.
pub fn follow_attempt(
    locked: LockedAttempt,
    runner: &ResolvedRunner,
    runtime: &Runtime,
    server: &NatsConnection,
    bids: Subscriber,
    lang: Lang,
) -> Result<()> {
    let Some(grant) = locked.attempt.remote_grant().cloned() else {
        return Ok(());
    };
    locked.create_dirs()?;
    let mut watcher = AttemptWatcher::open(&locked, runner, server, &grant)?;

    match runtime.block_on(watcher.wait_for_ending(bids))? {
        Ending::Delivered(archive) => {
            tracing::info!(worker = %grant.worker, "received the delivery");
            let unpacked = unpack_delivery(&locked, &archive);
            drop(archive);
            match unpacked {
                Ok(run) => record_run_result(locked, run, Some(runner), None, None, lang)?,
                Err(error) if error.is_refusal() => {
                    let message = error.cause.text_with_hint(lang);
                    locked.fail(FailureCause::BadAnswer, Some(message))?;
                }
                Err(error) => return Err(error),
            }
        }
        Ending::Failed(cause, message) => {
            tracing::warn!(worker = %grant.worker, reason = message.code(), "no delivery came");
            locked.fail(cause, Some(message.text_with_hint(lang)))?;
        }
    }

    // The attempt has its final state, and what cannot be cleared from the server expires.
    if let Err(error) = runtime.block_on(server.clear_attempt(&grant.tag)) {
        tracing::warn!(%error, "the attempt's files were left on the server");
    }
    Ok(())
}

/// Replies with the order's digest to the worker that has won, however often it asks, and with
/// `null` to every other.
pub async fn answer_bid(server: &NatsConnection, message: &Message, grant: &WorkerGrant) {
    let Some(reply_subject) = message.reply.clone() else {
        return;
    };
    let reply = match serde_json::from_slice::<WorkerBid>(&message.payload) {
        Ok(bid) if bid.key == grant.key => json!(grant.order),
        _ => json!(null),
    };
    let publish = server
        .client
        .publish(reply_subject, reply.to_string().into());
    // A worker that gets no reply asks again.
    if let Err(error) = server.await_call(publish).await {
        tracing::debug!(%error, "the reply to a bid was not sent");
    }
}

enum Ending {
    Delivered(TransferArchive),
    Failed(FailureCause, Phrase),
}

/// Copies a worker's reports into the attempt's log, and notices when the worker is done or gone.
struct AttemptWatcher<'a> {
    locked: &'a LockedAttempt<'a>,
    runner: &'a ResolvedRunner<'a>,
    server: &'a NatsConnection,
    grant: &'a WorkerGrant,
    log: AttemptLogWriter,
    // Reports and keep-alive messages are numbered separately.
    report_verifier: ReportVerifier,
    keep_alive_verifier: ReportVerifier,
    next_sequence: u64,
    next_report_file: File,
    /// The digest that the worker gave in its last report.
    delivery_digest: Option<Digest>,
    started_at: Timestamp,
    /// When the worker last sent something, or the server last could not have passed it on.
    last_heard_at: Instant,
    /// Since when the server has been reachable without a break.
    connected_since: Instant,
    cancelled_at: Option<Instant>,
}

impl<'a> AttemptWatcher<'a> {
    fn open(
        locked: &'a LockedAttempt<'a>,
        runner: &'a ResolvedRunner<'a>,
        server: &'a NatsConnection,
        grant: &'a WorkerGrant,
    ) -> Result<Self> {
        let path = work_dir(locked).join(NEXT_REPORT_FILE);
        let mut next_report_file = read::open_writable_no_follow(&path).at(&path)?;
        let saved_sequence = read_number(&mut next_report_file);

        let workspace = locked.workspace;
        let id = &locked.attempt.id;
        let max_bytes = locked.config.settings.dispatch.max_log_bytes();
        let log = match saved_sequence {
            Some(_) => AttemptLogWriter::reopen(workspace, id, max_bytes),
            None => AttemptLogWriter::create(workspace, id, max_bytes),
        };
        let state = locked.attempt.parsed_state();
        let started_at = state.and_then(|state| state.started_at);
        Ok(Self {
            locked,
            runner,
            server,
            grant,
            log: log.at(&workspace.attempt_dir(id))?,
            report_verifier: ReportVerifier::default(),
            keep_alive_verifier: ReportVerifier::default(),
            next_sequence: saved_sequence.unwrap_or(1),
            next_report_file,
            delivery_digest: None,
            started_at: started_at.unwrap_or_else(Timestamp::now),
            last_heard_at: Instant::now(),
            connected_since: Instant::now(),
            cancelled_at: None,
        })
    }

    async fn wait_for_ending(&mut self, bids: Subscriber) -> Result<Ending> {
        let tag = &self.grant.tag;
        let keep_alives = self.server.subscribe(subject::alive(tag)).await?;
        // Reports are read from their stream. This subscription only wakes the loop.
        let reports = self.server.subscribe(subject::report(tag)).await?;
        let mut messages = stream::select_all([bids, keep_alives, reports]);

        loop {
            let first_message = timeout(NATS_RETRY_DELAY, messages.next()).await;
            let delivery = self.check_for_delivery().await;
            if let Ok(Some(message)) = first_message {
                self.handle_message(&message).await;
            }
            while let Some(Some(message)) = messages.next().now_or_never() {
                self.handle_message(&message).await;
            }

            match delivery {
                Ok(Some(ending)) => return Ok(ending),
                Ok(None) => {
                    if let Some(ending) = self.check_deadlines() {
                        return Ok(ending);
                    }
                }
                Err(error) if error.kind == ErrorKind::Io => return Err(error),
                Err(error) => {
                    tracing::debug!(%error, "the worker's reports cannot be read");
                    self.server.recover().await;
                    self.last_heard_at = Instant::now();
                    self.connected_since = Instant::now();
                }
            }
            if let Some(ending) = self.check_cancellation().await {
                return Ok(ending);
            }
        }
    }

    async fn handle_message(&mut self, message: &Message) {
        let grant = self.grant;
        if message.subject.as_str() == subject::bid(&grant.tag) {
            answer_bid(self.server, message, grant).await;
        } else if message.subject.as_str() == subject::alive(&grant.tag) {
            let report = self
                .keep_alive_verifier
                .verify(&grant.key, &message.payload);
            if report.is_some() {
                self.last_heard_at = Instant::now();
            }
        }
    }

    /// Reads the new reports, and downloads the delivery once they say that it is there.
    async fn check_for_delivery(&mut self) -> Result<Option<Ending>> {
        self.read_new_reports().await?;
        let Some(digest) = &self.delivery_digest else {
            return Ok(None);
        };
        let dir = work_dir(self.locked);
        let archive = self
            .server
            .get_object(ObjectKind::Delivery, &self.grant.tag, digest, &dir)
            .await?;
        let Some(archive) = archive else {
            let message = say!("remote.spoilt", worker = &self.grant.worker);
            return Ok(Some(Ending::Failed(FailureCause::Lost, message)));
        };
        Ok(Some(Ending::Delivered(archive)))
    }

    async fn read_new_reports(&mut self) -> Result<()> {
        let grant = self.grant;
        let subject = subject::report(&grant.tag);
        let began = Instant::now();
        while self.delivery_digest.is_none() {
            let message = self
                .server
                .next_message(NatsStream::Reports, &subject, self.next_sequence)
                .await?;
            let Some(message) = message else {
                break;
            };
            self.next_sequence = message.sequence + 1;
            let Some(report) = self.report_verifier.verify(&grant.key, &message.payload) else {
                continue;
            };

            self.last_heard_at = Instant::now();
            match report {
                WorkerReport::Log(base64) => self.append_to_log(&base64),
                WorkerReport::Done(digest) => self.delivery_digest = Some(digest),
                WorkerReport::Alive => {}
            }
            // A worker that never stops printing must not keep a cancellation waiting.
            if self.locked.is_cancelled() && began.elapsed() > NATS_RETRY_DELAY {
                break;
            }
        }
        Ok(())
    }

    /// A log that cannot be written, as on a full disk, is no reason to end the work.
    fn append_to_log(&mut self, base64: &str) {
        let bytes = BASE64_STANDARD.decode(base64).unwrap_or_default();
        let logged = self.log.write(&bytes);
        let sequence = self.next_sequence.to_string();
        let saved = self.next_report_file.write_all_at(sequence.as_bytes(), 0);
        if let Err(error) = logged.and(saved) {
            tracing::warn!(%error, "the worker's log cannot be written");
        }
    }

    /// Ends the attempt if the worker has gone silent, or is far past its time.
    fn check_deadlines(&self) -> Option<Ending> {
        let worker = &self.grant.worker;
        let lost_after = self.runner.settings.lost_after();
        if self.last_heard_at.elapsed() > lost_after && self.cancelled_at.is_none() {
            let seconds = lost_after.as_secs();
            let message = say!("remote.vanished", worker = worker, seconds = seconds);
            return Some(Ending::Failed(FailureCause::Lost, message));
        }

        let running_for = Timestamp::now().duration_since(self.started_at);
        let is_overdue = running_for.unsigned_abs() > self.runner.timeout + DELIVERY_TIMEOUT;
        // Work that ended in time can be delivered only while the server is there.
        if is_overdue && self.connected_since.elapsed() > DELIVERY_TIMEOUT {
            let message = say!("remote.unconfirmed", worker = worker);
            return Some(Ending::Failed(FailureCause::Timeout, message));
        }
        None
    }

    /// Stops the worker of a cancelled attempt by removing its order. Ends the attempt if the
    /// worker does not confirm that in time.
    async fn check_cancellation(&mut self) -> Option<Ending> {
        if !self.locked.is_cancelled() {
            return None;
        }
        let removal = self
            .server
            .remove_object(ObjectKind::Order, &self.grant.tag);
        if let Err(error) = removal.await {
            tracing::debug!(%error, "the cancelled attempt's order was not removed");
        }
        let cancelled_at = self.cancelled_at.get_or_insert_with(Instant::now);
        if cancelled_at.elapsed() <= STOP_TIMEOUT {
            return None;
        }
        let message = say!("remote.unconfirmed", worker = &self.grant.worker);
        Some(Ending::Failed(FailureCause::Cancelled, message))
    }
}

fn work_dir(locked: &LockedAttempt) -> PathBuf {
    let workspace = locked.workspace;
    workspace.abs(workspace.work_dir(&locked.attempt.id))
}

fn read_number(file: &mut File) -> Option<u64> {
    let mut text = String::new();
    file.read_to_string(&mut text).ok()?;
    text.parse().ok()
}

/// Puts the artifacts in their place, and returns the run. A remote worker is trusted no more than
/// one on this machine.
fn unpack_delivery(locked: &LockedAttempt, archive: &TransferArchive) -> Result<FinishedRun> {
    // An earlier supervisor may have died while it unpacked the same delivery.
    let artifacts_dir = locked.artifacts_dir();
    fs::remove_dir_all(&artifacts_dir).at(&artifacts_dir)?;
    fs::create_dir(&artifacts_dir).at(&artifacts_dir)?;
    let result: RemoteRunResult = archive.unpack(&artifacts_dir, |_| true)?;

    let mut outcome = RunOutcome {
        answer: result.answer.into(),
        is_complete: result.is_complete,
        usage: result.usage,
        has_used_tools: result.has_used_tools,
        ..RunOutcome::default()
    };
    if let Some((cause, message)) = result.failure {
        outcome.failure = Some(RunnerFailure::new(accepted_cause(cause), &message));
    }
    if let Some(id) = result.session_id {
        outcome.session_id = Some(truncate_chars(&id, MAX_SESSION_ID_CHARS));
    }
    for denial in &result.denials {
        outcome.add_denial(denial);
    }
    for notice in &result.notices {
        outcome.add_notice(notice);
    }
    outcome.mask_own_keys(&locked.config.redactor());

    let stop_cause = match result.stop_cause {
        None | Some(FailureCause::Timeout) => result.stop_cause,
        Some(_) if locked.is_cancelled() => Some(FailureCause::Cancelled),
        Some(_) => Some(FailureCause::Lost),
    };
    Ok(FinishedRun {
        exit: result.exit,
        stop_cause,
        outcome,
        ..FinishedRun::default()
    })
}

/// A worker may not report a cause that only the hub can find, such as a spent budget.
fn accepted_cause(cause: FailureCause) -> FailureCause {
    use FailureCause::{BadAnswer, Lost, NoAnswer, NotStarted, Refused, TooLarge};
    let is_workers_own = cause.is_runner_failure()
        || matches!(cause, Refused | NotStarted | NoAnswer | TooLarge | Lost);
    if is_workers_own { cause } else { BadAnswer }
}
