//! A queue that nobody watches: runners that rest and come back, and their fallbacks.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use crate::support::mock::{Mock, Reply};
use crate::support::{Bench, until};

const FALLBACK: &str =
    "fallback = \"spare\"\n[runners.spare]\ncommand = [\"echo\", \"From the spare\"]";

fn limit(message: &str) -> Reply {
    Reply::Error(429, "", message.into())
}

#[test]
fn a_runner_rests_until_the_providers_time_across_a_restart_or_until_a_person_resumes() {
    let mock = Mock::in_turn(&[
        limit("Usage limit reached. Try again in 3 hours"),
        Reply::text("Fine"),
    ]);
    let bench = Bench::with_endpoint(&mock, "slots = 1", "");
    bench.enqueue("a");
    bench.enqueue("b");
    bench.drain();
    std::fs::remove_dir_all(bench.path(".sophie")).unwrap();
    assert!(
        bench
            .run(&["run", "--until-idle"])
            .stderr
            .contains("The runner local rests until")
    );
    assert_eq!((mock.calls().len(), bench.holds().len()), (1, 0));
    bench.console().sees("local back at");

    bench.ok(&["resume"]);
    bench.drain();
    assert_eq!(
        [
            bench.facts("a.r2", &["state"]),
            bench.facts("b", &["state"])
        ],
        ["succeeded"; 2]
    );
}

#[test]
fn a_fallback_takes_the_work_at_once_and_the_result_says_so() {
    let mock = Mock::always(limit("Usage limit reached. Try again in 3 hours"));
    let bench = Bench::with_endpoint(&mock, "slots = 1", FALLBACK);
    bench.enqueue("a");
    bench.enqueue("b");
    bench.drain();
    assert_eq!((mock.calls().len(), bench.holds().len()), (1, 0));
    for goal in ["a", "b"] {
        assert_eq!(bench.ok(&["export", goal]), "From the spare\n");
        assert!(
            bench
                .ok(&["show", goal])
                .contains("spare did this work in place of local")
        );
    }
}

#[test]
fn a_login_failure_is_one_hold_even_while_a_fallback_does_the_work() {
    let mock = Mock::always(Reply::status(401));
    let bench = Bench::with_endpoint(&mock, "slots = 1", FALLBACK);
    bench.enqueue("a");
    bench.enqueue("b");
    bench.drain();
    assert_eq!(bench.holds(), ["runner-test-local.r1 stop"]);
    for goal in ["a", "b"] {
        assert_eq!(bench.ok(&["export", goal]), "From the spare\n");
    }
}

/// A provider with two rate limits and an outage, each of which begins after so many answers.
#[derive(Default)]
struct Provider {
    minute: u64,
    answered: Vec<String>,
    troubles: usize,
    back_at: u64,
    refusals: usize,
}

impl Provider {
    fn reply(&mut self, request: &str) -> Reply {
        const TROUBLES: [(usize, u64); 3] = [(10, 120), (25, 45), (40, 60)];
        if let Some((answers, minutes)) = TROUBLES.get(self.troubles)
            && self.answered.len() == *answers
            && self.minute >= self.back_at
        {
            self.troubles += 1;
            self.back_at = self.minute + minutes;
        }
        if self.minute >= self.back_at {
            let number = request.split("parcel ").nth(1).unwrap();
            self.answered.push(number[..2].to_owned());
            return Reply::text("The parcel is described.");
        }
        self.refusals += 1;
        match self.troubles {
            1 => limit(&format!(
                "Usage limit reached. Try again in {} minutes",
                self.back_at - self.minute
            )),
            2 => Reply::status(503),
            _ => limit("You have hit your usage limit"),
        }
    }
}

#[test]
#[ignore = "needs faketime"]
fn a_night_of_fifty_tasks_with_two_rate_limits_and_an_outage_needs_only_approvals() {
    let provider = Arc::new(Mutex::new(Provider::default()));
    let shared = provider.clone();
    let mock = Mock::new(move |call| shared.lock().unwrap().reply(&call.text()));
    let mut bench = Bench::new();
    bench.ok(&["init"]);
    let settings = bench
        .read("sophie.toml")
        .replace("runner = \"extract\"", "runner = \"local\"");
    bench.write(
        "sophie.toml",
        format!("{settings}\n[runners.local]\nurl = \"{}/v1\"\n", mock.url),
    );
    bench.use_fake_clock();
    for number in 10..60 {
        bench.ok(&[
            "submit",
            &format!("Describe parcel {number}"),
            "--to",
            "scout",
        ]);
    }

    // Each step of the clock has a dispatcher of its own, so every wait also spans a restart.
    for minute in (0..8 * 60).step_by(5) {
        provider.lock().unwrap().minute = minute;
        bench.write("../clock", format!("+{minute}m"));
        bench.drain();
        if provider.lock().unwrap().answered.len() >= 50 {
            break;
        }
    }
    for hold in bench.holds() {
        let id = hold
            .strip_suffix(" approval")
            .unwrap_or_else(|| panic!("{hold}"));
        bench.ok(&["approve", id]);
    }
    bench.drain();
    until("all are done", || {
        bench.columns("tasks", &["progress"]) == ["done"; 50]
    });

    let provider = provider.lock().unwrap();
    assert_eq!(
        (
            provider.answered.len(),
            BTreeSet::from_iter(&provider.answered).len(),
            provider.troubles
        ),
        (50, 50, 3)
    );
    assert!(provider.refusals < 50, "{}", provider.refusals);
}
