//! Locks the slots that an attempt needs, and gives them and the attempt to a supervisor.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use tracing::{info, warn};

use super::scheduler::{RequiredSlots, SlotPool, StartOutcome};
use crate::base::error::{IoResultExt, Result};
use crate::base::id::{RequestId, RunnerName};
use crate::base::lock::FileLock;
use crate::base::phrase::Lang;
use crate::queue::attempt::Attempt;
use crate::run::handover::{Handover, SupervisorProcess, SupervisorState};
use crate::workspace::Workspace;

/// More supervisors than this are not kept waiting for an attempt.
const MAX_IDLE_SUPERVISORS: usize = 4;

/// A supervisor is done with an attempt.
pub struct SupervisionEnd {
    pub id: RequestId,
    /// None if the supervisor did its work, whatever became of the worker.
    pub error: Option<String>,
}

#[derive(Clone)]
pub struct SupervisorLauncher {
    lang: Lang,
    on_end: Arc<dyn Fn(SupervisionEnd) + Send + Sync>,
    idle: Arc<Mutex<Vec<SupervisorProcess>>>,
}

impl SupervisorLauncher {
    pub fn new(lang: Lang, on_end: impl Fn(SupervisionEnd) + Send + Sync + 'static) -> Self {
        Self {
            lang,
            on_end: Arc::new(on_end),
            idle: Arc::default(),
        }
    }

    /// Gives the attempt to a supervisor if each of its pools has a free slot.
    pub fn start(
        &self,
        workspace: &Workspace,
        attempt: &Attempt,
        slots: &RequiredSlots,
    ) -> StartOutcome {
        match self.lock_slots_and_launch(workspace, attempt, slots) {
            Ok(outcome) => outcome,
            Err(error) => {
                warn!(id = %attempt.id, %error, "could not start a supervisor");
                StartOutcome::Failed(error.cause.text(self.lang))
            }
        }
    }

    fn lock_slots_and_launch(
        &self,
        workspace: &Workspace,
        attempt: &Attempt,
        slots: &RequiredSlots,
    ) -> Result<StartOutcome> {
        let mut locks = Vec::new();
        for pool in [&slots.shared].into_iter().chain(&slots.extra) {
            match try_lock_slot(workspace, pool)? {
                Some(lock) => locks.push(lock),
                None => return Ok(StartOutcome::PoolFull(pool.id.clone())),
            }
        }
        self.launch(workspace, attempt, slots.fallback.as_ref(), locks)?;
        Ok(StartOutcome::Started)
    }

    /// Gives the attempt to a supervisor, and starts a thread that reports when that is done with it.
    pub fn launch(
        &self,
        workspace: &Workspace,
        attempt: &Attempt,
        fallback: Option<&RunnerName>,
        slots: Vec<FileLock>,
    ) -> Result<()> {
        let request = attempt.request_file.as_ref();
        let handover = Handover {
            request: request.map(|file| file.path()).unwrap_or_default(),
            fallback: fallback.cloned(),
            slots: slots.into_iter().map(Into::into).collect(),
        };
        let root = workspace.root();
        let supervisor = self.hand_over(workspace, &handover).at(root)?;
        info!(id = %attempt.id, pid = supervisor.pid(), "a supervisor has the attempt");

        let launcher = self.clone();
        let id = attempt.id.clone();
        thread::Builder::new()
            .spawn(move || launcher.wait_and_report(supervisor, id))
            .at(root)?;
        Ok(())
    }

    /// Returns the supervisor that took the attempt: an idle one, or else a new one.
    fn hand_over(
        &self,
        workspace: &Workspace,
        handover: &Handover,
    ) -> io::Result<SupervisorProcess> {
        while let Some(mut supervisor) = self.take_idle() {
            if supervisor.hand_over(handover).is_ok() {
                return Ok(supervisor);
            }
            supervisor.dismiss();
        }
        let mut supervisor = SupervisorProcess::spawn(workspace, self.lang)?;
        if let Err(error) = supervisor.hand_over(handover) {
            return Err(supervisor.dismiss().map_or(error, io::Error::other));
        }
        Ok(supervisor)
    }

    fn wait_and_report(&self, supervisor: SupervisorProcess, id: RequestId) {
        let mut error = None;
        match supervisor.wait() {
            SupervisorState::Ready(supervisor) => self.keep_or_dismiss(supervisor),
            SupervisorState::Exited => {}
            SupervisorState::Failed(message) => error = Some(message),
        }
        (self.on_end)(SupervisionEnd { id, error });
    }

    fn keep_or_dismiss(&self, supervisor: SupervisorProcess) {
        let mut idle = self.lock_idle();
        if idle.len() < MAX_IDLE_SUPERVISORS {
            idle.push(supervisor);
        } else {
            drop(idle);
            supervisor.dismiss();
        }
    }

    /// An idle supervisor that a signal has ended stays a zombie until this is called.
    pub fn reap_idle(&self) {
        self.lock_idle()
            .retain_mut(|supervisor| !supervisor.has_exited());
    }

    pub fn dismiss_idle(&self) {
        while let Some(supervisor) = self.take_idle() {
            supervisor.dismiss();
        }
    }

    fn take_idle(&self) -> Option<SupervisorProcess> {
        self.lock_idle().pop()
    }

    fn lock_idle(&self) -> MutexGuard<'_, Vec<SupervisorProcess>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn try_lock_slot(workspace: &Workspace, pool: &SlotPool) -> Result<Option<FileLock>> {
    workspace.try_lock_slot(&pool.id.lock_name(), pool.size.get())
}
