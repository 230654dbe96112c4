//! Lists the remote workers, going by their heartbeats.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::runtime::Runtime;
use tokio::time::timeout;

use super::access::NatsAccess;
use super::protocol::{Heartbeat, WorkerPool, WorkerPresence};
use super::server::{self, NatsConnection};
use super::streams::{NatsStream, subject};
use crate::base::error::Result;
use crate::queue::worker_grant::SubjectToken;
use crate::workspace::runner_choice::ResolvedRunner;

const MAX_WORKERS: usize = 1000;
/// A connection from an earlier call that takes longer to reply is replaced.
const REUSE_TIMEOUT: Duration = Duration::from_secs(1);

/// Reads heartbeats, and keeps its connections from one call to the next.
#[derive(Default)]
pub struct Heartbeats {
    connections: Vec<(NatsAccess, NatsConnection)>,
    runtime: Option<Runtime>,
}

impl Heartbeats {
    /// Returns `None` for a runner on this machine.
    pub fn worker_pool(&mut self, runner: &ResolvedRunner) -> Option<WorkerPool> {
        let access = NatsAccess::for_runner(runner)?;
        let queue = runner.remote_queue();
        let workers = self.fetch_workers(&access, &SubjectToken::for_queue(queue));
        Some(WorkerPool {
            runner: runner.name.clone(),
            queue: queue.clone(),
            server: access.address,
            workers: workers.map_err(|error| error.cause),
        })
    }

    fn fetch_workers(
        &mut self,
        access: &NatsAccess,
        queue: &SubjectToken,
    ) -> Result<Vec<WorkerPresence>> {
        let runtime = match self.runtime.take() {
            Some(runtime) => runtime,
            None => server::new_runtime()?,
        };
        let workers = runtime.block_on(self.connect_and_list(access, queue));
        self.runtime = Some(runtime);
        workers
    }

    async fn connect_and_list(
        &mut self,
        access: &NatsAccess,
        queue: &SubjectToken,
    ) -> Result<Vec<WorkerPresence>> {
        let known = self.connections.iter().position(|(key, _)| key == access);
        if let Some(index) = known {
            let (_, server) = &self.connections[index];
            if let Ok(Ok(workers)) = timeout(REUSE_TIMEOUT, list_workers(server, queue)).await {
                return Ok(workers);
            }
            self.connections.remove(index);
        }

        let server = NatsConnection::connect(access, Duration::ZERO).await?;
        let workers = list_workers(&server, queue).await?;
        self.connections.push((access.clone(), server));
        Ok(workers)
    }
}

async fn list_workers(
    server: &NatsConnection,
    queue: &SubjectToken,
) -> Result<Vec<WorkerPresence>> {
    // The server stamps each message, so a new one shows the time by its clock.
    let clock_sequence = server
        .publish_to_stream(subject::CLOCK.into(), Vec::new())
        .await?;
    let clock_message = server
        .next_message(NatsStream::Workers, subject::CLOCK, clock_sequence)
        .await?;
    let now = Timestamp::now();

    let any_worker = subject::worker(queue, &"*");
    let mut workers: Vec<WorkerPresence> = Vec::new();
    let mut next_sequence = 1;
    for _ in 0..MAX_WORKERS {
        let message = server.next_message(NatsStream::Workers, &any_worker, next_sequence);
        let Some(message) = message.await? else {
            break;
        };
        next_sequence = message.sequence + 1;
        let Ok(heartbeat) = serde_json::from_slice::<Heartbeat>(&message.payload) else {
            continue;
        };

        // A worker that sends a heartbeat while the list is read comes up twice.
        workers.retain(|worker| worker.beat.name != heartbeat.name);
        let has_left = heartbeat.slots == 0 && heartbeat.running.is_empty();
        if has_left {
            continue;
        }
        let age_seconds = match &clock_message {
            Some(clock) => (clock.time - message.time).whole_seconds().max(0),
            None => 0,
        };
        let age = SignedDuration::from_secs(age_seconds);
        workers.push(WorkerPresence::from_heartbeat(heartbeat, age, now));
    }
    workers.sort_by(|a, b| a.beat.name.cmp(&b.beat.name));
    Ok(workers)
}
