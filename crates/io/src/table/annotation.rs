//! What an Arrow schema says of a column beyond how it is stored. Parquet files carry one in their metadata.

use arrow_schema::Field;

use super::Remark;

/// A remark if the stored values stand for something else, as the ordinals of pandas' periods do.
pub(super) fn extension(field: &Field, column: &str) -> Option<Remark> {
    let kind = field.extension_type_name().filter(|kind| !matches!(*kind, "arrow.bool8" | "arrow.json"))?;
    let message = format!("the column {column:?} is of the type {kind:?}, and is read as it is stored");
    Some(Remark::new(message, None))
}

/// The schema in a Parquet file's `ARROW:schema`, which is an IPC message in base64.
#[cfg(feature = "parquet")]
pub(super) fn embedded_schema(text: &str) -> Option<arrow_schema::Schema> {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut bytes = Vec::new();
    for group in text.trim_end_matches('=').as_bytes().chunks(4) {
        let join = |bits: u32, byte| Some(bits << 6 | DIGITS.iter().position(|digit| digit == byte)? as u32);
        let bits = group.iter().try_fold(0, join)? << (6 * (4 - group.len()));
        bytes.extend(&bits.to_be_bytes()[1..group.len()]);
    }
    super::format::decode("Parquet", || arrow_ipc::convert::try_schema_from_ipc_buffer(&bytes)).ok()
}

/// The field at `path`. Columns may share a name, so the one at `place` is tried first.
#[cfg(feature = "parquet")]
pub(super) fn field<'a>(
    fields: &'a arrow_schema::Fields,
    place: usize,
    path: &[String],
) -> Option<&'a Field> {
    let (name, rest) = path.split_first()?;
    let found = fields.get(place).into_iter().chain(fields).find(|field| field.name() == name)?;
    match found.data_type() {
        arrow_schema::DataType::Struct(inner) => field(inner, 0, rest),
        _ => rest.is_empty().then_some(found),
    }
}
