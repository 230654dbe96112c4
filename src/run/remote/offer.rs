//! A supervisor puts its attempt on the work queue, and gives it to the first worker that bids.
//!
//! The attempt is `queued` until then, so a supervisor that dies meanwhile has changed nothing.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use async_nats::{Message, Subscriber};
use futures_util::StreamExt;
use tokio::time::{Instant, sleep, timeout};
use walkdir::WalkDir;

use super::follow::{answer_bid, follow_attempt};
use super::objects::ObjectKind;
use super::protocol::{WorkOrder, WorkerBid};
use super::run_order;
use super::server::{self, NATS_RETRY_DELAY, NatsAccess, NatsConnection, NatsStream, subject};
use super::tar_object::TransferArchive;
use crate::base::assets::FORMAT_VERSION;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::phrase::{Lang, say};
use crate::base::read::FileStamp;
use crate::document::plan::StepKind;
use crate::queue::state::{BlockScope, FailureCause, SupervisorInfo};
use crate::queue::worker_grant::{SubjectToken, WorkerGrant};
use crate::run::locked_attempt::LockedAttempt;
use crate::run::{blocking_hold, sandbox};
use crate::workspace::layout::SETTINGS_FILE;
use crate::workspace::runner_choice::ResolvedRunner;

/// For a server that is not there. The dispatcher then tries again, and in the end lists the attempt as a problem.
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A worker drops an offer that nobody answers for, so it is looked for this often.
const RENEW_INTERVAL: Duration = Duration::from_secs(1);

pub fn offer_attempt(
    mut claim: LockedAttempt,
    served: &ResolvedRunner,
    service: SupervisorInfo,
    prompt: String,
    lang: Lang,
) -> Result<()> {
    let Some(access) = NatsAccess::for_runner(served) else {
        return Ok(());
    };
    let order = match pack_order(&claim, served, prompt) {
        Err(Error {
            kind: ErrorKind::Refused,
            cause,
            ..
        }) => {
            return claim.fail(FailureCause::Refused, Some(cause.text_with_hint(lang)));
        }
        packed => packed?,
    };
    let (runtime, settings) = (server::new_runtime()?, settings_stamp(&claim));
    let server = runtime.block_on(NatsConnection::connect(&access, CONNECT_TIMEOUT))?;
    let host = rustix::system::uname()
        .nodename()
        .to_string_lossy()
        .into_owned();
    let tag = SubjectToken::hashed(&format!(
        "{host}\n{}\n{}",
        claim.workspace.root().display(),
        claim.attempt.id
    ));
    let queue = SubjectToken::for_queue(
        served
            .settings
            .remote_runner
            .as_ref()
            .unwrap_or(&served.name),
    );
    let listing = OpenOffer {
        subject: subject::offer(&queue, &tag),
        server: &server,
        tag: &tag,
        order: &order,
    };
    let is_wanted = |claim: &LockedAttempt| {
        let is_paused = blocking_hold::is_scope_blocked(
            claim.workspace,
            claim.config,
            &BlockScope::Runner(served.name.clone()),
        );
        let is_open =
            !claim.workspace.is_paused() && !is_paused && settings_stamp(claim) == settings;
        is_open && claim.attempt.is_runnable() && claim.reason_not_to_start().is_none()
    };
    let mut bids = runtime.block_on(server.subscribe(subject::bid(&tag)))?;
    if let Some((bid, message)) =
        runtime.block_on(listing.wait_for_bid(&mut claim, &mut bids, is_wanted))?
    {
        let grant = WorkerGrant {
            worker: bid.worker,
            key: bid.key,
            tag: tag.clone(),
            order: order.digest.clone(),
        };
        let remote = Some(grant.clone());
        claim.mark_running(Some(SupervisorInfo {
            metered: bid.metered,
            sandboxed: bid.sandboxed,
            remote,
            ..service
        }))?;
        // A registrar that came before the claim is seen now, and one that comes later finds it started.
        if claim.reason_not_to_start().is_none() {
            drop(order);
            runtime.block_on(answer_bid(&server, &message, &grant));
            return follow_attempt(claim, served, &runtime, &server, bids, lang);
        }
    }
    // Whatever is left on a server that cannot be reached starts nothing, since nobody answers for it.
    let _ = runtime.block_on(async {
        tokio::join!(
            server.purge(NatsStream::Offers, listing.subject),
            server.clear_attempt(&tag)
        )
    });
    claim
        .reason_not_to_start()
        .map_or(Ok(()), |cause| claim.fail(cause, None))
}

/// Once the settings have changed, a new supervisor reads them.
fn settings_stamp(claim: &LockedAttempt) -> Option<FileStamp> {
    fs::metadata(claim.workspace.abs(SETTINGS_FILE))
        .ok()
        .as_ref()
        .map(FileStamp::from_metadata)
}

