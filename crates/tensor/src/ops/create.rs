//! Making tensors.

use bytemuck::Pod;
use smallvec::smallvec;
use warpweft_runtime::{Buffer, internal::into_exclusive};

use crate::{
    DType, Device, Element, Result, Tensor,
    error::invalid,
    graph::{Function, Op, Source},
    layout::check_shape,
};

fn check_fills(op: &'static str, len: u64, shape: &[usize]) -> Result<()> {
    check_shape(op, shape)?;
    match shape.iter().product::<usize>() as u64 {
        needed if needed == len => Ok(()),
        needed => Err(invalid!(op, "{len} values do not fill {shape:?}, which holds {needed}")),
    }
}

/// Every constructor fails for a shape of more than 32 axes or whose size overflows, and for f64 on a device
/// that does not [support](Device::supports) it.
impl Tensor {
    /// A tensor of `values`, in row-major order.
    ///
    /// # Errors
    /// Where their number is not the shape's, or the device has no room for them.
    pub fn from_slice<T: Element>(values: &[T], shape: impl AsRef<[usize]>, device: &Device) -> Result<Self> {
        check_fills("from_slice", values.len() as u64, shape.as_ref())?;
        device.check_dtype("from_slice", T::DTYPE)?;
        let buffer = match device.as_gpu() {
            Some(gpu) => Buffer::upload(gpu, T::raw_slice(values))?,
            None => Buffer::from_vec(T::raw_slice(values).to_vec()),
        };
        Ok(Self::stored(device, T::DTYPE, shape.as_ref(), buffer.cast()?))
    }

    /// As [`Self::from_slice`], but on the CPU `values` is kept rather than copied.
    ///
    /// # Errors
    /// As [`Self::from_slice`].
    pub fn from_vec<T: Element>(values: Vec<T>, shape: impl AsRef<[usize]>, device: &Device) -> Result<Self> {
        check_fills("from_vec", values.len() as u64, shape.as_ref())?;
        match device.as_gpu() {
            Some(_) => Self::from_slice(&values, shape, device),
            None => Ok(Self::stored(
                device,
                T::DTYPE,
                shape.as_ref(),
                Buffer::from_vec(T::into_raw(values)).cast()?,
            )),
        }
    }

    /// A tensor of the data in `buffer`, which does not pass through the host if it is on `device` already.
    ///
    /// If another handle could still change the buffer, the tensor gets a copy of it.
    ///
    /// # Errors
    /// Where its length is not the shape's, its data is on another GPU, or it must be copied on a GPU
    /// and does not begin on a multiple of four bytes.
    pub fn from_buffer<T: Element + Pod>(
        buffer: Buffer<T>,
        shape: impl AsRef<[usize]>,
        device: &Device,
    ) -> Result<Self> {
        check_fills("from_buffer", buffer.len(), shape.as_ref())?;
        device.check_dtype("from_buffer", T::DTYPE)?;
        let mut buffer = into_exclusive(buffer)?;
        match device.as_gpu() {
            // An upload leaves the host's data, which may be another tensor's, tied to no GPU.
            Some(gpu) if buffer.gpu().is_none() => {
                buffer =
                    Buffer::upload(gpu, &buffer.host_view()?.expect("a buffer on no GPU is on the host"))?;
            }
            Some(gpu) => buffer.to_gpu(gpu)?,
            None if buffer.host_view()?.is_some() => {}
            None => {
                return Err(invalid!(
                    "from_buffer",
                    "the data is on a GPU; make the tensor there and use `to_device`"
                ));
            }
        }
        Ok(Self::stored(device, T::DTYPE, shape.as_ref(), buffer.cast()?))
    }

    /// `bits`, of `dtype`'s widened type, everywhere.
    pub(crate) fn constant(
        op: &'static str,
        bits: u64,
        dtype: DType,
        shape: &[usize],
        device: &Device,
    ) -> Result<Self> {
        Self::lazy(
            op,
            device,
            dtype,
            shape,
            Op::Map(Function::Convert, smallvec![Source::Scalar(bits, dtype)]),
        )
    }

    /// `value` everywhere. It takes no memory unless it is read or multiplied.
    ///
    /// # Errors
    /// For a shape beyond the limits.
    pub fn full<T: Element>(shape: impl AsRef<[usize]>, value: T, device: &Device) -> Result<Self> {
        Self::constant("full", value.bits(), T::DTYPE, shape.as_ref(), device)
    }

    /// Zeros, or falses.
    ///
    /// # Errors
    /// For a shape beyond the limits.
    pub fn zeros(shape: impl AsRef<[usize]>, dtype: DType, device: &Device) -> Result<Self> {
        Self::constant("zeros", 0, dtype, shape.as_ref(), device)
    }

