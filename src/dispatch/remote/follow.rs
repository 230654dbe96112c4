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

use super::objects::Object;
use super::offer::WAIT;
use super::parcel::Parcel;
use super::seal::Opener;
use super::server::{self, AGAIN, Access, Server, Shelf, subject};
use crate::dispatch::handin::hand_in;
use crate::dispatch::process::Run;
use crate::dispatch::runner::{self, Outcome, Served, Trouble};
use crate::dispatch::secrets::Secrets;
use crate::dispatch::settle::Claim;
use crate::model::digest::Digest;
use crate::model::error::{At, Class, Error, Result};
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::remote::{Bid, Delivery, Grant, Report};
use crate::model::state::Cause;
use crate::model::text::shorten;
use crate::store::{log, read};

/// For a worker to say that it has stopped, once it has been told to.
const TO_STOP: Duration = Duration::from_secs(10);
/// A worker keeps the time limit itself. It has this much longer to deliver.
const TO_DELIVER: Duration = Duration::from_secs(600);
/// In the attempt's work folder: the number of the first report that is not in the log.
const PLACE: &str = "next-report";

/// Takes up an attempt whose supervisor is gone.
pub fn resume(claim: Claim, lang: Lang) -> Result<()> {
    let Some(grant) = claim.attempt.grant().cloned() else { return Ok(()) };
    let name = claim.attempt.service().and_then(|service| service.runner.clone());
    let served = name.and_then(|name| runner::by(claim.config, &name, claim.attempt.agent()).ok());
    let unreached =
        |claim: Claim, cause| claim.fail(cause, Some(say!("remote.unconfirmed", worker = &grant.worker).text(lang)));
    let Some((access, served)) = served.and_then(|served| Some((Access::of(&served)?, served))) else {
        return unreached(claim, Cause::Lost);
    };
    let runtime = server::runtime()?;
    let server = match runtime.block_on(Server::connect(&access, WAIT)) {
        Err(_) if claim.is_cancelled() => return unreached(claim, Cause::Cancelled),
        connected => connected?,
    };
    let bids = runtime.block_on(server.listen(subject::bid(&grant.tag)))?;
    follow(claim, &served, &runtime, &server, bids, lang)
}

/// The worker that has won is told so as often as it asks, and every other is turned away.
pub async fn answer(server: &Server, bid: &Message, grant: &Grant) {
    let has_won = serde_json::from_slice::<Bid>(&bid.payload).is_ok_and(|bid| bid.key == grant.key);
    let answer = serde_json::json!(has_won.then_some(&grant.order)).to_string();
    if let Some(reply) = bid.reply.clone() {
        // A worker that hears nothing asks again.
        let _ = server.ask(server.client.publish(reply, answer.into())).await;
    }
}

pub fn follow(
    claim: Claim,
    served: &Served,
    runtime: &Runtime,
    server: &Server,
    bids: Subscriber,
    lang: Lang,
) -> Result<()> {
    let Some(grant) = claim.attempt.grant().cloned() else { return Ok(()) };
    let (workspace, id) = (claim.workspace, &claim.attempt.id);
    claim.make_folders()?;
    let path = workspace.abs(workspace.work_dir(id)).join(PLACE);
    let (mut place, mut next) = (read::open_to_write(&path).at(&path)?, String::new());
    let next = place.read_to_string(&mut next).ok().and_then(|_| next.parse().ok());
    let open = if next.is_some() { log::Writer::reopen } else { log::Writer::create };
    let log = open(workspace, id, claim.config.settings.dispatch.max_log_bytes()).at(&workspace.attempt_dir(id))?;
    let (next, heard, reports) = (next.unwrap_or(1), Instant::now(), Opener::default());
    let mut watch = Watch { claim: &claim, server, grant: &grant, log, reports, next, place, heard, done: None };
    let ending = runtime.block_on(watch.until_ended(served, bids))?;
    let run = ending.and_then(|parcel| {
        received(&claim, &parcel).map_or_else(
            |error| if error.class == Class::Refused { Err((Cause::BadAnswer, error.cause)) } else { Ok(Err(error)) },
            |run| Ok(Ok(run)),
        )
    });
    match run {
        Ok(run) => hand_in(claim, run?, Some(served), None, lang)?,
        Err((cause, why)) => claim.fail(cause, Some(why.with_hint(lang)))?,
    }
    // The attempt is settled, and what cannot be cleared now expires.
    let _ = runtime.block_on(server.clear(&grant.tag));
    Ok(())
}

