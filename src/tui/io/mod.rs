//! The console's loop: events in, effects out, and a frame whenever the picture has changed.

mod clipboard;
mod editor;
mod jobs;
mod keys;
mod loader;
mod screen;
mod signals;

use std::path::Path;
use std::time::Duration;

use crossterm::event::{self, MouseButton, MouseEventKind};
use jiff::Timestamp;
use ratatui::layout::Position;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{Instant, sleep_until};

use self::jobs::Jobs;
use self::keys::Keys;
use self::loader::Loader;
use self::screen::Screen;
use self::signals::{Caught, Signals};
use super::message::{Effect, Input, Message};
use super::state::App;
use crate::model::error::{At, Result};
use crate::ops::Ops;
use crate::ops::live::{Live, Power, Signal};
use crate::store::personal::Personal;

/// A frame waits this long for the detail that is being read, so that it does not flicker.
const PATIENCE: Duration = Duration::from_millis(20);
/// After so many events a frame is drawn, however many more are waiting.
const MOST_EVENTS: usize = 256;
const TERMINAL: &str = "/dev/tty";

enum Event {
    Message(Message),
    Terminal(event::Event),
    HungUp,
}

/// How a thread reaches the loop.
#[derive(Clone)]
struct Post(UnboundedSender<Event>);

impl Post {
    fn send(&self, message: Message) {
        let _ = self.0.send(Event::Message(message));
    }
}

struct Console {
    app: App,
    ops: Ops,
    editor: String,
    bell: bool,
    post: Post,
    events: UnboundedReceiver<Event>,
    engine: std::sync::mpsc::Sender<Signal>,
    signals: Signals,
    screen: Screen,
    keys: Option<Keys>,
    loader: Loader,
    jobs: Jobs,
    closing: bool,
}

pub fn run(app: App, ops: Ops, personal: &Personal, editor: String) -> Result<()> {
    let terminal = Path::new(TERMINAL);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().at(terminal)?;
    runtime.block_on(async {
        let (sender, events) = unbounded_channel();
        let (post, signals) = (Post(sender), Signals::new().at(terminal)?);
        let screen = Screen::open(personal.mouse).at(terminal)?;
        let keys = Some(Keys::start(post.clone()).at(terminal)?);
        let engine =
            start_engine(&ops, if app.trusted { app.wanted } else { app.wanted.min(Power::ApplyOwn) }, post.clone());
        let (loader, jobs) = (Loader::default(), Jobs::new(post.clone(), engine.clone(), app.wanted));
        let bell = personal.bell;
        let mut console = Console {
            app,
            ops,
            editor,
            bell,
            post,
            events,
            engine,
            signals,
            screen,
            keys,
            loader,
            jobs,
            closing: false,
        };
        let shown = console.turn().await.at(terminal);
        console.close().and(shown)
    })
}

fn start_engine(ops: &Ops, power: Power, post: Post) -> std::sync::mpsc::Sender<Signal> {
    let mut live = Live::new(ops.clone(), power);
    let sender = live.sender();
    std::thread::spawn(move || {
        while let Some(update) = live.turn() {
            if !update.changed.is_empty() || update.facts.is_some() || !update.failures.is_empty() {
                post.send(Message::Queue(update));
            }
        }
    });
    sender
}

impl Console {
    async fn turn(&mut self) -> std::io::Result<()> {
        self.resize().await?;
        let mut waiting_since = None;
        while !self.closing {
            let patience = (self.app.is_catching_up() || !self.app.ready)
                .then(|| *waiting_since.get_or_insert_with(Instant::now) + PATIENCE);
            let wake = match patience.filter(|until| *until > Instant::now()) {
                Some(until) => until,
                None => {
                    waiting_since = waiting_since.filter(|_| patience.is_some());
                    self.screen.draw(&self.app)?;
                    Instant::now() + self.app.next_tick()
                }
            };
            tokio::select! {
                Some(event) = self.events.recv() => self.take_events(event).await?,
                caught = self.signals.next() => match caught {
                    Caught::End | Caught::Interrupt => self.closing = true,
                    Caught::Resize => self.resize().await?,
                    Caught::Suspend => {
                        self.suspend(false)?;
                        self.resize().await?;
                    }
                },
                () = sleep_until(wake) => self.update(Message::Tick).await?,
            }
        }
        Ok(())
    }

