//! Tells Cargo about the embedded assets, gives the document readers a version, sets up a
//! development build for the tests, and says how to link the binary.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs};

/// What a document's rendition depends on: the readers, and the versions of their crates.
const READER_FILES: [&str; 2] = ["src/source", "Cargo.lock"];

fn main() {
    // `include_dir!` does not tell Cargo which files it embeds.
    println!("cargo::rerun-if-changed=assets");

    let mut hasher = DefaultHasher::new();
    for path in READER_FILES {
        println!("cargo::rerun-if-changed={path}");
        hash_files(Path::new(path), &mut hasher);
    }
    println!(
        "cargo::rustc-env=SOPHIE_READERS_VERSION={:x}",
        hasher.finish()
    );

    println!("cargo::rustc-check-cfg=cfg(test_hooks)");
    if env::var("PROFILE").is_ok_and(|profile| profile == "debug") {
        // The hooks let a test break a write or set the clock. A release build has none.
        println!("cargo::rustc-cfg=test_hooks");
    }

    // Relocating the binary's pointers takes half the time of a short command. At a fixed address
    // that is not needed. The system's libraries, the heap and the stack are still placed at random.
    let is_linux = env::var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu"));
    let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    if is_linux && !features.contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

/// Hashes a file, or all the files below a folder.
fn hash_files(path: &Path, hasher: &mut DefaultHasher) {
    let Ok(entries) = fs::read_dir(path) else {
        fs::read(path).unwrap_or_default().hash(hasher);
        return;
    };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    for path in paths {
        hash_files(&path, hasher);
    }
}
