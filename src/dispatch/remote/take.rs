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

use super::objects::Object;
use super::parcel::Parcel;
use super::perform::{self, Bench};
use super::seal::seal;
use super::server::{AGAIN, PASSWORD, PATIENCE, subject};
use super::worker::{Hand, Phase, Post};
use crate::dispatch::{runner, tree};
use crate::model::digest::Digest;
use crate::model::error::{At, Class, Error, Result};
use crate::model::phrase::say;
use crate::model::remote::{Bid, Delivery, Report, Tag};
use crate::model::state::Cause;
use crate::model::text::shorten;
use crate::store::layout::TAKEN;
use crate::store::lock::Lock;
use crate::store::{commit, log};

const PULSE: Duration = Duration::from_millis(500);
const LOG_POLL: Duration = Duration::from_millis(100);
/// Of the log, in one report.
const PIECE: usize = 32 << 10;
/// For the answer to a bid that the hub may have heard.
const TO_ANSWER: Duration = Duration::from_secs(120);

struct Taken<'a> {
    hand: &'a Hand<'a>,
    tag: Tag,
    key: KeyPair,
    reports: Cell<u64>,
    /// The hub has taken the order back.
    withdrawn: watch::Sender<bool>,
}

pub async fn take(hand: &Hand<'_>, offer: Message) -> Result<()> {
    // The hub offers it again for as long as nobody has it.
    let _ = offer.ack().await;
    let Some(tag) = offer.subject.rsplit('.').next().and_then(|tag| Tag::try_from(tag.to_owned()).ok()) else {
        return Ok(());
    };
    let taken =
        Taken { hand, tag, key: KeyPair::new_user(), reports: Cell::new(0), withdrawn: watch::Sender::new(false) };
    let Some(order) = taken.bid().await else { return Ok(()) };
    tokio::select! {
        worked = taken.work(&order) => worked,
        () = taken.keep_alive() => Ok(()),
    }
}

async fn apart<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    spawn_blocking(work).await.map_err(std::io::Error::from).at(Path::new(TAKEN))?
}

