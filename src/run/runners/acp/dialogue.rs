//! The client's side of the protocol: the handshake, the session, and one turn after another.

use std::io;
use std::mem;
use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::{ConnectionTo, schema as acp};
use agent_client_protocol::{Agent, Client, Lines, on_receive_notification, on_receive_request};
use futures_util::{sink, stream};
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;
use tokio::sync::{mpsc, watch};
use tokio::time::sleep;

use super::ending::error_failure;
use super::permission::PermissionDesk;
use super::transcript::{Phase, SharedTranscript};
use crate::base::phrase::{Lang, Phrase, say};
use crate::queue::messages::with_messages;
use crate::queue::state::FailureCause;
use crate::run::runners::{Operator, RunnerFailure};

const WATCHDOG_INTERVAL: Duration = Duration::from_millis(200);

pub struct SessionPlan {
    pub prompt: String,
    pub prompt_lang: Lang,
    pub working_dir: PathBuf,
    pub other_dirs: Vec<PathBuf>,
    pub resume_session: Option<String>,
    pub mode: Option<String>,
    /// The mode for a runner that names none. An agent that lacks it stays in its own.
    pub usual_mode: Option<String>,
    pub model: Option<String>,
    pub stall_timeout: Duration,
}

pub struct AcpClient {
    pub plan: SessionPlan,
    pub desk: PermissionDesk,
    pub operator: Option<Operator>,
    pub transcript: SharedTranscript,
    pub stop: watch::Receiver<bool>,
    pub lang: Lang,
}

struct Session {
    id: acp::SessionId,
    modes: Option<acp::SessionModeState>,
    options: Option<Vec<acp::SessionConfigOption>>,
}

type Connection = ConnectionTo<Agent>;

impl AcpClient {
    /// Speaks to the agent until its work is over. Whatever comes of it is in the transcript.
    pub async fn run(self, stdin: ChildStdin, mut lines: mpsc::UnboundedReceiver<String>) {
        let outgoing = sink::unfold(stdin, async |mut stdin, line: String| {
            stdin.write_all(format!("{line}\n").as_bytes()).await?;
            Ok::<_, io::Error>(stdin)
        });
        let incoming =
            stream::poll_fn(move |context| lines.poll_recv(context).map(|line| line.map(Ok)));

        let transcript = self.transcript.clone();
        let on_update = async move |notification: acp::SessionNotification, _: Connection| {
            transcript.lock().on_update(notification.update);
            Ok(())
        };
        let desk = self.desk.clone();
        let client = Client
            .v1()
            .on_receive_notification(on_update, on_receive_notification!())
            .on_receive_request(
                async move |request: acp::RequestPermissionRequest,
                            responder,
                            connection: Connection| {
                    // The agent's updates go on arriving while a person decides.
                    let decision = desk.clone().decide(request);
                    connection.spawn(async move {
                        responder.respond(acp::RequestPermissionResponse::new(decision.await))
                    })
                },
                on_receive_request!(),
            );

        let ended = client.connect_with(
            Lines::new(outgoing, incoming),
            async |connection: Connection| {
                let result = tokio::select! {
                    result = self.converse(&connection) => result,
                    failure = self.watchdog() => Err(failure),
                };
                if let Err(failure) = result {
                    self.transcript.lock().fail(failure);
                }
                Ok(())
            },
        );
        // The agent's exit and its last words say more than a broken pipe does.
        if let Err(error) = ended.await {
            tracing::debug!(%error, "the connection to the agent broke");
        }
    }

    async fn watchdog(&self) -> RunnerFailure {
        loop {
            sleep(WATCHDOG_INTERVAL).await;
            if let Some(failure) = self
                .transcript
                .lock()
                .silence_failure(self.plan.stall_timeout)
            {
                return failure;
            }
        }
    }

