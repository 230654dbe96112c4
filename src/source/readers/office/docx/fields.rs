//! Follows the fields of a paragraph. A field is a code, which nobody sees, and then its result.

use crate::source::readers::office::xml::{self, Node};
use crate::source::readers::package::NodeExt;

#[derive(Default)]
pub struct Fields {
    /// For each open field, its code so far, or `None` once its result has started.
    open: Vec<Option<String>>,
    open_codes: usize,
    pub has_page_number: bool,
}

impl Fields {
    pub fn is_in_code(&self) -> bool {
        self.open_codes > 0
    }

    pub fn push_code(&mut self, text: &str) {
        if let Some(Some(code)) = self.open.last_mut() {
            code.push_str(text);
        }
    }

    pub fn note_code(&mut self, code: &str) {
        self.has_page_number |= code.split_whitespace().next() == Some("PAGE");
    }

    /// Follows a mark that begins, parts or ends a field. Returns the text of a field that Word
    /// draws without storing a result.
    pub fn follow(&mut self, mark: Node) -> Option<String> {
        match mark.attr("fldCharType")? {
            "begin" => {
                self.open.push(Some(String::new()));
                self.open_codes += 1;
                form_control_text(mark.child("ffData")?)
            }
            "separate" => {
                self.end_code();
                None
            }
            _ => {
                let code = self.end_code();
                self.open.pop();
                text_in_code(&code?)
            }
        }
    }

    fn end_code(&mut self) -> Option<String> {
        let code = self.open.last_mut()?.take()?;
        self.open_codes -= 1;
        self.note_code(&code);
        Some(code)
    }
}

fn form_control_text(control: Node) -> Option<String> {
    if let Some(checkbox) = control.child("checkBox") {
        let is_checked =
            xml::switch(checkbox, "checked").unwrap_or(xml::is_on(checkbox, "default"));
        return Some(if is_checked { "☒" } else { "☐" }.to_owned());
    }
    let list = control.child("ddList")?;
    let chosen = xml::number_value(list, "result").or(xml::number_value(list, "default"));
    let entry = list.children_named("listEntry").nth(chosen.unwrap_or(0))?;
    entry.attr("val").map(str::to_owned)
}

/// Returns the label of a button, or the character that a field such as `EQ \o\ac(○,인)` encloses.
fn text_in_code(code: &str) -> Option<String> {
    let (name, arguments) = code.trim_start().split_once(' ')?;
    let arguments = arguments.trim_start();
    match name.to_ascii_uppercase().as_str() {
        "MACROBUTTON" => Some(arguments.split_once(' ')?.1.to_owned()),
        "EQ" => {
            let (_, enclosed) = arguments.strip_prefix(r"\o\ac(")?.split_once(',')?;
            Some(format!("({}", enclosed.trim_end()))
        }
        _ => None,
    }
}
