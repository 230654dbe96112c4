//! The sentences of a report. For each finding, `phrase` says what is wrong and `fix_instruction`
//! says how to mend it.

use super::{
    ClaimFinding, FormatFinding, JudgeDoubt, JudgeQuote, JudgeSummary, LineSpan, NextAction,
    OpenRisk, SourceLocation,
};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::evidence::sources::SourceOpenError;

const MIB: u64 = 1 << 20;

impl ClaimFinding {
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::NoCitation => say!("finding.no_citation"),
            Self::NoLine { path } => say!("finding.no_line", path = path),
            Self::Unopened { path, why: error } => error.phrase(path),
            Self::OwnOutput { path } => say!("finding.own_output", path = path),
            Self::NoSuchLine { path, line, lines } => {
                say!("finding.no_such_line", path = path, line = line, n = lines)
            }
            Self::NoSuchPage { path, page, pages } => {
                say!("finding.no_such_page", path = path, page = page, n = pages)
            }
            Self::NoSuchSheet {
                path,
                sheet,
                sheets,
            } => {
                let sheets = sheets.join(", ");
                say!(
                    "finding.no_such_sheet",
                    path = path,
                    sheet = sheet,
                    sheets = sheets
                )
            }
            Self::WholeDocument { citation } => say!("finding.whole_document", citation = citation),
            Self::UnreadSource { path, why } => {
                say!("finding.unread_source", path = path, why = why.phrase())
            }
            Self::Blank { citation } => say!("finding.blank", citation = citation),
            Self::TooWide {
                citation,
                most_bytes,
            } => {
                say!(
                    "finding.too_wide",
                    citation = citation,
                    most = *most_bytes as u64 / MIB
                )
            }
            Self::Missing {
                value,
                cited: Some(cited),
                elsewhere,
                ..
            } => match elsewhere {
                Some(place) => say!(
                    "finding.moved_in_document",
                    value = value,
                    cited = cited,
                    place = location_phrase(Some(place))
                ),
                None => say!("finding.missing_in_document", value = value, cited = cited),
            },
            Self::Missing {
                value,
                spans,
                elsewhere: None,
                ..
            } => {
                say!(
                    "finding.missing",
                    value = value,
                    lines = lines_phrase(spans)
                )
            }
            Self::Missing {
                value,
                spans,
                elsewhere: Some(place),
                ..
            } => {
                say!(
                    "finding.moved",
                    value = value,
                    lines = lines_phrase(spans),
                    path = &place.path,
                    line = place.line
                )
            }
            Self::Uncited {
                value,
                elsewhere: None,
            } => say!("finding.uncited", value = value),
            Self::Uncited {
                value,
                elsewhere: Some(place),
            } => {
                say!(
                    "finding.uncited_at",
                    value = value,
                    path = &place.path,
                    line = place.line
                )
            }
            Self::Unverified { value } => say!("finding.unverified", value = value),
            Self::Url { url, why: None } => say!("finding.url", url = url),
            Self::Url {
                url,
                why: Some(why),
            } => say!("fetch.not_fetched", url = url, why = why.phrase()),
            Self::Unresolved { citation } => say!("finding.unresolved", citation = citation),
            Self::Supplied { path, url } => say!("finding.supplied", path = path, url = url),
            Self::NameNotFound { name } => say!("finding.name_not_found", name = name),
            Self::DateApart { value } => say!("finding.date_apart", value = value),
            Self::NoUnit { value } => say!("finding.no_unit", value = value),
            Self::Weak => say!("finding.weak"),
            Self::Miscalculated {
                value,
                right,
                formula,
                sure: true,
            } => {
                say!(
                    "finding.miscalculated",
                    value = value,
                    right = right,
                    formula = formula
                )
            }
            Self::Miscalculated {
                value,
                right,
                formula,
                sure: false,
            } => {
                say!(
                    "finding.maybe_miscalculated",
                    value = value,
                    right = right,
                    formula = formula
                )
            }
            Self::Differs {
                value,
                right,
                place,
                ..
            } => {
                say!(
                    "finding.differs",
                    value = value,
                    right = right,
                    place = location_phrase(place.as_ref())
                )
            }
            Self::Misplaced {
                value,
                owner,
                found,
                right,
                place,
                ..
            } => {
                let found = match owner {
                    Some(owner) => say!(
                        "finding.of_owner",
                        owner = owner,
                        place = location_phrase(found.as_ref())
                    ),
                    None => say!("finding.of_place", place = location_phrase(found.as_ref())),
                };
                say!(
                    "finding.misplaced",
                    value = value,
                    found = found,
                    right = right,
                    place = location_phrase(place.as_ref())
                )
            }
            Self::Unrelated { value, found } => {
                say!(
                    "finding.unrelated",
                    value = value,
                    place = location_phrase(found.as_ref())
                )
            }
            Self::Unsourced { value } => say!("finding.unsourced", value = value),
            Self::NotRecomputed { value } => say!("finding.not_recomputed", value = value),
            Self::Reversed { value, formula } => {
                say!("finding.reversed", value = value, formula = formula)
            }
            Self::Backwards { from, to } => say!("finding.backwards", from = from, to = to),
            Self::Opposite { words, place } => {
                say!(
                    "finding.opposite",
                    words = words,
                    place = location_phrase(Some(place))
                )
            }
            Self::OtherName { name, other, place } => {
                say!(
                    "finding.other_name",
                    name = name,
                    other = other,
                    place = location_phrase(Some(place))
                )
            }
            Self::OnlyInDraft { value, path } => {
                say!("finding.only_in_draft", value = value, path = path)
            }
            Self::NoScale { value } => say!("finding.no_scale", value = value),
            Self::Unread { line } => say!("finding.unread", line = line),
            Self::TooMany => say!("finding.too_many"),
            Self::TestsFailed { command } => say!("finding.tests_failed", command = command),
            Self::OtherTestCount { count } => say!("finding.other_test_count", count = count),
            Self::NotChanged { path } => say!("finding.not_changed", path = path),
            Self::TestsNotRun => say!("finding.tests_not_run"),
            Self::Contradicted(doubt) => {
                doubt.with_grounds(say!("finding.contradicted", claim = &doubt.claim))
            }
            Self::DroppedCaveat(doubt) => {
                doubt.with_grounds(say!("finding.dropped_caveat", claim = &doubt.claim))
            }
            Self::NotStated(doubt) => {
                doubt.with_grounds(say!("finding.not_stated", claim = &doubt.claim))
            }
        }
    }

    /// Returns what the worker must do about a failure, or `None` for a risk or a warning.
    pub fn fix_instruction(&self) -> Option<Phrase> {
        Some(match self {
            Self::Missing {
                value, elsewhere, ..
            }
            | Self::Uncited { value, elsewhere } => match elsewhere {
                Some(place) => say!(
                    "fix.cite_there",
                    value = value,
                    path = &place.path,
                    line = place.line
                ),
                None => say!("fix.cite_value", value = value),
            },
            Self::Miscalculated {
                value,
                right,
                sure: true,
                ..
            } => say!("fix.result", value = value, right = right),
            Self::Differs {
                value,
                right,
                sure: true,
                ..
            }
            | Self::Misplaced {
                value,
                right,
                sure: true,
                ..
            } => {
                say!("fix.copy", value = value, right = right)
            }
            Self::NoCitation => say!("fix.cite_claim"),
            Self::TestsFailed { .. } => say!("fix.tests"),
            Self::NoLine { path } | Self::NoSuchLine { path, .. } => {
                say!("fix.name_line", path = path)
            }
            Self::NoSuchPage { path, .. } | Self::NoSuchSheet { path, .. } => {
                say!("fix.name_part", path = path)
            }
            Self::Unopened { path, .. } | Self::OwnOutput { path } => {
                say!("fix.cite_input", path = path)
            }
            Self::Blank { citation } => say!("fix.not_blank", citation = citation),
            Self::TooWide { citation, .. } => say!("fix.narrow", citation = citation),
            Self::TooMany => say!("fix.shorten"),
            _ => return None,
        })
    }
}

