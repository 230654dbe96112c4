//! Counts the items of Word's automatic lists. The file stores only the rules, not the numbers.
//!
//! A paragraph names a list (`num`), which names a definition (`abstractNum`). All lists with the
//! same definition share their counters, unless a list says that it starts again.

use std::collections::HashMap;

use super::styles::{Format, Styles};
use crate::source::readers::numerals::{
    HANGUL_CONSONANTS, HANGUL_SYLLABLES, LOWER_LATIN, Numerals, UPPER_LATIN,
};
use crate::source::readers::office::xml::{self, Node};
use crate::source::readers::package::NodeExt;

const LEVEL_COUNT: usize = 9;
/// A pattern is copied into each item, so a long one would multiply the size of the text.
const MAX_PATTERN_CHARS: usize = 100;

type Levels = [Option<Level>; LEVEL_COUNT];
type Counters = [Option<u32>; LEVEL_COUNT];

#[derive(Default)]
pub struct Numbering {
    lists: HashMap<u32, List>,
    /// The last number at each level of each definition.
    counters: HashMap<u32, Counters>,
}

pub enum Marker {
    Bullet,
    Number(String),
}

struct List {
    definition_id: u32,
    levels: Levels,
    /// The numbers that the list's first item at each level gets.
    restarts: Counters,
}

#[derive(Clone)]
struct Level {
    start: u32,
    kind: LevelKind,
    /// `%1.%2` stands for the numbers of the first two levels.
    pattern: String,
    /// Whether the numbers of all levels are written in digits.
    is_legal: bool,
    /// How many of the outermost levels make this one start again.
    restarting_levels: usize,
    style_id: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LevelKind {
    Bullet,
    Unnumbered,
    Numbered(Numerals),
}

impl Numbering {
    pub fn read(root: Node, styles: &Styles) -> Self {
        let mut definitions: HashMap<u32, (Levels, Option<u32>)> = HashMap::new();
        for node in root.children_named("abstractNum") {
            let mut levels = Levels::default();
            set_levels(&mut levels, node);
            // A definition can leave its levels to the list of a style.
            let style = styles.get(xml::value(node, "numStyleLink"));
            if let Some(id) = xml::number_attr(node, "abstractNumId") {
                definitions.insert(id, (levels, style.and_then(|style| style.list_id)));
            }
        }
        let definition_ids: HashMap<u32, u32> = root
            .children_named("num")
            .filter_map(|node| {
                xml::number_attr(node, "numId").zip(xml::number_value(node, "abstractNumId"))
            })
            .collect();

        let read_list = |node: Node| {
            let id = xml::number_attr(node, "numId")?;
            let mut definition_id = *definition_ids.get(&id)?;
            if let (_, Some(linked_list)) = definitions.get(&definition_id)? {
                definition_id = *definition_ids.get(linked_list)?;
            }
            let (levels, _) = definitions.get(&definition_id)?;
            Some((id, List::read(node, definition_id, levels.clone())))
        };
        Self {
            lists: root.children_named("num").filter_map(read_list).collect(),
            counters: HashMap::new(),
        }
    }

    /// Counts a paragraph, and returns its depth and marker if it is in a list.
    pub fn count(&mut self, format: Format, style_id: Option<&str>) -> Option<(usize, Marker)> {
        let list = self.lists.get_mut(&format.list_id?)?;
        let depth = format
            .list_level
            .or_else(|| list.depth_of_style(style_id?))
            .unwrap_or(0);
        let counters = self.counters.entry(list.definition_id).or_default();
        list.advance(counters, depth);
        let level = list.level(depth)?;
        if level.kind == LevelKind::Bullet {
            return Some((depth, Marker::Bullet));
        }
        let number = list.fill_pattern(level, counters);
        if number.trim().is_empty() {
            return None;
        }
        Some((depth, Marker::Number(number)))
    }
}

impl List {
    fn read(node: Node, definition_id: u32, mut levels: Levels) -> Self {
        let mut restarts = Counters::default();
        for change in node.children_named("lvlOverride") {
            set_levels(&mut levels, change);
            if let Some(depth) = depth_of(change)
                && let Some(start) = xml::number_value(change, "startOverride")
            {
                restarts[depth] = Some(start);
                if let Some(level) = &mut levels[depth] {
                    level.start = start;
                }
            }
        }
        Self {
            definition_id,
            levels,
            restarts,
        }
    }

