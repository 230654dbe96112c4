//! Times `sophie source` from outside, beside `pdftotext` and a plain read with calamine:
//! `cargo bench --bench documents --features calamine [-- MORE.pdf…]`.

#[path = "../tests/samples/mod.rs"]
mod samples;

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use calamine::{Reader, Xlsx, open_workbook};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// How often each case runs. The median time is reported.
const RUNS: usize = 5;

fn main() -> Result<()> {
    let workspace = tempfile::tempdir()?;
    let root = workspace.path();
    fs::write(root.join("sophie.toml"), "")?;
    writeln!(
        io::stdout(),
        "file\tfirst read\tcached\tother reader\tratio"
    )?;

    for pages in [200, 2_000] {
        let file = root.join(format!("{pages}-pages.pdf"));
        fs::write(&file, samples::pdf::long_report(pages))?;
        compare(root, &file, read_with_pdftotext)?;
    }
    for file in env::args().filter(|argument| argument.ends_with(".pdf")) {
        compare(root, &fs::canonicalize(file)?, read_with_pdftotext)?;
    }
    for rows in [100_000, 1_000_000] {
        let file = root.join(format!("{rows}-rows.xlsx"));
        fs::write(&file, samples::sheet::long_xlsx(rows))?;
        compare(root, &file, read_with_calamine)?;
    }
    Ok(())
}

/// The three reads take turns, so that a change in the machine's load touches each alike.
fn compare(root: &Path, file: &Path, other_reader: fn(&Path) -> Result<()>) -> Result<()> {
    let source = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sophie"));
        run(command.current_dir(root).arg("source").arg(file))
    };
    let mut times = [Vec::new(), Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        times[0].push(time(source)?);
        times[1].push(time(source)?);
        times[2].push(time(|| other_reader(file))?);
        fs::remove_dir_all(root.join(".sophie"))?;
    }
    let [first, cached, other] = times.map(median);
    writeln!(
        io::stdout(),
        "{}\t{} ms\t{} ms\t{} ms\t{:.2}",
        file.file_name().unwrap_or_default().display(),
        first.as_millis(),
        cached.as_millis(),
        other.as_millis(),
        first.div_duration_f64(other)
    )?;
    Ok(())
}

fn read_with_pdftotext(file: &Path) -> Result<()> {
    run(Command::new("pdftotext").arg(file).arg("-"))
}

/// This only loads the cells' values. It formats none, and prints nothing.
fn read_with_calamine(file: &Path) -> Result<()> {
    let mut workbook: Xlsx<_> = open_workbook(file)?;
    let cells = workbook.worksheet_range_at(0).ok_or("no sheet")??;
    if cells.is_empty() {
        return Err("calamine read no cells".into());
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.stdout(Stdio::null()).status()?;
    if !status.success() {
        return Err(format!("{command:?} ended with {status}").into());
    }
    Ok(())
}

fn time(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed())
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
