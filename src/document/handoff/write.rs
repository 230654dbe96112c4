//! Writes a handoff page that the reader takes back field for field.

use super::HandoffField;
use crate::base::phrase::{Lang, say};
use crate::base::vocabulary::{GateResult, Vocabulary};

/// Enough of a file's name to see its extension.
const LONGEST_ENDING: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HandoffPage {
    pub title: String,
    pub purpose: String,
    pub input: Vec<String>,
    pub scope: String,
    pub forbidden: Vec<String>,
    pub done_when: Vec<String>,
    pub summary: Vec<String>,
    pub evidence: Vec<HandoffCitation>,
    pub verdict: GateResult,
    pub open_questions: Vec<String>,
    pub next_action: String,
}

/// `claim ← path:line`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HandoffCitation {
    pub claim: String,
    pub path: String,
    pub line: usize,
}

impl HandoffPage {
    /// An empty field is written as "None", which fills it.
    pub fn to_markdown(&self, lang: Lang) -> String {
        let field = |field: HandoffField, rows: Vec<String>| {
            let label = field.label().text(lang);
            let rows: Vec<_> = rows.into_iter().filter(|row| !row.is_empty()).collect();
            match rows.as_slice() {
                [] => format!("- {label}: {}\n", say!("handoff.none").text(lang)),
                [only] if field != HandoffField::Evidence => format!("- {label}: {only}\n"),
                _ => rows.iter().fold(format!("- {label}:\n"), |page, row| {
                    page + "  - " + row + "\n"
                }),
            }
        };
        let all = |texts: &[String]| texts.iter().map(|text| inert(text)).collect();
        let cited = |HandoffCitation { claim, path, line }: &HandoffCitation| {
            let plain = path
                .chars()
                .all(|c| c.is_alphanumeric() || "/._-".contains(c));
            let mark = if plain { "" } else { "`" };
            format!(
                "{} ← {mark}{}:{line}{mark}",
                inert(claim),
                path.replace('\n', " ")
            )
        };
        [
            format!(
                "# {}\n\n",
                say!("handoff.title", title = inert(&self.title)).text(lang)
            ),
            format!("## {}\n", say!("handoff.task").text(lang)),
            field(HandoffField::Purpose, vec![inert(&self.purpose)]),
            field(HandoffField::Input, all(&self.input)),
            field(HandoffField::Scope, vec![inert(&self.scope)]),
            field(HandoffField::Forbidden, all(&self.forbidden)),
            field(HandoffField::DoneWhen, all(&self.done_when)),
            format!("\n## {}\n", say!("handoff.result").text(lang)),
            field(HandoffField::Summary, all(&self.summary)),
            field(
                HandoffField::Evidence,
                self.evidence.iter().map(cited).collect(),
            ),
            field(HandoffField::Verdict, vec![self.verdict.label().text(lang)]),
            field(HandoffField::OpenQuestions, all(&self.open_questions)),
            field(HandoffField::NextAction, vec![inert(&self.next_action)]),
        ]
        .concat()
    }
}

/// One line, in which text copied from a source cannot pass for a citation, a comment or a fence.
fn inert(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = line
        .replace(['←', '⟵', '⬅'], "⇠")
        .replace("<-", "＜-")
        .replace("<!--", "＜!--")
        .replace("<br", "＜br");
    // The gate reads one of these marks as the plain one in a value, but never in a citation.
    let after_a_name = |at: usize| {
        let name = line[..at]
            .trim_end_matches(['`', '*', ',', '의'])
            .chars()
            .rev()
            .take(LONGEST_ENDING);
        let name: Vec<char> = name
            .take_while(|c| c.is_ascii_alphanumeric() || *c == '.')
            .collect();
        name.first().is_some_and(char::is_ascii_alphabetic) && name.contains(&'.')
    };
    let numbered = |at: usize| line[at + 1..].chars().take(8).any(|c| c.is_ascii_digit());
    let widened = line.char_indices().map(|(at, c)| match c {
        _ if !":#( ".contains(c) || !numbered(at) || !after_a_name(at) => c,
        ':' => '﹕',
        '#' => '＃',
        '(' => '（',
        _ => '\u{a0}',
    });
    widened.skip_while(|c| matches!(c, '`' | '~')).collect()
}
