// Decoding a row of {{quantization}} weights from its planes, which `quantization.rs` lays out. The words are in `{{name}}`.
const LOW_BITS = {{quantization.low_bits()}}u;
const HIGH_BITS = {{quantization.high_bits()}}u;
const EACH_BYTE = 0x01010101u;

// The whole numbers in the four bytes of `bits`, from bit `shift` of each, less the format's zero.
//
// Converting an integer runs at an eighth of the rate of an addition. So each number stays where it is, as the
// mantissa of a float whose exponent makes its lowest bit worth 1, and one exact subtraction leaves it alone.
fn numbers(bits: u32, shift: u32) -> vec4<f32> {
    let at = vec4(0u, 8u, 0u, 8u) + shift;
    let exponents = (vec4(150u) - at) << vec4(23u);
    let fields = vec4(vec2(bits), vec2(bits >> 16u)) & (vec4((1u << (LOW_BITS + HIGH_BITS)) - 1u) << at);
    return bitcast<vec4<f32>>(fields | exponents) - bitcast<vec4<f32>>(exponents | (vec4({{quantization.zero()}}u) << at));
}

// Quad `quad` of a row, given the words of the two planes that hold it.
fn quad_numbers(low: u32, high: u32, quad: u32) -> vec4<f32> {
    {%- if quantization.high_bits() == 0 %}
    return numbers(low, quad * LOW_BITS % 8u);
    {%- else %}
    let lower = (low >> (quad * LOW_BITS % 8u)) & (((1u << LOW_BITS) - 1u) * EACH_BYTE);
    let upper = (high >> (quad * HIGH_BITS % 8u)) & (((1u << HIGH_BITS) - 1u) * EACH_BYTE);
    return numbers(lower | (upper << LOW_BITS), 0u);
    {%- endif %}
}

// The words that hold the scales of a group, in a row of `groups` that begins at word `row`.
fn load_scales(row: u32, group: u32, groups: u32) -> vec2<u32> {
    let first = row + groups * (LOW_BITS + HIGH_BITS);
    {%- match quantization.scales() %}
    {%- when Scales::Half %}
    return vec2({{name}}[first + group / 2u], 0u);
    {%- when Scales::HalfAndOffset %}
    return vec2({{name}}[first + group], 0u);
    {%- else %}
    return vec2({{name}}[first + group / 2u], {{name}}[first + groups / 2u + group / 8u]);
    {%- endmatch %}
}

// What the numbers in half `side` of a group are multiplied by, and what is then added.
fn scale_and_offset(words: vec2<u32>, group: u32, side: u32) -> vec2<f32> {
    let own = words.x >> (group % 2u * 16u);
    {%- match quantization.scales() %}
    {%- when Scales::Half %}
    return vec2(unpack2x16float(own).x, 0.0);
    {%- when Scales::HalfAndOffset %}
    return unpack2x16float(words.x);
    {%- when Scales::Bytes %}
    return unpack2x16float(words.y) * vec2(f32(own & 0xffu), -f32((own >> 8u) & 0xffu));
    {%- when Scales::Nibbles %}
    let byte = own >> (side * 8u);
    return unpack2x16float(words.y) * vec2(f32(byte & 0xfu), -f32((byte >> 4u) & 0xfu));
    {%- when Scales::Signed %}
    return vec2(unpack2x16float(words.y).x * f32(bitcast<i32>(own << (24u - side * 8u)) >> 24u), 0.0);
    {%- endmatch %}
}

// Everything that decodes a quad, and for an even one the next too. Nothing here waits for a load.
struct Run {
    low: u32,
    high: u32,
    scales: vec2<u32>,
    quad: u32,
}

fn load_run(row: u32, quad: u32, groups: u32) -> Run {
    let low = row + quad * LOW_BITS / 8u;
    {%- if quantization.high_bits() > 0 %}
    let high = {{name}}[row + groups * LOW_BITS + quad * HIGH_BITS / 8u];
    {%- else if quantization.low_bits() == 8 %}
    let high = {{name}}[low + 1u];
    {%- else %}
    const high = 0u;
    {%- endif %}
    return Run({{name}}[low], high, load_scales(row, quad / 8u, groups), quad);
}

// The weights of the run's first quad, or with `next` 1 of its second. Every product is exact.
fn run_values(held: Run, next: u32) -> vec4<f32> {
    let factors = scale_and_offset(held.scales, held.quad / 8u, held.quad / 4u % 2u);
    let low = select(held.low, held.high, LOW_BITS == 8u && next == 1u);
    return quad_numbers(low, held.high, held.quad + next) * factors.x{% if quantization.scales().has_offset() %} + factors.y{% endif %};
}
