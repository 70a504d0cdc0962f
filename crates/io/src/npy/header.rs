//! The header's text: `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
//!
//! Only structured types nest, and they are refused at their first bracket. So this parser, unlike one for
//! Python literals in general, never recurses or backtracks, whatever the file holds.

use super::invalid;
use crate::{ElementType, Error, Result};

const TYPE_CODES: [(ElementType, &str); 12] = [
    (ElementType::Bool, "b1"),
    (ElementType::U8, "u1"),
    (ElementType::I8, "i1"),
    (ElementType::U16, "u2"),
    (ElementType::I16, "i2"),
    (ElementType::U32, "u4"),
    (ElementType::I32, "i4"),
    (ElementType::U64, "u8"),
    (ElementType::I64, "i8"),
    (ElementType::F16, "f2"),
    (ElementType::F32, "f4"),
    (ElementType::F64, "f8"),
];

pub(crate) struct Header {
    pub(crate) element: ElementType,
    pub(crate) big_endian: bool,
    pub(crate) fortran_order: bool,
    pub(crate) shape: Vec<usize>,
}

/// The header of a little-endian array in C order, without padding.
pub(super) fn format(element: ElementType, shape: &[usize]) -> Result<String> {
    let (_, code) = TYPE_CODES.iter().find(|(known, _)| *known == element).ok_or_else(|| {
        Error::Unsupported(format!(".npy cannot hold {element}; convert to f32 or use safetensors"))
    })?;
    let order = if element.size() == 1 { '|' } else { '<' };
    let axes = shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
    let comma = if shape.len() == 1 { "," } else { "" };
    Ok(format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({axes}{comma}), }}"))
}

pub(super) fn parse(text: &str) -> Result<Header> {
    let mut parser = Parser { rest: text };
    let (mut descr, mut fortran_order, mut shape) = (None, None, None);
    parser.sequence("{", "}", |parser| {
        let key = parser.string()?;
        parser.expect(":")?;
        match key {
            "descr" if parser.eat("[") => {
                return Err(Error::Unsupported("structured arrays are not supported".into()));
            }
            "descr" => descr = Some(parser.string()?),
            "fortran_order" => fortran_order = Some(parser.boolean()?),
            "shape" => shape = Some(parser.shape()?),
            _ => return Err(invalid(format!("the header has an unknown key {:?}", excerpt(key)))),
        }
        Ok(())
    })?;
    if !parser.rest.trim().is_empty() {
        return Err(parser.unexpected("nothing more"));
    }

    let missing = |key| invalid(format!("the header has no '{key}'"));
    let descr = descr.ok_or_else(|| missing("descr"))?;
    Ok(Header {
        element: element_type(descr)?,
        big_endian: descr.starts_with('>'),
        fortran_order: fortran_order.ok_or_else(|| missing("fortran_order"))?,
        shape: shape.ok_or_else(|| missing("shape"))?,
    })
}

fn element_type(descr: &str) -> Result<ElementType> {
    let code = descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr);
    if let Some((element, _)) = TYPE_CODES.iter().find(|(_, known)| *known == code) {
        return Ok(*element);
    }
    let kind = match code.chars().next() {
        Some('O') => "object",
        Some('c') => "complex",
        Some('S' | 'U') => "string",
        Some('M') => "datetime",
        Some('m') => "timedelta",
        Some('V') => "void",
        Some('f') if matches!(code, "f12" | "f16") => "long double",
        _ => return Err(invalid(format!("unknown dtype {:?}", excerpt(descr)))),
    };
    Err(Error::Unsupported(format!("{kind} arrays (dtype {:?}) are not supported", excerpt(descr))))
}

fn excerpt(text: &str) -> String {
    text.trim().chars().take(24).collect()
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn unexpected(&self, wanted: &str) -> Error {
        invalid(format!("expected {wanted} in the header, found {:?}", excerpt(self.rest)))
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    /// Items between brackets, with commas between them and perhaps one after the last.
    fn sequence(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect(open)?;
        while !self.eat(close) {
            item(self)?;
            if !self.eat(",") {
                return self.expect(close);
            }
        }
        Ok(())
    }

    fn string(&mut self) -> Result<&'a str> {
        let quote = ["'", "\""].into_iter().find(|quote| self.eat(quote));
        let (string, rest) =
            quote.and_then(|quote| self.rest.split_once(quote)).ok_or_else(|| self.unexpected("a string"))?;
        self.rest = rest;
        Ok(string)
    }

    fn boolean(&mut self) -> Result<bool> {
        if self.eat("True") {
            Ok(true)
        } else if self.eat("False") {
            Ok(false)
        } else {
            Err(self.unexpected("True or False"))
        }
    }

    fn shape(&mut self) -> Result<Vec<usize>> {
        let mut shape = Vec::new();
        self.sequence("(", ")", |parser| {
            let rest = parser.rest.trim_start_matches(|c: char| c.is_ascii_digit());
            let digits = &parser.rest[..parser.rest.len() - rest.len()];
            if digits.is_empty() {
                return Err(parser.unexpected("an axis length"));
            }
            let too_large =
                |_| Error::Invalid(format!("the axis length {} is too large to address", excerpt(digits)));
            shape.push(digits.parse().map_err(too_large)?);
            // Python 2 wrote long integers as `3L`.
            parser.rest = rest.strip_prefix('L').unwrap_or(rest);
            Ok(())
        })?;
        Ok(shape)
    }
}
