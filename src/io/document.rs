//! A file that is one JSON object with one long list in it, read as far as it is whole.
//!
//! A client writes such a file anew each time, so a crash can cut it anywhere. The start of a
//! whole file reads in the same way.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::json::Json;
use crate::base::warning::{Code, Warnings};

#[derive(Default)]
pub struct Document<'a> {
    /// All but the list.
    members: Vec<(String, Json<'a>)>,
    pub items: Vec<Json<'a>>,
    pub is_torn: bool,
}

impl<'a> Document<'a> {
    /// `list` is the name of the member that holds the list.
    pub fn read(text: &'a str, list: &str) -> Self {
        let mut document = Self::default();
        let mut json = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
        let read = json.deserialize_map(ObjectReader {
            document: &mut document,
            list,
        });
        document.is_torn = read.is_err();
        document
    }

    pub fn get(&self, name: &str) -> Json<'a> {
        let member = self.members.iter().rfind(|(own, _)| own == name);
        member.map(|(_, value)| *value).unwrap_or_default()
    }

    pub fn report_damage(&self, warnings: &mut Warnings) {
        if self.is_torn {
            warnings.add(
                Code::MalformedRecordsSkipped,
                "The file breaks off or is damaged. What comes after that is lost.",
            );
        }
    }
}

/// It fills in the document as it goes, so that an error loses only what follows.
struct ObjectReader<'r, 'a> {
    document: &'r mut Document<'a>,
    list: &'r str,
}

impl<'a> Visitor<'a> for ObjectReader<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(name) = map.next_key::<String>()? {
            if name == self.list {
                map.next_value_seed(ListReader(&mut self.document.items))?;
            } else {
                self.document.members.push((name, map.next_value()?));
            }
        }
        Ok(())
    }
}

struct ListReader<'r, 'a>(&'r mut Vec<Json<'a>>);

impl<'a> DeserializeSeed<'a> for ListReader<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'a> Visitor<'a> for ListReader<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut seq: A) -> Result<(), A::Error> {
        while let Some(item) = seq.next_element()? {
            self.0.push(item);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_whole_is_kept() {
        for (text, id, items, is_torn) in [
            (r#"{"list": [{}, {}], "id": "a"}"#, "a", 2, false),
            (r#"{"id": "a", "list": [{}, {"te"#, "a", 1, true),
            (r#"{"list": [{}], "id": "a"#, "", 1, true),
            ("[{}]", "", 0, true),
        ] {
            let document = Document::read(text, "list");
            assert_eq!(document.get("id").str(), id);
            assert_eq!((document.items.len(), document.is_torn), (items, is_torn));
        }
    }
}
