//! Times the local judge from outside, on a page of cited claims:
//! `cargo bench --bench judge --features local-judge`. It needs Linux, and the installed model.
//!
//! It leaves the page and its source in `target/tmp/judge/`, so that another program can be timed on
//! the same pairs. Line N of the page cites line N of the source.

use std::error::Error;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TEAMS: [&str; 10] = [
    "billing", "design", "finance", "legal", "mobile", "platform", "research", "sales", "security",
    "support",
];
/// Each is a source line and a claim about it, with `{team}` for a team's name.
const PAIRS: [(&str, &str); 5] = [
    (
        "After a long discussion of the costs and of the staff that it would take, the {team} team decided to postpone the move to the new office until the building has passed its fire inspection, and asked the landlord to confirm this in writing.",
        "The {team} team is moving right away, without waiting for any inspection",
    ),
    (
        "Customers who write to the {team} team outside office hours get an automatic reply, and a person answers them on the next working day unless the message is marked as urgent.",
        "Messages sent to the {team} team at night are usually answered a working day later",
    ),
    (
        "The {team} team reviewed the supplier's offer and found the delivery terms acceptable.",
        "The {team} team praised the supplier for its friendly drivers",
    ),
    (
        "{team} 팀은 비용과 인력을 오래 논의한 끝에, 건물이 소방 점검을 통과할 때까지 새 사무실 이전을 미루기로 하고 임대인에게 서면 확인을 요청했다.",
        "{team} 팀은 점검과 상관없이 바로 이전한다",
    ),
    (
        "{team} 팀은 업무 시간 밖에 들어온 문의에 자동 응답을 보내고, 긴급 표시가 없으면 다음 영업일에 담당자가 답한다.",
        "{team} 팀은 밤에 온 문의에 보통 이튿날 답변한다",
    ),
];
/// Linux counts processor time in hundredths of a second.
const TICKS_PER_SECOND: f64 = 100.0;

fn main() -> Result<()> {
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("judge");
    fs::create_dir_all(&dir)?;
    writeln!(io::stdout(), "claims\ttime\tprocessor time\tpeak memory")?;
    for count in [1, TEAMS.len() * PAIRS.len()] {
        write_page(&dir, count)?;
        let cpu_before = cpu_seconds_of_children()?;
        let start = Instant::now();
        let peak_kilobytes = run_check(&dir)?;
        writeln!(
            io::stdout(),
            "{count}\t{:.1} s\t{:.1} s\t{} MB",
            start.elapsed().as_secs_f64(),
            cpu_seconds_of_children()? - cpu_before,
            peak_kilobytes / 1000
        )?;
    }
    Ok(())
}

fn write_page(dir: &Path, claim_count: usize) -> Result<()> {
    let mut source = String::new();
    let mut page = String::new();
    let cases = TEAMS.iter().flat_map(|team| PAIRS.map(|pair| (team, pair)));
    for (number, (team, (line, claim))) in (1..=claim_count).zip(cases) {
        writeln!(source, "{}", line.replace("{team}", team))?;
        let claim = claim.replace("{team}", team);
        writeln!(page, "- {claim} ← source.md:{number}")?;
    }
    fs::write(dir.join("source.md"), source)?;
    Ok(fs::write(dir.join("page.md"), page)?)
}

/// Runs the check with an empty cache, and returns its peak memory.
fn run_check(dir: &Path) -> Result<u64> {
    let cache = tempfile::tempdir()?;
    let mut child = Command::new(env!("CARGO_BIN_EXE_sophie"))
        .args(["check", "page.md", "--evidence-only", "--judge", "local"])
        .env("XDG_CACHE_HOME", cache.path())
        .current_dir(dir)
        .stdout(Stdio::null())
        .spawn()?;
    let mut peak_kilobytes = 0;
    loop {
        if let Some(status) = child.try_wait()? {
            if !status.success() {
                return Err(format!("the check ended with {status}").into());
            }
            return Ok(peak_kilobytes);
        }
        peak_kilobytes = peak_memory(child.id()).unwrap_or(peak_kilobytes);
        thread::sleep(Duration::from_millis(20));
    }
}

fn peak_memory(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with("VmHWM:"))?;
    line.split_whitespace().nth(1)?.parse().ok()
}

fn cpu_seconds_of_children() -> Result<f64> {
    /// The children's user and system times follow this many fields, after the program's name.
    const FIELDS_BEFORE: usize = 13;

    let stat = fs::read_to_string("/proc/self/stat")?;
    let (_, fields) = stat.rsplit_once(')').ok_or("no name in /proc/self/stat")?;
    let mut ticks = 0.0;
    for field in fields.split_whitespace().skip(FIELDS_BEFORE).take(2) {
        ticks += field.parse::<f64>()?;
    }
    Ok(ticks / TICKS_PER_SECOND)
}
