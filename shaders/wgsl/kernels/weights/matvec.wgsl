// One vector times the rows of a matrix, which are read once, at the speed of memory.
//
// A row is a list of units: 16 bytes of floats, or a group of 32 quantised weights. A team of threads takes ROWS
// rows, and member j their units j, j + TEAM, ... So neighbours load neighbouring 16 bytes, a thread has ROWS such
// loads in flight, and it reads its part of the vector once for them all.
//
// A team sees the whole vector, so an RMS norm of it is a sum of squares on the side and a factor at the end. For a
// gate, half of a team's rows come from each half of the matrix. The vector stays in f32: rounding it to 8 bits, for
// packed integer products, would change the answer to save arithmetic that already hides behind the loads. Staging the vector
// in workgroup memory measured slower, and keeping it in registers over several sets of rows only a twentieth faster.
{% let sums = rows + u32::from(normalized.clone()) %}
{%- let quads = format.unit() / 4 %}
const TEAM = {{team}}u;
const ROWS = {{rows}}u;
const OUTPUTS = {{self.outputs()}}u;
const ORDERS = {% if quads == 8 %}8u{% else %}1u{% endif %};
// The members that add up their sums by shuffles, and how many such sets a team has.
const NEAR = min(TEAM, LANES);
const PARTS = TEAM / NEAR;
const PLANE = THREADS / NEAR;

var<workgroup> parts: array<f32, {{sums}}u * PLANE>;

fn dot_add(a: vec4<f32>, b: vec4<f32>, sum: f32) -> f32 {
    return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, sum))));
}

fn team_total(first: u32) -> f32 {
    var total = parts[first];
    for (var part = 1u; part < {{self.last_parts()}}u; part++) { total += parts[first + part]; }
    return total;
}

