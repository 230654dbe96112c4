//! Splits the reply of a model that has no tools into its answer and its files.
//!
//! Such a model delivers a file as a code block that is marked `file=NAME`. In the answer, the
//! block is replaced by the file's name.

use std::collections::HashMap;

use super::blocks::{self, BlockEnd, FencedBlock};
use super::thinking;
use crate::base::phrase::{Lang, say};
use crate::base::text::is_hidden_char;
use crate::queue::state::FailureCause;
use crate::run::runners::{RunOutcome, RunnerFailure};

const MAX_FILE_NAME_BYTES: usize = 200;

/// Returns the answer and its files, without the model's thinking. The outcome is complete unless a
/// file's block is never closed.
pub fn parse_answer(reply: &str, lang: Lang) -> RunOutcome {
    extract_files(thinking::strip_thinking(reply), lang)
}

/// Like [`parse_answer`], for a server that sends the thinking in a field of its own. A lone
/// closing tag such as `</think>` is then a part of the answer.
pub fn parse_answer_with_separate_thinking(reply: &str, lang: Lang) -> RunOutcome {
    extract_files(thinking::strip_tagged_thinking(reply), lang)
}

fn extract_files(reply: &str, lang: Lang) -> RunOutcome {
    let blocks = blocks::find_fenced_blocks(reply);
    // A model that corrects itself writes the file again, so the last block of each name counts.
    let mut last_block_by_name = HashMap::new();
    for block in &blocks {
        if let Some(name) = plain_file_name(block) {
            last_block_by_name.insert(name, block);
        }
    }

    let mut outcome = RunOutcome::default();
    let mut answer = String::new();
    let mut copied_up_to = 0;
    for block in &blocks {
        let Some(name) = plain_file_name(block) else {
            // A fence with no partner may be the true end of the file before it.
            if block.end == BlockEnd::Missing
                && let Some((name, _)) = outcome.files.last()
            {
                outcome.add_notice(&say!("file_block.unclear", name = name).text(lang));
            }
            continue;
        };
        let last_block = last_block_by_name[name];
        if last_block.range != block.range {
            if last_block.text != block.text {
                outcome.add_notice(&say!("file_block.repeated", name = name).text(lang));
            }
            continue;
        }

        add_file(&mut outcome, name, block, lang);
        answer += &reply[copied_up_to..block.range.start];
        answer += &format!("`{name}`");
        copied_up_to = block.range.end;
    }
    answer += &reply[copied_up_to..];

    outcome.answer = answer.trim().into();
    outcome.is_complete = outcome.failure.is_none();
    outcome
}

/// Adds the block as a file, with a notice or a failure if its end is in doubt.
fn add_file(outcome: &mut RunOutcome, name: &str, block: &FencedBlock, lang: Lang) {
    match block.end {
        BlockEnd::Closed => {}
        BlockEnd::Ambiguous => {
            outcome.add_notice(&say!("file_block.unclear", name = name).text(lang));
        }
        BlockEnd::Missing => {
            let message = say!("file_block.unclosed", name = name).text(lang);
            outcome.failure = Some(RunnerFailure::new(FailureCause::CutShort, &message));
        }
    }
    outcome.files.push((name.to_owned(), block.text.clone()));
}

/// Returns the block's file name, unless it is a path, a dot file or otherwise unsafe. A block with
/// such a name stays in the answer.
fn plain_file_name<'a>(block: &FencedBlock<'a>) -> Option<&'a str> {
    let name = block.file_name?;
    let is_plain = !name.is_empty()
        && name.len() <= MAX_FILE_NAME_BYTES
        && !name.starts_with('.')
        && !name.contains(|c| c == '/' || is_hidden_char(c));
    if is_plain { Some(name) } else { None }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::property_tests::seeded_proptest_config;

    fn split(reply: &str) -> (String, Vec<(String, String)>) {
        let outcome = parse_answer(reply, Lang::En);
        (String::from_utf8(outcome.answer).unwrap(), outcome.files)
    }

    #[test]
    fn files_and_thinking_are_taken_out_of_the_answer() {
        let (answer, files) = split(
            "<think>Hm.</think>\nSee:\n\n````md file=초안.md\n# A\n```sh\nls\n```\n````\n\nDone.",
        );
        assert_eq!(
            (&*answer, files),
            (
                "See:\n\n`초안.md`\n\nDone.",
                vec![("초안.md".into(), "# A\n```sh\nls\n```\n".into())]
            )
        );
    }

    proptest! {
        #![proptest_config(seeded_proptest_config())]

        #[test]
        fn a_block_is_a_file_with_a_plain_name_or_stays_in_the_answer(name in "[a./ ~\"]{0,6}") {
            let (answer, files) = split(&format!("```file={name}\nkept\n```"));
            for (name, _) in &files {
                prop_assert!(!name.is_empty() && !name.contains('/') && !name.starts_with('.'));
            }
            prop_assert_eq!(answer.contains("kept"), files.is_empty());
        }
    }
}
