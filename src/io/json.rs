//! Lenient, lazy views of JSON, for the fields of record types.
//!
//! Clients change their records between releases. So a field of an unexpected type reads as
//! absent, and never costs the whole record. Text is decoded only when someone asks for it.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::base::key::Key;
use crate::base::time::Time;

/// Any value, still undecoded. Null reads as absent.
#[derive(Clone, Copy, Default, serde::Deserialize)]
#[serde(transparent)]
pub struct Json<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Json<'a> {
    /// The value that `text` spells. It is absent if `text` is not JSON.
    pub fn of(text: &'a str) -> Self {
        serde_json::from_str(text).unwrap_or_default()
    }

    /// The value as it is written.
    pub fn raw(self) -> Option<&'a str> {
        self.0.map(RawValue::get)
    }

    pub fn exists(self) -> bool {
        self.0.is_some()
    }

    /// Where the value ends in `json`, which must be the text that it was read from.
    pub fn end_in(self, json: &str) -> Option<usize> {
        let raw = self.raw()?;
        Some(raw.as_ptr().addr() + raw.len() - json.as_ptr().addr())
    }

    /// This value, or `other` if this one is absent.
    pub fn or(self, other: Self) -> Self {
        Self(self.0.or(other.0))
    }

    /// The text of a string.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let raw = self.raw()?;
        let inner = raw.strip_prefix('"')?.strip_suffix('"')?;
        match memchr::memchr(b'\\', inner.as_bytes()) {
            None => Some(Cow::Borrowed(inner)),
            Some(_) => serde_json::from_str(raw).ok().map(Cow::Owned),
        }
    }

    /// The text of a string. Any other value gives an empty one.
    pub fn str(self) -> Cow<'a, str> {
        self.text().unwrap_or_default()
    }

    /// The text of a string that is not blank.
    pub fn nonblank(self) -> Option<String> {
        let text = self.text()?;
        if text.trim().is_empty() {
            None
        } else {
            Some(text.into_owned())
        }
    }

    /// JSON, whether it stands here as itself or inside a string. An absent value gives `{}`.
    pub fn json_text(self) -> Cow<'a, str> {
        self.text().unwrap_or(self.raw().unwrap_or("{}").into())
    }

    pub fn is(self, text: &str) -> bool {
        self.text().is_some_and(|own| own == text)
    }

    pub fn is_true(self) -> bool {
        self.raw() == Some("true")
    }

    pub fn is_false(self) -> bool {
        self.raw() == Some("false")
    }

    /// An id, which some clients write as a number.
    pub fn id(self) -> Option<String> {
        self.nonblank().or_else(|| Some(self.number()?.to_string()))
    }

    /// The key of a string that is not empty.
    pub fn key(self) -> Option<Key> {
        let text = self.text()?;
        if text.is_empty() {
            None
        } else {
            Some(Key::of(&text))
        }
    }

    pub fn number(self) -> Option<i64> {
        Some(self.raw()?.parse::<f64>().ok()? as i64)
    }

    /// An RFC 3339 string, or a number of milliseconds since the epoch.
    pub fn time(self) -> Option<Time> {
        match self.text() {
            Some(text) => Time::parse(&text),
            None => Time::from_millis(self.number()?),
        }
    }

    pub fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.raw()?).ok()
    }

    /// The items of a list. Any other value has none.
    pub fn items(self) -> Vec<Self> {
        self.parse().unwrap_or_default()
    }

    /// One member of an object. Each call reads the object again, so this suits small or rare
    /// ones. [`Members`] reads it once.
    pub fn get(self, name: &str) -> Self {
        self.parse::<Members>().unwrap_or_default().get(name)
    }
}

/// The members of an object, for when their names are not known until run time.
#[derive(Default)]
pub struct Members<'a>(Vec<(Name<'a>, Json<'a>)>);

