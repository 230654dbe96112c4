//! Times queries of a journal of 100,000 entries from outside, start-up and output included:
//! `cargo bench --bench journal`.

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use jiff::ToSpan;
use jiff::civil::date;

const ENTRIES: usize = 100_000;
const ENTRIES_PER_DAY: usize = 100;
/// How often each command runs. The median time is reported.
const RUNS: usize = 11;

/// The arguments of each command that is timed, and how many rows it must give.
const CASES: [(&[&str], usize); 8] = [
    (&["journal", "query", "--keywords", "환불"], ENTRIES / 200),
    (
        &["journal", "query", "--keywords", "refund calls"],
        ENTRIES / 200,
    ),
    (&["journal", "query", "--keywords", "nowhere"], 0),
    (
        &[
            "journal",
            "query",
            "--keywords",
            "training page",
            "--limit",
            "10",
        ],
        10,
    ),
    (
        &[
            "journal",
            "query",
            "--since",
            "2024-03-01",
            "--until",
            "2024-03-31",
        ],
        31 * ENTRIES_PER_DAY,
    ),
    (
        &["journal", "query", "--type", "review", "--agent", "grace"],
        ENTRIES / 20,
    ),
    (&["journal", "query"], ENTRIES),
    (&["search", "환불 문의"], 20),
];

fn main() -> Result<(), Box<dyn Error>> {
    let mut stdout = io::stdout();
    for (layout, is_archived) in [("in monthly archives", true), ("in one file", false)] {
        let folder = tempfile::tempdir()?;
        let megabytes = write_journal(folder.path(), is_archived)? / 1_000_000;
        writeln!(stdout, "{ENTRIES} entries, {megabytes} MB, {layout}")?;

        for (args, expected) in CASES {
            let millis = measure(folder.path(), args, expected)?.as_millis();
            let command = args.join(" ");
            writeln!(stdout, "{millis:>5} ms {expected:>7} rows  {command}")?;
        }
    }
    Ok(())
}

/// The median time of a command, which must give `expected` rows.
fn measure(folder: &Path, args: &[&str], expected: usize) -> Result<Duration, Box<dyn Error>> {
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sophie"));
        command.args(args).args(["--json", "-C"]).arg(folder);
        let start = Instant::now();
        let output = command.output()?;
        times.push(start.elapsed());
        let rows = serde_json::from_slice::<Vec<serde::de::IgnoredAny>>(&output.stdout)?.len();
        if rows != expected {
            return Err(format!("{args:?} gave {rows} rows, not {expected}").into());
        }
    }
    times.sort();
    Ok(times[RUNS / 2])
}

/// Writes all entries, to monthly archives or to one file, and returns their size in bytes.
fn write_journal(folder: &Path, is_archived: bool) -> io::Result<usize> {
    let mut files = BTreeMap::<String, String>::new();
    for (month, text) in (0..ENTRIES).map(entry) {
        let name = if is_archived {
            format!("agent-journal-archive-{month}.md")
        } else {
            "agent-journal.md".into()
        };
        *files.entry(name).or_default() += &text;
    }
    for (name, text) in &files {
        std::fs::write(folder.join(name), text)?;
    }
    Ok(files.values().map(String::len).sum())
}

/// Returns an entry's month and its Markdown. One entry in a hundred is about refunds, and half are
/// in Korean.
fn entry(index: usize) -> (String, String) {
    let day = date(2023, 1, 1) + ((index / ENTRIES_PER_DAY) as i64).days();
    let agent = ["scout", "nora", "mason", "grace", "archie"][index % 5];
    let kind = ["research", "writing", "review", "analysis"][index % 4];
    let text = match index % 200 {
        0 => format!("환불을 요청한 고객 {index}명의 문의를 정리하고 다음 검토 일정을 잡았다."),
        1 => {
            format!("Sorted the calls of {index} customers about refunds, and set the next review.")
        }
        n if n % 2 == 0 => {
            format!("교육 페이지의 초안 {index}번을 쓰고 회의록의 근거를 줄 번호와 함께 달았다.")
        }
        _ => format!(
            "Drafted section {index} of the training page, and cited the notes of the meeting."
        ),
    };
    let fields = format!(
        "- Id: {index:012x}\n- Agent: {agent}\n- Type: {kind}\n- Artifact: out/{index}/brief.md"
    );
    (
        day.strftime("%Y-%m").to_string(),
        format!("## {day} 09:{:02}\n{fields}\n\n{text}\n\n", index % 60),
    )
}
