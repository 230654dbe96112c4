//! The console's event loop, and all of its I/O.
//!
//! [`run`] starts the threads and then loops. It passes each event to `App::update` as a message,
//! carries out the effects that come back, and draws a frame.
//!
//! - Events come from the engine's thread, from the keyboard and mouse (`keys`), from `signals`,
//!   from the thread that reads the detail (`loader`), and from the threads that run `jobs`.
//! - `terminal` sets the terminal's modes and writes the frames, and `clipboard` helps it to copy.
//! - `editor` lends the terminal to the operator's editor.

pub mod attempt;
mod clipboard;
mod complete;
mod editor;
mod jobs;
mod keys;
mod loader;
mod signals;
mod terminal;

use std::io;
use std::path::Path;
use std::sync::mpsc::Sender;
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
use signals::{CaughtSignal, SignalListener, SuspendScope};
use terminal::TerminalDisplay;

/// A frame waits this long for the detail that is being read, so that it does not flicker.
const MAX_FRAME_DELAY: Duration = Duration::from_millis(20);
/// After so many events a frame is drawn, however many more are waiting.
const MAX_EVENTS_PER_FRAME: usize = 256;
/// Errors of the terminal are reported at this path.
const TERMINAL_PATH: &str = "/dev/tty";

enum LoopEvent {
    Message(AppMessage),
    Terminal(event::Event),
    /// The terminal has gone away.
    HungUp,
}

/// Sends events from another thread to the loop. An event is dropped if the loop has ended.
#[derive(Clone)]
struct EventSender(UnboundedSender<LoopEvent>);

impl EventSender {
    fn send(&self, message: AppMessage) {
        self.send_event(LoopEvent::Message(message));
    }

    fn send_event(&self, event: LoopEvent) {
        let _ = self.0.send(event);
    }
}

struct EventLoop {
    app: App,
    ctx: Context,
    /// The command line of the operator's editor.
    editor: String,
    bell_enabled: bool,
    sender: EventSender,
    events: UnboundedReceiver<LoopEvent>,
    engine: Sender<EngineEvent>,
    signals: SignalListener,
    terminal: TerminalDisplay,
    /// This is `None` while another program has the terminal.
    input_thread: Option<InputThread>,
    loader: DetailLoader,
    jobs: JobThreads,
    /// When a frame was first delayed for something that is still being read.
    loading_since: Option<Instant>,
    closing: bool,
}

/// Runs the console until the operator quits, a signal ends it or the terminal goes away.
pub fn run(app: App, ctx: Context, personal: &UserSettings, editor: String) -> Result<()> {
    let terminal_path = Path::new(TERMINAL_PATH);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .at(terminal_path)?;
    runtime.block_on(async {
        let mut event_loop = EventLoop::start(app, ctx, personal, editor).at(terminal_path)?;
        let loop_result = event_loop.run_until_closed().await.at(terminal_path);
        event_loop.close()?;
        loop_result
    })
}

/// Runs the engine on a thread of its own, and returns the sender for its events.
fn start_engine(ctx: &Context, mode: EngineMode, sender: EventSender) -> Sender<EngineEvent> {
    let mut engine = Engine::new(ctx.clone(), mode);
    let engine_sender = engine.sender();
    std::thread::spawn(move || {
        while let Some(update) = engine.run_once() {
            let has_news = !update.changed.is_empty()
                || update.status.is_some()
                || !update.failures.is_empty();
            if has_news {
                sender.send(AppMessage::EngineUpdate(update));
            }
        }
    });
    engine_sender
}

impl EventLoop {
    /// Takes over the terminal, and starts the input thread and the engine.
    fn start(app: App, ctx: Context, personal: &UserSettings, editor: String) -> io::Result<Self> {
        let (sender, events) = unbounded_channel();
        let sender = EventSender(sender);
        let signals = SignalListener::new()?;
        let terminal = TerminalDisplay::open(personal.mouse)?;
        let input_thread = InputThread::start(sender.clone())?;

        let mode = if app.trusted {
            app.requested_mode
        } else {
            app.requested_mode.min(EngineMode::ApplyOwnDecisions)
        };
        let engine = start_engine(&ctx, mode, sender.clone());
        let jobs = JobThreads::new(sender.clone(), engine.clone(), app.requested_mode);

        Ok(Self {
            app,
            ctx,
            editor,
            bell_enabled: personal.bell,
            sender,
            events,
            engine,
            signals,
            terminal,
            input_thread: Some(input_thread),
            loader: DetailLoader::default(),
            jobs,
            loading_since: None,
            closing: false,
        })
    }

    async fn run_until_closed(&mut self) -> io::Result<()> {
        self.resize().await?;
        while !self.closing {
            let wake_at = self.draw_or_delay_frame()?;
            tokio::select! {
                Some(event) = self.events.recv() => self.handle_events(event).await?,
                signal = self.signals.next() => self.handle_signal(signal).await?,
                () = sleep_until(wake_at) => self.update(AppMessage::Tick).await?,
            }
        }
        Ok(())
    }

    /// Draws a frame, unless loading began less than [`MAX_FRAME_DELAY`] ago. Returns when the loop
    /// must wake if no event arrives.
    fn draw_or_delay_frame(&mut self) -> io::Result<Instant> {
        if self.app.is_loading() || !self.app.queue_loaded {
            let loading_since = *self.loading_since.get_or_insert_with(Instant::now);
            let deadline = loading_since + MAX_FRAME_DELAY;
            if deadline > Instant::now() {
                return Ok(deadline);
            }
        } else {
            self.loading_since = None;
        }
        self.terminal.draw(&self.app)?;
        Ok(Instant::now() + self.app.time_to_next_tick())
    }

