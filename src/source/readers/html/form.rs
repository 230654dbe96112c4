//! The values that a form's controls show.

use super::tree::Element;

pub fn input_text(input: Element<'_>) -> &str {
    let kind = input.attribute("type").unwrap_or_default();
    match kind.to_ascii_lowercase().as_str() {
        "checkbox" | "radio" if input.has_attribute("checked") => "☑",
        "checkbox" | "radio" => "☐",
        "hidden" | "password" | "file" | "image" | "range" | "color" => "",
        _ => input.attribute("value").unwrap_or_default(),
    }
}

/// Returns the chosen options. A menu in which none is chosen shows its first.
pub fn select_text(select: Element) -> String {
    let mut options = Vec::new();
    for child in select.child_elements() {
        options.push(child);
        options.extend(child.child_elements());
    }
    options.retain(|option| option.name() == "option");

    let mut chosen = options.clone();
    chosen.retain(|option| option.has_attribute("selected"));
    if select.has_attribute("multiple") {
        let labels: Vec<String> = chosen.iter().map(label_of).collect();
        return labels.join(", ");
    }
    let shown = chosen.last().or(options.first());
    shown.map(label_of).unwrap_or_default()
}

fn label_of(option: &Element) -> String {
    match option.attribute("label") {
        Some(label) => label.to_owned(),
        None => option.own_text(),
    }
}
