//! Writes a chart as its titles and a table of the data that it was last drawn from.
//!
//! Each series is a column and each category a row. Series that do not share their categories, as
//! those of a scatter chart may not, get tables of their own.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::drawing_text::body_text;
use super::xml::{self, Node};
use crate::source::readers::block::{Block, Cell};
use crate::source::readers::package::NodeExt;
use crate::source::readers::sheet::format::{DateSystem, format_number};
use crate::source::unreadable::{Limit, Unreadable};

/// Series with few points in common would make a table far larger than their file.
const MAX_CELLS: usize = 2_000_000;
/// An outer category is repeated in each of its rows.
const MAX_CATEGORY_LEVELS: usize = 8;
const GENERAL_FORMAT: &str = "General";
const PIE_PLOTS: [&str; 4] = ["pieChart", "pie3DChart", "doughnutChart", "ofPieChart"];

/// The text of each point, by its index. A point without a value is absent.
type Points = BTreeMap<u32, String>;

struct Column {
    name: String,
    categories: Points,
    values: Points,
}

struct Chart<'a> {
    date_system: DateSystem,
    /// The data of the newer kinds of chart, such as a waterfall, is apart from their series.
    data_by_id: HashMap<&'a str, Node<'a>>,
}

pub fn chart_blocks(root: Node) -> Result<Vec<Block>, Unreadable> {
    let Some(plot_area) = xml::find(root, &["chart", "plotArea"]) else {
        return Ok(Vec::new());
    };
    let data = root
        .children_named("chartData")
        .flat_map(|list| list.children_named("data"));
    let date_system = if xml::is_on(root, "date1904") {
        DateSystem::From1904
    } else {
        DateSystem::From1900
    };
    let chart = Chart {
        date_system,
        data_by_id: data
            .filter_map(|data| Some((data.attr("id")?, data)))
            .collect(),
    };

    let axes = plot_area
        .children()
        .filter(|axis| !xml::is_on(*axis, "delete"));
    let titles = root
        .child("chart")
        .into_iter()
        .chain(axes)
        .filter_map(title);
    let mut blocks: Vec<Block> = titles.map(Block::Paragraph).collect();
    let columns = chart.columns(plot_area);
    for group in columns
        .chunk_by(|one, next| next.categories.is_empty() || one.categories == next.categories)
    {
        blocks.push(table(group)?);
    }
    Ok(blocks)
}

impl Chart<'_> {
    fn columns(mut self, plot_area: Node) -> Vec<Column> {
        let mut columns = Vec::new();
        let axes: HashMap<&str, Option<&str>> = plot_area
            .children_named("valAx")
            .filter_map(|axis| Some((xml::value(axis, "axId")?, own_format(axis))))
            .collect();
        for plot in plot_area.children() {
            let plot_labels = plot.child("dLbls");
            let axis_format = value_axis_format(plot, &axes);
            for series in plot.children() {
                match series.name() {
                    "ser" => {
                        let labels = series.child("dLbls").or(plot_labels);
                        columns.extend(self.series_columns(series, labels, axis_format));
                    }
                    "series" if xml::flag(series, "hidden") != Some(true) => {
                        columns.extend(self.newer_series_column(series));
                    }
                    _ => {}
                }
            }
        }
        columns
    }

    fn series_columns(
        &self,
        series: Node,
        labels: Option<Node>,
        axis_format: Option<&str>,
    ) -> Vec<Column> {
        let name = series.child("tx").map(label_text).unwrap_or_default();
        let cache = |name| series.child(name).and_then(cache_of);
        let categories = match cache("cat").or(cache("xVal")) {
            Some(cache) if cache.child("lvl").is_some() => self.layered_categories(cache),
            Some(cache) => self.points(cache, None),
            None => Points::new(),
        };
        let column = |name, values| Column {
            name,
            categories: categories.clone(),
            values,
        };

        let mut columns = Vec::new();
        if let Some(values) = cache("val").or(cache("yVal")) {
            let label_format = labels.and_then(own_format);
            let is_pie = series
                .parent()
                .is_some_and(|plot| PIE_PLOTS.contains(&plot.name()));
            if is_pie && labels.is_some_and(|labels| xml::is_on(labels, "showPercent")) {
                columns.push(column(name.clone(), self.points(values, None)));
                columns.push(column(format!("{name} %"), shares(values, label_format)));
            } else {
                let has_format = values
                    .child("formatCode")
                    .is_some_and(|code| xml::text_of(code) != GENERAL_FORMAT);
                let format = if has_format {
                    label_format
                } else {
                    label_format.or(axis_format)
                };
                columns.push(column(name.clone(), self.points(values, format)));
            }
        }
        let typed = labels.map(typed_labels).unwrap_or_default();
        if !typed.is_empty() {
            columns.push(column(name.clone(), typed));
        }
        if let Some(sizes) = cache("bubbleSize") {
            columns.push(column(name, self.points(sizes, None)));
        }
        columns
    }

    fn newer_series_column(&mut self, series: Node) -> Option<Column> {
        let data = self.data_by_id.remove(xml::value(series, "dataId")?)?;
        let categories = data
            .child("strDim")
            .map(|levels| self.layered_categories(levels));
        Some(Column {
            name: series.child("tx").map(label_text).unwrap_or_default(),
            categories: categories.unwrap_or_default(),
            values: self.points(xml::find(data, &["numDim", "lvl"])?, None),
        })
    }

    /// Joins categories such as a year and its quarters. The innermost level comes first.
    fn layered_categories(&self, cache: Node) -> Points {
        let mut levels = cache
            .children_named("lvl")
            .map(|level| self.points(level, None));
        let mut categories = levels.next().unwrap_or_default();
        for outer in levels.take(MAX_CATEGORY_LEVELS) {
            for (index, text) in &mut categories {
                if let Some((_, label)) = outer.range(..=index).next_back() {
                    *text = format!("{label} {text}");
                }
            }
        }
        categories
    }

    fn points(&self, cache: Node, label_format: Option<&str>) -> Points {
        let cache_format = cache
            .child("formatCode")
            .map(xml::text_of)
            .or(cache.attr("formatCode"));
        let is_numeric = cache_format.is_some() || cache.name().starts_with("num");
        let mut points = Points::new();
        for (index, point, stored) in stored_points(cache) {
            let format = label_format.or(point.attr("formatCode")).or(cache_format);
            let text = match finite_number(stored) {
                Some(number) if is_numeric => {
                    format_number(number, format.unwrap_or(GENERAL_FORMAT), self.date_system)
                }
                _ => stored.to_owned(),
            };
            points.insert(index, text);
        }
        points
    }
}

