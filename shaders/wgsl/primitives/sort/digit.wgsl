// Keys are moved as they are, so a NaN's payload and a zero's sign survive. Their digits come from `sortable`, in
// which `flip` turns the direction or a sign bit, and `mask` keeps the bits that count.
const DIGITS = 256u;

fn flip() -> Key { return key_of(p.flip_low, p.flip_high); }
fn mask() -> Key { return key_of(p.mask_low, p.mask_high); }
fn sortable(key: Key) -> Key { return (ordered(key) ^ flip()) & mask(); }

// Arranged so that all but a shift and one logic operation is the same for every key.
fn digit_at(key: Key, shift: u32) -> u32 {
    return (bits_from(ordered(key), shift) ^ bits_from(flip(), shift)) & (bits_from(mask(), shift) & (DIGITS - 1u));
}
