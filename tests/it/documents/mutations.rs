//! A mutation fuzzer over every reader. `SOPHIE_FUZZ_ROUNDS` sets the number of files for each.

use std::env;
use std::io::{Cursor, Read};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;

use crate::samples::archive::zip_of;
use crate::samples::{docx, html, hwp, mail, pdf, pptx, sheet};
use crate::support::Bench;

const DEFAULT_ROUNDS: usize = 100;
const EXTREME_NUMBERS: [&str; 6] = [
    "0",
    "-1",
    "65536",
    "4294967295",
    "1e308",
    "99999999999999999999",
];

fn below(rng: &mut TestRng, end: usize) -> usize {
    rng.next_u64() as usize % end.max(1)
}

/// Changes a byte or a number, or removes, repeats or cuts off a part.
fn mutate(rng: &mut TestRng, bytes: &mut Vec<u8>) {
    if bytes.is_empty() {
        return;
    }
    let start = below(rng, bytes.len());
    let end = bytes.len().min(start + 1 + below(rng, 64));
    match below(rng, 10) {
        0 => bytes.truncate(start),
        1 => drop(bytes.drain(start..end)),
        2 => drop(bytes.splice(start..start, bytes[start..end].repeat(50))),
        3 | 4 => bytes[start] = rng.next_u32() as u8,
        5 => bytes[start..end.min(start + 4)].fill(0xff),
        // Most other changes leave malformed XML, which never reaches the reader's own code.
        _ => {
            let Some(digit) = bytes[start..].iter().position(u8::is_ascii_digit) else {
                return;
            };
            let number = EXTREME_NUMBERS[below(rng, EXTREME_NUMBERS.len())];
            bytes.splice(start + digit..=start + digit, number.bytes());
        }
    }
}

/// An archive is mostly changed within one of its files, since its checksums hide other changes.
fn mutated(rng: &mut TestRng, original: &[u8]) -> Vec<u8> {
    let change = |rng: &mut TestRng, bytes: &mut Vec<u8>| {
        for _ in 0..=below(rng, 3) {
            mutate(rng, bytes);
        }
    };
    if !original.starts_with(b"PK") || below(rng, 8) == 0 {
        let mut bytes = original.to_vec();
        change(rng, &mut bytes);
        return bytes;
    }
    let mut archive = zip::ZipArchive::new(Cursor::new(original)).unwrap();
    let mut files = Vec::new();
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).unwrap();
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).unwrap();
        files.push((entry.name().unwrap().to_string(), bytes));
    }
    // The larger of two files is likelier to hold the content.
    let picks = [below(rng, files.len()), below(rng, files.len())];
    let index = picks
        .into_iter()
        .max_by_key(|index| files[*index].1.len())
        .unwrap();
    change(rng, &mut files[index].1);
    zip_of(&files)
}

#[test]
#[ignore = "a long run"]
fn a_damaged_file_of_any_format_is_read_or_refused_and_crashes_no_reader() {
    let rounds = env::var("SOPHIE_FUZZ_ROUNDS").map_or(DEFAULT_ROUNDS, |n| n.parse().unwrap());
    let bench = Bench::new();
    let mut faults = Vec::new();
    for (name, original) in [
        ("a.pdf", pdf::varied()),
        ("a.xlsx", sheet::varied_xlsx()),
        ("a.xls", sheet::varied_xls()),
        ("a.ods", sheet::varied_ods()),
        ("a.docx", docx::varied()),
        ("a.pptx", pptx::varied()),
        ("a.hwp", hwp::varied_hwp()),
        ("a.hwpx", hwp::varied_hwpx()),
        ("a.html", html::varied()),
        ("a.eml", mail::varied()),
    ] {
        let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
        let mut read_count = 0;
        for round in 0..rounds {
            bench.write(name, mutated(&mut rng, &original));
            let ran = bench.run(&["source", name, "--json"]);
            let error: Value = serde_json::from_str(&ran.stderr).unwrap_or_default();
            let is_refusal = ran.code == 2 && error["error"]["hint"].is_string();
            let has_died =
                ["the reader", "reading it takes"].map(|words| ran.stderr.contains(words));
            if ran.code == 0 {
                read_count += 1;
            } else if !is_refusal || has_died.contains(&true) {
                faults.push(format!("{name}, round {round}: {}", ran.stderr));
            }
        }
        assert!(
            read_count > 0,
            "no changed {name} got as far as its reader's end"
        );
    }
    assert!(faults.is_empty(), "{}", faults.join(""));
}