    async fn converse(&self, connection: &Connection) -> Result<(), RunnerFailure> {
        let capabilities = self.shake_hands(connection).await?;
        let session = self.open_session(connection, &capabilities).await?;
        self.set_mode(connection, &session).await?;
        self.set_model(connection, &session).await?;

        let mut prompt = self.plan.prompt.clone();
        loop {
            self.take_turn(connection, &session.id, prompt).await?;
            let texts = self.texts_for_next_turn();
            if texts.is_empty() {
                return Ok(());
            }
            let lang = self.plan.prompt_lang;
            prompt = with_messages(&say!("acp.next_turn").text(lang), &texts, lang);
        }
    }

    async fn shake_hands(
        &self,
        connection: &Connection,
    ) -> Result<acp::AgentCapabilities, RunnerFailure> {
        // Sophie lends the agent no files and no terminal, so that all it does is in the sandbox. With
        // this key, the adapters report each command's output and exit.
        let meta = acp::Meta::from_iter([("terminal_output".to_owned(), true.into())]);
        let request = acp::InitializeRequest::new(ProtocolVersion::V1)
            .client_capabilities(acp::ClientCapabilities::new().meta(meta))
            .client_info(acp::Implementation::new(
                "sophie",
                env!("CARGO_PKG_VERSION"),
            ));
        let response = self.checked(connection.send_request(request).block_task().await)?;
        if response.protocol_version != ProtocolVersion::V1 {
            let version = response.protocol_version.to_string();
            return Err(self.setup_failure(&say!("acp.other_version", version = version)));
        }
        self.transcript.lock().phase = Phase::Opening;
        Ok(response.agent_capabilities)
    }

    async fn open_session(
        &self,
        connection: &Connection,
        capabilities: &acp::AgentCapabilities,
    ) -> Result<Session, RunnerFailure> {
        let mut other_dirs = Vec::new();
        if capabilities
            .session_capabilities
            .additional_directories
            .is_some()
        {
            other_dirs.clone_from(&self.plan.other_dirs);
        }
        let session = match &self.plan.resume_session {
            Some(id) => {
                self.reopen_session(connection, capabilities, id, other_dirs)
                    .await?
            }
            None => {
                let request = acp::NewSessionRequest::new(&self.plan.working_dir)
                    .additional_directories(other_dirs);
                let response = self.checked(connection.send_request(request).block_task().await)?;
                Session {
                    id: response.session_id,
                    modes: response.modes,
                    options: response.config_options,
                }
            }
        };

        let mut transcript = self.transcript.lock();
        transcript.add_log_line('·', &say!("log.session", id = session.id.to_string()));
        if capabilities.load_session || capabilities.session_capabilities.resume.is_some() {
            transcript.outcome.session_id = Some(session.id.to_string());
        }
        Ok(session)
    }

    async fn reopen_session(
        &self,
        connection: &Connection,
        capabilities: &acp::AgentCapabilities,
        id: &str,
        other_dirs: Vec<PathBuf>,
    ) -> Result<Session, RunnerFailure> {
        let id = acp::SessionId::new(id);
        let dir = &self.plan.working_dir;
        // Loading comes first, because the history that it repeats shows that the session is there.
        let reopened = if capabilities.load_session {
            let request =
                acp::LoadSessionRequest::new(id.clone(), dir).additional_directories(other_dirs);
            let response = connection.send_request(request).block_task().await;
            response.map(|response| (response.modes, response.config_options))
        } else {
            let request =
                acp::ResumeSessionRequest::new(id.clone(), dir).additional_directories(other_dirs);
            let response = connection.send_request(request).block_task().await;
            response.map(|response| (response.modes, response.config_options))
        };

        let is_empty = capabilities.load_session && !self.transcript.lock().has_replayed_history;
        let failure = match self.checked(reopened) {
            // Hermes answers with nothing at all for a session that it does not have.
            Ok((None, None)) if is_empty && self.transcript.lock().agent.hides_errors => {
                self.setup_failure(&say!("log.session_gone"))
            }
            Ok((modes, options)) => return Ok(Session { id, modes, options }),
            Err(failure) => failure,
        };
        let is_gone = matches!(
            failure.cause,
            FailureCause::ApiError | FailureCause::NoAnswer
        );
        self.transcript.lock().outcome.is_session_gone = is_gone;
        Err(failure)
    }

