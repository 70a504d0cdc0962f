// Interval arithmetic. `interval/rules.rs` in `warpweft-expr` is its twin, rule for rule.
//
// An interval holds every value that is not NaN, both the true one and the one that `ops.wgsl` computes. A bound
// may be infinite, but only outwards, so no sum of like bounds is NaN; other ways to a NaN are tested for by bits
// beforehand. An interval with no values is (+inf, -inf). Bounds move outwards by whole units in the last place,
// in integers, which no compiler reassociates. That never carries a bound across zero, so `sqrt(x^2 + y^2)` is
// known to be defined.

struct Interval {
    low: f32,
    high: f32,
    flags: u32,
}

const UNDEFINED = {{UNDEFINED}}u;
const DISCONTINUOUS = {{DISCONTINUOUS}}u;
const POLE = UNDEFINED | DISCONTINUOUS;
// Twice the error of a function: once for the bound, once for the value within.
const FUNCTION_ULPS = 32u;
const POW_ULPS = 1024u;
// Past this, a reciprocal may be flushed to zero.
const LARGE_DIVISOR = 0x1p125f;

fn unpacked(stored: vec4<f32>) -> Interval { return Interval(stored.x, stored.y, u32(stored.z)); }
fn nowhere(flags: u32) -> Interval { return Interval(infinity(), -infinity(), flags | UNDEFINED); }
fn anywhere(flags: u32) -> Interval { return Interval(-infinity(), infinity(), flags); }
fn is_empty(a: Interval) -> bool { return bitcast<u32>(a.low) == INFINITY_BITS; }
fn is_bounded(a: Interval) -> bool { return is_finite(a.low) & is_finite(a.high); }
fn is_defined(a: Interval) -> bool { return (a.flags & UNDEFINED) == 0u; }
fn has_zero(a: Interval) -> bool { return (a.low <= 0.0) & (a.high >= 0.0); }
fn is_only_zero(a: Interval) -> bool { return is_defined(a) & ((magnitude(a.low) | magnitude(a.high)) == 0u); }
fn flag_if(condition: bool, flags: u32) -> u32 { return select(0u, flags, condition); }
fn negated(a: Interval) -> Interval { return Interval(op_neg(a.high), op_neg(a.low), a.flags); }
fn sizes(a: Interval) -> Interval { return Interval(max(max(a.low, -a.high), 0.0), max(-a.low, a.high), a.flags); }

fn raised(x: f32, ulps: u32) -> f32 {
    let size = magnitude(x);
    let grown = select(clamp(size + ulps, LEAST_NORMAL_BITS, INFINITY_BITS), 0u, size == 0u);
    let shrunk = select((size - max(ulps, u32(size == INFINITY_BITS))) | SIGN_BIT, 0u, size < LEAST_NORMAL_BITS + ulps);
    return from_bits(select(grown, shrunk, sign_bit(x) != 0u));
}

fn widened(low: f32, high: f32, ulps: u32, flags: u32) -> Interval {
    return Interval(op_neg(raised(op_neg(low), ulps)), raised(high, ulps), flags);
}

// Which operand, counted from 1, the result equals all over the box, or 0. Where only the result's sign matters,
// having the same sign is enough. An operand that may be NaN is never dropped from a `min` or a `max`.
fn choice(op: u32, a: Interval, b: Interval, sign_only: bool) -> u32 {
    if op == OP_MIN {
        if is_defined(b) & ((a.high < b.low) | (sign_only & ((b.low >= 0.0) | (a.high < 0.0)))) { return 1u; }
        if is_defined(a) & ((b.high < a.low) | (sign_only & ((a.low >= 0.0) | (b.high < 0.0)))) { return 2u; }
    } else if op == OP_MAX {
        if is_defined(b) & ((a.low > b.high) | (sign_only & ((b.high < 0.0) | (a.low >= 0.0)))) { return 1u; }
        if is_defined(a) & ((b.low > a.high) | (sign_only & ((a.high < 0.0) | (b.low >= 0.0)))) { return 2u; }
    } else if (op == OP_SELECT) | (op == OP_AND) | (op == OP_OR) {
        if !has_zero(a) { return select(2u, 1u, op == OP_OR); }
        if is_only_zero(a) { return select(select(3u, 2u, op == OP_OR), 1u, op == OP_AND); }
    }
    return 0u;
}

fn either(a: Interval, b: Interval) -> Interval {
    return Interval(min(a.low, b.low), max(a.high, b.high), a.flags | b.flags | DISCONTINUOUS);
}

fn truth(may_hold: bool, may_fail: bool) -> Interval {
    return Interval(f32(!may_fail), f32(may_hold), flag_if(may_hold & may_fail, DISCONTINUOUS));
}

