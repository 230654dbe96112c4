//! Reads a struct's keys however people spell them: `intentHints` counts as `intent_hints`.
//!
//! The registry and the roster also hold other programs' keys, so an unknown key cannot be refused,
//! and a misspelt one would be ignored in silence. [`LooseKeys`] wraps a struct so that serde maps
//! each key to the field that it spells.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use super::vocabulary::fold_spelling;

/// A typo in one of these keys would let work through without approval, so near misses count too.
const GUARD_KEYS: [&str; 2] = ["approval_required", "require_user_confirm_for"];
const MAX_GUARD_KEY_TYPOS: usize = 2;

/// Whether `typed` is `key` in another case or with other marks between its words. For the
/// [`GUARD_KEYS`], small typos are accepted as well.
pub fn is_spelling_of(typed: &str, key: &str) -> bool {
    let folded_typed = fold_spelling(typed);
    let folded_key = fold_spelling(key);
    if folded_typed == folded_key {
        return true;
    }
    GUARD_KEYS.contains(&key) && is_within_typos(&folded_typed, &folded_key, MAX_GUARD_KEY_TYPOS)
}

/// Whether `a` becomes `b` by at most `max_typos` added, dropped, changed or swapped letters.
pub fn is_within_typos(a: &str, b: &str, max_typos: usize) -> bool {
    // Comparing the lengths first spares the slow comparison for most pairs.
    a.len().abs_diff(b.len()) <= max_typos && strsim::osa_distance(a, b) <= max_typos
}

/// Whether `key` could be one of Sophie's. A key such as `_name` or `$id` is another program's.
pub fn starts_with_letter(key: &str) -> bool {
    key.starts_with(char::is_alphabetic)
}

/// A struct whose keys are read by [`is_spelling_of`].
#[derive(Default)]
pub struct LooseKeys<T>(pub T);

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for LooseKeys<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(LooseKeysVisitor(PhantomData))
    }
}

struct LooseKeysVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de> + Default> Visitor<'de> for LooseKeysVisitor<T> {
    type Value = LooseKeys<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("keys with values")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<LooseKeys<T>, A::Error> {
        deserialize_with_loose_keys(map).map(LooseKeys)
    }
}

/// Deserialises a struct from `map` as [`LooseKeys`] does. The map is not copied first, so that an
/// error keeps its line number.
pub fn deserialize_with_loose_keys<'de, T: Deserialize<'de>, A: MapAccess<'de>>(
    map: A,
) -> Result<T, A::Error> {
    T::deserialize(KeyNormalizingMap { map, fields: &[] })
}

/// Passes a map on to a struct's deserialiser, with each key respelt as the field that it means.
struct KeyNormalizingMap<A> {
    map: A,
    /// The struct's field names. They are empty until the struct asks to be deserialised.
    fields: &'static [&'static str],
}

impl<A> KeyNormalizingMap<A> {
    /// Returns the field that `typed` spells, or `typed` itself if it spells none.
    fn normalize<'k>(&self, typed: &'k str) -> &'k str {
        if self.fields.contains(&typed) || !starts_with_letter(typed) {
            return typed;
        }
        let field = self
            .fields
            .iter()
            .find(|field| is_spelling_of(typed, field));
        field.copied().unwrap_or(typed)
    }
}

impl<'de, A: MapAccess<'de>> Deserializer<'de> for KeyNormalizingMap<A> {
    type Error = A::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, A::Error> {
        MapAccessDeserializer::new(self.map).deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        visitor.visit_map(Self { fields, ..self })
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for KeyNormalizingMap<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        let Some(typed) = self.map.next_key::<String>()? else {
            return Ok(None);
        };
        let key = self.normalize(&typed);
        seed.deserialize(key.into_deserializer()).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.map.next_value_seed(seed)
    }
}

/// Returns the keys that the struct `T` reads.
pub fn struct_field_names<'de, T: Deserialize<'de>>() -> &'static [&'static str] {
    let mut fields: &[&str] = &[];
    // The read fails by design, once the struct has passed on its field names.
    let _ = T::deserialize(FieldNameCollector(&mut fields));
    fields
}

/// A deserialiser that only records the field names that a struct asks it for.
struct FieldNameCollector<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for FieldNameCollector<'_> {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("only the names of the fields are wanted"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = fields;
        self.deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
