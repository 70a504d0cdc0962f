// Whole numbers in the order of values, for which the two zeros are equal and every NaN is above infinity.

fn order_of_float(bits: u32) -> i32 {
    let size = bitcast<i32>(bits & 0x7fffffffu);
    return select(select(size, -size, bits >= 0x80000000u), 0x7fffffff, size > 0x7f800000);
}

fn order_of_unsigned(bits: u32) -> i32 { return bitcast<i32>(bits ^ 0x80000000u); }
