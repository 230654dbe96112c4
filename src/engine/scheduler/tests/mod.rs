//! What the scheduler decides.

mod world;

use super::WaitReason::*;
use super::*;
use crate::base::error::ParseError;
use crate::config::registry::Registry;
use crate::queue::state::FailureCause;
use world::*;

/// A world in which ann's breaker has just opened for a minute.
fn world_with_open_breaker() -> World {
    let mut world = World::new("[hub]\nbreaker_failures = 1\n[dispatch]\nslots = 9");
    world.add_step("failed", "ann", "task");
    world.set_state("failed", State::Failed, |file| {
        file.cause = Some(FailureCause::NoAnswer);
    });
    world
}

/// A world in which `a.r2` may retry `a.r1` after the time that is returned.
fn world_with_retry() -> (World, Timestamp) {
    let mut world = World::new("");
    world.add("a.r1", "ann");
    let retry_at = world.seconds_from_now(30);
    world.set_state("a.r1", State::Failed, |file| {
        file.supervisor_info_mut().retry_at = Some(retry_at);
    });
    world.add_with("a.r2", "ann", |request| {
        request.supersedes = Some(id("a.r1"));
    });
    (world, retry_at)
}

#[test]
fn the_oldest_requests_take_the_slots() {
    let mut world = World::new("[dispatch]\nslots = 2");
    for name in ["c", "b", "a"] {
        world.add(name, "ann");
    }
    let tick = world.tick();
    assert_eq!(tick.started, ["c", "b"]);
    assert_eq!(tick.waits["a"], AllSlotsTaken);
    assert_eq!(tick.next_delay, Some(POLL_INTERVAL));
}

#[test]
fn a_step_is_as_old_as_its_task() {
    let mut world = World::new("[dispatch]\nslots = 3");
    world.add_step("first", "ann", "task");
    world.add("bare", "ann");
    world.add_step("second", "ann", "task");
    assert_eq!(world.tick().started, ["first", "second", "bare"]);
}

#[test]
fn younger_work_waits_for_a_task_that_is_about_to_queue_a_step() {
    let mut world = World::new("");
    world.oldest_starting_task = Some(world.now.wall);
    world.add("as-old", "ann");
    world.add("younger", "ann");
    let tick = world.tick();
    assert_eq!(tick.started, ["as-old"]);
    assert_eq!(tick.waits["younger"], OlderTaskStarting);
}

#[test]
fn slots_that_another_dispatcher_holds_count() {
    let mut world = World::new("[dispatch]\nslots = 2");
    world.locked_slots.push(PoolId::Local);
    for name in ["a", "b", "c"] {
        world.add(name, "ann");
    }
    let tick = world.tick();
    assert_eq!(tick.started, ["a"]);
    assert_eq!(tick.waits["c"], AllSlotsTaken);
}

#[test]
fn a_freed_slot_is_not_used_until_its_supervisor_has_exited() {
    let mut world = World::new("[dispatch]\nslots = 1");
    world.add("a", "ann");
    world.add("b", "ann");
    world.tick();
    world.set_state("a", State::Succeeded, |_| {});
    world.locked_slots.clear();
    assert_eq!(world.tick().waits["b"], AllSlotsTaken);

    let now = world.now.monotonic;
    world.scheduler.on_supervision_end(&id("a"), None, now);
    assert_eq!(world.tick().started, ["b"]);
}

#[test]
fn a_request_is_not_started_twice_before_its_state_is_written() {
    let mut world = World::new("");
    world.add("a", "ann");
    world.tick();
    assert_eq!(world.tick().waits["a"], Starting);
}

#[test]
fn a_round_reads_no_further_than_the_last_free_slot() {
    let mut world = World::new("[dispatch]\nslots = 2");
    for number in 0..20_000 {
        world.add(&format!("n{number}"), "ann");
    }
    assert_eq!(world.tick().started, ["n0", "n1"]);
    assert_eq!(world.queue.lookups.get(), 3);
}

#[test]
fn an_agent_at_its_limit_does_not_hold_up_other_agents() {
    let mut world = World::new("[dispatch]\nslots = 9\nslots_per_agent = 1");
    for name in ["a", "b", "c"] {
        world.add(name, "ann");
    }
    world.add("d", "bob");
    let tick = world.tick();
    assert_eq!(tick.started, ["a", "d"]);
    let ann = PoolId::Agent(AgentName::new("ann").unwrap());
    assert_eq!(tick.waits["c"], NoFreeSlot(ann));
}

