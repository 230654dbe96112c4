//! The limits on tasks: delegation depth, the warning when work piles up, and the breaker.

use crate::support::Bench;

#[test]
fn workers_who_delegate_without_end_are_stopped_at_depth_three() {
    let bench = Bench::hub();
    bench.script("scout", "\"$SOPHIE\" submit \"What is next after $(wc -l < runs)?\" --to scout >&2; echo Passed on.");
    bench.task(&["What is first?", "--to", "scout"]);
    assert_eq!(
        (bench.lines("runs").len(), bench.kinds()),
        (3, vec!["stop".to_owned()])
    );
    assert!(bench.reasons().contains("delegated 3 times"));
}

#[test]
fn a_breaker_opens_survives_a_restart_lets_one_probe_through_and_closes() {
    let bench = Bench::hub_with(
        "[dispatch]\nslots = 1\n[hub]\nbreaker_failures = 2\nbreaker_cooldown = \"1h\"",
    );
    bench.script("scout", "exit 1");
    for n in 1..=5 {
        bench.submit(&[&format!("What is {n}?"), "--to", "scout"]);
    }
    let other = bench.task(&["What else?", "--to", "mason"]);
    let restarted = bench.run(&["run", "--until-idle"]);
    assert!(
        restarted.stderr.contains("The breaker of scout is open")
            && restarted.stderr.contains("piling up"),
        "{restarted:?}"
    );
    assert_eq!(
        (bench.lines("runs").len(), bench.progress(&other)),
        (3, "done".into())
    );

    // An hour passes.
    let age = || {
        for name in bench
            .names("orchestration/tasks")
            .iter()
            .filter(|name| name.ends_with(".scout.r1"))
        {
            let name = format!("orchestration/tasks/{name}/state.json");
            let mut state = bench.read_json(&name);
            state["updated_at"] = (jiff::Timestamp::now() - jiff::SignedDuration::from_mins(61))
                .to_string()
                .into();
            bench.write(&name, state.to_string());
        }
    };
    bench.write(
        "sophie.toml",
        bench.read("sophie.toml").replace("slots = 1", "slots = 4"),
    );
    age();
    bench.drain();
    assert_eq!(
        bench.lines("runs").len(),
        4,
        "a probe that fails opens it again"
    );
    age();
    bench.says("scout", "Back again.");
    assert!(!bench.run(&["run", "--until-idle"]).stderr.is_empty());
    assert_eq!(
        (bench.lines("runs").len(), bench.run(&["tasks"]).stderr),
        (6, String::new())
    );
}
