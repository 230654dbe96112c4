//! Finds the CSS declarations that apply to an element.
//!
//! Only the page's own `<style>` elements are read, and only selectors of tags, classes and ids.
//! A rule under a media query counts only if it is one for wide screens.

use foldhash::HashMap;
use html5ever::local_name;

use super::tree::{Element, Tree};

/// Further rules for one class, id or tag are ignored, so that each element takes bounded time.
const MAX_RULES_PER_KEY: usize = 64;
/// A rule with one of these does not style the element itself, or only while it is pointed at.
const IGNORED_PSEUDOS: [&str; 6] = ["::", ":before", ":after", ":hover", ":focus", ":active"];
/// The properties that bear on the text.
const PROPERTIES: [&str; 15] = [
    "display",
    "visibility",
    "font",
    "font-size",
    "float",
    "white-space",
    "vertical-align",
    "text-decoration",
    "text-decoration-line",
    "list-style",
    "list-style-type",
    "margin-left",
    "margin-right",
    "padding-left",
    "padding-right",
];

#[derive(Clone)]
pub struct Declaration {
    pub property: &'static str,
    /// In lower case.
    pub value: String,
    pub is_inline: bool,
    is_important: bool,
}

#[derive(Default)]
pub struct StyleSheet {
    /// Each rule is filed under the id, a class or the tag that its elements must have.
    rules: HashMap<String, Vec<Rule>>,
    rule_count: usize,
}

struct Rule {
    subject: Selector,
    /// The outermost comes first.
    ancestors: Vec<Selector>,
    /// The numbers of ids, classes and tags in the selectors, and then the rule's position.
    priority: [usize; 4],
    declarations: Vec<Declaration>,
}

/// What a single element must have, as in `td.total`.
#[derive(Default)]
struct Selector {
    tag: Option<String>,
    id: Option<String>,
    classes: Vec<String>,
}

impl StyleSheet {
    pub fn of(tree: &Tree) -> Self {
        let mut sheet = Self::default();
        for style in tree.elements_named(local_name!("style")) {
            let media = style.attribute("media").unwrap_or_default();
            if matches!(media, "" | "all" | "screen") || is_for_wide_screens(media) {
                sheet.add_rules(&without_comments(&style.own_text()));
            }
        }
        sheet
    }

    /// Returns the declarations for `element`. A later one overrides an earlier one.
    pub fn declarations_for(&self, element: Element) -> Vec<Declaration> {
        let mut keys: Vec<&str> = element.classes().collect();
        keys.extend(element.attribute("id"));
        keys.push(element.name());
        keys.sort_unstable();
        keys.dedup();
        let candidates = keys.into_iter().filter_map(|key| self.rules.get(key));
        let mut rules: Vec<&Rule> = candidates.flatten().collect();
        rules.retain(|rule| rule.matches(element));
        rules.sort_by_key(|rule| rule.priority);

        let mut declarations = Vec::new();
        for rule in rules {
            declarations.extend_from_slice(&rule.declarations);
        }
        if let Some(style) = element.attribute("style") {
            declarations.extend(parse_declarations(style, true));
        }
        declarations.sort_by_key(|declaration| declaration.is_important);
        declarations
    }

    fn add_rules(&mut self, mut css: &str) {
        while let Some((before, after)) = css.split_once('{') {
            // A statement such as `@import`, or the end of a media query, may come first.
            let head = before.rsplit([';', '}']).next().unwrap_or_default().trim();
            if head.starts_with("@media") && is_for_wide_screens(head) {
                css = after;
                continue;
            }
            let (body, rest) = split_block(after);
            if !head.starts_with('@') && !body.contains('{') {
                let declarations = parse_declarations(body, false);
                for selectors in head.split(',') {
                    match conditional_subject(selectors) {
                        Some(subject) => self.add_rule(subject, showing(&declarations)),
                        None => self.add_rule(selectors, declarations.clone()),
                    }
                }
            }
            css = rest;
        }
    }

    fn add_rule(&mut self, selectors: &str, mut declarations: Vec<Declaration>) {
        let words = selectors.split(|c: char| c.is_whitespace() || c == '>');
        let words = words.filter(|word| !word.is_empty());
        let Some(mut ancestors) = words.map(Selector::parse).collect::<Option<Vec<_>>>() else {
            return;
        };
        let mut priority = [0, 0, 0, self.rule_count];
        for selector in &ancestors {
            priority[0] += usize::from(selector.id.is_some());
            priority[1] += selector.classes.len();
            priority[2] += usize::from(selector.tag.is_some());
        }
        let Some(subject) = ancestors.pop() else {
            return;
        };
        let class_or_id = subject.id.as_ref().or(subject.classes.last());
        // Other rules are often undone by one that is not understood here, or by a script.
        if class_or_id.is_none() || !ancestors.is_empty() {
            declarations.retain(|declaration| !declaration.hides_or_strikes());
        }
        let Some(key) = class_or_id.or(subject.tag.as_ref()) else {
            return;
        };
        let rules = self.rules.entry(key.clone()).or_default();
        if !declarations.is_empty() && rules.len() < MAX_RULES_PER_KEY {
            self.rule_count += 1;
            rules.push(Rule {
                subject,
                ancestors,
                priority,
                declarations,
            });
        }
    }
}

