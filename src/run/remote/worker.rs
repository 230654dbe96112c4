//! `sophie worker`: takes offers from one queue while it has a free slot, and sends heartbeats.

use std::cell::Cell;
use std::fs::{self, DirEntry};
use std::num::NonZeroU16;
use std::time::Duration;

use async_nats::jetstream::Message;
use async_nats::jetstream::consumer::{PullConsumer, pull};
use futures_util::StreamExt;
use futures_util::future::join_all;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::access::NatsAccess;
use super::protocol::{HEARTBEAT_INTERVAL, Heartbeat};
use super::server::{self, CONNECT_TIMEOUT, NatsConnection, REQUEST_TIMEOUT};
use super::streams::{NatsStream, subject};
use super::worker_attempt::take_offer;
use crate::base::error::{IoResultExt, Result};
use crate::base::id::{RequestId, WorkerName};
use crate::base::lock;
use crate::base::phrase::{Lang, Phrase, say};
use crate::queue::worker_grant::SubjectToken;
use crate::workspace::Workspace;
use crate::workspace::layout::WORKER_ATTEMPTS_DIR;
use crate::workspace::runner_choice::ResolvedRunner;

/// How long the server holds one request for an offer open.
const PULL_TIMEOUT: Duration = Duration::from_secs(2);
const PULL_PAUSE: Duration = Duration::from_millis(10);
/// A heartbeat goes out early when an attempt starts or ends, but no sooner than this after the
/// last.
const MIN_HEARTBEAT_GAP: Duration = Duration::from_millis(250);
/// How long the folder of an attempt is kept after its worker was killed.
const STALE_DIR_AGE: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct WorkerConfig<'a> {
    /// The worker's own workspace.
    pub home: &'a Workspace,
    pub runner: ResolvedRunner<'a>,
    pub access: NatsAccess,
    pub name: WorkerName,
    pub slots: NonZeroU16,
    pub lang: Lang,
    /// Gets each piece of news for the operator, and each error that the worker survives.
    pub on_event: &'a dyn Fn(Result<Phrase>),
}

/// Runs until a signal comes: the first lets the running attempts finish, and the second ends them.
pub fn run_remote_worker(config: WorkerConfig) -> Result<()> {
    remove_stale_dirs(config.home);
    server::new_runtime()?.block_on(async {
        let server = NatsConnection::connect(&config.access, CONNECT_TIMEOUT).await?;
        let daemon = WorkerDaemon {
            queue: SubjectToken::for_queue(&config.runner.name),
            config,
            server,
            running: watch::Sender::default(),
            phase: watch::Sender::new(WorkerPhase::Working),
            has_reported_outage: Cell::new(false),
        };
        daemon.run().await
    })
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum WorkerPhase {
    Working,
    /// The worker takes no more offers.
    Finishing,
    /// The worker stops the attempts that it runs.
    Stopping,
}

pub struct WorkerDaemon<'a> {
    pub config: WorkerConfig<'a>,
    pub server: NatsConnection,
    pub running: watch::Sender<Vec<RequestId>>,
    phase: watch::Sender<WorkerPhase>,
    queue: SubjectToken,
    /// The operator sees only the first error of each outage of the server.
    has_reported_outage: Cell<bool>,
}

