//! Reads Word and PowerPoint files.
//!
//! `docx` and `pptx` each walk their own format. The other modules hold what the two share:
//! equations, charts, SmartArt and the text of drawings.

mod chart;
mod docx;
mod drawing_text;
mod equation;
mod graphic;
mod pptx;
mod smart_art;
mod xml;

pub use docx::read_docx;
pub use graphic::read_chart;
pub use pptx::read_pptx;
