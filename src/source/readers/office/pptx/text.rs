//! Turns the text and the tables of shapes into blocks.

use crate::source::readers::block::{Block, Cell};
use crate::source::readers::numerals::{LOWER_LATIN, Numerals, UPPER_LATIN};
use crate::source::readers::office::drawing_text::paragraph_text;
use crate::source::readers::office::xml::{self, Node};
use crate::source::readers::package::NodeExt;

const LEVEL_COUNT: usize = 9;

/// The bullet that a style gives to each level. A level without one inherits it.
#[derive(Clone, Copy, Default)]
pub struct Bullets([Option<Bullet>; LEVEL_COUNT]);

#[derive(Clone, Copy)]
enum Bullet {
    None,
    Sign,
    Number(Scheme),
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Scheme {
    numerals: Numerals,
    before: &'static str,
    after: &'static str,
    start: u32,
}

/// The scheme and the last number of the list that is running at each level.
type Counters = [Option<(Scheme, u32)>; LEVEL_COUNT];

impl Bullets {
    pub fn read(list_style: Option<Node>) -> Self {
        Self(std::array::from_fn(|depth| {
            read_bullet(list_style?.child(&format!("lvl{}pPr", depth + 1))?)
        }))
    }

    /// Takes from `base` the levels that have no bullet of their own.
    pub fn over(self, base: Self) -> Self {
        Self(std::array::from_fn(|depth| self.0[depth].or(base.0[depth])))
    }
}

pub fn text_blocks(body: Node, inherited: Bullets) -> Vec<Block> {
    let bullets = Bullets::read(body.child("lstStyle")).over(inherited);
    let mut counters = Counters::default();
    let mut blocks = Vec::new();
    for paragraph in body.children_named("p") {
        let text = paragraph_text(paragraph);
        if text.trim().is_empty() {
            continue;
        }
        let properties = paragraph.child("pPr");
        let depth = properties.and_then(|properties| xml::number_attr(properties, "lvl"));
        let depth = depth.unwrap_or(0).min(LEVEL_COUNT - 1);
        let bullet = properties.and_then(read_bullet).or(bullets.0[depth]);
        let marker = next_marker(bullet.unwrap_or(Bullet::None), depth, &mut counters);
        blocks.push(match marker {
            Some(marker) => Block::ListItem {
                depth,
                marker,
                text,
            },
            None => Block::Paragraph(text),
        });
    }
    blocks
}

pub fn table_block(table: Node) -> Block {
    let read_row = |row: Node| row.children_named("tc").filter_map(read_cell).collect();
    Block::Table(table.children_named("tr").map(read_row).collect())
}

/// Returns `None` for a position that a merged cell covers.
fn read_cell(cell: Node) -> Option<Cell> {
    if xml::flag(cell, "hMerge") == Some(true) || xml::flag(cell, "vMerge") == Some(true) {
        return None;
    }
    let blocks = cell
        .child("txBody")
        .map(|body| text_blocks(body, Bullets::default()));
    Some(Cell {
        blocks: blocks.unwrap_or_default(),
        row_span: xml::number_attr(cell, "rowSpan").unwrap_or(1),
        column_span: xml::number_attr(cell, "gridSpan").unwrap_or(1),
    })
}

/// A numbered list runs on past deeper paragraphs, and any other paragraph ends it.
fn next_marker(bullet: Bullet, depth: usize, counters: &mut Counters) -> Option<String> {
    let running = counters[depth];
    counters[depth..].fill(None);
    match bullet {
        Bullet::None => None,
        Bullet::Sign => Some("-".to_owned()),
        Bullet::Number(scheme) => {
            let number = match running {
                Some((same, last)) if same == scheme => last.saturating_add(1),
                _ => scheme.start,
            };
            counters[depth] = Some((scheme, number));
            Some(format!(
                "{}{}{}",
                scheme.before,
                scheme.numerals.write(number),
                scheme.after
            ))
        }
    }
}

fn read_bullet(properties: Node) -> Option<Bullet> {
    properties.children().find_map(|child| match child.name() {
        "buNone" => Some(Bullet::None),
        "buChar" | "buBlip" => Some(Bullet::Sign),
        "buAutoNum" => Some(Bullet::Number(read_scheme(child))),
        _ => None,
    })
}

/// A scheme's name is its numerals and then its punctuation, as in `alphaLcParenR`.
fn read_scheme(node: Node) -> Scheme {
    const NUMERALS: [(&str, Numerals); 6] = [
        ("alphaLc", Numerals::Doubling(LOWER_LATIN)),
        ("alphaUc", Numerals::Doubling(UPPER_LATIN)),
        ("romanLc", Numerals::LowerRoman),
        ("romanUc", Numerals::UpperRoman),
        ("circleNum", Numerals::Circled),
        ("ea1", Numerals::Chinese),
    ];
    const PUNCTUATION: [(&str, &str, &str); 3] = [
        ("ParenBoth", "(", ")"),
        ("ParenR", "", ")"),
        ("Plain", "", ""),
    ];

    let name = node.attr("type").unwrap_or_default();
    let numerals = NUMERALS
        .into_iter()
        .find(|(start, _)| name.starts_with(start));
    let punctuation = PUNCTUATION
        .into_iter()
        .find(|(end, ..)| name.ends_with(end));
    let (_, before, after) = punctuation.unwrap_or(("Period", "", "."));
    Scheme {
        numerals: numerals.map_or(Numerals::Decimal, |(_, numerals)| numerals),
        before,
        after,
        start: xml::number_attr(node, "startAt").unwrap_or(1),
    }
}
