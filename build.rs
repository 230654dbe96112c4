//! Tells Cargo about the embedded assets, gives the document readers a version, and sets up a
//! development build for the tests.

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

        // The tests start the binary thousands of times. At a fixed address it starts without
        // relocating its pointers.
        if env::var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu")) {
            println!("cargo::rustc-link-arg-bins=-no-pie");
        }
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
