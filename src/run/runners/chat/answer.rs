//! What a model with no tools has written: its answer, and the files that stand in it as blocks marked `file=NAME`.

use std::collections::HashMap;
use std::path::{Component, Path};

use super::blocks::{self, BlockEnd, FencedBlock};
use super::thinking;
use crate::base::phrase::{Lang, say};
use crate::base::text::is_hidden_char;
use crate::queue::state::FailureCause;
use crate::run::runners::{RunOutcome, RunnerFailure};

/// The answer and its files, without the thinking. It is whole unless a file's block is never closed.
pub fn parse_answer(reply: &str, lang: Lang) -> RunOutcome {
    extract_files(thinking::strip_thinking(reply), lang)
}

/// The same, where the server has given the thinking apart. A closing tag alone is then the answer's own text.
pub fn parse_answer_with_separate_thinking(reply: &str, lang: Lang) -> RunOutcome {
    extract_files(thinking::strip_tagged_thinking(reply), lang)
}

fn extract_files(reply: &str, lang: Lang) -> RunOutcome {
    let blocks = blocks::find_fenced_blocks(reply);
    // A model that corrects itself writes the file again, so the last block of a name counts.
    let last: HashMap<&str, &FencedBlock> = blocks
        .iter()
        .filter_map(|block| Some((file_name(block)?, block)))
        .collect();
    let mut outcome = RunOutcome::default();
    let (mut answer, mut taken) = (String::new(), 0);
    for block in &blocks {
        let Some(name) = file_name(block) else {
            // A fence with no partner may be the true end of the file before it.
            if let (BlockEnd::Missing, Some((name, _))) = (block.end, outcome.files.last()) {
                outcome.add_notice(&say!("file_block.unclear", name = name).text(lang));
            }
            continue;
        };
        if last[name].range != block.range {
            if last[name].text != block.text {
                outcome.add_notice(&say!("file_block.repeated", name = name).text(lang));
            }
            continue;
        }
        match block.end {
            BlockEnd::Closed => {}
            BlockEnd::Ambiguous => {
                outcome.add_notice(&say!("file_block.unclear", name = name).text(lang))
            }
            BlockEnd::Missing => {
                let said = say!("file_block.unclosed", name = name).text(lang);
                outcome.failure = Some(RunnerFailure::new(FailureCause::CutShort, &said));
            }
        }
        outcome.files.push((name.to_owned(), block.text.clone()));
        answer += &format!("{}`{name}`", &reply[taken..block.range.start]);
        taken = block.range.end;
    }
    answer += &reply[taken..];
    RunOutcome {
        answer: answer.trim().into(),
        is_complete: outcome.failure.is_none(),
        ..outcome
    }
}

/// A block that names anything but a plain file stays in the answer.
fn file_name<'a>(block: &FencedBlock<'a>) -> Option<&'a str> {
    let name = block.file_name?;
    let is_plain = matches!(
        Path::new(name).components().collect::<Vec<_>>()[..],
        [Component::Normal(_)]
    );
    (is_plain
        && name.len() <= 200
        && !name.starts_with('.')
        && !name.contains(|c| c == '/' || is_hidden_char(c)))
    .then_some(name)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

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
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn a_block_is_a_file_with_a_plain_name_or_stays_in_the_answer(name in "[a./ ~\"]{0,6}") {
            let (answer, files) = split(&format!("```file={name}\nkept\n```"));
            prop_assert!(files.iter().all(|(name, _)| !name.is_empty() && !name.contains('/') && !name.starts_with('.')));
            prop_assert_eq!(answer.contains("kept"), files.is_empty());
        }
    }
}
