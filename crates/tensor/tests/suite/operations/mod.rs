//! Every operation's values and gradients against PyTorch's, on inputs that are not contiguous; and the manual's table
//! of dtypes, which is made from the same runs.

mod cases;
mod fixture;

use std::{
    collections::BTreeMap,
    fmt::Write,
    panic::{AssertUnwindSafe, catch_unwind},
};

use fixture::{CASES, Case};
use warpweft_tensor::{DType, Device, Error};

use crate::{
    Outcome,
    backends::{BASELINE, GPU},
    reference::Place,
};

on_every_backend!(values_and_gradients_are_pytorchs, the_table_of_dtypes_is_true);

const PAGE: &str = include_str!("../../../../../docs/dtypes.md");
const REFUSED: &str = "no";
const SAME: &str = "yes";

/// Checks each of `cases` with its turn, and then fails with the names of all that did.
fn for_each<'a>(cases: impl Iterator<Item = &'a Case>, check: impl Fn(usize, &Case) -> Outcome) -> Outcome {
    let fails = |&(turn, case): &(usize, &Case)| {
        catch_unwind(AssertUnwindSafe(|| check(turn, case).unwrap())).is_err()
    };
    let failed: Vec<_> = cases.enumerate().filter(fails).map(|(_, case)| case.name).collect();
    assert!(failed.is_empty(), "{failed:?}");
    Ok(())
}

fn values_and_gradients_are_pytorchs(device: &Device) -> Outcome {
    // The table has the others.
    for_each(CASES.iter().filter(|case| case.has_gradients() || case.is_variation()), |turn, case| {
        if device.as_gpu().is_some() {
            // The two profiles take the layouts by turns, since each layout is a shader to compile.
            let place = Place::SCATTERED[(turn + usize::from(*device == *GPU)) % 4];
            return case.check_gradients(DType::F32, place, device);
        }
        for place in Place::SCATTERED.into_iter().chain([Place::DENSE]) {
            case.check_gradients(DType::F32, place, device)?;
            case.check_gradients(DType::F64, place, device)?;
        }
        if !case.is_variation() {
            case.check_gradients(DType::F16, Place::STRIDED, device)?;
            case.check_gradients(DType::BF16, Place::STRIDED, device)?;
        }
        Ok(())
    })
}

/// Runs and checks `case`, and says how that went.
fn cell(case: &Case, dtype: DType, device: &Device) -> String {
    match case.check_values(dtype, Place::STRIDED, device) {
        Ok(result) if result == dtype => SAME.into(),
        Ok(result) => result.to_string(),
        Err(error @ Error::Invalid { .. }) if error.to_string().contains(&dtype.to_string()) => {
            REFUSED.into()
        }
        Err(error) => panic!("{} of {dtype} fails without naming the dtype: {error}", case.name),
    }
}

/// The table's columns for dtypes that every device has.
fn common_dtypes() -> impl Iterator<Item = DType> {
    DType::ALL.iter().copied().filter(|&dtype| dtype != DType::F64)
}

fn the_table_of_dtypes_is_true(device: &Device) -> Outcome {
    let rows = PAGE
        .lines()
        .filter(|line| line.starts_with("| `"))
        .map(|line| line.split('|').skip(1).map(str::trim).collect::<Vec<_>>());
    let rows: Vec<_> = rows.collect();
    for_each(CASES.iter().filter(|case| !case.is_variation()), |_, case| {
        let row = rows.iter().find(|row| row[0].contains(&format!("`{}`", case.name)));
        let row =
            row.unwrap_or_else(|| panic!("{} is not in the table; run `cargo xtask dtypes`", case.name));
        let doubles = if device.supports(DType::F64) {
            row[9 + usize::from(device.as_gpu().is_some())]
        } else {
            REFUSED
        };
        for (dtype, listed) in common_dtypes().zip(row[1..].iter().copied()).chain([(DType::F64, doubles)]) {
            assert_eq!(
                cell(case, dtype, device),
                listed,
                "{} of {dtype}; run `cargo xtask dtypes`",
                case.name
            );
        }
        Ok(())
    })
}

#[test]
#[ignore = "`cargo xtask dtypes` runs it, to write the manual's table"]
fn write_the_table() {
    assert!(
        GPU.supports(DType::F64) && !BASELINE.supports(DType::F64),
        "the table needs an adapter with f64"
    );
    let mut rows = BTreeMap::<_, (usize, Vec<_>)>::new();
    for (order, case) in CASES.iter().filter(|case| !case.is_variation()).enumerate() {
        let mut cells: Vec<_> = DType::ALL.iter().map(|&dtype| cell(case, dtype, &Device::cpu())).collect();
        cells
            .extend([cell(case, DType::F64, &GPU), if case.has_gradients() { SAME } else { REFUSED }.into()]);
        rows.entry(cells.join(" | ")).or_insert((order, Vec::new())).1.push(format!("`{}`", case.name));
    }
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by_key(|(_, (order, _))| *order);

    let columns: Vec<_> = common_dtypes().map(|dtype| dtype.to_string()).collect();
    let mut page = PAGE[..PAGE.find("| Operations").unwrap_or(PAGE.len())].to_owned();
    writeln!(
        page,
        "| Operations | {} | f64, CPU | f64, GPU | Gradient |\n|{}",
        columns.join(" | "),
        "---|".repeat(12)
    )
    .unwrap();
    rows.iter().for_each(|(cells, (_, names))| writeln!(page, "| {} | {cells} |", names.join(", ")).unwrap());
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/dtypes.md"), page).unwrap();
}
