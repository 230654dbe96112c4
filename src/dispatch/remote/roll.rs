//! Which workers there are, going by their heartbeats.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::runtime::Runtime;

use super::server::{self, Access, Server, Shelf, subject};
use crate::dispatch::runner::Served;
use crate::model::error::Result;
use crate::model::remote::{Crew, Heartbeat, Tag, Worker};

const MOST_WORKERS: usize = 1000;

/// It keeps its connections from one call to the next.
#[derive(Default)]
pub struct Roll {
    servers: Vec<(Access, Server)>,
    runtime: Option<Runtime>,
}

impl Roll {
    /// None for a runner on this machine.
    pub fn crew(&mut self, served: &Served) -> Option<Crew> {
        let access = Access::of(served)?;
        let queue = served.settings.remote_runner.as_ref().unwrap_or(&served.name).clone();
        let workers = self.workers(&access, &Tag::of_queue(&queue)).map_err(|error| error.cause);
        Some(Crew { runner: served.name.clone(), server: access.address, queue, workers })
    }

    fn workers(&mut self, access: &Access, queue: &Tag) -> Result<Vec<Worker>> {
        let runtime = self.runtime.take().map_or_else(server::runtime, Ok)?;
        self.runtime.insert(runtime).block_on(async {
            let kept = self.servers.iter().position(|(known, _)| known == access).map(|at| self.servers.remove(at).1);
            let again = match &kept {
                Some(server) => {
                    tokio::time::timeout(Duration::from_secs(1), listed(server, queue)).await.ok().and_then(Result::ok)
                }
                None => None,
            };
            let (server, workers) = match kept.zip(again) {
                Some(found) => found,
                None => {
                    let server = Server::connect(access, Duration::ZERO).await?;
                    let workers = listed(&server, queue).await?;
                    (server, workers)
                }
            };
            self.servers.push((access.clone(), server));
            Ok(workers)
        })
    }
}

async fn listed(server: &Server, queue: &Tag) -> Result<Vec<Worker>> {
    let tick = server.store(subject::CLOCK.into(), Vec::new()).await?;
    let clock = server.next(Shelf::Workers, subject::CLOCK, tick).await?.map(|tick| tick.time);
    let (mut workers, mut from, now) = (Vec::<Worker>::new(), 1, Timestamp::now());
    for _ in 0..MOST_WORKERS {
        let Some(message) = server.next(Shelf::Workers, &subject::worker(queue, &"*"), from).await? else { break };
        from = message.sequence + 1;
        let Ok(beat) = serde_json::from_slice::<Heartbeat>(&message.payload) else { continue };
        let age = clock.map_or(0, |clock| (clock - message.time).whole_seconds().max(0));
        workers.retain(|worker| worker.beat.name != beat.name);
        let has_left = beat.slots == 0 && beat.running.is_empty();
        workers.extend((!has_left).then(|| Worker::heard(beat, SignedDuration::from_secs(age), now)));
    }
    workers.sort_by(|a, b| a.beat.name.cmp(&b.beat.name));
    Ok(workers)
}
