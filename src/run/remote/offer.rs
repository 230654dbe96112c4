//! A supervisor puts its attempt on the work queue, and grants it to the first worker that bids.
//!
//! The attempt stays `queued` until then, so a supervisor that dies meanwhile has changed nothing.

use std::fs;
use std::time::Duration;

use async_nats::{Message, Subscriber};
use futures_util::StreamExt;
use nkeys::KeyPair;
use tokio::time::{Instant, sleep, timeout};

use super::access::NatsAccess;
use super::follow::{answer_bid, follow_attempt};
use super::objects::ObjectKind;
use super::pack_order::pack_order;
use super::protocol::WorkerBid;
use super::server::{self, CONNECT_TIMEOUT, NATS_RETRY_DELAY, NatsConnection};
use super::streams::{NatsStream, subject};
use super::tar_object::TransferArchive;
use crate::base::error::Result;
use crate::base::id::RunnerName;
use crate::base::phrase::Lang;
use crate::base::read::FileStamp;
use crate::queue::state::{FailureCause, SupervisorInfo};
use crate::queue::worker_grant::{SubjectToken, WorkerGrant};
use crate::run::blocking_hold;
use crate::run::locked_attempt::LockedAttempt;
use crate::workspace::Workspace;
use crate::workspace::layout::SETTINGS_FILE;
use crate::workspace::runner_choice::ResolvedRunner;

/// How often the offer is put back if it is gone. A worker drops an offer when its bid gets no
/// reply.
const RENEW_INTERVAL: Duration = Duration::from_secs(1);
/// A server that is there and goes on refusing the offer, as a full one does, needs a person.
const MAX_RENEW_RETRIES: u32 = 3;

/// Offers the attempt, and follows it to its end if a worker takes it.
pub fn offer_attempt(
    mut locked: LockedAttempt,
    runner: &ResolvedRunner,
    info: SupervisorInfo,
    prompt: String,
    lang: Lang,
) -> Result<()> {
    let Some(access) = NatsAccess::for_runner(runner) else {
        return Ok(());
    };
    let order = match pack_order(&locked, runner, prompt) {
        Ok(order) => order,
        Err(error) if error.is_refusal() => {
            let message = error.cause.text_with_hint(lang);
            return locked.fail(FailureCause::Refused, Some(message));
        }
        Err(error) => return Err(error),
    };

    let runtime = server::new_runtime()?;
    let settings_stamp = settings_stamp(locked.workspace);
    let server = runtime.block_on(NatsConnection::connect(&access, CONNECT_TIMEOUT))?;
    let tag = attempt_tag(&locked);
    let offer = OpenOffer {
        server: &server,
        runner: &runner.name,
        subject: subject::offer(&SubjectToken::for_queue(runner.remote_queue()), &tag),
        tag,
        order,
        settings_stamp,
    };
    let mut bids = runtime.block_on(server.subscribe(subject::bid(&offer.tag)))?;
    tracing::info!(server = %server.address, subject = offer.subject, "offering the attempt");

    if let Some((bid, message)) = runtime.block_on(offer.wait_for_bid(&mut locked, &mut bids))? {
        let grant = offer.record_grant(&mut locked, bid, info)?;
        // A newer revision that was registered before the grant is seen here. A registrar that
        // comes later finds the attempt started.
        if locked.reason_not_to_start().is_none() {
            // The server has the order, so the copy on this machine is no longer needed.
            drop(offer);
            runtime.block_on(answer_bid(&server, &message, &grant));
            return follow_attempt(locked, runner, &runtime, &server, bids, lang);
        }
    }

    runtime.block_on(offer.withdraw());
    match locked.reason_not_to_start() {
        Some(cause) => locked.fail(cause, None),
        None => Ok(()),
    }
}

/// Returns a name for the attempt that differs between all the hubs that share a server.
fn attempt_tag(locked: &LockedAttempt) -> SubjectToken {
    let system = rustix::system::uname();
    let host = system.nodename().to_string_lossy();
    let root = locked.workspace.root().display();
    SubjectToken::hashed(&format!("{host}\n{root}\n{}", locked.attempt.id))
}