    fn level(&self, depth: usize) -> Option<&Level> {
        self.levels.get(depth)?.as_ref()
    }

    fn depth_of_style(&self, style_id: &str) -> Option<usize> {
        (0..LEVEL_COUNT).find(|depth| {
            self.level(*depth)
                .and_then(|level| level.style_id.as_deref())
                == Some(style_id)
        })
    }

    fn advance(&mut self, counters: &mut Counters, depth: usize) {
        for (index, counter) in counters.iter_mut().enumerate() {
            let Some(level) = &self.levels[index] else {
                continue;
            };
            if index < depth {
                // A skipped outer level counts as having had its first item.
                counter.get_or_insert(level.start);
            } else if index == depth {
                let next = counter.map_or(level.start, |last| last.saturating_add(1));
                *counter = Some(self.restarts[index].take().unwrap_or(next));
            } else if depth < level.restarting_levels {
                *counter = None;
            }
        }
    }

    fn fill_pattern(&self, level: &Level, counters: &Counters) -> String {
        let mut text = level.pattern.clone();
        for (depth, counter) in counters.iter().enumerate() {
            if !text.contains('%') {
                break;
            }
            let number = match (self.level(depth).map(|shown| shown.kind), *counter) {
                (Some(LevelKind::Numbered(numerals)), Some(number)) => {
                    if level.is_legal && numerals != Numerals::TwoDigits {
                        number.to_string()
                    } else {
                        numerals.write(number)
                    }
                }
                _ => String::new(),
            };
            text = text.replace(&format!("%{}", depth + 1), &number);
        }
        text
    }
}

fn depth_of(node: Node) -> Option<usize> {
    let depth = xml::number_attr(node, "ilvl")?;
    if depth < LEVEL_COUNT {
        Some(depth)
    } else {
        None
    }
}

fn set_levels(levels: &mut Levels, parent: Node) {
    for node in parent.children_named("lvl") {
        if let Some(depth) = depth_of(node) {
            levels[depth] = Some(read_level(node));
        }
    }
}

fn read_level(node: Node) -> Level {
    let format = xml::elements(node)
        .into_iter()
        .find(|child| child.name() == "numFmt");
    let format_name = format.and_then(|format| format.attr("val"));
    let pattern = xml::value(node, "lvlText").unwrap_or_default();
    let style_id = xml::value(node, "pStyle");
    Level {
        start: xml::number_value(node, "start").unwrap_or(0),
        kind: level_kind(format_name.unwrap_or_default()),
        pattern: pattern.chars().take(MAX_PATTERN_CHARS).collect(),
        is_legal: xml::is_on(node, "isLgl"),
        restarting_levels: xml::number_value(node, "lvlRestart").unwrap_or(LEVEL_COUNT),
        style_id: style_id.map(|id| id.chars().take(MAX_PATTERN_CHARS).collect()),
    }
}

fn level_kind(format: &str) -> LevelKind {
    let numerals = match format {
        "bullet" => return LevelKind::Bullet,
        "none" => return LevelKind::Unnumbered,
        "decimalZero" => Numerals::TwoDigits,
        "ordinal" => Numerals::Ordinal,
        "lowerLetter" => Numerals::Doubling(LOWER_LATIN),
        "upperLetter" => Numerals::Doubling(UPPER_LATIN),
        "lowerRoman" => Numerals::LowerRoman,
        "upperRoman" => Numerals::UpperRoman,
        "ganada" => Numerals::Cycling(HANGUL_SYLLABLES),
        "chosung" => Numerals::Cycling(HANGUL_CONSONANTS),
        "koreanDigital" | "koreanCounting" => Numerals::Korean,
        "chineseCounting"
        | "chineseCountingThousand"
        | "japaneseCounting"
        | "taiwaneseCounting"
        | "taiwaneseCountingThousand"
        | "ideographDigital"
        | "koreanDigital2" => Numerals::Chinese,
        "decimalEnclosedCircle" | "decimalEnclosedCircleChinese" => Numerals::Circled,
        "decimalEnclosedParen" => Numerals::Parenthesized,
        _ => Numerals::Decimal,
    };
    LevelKind::Numbered(numerals)
}
