//! From Fortran (column-major) order to C order.

use std::io;

/// Reorders `bytes`, which holds exactly the elements of `shape`, each of `size` bytes.
pub(super) fn fortran_to_c(bytes: &[u8], shape: &[usize], size: usize) -> io::Result<Vec<u8>> {
    let mut strides = Vec::with_capacity(shape.len());
    let mut stride = size;
    for &len in shape {
        strides.push(stride);
        stride *= len;
    }

    let mut reordered = Vec::new();
    reordered.try_reserve_exact(bytes.len())?;
    let mut index = vec![0; shape.len()];
    let mut offset = 0;
    while reordered.len() < bytes.len() {
        reordered.extend_from_slice(&bytes[offset..offset + size]);
        // Count like an odometer, last axis fastest.
        for axis in (0..shape.len()).rev() {
            if index[axis] + 1 < shape[axis] {
                index[axis] += 1;
                offset += strides[axis];
                break;
            }
            offset -= index[axis] * strides[axis];
            index[axis] = 0;
        }
    }
    Ok(reordered)
}
