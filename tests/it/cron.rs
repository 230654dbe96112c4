//! Cron expressions, and a schedule after a jump of the clock.

use crate::support::Bench;
use crate::support::queue::pick;

/// The time that the tests set, which is noon on a Wednesday.
const NOW: &str = "2026-07-01T12:00:00Z";

/// Writes the schedule `job`, which is due at `expression` in UTC.
fn write_schedule(bench: &Bench, expression: &str) {
    bench.write(
        "cron/job.toml",
        format!("schedule = '{expression}'\ntimezone = 'UTC'\ntask = 'Collect the news'"),
    );
}

/// Makes later commands take `now` for the current time.
fn set_clock(bench: &mut Bench, now: &str) {
    bench.variables = vec![("SOPHIE_TEST_NOW", now.into())];
}

#[test]
fn the_day_fields_and_steps_mean_what_they_do_in_cron() {
    let mut bench = Bench::hub();
    set_clock(&mut bench, NOW);
    for (expression, next) in [
        ("0 9 */1 * FRI", "07-03T09:00"),
        ("0 9 */2 * MON", "07-13T09:00"),
        ("0 9 15 * */1", "07-15T09:00"),
        ("0 9 15 * */2", "08-15T09:00"),
        ("0 9 15 * FRI", "07-03T09:00"),
        ("0 9 2 * FRI", "07-02T09:00"),
        ("0 9 1-31 * FRI", "07-02T09:00"),
        ("0/15 * * * *", "07-01T12:15"),
        ("5/20 * * * *", "07-01T12:05"),
    ] {
        write_schedule(&bench, expression);
        assert_eq!(
            pick(&bench.json(&["cron", "list"])[0], &["next_run_at"]),
            format!("2026-{next}:00Z"),
            "{expression}"
        );
    }
}

#[test]
fn an_error_names_its_field() {
    let bench = Bench::hub();
    for (expression, message) in [
        ("60 9 * * *", "“60” does not fit the field for the minute"),
        ("*/0 9 * * *", "“*/0” does not fit the field for the minute"),
        ("0 24 * * *", "“24” does not fit the field for the hour"),
        (
            "0 9 32 * *",
            "“32” does not fit the field for the day of the month",
        ),
        ("0 9 * 13 *", "“13” does not fit the field for the month"),
        (
            "0 9 * * FRI-MON",
            "“FRI-MON” does not fit the field for the weekday",
        ),
        ("0 0 9 * * *", "needs 5 fields, and has 6"),
        ("@reboot", "@daily"),
    ] {
        write_schedule(&bench, expression);
        let problems = bench.columns("problems", &["kind", "message"]).concat();
        assert!(
            problems.starts_with("bad_cron") && problems.contains(message),
            "{problems}"
        );
    }
}

#[test]
fn a_schedule_that_a_jump_of_the_clock_has_silenced_is_a_warning() {
    let mut bench = Bench::hub();
    write_schedule(&bench, "0 9 * * *");
    set_clock(&mut bench, "2031-01-01T12:00:00Z");
    bench.drain();
    assert_eq!(bench.columns("problems", &["kind"]), [""; 0]);
    set_clock(&mut bench, NOW);
    assert_eq!(bench.columns("problems", &["kind"]), ["silenced"]);
    assert!(bench.run(&["doctor"]).stdout.contains("2031-01-01"));
    std::fs::remove_file(bench.path("cron/runs/job.json")).unwrap();
    assert_eq!(bench.columns("problems", &["kind"]), [""; 0]);
}