impl Taken<'_> {
    /// The order's digest, if the hub gives the attempt to this worker.
    async fn bid(&self) -> Option<Digest> {
        let Hand { server, post: Post { name, served, .. }, .. } = self.hand;
        let (worker, key) = (name.clone(), self.key.public_key());
        let bid =
            serde_json::to_vec(&Bid { worker, key, metered: served.is_metered(), sandboxed: served.sandboxed }).ok()?;
        let (began, mut may_be_heard) = (Instant::now(), false);
        while began.elapsed() < TO_ANSWER {
            let asked = async_nats::Request::new().payload(bid.clone().into()).timeout(Some(2 * PULSE));
            match server.client.send_request(subject::bid(&self.tag), asked).await {
                Ok(answer) => return serde_json::from_slice(&answer.payload).ok()?,
                Err(error) if error.kind() == RequestErrorKind::NoResponders && !may_be_heard => return None,
                Err(_) if server.has(Object::Order, &self.tag).await == Ok(false) => return None,
                Err(_) => may_be_heard = true,
            }
            timeout(AGAIN, self.hand.reached(Phase::Stopping)).await.err()?;
        }
        None
    }

    async fn keep_alive(&self) {
        let server = &self.hand.server;
        for number in 1.. {
            sleep(PULSE).await;
            let pulse = seal(&self.key, number, &Report::Alive);
            let _ = server.ask(server.client.publish(subject::alive(&self.tag), pulse.into())).await;
            if timeout(PULSE, server.has(Object::Order, &self.tag)).await == Ok(Ok(false)) {
                self.withdrawn.send_replace(true);
            }
        }
    }

    async fn report(&self, report: Report) {
        self.reports.update(|count| count + 1);
        let sealed = seal(&self.key, self.reports.get(), &report);
        self.hand.insist(async || self.hand.server.store(subject::report(&self.tag), sealed.clone()).await).await;
    }

    async fn work(&self, order: &Digest) -> Result<()> {
        let (hand @ Hand { server, post: Post { home, tell, lang, .. }, .. }, tag) = (self.hand, &self.tag);
        let taken = home.abs(TAKEN);
        commit::make_dir(&taken)?;
        let mut folder = tempfile::Builder::new().prefix(&format!("{tag}-")).tempdir_in(&taken).at(&taken)?;
        let (dir, _lock) = (folder.path().to_owned(), Lock::take(folder.path())?);
        let parcel = hand.insist(async || server.get(Object::Order, tag, order, &dir).await).await;
        let parcel = parcel.ok_or_else(|| Error::refused(say!("refusal.no_order")));
        let laid = apart({
            let dir = dir.clone();
            move || Bench::lay(&dir, &parcel?)
        });
        let (digest, id) = match laid.await.map(Arc::new) {
            Ok(bench) => {
                let id = bench.order.request_id.clone();
                tell(Ok(say!("worker.started", id = &id)));
                hand.running.send_modify(|running| running.push(id.clone()));
                let failure = self.run(&bench).await.err();
                hand.running.send_modify(|running| running.retain(|other| *other != id));
                let (lang, packed) = (*lang, Arc::clone(&bench));
                let digest = match self.deliver(apart(move || packed.delivery(failure, lang)).await?).await {
                    Ok(digest) => digest,
                    Err(full) => {
                        folder.disable_cleanup(true);
                        let why = say!("remote.kept", why = full.cause, dir = bench.artifacts().display());
                        self.deliver(bench.without_files(Cause::TooLarge, why.text(lang))?).await?
                    }
                };
                (digest, Some(id))
            }
            Err(error) => {
                tell(Err(error.clone()));
                let refusal = Delivery::failed(Cause::Refused, error.cause.with_hint(*lang));
                (self.deliver(Parcel::pack(&refusal, &dir, &[], &dir)?).await?, None)
            }
        };
        self.report(Report::Done(digest)).await;
        let is_late = self.is_late().await;
        if let Some(id) = id {
            tell(Ok(if is_late { say!("worker.late", id = id) } else { say!("worker.delivered", id = id) }));
        }
        if is_late { server.clear(tag).await } else { Ok(()) }
    }

    /// It waits for a server that is away, and fails only if the server will not have the parcel.
    async fn deliver(&self, parcel: Parcel) -> Result<Digest> {
        let put = async || match self.hand.server.put(Object::Delivery, &self.tag, &parcel).await {
            Err(error) if error.class != Class::Refused => Err(error),
            answered => Ok(answered),
        };
        self.hand.insist(put).await.map(|()| parcel.digest)
    }

    /// With the order gone and the delivery not, either the hub is taking it or nobody will.
    async fn is_late(&self) -> bool {
        let (server, tag, began) = (&self.hand.server, &self.tag, Instant::now());
        if server.has(Object::Order, tag).await != Ok(false) {
            return false;
        }
        while server.has(Object::Delivery, tag).await == Ok(true) {
            // A supervisor that is reading the delivery listens, and does not answer.
            let knock = async_nats::Request::new().timeout(Some(2 * PULSE));
            let answer = server.client.send_request(subject::bid(tag), knock).await;
            if began.elapsed() > PATIENCE && !answer.is_err_and(|error| error.kind() == RequestErrorKind::TimedOut) {
                return true;
            }
            sleep(AGAIN).await;
        }
        false
    }

    /// Fails with the cause and its particulars if `perform` has.
    async fn run(&self, bench: &Bench) -> Result<(), (Cause, String)> {
        let Post { home, served, access, lang, .. } = &self.hand.post;
        let unstarted = |error: std::io::Error| (Cause::NotStarted, error.to_string());
        let mut command = runner::sophie(home, perform::COMMAND).map_err(unstarted)?;
        let keys: Vec<PathBuf> =
            [&access.creds, &access.key].into_iter().flatten().filter_map(|path| path.canonicalize().ok()).collect();
        command.args(["--lang", lang.code(), "--", &served.name]).arg(&bench.dir).args(keys).env_remove(PASSWORD);
        let mut command = tokio::process::Command::from(command);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0);
        let mut child = command.spawn().map_err(unstarted)?;
        let (leash, mut withdrawn, ended) = (child.stdin.take(), self.withdrawn.subscribe(), watch::Sender::new(false));
        let live = async {
            let mut waited = Box::pin(child.wait_with_output());
            let output = tokio::select! {
                output = &mut waited => Some(output),
                _ = withdrawn.wait_for(|withdrawn| *withdrawn) => None,
                () = self.hand.reached(Phase::Stopping) => None,
            };
            drop(leash);
            let output = if let Some(output) = output { output } else { waited.await };
            ended.send_replace(true);
            output
        };
        let (output, ()) = tokio::join!(live, self.forward_log(bench, ended.subscribe()));
        let output = output.map_err(unstarted)?;
        if output.status.success() {
            return Ok(());
        }
        tree::sweep(&bench.artifacts());
        Err((Cause::Lost, shorten(&format!("{} {}", output.status, String::from_utf8_lossy(&output.stderr)), 400)))
    }

    /// The log goes through a file, so that a server that is away holds up no work.
    async fn forward_log(&self, bench: &Bench, mut ended: watch::Receiver<bool>) {
        let mut cursor = log::Cursor::default();
        loop {
            let is_last = timeout(LOG_POLL, ended.wait_for(|ended| *ended)).await.is_ok();
            let mut bytes = Vec::new();
            let _ = cursor.copy_new(&log::files(&bench.mirror, &bench.order.request_id), &mut bytes);
            // Base64 and the signature make a report less than twice as long as its piece.
            for piece in bytes.chunks(PIECE.min(self.hand.server.largest_message() / 2)) {
                self.report(Report::Log(BASE64_STANDARD.encode(piece))).await;
            }
            if is_last {
                return;
            }
        }
    }
}
