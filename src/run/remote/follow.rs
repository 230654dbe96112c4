//! A supervisor follows an attempt that a worker has, and hands in what comes back as it would a local run.
//!
//! The reports wait on the server until the attempt is settled, and a new supervisor reads on where the last has stopped.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use async_nats::{Message, Subscriber};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{FutureExt, StreamExt, stream};
use jiff::Timestamp;
use tokio::runtime::Runtime;
use tokio::time::{Instant, timeout};

use super::objects::ObjectKind;
use super::offer::CONNECT_TIMEOUT;
use super::protocol::{RemoteRunResult, WorkerBid, WorkerReport};
use super::server::{self, NATS_RETRY_DELAY, NatsAccess, NatsConnection, NatsStream, subject};
use super::signed_reports::ReportVerifier;
use super::tar_object::TransferArchive;
use crate::base::digest::Digest;
use crate::base::error::{Error, ErrorKind, IoResultExt, Result};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::read;
use crate::base::text::truncate_chars;
use crate::queue::attempt_log;
use crate::queue::state::FailureCause;
use crate::queue::worker_grant::WorkerGrant;
use crate::run::hand_in::record_run_result;
use crate::run::locked_attempt::LockedAttempt;
use crate::run::process::FinishedRun;
use crate::run::runners::{RunOutcome, RunnerFailure};
use crate::run::secrets::SecretRedactor;
use crate::workspace::runner_choice::{self, ResolvedRunner};

/// For a worker to say that it has stopped, once it has been told to.
const STOP_TIMEOUT: Duration = Duration::from_secs(10);
/// A worker keeps the time limit itself. It has this much longer to deliver.
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(600);
/// In the attempt's work folder: the number of the first report that is not in the log.
const NEXT_REPORT_FILE: &str = "next-report";

/// Takes up an attempt whose supervisor is gone.
pub fn resume_attempt(claim: LockedAttempt, lang: Lang) -> Result<()> {
    let Some(grant) = claim.attempt.remote_grant().cloned() else {
        return Ok(());
    };
    let name = claim
        .attempt
        .supervisor_info()
        .and_then(|service| service.runner.clone());
    let served = name.and_then(|name| {
        runner_choice::resolve_by_name(claim.config, &name, claim.attempt.agent()).ok()
    });
    let unreached = |claim: LockedAttempt, cause| {
        claim.fail(
            cause,
            Some(say!("remote.unconfirmed", worker = &grant.worker).text(lang)),
        )
    };
    let Some((access, served)) =
        served.and_then(|served| Some((NatsAccess::for_runner(&served)?, served)))
    else {
        return unreached(claim, FailureCause::Lost);
    };
    let runtime = server::new_runtime()?;
    let server = match runtime.block_on(NatsConnection::connect(&access, CONNECT_TIMEOUT)) {
        Err(_) if claim.is_cancelled() => return unreached(claim, FailureCause::Cancelled),
        connected => connected?,
    };
    let bids = runtime.block_on(server.subscribe(subject::bid(&grant.tag)))?;
    follow_attempt(claim, &served, &runtime, &server, bids, lang)
}

/// The worker that has won is told so as often as it asks, and every other is turned away.
pub async fn answer_bid(server: &NatsConnection, bid: &Message, grant: &WorkerGrant) {
    let has_won =
        serde_json::from_slice::<WorkerBid>(&bid.payload).is_ok_and(|bid| bid.key == grant.key);
    let answer = serde_json::json!(has_won.then_some(&grant.order)).to_string();
    if let Some(reply) = bid.reply.clone() {
        // A worker that hears nothing asks again.
        let _ = server
            .await_call(server.client.publish(reply, answer.into()))
            .await;
    }
}

