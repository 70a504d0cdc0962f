//! Reading columns of a table.

use std::{io::Cursor, sync::Arc};

use js_sys::{Array, Float64Array, Promise};
use warpweft_io::table::{self, DateOrder, DecimalMark};
use warpweft_runtime::js::object;
use warpweft_web::{
    argument::{Bytes, Options, argument},
    failure::{Failure, Result, pause, promise},
};
use wasm_bindgen::prelude::*;

use crate::device::Device;

#[wasm_bindgen]
pub struct Table {
    bytes: Arc<[u8]>,
    options: table::Options,
    columns: Vec<String>,
}

#[wasm_bindgen]
impl Device {
    #[wasm_bindgen(js_name = openTable)]
    pub fn open_table(&self, bytes: JsValue, options: JsValue) -> Result<Table> {
        let bytes: Arc<[u8]> = argument::<Bytes>("openTable", "bytes", &bytes)?.0.into();
        let options = Options::read("openTable", &options, |it| {
            let delimiter = |text: String| match text.as_bytes() {
                &[byte] => Ok(byte),
                _ => {
                    Err(Failure::new(format!("openTable: a delimiter is one ASCII character, not {text:?}")))
                }
            };
            let marks = [("point", DecimalMark::Point), ("comma", DecimalMark::Comma)];
            let orders = [("day-first", DateOrder::DayFirst), ("month-first", DateOrder::MonthFirst)];
            Ok(table::Options::new()
                .delimiter(it.get("delimiter")?.map(delimiter).transpose()?)
                .decimal(it.choice("decimal", &marks)?)
                .dates(it.choice("dates", &orders)?)
                .header(it.get::<u64>("header")?)
                .names(it.get::<Vec<String>>("names")?.unwrap_or_default())
                .encoding(it.get::<String>("encoding")?.as_deref())
                .missing(it.get::<Vec<String>>("missing")?.unwrap_or_default()))
        })?;
        let columns = table::Table::from_reader(Cursor::new(bytes.clone()), &options)?.columns().to_vec();
        Ok(Table { bytes, options, columns })
    }
}

#[wasm_bindgen]
impl Table {
    #[wasm_bindgen(getter)]
    pub fn columns(&self) -> Vec<String> {
        self.columns.clone()
    }

    #[wasm_bindgen(js_name = hasDates)]
    pub fn has_dates(&self, name: JsValue) -> Result<bool> {
        let name: String = argument("hasDates", "name", &name)?;
        if !self.columns.contains(&name) {
            return Err(Failure::new(format!("hasDates: no column is called {name:?}")));
        }
        let table = table::Table::from_reader(Cursor::new(self.bytes.clone()), &self.options)?;
        // An array's numbers cannot be read as text.
        let first = table.read(&[], &[&name]).ok().and_then(|mut batches| batches.next()?.ok());
        let mut cells = first.into_iter().flat_map(|batch| batch.texts).flatten();
        Ok(cells
            .find(|cell| cell.contains(|c: char| c.is_ascii_digit()))
            .is_some_and(|cell| table::looks_like_date(&cell)))
    }

    pub fn read(&self, names: JsValue) -> Promise {
        promise(|| {
            let names: Vec<String> = argument("read", "names", &names)?;
            let table = table::Table::from_reader(Cursor::new(self.bytes.clone()), &self.options)?;
            let batches = table.read(&names.iter().map(String::as_str).collect::<Vec<_>>(), &[])?;
            Ok(async move {
                let (mut columns, mut remarks) = (vec![Vec::new(); names.len()], Vec::new());
                for batch in batches {
                    let batch = batch?;
                    for (column, more) in columns.iter_mut().zip(batch.numbers) {
                        column.try_reserve(more.len())?;
                        column.extend(more);
                    }
                    remarks.extend(batch.remarks.iter().map(ToString::to_string));
                    pause().await;
                }
                let values: Array =
                    columns.into_iter().map(|column| Float64Array::from(&column[..])).collect();
                Ok(object([("values", values.into()), ("remarks", remarks.into())]))
            })
        })
    }
}