/// Returns the format for bare values that are drawn against an axis of percentages. The axis has
/// round numbers, so its own format would drop the decimals of the values.
fn value_axis_format(plot: Node, axes: &HashMap<&str, Option<&str>>) -> Option<&'static str> {
    // The axis of such a plot shows shares, whatever the values are.
    if xml::value(plot, "grouping") == Some("percentStacked") {
        return None;
    }
    let id = plot.children_named("axId").nth(1)?.attr("val")?;
    let format = (*axes.get(id)?)?;
    if format.ends_with("0%") {
        Some("0.0#%")
    } else {
        None
    }
}

/// Returns the labels that someone typed over those of single points.
fn typed_labels(labels: Node) -> Points {
    let typed = |label: Node| {
        let body = xml::find(label, &["tx", "rich"])?;
        // A field stores a prompt such as "[VALUE]", and not what it shows.
        if body.descendants().any(|node| node.name() == "fld") {
            return None;
        }
        Some((xml::number_value(label, "idx")?, body_text(body)))
    };
    labels.children_named("dLbl").filter_map(typed).collect()
}

/// Returns the percentages that a pie's labels show. The file does not store them.
fn shares(cache: Node, label_format: Option<&str>) -> Points {
    let sizes = || {
        stored_points(cache)
            .filter_map(|(index, _, stored)| Some((index, finite_number(stored)?.abs())))
    };
    let total: f64 = sizes().map(|(_, size)| size).sum();
    if !total.is_normal() {
        return Points::new();
    }
    let format = label_format
        .filter(|format| format.contains('%'))
        .unwrap_or("0%");
    sizes()
        .map(|(index, size)| {
            (
                index,
                format_number(size / total, format, DateSystem::From1900),
            )
        })
        .collect()
}

fn stored_points(cache: Node<'_>) -> impl Iterator<Item = (u32, Node<'_>, &str)> {
    cache.children_named("pt").filter_map(|point| {
        let stored = xml::text_of(point.child("v").unwrap_or(point));
        Some((xml::number_attr(point, "idx")?, point, stored))
    })
}

fn finite_number(text: &str) -> Option<f64> {
    let number: f64 = text.trim().parse().ok()?;
    if number.is_finite() {
        Some(number)
    } else {
        None
    }
}

/// Returns the copy that the chart keeps of a range of cells, or the values that were typed in.
fn cache_of(source: Node<'_>) -> Option<Node<'_>> {
    source
        .descendants()
        .find(|node| node.name().ends_with("Cache") || node.name().ends_with("Lit"))
}

/// Returns the format of data labels or of an axis, unless it is linked to that of the data.
fn own_format(owner: Node<'_>) -> Option<&str> {
    let format = owner.child("numFmt")?;
    if xml::flag(format, "sourceLinked") == Some(true) {
        return None;
    }
    format.attr("formatCode")
}

fn title(owner: Node) -> Option<String> {
    xml::find(owner, &["title", "tx"]).map(label_text)
}

fn label_text(label: Node) -> String {
    if let Some(body) = label.child("rich") {
        return body_text(body);
    }
    let parts: Vec<&str> = label
        .descendants()
        .filter(|node| node.name() == "v")
        .map(xml::text_of)
        .collect();
    parts.join(" ")
}

fn table(columns: &[Column]) -> Result<Block, Unreadable> {
    let indexes: BTreeSet<u32> = columns
        .iter()
        .flat_map(|column| column.values.keys().copied())
        .collect();
    if indexes.len().saturating_mul(columns.len()) > MAX_CELLS {
        return Err(Unreadable::TooLarge(Limit::TextSize));
    }
    let cell = |text: Option<&String>| Cell::from_text(text.cloned().unwrap_or_default());
    let mut header = vec![cell(None)];
    header.extend(columns.iter().map(|column| cell(Some(&column.name))));
    let mut rows = vec![header];
    for index in indexes {
        let mut row = vec![cell(
            columns
                .first()
                .and_then(|column| column.categories.get(&index)),
        )];
        row.extend(columns.iter().map(|column| cell(column.values.get(&index))));
        rows.push(row);
    }
    Ok(Block::Table(rows))
}
