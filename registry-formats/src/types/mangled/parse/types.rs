//! The productions of types.

use registry_model::types::{CType, Opaque, Scalar};

use super::{Id, Node, Parser};

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Option<Id> {
        if let Some(builtin) = self.builtin() {
            return Some(self.add(Node::Builtin(builtin), false));
        }
        let id = if self.rest.starts_with('S') && !self.rest.starts_with("St") {
            let known = self.substitution()?;
            if !self.rest.starts_with('I') {
                return Some(known);
            }
            self.instance(known)?
        } else {
            self.nest(Self::compound_type)?
        };
        self.substitutions.push(id);
        Some(id)
    }

    fn compound_type(&mut self) -> Option<Id> {
        let (node, inner) = match self.rest.as_bytes() {
            [b'r' | b'V' | b'K', ..] | [b'U', b'0'..=b'9', ..] => {
                while self.eat("U") {
                    let _address_space = self.source_name()?;
                }
                let [_, _, is_const] = ["r", "V", "K"].map(|qualifier| self.eat(qualifier));
                let inner = self.ty()?;
                (Node::Qualified { is_const, inner }, inner)
            }
            [b'P' | b'R' | b'O', ..] => {
                self.rest = &self.rest[1..];
                self.ty().map(|inner| (Node::Pointer(inner), inner))?
            }
            [b'A', b'_' | b'T' | b'a'..=b'z', ..] | [b'D', b'v', b'_', ..] => {
                return self.array_of_unknown_length();
            }
            [b'A', ..] | [b'D', b'v', ..] => {
                let is_vector = !self.eat("A") && self.eat("Dv");
                let length = u32::try_from(self.number()?).ok()?;
                self.expect("_")?;
                let inner = self.ty()?;
                let stored = if is_vector {
                    length.checked_next_power_of_two()?
                } else {
                    length
                };
                (Node::Array(inner, stored), inner)
            }
            [b'D', b'p', ..] => {
                self.rest = &self.rest[2..];
                self.ty().map(|inner| (Node::Expansion(inner), inner))?
            }
            [b'D', b't' | b'T', ..] => return self.decltype(),
            // A complex number is stored as two of its parts.
            [b'C', ..] => {
                self.eat("C");
                self.ty().map(|inner| (Node::Array(inner, 2), inner))?
            }
            // A pointer to a member: its class, and its type.
            [b'M', ..] => {
                self.eat("M");
                self.ty()?;
                self.ty()?;
                return Some(self.add(Node::Other, true));
            }
            // One of the compiler's own traits, such as `__decay(T)`.
            [b'u', ..] => {
                self.eat("u");
                self.source_name()?;
                let name = self.add(Node::Other, true);
                return self.instance(name);
            }
            [b'F', ..] | [b'D', b'o', b'F', ..] => {
                let _is_noexcept = self.eat("Do");
                self.rest = &self.rest[1..];
                let types = self.until_end(Self::ty)?;
                return Some(self.add(Node::Other, types.iter().any(|&ty| self.dependent[ty])));
            }
            [b'T', ..] => {
                let parameter = self.template_parameter()?;
                if !self.rest.starts_with('I') {
                    return Some(parameter);
                }
                self.substitutions.push(parameter);
                return self.instance(parameter);
            }
            [b'N' | b'Z' | b'S' | b'0'..=b'9', ..] => return self.name(),
            _ => return None,
        };
        Some(self.add(node, self.dependent[inner]))
    }

    /// An array or a vector whose length is left out, or is an expression.
    fn array_of_unknown_length(&mut self) -> Option<Id> {
        _ = self.eat("A") || self.eat("Dv_");
        if !self.rest.starts_with('_') {
            self.expression()?;
        }
        self.expect("_")?;
        self.ty()?;
        Some(self.add(Node::Other, true))
    }

    pub(super) fn decltype(&mut self) -> Option<Id> {
        if !self.eat("Dt") && !self.eat("DT") {
            return None;
        }
        self.expression()?;
        self.expect("E")?;
        Some(self.add(Node::Other, true))
    }

    fn builtin(&mut self) -> Option<CType> {
        let length = match self.rest.as_bytes() {
            [b'D', b'F', ..] => 5,
            [b'D', ..] => 2,
            _ => 1,
        };
        let (code, rest) = self.rest.split_at_checked(length)?;
        let ty = match code {
            "v" => CType::Void,
            "b" => CType::Scalar(Scalar::Bool),
            "c" => CType::Char,
            "a" => CType::Scalar(Scalar::I8),
            "h" | "Du" => CType::Scalar(Scalar::U8),
            "s" => CType::Scalar(Scalar::I16),
            "t" | "Ds" => CType::Scalar(Scalar::U16),
            "i" => CType::Scalar(Scalar::I32),
            "j" | "Di" => CType::Scalar(Scalar::U32),
            "l" => CType::Long { signed: true },
            "m" => CType::Long { signed: false },
            "x" => CType::Scalar(Scalar::I64),
            "y" => CType::Scalar(Scalar::U64),
            "n" | "o" => CType::Opaque(Opaque::Other, 16),
            "f" => CType::Scalar(Scalar::F32),
            "d" => CType::Scalar(Scalar::F64),
            "Dh" | "DF16_" => CType::Half,
            "DF16b" => CType::BrainFloat,
            "e" | "g" | "w" | "Dn" => CType::Unknown,
            // `auto`, `decltype(auto)` and `...`
            "Da" | "Dc" | "z" => CType::Unknown,
            _ => return None,
        };
        self.rest = rest;
        Some(ty)
    }
}
