//! Lenient, lazy views of JSON for record types.
//!
//! Clients change their records between releases, so a field of an unexpected type reads as
//! absent and never costs the record. Text is only decoded when someone asks for it.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::session::Key;
use crate::time::Time;

/// Any value, still undecoded. Null reads as absent.
#[derive(Clone, Copy, Default, serde::Deserialize)]
#[serde(transparent)]
pub struct Json<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Json<'a> {
    pub fn raw(self) -> Option<&'a str> {
        self.0.map(RawValue::get)
    }

    pub fn exists(self) -> bool {
        self.0.is_some()
    }

    /// Where it ends in `json`, the text that it was read from.
    pub fn end_in(self, json: &str) -> Option<usize> {
        self.raw().map(|raw| raw.as_ptr().addr() + raw.len() - json.as_ptr().addr())
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0.or(other.0))
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        let raw = self.raw()?;
        let inner = raw.strip_prefix('"')?.strip_suffix('"')?;
        match memchr::memchr(b'\\', inner.as_bytes()) {
            None => Some(Cow::Borrowed(inner)),
            Some(_) => serde_json::from_str(raw).ok().map(Cow::Owned),
        }
    }

    /// The text, or nothing but an empty string.
    pub fn str(self) -> Cow<'a, str> {
        self.text().unwrap_or_default()
    }

    /// The text, unless it is blank.
    pub fn string(self) -> Option<String> {
        self.text().filter(|text| !text.trim().is_empty()).map(Cow::into_owned)
    }

    /// JSON, whether it stands here as itself or inside a string. Nothing is an empty object.
    pub fn json_text(self) -> Cow<'a, str> {
        self.text().unwrap_or(self.raw().unwrap_or("{}").into())
    }

    pub fn is(self, text: &str) -> bool {
        self.text().is_some_and(|own| own == text)
    }

    pub fn is_true(self) -> bool {
        self.raw() == Some("true")
    }

    /// An id, which some clients write as a number.
    pub fn id(self) -> Option<String> {
        self.string().or_else(|| Some(self.number()?.to_string()))
    }

    pub fn key(self) -> Option<Key> {
        self.text().filter(|text| !text.is_empty()).map(|text| Key::of(&text))
    }

    pub fn number(self) -> Option<i64> {
        Some(self.raw()?.parse::<f64>().ok()? as i64)
    }

    /// An RFC 3339 string, or milliseconds since the epoch.
    pub fn time(self) -> Option<Time> {
        match self.text() {
            Some(text) => Time::parse(&text),
            None => Time::from_millis(self.number()?),
        }
    }

    pub fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.raw()?).ok()
    }

    pub fn items(self) -> Vec<Self> {
        self.parse().unwrap_or_default()
    }

    /// One member of an object. Each call reads the object again, so this is for small or rare ones.
    pub fn get(self, name: &str) -> Self {
        let members: Option<foldhash::HashMap<Cow<str>, Self>> = self.parse();
        members.and_then(|members| members.get(name).copied()).unwrap_or_default()
    }
}

/// An object read as `T`. Anything else reads as `T`'s default.
#[derive(Default)]
pub struct Object<T>(pub T);

impl<T> std::ops::Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A message's content: a string, a block, or a list of either.
pub struct Content<'a, B>(pub Vec<Part<'a, B>>);

pub enum Part<'a, B> {
    Text(Cow<'a, str>),
    Block(B),
}

impl<B> Default for Content<'_, B> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<B> Content<'_, B> {
    pub fn into_blocks(self) -> impl Iterator<Item = B> {
        self.0.into_iter().filter_map(|part| match part {
            Part::Block(block) => Some(block),
            Part::Text(_) => None,
        })
    }

    pub fn blocks(&self) -> impl Iterator<Item = &B> {
        self.0.iter().filter_map(|part| match part {
            Part::Block(block) => Some(block),
            Part::Text(_) => None,
        })
    }
}

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match deserializer.deserialize_any(AnyShape::<T, IgnoredAny>(PhantomData))? {
            Shape::One(Part::Block(object)) => Self(object),
            _ => Self::default(),
        })
    }
}

/// A member of a content list.
struct Member<'a, B>(Option<Part<'a, B>>);

impl<'de: 'a, 'a, B: Deserialize<'de>> Deserialize<'de> for Member<'a, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match deserializer.deserialize_any(AnyShape::<B, IgnoredAny>(PhantomData))? {
            Shape::One(part) => Self(Some(part)),
            _ => Self(None),
        })
    }
}

impl<'de: 'a, 'a, B: Deserialize<'de>> Deserialize<'de> for Content<'a, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(match deserializer.deserialize_any(AnyShape::<B, Member<B>>(PhantomData))? {
            Shape::One(part) => vec![part],
            Shape::List(members) => members.into_iter().filter_map(|member| member.0).collect(),
            Shape::Scalar => Vec::new(),
        }))
    }
}

enum Shape<'a, B, M> {
    One(Part<'a, B>),
    List(Vec<M>),
    Scalar,
}

/// Accepts every JSON value: an object as `B`, and a list's members as `M`.
struct AnyShape<B, M>(PhantomData<(B, M)>);

macro_rules! scalars {
    ($($visit:ident($($kind:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $kind)?) -> Result<Self::Value, E> { Ok(Shape::Scalar) })*
    };
}

impl<'de, B: Deserialize<'de>, M: Deserialize<'de>> Visitor<'de> for AnyShape<B, M> {
    type Value = Shape<'de, B, M>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON value")
    }

    scalars!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Shape::One(Part::Text(text.into())))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Shape::One(Part::Text(text.to_owned().into())))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        Ok(Shape::One(Part::Block(B::deserialize(MapAccessDeserializer::new(map))?)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some(member) = seq.next_element()? {
            members.push(member);
        }
        Ok(Shape::List(members))
    }
}
