//! Tells Cargo about the embedded assets, and sets up a development build for the tests.

use std::env;

fn main() {
    // `include_dir!` does not tell Cargo which files it embeds.
    println!("cargo::rerun-if-changed=assets");

    println!("cargo::rustc-check-cfg=cfg(test_hooks)");
    if env::var("PROFILE").is_ok_and(|profile| profile == "debug") {
        // The hooks let a test break a write or set the clock. A release build has none.
        println!("cargo::rustc-cfg=test_hooks");

        // The tests start the binary thousands of times. At a fixed address it starts without
        // relocating its pointers.
        if env::var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu")) {
            println!("cargo::rustc-link-arg-bins=-no-pie");
        }
    }
}
