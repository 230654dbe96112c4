//! Generates the documents that the tests and the benchmarks read, so that none is kept as a file.

#![allow(dead_code, reason = "each test target uses some of the generators")]
#![allow(clippy::unwrap_used, reason = "a benchmark is a test too")]

pub mod archive;
pub mod docx;
pub mod html;
pub mod hwp;
pub mod mail;
pub mod ooxml;
pub mod pdf;
pub mod pptx;
pub mod sheet;
