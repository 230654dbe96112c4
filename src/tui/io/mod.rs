//! The console's loop: events in, effects out, and a frame whenever the picture has changed.

mod clipboard;
mod editor;
mod jobs;
mod keys;
mod loader;
mod signals;
mod terminal;

use std::path::Path;
use std::time::Duration;

use crossterm::event::{self, MouseButton, MouseEventKind};
use jiff::Timestamp;
use ratatui::layout::Position;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{Instant, sleep_until};

use super::message::{AppEffect, AppMessage, UserInput};
use super::state::App;
use crate::base::error::{IoResultExt, Result};
use crate::decision::apply::apply_due_decisions;
use crate::engine::{Engine, EngineEvent, EngineMode};
use crate::queue::context::Context;
use crate::workspace::personal::UserSettings;
use jobs::JobThreads;
use keys::InputThread;
use loader::DetailLoader;
use signals::{CaughtSignal, SignalListener};
use terminal::TerminalDisplay;

/// A frame waits this long for the detail that is being read, so that it does not flicker.
const MAX_FRAME_DELAY: Duration = Duration::from_millis(20);
/// After so many events a frame is drawn, however many more are waiting.
const MAX_EVENTS_PER_FRAME: usize = 256;
const TERMINAL: &str = "/dev/tty";

enum LoopEvent {
    Message(AppMessage),
    Terminal(event::Event),
    HungUp,
}

/// How a thread reaches the loop.
#[derive(Clone)]
struct EventSender(UnboundedSender<LoopEvent>);

impl EventSender {
    fn send(&self, message: AppMessage) {
        let _ = self.0.send(LoopEvent::Message(message));
    }
}

struct EventLoop {
    app: App,
    ctx: Context,
    editor: String,
    bell: bool,
    sender: EventSender,
    events: UnboundedReceiver<LoopEvent>,
    engine: std::sync::mpsc::Sender<EngineEvent>,
    signals: SignalListener,
    terminal: TerminalDisplay,
    input_thread: Option<InputThread>,
    loader: DetailLoader,
    jobs: JobThreads,
    closing: bool,
}

pub fn run(app: App, ctx: Context, personal: &UserSettings, editor: String) -> Result<()> {
    let terminal = Path::new(TERMINAL);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .at(terminal)?;
    runtime.block_on(async {
        let (sender, events) = unbounded_channel();
        let (sender, signals) = (EventSender(sender), SignalListener::new().at(terminal)?);
        let screen = TerminalDisplay::open(personal.mouse).at(terminal)?;
        let keys = Some(InputThread::start(sender.clone()).at(terminal)?);
        let engine = start_engine(
            &ctx,
            if app.trusted {
                app.requested_mode
            } else {
                app.requested_mode.min(EngineMode::ApplyOwnDecisions)
            },
            sender.clone(),
        );
        let (loader, jobs) = (
            DetailLoader::default(),
            JobThreads::new(sender.clone(), engine.clone(), app.requested_mode),
        );
        let bell = personal.bell;
        let mut console = EventLoop {
            app,
            ctx,
            editor,
            bell,
            sender,
            events,
            engine,
            signals,
            terminal: screen,
            input_thread: keys,
            loader,
            jobs,
            closing: false,
        };
        let shown = console.run_until_closed().await.at(terminal);
        console.close().and(shown)
    })
}

fn start_engine(
    ctx: &Context,
    power: EngineMode,
    sender: EventSender,
) -> std::sync::mpsc::Sender<EngineEvent> {
    let mut live = Engine::new(ctx.clone(), power);
    let engine_sender = live.sender();
    std::thread::spawn(move || {
        while let Some(update) = live.run_once() {
            if !update.changed.is_empty() || update.status.is_some() || !update.failures.is_empty()
            {
                sender.send(AppMessage::EngineUpdate(update));
            }
        }
    });
    engine_sender
}

impl EventLoop {
    async fn run_until_closed(&mut self) -> std::io::Result<()> {
        self.resize().await?;
        let mut waiting_since = None;
        while !self.closing {
            let patience = (self.app.is_loading() || !self.app.queue_loaded)
                .then(|| *waiting_since.get_or_insert_with(Instant::now) + MAX_FRAME_DELAY);
            let wake = match patience.filter(|until| *until > Instant::now()) {
                Some(until) => until,
                None => {
                    waiting_since = waiting_since.filter(|_| patience.is_some());
                    self.terminal.draw(&self.app)?;
                    Instant::now() + self.app.time_to_next_tick()
                }
            };
            tokio::select! {
                Some(event) = self.events.recv() => self.handle_events(event).await?,
                caught = self.signals.next() => match caught {
                    CaughtSignal::Terminate | CaughtSignal::Interrupt => self.closing = true,
                    CaughtSignal::Resize => self.resize().await?,
                    CaughtSignal::Suspend => {
                        self.suspend(false)?;
                        self.resize().await?;
                    }
                },
                () = sleep_until(wake) => self.update(AppMessage::Tick).await?,
            }
        }
        Ok(())
    }

