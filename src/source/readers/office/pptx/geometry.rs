//! Where shapes stand on a slide.

use crate::source::readers::office::xml::{self, Node};
use crate::source::readers::package::NodeExt;

/// A stretch along one axis, in the file's own units.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: f64,
    pub end: f64,
}

#[derive(Clone, Copy)]
pub struct Bounds {
    pub x: Span,
    pub y: Span,
}

/// Maps the coordinates of a group's shapes to those of the slide.
#[derive(Clone, Copy)]
pub struct Transform {
    pub inner: Bounds,
    pub outer: Bounds,
}

impl Span {
    pub fn length(self) -> f64 {
        self.end - self.start
    }

    pub fn middle(self) -> f64 {
        self.start.midpoint(self.end)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            start: self.start.min(other.start),
            end: self.end.max(other.end),
        }
    }

    fn contains(self, position: f64) -> bool {
        (self.start..=self.end).contains(&position)
    }

    fn touches(self, other: Self) -> bool {
        self.contains(other.start) || other.contains(self.start)
    }

    fn map(self, from: Self, to: Self) -> Self {
        let scale = if from.length() > 0.0 {
            to.length() / from.length()
        } else {
            1.0
        };
        let map = |position: f64| to.start + (position - from.start) * scale;
        Self {
            start: map(self.start),
            end: map(self.end),
        }
    }
}

impl Bounds {
    pub fn from_size(width: f64, height: f64) -> Self {
        Self {
            x: Span {
                start: 0.0,
                end: width,
            },
            y: Span {
                start: 0.0,
                end: height,
            },
        }
    }

    /// Returns the bounds that a shape gives itself. A placeholder may give none.
    pub fn of_shape(shape: Node) -> Option<Self> {
        Self::read(frame_of(shape)?, "off", "ext")
    }

    /// Returns the bounds of a group in the coordinates of its shapes.
    pub fn inside_group(group: Node) -> Option<Self> {
        Self::read(frame_of(group)?, "chOff", "chExt")
    }

    pub fn area(self) -> f64 {
        self.x.length() * self.y.length()
    }

    pub fn touches(self, other: Self) -> bool {
        self.x.touches(other.x) && self.y.touches(other.y)
    }

    pub fn contains_middle_of(self, other: Self) -> bool {
        self.x.contains(other.x.middle()) && self.y.contains(other.y.middle())
    }

    fn read(frame: Node, offset: &str, extent: &str) -> Option<Self> {
        let (offset, extent) = (frame.child(offset)?, frame.child(extent)?);
        let span = |position, size| {
            let start = coordinate(offset, position)?;
            let end = start + coordinate(extent, size)?;
            Some(Span {
                start: start.min(end),
                end: start.max(end),
            })
        };
        Some(Self {
            x: span("x", "cx")?,
            y: span("y", "cy")?,
        })
    }
}

impl Transform {
    pub fn apply(self, bounds: Bounds) -> Bounds {
        Bounds {
            x: bounds.x.map(self.inner.x, self.outer.x),
            y: bounds.y.map(self.inner.y, self.outer.y),
        }
    }
}

/// Coordinates should be whole numbers, but libraries also write fractions.
pub fn coordinate(node: Node, name: &str) -> Option<f64> {
    xml::number_attr(node, name).filter(|number: &f64| number.is_finite())
}

fn frame_of(shape: Node<'_>) -> Option<Node<'_>> {
    let properties = shape.child("spPr").or(shape.child("grpSpPr"));
    properties.unwrap_or(shape).child("xfrm")
}
