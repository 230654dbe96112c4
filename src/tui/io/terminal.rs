//! The terminal: its modes, which are put back on every way out, and the frames.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use crossterm::style::{Print, ResetColor};
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate, SetTitle,
};
use crossterm::{cursor, event, execute, queue};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Position, Rect, Size};
use unicode_width::UnicodeWidthStr;

use super::clipboard;
use crate::tui::message::HitTarget;
use crate::tui::state::App;
use crate::tui::view::{self, RenderedFrame};

const SAVE_TITLE: &str = "\x1b[22;0t";
const RESTORE_TITLE: &str = "\x1b[23;0t";

/// The panic hook cannot reach the [`TerminalDisplay`].
static ENTERED: AtomicBool = AtomicBool::new(false);

pub struct TerminalDisplay {
    out: CrosstermBackend<BufWriter<Stdout>>,
    mouse: bool,
    title: String,
    area: Rect,
    /// None when what the terminal shows is not known.
    last_frame: Option<RenderedFrame>,
}

impl TerminalDisplay {
    pub fn open(mouse: bool) -> io::Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore_terminal();
            report(panic);
            // With one of its threads dead, the console would look alive and show a stale queue.
            std::process::exit(101);
        }));
        let out = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        let mut screen = Self {
            out,
            mouse,
            title: String::new(),
            area: Rect::ZERO,
            last_frame: None,
        };
        screen.enter()?;
        Ok(screen)
    }

    pub fn enter(&mut self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        ENTERED.store(true, Ordering::SeqCst);
        if self.mouse {
            queue!(self.out, event::EnableMouseCapture)?;
        }
        self.last_frame = None;
        execute!(
            self.out,
            terminal::EnterAlternateScreen,
            event::EnableBracketedPaste,
            Print(SAVE_TITLE),
            SetTitle(&self.title)
        )
    }

    pub fn leave(&mut self) {
        restore_terminal();
    }

    /// The next frame is drawn whole.
    pub fn refresh_size(&mut self) -> io::Result<Size> {
        let size = self.out.size()?;
        (self.area, self.last_frame) = ((Position::ORIGIN, size).into(), None);
        Ok(size)
    }

    /// Writes what differs from the last frame, and nothing at all if nothing does.
    pub fn draw(&mut self, app: &App) -> io::Result<()> {
        let picture = view::draw(app, self.area);
        let shown = self.last_frame.take();
        if shown
            .as_ref()
            .is_none_or(|shown| shown.buffer != picture.buffer || shown.cursor != picture.cursor)
        {
            queue!(self.out, BeginSynchronizedUpdate, cursor::Hide)?;
            if shown.is_none() {
                queue!(self.out, Clear(ClearType::All))?;
            }
            let before = shown.map_or_else(|| Buffer::empty(self.area), |shown| shown.buffer);
            self.out.draw(changed_rows(&before, &picture.buffer))?;
            if let Some(Position { x, y }) = picture.cursor {
                queue!(self.out, cursor::MoveTo(x, y), cursor::Show)?;
            }
            execute!(self.out, EndSynchronizedUpdate)?;
        }
        self.last_frame = Some(picture);
        Ok(())
    }

    pub fn hit_target_at(&self, at: Position) -> HitTarget {
        self.last_frame
            .as_ref()
            .map_or(HitTarget::Overlay, |shown| shown.hit_target_at(at))
    }

    pub fn ring_bell(&mut self) -> io::Result<()> {
        execute!(self.out, Print('\x07'))
    }

    pub fn set_title(&mut self, title: String) -> io::Result<()> {
        self.title = title;
        execute!(self.out, SetTitle(&self.title))
    }

    /// Through the terminal (OSC 52), so that it also works over SSH.
    pub fn copy_to_clipboard(&mut self, text: &str) -> io::Result<()> {
        if clipboard::needs_pbcopy() && clipboard::pbcopy(text).is_ok() {
            return Ok(());
        }
        write!(self.out, "\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text))?;
        Write::flush(&mut self.out)
    }
}

impl Drop for TerminalDisplay {
    fn drop(&mut self) {
        restore_terminal();
    }
}

/// Rows are written whole: terminals differ in what they leave of a half-overwritten wide character.
fn changed_rows<'a>(
    before: &'a Buffer,
    now: &'a Buffer,
) -> impl Iterator<Item = (u16, u16, &'a Cell)> {
    let width = usize::from(now.area.width).max(1);
    let rows = (0..).zip(now.content.chunks(width).zip(before.content.chunks(width)));
    rows.filter(|(_, (now, before))| now != before)
        .flat_map(|(y, (cells, _))| {
            let mut covered = 0;
            let shown = move |(_, cell): &(u16, &Cell)| {
                let shown = covered == 0;
                covered = if shown {
                    cell.symbol().width().saturating_sub(1)
                } else {
                    covered - 1
                };
                shown
            };
            (0..)
                .zip(cells)
                .filter(shown)
                .map(move |(x, cell)| (x, y, cell))
        })
}

/// A terminal that has hung up cannot be restored, and does not need to be.
fn restore_terminal() {
    if ENTERED.swap(false, Ordering::SeqCst) {
        let modes = (
            event::DisableMouseCapture,
            event::DisableBracketedPaste,
            terminal::LeaveAlternateScreen,
        );
        let _ = execute!(
            io::stdout(),
            ResetColor,
            modes.0,
            modes.1,
            modes.2,
            cursor::Show,
            Print(RESTORE_TITLE)
        );
        let _ = terminal::disable_raw_mode();
    }
}
