// A built-in operator on a value's words. 64-bit integers are pairs of words, so every device has them.
alias Value = array<u32, {{ self.words() }}>;

{% let wide = scalar.words() == 2 -%}
fn key_in(value: Value) -> Key { return key_of(value[0], value[{{ scalar.words() - 1 }}]); }

{% match op -%}
{% when None -%}
// For argmin and argmax: a key's place in the order, best first, and then its index.
fn lift(key: Key, index: u32) -> Value {
    // No number's place is all ones, so adding one leaves room for NaN in front.
    let place = ordered(key);
{%- if wide %}
    let after_nan = Key(place.x + 1u, place.y + u32(place.x == ~0u));
{%- else %}
    let after_nan = place + 1u;
{%- endif %}
    let best = select({% if scalar.is_float() %}after_nan{% else %}place{% endif %}, ~place, p.largest != 0u);
    return Value({% if wide %}best.x, best.y{% else %}best{% endif %}, index);
}

fn neutral() -> Value { return Value(~0u, ~0u{% if wide %}, ~0u{% endif %}); }

fn join(a: Value, b: Value) -> Value {
    const INDEX = {{ scalar.words() }};
    let second = less(key_in(b), key_in(a)) || (same(key_in(a), key_in(b)) && b[INDEX] < a[INDEX]);
    return Value({% for word in 0..self.words() %}select(a[{{ word }}], b[{{ word }}], second), {% endfor %});
}

{%- when Some(op) -%}
fn value_of(key: Key) -> Value { return Value(key{% if wide %}.x, key.y{% endif %}); }
fn neutral() -> Value { return value_of({{ scalar.literal(op.identity(*scalar)) }}); }
fn join(a: Value, b: Value) -> Value { return value_of(apply(key_in(a), key_in(b))); }

{% if scalar == Scalar::F64 && op.is_arithmetic() -%}
fn number(key: Key) -> f64 { return bitcast<f64>(u64(key.x) | (u64(key.y) << 32u)); }
{% endif -%}

fn apply(a: Key, b: Key) -> Key {
{%- if op == &Operation::Min %}
    return select(a, b, !is_nan(a) && (is_nan(b) || less(ordered(b), ordered(a))));
{%- else if op == &Operation::Max %}
    return select(a, b, less(ordered(a), ordered(b)));
{%- else if scalar == Scalar::F32 %}
    return bitcast<u32>(bitcast<f32>(a) {{ op.symbol() }} bitcast<f32>(b));
{%- else if scalar == Scalar::F64 %}
    let bits = bitcast<u64>(number(a) {{ op.symbol() }} number(b));
    return Key(u32(bits & 0xfffffffflu), u32(bits >> 32u));
{%- else if wide && op == &Operation::Add %}
    return Key(a.x + b.x, a.y + b.y + u32(a.x + b.x < a.x));
{%- else if wide && op == &Operation::Multiply %}
    // WGSL has no high half of a product, so it is made of 16-bit pieces.
    let low = Key(a.x, b.x) & Key(0xffffu);
    let high = Key(a.x, b.x) >> Key(16u);
    let first = high.x * low.y + ((low.x * low.y) >> 16u);
    let second = low.x * high.y + (first & 0xffffu);
    return Key(a.x * b.x, high.x * high.y + (first >> 16u) + (second >> 16u) + a.x * b.y + a.y * b.x);
{%- else %}
    return a {{ op.symbol() }} b;
{%- endif %}
}
{%- endmatch %}
