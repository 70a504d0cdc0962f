//! Convolutions by their definition, a product at a time.

use warpweft_tensor::{Conv, DType, Device, Result};

use super::{array::Array, compare::assert_exact, place::Place, products::evaluate_with};

/// A convolution of small whole numbers, whose every sum is exact.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Convolution {
    pub(crate) images: usize,
    pub(crate) groups: usize,
    /// Of a group.
    pub(crate) channels: usize,
    pub(crate) filters: usize,
    pub(crate) size: [usize; 2],
    pub(crate) taps: [usize; 2],
    pub(crate) stride: [usize; 2],
    pub(crate) padding: [usize; 2],
    pub(crate) dilation: [usize; 2],
    pub(crate) dtype: DType,
}

impl Convolution {
    /// With 3 by 3 filters that keep the size.
    pub(crate) fn new(
        images: usize,
        channels: usize,
        filters: usize,
        size: [usize; 2],
        dtype: DType,
    ) -> Self {
        let (taps, [stride, padding, dilation]) = ([3; 2], [[1; 2]; 3]);
        Self { images, groups: 1, channels, filters, size, taps, stride, padding, dilation, dtype }
    }

    pub(crate) fn settings(&self) -> Conv<2> {
        Conv::new().stride(self.stride).padding(self.padding).dilation(self.dilation).groups(self.groups)
    }

    /// The positions along `axis` that the windows could move on by, if one fits.
    pub(crate) fn spare(&self, axis: usize) -> Option<usize> {
        (self.size[axis] + 2 * self.padding[axis])
            .checked_sub((self.taps[axis] - 1) * self.dilation[axis] + 1)
    }

    /// The images, the weights and a gradient of the result.
    pub(crate) fn operands(&self) -> [Array; 3] {
        let [rows, columns] = [0, 1].map(|axis| self.spare(axis).unwrap() / self.stride[axis] + 1);
        [
            Array::whole(
                &[self.images, self.groups * self.channels, self.size[0], self.size[1]],
                self.dtype,
                1,
            ),
            Array::whole(
                &[self.groups * self.filters, self.channels, self.taps[0], self.taps[1]],
                self.dtype,
                2,
            ),
            Array::whole(&[self.images, self.groups * self.filters, rows, columns], self.dtype, 3),
        ]
    }

    /// The gradients of the images and of the weights, and the result.
    pub(crate) fn wanted(&self) -> [Array; 3] {
        let [x, w, g] = self.operands();
        let [mut dx, mut dw, mut y] = [&x, &w, &g].map(|array| array.map(|_| 0.0));
        let (depth, mut out) = (w.values.len() / w.shape[0], 0..);
        Array::from_fn(&g.shape, self.dtype, |index| {
            let (out, &[image, filter, row, column]) = (out.next().unwrap(), index) else { unreachable!() };
            for tap in 0..depth {
                let place = |axis: usize, result: usize, tap: usize| {
                    (result * self.stride[axis] + tap * self.dilation[axis])
                        .checked_sub(self.padding[axis])
                        .filter(|&at| at < self.size[axis])
                };
                let Some((r, c)) = place(0, row, tap / self.taps[1] % self.taps[0]).zip(place(
                    1,
                    column,
                    tap % self.taps[1],
                )) else {
                    continue;
                };
                let plane = (image * self.groups + filter / self.filters) * self.channels
                    + tap / (self.taps[0] * self.taps[1]);
                let (at, tap) = ((plane * self.size[0] + r) * self.size[1] + c, filter * depth + tap);
                y.values[out] += x.values[at] * w.values[tap];
                dx.values[at] += g.values[out] * w.values[tap];
                dw.values[tap] += g.values[out] * x.values[at];
            }
            0.0
        });
        [dx, dw, y]
    }

    /// Checks the result with a bias and a ReLU, under `configuration` if there is one.
    pub(crate) fn check(&self, configuration: Option<&'static str>, device: &Device) -> Result<()> {
        let ([x, w, _], [.., y]) = (self.operands(), self.wanted());
        let bias = Array::whole(&[y.shape[1], 1, 1], self.dtype, 4);
        let got = evaluate_with(configuration, || {
            let (weights, bias) = (w.placed(Place::PADDED, device)?, bias.on(device)?.flatten()?);
            x.on(device)?.conv2d(&weights, Some(&bias), self.settings())?.relu()
        })?;
        let wanted = y.cast(self.dtype).zip(&bias, |sum, bias| (sum + bias).max(0.0));
        assert_exact(&got, &wanted, (self, configuration));
        Ok(())
    }
}
