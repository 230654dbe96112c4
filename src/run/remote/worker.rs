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

use super::offer::CONNECT_TIMEOUT;
use super::protocol::{HEARTBEAT_INTERVAL, Heartbeat};
use super::server::{self, NatsAccess, NatsConnection, NatsStream, REQUEST_TIMEOUT, subject};
use super::worker_attempt::take_offer;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::id::{RequestId, WorkerName};
use crate::base::lock;
use crate::base::phrase::{Lang, Phrase, say};
use crate::queue::worker_grant::SubjectToken;
use crate::workspace::Workspace;
use crate::workspace::layout::WORKER_ATTEMPTS_DIR;
use crate::workspace::runner_choice::ResolvedRunner;

/// One request for an offer lasts so long.
const PULL_TIMEOUT: Duration = Duration::from_secs(2);
/// What a worker was doing when it was killed stays in its folder for so long.
const STALE_DIR_AGE: Duration = Duration::from_secs(7 * 24 * 3600);

/// What a worker is, and where.
pub struct WorkerConfig<'a> {
    pub home: &'a Workspace,
    pub runner: ResolvedRunner<'a>,
    pub access: NatsAccess,
    pub name: WorkerName,
    pub slots: NonZeroU16,
    pub lang: Lang,
    /// Gets each thing that happens, or that goes wrong while the rest goes on.
    pub on_event: &'a dyn Fn(Result<Phrase>),
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum WorkerPhase {
    Working,
    /// It takes nothing more.
    Finishing,
    /// It ends what it runs.
    Stopping,
}

pub struct WorkerDaemon<'a> {
    pub config: WorkerConfig<'a>,
    pub server: NatsConnection,
    pub running: watch::Sender<Vec<RequestId>>,
    phase: watch::Sender<WorkerPhase>,
    queue: SubjectToken,
    last_error: RefCell<Option<Error>>,
}

/// Returns after a signal: the first lets the running attempts finish, and the second ends them.
pub fn run_remote_worker(post: WorkerConfig) -> Result<()> {
    remove_stale_dirs(post.home);
    server::new_runtime()?.block_on(async {
        let server = NatsConnection::connect(&post.access, CONNECT_TIMEOUT).await?;
        let listen = |kind| signal(kind).at(post.home.root());
        let (mut terminated, mut interrupted) = (
            listen(SignalKind::terminate())?,
            listen(SignalKind::interrupt())?,
        );
        let (queue, phase) = (
            SubjectToken::for_queue(&post.runner.name),
            watch::Sender::new(WorkerPhase::Working),
        );
        let hand = WorkerDaemon {
            config: post,
            server,
            queue,
            phase,
            running: watch::Sender::default(),
            last_error: RefCell::default(),
        };
        hand.consumer().await?;
        let WorkerConfig {
            name,
            runner: served,
            slots,
            on_event: tell,
            ..
        } = &hand.config;
        tell(Ok(say!(
            "worker.ready",
            name = name,
            runner = &served.name,
            server = &hand.server.address,
            n = slots
        )));
        let signals = async {
            for phase in [WorkerPhase::Finishing, WorkerPhase::Stopping] {
                tokio::select! { _ = terminated.recv() => {}, _ = interrupted.recv() => {} }
                hand.phase.send_replace(phase);
                let count = hand.running.borrow().len();
                (phase == WorkerPhase::Finishing && count > 0)
                    .then(|| tell(Ok(say!("worker.finishing", n = count))));
            }
            // What is running has this long to tell the hub how it ended.
            sleep(2 * REQUEST_TIMEOUT).await;
        };
        tokio::select! {
            _ = join_all((0..slots.get()).map(|_| hand.run_slot())) => {}
            () = signals => {}
            () = hand.heartbeat_loop() => {}
        }
        hand.running.send_replace(Vec::new());
        let _ = hand.send_heartbeat().await;
        Ok(())
    })
}

fn remove_stale_dirs(home: &Workspace) {
    for entry in fs::read_dir(home.abs(WORKER_ATTEMPTS_DIR))
        .into_iter()
        .flatten()
        .flatten()
    {
        let age = entry
            .metadata()
            .and_then(|folder| folder.modified())
            .ok()
            .and_then(|at| at.elapsed().ok());
        if age > Some(STALE_DIR_AGE) && lock::is_unlocked(&entry.path()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

impl WorkerDaemon<'_> {
    pub async fn wait_for_phase(&self, phase: WorkerPhase) {
        let _ = self.phase.subscribe().wait_for(|now| *now >= phase).await;
    }

    /// Tries until the server has done it.
    pub async fn retry_until_ok<T>(&self, call: impl AsyncFn() -> Result<T>) -> T {
        loop {
            match call().await {
                Ok(done) => return done,
                Err(error) => self.report_first_error(error),
            }
            self.server.recover().await;
        }
    }

    fn report_first_error(&self, error: Error) {
        if self.last_error.replace(Some(error.clone())).is_none() {
            (self.config.on_event)(Err(error));
        }
    }

    async fn consumer(&self) -> Result<PullConsumer> {
        let (name, filter_subject) = (self.queue.to_string(), subject::offer(&self.queue, &"*"));
        let config = pull::Config {
            durable_name: Some(name.clone()),
            filter_subject,
            ack_wait: REQUEST_TIMEOUT,
            ..Default::default()
        };
        self.server
            .await_call(
                self.server
                    .stream(NatsStream::Offers)
                    .await?
                    .get_or_create_consumer(&name, config),
            )
            .await
    }

    async fn next_offer(&self) -> Message {
        loop {
            let consumer = self.retry_until_ok(async || self.consumer().await).await;
            let pulled = async {
                consumer
                    .batch()
                    .max_messages(1)
                    .expires(PULL_TIMEOUT)
                    .messages()
                    .await
                    .ok()?
                    .next()
                    .await?
                    .ok()
            };
            if let Ok(Some(offer)) = timeout(PULL_TIMEOUT + PULL_TIMEOUT / 2, pulled).await {
                return offer;
            }
            sleep(Duration::from_millis(10)).await;
        }
    }

    async fn run_slot(&self) {
        loop {
            let offer = tokio::select! {
                biased;
                () = self.wait_for_phase(WorkerPhase::Finishing) => return,
                offer = self.next_offer() => offer,
            };
            if let Err(error) = take_offer(self, offer).await {
                (self.config.on_event)(Err(error));
            }
        }
    }

    async fn send_heartbeat(&self) -> Result<()> {
        let WorkerConfig { name, slots, .. } = &self.config;
        let slots = if *self.phase.borrow() == WorkerPhase::Working {
            slots.get()
        } else {
            0
        };
        let beat = Heartbeat {
            name: name.clone(),
            slots,
            running: self.running.borrow().clone(),
        };
        let beat = serde_json::to_vec(&beat).unwrap_or_default();
        self.server
            .publish_to_stream(
                subject::worker(&self.queue, &SubjectToken::hashed(name)),
                beat,
            )
            .await
            .map(drop)
    }

    async fn heartbeat_loop(&self) {
        let mut changes = self.running.subscribe();
        loop {
            self.retry_until_ok(async || self.send_heartbeat().await)
                .await;
            if self.last_error.take().is_some() {
                (self.config.on_event)(Ok(say!("worker.back", server = &self.server.address)));
            }
            sleep(HEARTBEAT_INTERVAL / 8).await;
            let _ = timeout(
                HEARTBEAT_INTERVAL - HEARTBEAT_INTERVAL / 8,
                changes.changed(),
            )
            .await;
        }
    }
}