impl Declaration {
    /// Whether the value is a length of 0, in any unit.
    pub fn is_zero(&self) -> bool {
        let number = self
            .value
            .trim_end_matches(|c: char| c.is_alphabetic() || c == '%');
        number.parse() == Ok(0.0)
    }

    fn hides_or_strikes(&self) -> bool {
        match self.property {
            "display" => self.value == "none",
            "visibility" => self.value != "visible",
            "font-size" => self.is_zero(),
            _ => self.value.contains("line-through"),
        }
    }
}

impl Rule {
    fn matches(&self, element: Element) -> bool {
        let mut parents = std::iter::successors(element.parent(), |parent| parent.parent());
        let mut wanted = self.ancestors.iter().rev();
        self.subject.matches(element)
            && wanted.all(|selector| parents.any(|parent| selector.matches(parent)))
    }
}

impl Selector {
    /// Returns `None` for a selector with anything but a tag, an id and classes.
    fn parse(text: &str) -> Option<Self> {
        let mut selector = Self::default();
        let mut chars = text.chars();
        let mut tag = String::new();
        let mut name = &mut tag;
        while let Some(c) = chars.next() {
            match c {
                '.' => name = selector.classes.push_mut(String::new()),
                '#' => name = selector.id.insert(String::new()),
                '\\' => name.push(chars.next()?),
                _ if c.is_alphanumeric() || c == '-' || c == '_' => name.push(c),
                _ => return None,
            }
        }
        if !tag.is_empty() {
            selector.tag = Some(tag.to_ascii_lowercase());
        }
        Some(selector)
    }

    fn matches(&self, element: Element) -> bool {
        let has_class = |wanted: &String| element.classes().any(|class| class == wanted);
        self.tag.as_ref().is_none_or(|tag| tag == element.name())
            && (self.id.is_none() || self.id.as_deref() == element.attribute("id"))
            && self.classes.iter().all(has_class)
    }
}

/// Returns `.tab` for `.tab:first-child` or `:checked + .tab`, whose conditions are not tested.
fn conditional_subject(selectors: &str) -> Option<&str> {
    let has_condition = selectors.contains([':', '[', '+', '~']) && !selectors.contains('\\');
    let is_ignored = IGNORED_PSEUDOS.iter().any(|name| selectors.contains(name));
    if !has_condition || is_ignored {
        return None;
    }
    let mut words = selectors.trim().rsplit([' ', '>', '+', '~']);
    let subject = words.next()?.split([':', '[']).next()?;
    if !subject.contains(['.', '#']) {
        return None;
    }
    Some(subject)
}

/// Keeps what shows an element. Text that may be visible is better kept than lost.
fn showing(declarations: &[Declaration]) -> Vec<Declaration> {
    let mut kept = declarations.to_vec();
    kept.retain(|declaration| {
        matches!(declaration.property, "display" | "visibility") && !declaration.hides_or_strikes()
    });
    kept
}

fn is_for_wide_screens(query: &str) -> bool {
    let has_other_condition = ["max-", "print", "not ", "prefers-"]
        .iter()
        .any(|word| query.contains(word));
    query.contains("min-width") && !has_other_condition
}

/// Returns at most two declarations of each property: the last plain and the last important one.
fn parse_declarations(text: &str, is_inline: bool) -> Vec<Declaration> {
    let mut declarations: Vec<Declaration> = Vec::new();
    for (name, value) in text.split(';').filter_map(|part| part.split_once(':')) {
        let name = name.trim();
        let Some(&property) = PROPERTIES
            .iter()
            .find(|known| known.eq_ignore_ascii_case(name))
        else {
            continue;
        };
        let is_important = value.contains('!');
        let value = value.split('!').next().unwrap_or_default();
        declarations.retain(|old| (old.property, old.is_important) != (property, is_important));
        declarations.push(Declaration {
            property,
            value: value.trim().to_ascii_lowercase(),
            is_inline,
            is_important,
        });
    }
    declarations
}

/// Splits `text` at the brace that closes the block in which it starts.
fn split_block(text: &str) -> (&str, &str) {
    let mut depth = 0_usize;
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'{' => depth += 1,
            b'}' if depth == 0 => return (&text[..index], &text[index + 1..]),
            b'}' => depth -= 1,
            _ => {}
        }
    }
    (text, "")
}

/// Also removes the marks of an HTML comment, which Office writes around its rules.
fn without_comments(mut css: &str) -> String {
    let mut kept = String::new();
    while let Some((before, after)) = css.split_once("/*") {
        kept.push_str(before);
        css = after.split_once("*/").map_or("", |(_, rest)| rest);
    }
    kept.push_str(css);
    kept.replace("<!--", "").replace("-->", "")
}
