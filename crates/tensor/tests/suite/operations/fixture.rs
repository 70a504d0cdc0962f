//! Reading `fixtures/operations.txt`, whose script says what it holds, and checking one of its cases.

use std::{collections::BTreeMap, sync::LazyLock};

use warpweft_tensor::{DType, Device, Result, Tensor};

use super::cases;
use crate::reference::{Array, Place, assert_close};

pub(super) struct Case {
    pub(super) name: &'static str,
    /// By position, and then by what they are.
    parts: BTreeMap<(usize, &'static str), Array>,
}

pub(super) static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let mut cases = Vec::<Case>::new();
    for line in include_str!("../../fixtures/operations.txt").lines() {
        let (name, rest) = line.split_once('|').unwrap();
        let [part, shape, values] = rest.split(':').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let (kind, position) = part.split_once(' ').unwrap();
        let shape = shape.split_whitespace().map(|size| size.parse().unwrap()).collect();
        let values = values.split_whitespace().map(|value| value.parse().unwrap()).collect();
        if cases.last().is_none_or(|case| case.name != name) {
            cases.push(Case { name, parts: BTreeMap::new() });
        }
        cases
            .last_mut()
            .unwrap()
            .parts
            .insert((position.parse().unwrap(), kind), Array { shape, dtype: DType::F64, values });
    }
    cases
});

fn family(dtype: DType) -> &'static str {
    match dtype {
        DType::Bool => "bool",
        _ if dtype.is_float() => "float",
        _ => "integer",
    }
}

/// Holds `found` against `wanted`, wrapped where it is of integers, within `units` of its last place at its largest.
fn assert_matches(found: &Tensor, wanted: &Array, units: f64, what: impl std::fmt::Debug) {
    let (dtype, largest) = (
        found.dtype(),
        wanted.values.iter().filter(|x| x.is_finite()).fold(0f64, |most, x| most.max(x.abs())),
    );
    let (wanted, unit) = match dtype {
        DType::U8 => (wanted.map(|x| x.rem_euclid(256.0)), 0.0),
        DType::U32 => (wanted.map(|x| x.rem_euclid(2f64.powi(32))), 0.0),
        DType::F16 => (wanted.clone(), 2f64.powi(-11)),
        DType::BF16 => (wanted.clone(), 2f64.powi(-8)),
        // Functions are good to a few units, and sums of them to a few more.
        DType::F32 => (wanted.clone(), 2f64.powi(-21)),
        DType::F64 => (wanted.clone(), 2f64.powi(-47)),
        _ => (wanted.cast(dtype), 0.0),
    };
    assert_close(found, &wanted.typed(dtype), [0.0, units * unit * largest], what);
}

impl Case {
    pub(super) fn is_variation(&self) -> bool {
        self.name.contains(':')
    }

    pub(super) fn has_gradients(&self) -> bool {
        self.parts.keys().any(|(_, kind)| *kind == "gradient")
    }

    fn all(&self, kind: &str) -> impl Iterator<Item = (usize, &Array)> {
        self.parts
            .iter()
            .filter(move |((_, own), _)| *own == kind)
            .map(|((position, _), array)| (*position, array))
    }

    fn inputs(&self, dtype: DType, place: Place, device: &Device) -> Result<Vec<Tensor>> {
        let input = |(&(_, kind), numbers): (&(usize, &str), &Array)| {
            let least = f64::from(kind == "positive");
            let values = match (kind, family(dtype)) {
                ("fixed", _) => numbers.cast(DType::I64),
                ("mask", _) => numbers.cast(DType::Bool),
                ("real", "float") => numbers.map(|k| k / 16.0).cast(dtype),
                ("positive", "float") => numbers.map(|k| (k.abs() + 1.0) / 16.0).cast(dtype),
                ("real" | "positive", family) => numbers
                    .map(|k| k.abs() % (if family == "bool" { 2.0 } else { 7.0 } - least) + least)
                    .cast(dtype),
                _ => return None,
            };
            Some(values.placed(place, device))
        };
        self.parts.iter().filter_map(input).collect()
    }

    fn check_results(&self, results: &[Tensor], dtype: DType) {
        assert_eq!(results.len(), self.all(family(dtype)).count(), "{}", self.name);
        for (position, wanted) in self.all(family(dtype)) {
            assert_matches(&results[position], wanted, 2.0, (self.name, dtype, "result", position));
        }
    }

    /// Checks the values for inputs of `dtype`, and gives the first result's dtype, or the refusal.
    pub(super) fn check_values(&self, dtype: DType, place: Place, device: &Device) -> Result<DType> {
        let results = cases::run(self.name, &self.inputs(dtype, place, device)?)?;
        self.check_results(&results, dtype);
        Ok(results[0].dtype())
    }

    /// Checks the values and the gradients for tracked inputs of `dtype`.
    pub(super) fn check_gradients(&self, dtype: DType, place: Place, device: &Device) -> Result<()> {
        let track = |input: Tensor| if input.dtype().is_float() { input.tracked() } else { Ok(input) };
        let inputs = self.inputs(dtype, place, device)?.into_iter().map(track).collect::<Result<Vec<_>>>()?;
        let results = cases::run(self.name, &inputs)?;
        assert_eq!(results[0].is_tracked(), self.has_gradients(), "{}", self.name);
        self.check_results(&results, dtype);
        if self.has_gradients() {
            let seed =
                Array::counting(results[0].shape(), DType::F64).map(|at| [1.0, -0.5, 2.0][at as usize % 3]);
            let gradients = results[0].backward_from(&seed.cast(dtype).on(device)?)?;
            for (position, wanted) in self.all("gradient") {
                let found = gradients
                    .get(&inputs[position])
                    .unwrap_or_else(|| panic!("{} has no gradient {position}", self.name));
                assert_eq!(found.dtype(), dtype, "{}", self.name);
                assert_matches(found, wanted, 8.0, (self.name, dtype, "gradient", position));
            }
        }
        Ok(())
    }
}
