//! Finds the grids that ruling lines form, and the cells of each.

use std::ops::Range;

use hayro_interpret::kurbo::{Point, Rect};

/// Lines that are closer than this are one line, as the two strokes of a double rule are.
const SAME_LINE_DISTANCE: f64 = 2.6;
/// Lines that come this close meet. It also bridges the gaps of a dashed line.
const REACH: f64 = 3.0;
const MIN_RULE_LENGTH: f64 = 6.0;
/// A page with more rules in one direction is a drawing. These limits bound the time.
const MAX_RULES: usize = 1500;
const MAX_POSITIONS: usize = 40_000;
const MAX_GRIDS: usize = 100;

pub struct Grid {
    /// The edges of the columns, from left to right. There are at least three.
    pub xs: Vec<f64>,
    /// The edges of the rows, from the top down. There are at least two.
    pub ys: Vec<f64>,
    /// In the order of their top left corners.
    pub cells: Vec<GridCell>,
    /// The index of the cell at each position, row by row.
    owners: Vec<usize>,
}

pub struct GridCell {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

/// A level line at the height `at`, or an upright one at that distance from the left.
#[derive(Clone, Copy)]
struct Rule {
    at: f64,
    from: f64,
    to: f64,
}

impl Rule {
    fn reaches(self, place: f64) -> bool {
        self.from - REACH <= place && place <= self.to + REACH
    }
}

impl Grid {
    pub fn bounds(&self) -> Rect {
        let (right, bottom) = (self.xs[self.xs.len() - 1], self.ys[self.ys.len() - 1]);
        Rect::new(self.xs[0], self.ys[0], right, bottom)
    }

    /// Returns the index of the cell in which the point lies.
    pub fn cell_at(&self, point: Point) -> Option<usize> {
        let row = self.ys.partition_point(|y| *y <= point.y).checked_sub(1)?;
        let column = self.xs.partition_point(|x| *x <= point.x).checked_sub(1)?;
        let width = self.xs.len() - 1;
        if column < width {
            self.owners.get(row * width + column).copied()
        } else {
            None
        }
    }