pub fn follow_attempt(
    claim: LockedAttempt,
    served: &ResolvedRunner,
    runtime: &Runtime,
    server: &NatsConnection,
    bids: Subscriber,
    lang: Lang,
) -> Result<()> {
    let Some(grant) = claim.attempt.remote_grant().cloned() else {
        return Ok(());
    };
    let (workspace, id) = (claim.workspace, &claim.attempt.id);
    claim.create_dirs()?;
    let path = workspace.abs(workspace.work_dir(id)).join(NEXT_REPORT_FILE);
    let (mut place, mut next) = (
        read::open_writable_no_follow(&path).at(&path)?,
        String::new(),
    );
    let next = place
        .read_to_string(&mut next)
        .ok()
        .and_then(|_| next.parse().ok());
    let open = if next.is_some() {
        attempt_log::AttemptLogWriter::reopen
    } else {
        attempt_log::AttemptLogWriter::create
    };
    let log = open(
        workspace,
        id,
        claim.config.settings.dispatch.max_log_bytes(),
    )
    .at(&workspace.attempt_dir(id))?;
    let (next, heard, reports) = (next.unwrap_or(1), Instant::now(), ReportVerifier::default());
    let mut watch = RemoteAttemptWatcher {
        locked: &claim,
        server,
        grant: &grant,
        log,
        reports,
        next,
        next_report_file: place,
        last_heard: heard,
        done: None,
    };
    let ending = runtime.block_on(watch.wait_for_delivery(served, bids))?;
    let run = ending.and_then(|parcel| {
        unpack_delivery(&claim, &parcel).map_or_else(
            |error| {
                if error.is_refusal() {
                    Err((FailureCause::BadAnswer, error.cause))
                } else {
                    Ok(Err(error))
                }
            },
            |run| Ok(Ok(run)),
        )
    });
    match run {
        Ok(run) => record_run_result(claim, run?, Some(served), None, lang)?,
        Err((cause, why)) => claim.fail(cause, Some(why.text_with_hint(lang)))?,
    }
    // The attempt is settled, and what cannot be cleared now expires.
    let _ = runtime.block_on(server.clear_attempt(&grant.tag));
    Ok(())
}

/// Puts the artifacts in their place. Of the rest, a worker is believed no more than one on this machine would be.
fn unpack_delivery(claim: &LockedAttempt, parcel: &TransferArchive) -> Result<FinishedRun> {
    let artifacts = claim
        .workspace
        .abs(claim.workspace.artifacts_dir(&claim.attempt.id));
    // An earlier supervisor may have been cut off here.
    fs::remove_dir_all(&artifacts)
        .and_then(|()| fs::create_dir(&artifacts))
        .at(&artifacts)?;
    let RemoteRunResult {
        exit,
        stopped,
        trouble,
        answer,
        whole,
        acted,
        session,
        usage,
        denied,
        notices,
    } = parcel.unpack(&artifacts, |_| true)?;
    let stopped = stopped.map(|cause| match cause {
        FailureCause::Timeout => cause,
        _ if claim.is_cancelled() => FailureCause::Cancelled,
        _ => FailureCause::Lost,
    });
    let trouble = trouble.map(|(cause, said)| {
        use FailureCause::*;
        let is_own = cause.is_runner_failure()
            || matches!(cause, Refused | NotStarted | NoAnswer | TooLarge | Lost);
        RunnerFailure::new(if is_own { cause } else { BadAnswer }, &said)
    });
    let session = session.map(|id| truncate_chars(&id, 200));
    let mut outcome = RunOutcome {
        answer: answer.into(),
        is_complete: whole,
        failure: trouble,
        session_id: session,
        usage,
        has_used_tools: acted,
        ..RunOutcome::default()
    };
    denied.iter().for_each(|what| outcome.add_denial(what));
    notices.iter().for_each(|notice| outcome.add_notice(notice));
    Ok(FinishedRun {
        exit,
        stop_cause: stopped,
        outcome: SecretRedactor::from_settings(&claim.config.settings).redact_outcome(outcome),
        sandbox_denial: None,
    })
}

/// The delivery, or why there is none.
type DeliveryResult = Result<TransferArchive, (FailureCause, Phrase)>;

struct RemoteAttemptWatcher<'a> {
    locked: &'a LockedAttempt<'a>,
    server: &'a NatsConnection,
    grant: &'a WorkerGrant,
    log: attempt_log::AttemptLogWriter,
    reports: ReportVerifier,
    next: u64,
    next_report_file: File,
    /// When the worker last spoke, or last could not have been heard.
    last_heard: Instant,
    done: Option<Digest>,
}

