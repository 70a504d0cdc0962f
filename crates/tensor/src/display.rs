//! Printing tensors.

use std::fmt;

use crate::Tensor;

/// The values, laid out as NumPy does, and then a line with the dtype, shape and device.
///
/// Floats get four decimals unless a precision is given, as in `{:.2}`, and an exponent if they are very large,
/// very small or far apart. A tensor of more than 1000 elements shows only the ends of its long axes, and only
/// those are read back. If the tensor cannot be computed or read, the error takes the place of the values.
///
/// In a browser, where nothing may wait for the GPU, only the last line is printed.
///
/// ```
/// use warpweft_tensor::{Device, Tensor};
///
/// let matrix = Tensor::from_slice(&[1.0f32, -2.5, 30.0, 0.25], [2, 2], &Device::cpu())?;
/// assert_eq!(format!("{matrix:.2}"), "[[ 1.00, -2.50],\n [30.00,  0.25]]\nTensor(f32 [2, 2] on CPU)");
/// # Ok::<(), warpweft_tensor::Error>(())
/// ```
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        #[cfg(not(target_family = "wasm"))]
        match values::Excerpt::read(self, f.precision()) {
            Ok(excerpt) => writeln!(f, "{excerpt}")?,
            Err(error) => writeln!(f, "<{error}>")?,
        }
        write!(f, "{self:?}")
    }
}

#[cfg(not(target_family = "wasm"))]
mod values {
    use std::fmt;

    use crate::{
        DType, Element, Result, Tensor,
        layout::{Dims, Layout},
    };

    /// The most elements that are shown whole.
    const THRESHOLD: usize = 1000;
    /// The positions that are shown at each end of a long axis.
    const EDGE: usize = 3;
    /// The most elements that are shown at all, which a tensor of many short axes could exceed.
    const MAX_SHOWN: usize = 10_000;
    const LINE_WIDTH: usize = 80;

    /// The positions of an axis that are shown: `count` from the start and, with `tail`, as many before the end.
    #[derive(Clone, Copy)]
    struct Shown {
        count: usize,
        tail: bool,
        is_whole: bool,
    }

    impl Shown {
        fn len(self) -> usize {
            if self.tail { 2 * self.count } else { self.count }
        }
    }

    fn gather<T: Element>(shown: &Tensor) -> Result<Vec<T>> {
        shown.cast(T::DTYPE)?.to_vec()
    }

    /// The part of a tensor that is printed.
    pub(super) struct Excerpt {
        axes: Vec<Shown>,
        cells: Vec<String>,
        width: usize,
    }

    impl Excerpt {
        pub(super) fn read(tensor: &Tensor, precision: Option<usize>) -> Result<Self> {
            let axes = choose(tensor);
            let shown = view(tensor, &axes);
            let cells = match tensor.dtype() {
                DType::Bool => gather::<bool>(&shown)?.iter().map(bool::to_string).collect(),
                DType::F64 => format_floats(&gather(&shown)?, precision),
                float if float.is_float() => format_floats(
                    &gather::<f32>(&shown)?.into_iter().map(f64::from).collect::<Vec<_>>(),
                    precision,
                ),
                _ => gather::<i64>(&shown)?.iter().map(i64::to_string).collect(),
            };
            let width = cells.iter().map(String::len).max().unwrap_or(0);
            Ok(Self { axes, cells, width })
        }

        /// Writes `cells`, which are one position of each axis before `depth`.
        fn write(&self, f: &mut fmt::Formatter<'_>, depth: usize, cells: &[String]) -> fmt::Result {
            let Some(&axis) = self.axes.get(depth) else { return write!(f, "{:>1$}", cells[0], self.width) };
            let (inner_axes, indent) = (self.axes.len() - depth - 1, depth + 1);
            let mut items: Vec<_> = cells.chunks(cells.len() / axis.len()).map(Some).collect();
            if !axis.is_whole {
                items.insert(axis.count, None);
            }

            f.write_str("[")?;
            let mut column = indent;
            for (position, item) in items.into_iter().enumerate() {
                let width = if item.is_some() { self.width } else { "...".len() };
                // What follows an item is a comma, or up to a bracket for each axis.
                let fits = column + ", ".len() + width + self.axes.len() <= LINE_WIDTH;
                if position > 0 && inner_axes == 0 && fits {
                    f.write_str(", ")?;
                    column += ", ".len();
                } else if position > 0 {
                    write!(f, ",{}{:indent$}", "\n".repeat(inner_axes.max(1)), "")?;
                    column = indent;
                }
                column += width;
                match item {
                    Some(cells) => self.write(f, depth + 1, cells)?,
                    None => f.write_str("...")?,
                }
            }
            f.write_str("]")
        }
    }

    impl fmt::Display for Excerpt {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            if self.cells.is_empty() { f.write_str("[]") } else { self.write(f, 0, &self.cells) }
        }
    }

    fn choose(tensor: &Tensor) -> Vec<Shown> {
        let mut total = 1;
        let show = |&size: &usize| {
            let axis = match size {
                _ if tensor.len() <= THRESHOLD => Shown { count: size, tail: false, is_whole: true },
                _ if total * size.min(2 * EDGE) > MAX_SHOWN => {
                    Shown { count: 1, tail: false, is_whole: false }
                }
                _ if size > 2 * EDGE => Shown { count: EDGE, tail: true, is_whole: false },
                _ => Shown { count: size, tail: false, is_whole: true },
            };
            total *= axis.len();
            axis
        };
        let mut axes: Vec<_> = tensor.shape().iter().rev().map(show).collect();
        axes.reverse();
        axes
    }

    /// The elements that are shown. The two ends of an axis are an axis of their own, so one view has them all.
    fn view(tensor: &Tensor, axes: &[Shown]) -> Tensor {
        let (mut shape, mut strides) = (Dims::new(), Dims::new());
        for (axis, (size, stride)) in axes.iter().zip(tensor.layout.axes()) {
            if axis.tail {
                shape.push(2);
                strides.push((size - axis.count) * stride);
            }
            if axis.count != 1 {
                shape.push(axis.count);
                strides.push(stride);
            }
        }
        tensor.with_layout(Layout { shape, strides, offset: tensor.layout.offset })
    }

    /// One notation for all of `values`, chosen by PyTorch's rule.
    fn format_floats(values: &[f64], precision: Option<usize>) -> Vec<String> {
        let sizes = values.iter().map(|value| value.abs()).filter(|size| size.is_finite() && *size > 0.0);
        let (least, greatest) = (sizes.clone().fold(f64::MAX, f64::min), sizes.clone().fold(0.0, f64::max));
        let scientific = greatest > 1e8 || (least as f32) < 1e-4 || greatest > least * 1000.0;
        let whole = precision.is_none() && sizes.clone().all(|size| size.fract() == 0.0);
        // No f32 has more decimals than this, and the formatter refuses some larger counts.
        let decimals = precision.unwrap_or(4).min(149);

        let format = |&value: &f64| match value {
            _ if !value.is_finite() => value.to_string(),
            _ if scientific => {
                let text = format!("{value:.decimals$e}");
                let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
                let (sign, digits) =
                    exponent.strip_prefix('-').map_or(('+', exponent), |digits| ('-', digits));
                format!("{mantissa}e{sign}{digits:0>2}")
            }
            _ if whole => format!("{value:.0}."),
            _ => format!("{value:.decimals$}"),
        };
        values.iter().map(format).collect()
    }
}
