//! A decoded message, whatever its encoding was.

use std::borrow::Cow;

use base64::Engine;
use hyperframes_model::{Delta, Time};
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor, ReflectMessage};

use super::arrays::Array;
use super::records::Schema;
use super::ros::Types;

pub(super) const MAX_DEPTH: usize = 32;
/// A longer list is a scan, a cloud or a map, and no set of channels.
pub(super) const LONGEST_LIST: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value<'a> {
    Whole(i64),
    Number(f64),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
    List(Vec<Self>),
    LongList(Box<Array<'a>>),
    Fields(Vec<(Cow<'a, str>, Self)>),
    Absent,
}

impl Value<'_> {
    pub fn get(&self, name: &str) -> &Self {
        let Self::Fields(fields) = self else { return &Value::Absent };
        fields.iter().find(|(own, _)| own == name).map_or(&Value::Absent, |(_, value)| value)
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn whole<T: TryFrom<i64>>(&self) -> Option<T> {
        if let Self::Whole(whole) = self { T::try_from(*whole).ok() } else { None }
    }

    /// A text counts too, as JSON holds bytes in Base64.
    pub fn bytes(&self) -> Option<Cow<'_, [u8]>> {
        match self {
            Self::Bytes(bytes) => Some(Cow::Borrowed(bytes)),
            Self::Text(text) => base64::engine::general_purpose::STANDARD.decode(text.as_bytes()).ok().map(Cow::Owned),
            _ => None,
        }
    }

    pub fn time(&self) -> Option<Time> {
        let first = |names: &[&str]| names.iter().find_map(|name| self.get(name).whole::<i64>());
        Some(
            Time::ZERO
                + Delta::seconds(first(&["sec", "secs", "seconds"])?)
                + Delta::nanos(first(&["nanosec", "nsec", "nsecs", "nanos"])?),
        )
    }

    /// When it was measured, if it says.
    pub fn stamp(&self) -> Option<Time> {
        let of_transforms = || if let Self::List(all) = self.get("transforms") { all.first()?.stamp() } else { None };
        [self.get("header").get("stamp"), self.get("timestamp"), self.get("stamp")]
            .into_iter()
            .find_map(Self::time)
            .or_else(of_transforms)
    }

    fn list(values: impl ExactSizeIterator<Item = Self>) -> Self {
        if values.len() > LONGEST_LIST {
            Self::long_list(values.map(Some)).unwrap_or(Self::Absent)
        } else {
            Self::List(values.collect())
        }
    }

    pub fn long_list(items: impl Iterator<Item = Option<Self>>) -> Option<Self> {
        Array::of_items(items).map(|array| Self::LongList(Box::new(array)))
    }

    /// The recursion needs no limit, as the JSON parser has one.
    fn of_json(json: serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::Absent,
            Json::Bool(is_true) => Self::Whole(is_true.into()),
            Json::Number(number) => {
                number.as_i64().map_or_else(|| Self::Number(number.as_f64().unwrap_or(f64::NAN)), Self::Whole)
            }
            Json::String(text) => Self::Text(text.into()),
            Json::Array(all) => Self::list(all.into_iter().map(Self::of_json)),
            Json::Object(fields) => {
                Self::Fields(fields.into_iter().map(|(name, value)| (name.into(), Self::of_json(value))).collect())
            }
        }
    }

    /// A number that is left out is zero, but a message that is left out is absent.
    fn of_message(message: &DynamicMessage) -> Self {
        let descriptor = message.descriptor();
        let fields = descriptor.fields().filter(|field| !field.supports_presence() || message.has_field(field));
        Self::Fields(
            fields
                .map(|field| (field.name().to_owned().into(), Self::of_protobuf(&message.get_field(&field))))
                .collect(),
        )
    }

    fn of_protobuf(value: &prost_reflect::Value) -> Self {
        use prost_reflect::Value as Proto;
        match value {
            Proto::Bool(is_true) => Self::Whole((*is_true).into()),
            Proto::I32(whole) | Proto::EnumNumber(whole) => Self::Whole((*whole).into()),
            Proto::U32(whole) => Self::Whole((*whole).into()),
            Proto::I64(whole) => Self::Whole(*whole),
            Proto::U64(whole) => Self::of_u64(*whole),
            Proto::F32(number) => Self::Number((*number).into()),
            Proto::F64(number) => Self::Number(*number),
            Proto::String(text) => Self::Text(text.clone().into()),
            Proto::Bytes(bytes) => Self::Bytes(bytes.to_vec().into()),
            Proto::Message(message) => Self::of_message(message),
            Proto::List(all) => Self::list(all.iter().map(Self::of_protobuf)),
            Proto::Map(_) => Self::long_list(std::iter::empty()).unwrap_or(Self::Absent),
        }
    }

    pub fn of_u64(whole: u64) -> Self {
        i64::try_from(whole).map_or(Self::Number(whole as f64), Self::Whole)
    }
}

#[derive(Debug)]
pub(super) enum Decoder {
    Ros(Types),
    Protobuf(MessageDescriptor),
    Json,
}

impl Decoder {
    /// `Err` says why its messages cannot be decoded.
    pub fn new(encoding: &str, schema: &Schema) -> Result<Self, String> {
        match (encoding, &*schema.encoding) {
            ("json", _) => Ok(Self::Json),
            ("cdr", "ros2msg") | ("ros1", "ros1msg") => {
                Types::parse(&schema.name, &String::from_utf8_lossy(&schema.data), encoding == "cdr").map(Self::Ros)
            }
            ("cdr", "ros2idl" | "omgidl") => {
                let text = super::idl::to_msg(&schema.name, &String::from_utf8_lossy(&schema.data));
                let text = text.ok_or("its IDL has unions, maps or lists of lists, or does not define it")?;
                Types::parse(&schema.name.replace("::", "/"), &text, true).map(Self::Ros)
            }
            ("protobuf", "protobuf") => {
                let pool = crate::job::catch_panic(|| DescriptorPool::decode(&schema.data[..]).ok()).ok().flatten();
                pool.and_then(|pool| pool.get_message_by_name(&schema.name))
                    .map(Self::Protobuf)
                    .ok_or_else(|| format!("its schema does not describe {:.80}", schema.name))
            }
            (_, "") if schema.name.is_empty() => Err("it has no schema".to_owned()),
            (_, "") => Err(format!("the bag does not define {:.80}", schema.name)),
            (_, other) => Err(format!("{encoding:.20} messages with {other:.20} schemas are not read")),
        }
    }

    pub fn decode<'a>(&'a self, data: &'a [u8]) -> Option<Value<'a>> {
        match self {
            Self::Ros(types) => types.decode(data),
            Self::Protobuf(descriptor) => {
                DynamicMessage::decode(descriptor.clone(), data).ok().map(|message| Value::of_message(&message))
            }
            Self::Json => serde_json::from_slice(data).ok().map(Value::of_json),
        }
    }
}