    async fn set_mode(
        &self,
        connection: &Connection,
        session: &Session,
    ) -> Result<(), RunnerFailure> {
        let modes = session
            .modes
            .iter()
            .flat_map(|modes| &modes.available_modes);
        let known: Vec<String> = modes.map(|mode| mode.id.to_string()).collect();
        let usual_mode = self
            .plan
            .usual_mode
            .as_ref()
            .filter(|mode| known.contains(mode));
        let Some(mode) = self.plan.mode.as_ref().or(usual_mode) else {
            return Ok(());
        };
        if !known.contains(mode) {
            return Err(self.setup_failure(&say!(
                "acp.no_mode",
                mode = mode,
                known = known.join(", ")
            )));
        }
        let request = acp::SetSessionModeRequest::new(session.id.clone(), mode.clone());
        self.checked(connection.send_request(request).block_task().await)?;
        Ok(())
    }

    async fn set_model(
        &self,
        connection: &Connection,
        session: &Session,
    ) -> Result<(), RunnerFailure> {
        let Some(model) = &self.plan.model else {
            return Ok(());
        };
        let mut options = session.options.iter().flatten();
        let Some(option) =
            options.find(|option| option.category == Some(acp::SessionConfigOptionCategory::Model))
        else {
            return Err(self.setup_failure(&say!("acp.no_model_choice")));
        };
        let value = acp::SessionConfigValueId::new(model.clone());
        let request =
            acp::SetSessionConfigOptionRequest::new(session.id.clone(), option.id.clone(), value);
        self.checked(connection.send_request(request).block_task().await)?;
        Ok(())
    }

    async fn take_turn(
        &self,
        connection: &Connection,
        session: &acp::SessionId,
        prompt: String,
    ) -> Result<(), RunnerFailure> {
        self.transcript.lock().begin_turn();
        let request = acp::PromptRequest::new(session.clone(), vec![prompt.into()]);
        let mut response = pin!(connection.send_request(request).block_task());
        let mut stop = self.stop.clone();
        let stopped = async { stop.wait_for(|is_stopped| *is_stopped).await.is_ok() };
        let response = tokio::select! {
            response = &mut response => response,
            true = stopped => {
                self.checked(connection.send_notification(acp::CancelNotification::new(session.clone())))?;
                response.await
            }
        };
        let response = self.checked(response)?;
        self.transcript.lock().end_turn(&response);
        Ok(())
    }

    /// Returns what the operator has said since the turn began, if another turn may follow.
    fn texts_for_next_turn(&self) -> Vec<String> {
        let mut transcript = self.transcript.lock();
        let failure = transcript.outcome.failure.as_ref();
        if *self.stop.borrow()
            || failure.is_some_and(|failure| failure.cause != FailureCause::Denied)
        {
            return Vec::new();
        }
        let mut texts = mem::take(&mut transcript.refusal_notes);
        if texts.is_empty() {
            texts.extend(self.operator.iter().flat_map(Operator::take_messages));
        }
        for text in &texts {
            transcript.add_log_line('»', &Phrase::verbatim(text));
        }
        texts
    }

    fn checked<T>(&self, result: agent_client_protocol::Result<T>) -> Result<T, RunnerFailure> {
        self.transcript.lock().note_sign_of_life();
        result.map_err(|error| error_failure(&error.into(), self.lang))
    }

    fn setup_failure(&self, message: &Phrase) -> RunnerFailure {
        RunnerFailure::new(FailureCause::NoAnswer, &message.text(self.lang))
    }
}
