//! The libFuzzer target that `fuzz/run` builds.

#![no_main]
#![allow(unsafe_code, reason = "the macro exports a function to libFuzzer")]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| sophie::fuzz_parsers(bytes));