impl JudgeDoubt {
    /// Returns the quoted words with their place, or the judge's reason if it has quoted nothing.
    pub fn grounds(&self) -> Option<Phrase> {
        match &self.quote {
            Some(JudgeQuote { words, place }) => Some(say!(
                "judge.quote",
                place = location_phrase(place.as_ref()),
                words = words
            )),
            None => self.reason.as_ref().map(Phrase::verbatim),
        }
    }

    fn with_grounds(&self, finding: Phrase) -> Phrase {
        match self.grounds() {
            Some(grounds) => say!("judge.with_grounds", finding = finding, grounds = grounds),
            None => finding,
        }
    }
}

impl JudgeSummary {
    /// Says for how many claims the meaning was not checked, and why.
    fn gap_phrase(&self) -> Phrase {
        let why = match &self.failure {
            Some(failure) => Phrase::verbatim(failure),
            None => say!("judge.no_usable_answer"),
        };
        say!(
            "judge.not_checked",
            n = self.unanswered,
            judge = &self.name,
            why = why
        )
    }
}

impl SourceOpenError {
    pub fn phrase(&self, path: &str) -> Phrase {
        match self {
            Self::Missing | Self::Ambiguous => say!("finding.no_file", path = path),
            Self::Outside => say!("finding.outside", path = path),
            Self::NotAFile => say!("finding.not_a_file", path = path),
            Self::TooLarge { most_bytes } => {
                say!("finding.too_large", path = path, most = most_bytes / MIB)
            }
            Self::NotText => say!(
                "error.bad_file",
                place = path,
                cause = say!("problem.not_text")
            ),
            Self::Document(why) => why.phrase_for(path),
            Self::Unreadable { cause } => say!("error.io", path = path, cause = cause),
        }
    }
}

