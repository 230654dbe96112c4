//! What a command that runs until it is stopped does when one of its threads panics.

/// The status of a Rust program whose main thread panics.
const PANICKED: i32 = 101;

/// Makes a panic in any thread end the process. With a thread gone it would look alive and do nothing, and no
/// service manager would restart it.
pub fn exit_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(PANICKED);
    }));
}
