//! Gives each statement the lines that it is checked against.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::{Entry, Role};
use crate::gate::CheckInput;
use crate::gate::finder::{Finder, Wanted};
use crate::gate::passage::Passage;
use crate::gate::reading::{Library, Line, Text, TextId};
use crate::gate::report::Span;
use crate::gate::scope::Scope;
use crate::gate::source::Source;
use crate::gate::verify::Subject;
use crate::model::text::nfc;

/// A claim reads the headings of this many of its lines, and the rest of this many of its files.
const MOST_WITH_CONTEXT: usize = 60;
const MOST_NEARBY_FILES: usize = 4;

struct Finders<'a> {
    library: &'a mut Library,
    subjects: &'a [Subject],
    wanted: &'a OnceCell<Wanted>,
    /// For each cited passage, and for each short file as a whole.
    of_passage: HashMap<*const Passage, Finder>,
    of_file: HashMap<TextId, Vec<Rc<Line>>>,
}

pub fn assign(entries: &[Entry], subjects: &mut [Subject], work: &CheckInput, library: &mut Library) {
    let wanted = OnceCell::new();
    let mut finders =
        Finders { library, subjects, wanted: &wanted, of_passage: HashMap::new(), of_file: HashMap::new() };
    let request = finders.library.add(&Rc::new(Source::new(String::new(), nfc(work.request).into_owned(), false)));
    let given = finders.finder(&[Finder::whole(&request)]);
    let mut seen = HashSet::new();
    let cited = entries.iter().flat_map(Entry::passages).filter(|passage| !passage.source.draft);
    let cited: Vec<&Rc<Passage>> = cited.filter(|passage| seen.insert(Rc::as_ptr(passage))).collect();
    let (mut all_cited, mut originals) = (None, None);
    let rests_on_drafts = entries.iter().any(Entry::cites_a_draft);

    let mut scopes = Vec::new();
    for (entry, Subject { line, .. }) in entries.iter().zip(finders.subjects) {
        let is_uncited = entry.passages().next().is_none();
        let mut scope = if !is_uncited && !entry.cites_a_draft() {
            finders.cited(entry, line)
        } else if is_uncited && entry.role == Role::Evidence || line.text.is_empty() {
            Scope::default()
        } else if is_uncited && entry.role == Role::Summary && !rests_on_drafts {
            let finder = all_cited.get_or_insert_with(|| {
                let parts: Vec<_> = cited.iter().map(|passage| finders.part(passage)).collect();
                finders.finder(&parts)
            });
            Scope { whole_page: true, ..finders.around(finder.lines(line)) }
        } else {
            let finder = originals.get_or_insert_with(|| {
                let mut paths = HashSet::new();
                let sources = work.originals.iter().chain(cited.iter().map(|passage| &passage.source));
                let sources = sources.filter(|source| paths.insert(&source.path));
                let parts: Vec<_> = sources.map(|source| Finder::whole(&finders.library.add(source))).collect();
                finders.finder(&parts)
            });
            let lines = finder.lines(line);
            let context = if finder.gives_all() { Vec::new() } else { finders.context(&lines) };
            Scope { sampled: !finder.gives_all(), lines, context, ..Scope::default() }
        };
        scope.given = given.lines(line);
        scopes.push(scope);
    }
    for (subject, scope) in subjects.iter_mut().zip(scopes) {
        subject.scope = scope;
    }
}

impl Finders<'_> {
    fn finder(&self, parts: &[(Rc<Text>, Vec<Span>)]) -> Finder {
        Finder::new(parts, || self.wanted.get_or_init(|| Wanted::by(self.subjects.iter().map(|subject| &subject.line))))
    }

    fn part(&mut self, passage: &Passage) -> (Rc<Text>, Vec<Span>) {
        (self.library.add(&passage.source), passage.spans.clone())
    }

    fn cited(&mut self, entry: &Entry, claim: &Line) -> Scope {
        let mut lines = Vec::new();
        for passage in entry.passages() {
            if !self.of_passage.contains_key(&Rc::as_ptr(passage)) {
                let part = self.part(passage);
                self.of_passage.insert(Rc::as_ptr(passage), self.finder(&[part]));
            }
            lines.extend(self.of_passage.get(&Rc::as_ptr(passage)).into_iter().flat_map(|finder| finder.lines(claim)));
        }
        self.around(lines)
    }

    /// The scope of a claim that rests on the cited `lines`.
    fn around(&mut self, mut lines: Vec<Rc<Line>>) -> Scope {
        let place = |line: &Rc<Line>| (line.text_id, line.number, line.offset);
        lines.sort_by_key(place);
        lines.dedup_by_key(|line| place(line));
        let mut files: Vec<TextId> = lines.iter().map(|line| line.text_id).collect();
        files.dedup();
        let mut nearby = Vec::new();
        for text in files.into_iter().take(MOST_NEARBY_FILES).filter_map(|id| self.library.get(id)) {
            if Finder::is_short(text) {
                let read = || {
                    (1..=text.source.line_count()).flat_map(|line| text.pieces(line)).map(|(piece, _)| text.read(piece))
                };
                let all = self.of_file.entry(text.id).or_insert_with(|| read().collect());
                nearby.extend(
                    all.iter().filter(|line| lines.binary_search_by_key(&place(line), place).is_err()).cloned(),
                );
            }
        }
        Scope { cited: true, context: self.context(&lines), nearby, lines, ..Scope::default() }
    }

    fn context(&self, lines: &[Rc<Line>]) -> Vec<Rc<Line>> {
        let mut places = Vec::new();
        for line in lines.iter().take(MOST_WITH_CONTEXT) {
            let numbers = self.library.get(line.text_id).map(|text| text.context(line.number));
            places.extend(numbers.into_iter().flatten().map(|number| (line.text_id, number)));
        }
        places.sort_unstable();
        places.dedup();
        places.into_iter().filter_map(|(id, number)| Some(self.library.get(id)?.line(number))).collect()
    }
}
