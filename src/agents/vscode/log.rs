//! Replaying a log of changes to get the document that it stands for.

use serde::Deserialize;
use serde_json::Value;

use crate::base::error::Result;
use crate::base::warning::Code;
use crate::io::json::{Json, Members};
use crate::io::jsonl::JsonLines;
use crate::io::source::Source;
use crate::model::HistoryBuilder;

const LINES: JsonLines = JsonLines {
    record_keys: &["k", "v"],
};

/// The client's paths have at most six steps. A longer one would only deepen the tree.
const MAX_STEPS: usize = 16;

#[derive(Deserialize)]
struct Line<'a> {
    kind: u64,
    #[serde(default, rename = "k")]
    path: Vec<Value>,
    #[serde(default, borrow, rename = "v")]
    value: Json<'a>,
    /// The length that a list is cut to, before anything is added.
    #[serde(default, rename = "i")]
    length: Option<usize>,
}

enum Change {
    Set(Node),
    Append(Option<usize>, Vec<Node>),
    Unknown(u64),
}

fn parse(json: &str) -> serde_json::Result<(Vec<Value>, Change)> {
    let line: Line = serde_json::from_str(json)?;
    let change = match line.kind {
        // The first of these has no path, and so sets the whole document.
        0 | 1 => Change::Set(line.value.into()),
        2 => Change::Append(line.length, nodes_in(line.value)),
        3 => Change::Set(Node::default()),
        kind => Change::Unknown(kind),
    };
    Ok((line.path, change))
}

pub fn replay(source: &Source, history: &mut HistoryBuilder) -> Result<Node> {
    let mut document = Node::default();
    let mut misfits = 0;
    let apply = |(path, change): (Vec<Value>, Change)| match (change, document.at(&path)) {
        (Change::Unknown(kind), _) => history.skip_unknown(format!("kind {kind}")),
        (_, None) => misfits += 1,
        (Change::Set(value), Some(node)) => *node = value,
        (Change::Append(length, items), Some(node)) => {
            let list = node.items();
            list.truncate(length.unwrap_or(usize::MAX));
            list.extend(items);
        }
    };
    let damage = LINES.scan(source, |json, _| parse(json), apply)?;
    damage.report(&mut history.warnings);
    history.warnings.add_count(
        Code::MalformedRecordsSkipped,
        misfits,
        "Skipped {} change(s) to a part that the session does not have.",
    );
    Ok(document)
}

/// A JSON value, which is taken apart only as far as changes reach into it.
#[derive(Default)]
pub enum Node {
    #[default]
    Absent,
    Whole(String),
    List(Vec<Node>),
    Object(Vec<(String, Node)>),
}

impl From<Json<'_>> for Node {
    fn from(value: Json) -> Self {
        value
            .raw()
            .map_or(Self::Absent, |it| Self::Whole(it.into()))
    }
}

fn nodes_in(list: Json) -> Vec<Node> {
    list.items().into_iter().map(Node::from).collect()
}

impl Node {
    fn at(&mut self, path: &[Value]) -> Option<&mut Self> {
        if path.len() > MAX_STEPS {
            return None;
        }
        let mut node = self;
        for step in path {
            node = match step.as_str() {
                Some(name) => node.member(name),
                None => node.items().get_mut(step.as_u64()? as usize)?,
            };
        }
        Some(node)
    }

    /// The items of a list. Any other value becomes an empty one.
    pub fn items(&mut self) -> &mut Vec<Self> {
        if let Self::List(items) = self {
            return items;
        }
        let json = std::mem::take(self).into_json();
        let items: Vec<Json> = serde_json::from_str(&json).unwrap_or_default();
        *self = Self::List(items.into_iter().map(Self::from).collect());
        self.items()
    }

    /// A member of an object, which is added if it is not there.
    pub fn member(&mut self, name: &str) -> &mut Self {
        if let Self::Object(members) = self {
            let index = members.iter().position(|(own, _)| own == name);
            let index = index.unwrap_or_else(|| {
                members.push((name.into(), Self::Absent));
                members.len() - 1
            });
            return &mut members[index].1;
        }
        let json = std::mem::take(self).into_json();
        let members: Members = serde_json::from_str(&json).unwrap_or_default();
        let members = members.iter().map(|(name, it)| (name.into(), it.into()));
        *self = Self::Object(members.collect());
        self.member(name)
    }

    pub fn into_json(self) -> String {
        match self {
            Self::Absent => "null".into(),
            Self::Whole(json) => json,
            Self::List(items) => {
                let items: Vec<String> = items.into_iter().map(Self::into_json).collect();
                format!("[{}]", items.join(","))
            }
            Self::Object(members) => {
                let spelled = |(name, value): (String, Self)| {
                    format!("{}:{}", Value::from(name), value.into_json())
                };
                let members: Vec<String> = members.into_iter().map(spelled).collect();
                format!("{{{}}}", members.join(","))
            }
        }
    }
}
