//! Sets the terminal's modes, restores them however the console ends, and writes the frames.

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
const OUTPUT_BUFFER_BYTES: usize = 64 << 10;
/// Rust itself exits with this status after a panic.
const PANIC_EXIT_CODE: i32 = 101;

/// Whether the terminal is in the console's modes. This is global because the panic hook cannot
/// reach the [`TerminalDisplay`].
static ENTERED: AtomicBool = AtomicBool::new(false);

pub struct TerminalDisplay {
    out: CrosstermBackend<BufWriter<Stdout>>,
    mouse_enabled: bool,
    title: String,
    area: Rect,
    /// This is `None` when what the terminal shows is not known.
    last_frame: Option<RenderedFrame>,
}

impl TerminalDisplay {
    pub fn open(mouse_enabled: bool) -> io::Result<Self> {
        install_panic_hook();
        let writer = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, io::stdout());
        let mut display = Self {
            out: CrosstermBackend::new(writer),
            mouse_enabled,
            title: String::new(),
            area: Rect::ZERO,
            last_frame: None,
        };
        display.enter()?;
        Ok(display)
    }

    /// Switches to raw mode and the alternate screen.
    pub fn enter(&mut self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        ENTERED.store(true, Ordering::SeqCst);
        if self.mouse_enabled {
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

    /// Reads the terminal's size, and has the next frame drawn whole.
    pub fn refresh_size(&mut self) -> io::Result<Size> {
        let size = self.out.size()?;
        self.area = Rect::new(0, 0, size.width, size.height);
        self.last_frame = None;
        Ok(size)
    }

    /// Writes what differs from the last frame, and nothing at all if nothing does.
    pub fn draw(&mut self, app: &App) -> io::Result<()> {
        let frame = view::draw(app, self.area);
        match self.last_frame.take() {
            Some(last) if last.buffer == frame.buffer && last.cursor == frame.cursor => {}
            last => self.write_frame(&frame, last)?,
        }
        self.last_frame = Some(frame);
        Ok(())
    }

    fn write_frame(
        &mut self,
        frame: &RenderedFrame,
        last: Option<RenderedFrame>,
    ) -> io::Result<()> {
        queue!(self.out, BeginSynchronizedUpdate, cursor::Hide)?;
        let on_screen = match last {
            Some(last) => last.buffer,
            None => {
                queue!(self.out, Clear(ClearType::All))?;
                Buffer::empty(self.area)
            }
        };
        let cells = cells_of_changed_rows(&on_screen, &frame.buffer);
        self.out.draw(cells.into_iter())?;
        if let Some(Position { x, y }) = frame.cursor {
            queue!(self.out, cursor::MoveTo(x, y), cursor::Show)?;
        }
        execute!(self.out, EndSynchronizedUpdate)
    }

    /// Returns what lay at a position in the last frame, which is what the operator clicked on.
    pub fn hit_target_at(&self, position: Position) -> HitTarget {
        match &self.last_frame {
            Some(frame) => frame.hit_target_at(position),
            None => HitTarget::Overlay,
        }
    }

    pub fn ring_bell(&mut self) -> io::Result<()> {
        execute!(self.out, Print('\x07'))
    }

    pub fn set_title(&mut self, title: String) -> io::Result<()> {
        self.title = title;
        execute!(self.out, SetTitle(&self.title))
    }

    /// Copies through the terminal (OSC 52) where it can, so that copying also works over SSH.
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

/// Returns the column, row and content of each cell to write. A changed row is written whole,
/// because terminals differ in what they leave of a half-overwritten wide character.
fn cells_of_changed_rows<'a>(old: &Buffer, new: &'a Buffer) -> Vec<(u16, u16, &'a Cell)> {
    let width = usize::from(new.area.width).max(1);
    let rows = old.content.chunks(width).zip(new.content.chunks(width));
    let mut cells = Vec::new();
    for (y, (old_row, new_row)) in (0..).zip(rows) {
        if old_row == new_row {
            continue;
        }
        // A wide character also covers the cell after it, which must not be written.
        let mut covered_cells = 0;
        for (x, cell) in (0..).zip(new_row) {
            if covered_cells > 0 {
                covered_cells -= 1;
            } else {
                covered_cells = cell.symbol().width().saturating_sub(1);
                cells.push((x, y, cell));
            }
        }
    }
    cells
}

/// Makes a panic on any thread restore the terminal, print its message and end the process.
fn install_panic_hook() {
    let previous_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        restore_terminal();
        previous_hook(panic);
        // With one of its threads dead, the console would look alive and show a stale queue.
        std::process::exit(PANIC_EXIT_CODE);
    }));
}

/// Errors are ignored: a terminal that has hung up cannot be restored, and does not need to be.
fn restore_terminal() {
    if !ENTERED.swap(false, Ordering::SeqCst) {
        return;
    }
    let _ = execute!(
        io::stdout(),
        ResetColor,
        event::DisableMouseCapture,
        event::DisableBracketedPaste,
        terminal::LeaveAlternateScreen,
        cursor::Show,
        Print(RESTORE_TITLE)
    );
    let _ = terminal::disable_raw_mode();
}
