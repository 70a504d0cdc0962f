{% if pairing.is_some() -%}
// The sine and the cosine of pair `pair` at position `at`.
fn turn(pair: u32, at: u32) -> vec2<f32> { return sin_cos(reduce_angle(sealed_f32(f32(at) * frequencies[pair]))); }
{% endif %}
// `value`, which is quad `quad` of its row, turned for position `at`. `other` lies half the row away.
fn turned(value: vec4<f32>, other: vec4<f32>, quad: u32, at: u32) -> vec4<f32> {
    {%- match pairing %}
    {%- when Some(Pairing::Halves) %}
    {% for lane in 0..4 %}let turn{{lane}} = turn(quad % RUNS * 4u + {{lane}}u, at); {% endfor %}
    return value * vec4(turn0.y, turn1.y, turn2.y, turn3.y)
        + select(other, -other, quad < RUNS) * vec4(turn0.x, turn1.x, turn2.x, turn3.x);
    {%- when Some(Pairing::Neighbors) %}
    let turns = vec4(turn(quad * 2u, at), turn(quad * 2u + 1u, at));
    return value * turns.yyww + vec4(-value.y, value.x, -value.w, value.z) * turns.xxzz;
    {%- when None %}
    return value;
    {%- endmatch %}
}