impl FormatFinding {
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::NotAPage => say!("finding.not_a_page"),
            Self::MissingField { field } => say!("finding.missing_field", field = field.label()),
            Self::EmptyField { field } => say!("finding.empty_field", field = field.label()),
            Self::UnknownVerdict { word, .. } => say!("finding.unknown_verdict", word = word),
            Self::BrokenPacket { cause, .. } => say!("finding.broken_packet", cause = cause),
            Self::NothingCited => say!("finding.nothing_cited"),
            Self::PageTooLarge { most_bytes } => {
                say!("check.page_too_large", most = *most_bytes as u64 / MIB)
            }
        }
    }

    pub fn fix_instruction(&self) -> Phrase {
        match self {
            Self::NotAPage => say!("fix.write_page"),
            Self::MissingField { field } | Self::EmptyField { field } => {
                say!("fix.fill_field", field = field.label())
            }
            Self::UnknownVerdict { .. } => say!("fix.verdict"),
            Self::BrokenPacket { line, .. } => say!("fix.packet", line = line),
            Self::NothingCited => say!("fix.cite_all"),
            Self::PageTooLarge { .. } => say!("fix.shorten"),
        }
    }

    /// Returns the line of the page that the finding is about, if it is about one.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::UnknownVerdict { line, .. } | Self::BrokenPacket { line, .. } => Some(*line),
            _ => None,
        }
    }
}

impl OpenRisk {
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::Claim { finding, .. } => finding.phrase(),
            Self::OwnRework => say!("finding.own_rework"),
            Self::MeaningNotChecked(judge) => judge.gap_phrase(),
        }
    }
}

impl NextAction {
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::Review => say!("fix.review"),
            Self::MendFormat { finding } => finding.fix_instruction(),
            Self::MendClaim { finding, .. } => finding
                .fix_instruction()
                .unwrap_or_else(|| finding.phrase()),
            Self::Answer {
                question: Some(question),
            } => say!("fix.answer", question = question),
            Self::Answer { question: None } => say!("fix.ask_what"),
            Self::Decide {
                reason: Some(reason),
            } => say!("fix.decide_on", reason = reason),
            Self::Decide { reason: None } => say!("fix.decide"),
        }
    }
}

fn lines_phrase(spans: &[LineSpan]) -> Phrase {
    match spans {
        [span] if span.is_single_line() => say!("finding.line", line = &span.first),
        _ => say!(
            "finding.lines",
            lines = Phrase::list(spans.iter().map(Phrase::verbatim))
        ),
    }
}

/// Names a line of a source by its file name, as in `notes.md:3`, or a document's place, as in
/// `report.pdf p. 3`. No location means the request.
fn location_phrase(location: Option<&SourceLocation>) -> Phrase {
    let Some(SourceLocation { path, line, place }) = location else {
        return say!("finding.request");
    };
    let file_name = path.rsplit('/').next().unwrap_or(path);
    match place {
        Some(place) => place.label_in(file_name),
        None => Phrase::verbatim(format!("{file_name}:{line}")),
    }
}
