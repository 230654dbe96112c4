//! Writes each checked statement down as a claim, with its findings and the source lines that bear on it.

mod close;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::findings::{self, SHOWN_CHARS, Said};
use super::locate::{self, Lost};
use super::quotes::Searcher;
use super::{Entry, Role};
use crate::gate::elsewhere::Sought;
use crate::gate::matching::Matcher;
use crate::gate::passage::Passage;
use crate::gate::reading::{Fact, Library, Line, Spot, Text, TextId};
use crate::gate::report::{Citation, Claim, ClaimValue, Finding, Place, Severity, Span};
use crate::gate::source::Source;
use crate::gate::value::key::Key;
use crate::gate::value::{self, quote};
use crate::gate::verify::{Outcome, Subject};
use crate::gate::{CheckInput, arithmetic, names, polarity};
use crate::model::text::shorten;

/// A missing value is looked for in this many of the cited files.
const MOST_FILES: usize = 16;
/// A finding lists this many of the cited spans, and Sophie shows this many lines of a file that it found.
const MOST_SPANS: usize = 8;
/// A summary's count up to this may count the parts of the work itself, as in "two decisions and three actions".
const SMALL_COUNT: f64 = 12.0;

struct Recorder<'a> {
    library: &'a Library,
    /// The texts that are evidence, as against the work itself and the request.
    sources: HashSet<*const Source>,
    claims: Vec<Claim>,
    lost: Vec<Lost>,
    searcher: Searcher,
    /// Every passage that the page cites.
    cited: Vec<Rc<Passage>>,
    cited_files: Rc<[Rc<Text>]>,
    found: HashMap<(TextId, Vec<Span>), Option<Rc<Passage>>>,
    /// The values of the claims that rest on a URL or admit to no source, which the summary may repeat.
    unchecked: HashSet<Key>,
    /// The values of the claims that already failed, which the summary need not fail for again.
    failed: HashSet<Key>,
    /// The citations that came with no claim, each with the index of the claim that stands in for one.
    lent: Vec<(usize, Citation, Rc<Passage>)>,
    /// The stand-ins that a row of the summary has taken the place of.
    replaced: HashSet<usize>,
}

/// A claim while it is written down.
struct Open<'a> {
    entry: Entry,
    subject: &'a Subject,
    /// The passages that may hold its quotations.
    passages: Vec<Rc<Passage>>,
    values: Vec<ClaimValue>,
    spots: Vec<Spot>,
    /// The bytes of each of `passages` that hold a quotation.
    quoted: Vec<(usize, Range<usize>)>,
}

pub fn claims(
    entries: Vec<Entry>,
    subjects: &[Subject],
    outcomes: Vec<Vec<Outcome>>,
    library: &Library,
    work: &CheckInput,
) -> Vec<Claim> {
    let mut seen = HashSet::new();
    let cited = entries.iter().flat_map(Entry::passages).filter(|passage| seen.insert(Rc::as_ptr(passage)));
    let cited: Vec<Rc<Passage>> = cited.cloned().collect();
    let sources = work.originals.iter().chain(cited.iter().map(|passage| &passage.source)).map(Rc::as_ptr).collect();
    let mut recorder = Recorder {
        library,
        sources,
        claims: Vec::new(),
        lost: Vec::new(),
        searcher: Searcher::default(),
        cited_files: files(&cited, library),
        cited,
        found: HashMap::new(),
        unchecked: HashSet::new(),
        failed: HashSet::new(),
        lent: Vec::new(),
        replaced: HashSet::new(),
    };
    let mut all: Vec<_> = entries.into_iter().zip(subjects).zip(outcomes).collect();
    // The summary comes after the rows that it may repeat.
    all.sort_by_key(|((entry, _), _)| {
        (
            !entry.is_on_page(),
            entry.is_on_page() && entry.citations.is_empty(),
            entry.role == Role::Summary && entry.citations.is_empty(),
        )
    });
    for ((entry, subject), outcomes) in all {
        recorder.add(entry, subject, outcomes);
    }
    let Recorder { mut claims, lost, replaced, .. } = recorder;
    locate::locate(&lost, &mut claims);
    let kept =
        claims.into_iter().enumerate().filter(|(index, claim)| !replaced.contains(index) || !claim.findings.is_empty());
    kept.map(|(_, claim)| claim).collect()
}

fn files(passages: &[Rc<Passage>], library: &Library) -> Rc<[Rc<Text>]> {
    let mut seen = HashSet::new();
    let sources = passages.iter().map(|passage| &passage.source).filter(|source| seen.insert(&source.path));
    sources.filter_map(|source| library.of(source)).take(MOST_FILES).cloned().collect()
}

fn remember(line: &Line, keys: &mut HashSet<Key>) {
    keys.extend(line.facts.iter().flat_map(|fact| &fact.keys).cloned());
    keys.extend(quote::scan(&line.text).into_iter().flat_map(|quote| quote.parts).map(Key::Name));
}

