//! `sophie worker`: takes offers from one queue while it has a free slot, and says that it is there.

use std::cell::RefCell;
use std::fs;
use std::num::NonZeroU16;
use std::time::Duration;

use async_nats::jetstream::Message;
use async_nats::jetstream::consumer::{PullConsumer, pull};
use futures_util::StreamExt;
use futures_util::future::join_all;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::offer::WAIT;
use super::server::{self, Access, PATIENCE, Server, Shelf, subject};
use super::take::take;
use crate::dispatch::runner::Served;
use crate::model::error::{At, Error, Result};
use crate::model::id::{RequestId, WorkerName};
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::remote::{HEARTBEAT, Heartbeat, Tag};
use crate::store::layout::TAKEN;
use crate::store::{Workspace, lock};

/// One request for an offer lasts so long.
const PULL: Duration = Duration::from_secs(2);
/// What a worker was doing when it was killed stays in its folder for so long.
const LEFT: Duration = Duration::from_secs(7 * 24 * 3600);

/// What a worker is, and where.
pub struct Post<'a> {
    pub home: &'a Workspace,
    pub served: Served<'a>,
    pub access: Access,
    pub name: WorkerName,
    pub slots: NonZeroU16,
    pub lang: Lang,
    /// Gets each thing that happens, or that goes wrong while the rest goes on.
    pub tell: &'a dyn Fn(Result<Phrase>),
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Phase {
    Working,
    /// It takes nothing more.
    Finishing,
    /// It ends what it runs.
    Stopping,
}

pub struct Hand<'a> {
    pub post: Post<'a>,
    pub server: Server,
    pub running: watch::Sender<Vec<RequestId>>,
    phase: watch::Sender<Phase>,
    queue: Tag,
    trouble: RefCell<Option<Error>>,
}

/// Returns after a signal: the first lets the running attempts finish, and the second ends them.
pub fn work(post: Post) -> Result<()> {
    sweep(post.home);
    server::runtime()?.block_on(async {
        let server = Server::connect(&post.access, WAIT).await?;
        let listen = |kind| signal(kind).at(post.home.root());
        let (mut terminated, mut interrupted) = (listen(SignalKind::terminate())?, listen(SignalKind::interrupt())?);
        let (queue, phase) = (Tag::of_queue(&post.served.name), watch::Sender::new(Phase::Working));
        let hand = Hand { post, server, queue, phase, running: watch::Sender::default(), trouble: RefCell::default() };
        hand.consumer().await?;
        let Post { name, served, slots, tell, .. } = &hand.post;
        tell(Ok(say!("worker.ready", name = name, runner = &served.name, server = &hand.server.address, n = slots)));
        let signals = async {
            for phase in [Phase::Finishing, Phase::Stopping] {
                tokio::select! { _ = terminated.recv() => {}, _ = interrupted.recv() => {} }
                hand.phase.send_replace(phase);
                let count = hand.running.borrow().len();
                (phase == Phase::Finishing && count > 0).then(|| tell(Ok(say!("worker.finishing", n = count))));
            }
            // What is running has this long to tell the hub how it ended.
            sleep(2 * PATIENCE).await;
        };
        tokio::select! {
            _ = join_all((0..slots.get()).map(|_| hand.slot())) => {}
            () = signals => {}
            () = hand.keep_beating() => {}
        }
        hand.running.send_replace(Vec::new());
        let _ = hand.beat().await;
        Ok(())
    })
}

fn sweep(home: &Workspace) {
    for entry in fs::read_dir(home.abs(TAKEN)).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|folder| folder.modified()).ok().and_then(|at| at.elapsed().ok());
        if age > Some(LEFT) && lock::is_free(&entry.path()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

impl Hand<'_> {
    pub async fn reached(&self, phase: Phase) {
        let _ = self.phase.subscribe().wait_for(|now| *now >= phase).await;
    }

    /// Tries until the server has done it.
    pub async fn insist<T>(&self, call: impl AsyncFn() -> Result<T>) -> T {
        loop {
            match call().await {
                Ok(done) => return done,
                Err(error) => self.complain(error),
            }
            self.server.recover().await;
        }
    }

    fn complain(&self, error: Error) {
        if self.trouble.replace(Some(error.clone())).is_none() {
            (self.post.tell)(Err(error));
        }
    }

    async fn consumer(&self) -> Result<PullConsumer> {
        let (name, filter_subject) = (self.queue.to_string(), subject::offer(&self.queue, &"*"));
        let config =
            pull::Config { durable_name: Some(name.clone()), filter_subject, ack_wait: PATIENCE, ..Default::default() };
        self.server.ask(self.server.stream(Shelf::Offers).await?.get_or_create_consumer(&name, config)).await
    }

    async fn next_offer(&self) -> Message {
        loop {
            let consumer = self.insist(async || self.consumer().await).await;
            let pulled =
                async { consumer.batch().max_messages(1).expires(PULL).messages().await.ok()?.next().await?.ok() };
            if let Ok(Some(offer)) = timeout(PULL + PULL / 2, pulled).await {
                return offer;
            }
            sleep(Duration::from_millis(10)).await;
        }
    }

    async fn slot(&self) {
        loop {
            let offer = tokio::select! {
                biased;
                () = self.reached(Phase::Finishing) => return,
                offer = self.next_offer() => offer,
            };
            if let Err(error) = take(self, offer).await {
                (self.post.tell)(Err(error));
            }
        }
    }

    async fn beat(&self) -> Result<()> {
        let Post { name, slots, .. } = &self.post;
        let slots = if *self.phase.borrow() == Phase::Working { slots.get() } else { 0 };
        let beat = Heartbeat { name: name.clone(), slots, running: self.running.borrow().clone() };
        let beat = serde_json::to_vec(&beat).unwrap_or_default();
        self.server.store(subject::worker(&self.queue, &Tag::of(name)), beat).await.map(drop)
    }

    async fn keep_beating(&self) {
        let mut changes = self.running.subscribe();
        loop {
            self.insist(async || self.beat().await).await;
            if self.trouble.take().is_some() {
                (self.post.tell)(Ok(say!("worker.back", server = &self.server.address)));
            }
            sleep(HEARTBEAT / 8).await;
            let _ = timeout(HEARTBEAT - HEARTBEAT / 8, changes.changed()).await;
        }
    }
}
