//! Reads PDF files.
//!
//! A PDF has no words, paragraphs or tables. It draws letters and lines at places on a page, so the
//! reader works out the rest in steps:
//!
//! 1. `canvas` records what a page draws, with the help of `fonts` and `shapes`. `visibility` drops
//!    the letters that nobody sees, and `fields` adds the values that a form does not draw.
//! 2. `legibility` tells a page of text from a scan and from a page with unknown letters.
//! 3. `pieces` joins letters that touch, and `lines` joins those pieces into lines of phrases,
//!    with the spaces that `spacing` finds.
//! 4. `layout` turns them into blocks, with the help of `grid` and `ruled` for tables with ruling
//!    lines, `columns` for columns of prose, `unruled` for other tables, and `paragraphs`.
//! 5. `document` does what takes more than one page to see, such as finding the headings.
//!
//! Places are in points from the top left of the page. A distance whose name ends in `_EMS` is a
//! multiple of the size of the text.

mod canvas;
mod columns;
mod document;
mod fields;
mod fonts;
mod grid;
mod layout;
mod legibility;
mod lines;
mod paragraphs;
mod pieces;
mod ruled;
mod shapes;
mod spacing;
mod table_rows;
mod unruled;
mod visibility;
mod words;

use std::num::NonZero;
use std::{panic, thread};

use hayro_interpret::InterpreterCache;
use hayro_interpret::hayro_syntax::object::{Dict, Object, dict::keys::CONTENTS};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};

use self::legibility::Legibility;
use super::writer::RenditionWriter;
use crate::source::rendition::Gap;
use crate::source::unreadable::Unreadable;

const MAX_THREADS: usize = 4;
/// Each thread loads the fonts anew, which a few pages do not repay.
const MIN_PAGES_PER_THREAD: usize = 16;
/// The library draws nested forms by recursion, so a thread gets as much stack as a main thread.
const STACK_BYTES: usize = 8 << 20;

type ReadPage = (Legibility, Vec<layout::Item>);

pub fn read(bytes: &[u8], out: &mut RenditionWriter) -> Result<(), Unreadable> {
    let pdf = Pdf::new(bytes.to_vec()).map_err(cause_of)?;
    if is_dynamic_form(&pdf) {
        return Err(Unreadable::other_format("XFA form"));
    }
    if pdf.pages().is_empty() {
        return Err(Unreadable::damaged("the PDF has no pages"));
    }
    let mut numbered = (1_u32..).zip(pdf.pages().iter());
    if let Some((number, _)) = numbered.find(|(_, page)| has_lost_contents(page)) {
        let detail = format!("the contents of page {number} are missing or malformed");
        return Err(Unreadable::damaged(detail));
    }

    let (verdicts, pages): (Vec<_>, Vec<_>) = read_in_parallel(pdf.pages())?.into_iter().unzip();
    note_gaps(&verdicts, out)?;
    document::write(pages, out);
    Ok(())
}

/// Gives each thread a run of pages, and returns the pages in order.
fn read_in_parallel(pages: &[Page]) -> Result<Vec<ReadPage>, Unreadable> {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let run_length = pages
        .len()
        .div_ceil(cores.min(MAX_THREADS))
        .max(MIN_PAGES_PER_THREAD);
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for run in pages.chunks(run_length) {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            let spawned = builder.spawn_scoped(scope, || read_pages(run));
            threads.push(spawned.map_err(Unreadable::damaged)?);
        }
        let mut all = Vec::new();
        for thread in threads {
            all.extend(
                thread
                    .join()
                    .unwrap_or_else(|error| panic::resume_unwind(error))?,
            );
        }
        Ok(all)
    })
}

fn read_pages(pages: &[Page]) -> Result<Vec<ReadPage>, Unreadable> {
    let cache = InterpreterCache::new();
    let mut read = Vec::new();
    for page in pages {
        let drawing = canvas::draw(page, &cache)?;
        let verdict = Legibility::of(&drawing);
        if verdict == Legibility::Garbled {
            read.push((verdict, Vec::new()));
        } else {
            read.push((verdict, layout::read_page(drawing)));
        }
    }
    Ok(read)
}

fn cause_of(error: LoadPdfError) -> Unreadable {
    match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => Unreadable::Password,
        // Rights management and certificates bring their own ways of encrypting.
        LoadPdfError::Decryption(DecryptionError::UnsupportedAlgorithm) => Unreadable::Locked,
        LoadPdfError::Decryption(error) => Unreadable::damaged(error),
        LoadPdfError::Invalid => Unreadable::damaged(error),
    }
}

/// The pages of such a form only ask for another viewer.
fn is_dynamic_form(pdf: &Pdf) -> bool {
    let catalog = pdf.xref().get::<Dict>(pdf.xref().root_id());
    catalog.is_some_and(|catalog| catalog.get(b"NeedsRendering") == Some(true))
}

/// The library draws such a page as a blank one, which would hide that the file is cut short.
fn has_lost_contents(page: &Page) -> bool {
    match page.raw().get::<Object>(CONTENTS) {
        Some(Object::Stream(stream)) => {
            page.page_stream().is_none() && !stream.raw_data().trim_ascii().is_empty()
        }
        Some(Object::Array(parts)) => {
            parts.raw_iter().count() > parts.filter_iter::<Object>().count()
        }
        Some(_) => false,
        None => page.raw().get_ref(CONTENTS).is_some(),
    }
}

/// Notes the pages that could not be read, and fails if no other page has text.
fn note_gaps(verdicts: &[Legibility], out: &mut RenditionWriter) -> Result<(), Unreadable> {
    let pages_that_are = |kinds: &[Legibility]| -> Vec<u32> {
        let pages = (1..).zip(verdicts);
        let matching = pages.filter(|(_, verdict)| kinds.contains(verdict));
        matching.map(|(number, _)| number).collect()
    };
    let scanned = pages_that_are(&[Legibility::Scanned]);
    let garbled = pages_that_are(&[Legibility::Garbled, Legibility::PartlyGarbled]);
    if pages_that_are(&[Legibility::Text, Legibility::PartlyGarbled]).is_empty() {
        if !garbled.is_empty() {
            return Err(Unreadable::Garbled);
        }
        if !scanned.is_empty() || verdicts.contains(&Legibility::SmallPicture) {
            return Err(Unreadable::Scanned);
        }
    }
    if !scanned.is_empty() {
        out.note_gap(Gap::ScannedPages(scanned));
    }
    if !garbled.is_empty() {
        out.note_gap(Gap::GarbledPages(garbled));
    }
    Ok(())
}

#[cfg(test)]
mod tests;