#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Members<'a> {
    /// Of two members with one name the later counts, as it does in JavaScript.
    pub fn get(&self, name: &str) -> Json<'a> {
        let member = self.0.iter().rfind(|(own, _)| own.0 == name);
        member.map(|(_, value)| *value).unwrap_or_default()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Json<'a>)> {
        self.0.iter().map(|(name, value)| (&*name.0, *value))
    }

    /// The member with the first of `names` that the object has.
    pub fn first_of(&self, names: &[&str]) -> Json<'a> {
        let mut members = names.iter().map(|name| self.get(name));
        members.find(|member| member.exists()).unwrap_or_default()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Members<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(MembersVisitor)
    }
}

struct MembersVisitor;

impl<'de> Visitor<'de> for MembersVisitor {
    type Value = Members<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some(member) = map.next_entry()? {
            members.push(member);
        }
        Ok(Members(members))
    }
}

/// An object read as `T`. Any other value reads as `T`'s default.
#[derive(Default)]
pub struct Object<T>(pub T);

impl<T> std::ops::Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Shape::<T, IgnoredAny>::read(deserializer)? {
            Shape::One(Part::Block(object)) => Ok(Self(object)),
            _ => Ok(Self::default()),
        }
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

impl<'a, B> Content<'a, B> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn blocks(&self) -> impl Iterator<Item = &B> {
        self.0.iter().filter_map(|part| match part {
            Part::Block(block) => Some(block),
            Part::Text(_) => None,
        })
    }

    /// Each string, and what `text_of` gives for each block.
    pub fn texts<'s>(
        &'s self,
        text_of: impl Fn(&'s B) -> Option<Cow<'s, str>>,
    ) -> impl Iterator<Item = Cow<'s, str>> {
        self.0.iter().filter_map(move |part| match part {
            Part::Text(text) => Some(Cow::Borrowed(&**text)),
            Part::Block(block) => text_of(block),
        })
    }

    /// The same as one text, with each part on a line of its own.
    pub fn joined<'s>(&'s self, text_of: impl Fn(&'s B) -> Option<Cow<'s, str>>) -> String {
        crate::base::text::join_lines(self.texts(text_of))
    }
}

impl<'de: 'a, 'a, B: Deserialize<'de>> Deserialize<'de> for Content<'a, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parts = match Shape::<B, ListItem<B>>::read(deserializer)? {
            Shape::One(part) => vec![part],
            Shape::List(items) => items.into_iter().filter_map(|item| item.0).collect(),
            Shape::Other => Vec::new(),
        };
        Ok(Self(parts))
    }
}

/// An item of a content list. One that is neither a string nor a block is nothing.
struct ListItem<'a, B>(Option<Part<'a, B>>);

impl<'de: 'a, 'a, B: Deserialize<'de>> Deserialize<'de> for ListItem<'a, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Shape::<B, IgnoredAny>::read(deserializer)? {
            Shape::One(part) => Ok(Self(Some(part))),
            _ => Ok(Self(None)),
        }
    }
}

/// Any JSON value: an object is read as `B`, and the items of a list as `I`.
enum Shape<'a, B, I> {
    One(Part<'a, B>),
    List(Vec<I>),
    Other,
}

impl<'de, B: Deserialize<'de>, I: Deserialize<'de>> Shape<'de, B, I> {
    fn read<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor(PhantomData))
    }
}

struct ShapeVisitor<B, I>(PhantomData<(B, I)>);

impl<'de, B: Deserialize<'de>, I: Deserialize<'de>> Visitor<'de> for ShapeVisitor<B, I> {
    type Value = Shape<'de, B, I>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Shape::Other)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self::Value, E> {
        Ok(Shape::Other)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self::Value, E> {
        Ok(Shape::Other)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self::Value, E> {
        Ok(Shape::Other)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self::Value, E> {
        Ok(Shape::Other)
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Shape::One(Part::Text(text.into())))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Shape::One(Part::Text(text.to_owned().into())))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        let block = B::deserialize(MapAccessDeserializer::new(map))?;
        Ok(Shape::One(Part::Block(block)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element()? {
            items.push(item);
        }
        Ok(Shape::List(items))
    }
}