#[test]
fn an_agents_own_limit_replaces_the_general_one() {
    let mut world = World::new("[dispatch]\nslots = 9\nslots_per_agent = 1");
    world.queue.config.registry =
        Registry::from_json(r#"{"agents": [{"name": "ann", "slots": 2}]}"#).unwrap();
    for name in ["a", "b", "c"] {
        world.add(name, "ann");
    }
    assert_eq!(world.tick().started, ["a", "b"]);
}

#[test]
fn only_one_attempt_works_in_a_project_folder() {
    let mut world = World::new("");
    world.queue.project = Some("site".to_owned());
    world.add("a", "ann");
    world.add("b", "bob");
    assert_eq!(world.tick().started, ["a"]);
}

#[test]
fn a_remote_runner_has_slots_of_its_own() {
    let mut world = World::new(&format!("[dispatch]\nslots = 1\n{REMOTE_RUNNER}"));
    world.add("local1", "ann");
    world.add("local2", "ann");
    for name in ["far1", "far2", "far3"] {
        world.add(name, "far");
    }
    let tick = world.tick();
    assert_eq!(tick.started, ["local1", "far1", "far2"]);
    assert_eq!(tick.waits["local2"], NoFreeSlot(PoolId::Local));
}

#[test]
fn a_request_that_an_earlier_dispatcher_offers_is_not_offered_again() {
    let mut world = World::new(REMOTE_RUNNER);
    world.add("a", "far");
    world.add("b", "far");
    world.queue.locked.insert(id("a"));
    let tick = world.tick();
    assert_eq!(tick.waits["a"], OnOffer);
    assert_eq!(tick.started, ["b"]);
}

#[test]
fn with_a_budget_remote_offers_are_made_one_at_a_time() {
    let mut world = World::new(&format!("[budget]\nday_tokens = 100\n{REMOTE_RUNNER}"));
    world.add("a", "far");
    world.add("b", "far");
    assert_eq!(world.tick().started, ["a"]);
    let remote = PoolId::Remote(runner("far"));
    assert_eq!(world.tick().waits["b"], NoFreeSlot(remote));

    world.set_state("a", State::Running, |_| {});
    assert_eq!(world.tick().started, ["b"]);
}

#[test]
fn a_pause_starts_nothing_and_counts_as_idle() {
    let mut world = World::new("");
    world.add("a", "ann");
    world.queue.is_paused = true;
    let tick = world.tick();
    assert_eq!(tick.waits["a"], Paused);
    assert_eq!(tick.next_delay, Some(SLOW_POLL_INTERVAL));
    assert!(world.is_idle());

    world.queue.is_paused = false;
    assert!(!world.is_idle());
    assert_eq!(world.tick().started, ["a"]);
}

#[test]
fn a_problem_in_the_configuration_starts_nothing() {
    let mut world = World::new("");
    world.add("a", "ann");
    let problem = ParseError::from(Phrase::verbatim("bad")).in_file("registry.json");
    world.queue.config.problems.push(problem);
    assert_eq!(world.tick().waits["a"], InvalidConfig);
}

#[test]
fn a_spent_daily_budget_raises_one_hold_and_then_waits_for_the_next_day() {
    let mut world = World::new("[budget]\nday_tokens = 100");
    for name in ["spender", "a", "b"] {
        world.add(name, "ann");
    }
    world.spend_tokens("spender", 100);
    let tick = world.tick();
    assert_eq!(tick.held, ["a"]);
    assert_eq!(tick.waits["b"], BudgetHoldPending);

    let today = BlockScope::Day(TimeZone::UTC.to_datetime(world.now.wall).date());
    world.block("a", FailureCause::Budget, today.clone());
    assert_eq!(world.tick().waits["b"], OverBudget(today));
    assert!(world.is_idle());

    world.advance(24 * 60 * 60);
    assert_eq!(world.tick().started, ["b"]);
}

#[test]
fn a_spent_task_budget_stops_only_that_task() {
    let mut world = World::new("[budget]\ntask_tokens = 100");
    world.add_step("spender", "ann", "costly");
    world.add_step("next", "ann", "costly");
    world.add_step("other", "ann", "cheap");
    world.spend_tokens("spender", 100);
    let tick = world.tick();
    assert_eq!(tick.held, ["next"]);
    assert_eq!(tick.started, ["other"]);
}

#[test]
fn a_spent_budget_does_not_stop_a_runner_that_costs_nothing() {
    let mut world = World::new("[budget]\nday_tokens = 100");
    world.add("spender", "ann");
    world.add("free", "manual");
    world.spend_tokens("spender", 100);
    assert_eq!(world.tick().started, ["free"]);
}

#[test]
fn a_blocked_runner_stops_only_its_own_requests() {
    let mut world = World::new("");
    world.add("failed", "ann");
    world.add("a", "ann");
    world.add("b", "bob");
    let scope = BlockScope::Runner(runner("ann"));
    world.block("failed", FailureCause::Login, scope);
    let tick = world.tick();
    assert_eq!(tick.waits["a"], RunnerPaused(runner("ann")));
    assert_eq!(tick.started, ["b"]);
}

#[test]
fn an_open_breaker_stops_the_agents_steps_but_not_bare_requests() {
    let mut world = world_with_open_breaker();
    let until = world.seconds_from_now(60);
    world.add_step("step", "ann", "task");
    world.add("bare", "ann");
    let tick = world.tick();
    assert_eq!(tick.waits["step"], BreakerOpen { until });
    assert_eq!(tick.started, ["bare"]);
}

#[test]
fn a_half_open_breaker_lets_one_step_through_and_closes_if_it_works() {
    let mut world = world_with_open_breaker();
    for name in ["probe", "a", "b"] {
        world.add_step(name, "ann", "task");
    }
    world.advance(60);
    let tick = world.tick();
    assert_eq!(tick.started, ["probe"]);
    assert_eq!(tick.waits["a"], AwaitingProbe);

    world.set_state("probe", State::Succeeded, |_| {});
    assert_eq!(world.tick().started, ["a", "b"]);
}

#[test]
fn a_retry_waits_for_its_time() {
    let (mut world, retry_at) = world_with_retry();
    let tick = world.tick();
    assert_eq!(tick.waits["a.r2"], RetryAt(retry_at));
    assert_eq!(tick.next_delay, Some(SLOW_POLL_INTERVAL));

    world.now.wall = retry_at;
    assert_eq!(world.tick().started, ["a.r2"]);
}

#[test]
fn a_retry_does_not_wait_when_the_clock_has_been_set_back() {
    let (mut world, _) = world_with_retry();
    world.now.wall = world.seconds_from_now(-3600);
    assert_eq!(world.tick().started, ["a.r2"]);
}

#[test]
fn two_revisions_of_a_goal_never_run_at_once() {
    let mut world = World::new("");
    world.add("a.r1", "ann");
    world.add("a.r2", "ann");
    world.set_state("a.r1", State::Running, |_| {});
    world.add("b.r1", "ann");
    world.add("b.r2", "ann");
    let tick = world.tick();
    assert_eq!(tick.started, ["b.r1"]);
    assert_eq!(tick.waits["a.r2"], GoalBusy);
    assert_eq!(tick.waits["b.r2"], GoalBusy);
}

#[test]
fn a_request_that_is_still_being_written_is_passed_over() {
    let mut world = World::new("");
    world.add("a", "ann");
    world.add("b", "ann");
    world.queue.incomplete.insert(id("a"));
    let tick = world.tick();
    assert_eq!(tick.waits["a"], FileIncomplete);
    assert_eq!(tick.started, ["b"]);
}

#[test]
fn a_start_that_keeps_failing_is_listed_and_tried_rarely() {
    let mut world = World::new("");
    world.add("a", "ann");
    world.start_error = Some("disk full");
    for _ in 0..MAX_FAILURES {
        assert_eq!(world.scheduler.stuck_attempts().count(), 0);
        world.tick();
        assert_eq!(world.tick().waits["a"], BackingOff);
        world.advance(1);
    }
    let stuck: Vec<_> = world.scheduler.stuck_attempts().collect();
    assert_eq!(stuck, [(&id("a"), "disk full")]);
    assert!(world.is_idle());

    world.start_error = None;
    assert_eq!(world.tick().waits["a"], BackingOff);
    world.advance(STUCK_RETRY_DELAY.as_secs());
    assert_eq!(world.tick().started, ["a"]);
}

#[test]
fn a_request_that_was_replaced_is_cleaned_up_instead_of_started() {
    let mut world = World::new("");
    world.add("a.r1", "ann");
    world.edit("a.r1", |attempt| attempt.superseded_by = Some(id("a.r2")));
    assert!(world.tick().started.is_empty());
    let cleanups = world.scheduler.due_cleanups(world.now.monotonic);
    assert_eq!(cleanups, [id("a.r1")]);
}

#[test]
fn lost_attempts_are_cleaned_up_a_few_at_a_time() {
    let mut world = World::new("");
    for number in 0..=MAX_CLEANUPS_PER_TICK {
        let name = format!("n{number}");
        world.add(&name, "ann");
        world.edit(&name, |attempt| attempt.liveness = Liveness::Lost);
    }
    let cleanups = world.scheduler.due_cleanups(world.now.monotonic);
    assert_eq!(cleanups.len(), MAX_CLEANUPS_PER_TICK);
}

#[test]
fn an_attempt_on_another_machine_is_resumed_once() {
    let mut world = World::new(REMOTE_RUNNER);
    world.add("a", "far");
    world.set_state("a", State::Running, |_| {});
    world.edit("a", |attempt| {
        attempt.liveness = Liveness::RemoteUnsupervised;
    });
    let config = &world.queue.config;
    let now = world.now.monotonic;
    assert_eq!(world.scheduler.due_resumptions(config, now), [id("a")]);

    world
        .scheduler
        .on_attempt_resumed(&world.queue.attempts["a"]);
    assert!(world.scheduler.due_resumptions(config, now).is_empty());
}

#[test]
fn a_request_in_a_watched_lane_is_left_alone() {
    let mut world = World::new("");
    world.add("a", "ann");
    world.edit("a", |attempt| attempt.in_own_lane = false);
    let tick = world.tick();
    assert!(tick.started.is_empty());
    assert_eq!(tick.next_delay, None);
}