// The ops that can make a number of a NaN: choices and comparisons.
fn logic(op: u32, a: Interval, b: Interval, c: Interval) -> Interval {
    let filled = !is_empty(a) & !is_empty(b);
    let undefined = !is_defined(a) | !is_defined(b);
    let may_equal = filled & (a.low <= b.high) & (b.low <= a.high);
    let may_differ = undefined | (a.low < b.high) | (b.low < a.high);
    switch op {
        case OP_LESS: { return truth(filled & (a.low < b.high), undefined | (a.high >= b.low)); }
        case OP_LESS_EQUAL: { return truth(filled & (a.low <= b.high), undefined | (a.high > b.low)); }
        case OP_EQUAL: { return truth(may_equal, may_differ); }
        case OP_NOT_EQUAL: { return truth(may_differ, may_equal); }
        case OP_NOT: { return truth(has_zero(a), !is_only_zero(a)); }
        case OP_AND: { return either(Interval(0.0, 0.0, 0u), b); }
        case OP_OR: { return either(a, b); }
        default: { return either(b, c); }
    }
}

fn sum(a: Interval, b: Interval) -> Interval {
    let clash = (!is_finite(a.high) & !is_finite(b.low)) | (!is_finite(a.low) & !is_finite(b.high));
    return widened(a.low + b.low, a.high + b.high, 1u, a.flags | b.flags | flag_if(clash, UNDEFINED));
}

fn least(v: vec4<f32>) -> f32 { return min(min(v.x, v.y), min(v.z, v.w)); }
fn greatest(v: vec4<f32>) -> f32 { return max(max(v.x, v.y), max(v.z, v.w)); }

fn product(a: Interval, b: Interval) -> Interval {
    let left = vec4(a.low, a.low, a.high, a.high);
    let right = vec4(b.low, b.high, b.low, b.high);
    let lesser = min(bitcast<vec4<u32>>(left) & vec4(~SIGN_BIT), bitcast<vec4<u32>>(right) & vec4(~SIGN_BIT));
    let corners = select(left * right, vec4(0.0), lesser < vec4(LEAST_NORMAL_BITS));
    let clash = (has_zero(a) & !is_bounded(b)) | (has_zero(b) & !is_bounded(a));
    return widened(least(corners), greatest(corners), 1u, a.flags | b.flags | flag_if(clash, UNDEFINED));
}

// The part of `a` within a function's domain. An open domain ends in poles.
fn within(a: Interval, low: f32, high: f32, open: bool) -> Interval {
    if (a.high < low) | (a.low > high) { return nowhere(a.flags); }
    let touches = open & ((a.low <= low) | (is_finite(high) & (a.high >= high)));
    let flags = a.flags | flag_if((a.low < low) | (a.high > high), UNDEFINED) | flag_if(touches, POLE);
    return Interval(select(low, a.low, a.low > low), min(a.high, high), flags);
}

// Over less than half a turn, a wave has an extreme where its slope changes sign, and a tangent a pole likewise.
fn wave(op: u32, a: Interval) -> Interval {
    if !is_bounded(a) | (a.high - a.low > 3.14) {
        if op == OP_TAN { return anywhere(a.flags | POLE); }
        return Interval(-1.0, 1.0, a.flags | flag_if(!is_bounded(a), UNDEFINED));
    }
    let first = sine_and_cosine(a.low);
    let last = sine_and_cosine(a.high);
    let sines = vec2(first.x, last.x);
    let cosines = vec2(first.y, last.y);
    if op == OP_TAN {
        if (cosines.x < 0.0) != (cosines.y < 0.0) { return anywhere(a.flags | POLE); }
        let ends = sines / cosines;
        return widened(min(ends.x, ends.y), max(ends.x, ends.y), FUNCTION_ULPS, a.flags);
    }
    let ends = select(cosines, sines, op == OP_SIN);
    let slopes = select(-sines, cosines, op == OP_SIN);
    let range = widened(min(ends.x, ends.y), max(ends.x, ends.y), FUNCTION_ULPS, a.flags);
    let low = select(max(range.low, -1.0), -1.0, (slopes.x < 0.0) & (slopes.y > 0.0));
    return Interval(low, select(min(range.high, 1.0), 1.0, (slopes.x > 0.0) & (slopes.y < 0.0)), a.flags);
}

// Whether `a / b` has one whole part all over the box.
fn one_period(a: Interval, b: Interval) -> bool {
    if has_zero(b) | !is_bounded(a) | (sizes(b).high > LARGE_DIVISOR) { return false; }
    // A quotient that underflows would hide this jump.
    if select((a.low <= 0.0) & (a.high > 0.0), (a.low < 0.0) & (a.high >= 0.0), b.low > 0.0) { return false; }
    let corners = vec4(a.low, a.low, a.high, a.high) / vec4(b.low, b.high, b.low, b.high);
    let quotient = widened(least(corners), greatest(corners), 8u, 0u);
    return op_floor(quotient.low) == op_floor(quotient.high);
}

