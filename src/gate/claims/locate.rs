//! Says where in the cited files a value is, when it is not on the cited lines.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::gate::elsewhere::{Sought, first_lines};
use crate::gate::reading::Text;
use crate::gate::report::{Claim, Finding, Place};
use crate::gate::sieve::Sieve;

/// A missing value, to be looked for in the rest of its files.
pub struct Lost {
    pub claim: usize,
    pub finding: usize,
    pub sought: Sought,
    pub files: Rc<[Rc<Text>]>,
}

/// Each file is passed over once, however many values were lost.
pub fn locate(lost: &[Lost], claims: &mut [Claim]) {
    let mut by_file: BTreeMap<&str, (&Text, Vec<&Lost>)> = BTreeMap::new();
    for lost in lost {
        for file in lost.files.iter() {
            by_file.entry(&file.source.path).or_insert((file, Vec::new())).1.push(lost);
        }
    }
    for (file, lost) in by_file.into_values() {
        let source = &file.source;
        let sought: Vec<&Sought> = lost.iter().map(|lost| &lost.sought).collect();
        let written = lost.iter().map(|lost| claims[lost.claim].findings[lost.finding].missing());
        let sieve = Sieve::new(source, sought.iter().copied().zip(written.flatten()));
        let passes =
            |number: &usize| sieve.as_ref().is_none_or(|sieve| sieve.passes(source.line(*number).unwrap_or_default()));
        let lines = (1..=source.line_count()).filter(passes).map(|number| (number, file.parted(number)));
        for (lost, line) in lost.iter().zip(first_lines(&sought, lines)) {
            if let Finding::Missing { elsewhere: place @ None, .. } | Finding::Uncited { elsewhere: place @ None, .. } =
                &mut claims[lost.claim].findings[lost.finding]
            {
                *place = line.map(|line| Place { path: source.path.clone(), line });
            }
        }
    }
}
