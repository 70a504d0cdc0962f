// Numbers as their bits. No float instruction touches them, since a GPU may assume NaN away or flush subnormals.
//
// `ordered` maps a key to an unsigned number of the same order. A float becomes infinity's bits plus or minus its
// magnitude, so that the two zeros meet; every NaN becomes the largest number.
{% if scalar.words() == 2 -%}
alias Key = vec2<u32>;

fn key_of(low: u32, high: u32) -> Key { return Key(low, high); }
fn less(a: Key, b: Key) -> bool { return a.y < b.y || (a.y == b.y && a.x < b.x); }
fn same(a: Key, b: Key) -> bool { return all(a == b); }

// The 32 bits from bit `shift` up.
fn bits_from(key: Key, shift: u32) -> u32 {
    let by = shift % 32u;
    return select((key.x >> by) | ((key.y << 1u) << (31u - by)), key.y >> by, shift >= 32u);
}
{%- else -%}
alias Key = u32;

fn key_of(low: u32, high: u32) -> Key { return low; }
fn less(a: Key, b: Key) -> bool { return a < b; }
fn same(a: Key, b: Key) -> bool { return a == b; }
fn bits_from(key: Key, shift: u32) -> u32 { return key >> shift; }
{%- endif %}

{% match scalar -%}
{% when Scalar::F32 -%}
fn is_nan(key: Key) -> bool { return (key & 0x7fffffffu) > 0x7f800000u; }

fn ordered(key: Key) -> Key {
    let size = key & 0x7fffffffu;
    return select(select(0x7f800000u + size, 0x7f800000u - size, key != size), ~0u, is_nan(key));
}
{%- when Scalar::F64 -%}
fn is_nan(key: Key) -> bool { return less(Key(0u, 0x7ff00000u), Key(key.x, key.y & 0x7fffffffu)); }

fn ordered(key: Key) -> Key {
    let high = key.y & 0x7fffffffu;
    let below = Key(0u - key.x, 0x7ff00000u - high - u32(key.x != 0u));
    return select(select(Key(key.x, 0x7ff00000u + high), below, key.y != high), Key(~0u), is_nan(key));
}
{%- else -%}
fn is_nan(key: Key) -> bool { return false; }
fn ordered(key: Key) -> Key { return key ^ {{ scalar.literal(scalar.lowest()) }}; }
{%- endmatch %}