    async fn handle_events(&mut self, first: LoopEvent) -> std::io::Result<()> {
        let more = std::iter::from_fn(|| self.events.try_recv().ok()).take(MAX_EVENTS_PER_FRAME);
        for event in [first].into_iter().chain(more).collect::<Vec<_>>() {
            match event {
                LoopEvent::Message(message) => self.update(message).await?,
                LoopEvent::Terminal(event) => {
                    if let Some(input) = self.to_user_input(event).filter(|_| !self.closing) {
                        self.update(AppMessage::Input(input)).await?;
                    }
                }
                LoopEvent::HungUp => self.closing = true,
            }
        }
        Ok(())
    }

    fn to_user_input(&self, event: event::Event) -> Option<UserInput> {
        match event {
            event::Event::Key(key) => {
                #[cfg(test_hooks)]
                assert!(
                    std::env::var_os("SOPHIE_TEST_PANIC").is_none(),
                    "asked to panic"
                );
                Some(UserInput::Key(key))
            }
            event::Event::Paste(text) => Some(UserInput::Paste(text)),
            event::Event::Mouse(mouse) => {
                let target = self
                    .terminal
                    .hit_target_at(Position::new(mouse.column, mouse.row));
                match mouse.kind {
                    MouseEventKind::Down(MouseButton::Left) => Some(UserInput::Click(target)),
                    MouseEventKind::ScrollDown => Some(UserInput::Wheel(target, 1)),
                    MouseEventKind::ScrollUp => Some(UserInput::Wheel(target, -1)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    async fn resize(&mut self) -> std::io::Result<()> {
        let size = self.terminal.refresh_size()?;
        self.update(AppMessage::Resized(size)).await
    }

    async fn update(&mut self, message: AppMessage) -> std::io::Result<()> {
        let effects = self.app.update(message, Timestamp::now());
        self.ctx.config = self.app.board.engine_status.config.clone();
        for effect in effects {
            match effect {
                AppEffect::LoadDetail(query) => {
                    self.loader.set_query(query, &self.ctx, &self.sender)
                }
                AppEffect::RunJob(job) => self.jobs.start(job, &self.ctx),
                AppEffect::RingBell if self.bell => self.terminal.ring_bell()?,
                AppEffect::RingBell => {}
                AppEffect::SetTitle(title) => self.terminal.set_title(title)?,
                AppEffect::CopyToClipboard(text) => self.terminal.copy_to_clipboard(&text)?,
                AppEffect::EditNote(text) => self.edit_note(&text).await?,
                AppEffect::EditFile(loaded, file, text) => {
                    self.edit_file(loaded, file, &text).await?
                }
                AppEffect::EditContract(submission) => self.edit_contract(&submission).await?,
                AppEffect::OpenInEditor(path, line) => self.open_in_editor(&path, line).await?,
                AppEffect::Rescan => {
                    let _ = self.engine.send(EngineEvent::Rescan);
                }
                AppEffect::Refresh => {
                    let _ = self.engine.send(EngineEvent::Rescan);
                    self.sender
                        .send(AppMessage::Resized(self.terminal.refresh_size()?));
                }
                AppEffect::Suspend => self.suspend(true)?,
                AppEffect::Quit => self.closing = true,
            }
        }
        Ok(())
    }

    /// Gives the terminal to another program, which then gets every key.
    fn release_terminal(&mut self) {
        self.input_thread
            .take()
            .into_iter()
            .for_each(InputThread::stop);
        self.terminal.leave();
    }

    fn reclaim_terminal(&mut self) -> std::io::Result<()> {
        self.terminal.enter()?;
        self.input_thread = Some(InputThread::start(self.sender.clone())?);
        self.sender
            .send(AppMessage::Resized(self.terminal.refresh_size()?));
        Ok(())
    }

    fn suspend(&mut self, whole_job: bool) -> std::io::Result<()> {
        self.release_terminal();
        signals::suspend_process(whole_job);
        self.reclaim_terminal()
    }

    /// Decisions that are still in their undo window take effect now: nobody is left to undo them.
    fn close(self) -> Result<()> {
        let Self {
            mut app,
            ctx,
            mut events,
            engine,
            terminal: screen,
            input_thread: keys,
            jobs,
            ..
        } = self;
        drop((keys, screen));
        jobs.join_all();
        let _ = engine.send(EngineEvent::Stop);
        while let Ok(event) = events.try_recv() {
            if let LoopEvent::Message(AppMessage::DecisionsRecorded(decided)) = event {
                app.update(AppMessage::DecisionsRecorded(decided), Timestamp::now());
            }
        }
        let applied: Vec<_> = app
            .unapplied_decisions()
            .map(|own| apply_due_decisions(&ctx, &own.item.attempt, Timestamp::MAX).map(drop))
            .collect();
        applied.into_iter().collect()
    }
}
