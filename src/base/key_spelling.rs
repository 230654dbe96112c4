//! Keys as people spell them, in files whose unknown keys belong to other programs and so cannot be refused.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use super::vocabulary::fold_spelling;

/// A slip in one of these would let work through unasked, so whatever is nearly one counts as it.
const GUARDS: [&str; 2] = ["approval_required", "require_user_confirm_for"];

/// Whether `typed` is `key` in another case or with other marks between its words.
pub fn is_spelling_of(typed: &str, key: &str) -> bool {
    let (typed, plain) = (fold_spelling(typed), fold_spelling(key));
    let is_near =
        || typed.len().abs_diff(plain.len()) <= 2 && strsim::osa_distance(&typed, &plain) <= 2;
    typed == plain || (GUARDS.contains(&key) && is_near())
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

/// The struct that a map gives. It is read in place, so that a fault keeps its line.
pub fn deserialize_with_loose_keys<'de, T: Deserialize<'de>, A: MapAccess<'de>>(
    map: A,
) -> Result<T, A::Error> {
    T::deserialize(KeyNormalizingMap { map, fields: &[] })
}

struct KeyNormalizingMap<A> {
    map: A,
    fields: &'static [&'static str],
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
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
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
        let exact = self.fields.iter().find(|field| **field == typed);
        // A key such as `_name` or `$id` is another program's own.
        let loose = || {
            self.fields.iter().find(|field| {
                typed.starts_with(char::is_alphabetic) && is_spelling_of(&typed, field)
            })
        };
        seed.deserialize(
            exact
                .or_else(loose)
                .map_or(&*typed, |field| field)
                .into_deserializer(),
        )
        .map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.map.next_value_seed(seed)
    }
}

/// The keys that the struct `T` reads.
pub fn struct_field_names<'de, T: Deserialize<'de>>() -> &'static [&'static str] {
    let mut fields: &[&str] = &[];
    // The read fails by design, once the struct has told its fields.
    let _ = T::deserialize(FieldNameCollector(&mut fields));
    fields
}

struct FieldNameCollector<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for FieldNameCollector<'_> {
    type Error = serde::de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(serde::de::Error::custom(
            "only the names of the fields are wanted",
        ))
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
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
