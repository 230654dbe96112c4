//! Finds the lines on which a handoff page repeats its task.
//!
//! Those lines are not the worker's words: "Forbidden: sending it to the client" reports nothing.

use std::collections::HashSet;

use crate::base::text::to_nfc;
use crate::document::handoff::{Handoff, HandoffField, HandoffFormat};
use crate::evidence::MAX_PAGE_BYTES;

/// Returns the numbers of those lines, counted from 1.
pub fn find_restated_task_lines(text: &str) -> HashSet<usize> {
    let page = Handoff::parse(&to_nfc(&text[..text.floor_char_boundary(MAX_PAGE_BYTES)]));
    let task_fields = task_fields(&page);
    let row_starts: HashSet<usize> = page.rows.iter().map(|row| row.line).collect();
    let lines: Vec<&str> = text.lines().collect();

    let mut restated = HashSet::new();
    for row in &page.rows {
        let is_task_row = row.field.is_some_and(|field| task_fields.contains(&field));
        if !is_task_row || restated.contains(&row.line) {
            continue;
        }
        restated.insert(row.line);

        // A row may wrap onto the following lines.
        for number in row.line + 1..=lines.len() {
            let line = lines[number - 1].trim();
            if row_starts.contains(&number) || line.is_empty() || !row.text.contains(line) {
                break;
            }
            restated.insert(number);
        }
    }
    restated
}

/// Returns the fields in which this document repeats its task.
fn task_fields(page: &Handoff) -> &'static [HandoffField] {
    // A proposal also has a purpose and a scope, which are its own words. Only a handoff has these.
    let has_handoff_labels = page.labelled_fields.contains(&HandoffField::Forbidden)
        || page.labelled_fields.contains(&HandoffField::DoneWhen);
    if has_handoff_labels {
        &[
            HandoffField::Purpose,
            HandoffField::Input,
            HandoffField::Scope,
            HandoffField::Forbidden,
            HandoffField::DoneWhen,
        ]
    } else if page.format == HandoffFormat::Packet {
        &[HandoffField::Purpose]
    } else {
        &[]
    }
}