// The ops whose extremes lie at the corners of the box, once it is cut to where they are monotonic.
fn by_corners(op: u32, first: Interval, second: Interval) -> Interval {
    var a = first;
    var b = second;
    var flags = 0u;
    var ulps = FUNCTION_ULPS;
    var either_sign = false;
    switch op {
        case OP_DIV: {
            if has_zero(b) { return anywhere(a.flags | b.flags | POLE); }
            flags = flag_if(!is_bounded(a) & !is_bounded(b), UNDEFINED);
            b.low = select(min(b.low, LARGE_DIVISOR), -infinity(), b.low < -LARGE_DIVISOR);
            b.high = select(max(b.high, -LARGE_DIVISOR), infinity(), b.high > LARGE_DIVISOR);
            ulps = 6u;
        }
        case OP_POW: {
            ulps = POW_ULPS;
            let has_whole = op_floor(b.high) >= b.low;
            let pole = has_zero(a) & (b.low < 0.0);
            flags = flag_if(pole, POLE);
            if (b.low == b.high) & has_whole {
                if op_floor(0.5 * b.low) == 0.5 * b.low {
                    a = sizes(a);
                } else if pole {
                    return anywhere(a.flags | b.flags | POLE);
                }
            } else {
                flags |= flag_if(has_zero(a) & has_zero(b), DISCONTINUOUS);
                either_sign = (has_whole & ((a.low < 0.0) | pole)) | !is_finite(a.low);
                if either_sign {
                    flags |= POLE;
                    a = sizes(a);
                }
                a = within(a, 0.0, infinity(), false);
            }
        }
        case OP_ATAN2: {
            if has_zero(a) & (b.low <= 0.0) { return Interval(-3.1416, 3.1416, a.flags | b.flags | DISCONTINUOUS); }
        }
        case OP_MOD, OP_MOD_EUCLID: {
            if op == OP_MOD_EUCLID { b = sizes(b); }
            if !one_period(a, b) {
                flags = DISCONTINUOUS | flag_if(has_zero(b) | !is_bounded(a), UNDEFINED);
                return Interval(min(b.low, 0.0), max(b.high, 0.0), a.flags | b.flags | flags);
            }
            ulps = 2u;
        }
        case OP_HYPOT, OP_COSH: {
            a = sizes(a);
            b = sizes(b);
        }
        case OP_COMPARE, OP_SIGN, OP_FLOOR, OP_CEIL, OP_TRUNC, OP_ROUND, OP_ROUND_AWAY: { ulps = 0u; }
        case OP_LN, OP_LOG2, OP_LOG10: { a = within(a, 0.0, infinity(), true); }
        case OP_LOG1P: { a = within(a, -1.0, infinity(), true); }
        case OP_ASIN, OP_ACOS, OP_ATANH: { a = within(a, -1.0, 1.0, op == OP_ATANH); }
        case OP_ACOSH: { a = within(a, 1.0, infinity(), false); }
        default: {}
    }
    flags |= a.flags | b.flags;
    if is_empty(a) { return nowhere(flags); }

    var low = infinity();
    var high = -infinity();
    let corners = select(2u, 4u, b.low != b.high);
    for (var corner = 0u; corner < corners; corner++) {
        let value = apply(op, select(a.low, a.high, (corner & 1u) != 0u), select(b.low, b.high, corner >= 2u), 0.0);
        // Only inf / inf is NaN here, and the corners beside it give both its limits.
        if !is_nan(value) {
            low = min(low, value);
            high = max(high, value);
        }
    }
    flags |= flag_if((ulps == 0u) & (low != high), DISCONTINUOUS);
    let range = widened(select(low, -high, either_sign), high, ulps, flags);
    if (op == OP_TANH) | (op == OP_ERF) { return Interval(max(range.low, -1.0), min(range.high, 1.0), flags); }
    return range;
}

// The interval of an op for which `choice` gave 0.
fn interval(op: u32, a: Interval, b: Interval, c: Interval) -> Interval {
    let flags = a.flags | b.flags;
    if ((op >= OP_LESS) & (op <= OP_OR)) | (op == OP_NOT) | (op == OP_SELECT) { return logic(op, a, b, c); }
    if is_empty(a) | is_empty(b) {
        if op == OP_POW { return Interval(1.0, 1.0, flags); }
        if op == OP_HYPOT { return widened(infinity(), infinity(), 1u, flags); }
        return nowhere(flags);
    }
    switch op {
        case OP_ADD: { return sum(a, b); }
        case OP_SUB: { return sum(a, negated(b)); }
        case OP_MUL: { return product(a, b); }
        case OP_MIN: { return Interval(min(a.low, b.low), min(a.high, b.high), flags); }
        case OP_MAX: { return Interval(max(a.low, b.low), max(a.high, b.high), flags); }
        case OP_NEG: { return negated(a); }
        case OP_ABS: { return sizes(a); }
        case OP_SQUARE: {
            let size = sizes(a);
            return widened(size.low * size.low, size.high * size.high, 1u, flags);
        }
        case OP_SQRT: {
            let valid = within(a, 0.0, infinity(), false);
            if is_empty(valid) { return valid; }
            return widened(sqrt(valid.low), sqrt(valid.high), 8u, valid.flags);
        }
        case OP_SIN, OP_COS, OP_TAN: { return wave(op, a); }
        default: { return by_corners(op, a, b); }
    }
}
