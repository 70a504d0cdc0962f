// Where a number lies along an axis. The parameters `x_*` and `y_*` describe two.

{{ crate::viz::axes() }}

fn low_of(axis: Axis) -> Number { return Number(axis.low0, axis.low1); }

// Whether `n` has a place on the axis, in view or not.
fn has_place(axis: Axis, n: Number) -> bool { return is_finite(n) && (axis.log == 0u || less(ZERO, n)); }

// A distance from the low end, in the data's units or in binades, as a number of bins.
fn in_bins(axis: Axis, distance: Sum) -> f32 {
    let size = rough(distance);
    return narrow(size.fraction * axis.scale, size.exponent + axis.exponent);
}

fn distance_of(axis: Axis, n: Number) -> Sum {
    if axis.log == 0u { return minus(n, low_of(axis)); }
    return unpack(widen(bitcast<u32>(log_ratio(n, low_of(axis)))));
}

// From bins past the low end to pixels from the left or the top.
fn on_screen(axis: Axis, bins: f32) -> f32 { return select(bins, f32(axis.bins) - bins, axis.flip != 0u); }

fn pixel_of(axis: Axis, n: Number) -> f32 { return on_screen(axis, in_bins(axis, distance_of(axis, n))); }