impl RemoteAttemptWatcher<'_> {
    async fn wait_for_delivery(
        &mut self,
        served: &ResolvedRunner<'_>,
        bids: Subscriber,
    ) -> Result<DeliveryResult> {
        let (
            server,
            grant @ WorkerGrant {
                tag, worker, key, ..
            },
        ) = (self.server, self.grant);
        let (alive, reports) = (
            server.subscribe(subject::alive(tag)).await?,
            server.subscribe(subject::report(tag)).await?,
        );
        // A report is read from the stream. Its arrival here is only a hint.
        let (mut messages, mut pulses) = (
            stream::select_all([bids, alive, reports]),
            ReportVerifier::default(),
        );
        let started = self
            .locked
            .attempt
            .parsed_state()
            .and_then(|file| file.started_at)
            .unwrap_or_else(Timestamp::now);
        let (patience, mut cancelled) = (served.settings.lost_after(), None);
        // Work that has ended in time can be delivered only while the server is there.
        let mut in_touch = Instant::now();
        let is_overdue = || {
            Timestamp::now().duration_since(started).unsigned_abs()
                > served.timeout + DELIVERY_TIMEOUT
        };
        loop {
            let mut message = timeout(NATS_RETRY_DELAY, messages.next())
                .await
                .ok()
                .flatten();
            let caught_up = self.read_new_reports().await;
            while let Some(heard) = message
                .take()
                .or_else(|| messages.next().now_or_never().flatten())
            {
                if heard.subject.as_str() == subject::bid(tag) {
                    answer_bid(server, &heard, grant).await;
                } else if heard.subject.as_str() == subject::alive(tag)
                    && pulses.verify(key, &heard.payload).is_some()
                {
                    self.last_heard = Instant::now();
                }
            }
            match caught_up {
                Ok(Some(ending)) => return Ok(ending),
                Ok(None) if self.last_heard.elapsed() > patience && cancelled.is_none() => {
                    return Ok(Err((
                        FailureCause::Lost,
                        say!(
                            "remote.vanished",
                            worker = worker,
                            seconds = patience.as_secs()
                        ),
                    )));
                }
                Ok(None) if is_overdue() && in_touch.elapsed() > DELIVERY_TIMEOUT => {
                    return Ok(Err((
                        FailureCause::Timeout,
                        say!("remote.unconfirmed", worker = worker),
                    )));
                }
                Ok(None) => {}
                Err(error) if error.kind == ErrorKind::Io => return Err(error),
                Err(_) => {
                    server.recover().await;
                    (self.last_heard, in_touch) = (Instant::now(), Instant::now());
                }
            }
            if self.locked.is_cancelled() {
                let _ = server.remove_object(ObjectKind::Order, tag).await;
                if cancelled.get_or_insert_with(Instant::now).elapsed() > STOP_TIMEOUT {
                    return Ok(Err((
                        FailureCause::Cancelled,
                        say!("remote.unconfirmed", worker = worker),
                    )));
                }
            }
        }
    }

    async fn read_new_reports(&mut self) -> Result<Option<DeliveryResult>, Error> {
        let (
            Self {
                locked: claim,
                server,
                ..
            },
            WorkerGrant {
                tag, key, worker, ..
            },
        ) = (&*self, self.grant);
        let (claim, server, began) = (*claim, *server, Instant::now());
        while self.done.is_none() {
            let Some(message) = server
                .next_message(NatsStream::Reports, &subject::report(tag), self.next)
                .await?
            else {
                break;
            };
            self.next = message.sequence + 1;
            let Some(report) = self.reports.verify(key, &message.payload) else {
                continue;
            };
            self.last_heard = Instant::now();
            match report {
                // A log that cannot be written, as on a full disk, is no reason to end the work.
                WorkerReport::Log(text) => {
                    let _ = self
                        .log
                        .write(&BASE64_STANDARD.decode(text).unwrap_or_default());
                    let _ = self
                        .next_report_file
                        .write_all_at(self.next.to_string().as_bytes(), 0);
                }
                WorkerReport::Done(digest) => self.done = Some(digest),
                WorkerReport::Alive => {}
            }
            // A worker that never stops printing must not keep a cancellation waiting.
            if claim.is_cancelled() && began.elapsed() > NATS_RETRY_DELAY {
                break;
            }
        }
        let Some(digest) = &self.done else {
            return Ok(None);
        };
        let dir = claim
            .workspace
            .abs(claim.workspace.work_dir(&claim.attempt.id));
        let parcel = server
            .get_object(ObjectKind::Delivery, tag, digest, &dir)
            .await?;
        Ok(Some(parcel.ok_or_else(|| {
            (FailureCause::Lost, say!("remote.spoilt", worker = worker))
        })))
    }
}