    async fn take_events(&mut self, first: Event) -> std::io::Result<()> {
        let more = std::iter::from_fn(|| self.events.try_recv().ok()).take(MOST_EVENTS);
        for event in [first].into_iter().chain(more).collect::<Vec<_>>() {
            match event {
                Event::Message(message) => self.update(message).await?,
                Event::Terminal(event) => {
                    if let Some(input) = self.input(event).filter(|_| !self.closing) {
                        self.update(Message::Input(input)).await?;
                    }
                }
                Event::HungUp => self.closing = true,
            }
        }
        Ok(())
    }

    fn input(&self, event: event::Event) -> Option<Input> {
        match event {
            event::Event::Key(key) => {
                #[cfg(debug_assertions)]
                assert!(std::env::var_os("SOPHIE_TEST_PANIC").is_none(), "asked to panic");
                Some(Input::Key(key))
            }
            event::Event::Paste(text) => Some(Input::Paste(text)),
            event::Event::Mouse(mouse) => {
                let spot = self.screen.spot(Position::new(mouse.column, mouse.row));
                match mouse.kind {
                    MouseEventKind::Down(MouseButton::Left) => Some(Input::Click(spot)),
                    MouseEventKind::ScrollDown => Some(Input::Wheel(spot, 1)),
                    MouseEventKind::ScrollUp => Some(Input::Wheel(spot, -1)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    async fn resize(&mut self) -> std::io::Result<()> {
        let size = self.screen.measure()?;
        self.update(Message::Resized(size)).await
    }

    async fn update(&mut self, message: Message) -> std::io::Result<()> {
        let effects = self.app.update(message, Timestamp::now());
        self.ops.config = self.app.board.facts.config.clone();
        for effect in effects {
            match effect {
                Effect::Focus(focus) => self.loader.focus(focus, &self.ops, &self.post),
                Effect::Job(job) => self.jobs.start(job, &self.ops),
                Effect::Bell if self.bell => self.screen.ring()?,
                Effect::Bell => {}
                Effect::Title(title) => self.screen.name(title)?,
                Effect::Copy(text) => self.screen.copy(&text)?,
                Effect::EditNote(text) => self.edit_note(&text).await?,
                Effect::EditFile(reading, piece, text) => self.edit_file(reading, piece, &text).await?,
                Effect::EditContract(submission) => self.edit_contract(&submission).await?,
                Effect::View(path, line) => self.view(&path, line).await?,
                Effect::Refresh => {
                    let _ = self.engine.send(Signal::Rescan);
                    self.post.send(Message::Resized(self.screen.measure()?));
                }
                Effect::Suspend => self.suspend(true)?,
                Effect::Quit => self.closing = true,
            }
        }
        Ok(())
    }

    /// Gives the terminal to another program, which then gets every key.
    fn lend(&mut self) {
        self.keys.take().into_iter().for_each(Keys::stop);
        self.screen.leave();
    }

    fn reclaim(&mut self) -> std::io::Result<()> {
        self.screen.enter()?;
        self.keys = Some(Keys::start(self.post.clone())?);
        self.post.send(Message::Resized(self.screen.measure()?));
        Ok(())
    }

    fn suspend(&mut self, whole_job: bool) -> std::io::Result<()> {
        self.lend();
        signals::stop(whole_job);
        self.reclaim()
    }

    /// Decisions that are still in their undo window take effect now: nobody is left to undo them.
    fn close(self) -> Result<()> {
        let Self { mut app, ops, mut events, engine, screen, keys, jobs, .. } = self;
        drop((keys, screen));
        jobs.finish();
        let _ = engine.send(Signal::Stop);
        while let Ok(event) = events.try_recv() {
            if let Event::Message(Message::Decided(decided)) = event {
                app.update(Message::Decided(decided), Timestamp::now());
            }
        }
        let applied: Vec<_> =
            app.unapplied().map(|own| ops.advance(&own.item.attempt, Timestamp::MAX).map(drop)).collect();
        applied.into_iter().collect()
    }
}
