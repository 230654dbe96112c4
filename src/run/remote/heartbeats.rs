//! Which workers there are, going by their heartbeats.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::runtime::Runtime;

use super::protocol::{Heartbeat, WorkerPool, WorkerPresence};
use super::server::{self, NatsAccess, NatsConnection, NatsStream, subject};
use crate::base::error::Result;
use crate::queue::worker_grant::SubjectToken;
use crate::workspace::runner_choice::ResolvedRunner;

const MOST_WORKERS: usize = 1000;

/// It keeps its connections from one call to the next.
#[derive(Default)]
pub struct Heartbeats {
    servers: Vec<(NatsAccess, NatsConnection)>,
    runtime: Option<Runtime>,
}

impl Heartbeats {
    /// None for a runner on this machine.
    pub fn worker_pool(&mut self, served: &ResolvedRunner) -> Option<WorkerPool> {
        let access = NatsAccess::for_runner(served)?;
        let queue = served
            .settings
            .remote_runner
            .as_ref()
            .unwrap_or(&served.name)
            .clone();
        let workers = self
            .fetch_workers(&access, &SubjectToken::for_queue(&queue))
            .map_err(|error| error.cause);
        Some(WorkerPool {
            runner: served.name.clone(),
            server: access.address,
            queue,
            workers,
        })
    }

    fn fetch_workers(
        &mut self,
        access: &NatsAccess,
        queue: &SubjectToken,
    ) -> Result<Vec<WorkerPresence>> {
        let runtime = self.runtime.take().map_or_else(server::new_runtime, Ok)?;
        self.runtime.insert(runtime).block_on(async {
            let kept = self
                .servers
                .iter()
                .position(|(known, _)| known == access)
                .map(|at| self.servers.remove(at).1);
            let again = match &kept {
                Some(server) => {
                    tokio::time::timeout(Duration::from_secs(1), list_workers(server, queue))
                        .await
                        .ok()
                        .and_then(Result::ok)
                }
                None => None,
            };
            let (server, workers) = match kept.zip(again) {
                Some(found) => found,
                None => {
                    let server = NatsConnection::connect(access, Duration::ZERO).await?;
                    let workers = list_workers(&server, queue).await?;
                    (server, workers)
                }
            };
            self.servers.push((access.clone(), server));
            Ok(workers)
        })
    }
}

async fn list_workers(
    server: &NatsConnection,
    queue: &SubjectToken,
) -> Result<Vec<WorkerPresence>> {
    let tick = server
        .publish_to_stream(subject::CLOCK.into(), Vec::new())
        .await?;
    let clock = server
        .next_message(NatsStream::Workers, subject::CLOCK, tick)
        .await?
        .map(|tick| tick.time);
    let (mut workers, mut from, now) = (Vec::<WorkerPresence>::new(), 1, Timestamp::now());
    for _ in 0..MOST_WORKERS {
        let Some(message) = server
            .next_message(NatsStream::Workers, &subject::worker(queue, &"*"), from)
            .await?
        else {
            break;
        };
        from = message.sequence + 1;
        let Ok(beat) = serde_json::from_slice::<Heartbeat>(&message.payload) else {
            continue;
        };
        let age = clock.map_or(0, |clock| (clock - message.time).whole_seconds().max(0));
        workers.retain(|worker| worker.beat.name != beat.name);
        let has_left = beat.slots == 0 && beat.running.is_empty();
        workers
            .extend((!has_left).then(|| {
                WorkerPresence::from_heartbeat(beat, SignedDuration::from_secs(age), now)
            }));
    }
    workers.sort_by(|a, b| a.beat.name.cmp(&b.beat.name));
    Ok(workers)
}
