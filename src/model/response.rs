//! A response: what the worker says about an attempt.

use arcstr::ArcStr;
use thin_vec::ThinVec;

use super::error::Flaw;
use super::handoff::{Field, Handoff};
use super::header::{Header, Key, PathEntry};
use super::id::{AgentName, RequestId};
use super::phrase::say;
use super::text::shorten;
use super::words::{GateResult, Risk, Status, Verdict, Vocabulary, Word};

/// A list in a header is cut to this many entries for display. The response itself holds the rest.
const MOST_ENTRIES: usize = 20;
/// Of one attempt, listed or in its folder.
pub const MOST_ARTIFACTS: usize = 10_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    pub request: Option<RequestId>,
    pub agent: Option<AgentName>,
    pub status: Option<Word<Status>>,
    verdict: Option<Word<Verdict>>,
    /// The same line, read as the worker's check of its own work, where it is that.
    own_check: Option<GateResult>,
    pub artifacts: ThinVec<PathEntry>,
    /// In a response that Sophie wrote, the listed folders whose files are among the artifacts.
    pub folders: ThinVec<String>,
    pub approval_required: bool,
    pub approval_items: ThinVec<String>,
    pub questions: ThinVec<String>,
    pub session: Option<ArcStr>,
    pub risk: Option<Risk>,
    pub title: Option<ArcStr>,
    pub sample: bool,
}

impl Response {
    pub fn read(text: &str) -> Result<Self, Flaw> {
        let header = Header::parse(text);
        header.check_format()?;
        let (status, verdict) = (header.word(Key::Status), header.word::<Verdict>(Key::Verdict));
        if status.is_none() && verdict.is_none() {
            return Err(if text.trim().is_empty() { say!("problem.empty") } else { say!("problem.no_status") }.into());
        }
        let on_own_page = header.text(Key::Reviewer).is_none() && verdict_is_on_a_page(&header, text);
        let own_check = header.word::<GateResult>(Key::Verdict).and_then(|word| word.known());
        let entries =
            |key| header.list(key).iter().take(MOST_ENTRIES).map(|entry| shorten(entry, 300)).collect::<ThinVec<_>>();
        let artifacts = header.path_entries(Key::Artifacts);
        if artifacts.iter().map(PathEntry::count).sum::<usize>() > MOST_ARTIFACTS {
            return Err(Flaw {
                line: header.line(Key::Artifacts),
                cause: say!("problem.many_artifacts", most = MOST_ARTIFACTS),
            });
        }
        let approval_items = entries(Key::ApprovalRequiredItems);
        Ok(Self {
            request: header.parsed(Key::RequestId, RequestId::new)?,
            agent: header.text(Key::Agent).and_then(|text| AgentName::new(&text).ok()),
            status,
            verdict,
            own_check: own_check
                .filter(|result| on_own_page || matches!(result, GateResult::AskBack | GateResult::Exit)),
            artifacts: artifacts.into(),
            folders: header.path_entries(Key::Folders).iter().filter_map(PathEntry::exact).map(Into::into).collect(),
            approval_required: header.flag(Key::ApprovalRequired) || !approval_items.is_empty(),
            approval_items,
            questions: entries(Key::OpenQuestions),
            session: header.text(Key::SessionId).map(|text| shorten(&text, 200).into()),
            risk: header.word(Key::RiskLevel).and_then(|word| word.known()),
            title: header.title().map(Into::into),
            sample: header.flag(Key::Sample),
        })
    }

    pub fn is(&self, status: Status) -> bool {
        self.status == Some(Word::Known(status))
    }

    /// What the worker found when it checked its own work.
    pub fn own_check(&self, author: Option<&AgentName>) -> Option<GateResult> {
        let reviews = author.is_some_and(AgentName::is_reviewer);
        self.own_check.filter(|result| !reviews || matches!(result, GateResult::AskBack | GateResult::Exit))
    }

    /// The reviewer's word. A worker that passes its own page has reviewed nothing.
    pub fn verdict(&self, author: Option<&AgentName>) -> Option<&Word<Verdict>> {
        self.verdict.as_ref().filter(|_| self.own_check(author).is_none())
    }
}

/// An answer that is JSON, unchanged, below frontmatter that repeats what it says of itself.
pub fn from_json(text: &str) -> Option<String> {
    const REPEATED: [Key; 12] = [
        Key::RequestId,
        Key::Status,
        Key::Verdict,
        Key::Artifacts,
        Key::ApprovalRequired,
        Key::ApprovalRequiredItems,
        Key::OpenQuestions,
        Key::SessionId,
        Key::InputTokens,
        Key::CachedTokens,
        Key::OutputTokens,
        Key::CostUsd,
    ];
    let json: serde_json::Value = serde_json::from_str(text).ok()?;
    let fields = json.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let known = fields.filter_map(|(key, value)| Some((Key::spelt(key).filter(|key| REPEATED.contains(key))?, value)));
    let header: String = known.map(|(key, value)| format!("{}: {value}\n", key.name())).collect();
    Some(format!("---\n{header}---\n{text}"))
}

/// Whether the verdict is a field of a handoff page, in any language or layout. A page restates
/// its task before it gives a verdict; a review, and a header above a page, do not.
fn verdict_is_on_a_page(header: &Header, text: &str) -> bool {
    let Some(line) = header.line(Key::Verdict) else { return false };
    if header.handoff && !header.in_header(Key::Verdict) {
        return true;
    }
    let page = Handoff::read(text);
    [Field::Purpose, Field::DoneWhen].into_iter().all(|field| page.of(field).any(|row| row.line < line))
}
