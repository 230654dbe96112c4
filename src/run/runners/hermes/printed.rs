//! Separates the answer from Hermes's own text on standard output.
//!
//! The output has three parts, and any may be missing: notices, diffs and boxes; then the model's
//! answer, or a sentence of Hermes's in its place; then a footer that lists failed writes.

use super::record::HermesTurn;
use crate::base::ansi::strip_colour_codes;
use crate::queue::state::{FailureCause, WorkerExit};
use crate::run::runners::endings::TURN_ENDINGS;
use crate::run::runners::failure::RUNNER_WORDS;
use crate::run::runners::{RunOutcome, RunnerFailure};

/// Hermes exits with this code when it has printed an error in the place of an answer.
const ERROR_EXIT_CODE: i32 = 1;

/// `turn` is Hermes's record of the turn, if that is known. It shows which text is the model's.
pub fn parse_stdout(stdout: &str, turn: Option<&HermesTurn>, exit: WorkerExit) -> RunOutcome {
    let mut outcome = RunOutcome::default();
    let stdout = take_footer(stdout, turn, &mut outcome);

    if let Some(turn) = turn
        && let Some(reply_range) = turn.locate_last_reply(stdout)
    {
        // The start of the reply is known, so any line before it may be a notice.
        for line in stdout[..reply_range.start].lines().map(strip_colour_codes) {
            if !turn.has_model_written(&line) {
                take_notice(&line, &mut outcome);
            }
        }
        if turn.is_complete() || exit.exit_code != Some(ERROR_EXIT_CODE) {
            outcome.answer = stdout[reply_range].into();
            return outcome;
        }
    }

    let text = take_leading_notices(stdout, turn, &mut outcome);
    // The only failure that a notice can report is the turn limit.
    let has_hit_turn_limit = outcome.failure.is_some();
    match failure_in_place_of_answer(&text, turn, exit, has_hit_turn_limit) {
        Some(failure) => outcome.failure = Some(failure),
        None => outcome.answer = text.trim_end().into(),
    }
    outcome
}

/// Returns the failure that `text` reports, or `None` if the text is the answer.
fn failure_in_place_of_answer(
    text: &str,
    turn: Option<&HermesTurn>,
    exit: WorkerExit,
    has_hit_turn_limit: bool,
) -> Option<RunnerFailure> {
    if text.trim().is_empty() || turn.is_some_and(HermesTurn::is_complete) {
        return None;
    }
    let has_error_exit = exit.exit_code == Some(ERROR_EXIT_CODE);
    let first_line = text.lines().next().unwrap_or_default();
    if !has_error_exit && is_model_text(turn, first_line) {
        return None;
    }

    if RUNNER_WORDS.hermes.no_reply.is_prefix_of(text) {
        return Some(RunnerFailure::new(
            FailureCause::NoAnswer,
            without_symbol(text),
        ));
    }
    if TURN_ENDINGS.hermes_gave_up.is_prefix_of(text) {
        return Some(RunnerFailure::new(
            FailureCause::CutShort,
            without_symbol(text),
        ));
    }
    // Hermes may also abort after it has printed an error, and then has another exit status.
    if has_error_exit
        || (exit.nonzero_status().is_some() && RUNNER_WORDS.hermes.error.is_prefix_of(text))
    {
        return Some(RunnerFailure::from_provider_error(None, text));
    }
    // At the turn limit the text is a summary of the work, which is worth keeping.
    let ends_without_reply = turn.is_some_and(|turn| turn.finish_reason().is_none());
    if ends_without_reply && !has_hit_turn_limit {
        return Some(RunnerFailure::new(
            FailureCause::CutShort,
            without_symbol(text),
        ));
    }
    None
}

/// Whether the record is known and shows that the model wrote the line.
fn is_model_text(turn: Option<&HermesTurn>, line: &str) -> bool {
    turn.is_some_and(|turn| turn.has_model_written(line))
}

/// Removes the symbol, such as `⚠️`, with which a notice starts.
fn without_symbol(notice: &str) -> &str {
    notice.trim_start_matches(|c: char| !c.is_alphabetic())
}

/// Adds each failed write in the footer to the outcome, and returns the output before the footer.
fn take_footer<'a>(
    stdout: &'a str,
    turn: Option<&HermesTurn>,
    outcome: &mut RunOutcome,
) -> &'a str {
    let Some(footer_start) = find_footer(stdout, turn) else {
        return stdout;
    };
    let (before, footer) = stdout.split_at(footer_start);
    for entry in footer.lines().skip(1).map(strip_colour_codes) {
        if RUNNER_WORDS.denied.is_found_in(&entry) {
            outcome.add_denial(&entry);
        } else {
            outcome.add_notice(&entry);
        }
    }
    before
}

/// Returns the offset of the footer's heading.
fn find_footer(stdout: &str, turn: Option<&HermesTurn>) -> Option<usize> {
    let mut offset = stdout.len();
    for line in stdout.split_inclusive('\n').rev() {
        offset -= line.len();
        let is_heading = RUNNER_WORDS
            .hermes
            .unwritten
            .is_prefix_of(&strip_colour_codes(line));
        if is_heading && !is_model_text(turn, line) {
            return Some(offset);
        }
    }
    None
}

/// Adds the line to the outcome if it is one of Hermes's notices, and returns whether it was.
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

/// Adds the notices at the top of the output to the outcome, and skips the diffs and boxes among
/// them. Returns the rest, without colour codes.
fn take_leading_notices(
    stdout: &str,
    turn: Option<&HermesTurn>,
    outcome: &mut RunOutcome,
) -> String {
    let lines: Vec<OutputLine> = stdout.split('\n').map(OutputLine::parse).collect();
    // If every line is drawn, a carriage return does not tell Hermes's text from the model's.
    let has_plain_text = lines.iter().any(|line| !line.is_drawn && !line.is_blank());

    let mut start = 0;
    while let Some(line) = lines.get(start) {
        if !line.is_drawn && is_model_text(turn, &line.text) {
            break;
        }
        if line.starts_with("┌─") {
            // The box holds the model's reasoning. If it is never closed, only its top is skipped.
            let box_end = lines[start..]
                .iter()
                .position(|line| line.starts_with("└─"));
            start += box_end.unwrap_or(0) + 1;
            continue;
        }
        let is_notice = take_notice(&line.text, outcome);
        let is_decoration =
            line.is_blank() || line.starts_with("┊") || (line.is_drawn && has_plain_text);
        if !is_notice && !is_decoration {
            break;
        }
        start += 1;
    }

    let rest: Vec<&str> = lines[start..]
        .iter()
        .map(|line| line.text.as_str())
        .collect();
    rest.join("\n")
}

struct OutputLine {
    text: String,
    /// The line ended with a carriage return. Hermes draws diffs and boxes through a terminal
    /// library that ends its lines so.
    is_drawn: bool,
}

impl OutputLine {
    fn parse(line: &str) -> Self {
        Self {
            text: strip_colour_codes(line.trim_end_matches('\r')),
            is_drawn: line.ends_with('\r'),
        }
    }

    fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    fn starts_with(&self, prefix: &str) -> bool {
        self.text.trim_start().starts_with(prefix)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::base::property_tests::seeded_proptest_config;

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
        #![proptest_config(seeded_proptest_config())]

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
