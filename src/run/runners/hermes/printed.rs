//! Hermes's standard output: the answer or a sentence of Hermes's own, with notices before and after it.

use super::record::HermesTurn;
use crate::base::ansi::strip_colour_codes;
use crate::queue::state::{FailureCause, WorkerExit};
use crate::run::runners::endings::TURN_ENDINGS;
use crate::run::runners::failure::RUNNER_WORDS;
use crate::run::runners::{RunOutcome, RunnerFailure};

/// `turn` is Hermes's record of the turn, if that is known. It tells the model's text from Hermes's.
pub fn parse_stdout(stdout: &str, turn: Option<&HermesTurn>, exit: WorkerExit) -> RunOutcome {
    let mut outcome = RunOutcome::default();
    let is_models = |line: &str| turn.is_some_and(|turn| turn.has_model_written(line));
    let printed = without_footer(stdout, &is_models, &mut outcome);
    if let Some((turn, place)) =
        turn.and_then(|turn| Some((turn, turn.locate_last_reply(printed)?)))
    {
        // All that comes before the reply is Hermes's, so each line of it may be a notice.
        for line in printed[..place.start]
            .lines()
            .map(strip_colour_codes)
            .filter(|line| !is_models(line))
        {
            take_notice(&line, &mut outcome);
        }
        if turn.is_complete() || exit.exit_code != Some(1) {
            return RunOutcome {
                answer: printed[place].into(),
                ..outcome
            };
        }
    }
    let lines = after_notices(printed, &is_models, &mut outcome);
    let text = lines.join("\n");
    let is_whole = turn.is_some_and(HermesTurn::is_complete);
    if text.trim().is_empty() || is_whole || (exit.exit_code != Some(1) && is_models(&lines[0])) {
        return RunOutcome {
            answer: text.trim_end().into(),
            ..outcome
        };
    }
    let is_summary = outcome.failure.is_some();
    let trouble = if RUNNER_WORDS.hermes.no_reply.is_prefix_of(&text) {
        RunnerFailure::new(FailureCause::NoAnswer, without_symbol(&text))
    } else if TURN_ENDINGS.hermes_gave_up.is_prefix_of(&text) {
        RunnerFailure::new(FailureCause::CutShort, without_symbol(&text))
    } else if exit.exit_code == Some(1)
        || (exit.nonzero_status().is_some() && RUNNER_WORDS.hermes.error.is_prefix_of(&text))
    {
        // It has printed an error in the place of an answer, and it may abort after that too.
        RunnerFailure::from_provider_error(None, &text)
    } else if turn.is_some_and(|turn| turn.finish_reason().is_none()) && !is_summary {
        RunnerFailure::new(FailureCause::CutShort, without_symbol(&text))
    } else {
        return RunOutcome {
            answer: text.trim_end().into(),
            ..outcome
        };
    };
    RunOutcome {
        failure: Some(trouble),
        ..outcome
    }
}

fn without_symbol(notice: &str) -> &str {
    notice.trim_start_matches(|c: char| !c.is_alphabetic())
}

/// Takes off the list of failed writes that Hermes adds below the answer, and notes each of them.
fn without_footer<'a>(
    stdout: &'a str,
    is_models: &dyn Fn(&str) -> bool,
    outcome: &mut RunOutcome,
) -> &'a str {
    let mut start = stdout.len();
    for line in stdout.split_inclusive('\n').rev() {
        start -= line.len();
        if RUNNER_WORDS
            .hermes
            .unwritten
            .is_prefix_of(&strip_colour_codes(line))
            && !is_models(line)
        {
            for entry in stdout[start..].lines().skip(1).map(strip_colour_codes) {
                if RUNNER_WORDS.denied.is_found_in(&entry) {
                    outcome.add_denial(&entry)
                } else {
                    outcome.add_notice(&entry)
                }
            }
            return &stdout[..start];
        }
    }
    stdout
}