impl WorkerDaemon<'_> {
    async fn run(&self) -> Result<()> {
        let config = &self.config;
        let mut signals = StopSignals {
            terminate: signal(SignalKind::terminate()).at(config.home.root())?,
            interrupt: signal(SignalKind::interrupt()).at(config.home.root())?,
        };
        self.offer_consumer().await?;
        self.announce(say!(
            "worker.ready",
            name = &config.name,
            runner = &config.runner.name,
            server = &self.server.address,
            n = config.slots
        ));

        let slots = (0..config.slots.get()).map(|_| self.run_slot());
        tokio::select! {
            _ = join_all(slots) => {}
            () = self.wind_down_on_signals(&mut signals) => {}
            () = self.heartbeat_loop() => {}
        }

        // A last heartbeat with no slots and no attempts takes the worker off the hub's list.
        self.running.send_replace(Vec::new());
        if let Err(error) = self.send_heartbeat().await {
            tracing::debug!(%error, "the last heartbeat was not sent");
        }
        Ok(())
    }

    pub fn announce(&self, news: Phrase) {
        (self.config.on_event)(Ok(news));
    }

    /// Returns once the worker is in this phase or a later one.
    pub async fn wait_for_phase(&self, phase: WorkerPhase) {
        let mut phases = self.phase.subscribe();
        let _ = phases.wait_for(|current| *current >= phase).await;
    }

    /// Repeats a call to the server until it succeeds.
    pub async fn retry_until_ok<T>(&self, call: impl AsyncFn() -> Result<T>) -> T {
        loop {
            let error = match call().await {
                Ok(value) => return value,
                Err(error) => error,
            };
            if !self.has_reported_outage.replace(true) {
                tracing::warn!(?error, "a call to the server failed, and will be repeated");
                (self.config.on_event)(Err(error));
            }
            self.server.recover().await;
        }
    }

    async fn wind_down_on_signals(&self, signals: &mut StopSignals) {
        signals.next().await;
        self.phase.send_replace(WorkerPhase::Finishing);
        let running_count = self.running.borrow().len();
        if running_count > 0 {
            self.announce(say!("worker.finishing", n = running_count));
        }

        signals.next().await;
        self.phase.send_replace(WorkerPhase::Stopping);
        // The attempts get this long to tell the hub how they ended.
        sleep(2 * REQUEST_TIMEOUT).await;
    }

    /// Takes one offer after another, until the worker is told to finish.
    async fn run_slot(&self) {
        loop {
            let offer = tokio::select! {
                biased;
                () = self.wait_for_phase(WorkerPhase::Finishing) => return,
                offer = self.next_offer() => offer,
            };
            if let Err(error) = take_offer(self, offer).await {
                tracing::warn!(?error, "an attempt failed on this worker");
                (self.config.on_event)(Err(error));
            }
        }
    }

    async fn next_offer(&self) -> Message {
        loop {
            let consumer = self
                .retry_until_ok(async || self.offer_consumer().await)
                .await;
            // The server ends the request itself, unless it has gone away.
            let pull = timeout(PULL_TIMEOUT + PULL_TIMEOUT / 2, pull_offer(&consumer));
            if let Ok(Some(offer)) = pull.await {
                return offer;
            }
            sleep(PULL_PAUSE).await;
        }
    }

    /// Returns the consumer that all the workers of this queue share.
    async fn offer_consumer(&self) -> Result<PullConsumer> {
        let name = self.queue.to_string();
        let config = pull::Config {
            durable_name: Some(name.clone()),
            filter_subject: subject::offer(&self.queue, &"*"),
            ack_wait: REQUEST_TIMEOUT,
            ..Default::default()
        };
        let offers = self.server.stream(NatsStream::Offers).await?;
        self.server
            .await_call(offers.get_or_create_consumer(&name, config))
            .await
    }

    async fn heartbeat_loop(&self) {
        let mut running = self.running.subscribe();
        loop {
            self.retry_until_ok(async || self.send_heartbeat().await)
                .await;
            if self.has_reported_outage.replace(false) {
                self.announce(say!("worker.back", server = &self.server.address));
            }
            sleep(MIN_HEARTBEAT_GAP).await;
            let _ = timeout(HEARTBEAT_INTERVAL - MIN_HEARTBEAT_GAP, running.changed()).await;
        }
    }

    async fn send_heartbeat(&self) -> Result<()> {
        let name = &self.config.name;
        let slots = match *self.phase.borrow() {
            WorkerPhase::Working => self.config.slots.get(),
            WorkerPhase::Finishing | WorkerPhase::Stopping => 0,
        };
        let heartbeat = Heartbeat {
            name: name.clone(),
            slots,
            running: self.running.borrow().clone(),
        };
        let payload = serde_json::to_vec(&heartbeat).unwrap_or_default();
        let subject = subject::worker(&self.queue, &SubjectToken::hashed(name));
        self.server.publish_to_stream(subject, payload).await?;
        Ok(())
    }
}

struct StopSignals {
    terminate: Signal,
    interrupt: Signal,
}

impl StopSignals {
    async fn next(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }
}

async fn pull_offer(consumer: &PullConsumer) -> Option<Message> {
    let request = consumer.batch().max_messages(1).expires(PULL_TIMEOUT);
    let mut offers = request.messages().await.ok()?;
    offers.next().await?.ok()
}

fn remove_stale_dirs(home: &Workspace) {
    let Ok(entries) = fs::read_dir(home.abs(WORKER_ATTEMPTS_DIR)) else {
        return;
    };
    for entry in entries.flatten() {
        let path = entry.path();
        let is_stale = age_of(&entry).is_some_and(|age| age > STALE_DIR_AGE);
        if is_stale
            && lock::is_unlocked(&path)
            && let Err(error) = fs::remove_dir_all(&path)
        {
            tracing::warn!(?path, %error, "an old attempt's folder was not removed");
        }
    }
}

fn age_of(entry: &DirEntry) -> Option<Duration> {
    entry.metadata().ok()?.modified().ok()?.elapsed().ok()
}