fn pack_order(
    claim: &LockedAttempt,
    served: &ResolvedRunner,
    prompt: String,
) -> Result<TransferArchive> {
    let LockedAttempt {
        workspace, attempt, ..
    } = claim;
    let id = &attempt.id;
    if attempt
        .assignment()
        .is_some_and(|assignment| assignment.kind == StepKind::Archive)
    {
        return Err(Error::refused(say!(
            "refusal.remote_archive",
            runner = &served.name
        )));
    }
    let (given, keys) = (claim.input_paths(), sandbox::hidden_paths(claim.config));
    let is_key = |path: &Path| {
        workspace
            .abs(path)
            .canonicalize()
            .is_ok_and(|real| keys.iter().any(|key| real.starts_with(key)))
    };
    let may_bring = |path: &Path| run_order::is_allowed_in_order(path) && !is_key(path);
    if let Some(path) = given
        .iter()
        .find(|path| path.file_name().is_some() && !may_bring(path))
    {
        return Err(Error::refused(say!(
            "refusal.not_sent",
            path = path.display()
        )));
    }
    let request = attempt
        .request_file
        .as_ref()
        .map(|filed| filed.path())
        .unwrap_or_default();
    let mut files = BTreeSet::from([request.clone()]);
    let inside = |path: &Path| {
        path.strip_prefix(workspace.root())
            .map(Path::to_owned)
            .unwrap_or_default()
    };
    for path in &given {
        // A link below an input is not followed, since it may lead out of the workspace.
        let walk = WalkDir::new(workspace.abs(path)).into_iter();
        let below = walk
            .filter_entry(|entry| entry.depth() == 0 || may_bring(&inside(entry.path())))
            .flatten();
        files.extend(
            below
                .filter(|entry| entry.file_type().is_file())
                .map(|entry| inside(entry.path())),
        );
    }
    // An input that is named through a link is also found under that name.
    let named = attempt
        .parsed_request()
        .into_iter()
        .flat_map(|request| &request.inputs)
        .map(PathBuf::from);
    files.extend(named.filter(|name| may_bring(name) && workspace.abs(name).is_file()));
    let order = WorkOrder {
        sophie_format: FORMAT_VERSION,
        request_id: id.clone(),
        task_id: attempt.task().cloned(),
        agent: served.agent.clone(),
        role: served
            .registry_entry
            .and_then(|agent| agent.description.clone()),
        outbox: attempt
            .lane
            .as_ref()
            .map(|lane| workspace.outbox_file(lane, id))
            .unwrap_or_default(),
        artifacts: workspace.artifacts_dir(id),
        timeout: served.timeout,
        prompt,
        request,
        given,
    };
    TransferArchive::pack(
        &order,
        workspace.root(),
        &Vec::from_iter(files),
        &workspace.abs(workspace.attempt_dir(id)),
    )
}

struct OpenOffer<'a> {
    server: &'a NatsConnection,
    tag: &'a SubjectToken,
    subject: String,
    order: &'a TransferArchive,
}

impl OpenOffer<'_> {
    /// None once the attempt is no longer wanted.
    async fn wait_for_bid(
        &self,
        claim: &mut LockedAttempt<'_>,
        bids: &mut Subscriber,
        is_wanted: impl Fn(&LockedAttempt) -> bool,
    ) -> Result<Option<(WorkerBid, Message)>> {
        let (mut is_sent, mut due, mut failures) = (false, Instant::now(), 0);
        loop {
            if due <= Instant::now() {
                match self.renew(is_sent).await {
                    Ok(()) => (is_sent, due, failures) = (true, Instant::now() + RENEW_INTERVAL, 0),
                    Err(_) if !self.server.is_connected() => sleep(NATS_RETRY_DELAY).await,
                    // A server that is there and goes on refusing, as a full one does, needs a person.
                    Err(error) if failures >= 3 => return Err(error),
                    Err(_) => {
                        failures += 1;
                        self.server.recover().await;
                    }
                }
            }
            let message = timeout(2 * NATS_RETRY_DELAY, bids.next())
                .await
                .ok()
                .flatten()
                .filter(|_| is_sent);
            claim.reload()?;
            if !is_wanted(claim) {
                return Ok(None);
            }
            let bid = message.and_then(|message| {
                Some((
                    serde_json::from_slice::<WorkerBid>(&message.payload).ok()?,
                    message,
                ))
            });
            if let Some(won) =
                bid.filter(|(bid, _)| nkeys::KeyPair::from_public_key(&bid.key).is_ok())
            {
                return Ok(Some(won));
            }
        }
    }

    async fn renew(&self, is_sent: bool) -> Result<()> {
        let Self {
            server,
            tag,
            subject,
            order,
        } = self;
        if is_sent
            && server
                .next_message(NatsStream::Offers, subject, 1)
                .await?
                .is_some()
        {
            return Ok(());
        }
        if !is_sent || !server.has_object(ObjectKind::Order, tag).await? {
            server.put_object(ObjectKind::Order, tag, order).await?;
        }
        server
            .publish_to_stream(subject.clone(), Vec::new())
            .await
            .map(drop)
    }
}
