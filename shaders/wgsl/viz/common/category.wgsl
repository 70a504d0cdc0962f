// The values of points. If there are `p.categories`, a value is the number of one.

fn category_of(n: Number) -> u32 {
    let size = rough(unpack(n));
    return u32(clamp(narrow(size.fraction, size.exponent), 0.0, f32(p.categories)));
}

fn is_valid_value(n: Number) -> bool {
    if !is_finite(n) || p.categories == 0u { return is_finite(n); }
    return category_of(n) < p.categories && all(key(n) == key(scaled_whole(category_of(n), 0, 0u)));
}
