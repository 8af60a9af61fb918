//! Hashes, keys and signatures as hex digits.

use crate::ParseError;

/// Reads exactly `N` bytes of hex. The error does not repeat the text, which may be secret.
pub(crate) fn unhex<const N: usize>(digits: &str, what: &str) -> Result<[u8; N], ParseError> {
    if let Some(at) = digits.chars().position(|c| !c.is_ascii_hexdigit()) {
        return Err(ParseError::new(format!("character {} of the {what} is not a hex digit", at + 1)));
    }
    let mut bytes = [0; N];
    hex::decode_to_slice(digits, &mut bytes).map_err(|_| {
        let (wanted, found) = (N * 2, digits.len());
        let why = if found < wanted { "; a shortened one could match something else" } else { "" };
        ParseError::new(format!("a {what} has {wanted} hex digits and this has {found}{why}"))
    })?;
    Ok(bytes)
}

/// Gives a byte string hex `Display` and `Debug`, and serde through `Display` and `FromStr`.
macro_rules! hex_form {
    ($name:ident) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&hex::encode(self.0))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({self})", stringify!($name))
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use hex_form;
