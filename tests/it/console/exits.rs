//! However the console ends or pauses, it leaves the terminal as it was.

use std::io::Read;

use portable_pty::{PtySize, native_pty_system};
use rustix::process::Signal;

use super::SMALL;
use crate::support::terminal::{Terminal, command, signal};
use crate::support::{BINARY, Bench, until};

/// Waits until the terminal's modes and line discipline are back to normal.
#[track_caller]
fn assert_restored(terminal: &mut Terminal) {
    terminal.until("the modes are put back", |output| {
        let screen = output.screen();
        let mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
        !(screen.alternate_screen() || screen.hide_cursor() || screen.bracketed_paste() || mouse)
    });
    until("the line discipline is put back", || {
        format!("{:?}", terminal.master.get_termios().unwrap().local_flags).contains("ICANON")
    });
}

#[test]
fn quitting_and_each_signal_restore_the_terminal_and_apply_what_was_decided() {
    for ending in [
        None,
        Some(Signal::TERM),
        Some(Signal::INT),
        Some(Signal::HUP),
    ] {
        let bench = Bench::with_approval_holds(&["a"]);
        let mut console = bench.console();
        console.send("a\r").sees("takes effect");
        assert!(console.output(
            |output| output.screen().alternate_screen() && output.screen().bracketed_paste()
        ));
        match ending {
            Some(ending) => signal(console.child.process_id().unwrap(), ending),
            None => drop(console.send("\x03")),
        }
        assert_eq!(console.ended(), 0);
        assert_restored(&mut console);
        assert_eq!(bench.decision_records("a"), ["approve", "applied"]);
    }
}

#[test]
#[cfg(test_hooks)]
fn a_panic_restores_the_terminal_before_it_is_reported() {
    let bench = Bench::with_approval_holds(&["a"]);
    let mut console = bench.console_with(&[], SMALL, &[("SOPHIE_TEST_PANIC", "1")]);
    assert_eq!(console.send("j").ended(), 101);
    assert_restored(console.sees("asked to panic"));
}

#[test]
fn suspending_restores_the_terminal_and_fg_brings_the_console_back() {
    let bench = Bench::with_approval_holds(&["a"]);
    let script = format!("'{BINARY}'; echo in the shell; read line; fg");
    let mut shell = Terminal::start(
        command(&["sh", "-mc", &script], &bench.root, &bench.environment()),
        SMALL,
    );
    assert_restored(shell.sees("Work on a").send("\x1a").sees("in the shell"));
    shell
        .send("\n")
        .sees("Work on a")
        .send("a\r")
        .sees("takes effect")
        .quit();
}

#[test]
fn a_terminal_that_goes_away_ends_the_console_even_when_no_signal_says_so() {
    let bench = Bench::with_approval_holds(&["a"]);
    let pair = native_pty_system().openpty(PtySize::default()).unwrap();
    // The shell leads the session and ignores the hang-up, so none reaches the console.
    let script = format!("trap '' HUP; '{BINARY}'; echo $? > ended");
    let mut shell = pair
        .slave
        .spawn_command(command(
            &["sh", "-c", &script],
            &bench.root,
            &bench.environment(),
        ))
        .unwrap();
    let mut reader = pair.master.try_clone_reader().unwrap();
    let mut shown = Vec::new();
    while !String::from_utf8_lossy(&shown).contains("Work on a") {
        let mut buffer = [0; 4096];
        let count = reader.read(&mut buffer).unwrap();
        assert!(count > 0);
        shown.extend(&buffer[..count]);
    }
    drop((reader, pair));
    until("the console ends", || shell.try_wait().unwrap().is_some());
    assert_ne!(bench.read("ended").trim(), "101", "it panicked");
}
