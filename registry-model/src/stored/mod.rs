//! Values as the lock, the record and the compiler cache keep them.
//!
//! This does serde's job, because serde would be the largest part of every user's cold build.

mod compact;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::{self, Display};

/// What TOML can hold, as far as it is used.
#[derive(Debug, Clone, PartialEq)]
pub enum Value<'a> {
    /// The value of a key that is not there. A table never holds it.
    Absent,
    /// `true` or `false`.
    Bool(bool),
    /// A whole number.
    Integer(i128),
    /// A string.
    Text(Cow<'a, str>),
    /// A list.
    List(Vec<Value<'a>>),
    /// A table.
    Table(Vec<(Cow<'a, str>, Value<'a>)>),
    /// Anything else, which only an unknown key may have.
    Other,
}

/// A type that can be stored. [`stored_table!`](crate::stored_table) implements it for a struct.
pub trait Stored: Sized {
    /// The value to store.
    fn store(&self) -> Value<'_>;

    /// Reads what [`Stored::store`] gave. An absent option, flag, list or map is an empty one.
    fn load(value: &Value<'_>) -> Result<Self, Mistake>;
}

/// A stored value that its type cannot have.
#[derive(Debug, PartialEq)]
pub struct Mistake {
    /// Such as `.objects[2].size`.
    path: String,
    cause: String,
}

impl Mistake {
    fn below(mut self, step: fmt::Arguments<'_>) -> Self {
        self.path.insert_str(0, &step.to_string());
        self
    }
}

impl Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}` {}",
            self.path.strip_prefix('.').unwrap_or(&self.path),
            self.cause
        )
    }
}

impl<'a> Value<'a> {
    /// A table of the `fields` that are not absent, and the `sparse` ones that are not empty.
    pub fn table(fields: Vec<(&'a str, Self)>, sparse: Vec<(&'a str, Self)>) -> Self {
        let mut table = Vec::with_capacity(fields.len() + sparse.len());
        for (key, value) in fields {
            if !matches!(value, Self::Absent) {
                table.push((Cow::Borrowed(key), value));
            }
        }
        for (key, value) in sparse {
            if !value.is_empty() {
                table.push((Cow::Borrowed(key), value));
            }
        }
        Self::Table(table)
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::List(items) => items.is_empty(),
            Self::Table(entries) => entries.is_empty(),
            other => matches!(other, Self::Absent | Self::Bool(false)),
        }
    }

    /// Loads the value at `key` of this table.
    pub fn field<T: Stored>(&self, key: &str) -> Result<T, Mistake> {
        T::load(self.get(key)?).map_err(|mistake| mistake.below(format_args!(".{key}")))
    }

    fn get(&self, wanted: &str) -> Result<&Self, Mistake> {
        let Self::Table(entries) = self else {
            return Err(self.is_not("a table"));
        };
        let mut rest = &entries[..];
        // A slice pattern costs no calls in an unoptimised build script; an iterator would.
        while let [(key, value), others @ ..] = rest {
            if **key == *wanted {
                return Ok(value);
            }
            rest = others;
        }
        Ok(&Value::Absent)
    }

    /// Loads this string with `parse`, whose error is the cause.
    pub fn parse<T>(&self, parse: fn(&str) -> Result<T, String>) -> Result<T, Mistake> {
        let Self::Text(text) = self else {
            return Err(self.is_not("a string"));
        };
        parse(text).map_err(|cause| self.is_not(&format!("valid: {cause}")))
    }

    fn is_not(&self, expected: &str) -> Mistake {
        let cause = match self {
            Self::Absent => "is missing".to_owned(),
            _ => format!("is not {expected}"),
        };
        Mistake {
            path: String::new(),
            cause,
        }
    }
}

/// Stores a struct as a table, in which unknown keys are ignored.
///
/// A field's key is its name, unless `= "key"` follows. A `sparse` field is left out when it is
/// empty or false. A `skipped` one is never stored, and loads as its default.
#[macro_export]
macro_rules! stored_table {
    ($type:ident { $($field:ident $(= $key:literal)?),* $(,)? }
        $(sparse { $($sparse:ident),* })? $(skipped { $($skipped:ident),* })?) => {
        impl $crate::stored::Stored for $type {
            fn store(&self) -> $crate::stored::Value<'_> {
                $crate::stored::Value::table(
                    vec![$(([$($key,)? stringify!($field)][0], self.$field.store())),*],
                    vec![$($((stringify!($sparse), self.$sparse.store())),*)?],
                )
            }

            fn load(value: &$crate::stored::Value<'_>) -> Result<Self, $crate::stored::Mistake> {
                Ok(Self {
                    $($field: value.field([$($key,)? stringify!($field)][0])?,)*
                    $($($sparse: value.field(stringify!($sparse))?,)*)?
                    $($($skipped: Default::default(),)*)?
                })
            }
        }
    };
}

/// Stores types as their `Display` and `FromStr` have them.
macro_rules! stored_as_text {
    ($($type:ty),*) => {$(
        impl $crate::stored::Stored for $type {
            fn store(&self) -> $crate::stored::Value<'_> {
                $crate::stored::Value::Text(self.to_string().into())
            }

            fn load(value: &$crate::stored::Value<'_>) -> Result<Self, $crate::stored::Mistake> {
                value.parse(str::parse)
            }
        }
    )*};
}
pub(crate) use stored_as_text;

macro_rules! stored_as_integer {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            fn store(&self) -> Value<'_> {
                Value::Integer(*self as i128)
            }

            fn load(value: &Value<'_>) -> Result<Self, Mistake> {
                const RANGE: [i128; 2] = [<$type>::MIN as i128, <$type>::MAX as i128];
                integer(value, RANGE).map(|number| number as Self)
            }
        }
    )*};
}
stored_as_integer!(u8, u32, u64, usize, i64);

fn integer(value: &Value<'_>, [least, most]: [i128; 2]) -> Result<i128, Mistake> {
    match *value {
        Value::Integer(number) if least <= number && number <= most => Ok(number),
        _ => Err(value.is_not(&format!("a whole number from {least} to {most}"))),
    }
}

impl Stored for bool {
    fn store(&self) -> Value<'_> {
        Value::Bool(*self)
    }

    fn load(value: &Value<'_>) -> Result<Self, Mistake> {
        match *value {
            Value::Absent => Ok(false),
            Value::Bool(flag) => Ok(flag),
            _ => Err(value.is_not("`true` or `false`")),
        }
    }
}

impl Stored for String {
    fn store(&self) -> Value<'_> {
        Value::Text(Cow::Borrowed(self))
    }

    fn load(value: &Value<'_>) -> Result<Self, Mistake> {
        value.parse(|text| Ok(text.to_owned()))
    }
}

impl<T: Stored> Stored for Option<T> {
    fn store(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Absent, T::store)
    }

    fn load(value: &Value<'_>) -> Result<Self, Mistake> {
        if let Value::Absent = value {
            Ok(None)
        } else {
            Ok(Some(T::load(value)?))
        }
    }
}

// Plain loops from here on: each iterator adapter would be compiled again for every `T`.
impl<T: Stored> Stored for Vec<T> {
    fn store(&self) -> Value<'_> {
        let mut items = Vec::with_capacity(self.len());
        for item in self {
            items.push(item.store());
        }
        Value::List(items)
    }

    fn load(value: &Value<'_>) -> Result<Self, Mistake> {
        let items: &[Value<'_>] = match value {
            Value::Absent => &[],
            Value::List(items) => items,
            _ => return Err(value.is_not("a list")),
        };
        let mut list = Self::with_capacity(items.len());
        for item in items {
            match T::load(item) {
                Ok(item) => list.push(item),
                Err(mistake) => return Err(mistake.below(format_args!("[{}]", list.len()))),
            }
        }
        Ok(list)
    }
}

impl Stored for [u32; 3] {
    fn store(&self) -> Value<'_> {
        Value::List(self.iter().map(u32::store).collect())
    }

    fn load(value: &Value<'_>) -> Result<Self, Mistake> {
        Vec::load(value)?
            .try_into()
            .map_err(|_| value.is_not("a list of three numbers"))
    }
}

impl<T: Stored> Stored for BTreeMap<String, T> {
    fn store(&self) -> Value<'_> {
        let mut entries = Vec::with_capacity(self.len());
        for (key, value) in self {
            entries.push((Cow::Borrowed(key.as_str()), value.store()));
        }
        Value::Table(entries)
    }

    fn load(value: &Value<'_>) -> Result<Self, Mistake> {
        let entries: &[_] = match value {
            Value::Absent => &[],
            Value::Table(entries) => entries,
            _ => return Err(value.is_not("a table")),
        };
        let mut map = Self::new();
        for (key, value) in entries {
            match T::load(value) {
                Ok(value) => map.insert(key.to_string(), value),
                Err(mistake) => return Err(mistake.below(format_args!(".{key}"))),
            };
        }
        Ok(map)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq)]
    struct Shelf {
        max_size: u8,
        label: Option<String>,
        below: BTreeMap<String, Vec<Shelf>>,
    }
    stored_table!(Shelf { max_size = "max-size", label } sparse { below });

    fn load(text: &str) -> Result<Shelf, String> {
        Shelf::load(&Value::from_compact(text).unwrap()).map_err(|mistake| mistake.to_string())
    }

    #[test]
    fn what_is_empty_is_left_out_and_unknown_keys_are_ignored() {
        let shelf = Shelf {
            max_size: 7,
            label: None,
            below: BTreeMap::new(),
        };
        assert_eq!(shelf.store().to_compact(), "{8:max-size#7;}");
        assert_eq!(load("{5:later[t]8:max-size#7;}"), Ok(shelf));
    }

    #[test]
    fn a_mistake_has_its_path() {
        let below = |inner| load(&format!("{{8:max-size#1;5:below{{1:a[{inner}]}}}}")).unwrap_err();
        assert_eq!(
            below("{8:max-size#1;}{}"),
            "`below.a[1].max-size` is missing"
        );
        assert_eq!(below("t"), "`below.a[0]` is not a table");
        let too_large = "`below.a[0].max-size` is not a whole number from 0 to 255";
        assert_eq!(below("{8:max-size#256;}"), too_large);
    }
}
