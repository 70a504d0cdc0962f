//! Checking what JavaScript passes in. wasm-bindgen's own conversions take -1, 1.5 or "two" for a size without a word.

use js_sys::{Array, ArrayBuffer, Object, Uint8Array};
use warpweft_runtime::js::get;
use wasm_bindgen::{JsCast, JsValue};

use crate::failure::{Failure, Result};

/// A type that an argument or an option may have.
pub trait Argument: Sized {
    /// What to call it in an error.
    fn expected() -> String;

    /// `value`, if it is one.
    fn read(value: &JsValue) -> Option<Self>;
}

/// Implements [`Argument`] from a description and a way to read a value.
#[macro_export]
macro_rules! arguments {
    ($($type:ty: $expected:expr, |$value:ident| $read:expr;)*) => {$(
        impl $crate::argument::Argument for $type {
            fn expected() -> String {
                $expected.into()
            }

            fn read($value: &wasm_bindgen::JsValue) -> Option<Self> {
                $read
            }
        }
    )*};
}

fn whole<T: TryFrom<i64>>(value: &JsValue) -> Option<T> {
    let number = value.as_f64().filter(|_| js_sys::Number::is_safe_integer(value))?;
    T::try_from(number as i64).ok()
}

/// A copy of the bytes of an `ArrayBuffer` or a `Uint8Array`.
pub struct Bytes(pub Vec<u8>);

arguments! {
    bool: "true or false", |value| value.as_bool();
    f64: "a number", |value| value.as_f64();
    isize: "a whole number", |value| whole(value);
    u32: "a whole number from 0 to 2^32 - 1", |value| whole(value);
    u64: "a whole number from 0", |value| whole(value);
    usize: "a whole number from 0 to 2^32 - 1", |value| whole(value);
    String: "a string", |value| value.as_string();
    js_sys::Function: "a function", |value| value.dyn_ref().cloned();
    JsValue: "given", |value| (!value.is_undefined()).then(|| value.clone());
    Bytes: "an ArrayBuffer or a Uint8Array", |value| match value.dyn_ref::<Uint8Array>() {
        Some(bytes) => Some(Self(bytes.to_vec())),
        None => value.is_instance_of::<ArrayBuffer>().then(|| Self(Uint8Array::new(value).to_vec())),
    };
}

impl<T: Argument> Argument for Option<T> {
    fn expected() -> String {
        T::expected()
    }

    fn read(value: &JsValue) -> Option<Self> {
        if value.is_undefined() || value.is_null() { Some(None) } else { T::read(value).map(Some) }
    }
}

impl<T: Argument> Argument for Vec<T> {
    fn expected() -> String {
        format!("an array in which each is {}", T::expected())
    }

    fn read(value: &JsValue) -> Option<Self> {
        value.dyn_ref::<Array>()?.iter().map(|item| T::read(&item)).collect()
    }
}

impl<T: Argument, const N: usize> Argument for [T; N] {
    fn expected() -> String {
        format!("an array of {N}, in which each is {}", T::expected())
    }

    fn read(value: &JsValue) -> Option<Self> {
        Vec::read(value)?.try_into().ok()
    }
}

/// A few words for `value`, however large it is.
fn describe(value: &JsValue) -> String {
    const SHOWN: u32 = 6;
    let brief = |value: &JsValue| match (value.as_string(), value.as_f64(), value.as_bool()) {
        (Some(text), ..) => format!("{:?}", text.chars().take(40).collect::<String>()),
        (_, Some(number), _) => number.to_string(),
        (.., Some(truth)) => truth.to_string(),
        _ if value.is_null() => "null".into(),
        _ if !value.is_object() => value.js_typeof().as_string().unwrap_or_default(),
        _ => format!("[{}]", get(value, "constructor.name").as_string().unwrap_or("Object".into())),
    };
    let Some(array) = value.dyn_ref::<Array>() else { return brief(value) };
    let mut items: Vec<_> = array.slice(0, SHOWN).iter().map(|item| brief(&item)).collect();
    items.extend((array.length() > SHOWN).then(|| "...".into()));
    format!("[{}]", items.join(", "))
}