    fn new(level: &[Rule], upright: &[Rule]) -> Option<Self> {
        let (xs, ys) = (edges(upright, level), edges(level, upright));
        if xs.len() < 3 || ys.len() < 2 || xs.len() * ys.len() > MAX_POSITIONS {
            return None;
        }
        let has_left_rule = ruled_sides(upright, &xs, &ys);
        let has_top_rule = ruled_sides(level, &ys, &xs);
        let (width, height) = (xs.len() - 1, ys.len() - 1);
        let mut owners = vec![None; width * height];
        let mut cells = Vec::new();
        for (row, column) in (0..height).flat_map(|row| (0..width).map(move |column| (row, column)))
        {
            if owners[row * width + column].is_some() {
                continue;
            }
            let is_closed = |x: &usize| has_left_rule[*x][row] || owners[row * width + x].is_some();
            let right = (column + 1..width).find(is_closed).unwrap_or(width);
            let is_closed = |y: &usize| {
                (column..right).any(|x| has_top_rule[*y][x] || (x > column && has_left_rule[x][*y]))
            };
            let bottom = (row + 1..height).find(is_closed).unwrap_or(height);
            for y in row..bottom {
                owners[y * width + column..y * width + right].fill(Some(cells.len()));
            }
            cells.push(GridCell {
                rows: row..bottom,
                columns: column..right,
            });
        }
        let owners = owners.into_iter().flatten().collect();
        Some(Self {
            xs,
            ys,
            cells,
            owners,
        })
    }
}

/// Returns the grids from the smallest up, so that a table comes before one that holds it.
pub fn find(lines: impl Iterator<Item = Rect>) -> Vec<Grid> {
    let (mut level, mut upright) = (Vec::new(), Vec::new());
    for line in lines.filter(Rect::is_finite) {
        let Point { x, y } = line.center();
        if line.width() >= line.height() && line.height() < SAME_LINE_DISTANCE {
            level.push(Rule {
                at: y,
                from: line.x0,
                to: line.x1,
            });
        } else if line.width() < SAME_LINE_DISTANCE {
            upright.push(Rule {
                at: x,
                from: line.y0,
                to: line.y1,
            });
        }
    }
    let (level, upright) = (merged(level), merged(upright));
    if level.len().max(upright.len()) > MAX_RULES {
        return Vec::new();
    }
    let groups = connected_groups(level, upright).into_iter();
    let grids = groups.filter_map(|(level, upright)| Grid::new(&level, &upright));
    let mut grids: Vec<Grid> = grids.take(MAX_GRIDS).collect();
    grids.sort_by(|one, other| one.bounds().area().total_cmp(&other.bounds().area()));
    grids
}

/// Joins the strokes that continue each other, as the borders of neighbouring cells do.
fn merged(mut strokes: Vec<Rule>) -> Vec<Rule> {
    strokes.sort_by(|one, other| one.at.total_cmp(&other.at));
    let mut at = f64::MIN;
    for stroke in &mut strokes {
        if stroke.at - at > SAME_LINE_DISTANCE {
            at = stroke.at;
        }
        stroke.at = at;
    }
    strokes.sort_by(|one, other| {
        one.at
            .total_cmp(&other.at)
            .then(one.from.total_cmp(&other.from))
    });
    let mut rules: Vec<Rule> = Vec::new();
    for stroke in strokes {
        match rules.last_mut() {
            Some(rule) if rule.at == stroke.at && rule.reaches(stroke.from) => {
                rule.to = rule.to.max(stroke.to);
            }
            _ => rules.push(stroke),
        }
    }
    rules.retain(|rule| rule.to - rule.from >= MIN_RULE_LENGTH);
    rules
}

/// Returns the level and the upright rules of each set that hangs together.
fn connected_groups(mut level: Vec<Rule>, mut upright: Vec<Rule>) -> Vec<(Vec<Rule>, Vec<Rule>)> {
    let take_crossing = |rules: &mut Vec<Rule>, others: &[Rule]| -> Vec<Rule> {
        let crosses = |rule: &mut Rule| {
            others
                .iter()
                .any(|other| other.reaches(rule.at) && rule.reaches(other.at))
        };
        rules.extract_if(.., crosses).collect()
    };
    let mut groups = Vec::new();
    while let Some(first) = upright.pop() {
        let (mut group_level, mut group_upright) = (Vec::new(), Vec::new());
        let mut new_upright = vec![first];
        while !new_upright.is_empty() {
            let new_level = take_crossing(&mut level, &new_upright);
            group_upright.append(&mut new_upright);
            new_upright = take_crossing(&mut upright, &new_level);
            group_level.extend(new_level);
        }
        if group_level.len() >= 2 {
            groups.push((group_level, group_upright));
        }
    }
    groups
}

/// Returns the places of the rules. A table with open sides ends where its crossing rules do.
fn edges(rules: &[Rule], crossing: &[Rule]) -> Vec<f64> {
    let mut edges: Vec<f64> = rules.iter().map(|rule| rule.at).collect();
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    let start = crossing
        .iter()
        .map(|rule| rule.from)
        .fold(f64::MAX, f64::min);
    let end = crossing.iter().map(|rule| rule.to).fold(f64::MIN, f64::max);
    if edges
        .first()
        .is_some_and(|first| first - start > MIN_RULE_LENGTH)
    {
        edges.insert(0, start);
    }
    if edges
        .last()
        .is_some_and(|last| end - last > MIN_RULE_LENGTH)
    {
        edges.push(end);
    }
    edges
}

/// Returns for each of `edges` whether a rule runs along it between each two of `crossing_edges`.
fn ruled_sides(rules: &[Rule], edges: &[f64], crossing_edges: &[f64]) -> Vec<Vec<bool>> {
    let mut sides = vec![vec![false; crossing_edges.len() - 1]; edges.len()];
    for rule in rules {
        let edge = edges.partition_point(|edge| *edge < rule.at);
        for (side, ends) in sides[edge].iter_mut().zip(crossing_edges.windows(2)) {
            *side |= (rule.from..=rule.to).contains(&ends[0].midpoint(ends[1]));
        }
    }
    sides
}
