//! Checking matrix products, under a configuration of the test's choosing.

use std::{
    borrow::Cow,
    cell::{Cell, RefCell},
};

use warpweft_tensor::{
    DType, Device, Result, Tensor,
    runtime::{
        AdapterKind,
        internal::{Candidate, Choice, Hooks},
    },
};

use super::{array::Array, compare::assert_exact, place::Place};

thread_local! {
    static FORCED: Cell<Option<&'static str>> = const { Cell::new(None) };
    /// The hand-picked configurations, and the others.
    static OFFERED: RefCell<[Vec<&'static str>; 2]> = RefCell::default();
}

/// Hooks that follow the calling thread's wishes, so that tests can share a device.
pub(crate) struct Steering;

impl Hooks for Steering {
    fn choose(&self, choice: &Choice<'_>) -> Option<usize> {
        if ["scan", "sort"].contains(&choice.family) {
            return None;
        }
        let (usual, others) = choice.candidates.split_at(choice.usual);
        let name = |candidate: &Candidate| {
            if let Cow::Borrowed(name) = candidate.name { name } else { unreachable!() }
        };
        OFFERED.set([usual, others].map(|part| part.iter().map(name).collect()));
        let forced = FORCED.take()?;
        let position = choice.candidates.iter().position(|candidate| candidate.name == forced);
        Some(
            position.unwrap_or_else(|| {
                panic!("{forced} is not offered for {} {:?}", choice.family, choice.sizes)
            }),
        )
    }
}

/// The hand-picked configurations that `device`, which has [`Steering`], offers for factors of `dtype`.
pub(crate) fn configurations(dtype: DType, device: &Device) -> Result<Vec<&'static str>> {
    Case::new(&[8, 8], &[8, 8]).of([dtype; 2]).check(device)?;
    Ok(offered())
}

/// The hand-picked configurations of the last tunable kernel that this thread launched.
pub(crate) fn offered() -> Vec<&'static str> {
    OFFERED.with_borrow(|[usual, _]| usual.clone())
}

pub(crate) fn is_software(device: &Device) -> bool {
    device.as_gpu().is_some_and(|gpu| gpu.info().kind == AdapterKind::Software)
}

/// The further tiles that it offers a tuner for f32.
pub(crate) fn tuners_tiles(device: &Device) -> Result<Vec<&'static str>> {
    configurations(DType::F32, device).map(|_| OFFERED.with_borrow(|[_, others]| others.clone()))
}

/// A product of small whole numbers, whose every sum is exact and so has one right answer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Case<'a> {
    shapes: [&'a [usize]; 2],
    dtypes: [DType; 2],
    places: [Place; 2],
    configuration: Option<&'static str>,
    bias_and_relu: bool,
}

impl<'a> Case<'a> {
    pub(crate) fn new(a: &'a [usize], b: &'a [usize]) -> Self {
        let (dtypes, places) = ([DType::F32; 2], [Place::DENSE; 2]);
        Self { shapes: [a, b], dtypes, places, configuration: None, bias_and_relu: false }
    }

    pub(crate) fn of(self, dtypes: [DType; 2]) -> Self {
        Self { dtypes, ..self }
    }

    pub(crate) fn placed(self, places: [Place; 2]) -> Self {
        Self { places, ..self }
    }

    pub(crate) fn forcing(self, configuration: &'static str) -> Self {
        Self { configuration: Some(configuration), ..self }
    }

    pub(crate) fn with_bias_and_relu(self) -> Self {
        Self { bias_and_relu: true, ..self }
    }

    pub(crate) fn check(self, device: &Device) -> Result<()> {
        let [a, b] = [0, 1].map(|side| Array::whole(self.shapes[side], self.dtypes[side], side as u64 + 1));
        let order = [DType::F64, DType::F32, DType::BF16, DType::F16, DType::I64, DType::I32, DType::U32];
        let dtype = order.into_iter().find(|dtype| self.dtypes.contains(dtype)).expect("no factor is bool");
        let mut wanted = a.matmul(&b).cast(dtype);
        let bias = self.bias_and_relu.then(|| Array::whole(&b.shape[b.shape.len() - 1..], dtype, 3));
        if let Some(bias) = &bias {
            wanted = wanted.zip(bias, |sum, bias| (sum + bias).max(0.0));
        }
        let got = evaluate_with(self.configuration, || {
            let product = a.placed(self.places[0], device)?.matmul(&b.placed(self.places[1], device)?)?;
            match &bias {
                Some(bias) => (product + bias.on(device)?)?.relu(),
                None => Ok(product),
            }
        })?;
        assert_exact(&got, &wanted, self);
        Ok(())
    }
}

/// Computes what `build` gives, whose first tunable kernel runs under `configuration` if there is one.
///
/// The wish stands before the graph is built, since what other tests allocate meanwhile can flush a part of it.
pub(crate) fn evaluate_with(
    configuration: Option<&'static str>,
    build: impl FnOnce() -> Result<Tensor>,
) -> Result<Tensor> {
    FORCED.set(configuration);
    let result = build()?.eval()?;
    assert_eq!(FORCED.take(), None, "the hook was never asked");
    Ok(result)
}