    async fn handle_signal(&mut self, signal: CaughtSignal) -> io::Result<()> {
        match signal {
            CaughtSignal::Terminate | CaughtSignal::Interrupt => self.closing = true,
            CaughtSignal::Resize => self.resize().await?,
            CaughtSignal::Suspend => {
                self.suspend(SuspendScope::ThisProcess)?;
                self.resize().await?;
            }
        }
        Ok(())
    }

    /// Handles `first` and the events that are already waiting, so that they share one frame.
    async fn handle_events(&mut self, first: LoopEvent) -> io::Result<()> {
        let mut batch = vec![first];
        while batch.len() <= MAX_EVENTS_PER_FRAME
            && let Ok(event) = self.events.try_recv()
        {
            batch.push(event);
        }

        for event in batch {
            match event {
                LoopEvent::Message(message) => self.update(message).await?,
                LoopEvent::Terminal(event) => {
                    if let Some(input) = self.to_user_input(event)
                        && !self.closing
                    {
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
                // A test uses this to check that a panic restores the terminal.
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

    async fn resize(&mut self) -> io::Result<()> {
        let size = self.terminal.refresh_size()?;
        self.update(AppMessage::Resized(size)).await
    }

    /// Passes a message to the state, and carries out the effects that it returns.
    async fn update(&mut self, message: AppMessage) -> io::Result<()> {
        let effects = self.app.update(message, Timestamp::now());
        self.ctx.config = self.app.board.engine_status.config.clone();
        for effect in effects {
            self.apply_effect(effect).await?;
        }
        Ok(())
    }

    async fn apply_effect(&mut self, effect: AppEffect) -> io::Result<()> {
        match effect {
            AppEffect::LoadDetail(query) => self.loader.set_query(query, &self.ctx, &self.sender),
            AppEffect::RunJob(job) => self.jobs.start(job, &self.ctx),
            AppEffect::RingBell if self.bell_enabled => self.terminal.ring_bell()?,
            AppEffect::RingBell => {}
            AppEffect::SetTitle(title) => self.terminal.set_title(title)?,
            AppEffect::CopyToClipboard(text) => self.terminal.copy_to_clipboard(&text)?,
            AppEffect::EditNote(text) => self.edit_note(&text).await?,
            AppEffect::EditFile(loaded, file, text) => {
                self.edit_file(&loaded, &file, &text).await?
            }
            AppEffect::EditContract(submission) => self.edit_contract(&submission).await?,
            AppEffect::OpenInEditor(path, line) => self.open_in_editor(&path, line).await?,
            AppEffect::Rescan => self.request_rescan(),
            AppEffect::Refresh => {
                self.request_rescan();
                self.request_full_redraw()?;
            }
            AppEffect::Suspend => self.suspend(SuspendScope::ProcessGroup)?,
            AppEffect::LoadOlder(wanted) => {
                let _ = self.engine.send(EngineEvent::LoadOlder(wanted));
            }
            AppEffect::Quit => self.closing = true,
        }
        Ok(())
    }

    fn request_rescan(&self) {
        let _ = self.engine.send(EngineEvent::Rescan);
    }

    fn request_full_redraw(&mut self) -> io::Result<()> {
        let size = self.terminal.refresh_size()?;
        self.sender.send(AppMessage::Resized(size));
        Ok(())
    }

    /// Gives the terminal to another program, which then gets every key.
    fn release_terminal(&mut self) {
        if let Some(input_thread) = self.input_thread.take() {
            input_thread.stop();
        }
        self.terminal.leave();
    }

    fn reclaim_terminal(&mut self) -> io::Result<()> {
        self.terminal.enter()?;
        self.input_thread = Some(InputThread::start(self.sender.clone())?);
        self.request_full_redraw()
    }

    fn suspend(&mut self, scope: SuspendScope) -> io::Result<()> {
        self.release_terminal();
        signals::suspend_process(scope);
        self.reclaim_terminal()
    }

    /// Restores the terminal, waits for the jobs, and stops the engine. Decisions that are still in
    /// their undo window then take effect, because nobody is left to undo them.
    fn close(mut self) -> Result<()> {
        drop(self.input_thread);
        drop(self.terminal);
        self.jobs.join_all();
        let _ = self.engine.send(EngineEvent::Stop);

        // The last jobs may have recorded decisions that the state has not heard of.
        while let Ok(event) = self.events.try_recv() {
            if let LoopEvent::Message(message @ AppMessage::DecisionsRecorded(_)) = event {
                self.app.update(message, Timestamp::now());
            }
        }
        apply_remaining_decisions(&self.app, &self.ctx)
    }
}

/// Tries to apply every decision of this console that has not taken effect, and returns the first
/// error.
fn apply_remaining_decisions(app: &App, ctx: &Context) -> Result<()> {
    let mut result = Ok(());
    for decision in app.unapplied_decisions() {
        if let Err(error) = apply_due_decisions(ctx, &decision.item.attempt, Timestamp::MAX)
            && result.is_ok()
        {
            result = Err(error);
        }
    }
    result
}
