//! Tests of number formats.
