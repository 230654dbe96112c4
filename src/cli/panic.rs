//! What a command that runs until it is stopped does when one of its threads panics.

use std::{panic, process};

/// The exit status of a Rust program whose main thread panics.
const PANIC_STATUS: i32 = 101;

/// Makes a panic in any thread end the process. With a thread gone the process would look alive
/// and do nothing, and no service manager would restart it.
pub fn exit_on_panic() {
    let print_panic = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        print_panic(info);
        process::exit(PANIC_STATUS);
    }));
}
