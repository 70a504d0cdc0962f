//! Made-up attention on which a tuner tries configurations.
//!
//! The elements are small whole numbers and the scale is huge, so every weight is exactly 0 or 1 and every sum is exact.

use std::sync::Arc;

use warpweft_runtime::internal::Trial;

use super::{Attending, Heads, Sizes};
use crate::{
    Job, KvFormat,
    job::volume,
    matmul::trial::{elements, running},
};

/// A larger problem is tried with this many elements in each array, which fills any GPU.
const MOST_ELEMENTS: usize = 1 << 23;

/// Attention of these sizes, or of smaller ones. Halves stand in for 8 bits, which hold no whole numbers.
pub(super) fn made_up(whole: Sizes, formats: [KvFormat; 2], causal: bool) -> Trial {
    let [own, theirs] = formats.map(|format| if format == KvFormat::Q8 { KvFormat::F16 } else { format });
    Arc::new(move |mut halvings| {
        let (Sizes { mut queries, mut keys, width, .. }, sharing) = (whole, whole.heads / whole.kv_heads);
        let mut batch = whole.batch * whole.kv_heads;
        loop {
            if volume(&[batch, keys.max(sharing * queries), width]) <= MOST_ELEMENTS.max(sharing * width) {
                let Some(left) = halvings.checked_sub(1) else { break };
                halvings = left;
            }
            match batch {
                1 => [queries, keys] = [queries, keys].map(|size| size.div_ceil(2)),
                _ => batch = batch.div_ceil(2),
            }
        }
        let inputs = [(own, sharing, queries, 0), (theirs, 1, keys, 1), (theirs, 1, keys, 2)].map(
            |(format, heads, tokens, seed)| {
                Heads::dense(
                    elements(batch * heads * tokens * width, format.dtype(), seed),
                    format,
                    [heads, tokens, width],
                )
            },
        );
        let sizes = Sizes { batch, heads: sharing, kv_heads: 1, queries, keys, width };
        // Multiplied by log2(e) it is a power of two, so scaling rounds nothing.
        let scale = 256.0 * std::f32::consts::LN_2;
        running(Job::Attend(Attending { sizes, inputs, mask: None, causal, scale, position: None }))
    })
}
