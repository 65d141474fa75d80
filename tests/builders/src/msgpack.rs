//! A MessagePack writer.

/// A MessagePack value.
#[derive(Clone, Debug)]
pub enum Value {
    /// True or false.
    Bool(bool),
    /// An unsigned integer.
    Uint(u64),
    /// A string.
    Str(String),
    /// An array.
    Array(Vec<Value>),
    /// A map, in this order.
    Map(Vec<(Value, Value)>),
    /// Bytes that are written as they are.
    Raw(Vec<u8>),
}

impl Value {
    /// Binary data.
    pub fn bin(bytes: &[u8]) -> Self {
        let length = u32::try_from(bytes.len()).unwrap().to_be_bytes();
        Self::Raw([&[0xc6][..], &length, bytes].concat())
    }

    /// A map with string keys.
    pub fn map<'a>(pairs: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::Map(
            pairs
                .into_iter()
                .map(|(key, value)| (key.into(), value))
                .collect(),
        )
    }

    /// An array.
    pub fn array(values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::Array(values.into_iter().map(Into::into).collect())
    }

    /// Its encoding.
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write(&mut out);
        out
    }

    fn write(&self, out: &mut Vec<u8>) {
        // The short form if the number is below `short_limit`, else the 32-bit one.
        let mut head = |number: usize, short: u8, short_limit: usize, long: u8| {
            if number < short_limit {
                out.push(short + number as u8);
            } else {
                out.push(long);
                out.extend((number as u32).to_be_bytes());
            }
        };
        match self {
            Self::Bool(value) => out.push(0xc2 + u8::from(*value)),
            Self::Uint(value @ ..=0xffff_ffff) => head(*value as usize, 0, 128, 0xce),
            Self::Uint(value) => out.extend([0xcf].into_iter().chain(value.to_be_bytes())),
            Self::Str(text) => {
                head(text.len(), 0xa0, 32, 0xdb);
                out.extend(text.as_bytes());
            }
            Self::Array(values) => {
                head(values.len(), 0x90, 16, 0xdd);
                values.iter().for_each(|value| value.write(out));
            }
            Self::Map(pairs) => {
                head(pairs.len(), 0x80, 16, 0xdf);
                for (key, value) in pairs {
                    key.write(out);
                    value.write(out);
                }
            }
            Self::Raw(bytes) => out.extend(bytes),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Str(text.to_owned())
    }
}

impl From<u32> for Value {
    fn from(number: u32) -> Self {
        Self::Uint(number.into())
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}