/// Notes the line in the outcome if it is one of Hermes's notices, and says whether it was.
fn take_notice(line: &str, outcome: &mut RunOutcome) -> bool {
    let words = &RUNNER_WORDS.hermes;
    if words.denied.is_prefix_of(line) {
        outcome.add_denial(line);
    } else if words.turn_limit.is_prefix_of(line) {
        outcome.failure = Some(RunnerFailure::new(
            FailureCause::TurnLimit,
            without_symbol(line),
        ));
    } else if words.notice.is_prefix_of(line) {
        outcome.add_notice(line);
    } else {
        return false;
    }
    true
}

/// The lines from the first one that is no notice, diff or box of Hermes's.
fn after_notices(
    printed: &str,
    is_models: &dyn Fn(&str) -> bool,
    outcome: &mut RunOutcome,
) -> Vec<String> {
    // It draws diffs and boxes through a terminal library, which ends each line with a carriage return.
    let lines: Vec<(String, bool)> = printed
        .split('\n')
        .map(|line| {
            (
                strip_colour_codes(line.trim_end_matches('\r')),
                line.ends_with('\r'),
            )
        })
        .collect();
    let has_plain = lines
        .iter()
        .any(|(line, is_drawn)| !is_drawn && !line.trim().is_empty());
    let mut start = 0;
    while let Some((line, is_drawn)) = lines.get(start) {
        let is_decoration = line.trim().is_empty()
            || line.trim_start().starts_with('┊')
            || (*is_drawn && has_plain);
        if !is_drawn && is_models(line) {
            break;
        } else if line.trim_start().starts_with("┌─") {
            // Its reasoning, where the box around it is closed.
            start += lines[start..]
                .iter()
                .position(|(line, _)| line.trim_start().starts_with("└─"))
                .unwrap_or(0);
        } else if !take_notice(line, outcome) && !is_decoration {
            break;
        }
        start += 1;
    }
    lines
        .into_iter()
        .skip(start)
        .map(|(line, _)| line)
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    const OK: WorkerExit = WorkerExit {
        exit_code: Some(0),
        signal: None,
    };

    #[test]
    fn a_recorded_reply_that_looks_like_a_notice_stays_whole() {
        for opening in [
            "Warning: Unknown toolsets: x",
            "⚠️ No reply: the customer is silent",
            "⚠️  Reached maximum iterations (2).",
            "⏱ Timeout — denying command",
            "⚠️ File-mutation verifier: write denied",
            "Response truncated due to output length limit",
            "┌─ Plan ─┐\n└────────┘",
        ] {
            // The record masks the key, so the second reply is not found as it stands.
            for (printed, recorded) in [("Go round.", "Go round."), ("KEY=abc", "KEY=***")] {
                let reply = format!("{opening}\n{printed}");
                let content = format!("{opening}\n{recorded}");
                let messages =
                    [json!({ "role": "assistant", "content": content, "finish_reason": "stop" })];
                let outcome =
                    parse_stdout(&format!("{reply}\n"), Some(&HermesTurn::new(&messages)), OK);
                assert_eq!(String::from_utf8(outcome.answer).unwrap(), reply);
                assert!(
                    outcome.failure.is_none()
                        && outcome.notices.is_empty()
                        && outcome.denials.is_empty(),
                    "{reply}"
                );
            }
        }
    }

    #[test]
    fn without_a_record_only_the_known_sentences_are_taken_for_notices() {
        for reply in [
            "HTTP 404 means not found.",
            "Warning: the bridge is closed.\nGo round.",
        ] {
            assert_eq!(
                parse_stdout(&format!("{reply}\n"), None, OK).answer,
                reply.as_bytes()
            );
        }
    }

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn what_comes_before_an_answer_is_never_part_of_it(
            answer in "[a-z가-힣][a-z가-힣 \n]{0,30}[a-z]",
            before in prop::collection::vec(prop::sample::select(vec![
                "\n", "  ┊ review diff\r\n+a line\r\n", "Warning: Unknown toolsets: x\n", "┌─ Reasoning ─┐\nHm.\n└────┘\n",
                "  ⏱ Timeout — denying command\r\n", "(clarify timed out after 120s — agent will decide)\n",
            ]), 0..5),
        ) {
            let outcome = parse_stdout(&format!("{}{answer}\n", before.concat()), None, OK);
            prop_assert_eq!(String::from_utf8(outcome.answer).unwrap(), answer);
        }
    }
}
