//! Ids and record numbers at the edges of what is allowed.

use crate::support::Bench;
use crate::support::queue::{ASKS, pick};

#[test]
fn a_stop_and_a_request_that_is_named_like_it_are_decided_apart() {
    for order in [["bot", "bot.stop"], ["bot.stop", "bot"]] {
        let bench = Bench::new();
        bench.foreign("bot", "", "status: blocked");
        bench.foreign("bot.stop", "", ASKS);
        let verb = |id| if id == "bot" { "reject" } else { "approve" };
        bench.ok(&[verb(order[0]), order[0]]);
        assert_eq!(bench.columns("pending", &["request_id"]), [order[1]]);
        bench.ok(&[verb(order[1]), order[1]]);
        assert!(bench.holds().is_empty());
        assert_eq!(
            [bench.verified("bot"), bench.verified("bot.stop")],
            ["1 not_approved", "0 released"]
        );
        bench.ok(&["audit", "--verify"]);
    }
}

#[test]
fn a_yes_to_a_stop_does_not_release_a_request_that_is_named_like_it() {
    let bench = Bench::new();
    bench.foreign("bot", "", "status: blocked");
    bench.foreign("bot.stop", "", ASKS);
    bench.ok(&["escalate", "bot", "-m", "Yours"]);
    bench.ok(&["approve", "bot", "-m", "Go on"]);
    assert_eq!(
        bench.columns("pending", &["request_id", "escalated"]),
        ["bot.stop false"]
    );
}

#[test]
fn the_longest_id_can_be_dismissed_and_sent_back() {
    for id in ["a".repeat(198), "a".repeat(200), "가".repeat(66)] {
        let bench = Bench::working("exit 1");
        bench.write(
            &format!("orchestration/main/inbox/{id}-request.md"),
            "# Work\n",
        );
        bench.drain();
        let next = pick(
            &bench.json(&["rework", &id, "-m", "Again"]),
            &["next_request_id"],
        );
        bench.drain();
        assert_eq!(bench.holds(), [format!("{id}.r2 stop")]);
        bench.ok(&["dismiss", &next]);
        assert!(bench.holds().is_empty() && bench.columns("problems", &["kind"]).is_empty());
        bench.ok(&["audit", "--verify"]);
    }
}

#[test]
fn a_record_that_leaves_no_number_is_named_and_nothing_is_half_decided() {
    for number in [u32::MAX, u32::MAX - 1] {
        let bench = Bench::new();
        bench.foreign("a", "", ASKS);
        let stray = format!("orchestration/decisions/a.{number}.json");
        bench.write(&stray, "{}");
        assert_eq!(bench.refusal(&["approve", "a"]), "2 no_record_left");
        assert_eq!(bench.names("orchestration/decisions").len(), 1);
        std::fs::remove_file(bench.path(&stray)).unwrap();
        bench.ok(&["approve", "a"]);
    }
}

#[test]
fn a_broken_link_in_the_place_of_the_next_record_is_an_error() {
    let bench = Bench::new();
    bench.foreign("a", "", ASKS);
    bench.shell("mkdir orchestration/decisions; ln -s gone orchestration/decisions/a.1.json");
    assert_eq!(bench.refusal(&["approve", "a"]), "2 io");
}