/// The argument `name` of `op`.
///
/// # Errors
/// If it is no `T`.
pub fn argument<T: Argument>(op: &str, name: &str, value: &JsValue) -> Result<T> {
    T::read(value).ok_or_else(|| {
        Failure::new(format!("{op}: `{name}` must be {}, not {}", T::expected(), describe(value)))
    })
}

/// What `value` names among `choices`, unless it is left out.
///
/// # Errors
/// If it is none of them.
pub fn choice<T: Clone>(op: &str, name: &str, value: &JsValue, choices: &[(&str, T)]) -> Result<Option<T>> {
    let Some(text) = argument::<Option<String>>(op, name, value)? else { return Ok(None) };
    match choices.iter().find(|(theirs, _)| *theirs == text) {
        Some((_, chosen)) => Ok(Some(chosen.clone())),
        None => {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            Err(Failure::new(format!(
                "{op}: `{name}` must be one of {}, not {}",
                names.join(", "),
                describe(value)
            )))
        }
    }
}

/// An object's own keys and their values. One that is left out has none.
///
/// # Errors
/// If it is anything but a plain object.
pub fn entries(op: &str, name: &str, value: &JsValue) -> Result<Vec<(String, JsValue)>> {
    if value.is_undefined() {
        return Ok(Vec::new());
    }
    if !value.is_object() || Array::is_array(value) || ArrayBuffer::is_view(value) {
        return Err(Failure::new(format!("{op}: `{name}` must be an object, not {}", describe(value))));
    }
    let pairs = Object::entries(value.unchecked_ref()).into_iter().map(JsValue::unchecked_into::<Array>);
    Ok(pairs.map(|pair| (pair.get(0).as_string().unwrap_or_default(), pair.get(1))).collect())
}

/// An object of options, in which a key that nothing asks for is an error.
pub struct Options {
    op: &'static str,
    given: Vec<(String, JsValue)>,
    asked: Vec<&'static str>,
}

impl Options {
    /// Has `read` take the options of `op` that it knows.
    ///
    /// # Errors
    /// That of `read`; or if `value` is no object, or has another key.
    pub fn read<T>(
        op: &'static str,
        value: &JsValue,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut options = Self { op, given: entries(op, "options", value)?, asked: Vec::new() };
        let found = read(&mut options)?;
        match options
            .given
            .iter()
            .find(|(key, value)| !value.is_undefined() && !options.asked.contains(&&**key))
        {
            Some((key, _)) => Err(Failure::new(format!(
                "{op}: there is no option `{key}`; there are {}",
                options.asked.join(", ")
            ))),
            None => Ok(found),
        }
    }

    /// The option `name`, unchecked.
    pub fn raw(&mut self, name: &'static str) -> JsValue {
        if !self.asked.contains(&name) {
            self.asked.push(name);
        }
        self.given.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone()).unwrap_or_default()
    }

    /// The option `name`, which may be left out.
    ///
    /// # Errors
    /// As [`argument`].
    pub fn get<T: Argument>(&mut self, name: &'static str) -> Result<Option<T>> {
        self.need(name)
    }

    /// The option `name`.
    ///
    /// # Errors
    /// As [`argument`].
    pub fn need<T: Argument>(&mut self, name: &'static str) -> Result<T> {
        argument(self.op, name, &self.raw(name))
    }

    /// `builder` after `set` has given it the option `name`, if there is one.
    ///
    /// # Errors
    /// As [`argument`].
    pub fn apply<B, T: Argument>(
        &mut self,
        builder: B,
        name: &'static str,
        set: impl FnOnce(B, T) -> B,
    ) -> Result<B> {
        Ok(match self.get(name)? {
            Some(value) => set(builder, value),
            None => builder,
        })
    }

    /// What the option `name` names among `choices`.
    ///
    /// # Errors
    /// As [`choice`].
    pub fn choice<T: Clone>(&mut self, name: &'static str, choices: &[(&str, T)]) -> Result<Option<T>> {
        choice(self.op, name, &self.raw(name), choices)
    }
}
