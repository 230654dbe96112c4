//! `sophie doctor`: checks the setup, prints each check as it ends, and exits 1 if any has failed.

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::base::error::Result;
use crate::base::phrase::{Lang, say};
use crate::base::text::{escape_for_terminal_line, fit_to_width};
use crate::base::vocabulary::Vocabulary;
use crate::cli::invocation::Invocation;
use crate::cli::layout::with_hint_below;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::setup::doctor::{DoctorArea, DoctorCheck, Health, run_doctor};

const AREA_WIDTH: usize = 9;
/// The area and the name together are padded to this width, and never cut.
const SUBJECT_WIDTH: usize = 22;

#[derive(clap::Args)]
pub struct DoctorArgs {
    /// Also make one real call to each agent, which may cost money
    #[arg(long)]
    boot: bool,
}

#[derive(Serialize)]
struct DoctorJson {
    passed: bool,
    checks: Vec<CheckJson>,
}

#[derive(Serialize)]
struct CheckJson {
    area: DoctorArea,
    name: String,
    status: Health,
    kind: &'static str,
    message: String,
    hint: Option<String>,
}

impl CheckJson {
    fn new(check: DoctorCheck, lang: Lang) -> Self {
        let hint = match check.health {
            Health::Ok => None,
            Health::Warning | Health::Failed => check.finding.hint(lang),
        };
        Self {
            area: check.area,
            name: check.name,
            status: check.health,
            kind: check.finding.code(),
            message: check.finding.text(lang),
            hint,
        }
    }
}

pub fn run(invocation: &Invocation, args: DoctorArgs, out: CliOutput) -> Result<CommandOutcome> {
    let checks = run_and_print_checks(invocation, args.boot, out)?;
    let count = |health| checks.iter().filter(|check| check.status == health).count();
    let failures = count(Health::Failed);
    let warnings = count(Health::Warning);

    let summary = if failures > 0 {
        say!("doctor.faults", n = failures)
    } else if warnings > 0 {
        say!("doctor.warnings", n = warnings)
    } else if args.boot {
        say!("doctor.well")
    } else {
        say!("doctor.well_unbooted")
    };
    let passed = failures == 0;
    out.print_result(&DoctorJson { passed, checks }, &summary)?;
    Ok(CommandOutcome::yes_if(passed))
}

fn run_and_print_checks(
    invocation: &Invocation,
    boot: bool,
    out: CliOutput,
) -> Result<Vec<CheckJson>> {
    let workspace = invocation.open_workspace()?;
    let mut checks = Vec::new();
    let mut print_result = Ok(());
    let mut on_check = |check: DoctorCheck| {
        let check = CheckJson::new(check, out.lang);
        if !out.json && print_result.is_ok() {
            print_result = out.print_line(check_line(&check, out.lang));
        }
        checks.push(check);
    };

    match invocation.context_for(workspace) {
        Ok(ctx) => run_doctor(&ctx, boot, &mut on_check),
        // Settings that cannot be read are a finding too.
        Err(error) => on_check(DoctorCheck {
            area: DoctorArea::Workspace,
            name: String::new(),
            health: Health::Failed,
            finding: error.cause,
        }),
    }
    print_result?;
    Ok(checks)
}

fn check_line(check: &CheckJson, lang: Lang) -> String {
    let sign = match check.status {
        Health::Ok => '✓',
        Health::Warning => '!',
        Health::Failed => '✗',
    };
    let area = fit_to_width(&check.area.label().text(lang), AREA_WIDTH);
    let mut subject = format!("{area} {}", escape_for_terminal_line(&check.name));
    if subject.width() <= SUBJECT_WIDTH {
        subject = fit_to_width(&subject, SUBJECT_WIDTH);
    }
    let line = format!("{sign} {subject} {}", check.message);
    with_hint_below(&line, check.hint.as_deref())
}