/// Puts the artifacts in their place. Of the rest, a worker is believed no more than one on this machine would be.
fn received(claim: &Claim, parcel: &Parcel) -> Result<Run> {
    let artifacts = claim.workspace.abs(claim.workspace.artifacts(&claim.attempt.id));
    // An earlier supervisor may have been cut off here.
    fs::remove_dir_all(&artifacts).and_then(|()| fs::create_dir(&artifacts)).at(&artifacts)?;
    let Delivery { exit, stopped, trouble, answer, whole, acted, session, usage, denied, notices } =
        parcel.unpack(&artifacts, |_| true)?;
    let stopped = stopped.map(|cause| match cause {
        Cause::Timeout => cause,
        _ if claim.is_cancelled() => Cause::Cancelled,
        _ => Cause::Lost,
    });
    let trouble = trouble.map(|(cause, said)| {
        use Cause::*;
        let is_own = cause.is_runners() || matches!(cause, Refused | NotStarted | NoAnswer | TooLarge | Lost);
        Trouble::new(if is_own { cause } else { BadAnswer }, &said)
    });
    let session = session.map(|id| shorten(&id, 200));
    let mut outcome = Outcome { answer: answer.into(), whole, trouble, session, usage, acted, ..Outcome::default() };
    denied.iter().for_each(|what| outcome.deny(what));
    notices.iter().for_each(|notice| outcome.notice(notice));
    Ok(Run { exit, stopped, outcome: Secrets::of(&claim.config.settings).without(outcome), denial: None })
}

/// The delivery, or why there is none.
type Ending = Result<Parcel, (Cause, Phrase)>;

struct Watch<'a> {
    claim: &'a Claim<'a>,
    server: &'a Server,
    grant: &'a Grant,
    log: log::Writer,
    reports: Opener,
    next: u64,
    place: File,
    /// When the worker last spoke, or last could not have been heard.
    heard: Instant,
    done: Option<Digest>,
}

impl Watch<'_> {
    async fn until_ended(&mut self, served: &Served<'_>, bids: Subscriber) -> Result<Ending> {
        let (server, grant @ Grant { tag, worker, key, .. }) = (self.server, self.grant);
        let (alive, reports) = (server.listen(subject::alive(tag)).await?, server.listen(subject::report(tag)).await?);
        // A report is read from the stream. Its arrival here is only a hint.
        let (mut messages, mut pulses) = (stream::select_all([bids, alive, reports]), Opener::default());
        let started = self.claim.attempt.recorded().and_then(|file| file.started_at).unwrap_or_else(Timestamp::now);
        let (patience, mut cancelled) = (served.settings.lost_after(), None);
        // Work that has ended in time can be delivered only while the server is there.
        let mut in_touch = Instant::now();
        let is_overdue = || Timestamp::now().duration_since(started).unsigned_abs() > served.timeout + TO_DELIVER;
        loop {
            let mut message = timeout(AGAIN, messages.next()).await.ok().flatten();
            let caught_up = self.catch_up().await;
            while let Some(heard) = message.take().or_else(|| messages.next().now_or_never().flatten()) {
                if heard.subject.as_str() == subject::bid(tag) {
                    answer(server, &heard, grant).await;
                } else if heard.subject.as_str() == subject::alive(tag) && pulses.open(key, &heard.payload).is_some() {
                    self.heard = Instant::now();
                }
            }
            match caught_up {
                Ok(Some(ending)) => return Ok(ending),
                Ok(None) if self.heard.elapsed() > patience && cancelled.is_none() => {
                    return Ok(Err((
                        Cause::Lost,
                        say!("remote.vanished", worker = worker, seconds = patience.as_secs()),
                    )));
                }
                Ok(None) if is_overdue() && in_touch.elapsed() > TO_DELIVER => {
                    return Ok(Err((Cause::Timeout, say!("remote.unconfirmed", worker = worker))));
                }
                Ok(None) => {}
                Err(error) if error.cause.code() == "io" => return Err(error),
                Err(_) => {
                    server.recover().await;
                    (self.heard, in_touch) = (Instant::now(), Instant::now());
                }
            }
            if self.claim.is_cancelled() {
                let _ = server.remove(Object::Order, tag).await;
                if cancelled.get_or_insert_with(Instant::now).elapsed() > TO_STOP {
                    return Ok(Err((Cause::Cancelled, say!("remote.unconfirmed", worker = worker))));
                }
            }
        }
    }

    async fn catch_up(&mut self) -> Result<Option<Ending>, Error> {
        let (Self { claim, server, .. }, Grant { tag, key, worker, .. }) = (&*self, self.grant);
        let (claim, server, began) = (*claim, *server, Instant::now());
        while self.done.is_none() {
            let Some(message) = server.next(Shelf::Reports, &subject::report(tag), self.next).await? else { break };
            self.next = message.sequence + 1;
            let Some(report) = self.reports.open(key, &message.payload) else { continue };
            self.heard = Instant::now();
            match report {
                // A log that cannot be written, as on a full disk, is no reason to end the work.
                Report::Log(text) => {
                    let _ = self.log.write(&BASE64_STANDARD.decode(text).unwrap_or_default());
                    let _ = self.place.write_all_at(self.next.to_string().as_bytes(), 0);
                }
                Report::Done(digest) => self.done = Some(digest),
                Report::Alive => {}
            }
            // A worker that never stops printing must not keep a cancellation waiting.
            if claim.is_cancelled() && began.elapsed() > AGAIN {
                break;
            }
        }
        let Some(digest) = &self.done else { return Ok(None) };
        let dir = claim.workspace.abs(claim.workspace.work_dir(&claim.attempt.id));
        let parcel = server.get(Object::Delivery, tag, digest, &dir).await?;
        Ok(Some(parcel.ok_or_else(|| (Cause::Lost, say!("remote.spoilt", worker = worker)))))
    }
}
