//! The units of measure and their sizes, from `assets/gate/units.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::WordTable;
use crate::base::assets::parse_embedded_toml;
use crate::evidence::values::Decimal;

pub static UNITS: LazyLock<UnitTables> = LazyLock::new(|| {
    let file: UnitsFile = parse_embedded_toml(include_str!("../../../assets/gate/units.toml"));
    UnitTables {
        by_spelling: file.units_by_spelling(),
        prefixes: file.prefixes,
    }
});

pub struct UnitTables {
    /// The spellings that may also come before the number, such as `$`.
    pub prefixes: WordTable,
    /// The units that each spelling may mean. A spelling may belong to several dimensions.
    pub by_spelling: WordTable<Vec<Unit>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub dimension_kind: DimensionKind,
    pub class: UnitClass,
    pub dimension: Dimension,
    /// The unit's size in the base unit of its dimension: 60 for a minute, in seconds.
    pub size: Decimal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UnitClass {
    /// Percent or percentage points. A share never matches a number that lacks its sign.
    Share,
    Measure,
    /// A counter such as 명. A count also matches the same number before any other noun.
    Count,
}

/// What a unit measures: only amounts of one dimension convert into each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dimension(usize);

/// What arithmetic needs to know of a dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DimensionKind {
    Percent,
    Points,
    Multiple,
    Money,
    Seconds,
    Months,
    Count,
    Other,
}

/// The layout of `units.toml`.
#[derive(Deserialize)]
struct UnitsFile {
    prefixes: WordTable,
    /// The names of the dimensions of each kind.
    natures: BTreeMap<DimensionKind, Vec<String>>,
    /// The dimensions of each class, by name.
    #[serde(flatten)]
    classes: BTreeMap<UnitClass, BTreeMap<String, SpellingsBySize>>,
}

type SpellingsBySize = BTreeMap<String, Vec<String>>;

impl UnitsFile {
    fn units_by_spelling(&self) -> WordTable<Vec<Unit>> {
        let dimensions = self.classes.iter().flat_map(|(class, dimensions)| {
            dimensions.iter().map(|(name, sizes)| (*class, name, sizes))
        });
        let mut by_spelling: BTreeMap<String, Vec<Unit>> = BTreeMap::new();
        for (index, (class, name, sizes)) in dimensions.enumerate() {
            let dimension_kind = self.dimension_kind(class, name);
            for (size, spellings) in sizes {
                let size = Decimal::parse(size);
                for spelling in spellings {
                    let units = by_spelling
                        .entry(spelling.to_ascii_lowercase())
                        .or_default();
                    if let Some(size) = size {
                        units.push(Unit {
                            dimension_kind,
                            class,
                            dimension: Dimension(index),
                            size,
                        });
                    }
                }
            }
        }
        by_spelling.into_iter().collect()
    }

    fn dimension_kind(&self, class: UnitClass, name: &String) -> DimensionKind {
        match self.natures.iter().find(|(_, names)| names.contains(name)) {
            Some((kind, _)) => *kind,
            None if class == UnitClass::Count => DimensionKind::Count,
            None => DimensionKind::Other,
        }
    }
}