fn among(sought: &Sought, keys: &HashSet<Key>) -> bool {
    match sought {
        Sought::Keys(wanted) => wanted.iter().any(|key| keys.contains(key)),
        Sought::Letters(letters) => keys.contains(&Key::Name(letters.clone())),
    }
}

impl Open<'_> {
    fn is_summary(&self) -> bool {
        self.entry.role == Role::Summary && self.entry.citations.is_empty()
    }

    fn has(&self, severity: Severity) -> bool {
        self.entry.findings.iter().any(|finding| finding.severity() == severity)
    }
}

impl Recorder<'_> {
    fn add(&mut self, entry: Entry, subject: &Subject, outcomes: Vec<Outcome>) {
        let passages = entry.passages().cloned().collect();
        let mut open = Open { entry, subject, passages, values: Vec::new(), spots: Vec::new(), quoted: Vec::new() };
        let line = &subject.line;
        if open.is_summary() {
            open.passages.clone_from(&self.cited);
        }
        let is_unread = open.entry.is_on_page() && !open.is_summary() && open.passages.is_empty();
        if is_unread && open.entry.citations.is_empty() {
            let value = shorten(&line.text, 60);
            open.entry.findings.push(if open.entry.assumed {
                Finding::Unverified { value }
            } else {
                Finding::NoCitation
            });
        }
        if !is_unread {
            let failed_quotes = self.quotations(&mut open);
            let has_open_result = outcomes.iter().any(|outcome| matches!(outcome, Outcome::NotRecomputed));
            for (fact, outcome) in line.facts.iter().zip(outcomes) {
                // An amount of the summary may come from a result beside it that could not be recomputed.
                let may_follow = has_open_result && open.is_summary() && fact.quantity.is_some();
                let outcome =
                    if may_follow && matches!(outcome, Outcome::Absent) { Outcome::NotRecomputed } else { outcome };
                let range = &fact.spot.range;
                if !failed_quotes.iter().any(|quote| quote.start < range.end && range.start < quote.end) {
                    self.value(&mut open, fact, outcome);
                }
            }
            self.sense(&mut open);
        }
        if open.entry.cites_a_url || is_unread && open.entry.assumed {
            remember(line, &mut self.unchecked);
        } else if open.has(Severity::Miss) {
            remember(line, &mut self.failed);
        }
        self.close(open);
    }

    /// Checks the quotations, and gives the bytes of those that failed.
    fn quotations(&mut self, open: &mut Open) -> Vec<Range<usize>> {
        let text = &open.subject.line.text;
        let is_strict = open.entry.is_on_page() || !open.passages.is_empty();
        let mut failed = Vec::new();
        // A draft has words of its own, so in a deliverable only what someone is said to have said needs a source.
        for quote in quote::scan(text).into_iter().filter(|quote| is_strict || quote.is_speech) {
            let shown = shorten(&text[quote.range.clone()].replace(['*', '`'], ""), SHOWN_CHARS);
            let is_held = if is_strict {
                let found = self.searcher.find(&quote.parts, &open.passages);
                open.quoted.extend(found.clone());
                found.is_some()
            } else {
                let has = |line: &&Rc<Line>| {
                    let letters = value::Plain::letters(&line.text);
                    quote.parts.iter().all(|part| letters.text.contains(part))
                };
                let found = open.subject.scope.stating().find(has);
                open.spots.extend(found.map(|line| Spot { text: line.text_id, line: line.number, range: 0..0 }));
                found.is_some()
            };
            if !is_held && self.searcher.is_spent() && is_strict {
                open.entry.findings.push(Finding::TooMany);
                break;
            }
            if !is_held && quote.is_name {
                open.entry.findings.push(Finding::NameNotFound { name: shown });
                continue;
            }
            open.values.push(ClaimValue { range: quote.range.clone(), held: is_held, formula: None, right: None });
            if !is_held {
                let longest = quote.parts.into_iter().max_by_key(String::len).unwrap_or_default();
                self.lack(open, Finding::Unsourced { value: format!("“{shown}”") }, Sought::Letters(longest));
                failed.push(quote.range);
            }
        }
        failed
    }

    fn value(&mut self, open: &mut Open, fact: &Fact, outcome: Outcome) {
        let Subject { line, scope, .. } = open.subject;
        let is_cited = !open.entry.citations.is_empty();
        let is_small_count =
            fact.quantity.is_some_and(|own| own.measure.is_count() && own.number <= SMALL_COUNT && own.step >= 1.0);
        let outcome = match outcome {
            Outcome::Absent | Outcome::Miscalculated { sure: false, .. } if open.is_summary() && is_small_count => {
                Outcome::NotRecomputed
            }
            Outcome::Miscalculated { sure: false, .. } if !fact.sounds_computed() && !fact.is_share() => {
                Outcome::Absent
            }
            outcome => outcome,
        };
        // Where the cited lines are data that could give the value in more steps than can be guessed, the value
        // is in doubt. Where they are not, it is simply not there.
        let is_unsure = match outcome {
            Outcome::Absent | Outcome::Miscalculated { sure: false, .. } => true,
            Outcome::Differs { sure: false, ref rival } => {
                let is_larger =
                    fact.quantity.zip(rival.quantity).is_some_and(|(own, other)| own.number > 1.5 * other.number);
                fact.far.names_an_operation() || fact.is_share() || is_larger
            }
            _ => false,
        };
        let is_open = is_unsure && scope.cited && arithmetic::may_be_computed(fact, scope);
        let outcome = match outcome {
            Outcome::Miscalculated { calculation, sure: false } if scope.cited => {
                Outcome::Miscalculated { calculation, sure: !is_open }
            }
            _ if is_open => Outcome::NotRecomputed,
            outcome => outcome,
        };
        let Some(Said { value, finding, spots }) = findings::say(fact, outcome, is_cited, self.library) else { return };
        open.values.push(value);
        open.spots.extend(spots);
        match finding {
            Some(finding) if finding.missing().is_some() => {
                self.lack(open, finding, Sought::Keys(Matcher::new(fact, line, scope).sure_keys()));
            }
            Some(finding) if open.entry.role == Role::Code => open.entry.findings.push(finding.doubted()),
            finding => open.entry.findings.extend(finding),
        }
    }

    /// Notes a value that its lines do not hold. What that means depends on what the claim rests on.
    fn lack(&mut self, open: &mut Open, finding: Finding, sought: Sought) {
        let value = finding.missing().unwrap_or_default().to_owned();
        let (entry, is_summary) = (&open.entry, open.is_summary());
        let is_broken = |finding: &Finding| {
            finding.severity() == Severity::Miss && finding.missing().is_none() && finding.right().is_none()
        };
        if entry.findings.iter().any(is_broken) || entry.findings.iter().any(|other| other.missing() == Some(&value)) {
            return;
        }
        let is_refuted = finding.severity() == Severity::Miss;
        let drafts = open.passages.iter().filter(|passage| passage.source.draft);
        let in_draft = drafts.clone().find(|passage| passage.holds(&sought));
        let finding = if entry.cites_a_url && !is_refuted || is_summary && among(&sought, &self.failed) {
            return;
        } else if entry.assumed || is_summary && among(&sought, &self.unchecked) {
            Finding::Unverified { value }
        } else if let Some(draft) = in_draft.filter(|_| !is_refuted) {
            Finding::OnlyInDraft { value, path: draft.source.path.clone() }
        } else if entry.role == Role::Code {
            Finding::Unsourced { value }
        } else if open.passages.is_empty() && !is_summary
            || matches!(finding, Finding::NotRecomputed { .. } | Finding::Miscalculated { .. })
        {
            finding
        } else {
            let files = if is_summary { self.cited_files.clone() } else { files(&open.passages, self.library) };
            self.lost.push(Lost { claim: self.claims.len(), finding: entry.findings.len(), sought, files });
            let spans = open.passages.iter().flat_map(|passage| &passage.spans).take(MOST_SPANS).copied().collect();
            if is_summary {
                Finding::Uncited { value, elsewhere: None }
            } else {
                Finding::Missing { value, spans, elsewhere: None }
            }
        };
        open.entry.findings.push(finding);
    }

    /// Looks for a negation, an opposite or another name in the line that the claim is about.
    fn sense(&mut self, open: &mut Open) {
        let Subject { line, scope, .. } = open.subject;
        if matches!(open.entry.role, Role::Aside | Role::Code) || open.has(Severity::Miss) {
            return;
        }
        if let Some((old, new)) = polarity::backwards(line) {
            open.entry.findings.push(Finding::Backwards { from: old.written.clone(), to: new.written.clone() });
        }
        let place = |source: &Line| {
            Some(Place { path: self.library.get(source.text_id)?.source.path.clone(), line: source.number })
        };
        let opposite = polarity::opposite(line, &scope.lines).and_then(|polarity::Opposite { line: source, other }| {
            let words = source.text[other.range.clone()].trim_matches(|c: char| !c.is_alphanumeric());
            Some((Finding::Opposite { words: shorten(words, SHOWN_CHARS), place: place(source)? }, source))
        });
        let mixup = || {
            let names::Mixup { name, other, line: source } = names::mixup(line, &scope.lines)?;
            Some((Finding::OtherName { name: name.to_owned(), other: other.to_owned(), place: place(source)? }, source))
        };
        if let Some((finding, source)) = opposite.or_else(mixup) {
            open.entry.findings.push(finding);
            open.spots.push(Spot { text: source.text_id, line: source.number, range: 0..0 });
        }
    }
}