    /// Ones, or trues.
    ///
    /// # Errors
    /// For a shape beyond the limits.
    pub fn ones(shape: impl AsRef<[usize]>, dtype: DType, device: &Device) -> Result<Self> {
        let bits = match dtype {
            DType::F64 => 1f64.to_bits(),
            _ if dtype.is_float() => 1f32.to_bits().into(),
            _ => 1,
        };
        Self::constant("ones", bits, dtype, shape.as_ref(), device)
    }

    /// Zeros of this tensor's shape and dtype, on its device.
    ///
    /// # Errors
    /// Only as computing any tensor can fail.
    pub fn zeros_like(&self) -> Result<Self> {
        Self::zeros(self.shape(), self.dtype(), self.device())
    }

    /// Ones of this tensor's shape and dtype, on its device.
    ///
    /// # Errors
    /// Only as computing any tensor can fail.
    pub fn ones_like(&self) -> Result<Self> {
        Self::ones(self.shape(), self.dtype(), self.device())
    }

    /// The identity matrix.
    ///
    /// # Errors
    /// For a size beyond the limits.
    pub fn eye(size: usize, dtype: DType, device: &Device) -> Result<Self> {
        check_shape("eye", &[size, size])?;
        let positions = Self::positions("eye", size, device)?;
        positions.unsqueeze(1)?.eq(&positions)?.cast(dtype)
    }

    /// The u32 values from 0 up to `len`.
    pub(crate) fn positions(op: &'static str, len: usize, device: &Device) -> Result<Self> {
        Self::indexed(op, Function::Index, DType::U32, &[len], device)
    }

    /// The positions along `axis`, shaped to broadcast against this tensor.
    pub(crate) fn positions_along(&self, op: &'static str, axis: usize) -> Result<Self> {
        Self::positions(op, self.shape()[axis], self.device())?.along(axis, self.rank())
    }

    /// `start`, `start + step`, ... up to but not including `end`.
    ///
    /// # Errors
    /// For a step of zero, a bound that is not finite, bools, or 2^32 values or more.
    pub fn arange<T: Element>(start: T, end: T, step: T, device: &Device) -> Result<Self> {
        device.check_dtype("arange", T::DTYPE)?;
        let [from, to, by] = [start, end, step].map(T::to_f64);
        let count = (to - from) / by;
        if T::DTYPE == DType::Bool || !count.is_finite() || !by.is_finite() {
            return Err(invalid!("arange", "cannot count in {} from {from} to {to} by {by}", T::DTYPE));
        }
        // A count that is whole but for the rounding of the bounds, as from 0 to 0.3 by 0.1, is whole.
        let rounding = match T::DTYPE {
            DType::F32 => f64::from(f32::EPSILON) * from.abs().max(to.abs()) / by.abs(),
            DType::F64 => f64::EPSILON * from.abs().max(to.abs()) / by.abs(),
            _ => 0.0,
        };
        let len = if T::DTYPE == DType::I64 {
            // An f64 would round the bounds.
            let [from, to, by] = [start, end, step].map(|value| i128::from(value.bits().cast_signed()));
            ((to - from + by - by.signum()) / by) as f64
        } else if (count - count.round()).abs() <= rounding.min(0.01) && count >= 0.5 {
            count.round()
        } else {
            count.ceil()
        };
        let wide = T::DTYPE.widened();
        let index = Self::positions("arange", len.max(0.0) as usize, device)?;
        let [start, step] =
            [start, step].map(|value| Self::constant("arange", value.bits(), wide, &[], device));
        index.cast(wide)?.mul(step?)?.add(start?)?.cast(T::DTYPE)
    }

    /// f32 values drawn evenly from [0, 1). See [`Device::with_seed`].
    ///
    /// # Errors
    /// For 2^32 values or more.
    pub fn rand(shape: impl AsRef<[usize]>, device: &Device) -> Result<Self> {
        Self::indexed("rand", Function::Uniform(device.draw()), DType::F32, shape.as_ref(), device)
    }

    /// f32 values drawn from the standard normal distribution. See [`Device::with_seed`].
    ///
    /// # Errors
    /// For 2^32 values or more.
    pub fn randn(shape: impl AsRef<[usize]>, device: &Device) -> Result<Self> {
        Self::indexed("randn", Function::Normal(device.draw()), DType::F32, shape.as_ref(), device)
    }

    /// A function of the flat index, which has 32 bits.
    fn indexed(
        op: &'static str,
        function: Function,
        dtype: DType,
        shape: &[usize],
        device: &Device,
    ) -> Result<Self> {
        let tensor = Self::lazy(op, device, dtype, shape, Op::Map(function, smallvec![]))?;
        match u32::try_from(tensor.len()) {
            Ok(_) => Ok(tensor),
            Err(_) => Err(invalid!(op, "{shape:?} has 2^32 values or more")),
        }
    }
}
