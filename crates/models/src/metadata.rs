//! A GGUF file's metadata by type, with errors that name the key.

use std::{collections::BTreeMap, path::PathBuf};

use warpweft_io::gguf::Value;

use crate::{Error, Result};

pub(crate) struct Metadata {
    pub(crate) values: BTreeMap<String, Value>,
    pub(crate) path: PathBuf,
}

fn size(value: &Value) -> Option<usize> {
    if let Value::Integer(integer) = value { (*integer).try_into().ok() } else { None }
}

fn number(value: &Value) -> Option<f64> {
    if let Value::Float(number) = value { Some(*number) } else { size(value).map(|size| size as f64) }
}

fn text(value: &Value) -> Option<&str> {
    if let Value::Text(text) = value { Some(text) } else { None }
}

fn list<'a, T>(value: &'a Value, each: fn(&'a Value) -> Option<T>) -> Option<Vec<T>> {
    if let Value::Array(values) = value { values.iter().map(each).collect() } else { None }
}

impl Metadata {
    pub(crate) fn damaged(&self, reason: impl ToString) -> Error {
        Error::damaged(&self.path, reason)
    }

    pub(crate) fn unsupported(&self, what: impl Into<String>, supported: &'static str) -> Error {
        Error::unsupported(&self.path, what, supported)
    }

    fn get<'a, T>(
        &'a self,
        key: &str,
        kind: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        self.values
            .get(key)
            .map(|value| read(value).ok_or_else(|| self.damaged(format!("{key} is not {kind}"))))
            .transpose()
    }

    /// What one of the other methods finds at `key`, which must be there.
    pub(crate) fn required<'a, T>(
        &'a self,
        key: &str,
        get: impl FnOnce(&'a Self, &str) -> Result<Option<T>>,
    ) -> Result<T> {
        get(self, key)?.ok_or_else(|| self.damaged(format!("its metadata has no {key}")))
    }

    pub(crate) fn size(&self, key: &str) -> Result<Option<usize>> {
        self.get(key, "a whole number", size)
    }

    pub(crate) fn number(&self, key: &str) -> Result<Option<f64>> {
        self.get(key, "a number", number)
    }

    pub(crate) fn text(&self, key: &str) -> Result<Option<&str>> {
        self.get(key, "a string", text)
    }

    pub(crate) fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.get(key, "a bool", |value| if let Value::Bool(flag) = value { Some(*flag) } else { None })
    }

    pub(crate) fn sizes(&self, key: &str) -> Result<Option<Vec<usize>>> {
        self.get(key, "a list of whole numbers", |value| list(value, size))
    }

    pub(crate) fn numbers(&self, key: &str) -> Result<Option<Vec<f64>>> {
        self.get(key, "a list of numbers", |value| list(value, number))
    }

    pub(crate) fn texts(&self, key: &str) -> Result<Option<Vec<&str>>> {
        self.get(key, "a list of strings", |value| list(value, text))
    }

    /// The id and the text of the token with `role`, such as `bos`.
    pub(crate) fn token(&self, role: &str) -> Result<Option<(u32, &str)>> {
        let key = format!("tokenizer.ggml.{role}_token_id");
        let token = |value| {
            let (id, Value::Array(tokens)) = (size(value)?, self.values.get("tokenizer.ggml.tokens")?) else {
                return None;
            };
            Some((id as u32, text(tokens.get(id)?)?))
        };
        self.get(&key, "the number of a token", token)
    }
}
