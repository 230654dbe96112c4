//! `doctor`.

use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::out::{CliOutput, CommandOutcome};
use crate::base::error::Result;
use crate::base::phrase::say;
use crate::base::text::{escape_for_terminal_line, fit_to_width};
use crate::base::vocabulary::Vocabulary;
use crate::queue::context::Context;
use crate::setup::doctor::{DoctorArea, DoctorCheck, Health, run_doctor};

/// Settings that cannot be read are a finding too.
pub fn run(ctx: Result<Context>, boot: bool, out: CliOutput) -> Result<CommandOutcome> {
    let (mut checks, mut faults, mut written) = (Vec::new(), 0usize, Ok(()));
    let mut warnings = 0usize;
    let mut tell = |DoctorCheck {
                        area,
                        name,
                        health,
                        finding,
                    }: DoctorCheck| {
        let (message, hint) = (
            finding.text(out.lang),
            finding.hint(out.lang).filter(|_| health != Health::Ok),
        );
        faults += usize::from(health == Health::Failed);
        warnings += usize::from(health == Health::Warning);
        if !out.json && written.is_ok() {
            let sign = match health {
                Health::Ok => '✓',
                Health::Warning => '!',
                Health::Failed => '✗',
            };
            let what = format!(
                "{} {}",
                fit_to_width(&area.label().text(out.lang), 9),
                escape_for_terminal_line(&name)
            );
            let what = if what.width() > 22 {
                what
            } else {
                fit_to_width(&what, 22)
            };
            let mend = hint
                .as_ref()
                .map(|hint| format!("\n    → {hint}"))
                .unwrap_or_default();
            written = out.write(|to| writeln!(to, "{sign} {what} {message}{mend}"));
        }
        checks.push(json!({ "area": area, "name": name, "status": health, "kind": finding.code(), "message": message, "hint": hint }));
    };
    match ctx {
        Ok(ctx) => run_doctor(&ctx, boot, &mut tell),
        Err(error) => tell(DoctorCheck {
            area: DoctorArea::Workspace,
            name: String::new(),
            health: Health::Failed,
            finding: error.cause,
        }),
    }
    written?;
    let summary = match faults {
        0 if warnings > 0 => say!("doctor.warnings", n = warnings),
        0 if boot => say!("doctor.well"),
        0 => say!("doctor.well_unbooted"),
        n => say!("doctor.faults", n = n),
    };
    out.print_result(
        &json!({ "passed": faults == 0, "checks": checks }),
        &summary,
    )
    .map(|_| {
        if faults == 0 {
            CommandOutcome::Yes
        } else {
            CommandOutcome::No
        }
    })
}
