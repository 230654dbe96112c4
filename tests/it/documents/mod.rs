//! PDF, office files, web pages and mail as sources and as deliverables. Every file is generated.

mod citing;
mod mutations;
mod reading;
pub mod web;
mod working;

use crate::samples::pdf::{self, Page};
use crate::samples::sheet;

/// Two pages, the second with a table.
pub fn quote_pdf() -> Vec<u8> {
    let prices: &[&[&str]] = &[
        &["Item", "Amount"],
        &["Room hire", "$2,400"],
        &["Catering", "$1,800"],
        &["Total", "$4,200"],
    ];
    pdf::document(&[
        Page::default().text(72.0, 700.0, "The main room seats 80 people."),
        Page::default()
            .text(72.0, 700.0, "A deposit of 20% is due on booking.")
            .table(72.0, 600.0, prices),
    ])
}

/// In the sheet `Q3`, the header is in row 3 and North is in row 4.
pub fn budget_xlsx() -> Vec<u8> {
    let q3: &[&[&str]] = &[
        &["Sales by region"],
        &[],
        &["Region", "Orders", "Revenue", "Margin"],
        &["North", "440", "$74,500", "12.5%"],
        &["South", "520", "$55,000", "9.0%"],
    ];
    let plan: &[&[&str]] = &[&["Team", "Seats"], &["Support", "14"], &["Sales", "9"]];
    sheet::xlsx(&[("Q3", q3), ("Next year", plan)])
}

pub fn cp949(text: &str) -> Vec<u8> {
    encoding_rs::EUC_KR.encode(text).0.into_owned()
}
