//! Tensors to and from files of several named arrays.

#[cfg(not(target_family = "wasm"))]
use std::path::Path;
use std::{
    collections::BTreeMap,
    io::{Read, Seek, Write},
};

use warpweft_io::{self as io, Array};

use crate::{Device, Result, Tensor, files::import};

/// Defines the methods of one format, whose module in [`io`] has a `Reader`, `save` and `write`.
macro_rules! archives {
    ($($(#[$meta:meta])* $format:ident: $load:ident, $read:ident, $save:ident, $write:ident, $write_async:ident;)*) => {$(
        $(#[$meta])*
        ///
        /// Types are converted as by [`Tensor::from_array`]. To load only some of a file's tensors, open it with
        #[doc = concat!("[`io::", stringify!($format), "::Reader`].")]
        impl Tensor {
            /// Every tensor in the file at `path`, by name. On the way to a GPU the host holds one at a time.
            ///
            /// # Errors
            /// Where the file cannot be read or is damaged, and as [`Self::from_array`].
            #[cfg(not(target_family = "wasm"))]
            pub fn $load(path: impl AsRef<Path>, device: &Device) -> Result<BTreeMap<String, Self>> {
                let mut reader = io::$format::Reader::open(path)?;
                import_all(stringify!($load), reader.names().map(String::from).collect(), |name| reader.read(name), device)
            }

            /// Every tensor in the file that `reader` holds, by name.
            ///
            /// # Errors
            /// Where `reader` fails or its contents are damaged, and as [`Self::from_array`].
            pub fn $read(reader: impl Read + Seek, device: &Device) -> Result<BTreeMap<String, Self>> {
                let mut reader = io::$format::Reader::new(reader)?;
                import_all(stringify!($read), reader.names().map(String::from).collect(), |name| reader.read(name), device)
            }

            /// Saves `tensors`, such as `[("weight", &weight)]` or a reference to a map, at `path`. After an error,
            /// whatever was there is untouched.
            ///
            /// # Errors
            /// Where a name is repeated or reserved, the format lacks a dtype, the file cannot be written, and as
            /// [`Self::to_array`].
            #[cfg(not(target_family = "wasm"))]
            pub fn $save<'a>(
                path: impl AsRef<Path>,
                tensors: impl IntoIterator<Item = (impl AsRef<str>, &'a Self)>,
            ) -> Result<()> {
                Ok(io::$format::save(path, &borrowed(&export_all(tensors)?))?)
            }

            /// Writes `tensors` to `writer`, as one file.
            ///
            /// # Errors
            /// Where a name is repeated or reserved, the format lacks a dtype, `writer` fails, and as
            /// [`Self::to_array_async`].
            pub async fn $write_async<'a>(
                writer: impl Write,
                tensors: impl IntoIterator<Item = (impl AsRef<str>, &'a Self)>,
            ) -> Result<()> {
                let mut arrays = Vec::new();
                for (name, tensor) in tensors {
                    arrays.push((name, tensor.to_array_async().await?));
                }
                Ok(io::$format::write(writer, &borrowed(&arrays))?)
            }

            #[doc = concat!("The blocking form of [`Self::", stringify!($write_async), "`].")]
            ///
            /// # Errors
            /// As that has.
            #[cfg(not(target_family = "wasm"))]
            pub fn $write<'a>(
                writer: impl Write,
                tensors: impl IntoIterator<Item = (impl AsRef<str>, &'a Self)>,
            ) -> Result<()> {
                Ok(io::$format::write(writer, &borrowed(&export_all(tensors)?))?)
            }
        }
    )*};
}

archives! {
    /// Safetensors files.
    #[cfg(feature = "safetensors")]
    safetensors: load_safetensors, read_safetensors, save_safetensors, write_safetensors, write_safetensors_async;
    /// NumPy's `.npz` archives.
    #[cfg(feature = "npz")]
    npz: load_npz, read_npz, save_npz, write_npz, write_npz_async;
}

fn import_all(
    op: &'static str,
    names: Vec<String>,
    mut read: impl FnMut(&str) -> io::Result<Array>,
    device: &Device,
) -> Result<BTreeMap<String, Tensor>> {
    let load =
        |name: String| import(op, &format!("{name:?}"), read(&name)?, device).map(|tensor| (name, tensor));
    names.into_iter().map(load).collect()
}

#[cfg(not(target_family = "wasm"))]
fn export_all<'a, N>(tensors: impl IntoIterator<Item = (N, &'a Tensor)>) -> Result<Vec<(N, Array)>> {
    tensors.into_iter().map(|(name, tensor)| Ok((name, tensor.to_array()?))).collect()
}

fn borrowed(arrays: &[(impl AsRef<str>, Array)]) -> Vec<(&str, &Array)> {
    arrays.iter().map(|(name, array)| (name.as_ref(), array)).collect()
}