fn run(group: u32, thread: u32) {
    let member = thread % TEAM;
    let first = (group * (THREADS / TEAM) + thread / TEAM) * OUTPUTS;
    {%- for r in 0..rows %}
    let row{{r}} = (min(first + {{r % self.outputs()}}u, p.outputs - 1u) + {{r / self.outputs()}}u * p.outputs) * p.pitch;
    {%- endfor %}
    {% for r in 0..sums %}var sum{{r}} = 0.0; {% endfor %}

    for (var unit = member; unit < p.units; unit += TEAM) {
        {%- for r in 0..rows %}
        {%- if let Format::Quantized(quantization) = format %}
        {%- if quantization.low_bits() == 2 %}
        let low{{r}}_0 = vec2(words[row{{r}} * 4u + unit * 2u], words[row{{r}} * 4u + unit * 2u + 1u]);
        {%- else %}
        {%- for n in 0..quantization.low_bits() / 4 %}
        let low{{r}}_{{n}} = weights[row{{r}} + unit * (LOW_BITS / 4u) + {{n}}u];
        {%- endfor %}
        {%- endif %}
        {%- for n in 0..quantization.high_bits() %}
        let high{{r}}_{{n}} = words[row{{r}} * 4u + p.units * LOW_BITS + unit * HIGH_BITS + {{n}}u];
        {%- endfor %}
        let scales{{r}} = load_scales(row{{r}} * 4u, unit, p.units);
        {%- else %}
        let held{{r}} = weights[row{{r}} + unit];
        {%- endif %}
        {%- endfor %}

        // The units of neighbours lie {{quads * 16}} bytes apart. So that they do not all want the same banks of the cache, each
        // reads its quads in an order of its own, and then puts them right.
        let order = member % ORDERS;
        {%- for j in 0..quads %}
        {%- if normalized %}
        let plain{{j}} = x[unit * {{quads}}u + ({{j}}u ^ order)];
        let x{{j}}_0 = plain{{j}} * gain[unit * {{quads}}u + ({{j}}u ^ order)];
        sum{{rows}} = dot_add(plain{{j}}, plain{{j}}, sum{{rows}});
        {%- else %}
        let x{{j}}_0 = x[unit * {{quads}}u + ({{j}}u ^ order)];
        {%- endif %}
        {%- endfor %}
        {%- for level in 0..quads.ilog2() %}
        {%- for j in 0..quads %}
        let x{{j}}_{{level + 1}} = select(x{{j}}_{{level}}, x{{j xor 2u32.pow(*level)}}_{{level}}, (order & (1u << {{level}}u)) != 0u);
        {%- endfor %}
        {%- endfor %}
        {% for j in 0..quads %}let x{{j}} = x{{j}}_{{quads.ilog2()}}; {% endfor %}

        {%- match format %}
        {%- when Format::Quantized(quantization) %}
        {%- for side in 0..2u32 %}
        {
            {%- if quantization.scales().has_offset() %}
            let x_total = dot(x{{4 * side}} + x{{4 * side + 1}} + x{{4 * side + 2}} + x{{4 * side + 3}}, vec4(1.0));
            {%- endif %}
            {%- for r in 0..rows %}
            var dot{{r}} = 0.0;
            {%- for j in 4 * side..4 * side + 4 %}
            {%- let word = j * quantization.low_bits() / 8 %}
            dot{{r}} = dot_add(quad_numbers(low{{r}}_{{word / 4}}[{{word % 4}}], {% if quantization.high_bits() > 0 -%}
                high{{r}}_{{j * quantization.high_bits() / 8}}{% else %}0u{% endif %}, {{j}}u), x{{j}}, dot{{r}});
            {%- endfor %}
            let factors{{r}} = scale_and_offset(scales{{r}}, unit, {{side}}u);
            sum{{r}} += dot{{r}} * factors{{r}}.x{% if quantization.scales().has_offset() %} + x_total * factors{{r}}.y{% endif %};
            {%- endfor %}
        }
        {%- endfor %}
        {%- when Format::Floats(dtype) %}
        {%- for r in 0..rows %}
        {%- if quads == 1 %}
        sum{{r}} = dot_add(bitcast<vec4<f32>>(held{{r}}), x0, sum{{r}});
        {%- else %}
        sum{{r}} = dot_add(unpack4_{{dtype}}(held{{r}}.zw), x1, dot_add(unpack4_{{dtype}}(held{{r}}.xy), x0, sum{{r}}));
        {%- endif %}
        {%- endfor %}
        {%- endmatch %}
    }

    {%- for level in 0..self.near().ilog2() %}
    {% for r in 0..sums %}sum{{r}} += subgroupShuffleXor(sum{{r}}, 1u << {{level}}u); {% endfor %}
    {%- endfor %}
    if thread % NEAR == 0u {
        {% for r in 0..sums %}parts[{{r}}u * PLANE + thread / NEAR] = sum{{r}}; {% endfor %}
    }
    workgroupBarrier();
    let own = thread / TEAM * PARTS;
    {%- if self.last_parts() < team / self.near() %}
    // Many parts first become eight.
    if member < 8u {
        for (var at = own + member; at < {{sums}}u * PLANE; at += PLANE) {
            var total = parts[at];
            for (var part = 8u; part < PARTS; part += 8u) { total += parts[at + part]; }
            parts[at] = total;
        }
    }
    workgroupBarrier();
    {%- endif %}

    let i = first + member;
    if member >= OUTPUTS || i >= p.outputs { return; }
    {%- if normalized %}
    let factor = inverseSqrt(team_total(ROWS * PLANE + own) / f32(p.units * {{format.unit()}}u) + p.epsilon);
    {%- else %}
    const factor = 1.0;
    {%- endif %}
    let value = team_total(member * PLANE + own) * factor;
    {%- if gated %}
    store(i, finish(i, silu_f32(value) * (team_total((OUTPUTS + member) * PLANE + own) * factor)));
    {%- else %}
    store(i, finish(i, value));
    {%- endif %}
}
