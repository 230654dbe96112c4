//! What a model with no tools has written: its answer, and the files that stand in it as blocks marked `file=NAME`.

use std::collections::HashMap;
use std::path::{Component, Path};

use super::blocks::{self, Block, End};
use super::thinking;
use crate::dispatch::runner::{Outcome, Trouble};
use crate::model::phrase::{Lang, say};
use crate::model::state::Cause;
use crate::model::text::is_hidden;

/// The answer and its files, without the thinking. It is whole unless a file's block is never closed.
pub fn read_answer(reply: &str, lang: Lang) -> Outcome {
    take_files(thinking::strip(reply), lang)
}

/// The same, where the server has given the thinking apart. A closing tag alone is then the answer's own text.
pub fn read_after_thinking(reply: &str, lang: Lang) -> Outcome {
    take_files(thinking::strip_opened(reply), lang)
}

fn take_files(reply: &str, lang: Lang) -> Outcome {
    let blocks = blocks::find(reply);
    // A model that corrects itself writes the file again, so the last block of a name counts.
    let last: HashMap<&str, &Block> = blocks.iter().filter_map(|block| Some((file_name(block)?, block))).collect();
    let mut outcome = Outcome::default();
    let (mut answer, mut taken) = (String::new(), 0);
    for block in &blocks {
        let Some(name) = file_name(block) else {
            // A fence with no partner may be the true end of the file before it.
            if let (End::Missing, Some((name, _))) = (block.end, outcome.files.last()) {
                outcome.notice(&say!("file_block.unclear", name = name).text(lang));
            }
            continue;
        };
        if last[name].range != block.range {
            if last[name].text != block.text {
                outcome.notice(&say!("file_block.repeated", name = name).text(lang));
            }
            continue;
        }
        match block.end {
            End::Clear => {}
            End::Unclear => outcome.notice(&say!("file_block.unclear", name = name).text(lang)),
            End::Missing => {
                let said = say!("file_block.unclosed", name = name).text(lang);
                outcome.trouble = Some(Trouble::new(Cause::CutShort, &said));
            }
        }
        outcome.files.push((name.to_owned(), block.text.clone()));
        answer += &format!("{}`{name}`", &reply[taken..block.range.start]);
        taken = block.range.end;
    }
    answer += &reply[taken..];
    Outcome { answer: answer.trim().into(), whole: outcome.trouble.is_none(), ..outcome }
}

/// A block that names anything but a plain file stays in the answer.
fn file_name<'a>(block: &Block<'a>) -> Option<&'a str> {
    let name = block.name?;
    let is_plain = matches!(Path::new(name).components().collect::<Vec<_>>()[..], [Component::Normal(_)]);
    (is_plain && name.len() <= 200 && !name.starts_with('.') && !name.contains(|c| c == '/' || is_hidden(c)))
        .then_some(name)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn split(reply: &str) -> (String, Vec<(String, String)>) {
        let outcome = read_answer(reply, Lang::En);
        (String::from_utf8(outcome.answer).unwrap(), outcome.files)
    }

    #[test]
    fn files_and_thinking_are_taken_out_of_the_answer() {
        let (answer, files) =
            split("<think>Hm.</think>\nSee:\n\n````md file=초안.md\n# A\n```sh\nls\n```\n````\n\nDone.");
        assert_eq!(
            (&*answer, files),
            ("See:\n\n`초안.md`\n\nDone.", vec![("초안.md".into(), "# A\n```sh\nls\n```\n".into())])
        );
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn a_block_is_a_file_with_a_plain_name_or_stays_in_the_answer(name in "[a./ ~\"]{0,6}") {
            let (answer, files) = split(&format!("```file={name}\nkept\n```"));
            prop_assert!(files.iter().all(|(name, _)| !name.is_empty() && !name.contains('/') && !name.starts_with('.')));
            prop_assert_eq!(answer.contains("kept"), files.is_empty());
        }
    }
}