fn settings_stamp(workspace: &Workspace) -> Option<FileStamp> {
    let metadata = fs::metadata(workspace.abs(SETTINGS_FILE)).ok()?;
    Some(FileStamp::from_metadata(&metadata))
}

struct OpenOffer<'a> {
    server: &'a NatsConnection,
    runner: &'a RunnerName,
    tag: SubjectToken,
    subject: String,
    order: TransferArchive,
    /// The offer is withdrawn when the settings change, so that a new supervisor reads them.
    settings_stamp: Option<FileStamp>,
}

impl OpenOffer<'_> {
    /// Keeps the offer on the server until a bid comes, and returns the bid with its message.
    /// Returns `None` once the attempt should no longer start.
    async fn wait_for_bid(
        &self,
        locked: &mut LockedAttempt<'_>,
        bids: &mut Subscriber,
    ) -> Result<Option<(WorkerBid, Message)>> {
        let mut is_published = false;
        let mut renew_at = Instant::now();
        let mut retries = 0;
        loop {
            if renew_at <= Instant::now() {
                match self.renew(is_published).await {
                    Ok(()) => {
                        is_published = true;
                        renew_at = Instant::now() + RENEW_INTERVAL;
                        retries = 0;
                    }
                    Err(_) if !self.server.is_connected() => sleep(NATS_RETRY_DELAY).await,
                    Err(error) if retries >= MAX_RENEW_RETRIES => return Err(error),
                    Err(error) => {
                        tracing::warn!(%error, "the server did not take the offer");
                        retries += 1;
                        self.server.recover().await;
                    }
                }
            }

            let received = timeout(2 * NATS_RETRY_DELAY, bids.next()).await;
            locked.reload()?;
            if !self.is_still_wanted(locked) {
                return Ok(None);
            }
            if is_published
                && let Ok(Some(message)) = received
                && let Ok(bid) = serde_json::from_slice::<WorkerBid>(&message.payload)
                && KeyPair::from_public_key(&bid.key).is_ok()
            {
                return Ok(Some((bid, message)));
            }
        }
    }

    /// Puts the order and the offer on the server, unless they are still there.
    async fn renew(&self, was_published: bool) -> Result<()> {
        let server = self.server;
        if was_published {
            let offer = server.next_message(NatsStream::Offers, &self.subject, 1);
            if offer.await?.is_some() {
                return Ok(());
            }
        }
        if !was_published || !server.has_object(ObjectKind::Order, &self.tag).await? {
            server
                .put_object(ObjectKind::Order, &self.tag, &self.order)
                .await?;
        }
        server
            .publish_to_stream(self.subject.clone(), Vec::new())
            .await?;
        Ok(())
    }

    fn is_still_wanted(&self, locked: &LockedAttempt) -> bool {
        let workspace = locked.workspace;
        !blocking_hold::is_runner_blocked(workspace, locked.config, self.runner)
            && !workspace.is_paused()
            && settings_stamp(workspace) == self.settings_stamp
            && locked.attempt.is_runnable()
            && locked.reason_not_to_start().is_none()
    }

    /// Marks the attempt as running on the worker that made the bid.
    fn record_grant(
        &self,
        locked: &mut LockedAttempt,
        bid: WorkerBid,
        info: SupervisorInfo,
    ) -> Result<WorkerGrant> {
        let grant = WorkerGrant {
            worker: bid.worker,
            key: bid.key,
            tag: self.tag.clone(),
            order: self.order.digest.clone(),
        };
        locked.mark_running(Some(SupervisorInfo {
            metered: bid.metered,
            sandboxed: bid.sandboxed,
            remote: Some(grant.clone()),
            ..info
        }))?;
        tracing::info!(worker = %grant.worker, "granted the attempt");
        Ok(grant)
    }

    /// An offer that cannot be removed starts nothing, since no supervisor replies to its bids.
    async fn withdraw(&self) {
        tracing::info!("withdrawing the offer");
        let (purged, cleared) = tokio::join!(
            self.server.purge(NatsStream::Offers, self.subject.clone()),
            self.server.clear_attempt(&self.tag)
        );
        if let Err(error) = purged.and(cleared) {
            tracing::warn!(%error, "the offer was left on the server");
        }
    }
}
