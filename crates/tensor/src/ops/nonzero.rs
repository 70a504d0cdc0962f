//! Finding the elements that are not zero: the one operation whose shape depends on values.

use warpweft_runtime::{Buffer, internal::offload};

use crate::{DType, Result, Tensor, error::invalid, layout::Layout, primitives};

/// For one piece of the flattened tensor: where it begins, the places found in it, and on a GPU their number.
type Found = (usize, Buffer<u32>, Option<Buffer<u32>>);

impl Tensor {
    /// The u32 coordinates of each element that is not zero, in row-major order, as `[count, rank]`.
    ///
    /// The count decides the shape, so unlike other operations this one computes the tensor and waits to read that.
    ///
    /// # Errors
    /// For an axis of 2^32 positions or more, and as [`Self::to_vec_async`].
    pub async fn nonzero_async(&self) -> Result<Self> {
        let (this, mut pieces) = (self.clone(), Vec::new());
        for (start, places, count) in offload(move || this.find()).await? {
            let count = match count {
                Some(count) => count.to_vec_async().await?[0].into(),
                None => places.len(),
            };
            pieces.push(self.coordinates(start, places, count)?);
        }
        Self::cat(pieces, 0)
    }

    /// The blocking form of [`Self::nonzero_async`].
    ///
    /// # Errors
    /// As [`Self::nonzero_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn nonzero(&self) -> Result<Self> {
        let piece = |(start, places, count): Found| {
            let count =
                count.map_or(Ok(places.len()), |count| count.to_vec().map(|count| count[0].into()))?;
            self.coordinates(start, places, count)
        };
        Self::cat(self.find()?.into_iter().map(piece).collect::<Result<Vec<_>>>()?, 0)
    }

    fn find(&self) -> Result<Vec<Found>> {
        if self.shape().iter().any(|&size| u32::try_from(size).is_err()) {
            return Err(invalid!("nonzero", "an axis of {:?} has 2^32 positions or more", self.shape()));
        }
        if self.is_empty() {
            return Ok(vec![(0, Buffer::zeros(0)?, None)]);
        }
        let flags = self.cast(DType::Bool)?.flatten()?;
        let find = |range: std::ops::Range<usize>| {
            let flags = flags.piece(0, &range)?;
            let Some(gpu) = self.device().as_gpu() else {
                let bytes = flags.bytes()?.host_view()?.expect("the CPU's tensors are on the host");
                let places = bytes.iter().zip(0u32..).filter(|(flag, _)| **flag != 0).map(|(_, place)| place);
                return Ok((range.start, Buffer::from_vec(places.collect()), None));
            };
            let [places, count] = primitives::places(gpu, &flags.cast(DType::U32)?.buffer()?)?;
            Ok((range.start, places, Some(count)))
        };
        flags.ranges(0, self.device().room(DType::U32).min(1 << 31)).into_iter().map(find).collect()
    }

    /// The coordinates of the first `count` of `places`, which are counted from `start`.
    fn coordinates(&self, start: usize, places: Buffer<u32>, count: u64) -> Result<Self> {
        let (count, rank, device) = (count as usize, self.rank(), self.device());
        if count == 0 || rank == 0 {
            return Self::zeros([count, rank], DType::U32, device);
        }
        let places =
            Self::stored(device, DType::U32, &[places.len() as usize], places.cast()?).narrow(0, 0, count)?;
        let flat = (places.unsqueeze(1)?.expand(&[count, rank]).cast(DType::I64)? + start)?;
        let row = |values: &[usize]| {
            Self::from_vec(values.iter().map(|&value| value as i64).collect(), [rank], device)
        };
        let strides = Layout::contiguous(self.shape()).strides;
        flat.floor_div(row(&strides)?)?.rem(row(self.shape())?)?.cast(DType::U32)
    }
}
