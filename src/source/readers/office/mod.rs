//! Reads Word and PowerPoint files.
//!
//! `docx` and `pptx` each walk their own format. The other modules hold what the two share: the
//! links between the files of a package, styled text, list numbers, equations, charts and SmartArt.

mod chart;
mod chart_number;
mod docx;
mod drawing_text;
mod equation;
mod graphic;
mod numerals;
mod pptx;
mod relationships;
mod smart_art;
mod styled_text;
mod symbols;
mod xml;

pub use docx::read_docx;
pub use pptx::read_pptx;
