// The ends of a colour scale: those given, or else those of `extent`, which a survey of the values left on the GPU.

const LINEAR = {{ Norm::Linear.code() }}u;
const LOG = {{ Norm::Log.code() }}u;
const SYMLOG = {{ Norm::SymLog.code() }}u;
const DIVERGING = {{ Norm::Diverging.code() }}u;
const EQUALIZED = {{ Norm::Equalized.code() }}u;

fn pivot() -> Number { return Number(p.pivot0, p.pivot1); }

fn limits() -> array<Number, 2> {
    let given = array(Number(p.low0, p.low1), Number(p.high0, p.high1));
    var low = given[0];
    var high = given[1];
    if !is_finite(low) { low = extent[0].xy; }
    if !is_finite(high) { high = extent[0].zw; }
    if less(high, low) {
        if is_finite(given[0]) { high = low; } else { low = high; }
    }
    return array(low, high);
}
